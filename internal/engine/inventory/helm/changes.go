package helm

import (
	"hash/crc32"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

// digest sums up the current document. It leaves out comments, and the labels that most charts put their version in.
func (s *skimmer) digest() uint32 {
	if s.lastDigest == nil {
		sum := crc32.NewIEEE()
		for line := range strings.Lines(s.document) {
			key, _, _ := strings.Cut(strings.TrimSpace(line), ":")
			if !strings.HasPrefix(line, "#") && !slices.Contains([]string{"", "---", "helm.sh/chart", "chart", "app.kubernetes.io/version"}, key) {
				_, _ = io.WriteString(sum, strings.TrimRight(line, "\r\n")) // A hash takes any write.
			}
		}
		s.lastDigest = new(sum.Sum32())
	}
	return *s.lastDigest
}

// Changes implements inventory.Revisioned.
func (r *revision) Changes(history inventory.History, reader inventory.Reader) (*inventory.Changes, error) {
	lastGood := 1 + slices.IndexFunc(history.Records[1:], HasSucceeded)
	if lastGood == 0 || r.appliedNothing || r.err != nil {
		return nil, r.err
	}
	changes, err := r.changesSince(history, reader, lastGood)
	if err != nil {
		return nil, err
	}
	// A failed revision in between may have been applied too.
	recent := changes
	if lastGood > 1 {
		if recent, err = r.changesSince(history, reader, 1); err != nil {
			return nil, err
		}
	}
	changes.Began = history.Records[0].Created
	changes.Rewritten = sets.New(slices.Concat(changes.Changed, changes.Added, changes.Removed, recent.Changed, recent.Added, recent.Removed)...)
	return changes, nil
}

// HasSucceeded reports whether Helm takes a revision for one that has succeeded.
func HasSucceeded(record *inventory.Record) bool {
	return record.Phase == "deployed" || record.Phase == "superseded"
}

// changesSince compares r with the i'th record of its history.
func (r *revision) changesSince(history inventory.History, reader inventory.Reader, i int) (*inventory.Changes, error) {
	body, err := reader.BodyOf(history, i)
	if err != nil {
		return nil, err
	}
	earlier := body.(*revision)
	if earlier.err != nil {
		return nil, earlier.err
	}
	digests := map[v1alpha1.ObjectRef]uint32{}
	for i, ref := range earlier.objects.Members {
		digests[ref] = earlier.digests[i]
	}
	changes := &inventory.Changes{Since: earlier.number}
	for i, ref := range r.objects.Members {
		if digest, existed := digests[ref]; !existed {
			changes.Added = append(changes.Added, ref)
		} else if digest != r.digests[i] {
			changes.Changed = append(changes.Changed, ref)
		}
	}
	present := sets.New(r.objects.Members...)
	changes.Removed = slices.DeleteFunc(slices.Clone(earlier.objects.Members), present.Has)
	return changes, nil
}
