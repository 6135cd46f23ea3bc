package groupcache

import (
	"maps"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// Record is a group as the cache stores it. It is read-only.
type Record struct {
	// ResourceGroup has its spec and status only if the group is Managed.
	*v1alpha1.ResourceGroup
	// Managed is whether this operator manages the group's status.
	Managed bool
	// OwnSpec is autogroup.OwnSpec, which needs the managed fields.
	OwnSpec *v1alpha1.ResourceGroupSpec
	// BaseSize is the stored size of all but the status, in bytes.
	BaseSize int
	// State is the group's state as a subgroup.
	State member.State
	// Subgroups are the groups that it lists, in spec.resources or spec.subgroups.
	Subgroups []types.NamespacedName
	// packed, if set, replaces the status's entries. Cache.Managed unpacks them.
	packed *packedEntries
}

func (r *Record) unpacked() *Record {
	if r.packed == nil {
		return r
	}
	full, group := *r, *r.ResourceGroup
	group.Status.ResourceStatuses = r.packed.unpack(group.Spec.Resources)
	full.ResourceGroup, full.packed = &group, nil
	return &full
}

// newRecord takes ownership of a group and reduces it to a record.
func newRecord(group *v1alpha1.ResourceGroup, managed bool) *Record {
	record := &Record{ResourceGroup: group, Managed: managed, State: rollup.OfSubgroup(group), Subgroups: kinds.Subgroups(group)}
	if managed {
		record.OwnSpec = autogroup.OwnSpec(group)
		internStrings(group)
		record.packed = pack(group.Spec.Resources, group.Status.ResourceStatuses)
		if record.packed != nil {
			group.Status.ResourceStatuses = nil
		}
		record.BaseSize = rollup.Size(v1alpha1.ResourceGroup{TypeMeta: group.TypeMeta, ObjectMeta: group.ObjectMeta, Spec: group.Spec})
	} else {
		group.Spec, group.Status = v1alpha1.ResourceGroupSpec{}, v1alpha1.ResourceGroupStatus{}
		delete(group.Annotations, corev1.LastAppliedConfigAnnotation)
	}
	group.ManagedFields = nil
	return record
}

func (r *Record) sameButForStatus(other *Record) bool {
	return r.UID == other.UID && r.Generation == other.Generation && maps.Equal(r.Labels, other.Labels) && maps.Equal(r.Annotations, other.Annotations)
}

// SaysReady reports whether the stored status is Ready, for the present spec. It is false for nil.
func (r *Record) SaysReady() bool { return r != nil && r.State.Status == v1alpha1.Current }

// Disabled reports whether the group has its status turned off by an annotation.
func (r *Record) Disabled() bool {
	return r.Annotations[v1alpha1.AnnotationStatus] == v1alpha1.StatusDisabled
}

// internStrings deduplicates the strings that many references and entries repeat.
func internStrings(group *v1alpha1.ResourceGroup) {
	share := func(texts ...*string) {
		for _, text := range texts {
			*text = unique.Make(*text).Value()
		}
	}
	for i := range group.Spec.Resources {
		ref := &group.Spec.Resources[i]
		share(&ref.Group, &ref.Kind, &ref.Namespace)
	}
	// The JSON decoder leaves spare capacity.
	group.Spec.Resources = slices.Clone(group.Spec.Resources)
	for i := range group.Status.ResourceStatuses {
		entry := &group.Status.ResourceStatuses[i]
		share((*string)(&entry.Status))
		for j := range entry.Conditions {
			c := &entry.Conditions[j]
			share(&c.Type, (*string)(&c.Status), &c.Reason, &c.Message)
		}
	}
}
