package wiring

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// Keys are the names of the keys of a ConfigMap or a Secret.
type Keys struct{ joined unique.Handle[string] }

func newKeys(names []string) Wiring {
	if len(names) == 0 {
		return nil // A controller may be about to fill it.
	}
	slices.Sort(names)
	return Keys{unique.Make(strings.Join(slices.Compact(names), " "))}
}

// All returns the names, sorted.
func (k Keys) All() []string { return strings.Fields(k.joined.Value()) }

func keysInData(root fields.Map) Wiring {
	if root.Text("type") == string(corev1.SecretTypeServiceAccountToken) {
		return nil
	}
	return newKeys(slices.Concat(root.Child("data").Keys(), root.Child("binaryData").Keys(), root.Child("stringData").Keys()))
}

// Settings are the words in a ConfigMap that may name a Service.
type Settings struct {
	Addresses []Address
	// HasMore is whether some were left out.
	HasMore bool
}

// maxSettings is the size of a value beyond which a ConfigMap has too many words anyway.
const maxSettings = 4 << 10

// assignment matches a line of most formats of configuration. Its groups are the name and the value.
var assignment = regexp.MustCompile(`^[\s"-]*([\w.-]+)"?\s*(?:=|:\s)[\s"']*(.*?)[\s"',]*$`)

// SettingsOf keeps nothing else of the data.
func SettingsOf(data map[string]string) *Settings {
	settings, seen := &Settings{}, sets.New[Address]()
	for _, key := range slices.Sorted(maps.Keys(data)) {
		value := data[key]
		settings.HasMore = settings.HasMore || len(value) > maxSettings
		for line := range strings.Lines(value[:min(len(value), maxSettings)]) {
			name := key
			if match := assignment.FindStringSubmatch(line); match != nil {
				name, line = match[1], match[2]
			}
			for _, a := range addressesIn(&corev1.PodSpec{}, name, line) {
				a.Setting, a.Port = "", 0
				if !seen.Has(a) {
					settings.Addresses = append(settings.Addresses, a)
					seen.Insert(a)
				}
			}
			if len(seen) > maxAddresses {
				return &Settings{Addresses: slices.Clone(settings.Addresses[:maxAddresses]), HasMore: true}
			}
		}
	}
	return settings
}

// Write is the last one of a field manager that owns some data of a ConfigMap or a Secret.
type Write struct {
	At time.Time
	// Keys are those that it manages, sorted.
	Keys []string
	// Versioned has its labels and annotations that name a version, as "key=value". The write may have changed only those.
	Versioned []string

	// partial is whether it may have left keys behind that nobody manages.
	partial bool
}

// Covers reports whether it may have changed a key, or any key for "".
func (w Write) Covers(key string) bool {
	_, found := slices.BinarySearch(w.Keys, key)
	return found || key == "" || w.Keys == nil
}

type fieldSet map[string]struct{}

func (s fieldSet) names() (names []string) {
	for field := range maps.Keys(s) {
		if name, isField := strings.CutPrefix(field, "f:"); isField {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// WritesOf reads the managed fields, which name the keys of an object without their values.
func WritesOf(obj metav1.Object) (writes []Write) {
	labels, annotations := obj.GetLabels(), obj.GetAnnotations()
	for _, entry := range obj.GetManagedFields() {
		var managed struct {
			Data       fieldSet `json:"f:data"`
			BinaryData fieldSet `json:"f:binaryData"`
			StringData fieldSet `json:"f:stringData"`
			Metadata   struct {
				Labels      fieldSet `json:"f:labels"`
				Annotations fieldSet `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		isKnown := entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &managed) == nil
		write := Write{At: cmp.Or(entry.Time, &metav1.Time{}).Time, partial: !isKnown || managed.StringData != nil}
		write.Keys = slices.Concat(managed.Data.names(), managed.BinaryData.names(), managed.StringData.names())
		for _, key := range slices.Concat(managed.Metadata.Labels.names(), managed.Metadata.Annotations.names()) {
			if versioned.MatchString(key) {
				write.Versioned = append(write.Versioned, key+"="+cmp.Or(labels[key], annotations[key]))
			}
		}
		if write.Keys != nil || !isKnown {
			slices.Sort(write.Keys)
			writes = append(writes, write)
		}
	}
	return writes
}

var versioned = regexp.MustCompile(`(?i)version|chart|checksum|hash|sha|revision|commit|token|time|date|build|sync|-at$`)

// KeysOf returns the Keys that some writes have left, or nil if they are not known.
func KeysOf(writes []Write) Wiring {
	var names []string
	for _, write := range writes {
		if write.partial {
			return nil
		}
		names = append(names, write.Keys...)
	}
	return newKeys(names)
}
