package wiring

import (
	"bytes"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

// Only the managed fields record when an object was written.

// LastChange is when an object's spec or data last changed, or zero. A manager that owns only labels and annotations does not count.
func LastChange(obj metav1.Object) time.Time { return LastWrite(obj, "") }

// LastWrite is when a subresource, such as the status, was last written, or zero.
func LastWrite(obj metav1.Object, subresource string) (last time.Time) {
	if full, isFull := obj.(*unstructured.Unstructured); isFull {
		// GetManagedFields would encode every entry's field set.
		for _, entry := range fields.Map(full.Object).Child("metadata").List("managedFields") {
			owned := entry.Child("fieldsV1")
			onlyMetadata := len(owned) == 1 && owned["f:metadata"] != nil
			if entry.Text("subresource") == subresource && !onlyMetadata {
				last = instant.Latest(last, entry.Time("time"))
			}
		}
		return last
	}
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource == subresource && entry.Time != nil && !ownsNoSpec(entry) {
			last = instant.Latest(last, entry.Time.Time)
		}
	}
	return last
}

// ownsNoSpec is for the manager of a Pod or a workload, which has nothing else but metadata to own.
func ownsNoSpec(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "" && entry.FieldsV1 != nil && !bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:spec":{"`))
}

// TrimWrites leaves of a workload's managed fields what LastWrite needs.
func TrimWrites(obj metav1.Object) {
	entries := slices.DeleteFunc(obj.GetManagedFields(), ownsNoSpec)
	for i, entry := range entries {
		entries[i] = metav1.ManagedFieldsEntry{Time: entry.Time, Subresource: entry.Subresource}
	}
	obj.SetManagedFields(entries)
}
