package autogroup

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// MaxSpec bounds a generated spec, in bytes. The rest of what etcd takes is for the status.
const MaxSpec = 1 << 20

// Lead is what a generated group follows. It must not be changed.
type Lead struct {
	Group     string
	Spec      v1alpha1.ResourceGroupSpec
	Inventory *inventory.Inventory
}

// leadFor keeps the stored list wherever the source has no better one.
func leadFor(ref v1alpha1.ObjectRef, inv *inventory.Inventory, readErr error, stored *v1alpha1.ResourceGroup) *Lead {
	switch {
	case errors.Is(readErr, ErrSyncing):
		inv = syncing(ref)
	case apierrors.IsForbidden(readErr):
		inv = inventory.Unread(ref, v1alpha1.ReasonForbidden, readErr.Error())
	case readErr != nil:
		inv = inventory.Unread(ref, v1alpha1.ReasonWatchFailed, readErr.Error())
	}
	if listsSource(stored, ref) && (inv.Unread || inv.MembersInDoubt && len(stored.Spec.Refs()) > 1) {
		return &Lead{Spec: stored.Spec, Inventory: inv}
	}
	// A source may apply its own group, to annotate it. That is no cycle.
	itself := v1alpha1.GroupRef{Namespace: stored.Namespace, Name: stored.Name}.ObjectRef()
	inv.Members = slices.DeleteFunc(inv.Members, func(ref v1alpha1.ObjectRef) bool { return ref == itself })
	return newLead(inv)
}

func syncing(source v1alpha1.ObjectRef) *inventory.Inventory {
	return inventory.Unread(source, v1alpha1.ReasonSyncing, "the group's source has not been read yet")
}

// newLead takes over an inventory.
func newLead(inv *inventory.Inventory) *Lead {
	spec := v1alpha1.ResourceGroupSpec{Descriptor: &v1alpha1.Descriptor{
		Type: ToolOf(inv.Source.Group), Revision: inv.Revision, Description: "Generated from " + Spell(inv.Source),
	}}
	if inv.Generation > 0 {
		spec.Descriptor.Description += fmt.Sprint(", generation ", inv.Generation)
	}
	for _, ref := range inv.Group("", "").Spec.Resources {
		if kinds.KeyOf(ref).GroupKind == kinds.ResourceGroupKind() {
			spec.Subgroups = append(spec.Subgroups, v1alpha1.GroupRef{Namespace: ref.Namespace, Name: ref.Name})
		} else {
			spec.Resources = append(spec.Resources, ref)
		}
	}
	if size := rollup.Size(v1alpha1.ResourceGroup{Spec: spec}); size > MaxSpec {
		inv.Refuse(v1alpha1.ReasonInventoryTooLarge, fmt.Errorf("its %d objects take %d KiB to list, and a group may take %d", len(inv.Members), size>>10, MaxSpec>>10))
		return newLead(inv)
	}
	inv.Members = nil // The spec has them now.
	return &Lead{Spec: spec, Inventory: inv}
}

func listsSource(group *v1alpha1.ResourceGroup, source v1alpha1.ObjectRef) bool {
	return slices.Contains(group.Spec.Resources, source)
}

// A CRD that has no subgroups has them among the resources.
func (l *Lead) sameMembers(group *v1alpha1.ResourceGroup) bool {
	return slices.Equal(group.Spec.Refs(), l.Spec.Refs())
}

func (l *Lead) sameRevision(group *v1alpha1.ResourceGroup) bool {
	return reflect.DeepEqual(group.Spec.Descriptor, l.Spec.Descriptor)
}

// describes allows for a CRD that drops the descriptor.
func (l *Lead) describes(group *v1alpha1.ResourceGroup) bool {
	return l.sameMembers(group) && (l.sameRevision(group) || group.Spec.Descriptor == nil)
}

// amend returns a group as it should be stored, or nil if it is. What others have added to its metadata stays.
func (l *Lead) amend(group *v1alpha1.ResourceGroup) *v1alpha1.ResourceGroup {
	source := l.Inventory.Source
	amended := &v1alpha1.ResourceGroup{ObjectMeta: *group.ObjectMeta.DeepCopy(), Spec: l.Spec}
	metav1.SetMetaDataLabel(&amended.ObjectMeta, v1alpha1.LabelSource, ToolOf(source.Group))
	metav1.SetMetaDataAnnotation(&amended.ObjectMeta, v1alpha1.AnnotationSourceObject, Spell(source))
	if l.sameMembers(group) && l.sameRevision(group) && maps.Equal(amended.Labels, group.Labels) && maps.Equal(amended.Annotations, group.Annotations) {
		return nil
	}
	return amended
}

// Unwritten is the lead of a group whose spec the server has refused.
func (l *Lead) Unwritten(err error) *Lead {
	return &Lead{Group: l.Group, Inventory: inventory.Unread(l.Inventory.Source, v1alpha1.ReasonSourceNotFollowed, "cannot write the group's spec: "+err.Error())}
}

// Follow returns what a stored group is to be judged by: nil for a plain group.
// A spec that is not the source's own is never Ready. If it lacks even the source
// there is no entry to say so, and the group must not be judged until it is put back.
func Follow(group *v1alpha1.ResourceGroup, tools []string, leadOf func(v1alpha1.ObjectRef) *Lead) (_ *inventory.Inventory, judge bool) {
	source, generated := SourceOf(group)
	switch followed := generated && slices.Contains(tools, ToolOf(source.Group)); {
	case !generated || !listsSource(group, source):
		return nil, !followed
	case !followed:
		return inventory.Unread(source, v1alpha1.ReasonSourceNotFollowed,
			fmt.Sprintf("the operator runs without --auto-groups=%s; turn that on, or delete the group", ToolOf(source.Group))), true
	}
	lead := leadOf(source)
	if lead == nil || lead.Group != group.Name || !lead.Inventory.Unread && !lead.describes(group) {
		return syncing(source), true
	}
	return lead.inventoryFor(group), true
}

// inventoryFor lets no verdict stand that was about another revision.
func (l *Lead) inventoryFor(group *v1alpha1.ResourceGroup) *inventory.Inventory {
	if l.sameRevision(group) {
		return l.Inventory
	}
	inv := *l.Inventory
	inv.Standing = inventory.Standing{}
	return &inv
}

// Preview is for those who cannot wait for the operator. It returns the spec that
// a generated group is about to have, as far as inv tells, and what to judge that by.
func Preview(group *v1alpha1.ResourceGroup, inv *inventory.Inventory, catalog *kinds.Catalog) (v1alpha1.ResourceGroupSpec, *inventory.Inventory) {
	listed, subgroups := sets.New(group.Spec.Refs()...), map[v1alpha1.ObjectRef]v1alpha1.ObjectRef{}
	for _, child := range nestedIn(inv) {
		// The plain name may be that of a source of another kind, and the other name cannot.
		for _, name := range Names(child) {
			if subgroup := (v1alpha1.GroupRef{Namespace: child.Namespace, Name: name}).ObjectRef(); listed.Has(subgroup) && !listed.Has(child) {
				subgroups[child] = subgroup
			}
		}
	}
	inv = respell(inv, catalog, subgroups)
	entries := rollup.Entries(&group.Status)
	for _, subgroup := range subgroups {
		if entry := entries[subgroup]; entry != nil && rollup.Ignored(*entry) {
			inv.Ignore(subgroup)
		}
	}
	lead := leadFor(inv.Source, inv, nil, group)
	return lead.Spec, lead.inventoryFor(group)
}
