package autogroup

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// maxSpec bounds a generated spec, in bytes. The rest of etcd's object size limit is left for the status.
const maxSpec = 1 << 20

// DesiredGroup is the name and spec that a generated group should have, and the inventory they come from. It is read-only.
type DesiredGroup struct {
	Name      string
	Spec      v1alpha1.ResourceGroupSpec
	Inventory *inventory.Inventory
}

// desiredGroup keeps the stored member list while the source is unread or cannot list its members.
func desiredGroup(ref v1alpha1.ObjectRef, inv *inventory.Inventory, readErr error, stored *v1alpha1.ResourceGroup) *DesiredGroup {
	if readErr != nil {
		inv = inventory.Unread(ref, inventory.ReasonFor(readErr), readErr.Error())
	}
	wouldLoseMembers := inv.MembersUnknown && len(stored.Spec.Refs()) > 1
	keepsSpec := inv.Unread || wouldLoseMembers
	if keepsSpec && listsSource(stored, ref) {
		return &DesiredGroup{Spec: stored.Spec, Inventory: inv}
	}
	// A source may apply its own group, to annotate it. That must not count as a cycle.
	itself := groupRef(stored.Namespace, stored.Name)
	inv.Members = slices.DeleteFunc(inv.Members, func(ref v1alpha1.ObjectRef) bool { return ref == itself })
	return newDesiredGroup(inv)
}

// newDesiredGroup takes ownership of inv, and modifies it.
func newDesiredGroup(inv *inventory.Inventory) *DesiredGroup {
	spec := v1alpha1.ResourceGroupSpec{Descriptor: &v1alpha1.Descriptor{
		Type: tools.NameOf(inv.Source), Revision: inv.Revision, Description: "Generated from " + FormatRef(inv.Source),
	}}
	if inv.Generation > 0 {
		spec.Descriptor.Description += fmt.Sprint(", generation ", inv.Generation)
	}
	for _, ref := range inv.Group("", "").Spec.Resources {
		if ref.Group == v1alpha1.Group && ref.Kind == v1alpha1.Kind {
			spec.Subgroups = append(spec.Subgroups, v1alpha1.GroupRef{Namespace: ref.Namespace, Name: ref.Name})
		} else {
			spec.Resources = append(spec.Resources, ref)
		}
	}
	if size := rollup.Size(v1alpha1.ResourceGroup{Spec: spec}); size > maxSpec {
		err := fmt.Errorf("its %d objects take %d KiB to list, and a group may take %d", len(inv.Members), size>>10, maxSpec>>10)
		inv.MarkUnusable(v1alpha1.ReasonInventoryTooLarge, err)
		return newDesiredGroup(inv)
	}
	inv.Members = nil // The spec has them now.
	return &DesiredGroup{Spec: spec, Inventory: inv}
}

func listsSource(group *v1alpha1.ResourceGroup, source v1alpha1.ObjectRef) bool {
	return slices.Contains(group.Spec.Resources, source)
}

// sameMembers compares Refs, because under a CRD without spec.subgroups the subgroups are stored among the resources.
func (d *DesiredGroup) sameMembers(group *v1alpha1.ResourceGroup) bool {
	return slices.Equal(group.Spec.Refs(), d.Spec.Refs())
}

func (d *DesiredGroup) sameRevision(group *v1alpha1.ResourceGroup) bool {
	return reflect.DeepEqual(group.Spec.Descriptor, d.Spec.Descriptor)
}

// describes reports whether the stored spec is as desired, allowing for a CRD that drops the descriptor.
func (d *DesiredGroup) describes(group *v1alpha1.ResourceGroup) bool {
	descriptorFits := group.Spec.Descriptor == nil || d.sameRevision(group)
	return descriptorFits && d.sameMembers(group)
}

