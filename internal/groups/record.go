package groups

import (
	"maps"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// Record is a group as the cache stores it. It must not be changed.
type Record struct {
	// ResourceGroup has its spec and status only if the group is Ours.
	*v1alpha1.ResourceGroup
	// Ours is whether this operator keeps the group's status.
	Ours bool
	// BaseSize is the stored size of all but the status, in bytes.
	BaseSize int
	// State is how the group counts as a subgroup.
	State member.State
	// Subgroups are the groups that it lists, under either heading.
	Subgroups []types.NamespacedName
	// packed, if set, stands in for the entries of the status. Cache.Ours puts them back.
	packed *packedEntries
}

func (r *Record) unpacked() *Record {
	if r.packed == nil {
		return r
	}
	whole, group := *r, *r.ResourceGroup
	group.Status.ResourceStatuses = r.packed.unpack(group.Spec.Resources)
	whole.ResourceGroup, whole.packed = &group, nil
	return &whole
}

// Shrink takes over a group and reduces it to a record.
func Shrink(group *v1alpha1.ResourceGroup, ours bool) *Record {
	record := &Record{ResourceGroup: group, Ours: ours, State: rollup.OfSubgroup(group), Subgroups: kinds.Subgroups(group)}
	if ours {
		shareStrings(group)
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

// SameVerdict implements handler.Judged, for the groups that list this one.
func (r *Record) SameVerdict(other handler.Member) bool {
	record, ok := other.(*Record)
	return ok && record.State == r.State
}

func (r *Record) sameButForStatus(other *Record) bool {
	return r.UID == other.UID && r.Generation == other.Generation && maps.Equal(r.Labels, other.Labels) && maps.Equal(r.Annotations, other.Annotations)
}

// Disabled reports whether the group has asked for no status.
func (r *Record) Disabled() bool {
	return r.Annotations[v1alpha1.AnnotationStatus] == v1alpha1.StatusDisabled
}

// shareStrings makes the strings that many references and entries repeat take memory once.
func shareStrings(group *v1alpha1.ResourceGroup) {
	share := func(texts ...*string) {
		for _, text := range texts {
			*text = unique.Make(*text).Value()
		}
	}
	for i := range group.Spec.Resources {
		ref := &group.Spec.Resources[i]
		share(&ref.Group, &ref.Kind, &ref.Namespace)
	}
	// JSON's decoder leaves room for more.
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
