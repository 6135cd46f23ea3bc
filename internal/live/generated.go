package live

import (
	"errors"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// followSource has a generated group judged by what its source says now, since
// the operator may not have seen the last upgrade yet.
func (r *reader) followSource() {
	group := r.group
	source, generated := autogroup.SourceOf(group.Stored)
	if !generated {
		return
	}
	switch inv, err := r.inventoryOf(source); {
	case errors.Is(err, ErrNotRead):
		group.Inventory = inventory.Unread(source, v1alpha1.ReasonSyncing, err.Error())
	case err != nil:
		group.Inventory = r.reportedInventory(source)
	case inv == nil:
		group.Inventory = &inventory.Inventory{Source: source, State: member.Absent(kinds.KeyOf(source))}
	default:
		group.Spec, group.Inventory = autogroup.Preview(group.Stored, inv, r.Catalog())
	}
	if !slices.Contains(group.Spec.Resources, source) {
		// An edit has taken it out, and the operator has yet to put it back.
		group.Spec.Resources = slices.Insert(slices.Clone(group.Spec.Resources), 0, source)
	}
}

func (r *reader) inventoryOf(source v1alpha1.ObjectRef) (*inventory.Inventory, error) {
	if kind, served := r.Catalog().Kind(kinds.KeyOf(source).GroupKind); served {
		return r.Source(kind, source.Namespace, source.Name)
	}
	if source != inventory.HelmRef(source.Namespace, source.Name) {
		return nil, nil
	}
	return r.Release(source.Namespace, source.Name)
}

// reportedInventory is what the operator has said of a source that the user may not read, as with Helm's Secrets.
func (r *reader) reportedInventory(source v1alpha1.ObjectRef) *inventory.Inventory {
	inv := &inventory.Inventory{Source: source, State: r.rely(kinds.KeyOf(source))}
	for _, entry := range r.group.Status.Entries() {
		if rollup.Ignored(entry) {
			inv.Ignore(entry.ObjectRef)
		}
		if entry.Kind == "Job" && entry.Status == v1alpha1.Current {
			inv.WhenAbsent(entry.ObjectRef, v1alpha1.Current, "", "")
		}
	}
	return inv
}