// applyTo returns the group as it should be stored, or nil if no update is needed. Metadata that others added is kept.
func (d *DesiredGroup) applyTo(group *v1alpha1.ResourceGroup) *v1alpha1.ResourceGroup {
	source := d.Inventory.Source
	updated := &v1alpha1.ResourceGroup{ObjectMeta: *group.ObjectMeta.DeepCopy(), Spec: d.Spec}
	metav1.SetMetaDataLabel(&updated.ObjectMeta, v1alpha1.LabelSource, tools.NameOf(source))
	metav1.SetMetaDataAnnotation(&updated.ObjectMeta, v1alpha1.AnnotationSourceObject, FormatRef(source))
	sameMetadata := maps.Equal(updated.Labels, group.Labels) && maps.Equal(updated.Annotations, group.Annotations)
	if sameMetadata && d.sameMembers(group) && d.sameRevision(group) {
		return nil
	}
	return updated
}

// WithWriteError returns the desired group to use after the server has rejected its spec. Its source reports the error.
func (d *DesiredGroup) WithWriteError(err error) *DesiredGroup {
	inv := inventory.Unread(d.Inventory.Source, v1alpha1.ReasonSourceNotFollowed, "cannot write the group's spec: "+err.Error())
	return &DesiredGroup{Name: d.Name, Inventory: inv}
}

// InventoryFor returns the inventory to judge a stored group by, which is nil for a plain group. A spec that differs from the source's is
// never Ready. If the spec does not even list the source, no entry could report that, so judge is false until the spec is restored.
func InventoryFor(
	group *v1alpha1.ResourceGroup, enabled []string, desiredOf func(v1alpha1.ObjectRef) *DesiredGroup,
) (_ *inventory.Inventory, judge bool) {
	source, generated := SourceOf(group)
	switch followed := generated && slices.Contains(enabled, tools.NameOf(source)); {
	case !generated || !listsSource(group, source):
		return nil, !followed
	case !followed:
		return inventory.Unread(source, v1alpha1.ReasonSourceNotFollowed,
			fmt.Sprintf("the operator runs without --auto-groups=%s; turn that on, or delete the group", tools.NameOf(source))), true
	}
	if desired := desiredOf(source); desired != nil && desired.Name == group.Name {
		if desired.Inventory.Unread || desired.describes(group) {
			return desired.inventoryFor(group), true
		}
	}
	return inventory.Unread(source, v1alpha1.ReasonSyncing, inventory.ErrNotRead.Error()), true
}

// inventoryFor returns the inventory, which keeps no stored Current if that is about another revision.
func (d *DesiredGroup) inventoryFor(group *v1alpha1.ResourceGroup) *inventory.Inventory {
	if d.sameRevision(group) {
		return d.Inventory
	}
	inv := *d.Inventory
	inv.State.Attempt.KeepsCurrent = false
	return &inv
}

// Preview is for callers that cannot wait for the operator. It predicts from inv the spec that a generated group is
// about to have, and returns the inventory to judge it by.
func Preview(
	group *v1alpha1.ResourceGroup, inv *inventory.Inventory, catalog *kinds.Catalog,
) (v1alpha1.ResourceGroupSpec, *inventory.Inventory) {
	listed, entries := sets.New(group.Spec.Refs()...), rollup.Entries(&group.Status)
	subgroups := map[v1alpha1.ObjectRef]subgroup{}
	// Which sources are nested depends on the operator's flags, so take that from the stored spec.
	for _, child := range tools.Listed(inv) {
		// The plain name may belong to a source of another kind. The hashed name cannot, so it comes last and wins.
		for _, name := range Names(child) {
			if ref := groupRef(child.Namespace, name); listed.Has(ref) && !listed.Has(child) {
				subgroups[child] = subgroup{name, entries[ref] != nil && rollup.IsIgnored(*entries[ref])}
			}
		}
	}
	inv = withSubgroups(inv, catalog, subgroups)
	desired := desiredGroup(inv.Source, inv, nil, group)
	return desired.Spec, desired.inventoryFor(group)
}
