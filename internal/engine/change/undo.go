package change

import (
	"fmt"
	"hash/crc32"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// Fingerprint has a checksum of each value in a Pod template, by a checksum of the value's path.
type Fingerprint map[uint32]uint32

// FingerprintOf returns nil for a template that cannot be decoded, as when it has a placeholder in place of a number.
func FingerprintOf(template fields.Map) Fingerprint {
	// Decoding gives a quantity the form that the API server stores, such as 500m for 0.5.
	var typed corev1.PodTemplateSpec
	if runtime.DefaultUnstructuredConverter.FromUnstructured(template, &typed) != nil {
		return nil
	}
	canonical, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed) // It has just been decoded.
	f := Fingerprint{}
	f.add(0, canonical)
	return f
}

func (f Fingerprint) add(path uint32, value any) {
	children := fieldsOf(value)
	if children == nil {
		f[path] = crc32.ChecksumIEEE(fmt.Append(nil, value))
	}
	for name, child := range children {
		f.add(crc32.Update(path, crc32.IEEETable, []byte("/"+name)), child)
	}
}

// distance counts the values of f that a template lacks, and then the fields that only the template has.
func (f Fingerprint) distance(template fields.Map) []int {
	other := FingerprintOf(template)
	lacking, extra := len(f), 0
	for path, value := range other {
		if asked, isAsked := f[path]; !isAsked {
			extra++
		} else if asked == value {
			lacking--
		}
	}
	return []int{lacking, extra}
}

// IsUndone reports whether a workload has gone back from the template that was asked for to an older one, as after `kubectl rollout undo`.
// Defaults and webhooks keep any revision from being equal to a manifest, so the revision that was left need only be closer to it.
func IsUndone(revisions []Revision, asked Fingerprint) bool {
	if len(revisions) < 2 {
		return false
	}
	revisions = newestFirst(revisions)
	present, left := revisions[0], revisions[1]
	wentBack := present.isReused || present.created.Before(left.created)
	return wentBack && slices.Compare(asked.distance(left.template), asked.distance(present.template)) < 0
}
