package live

import (
	"errors"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// followSource judges a generated group by its source's current state, since the operator may not have seen the last upgrade yet.
func (r *reader) followSource() {
	group := r.group
	source, generated := autogroup.SourceOf(group.Stored)
	if !generated {
		return
	}
	_, reported := r.storedEntry(identity.Of(source))
	limit := r.cluster.options.MaxSources
	isOverLimit := limit > 0 && r.sourcesRead >= limit
	if reported && isOverLimit && r.MayTrustOperator() {
		group.Inventory = r.requireApplied(r.reportedInventory(source))
		group.FromOperator.Delete(identity.Of(source)) // The user is not missing a permission.
		return
	}
	r.sourcesRead++
	switch inv, err := r.Source(source); {
	case errors.Is(err, ErrNotRead):
		group.Inventory = inventory.Unread(source, v1alpha1.ReasonSyncing, err.Error())
	case err != nil:
		group.Inventory = r.requireApplied(r.reportedInventory(source))
	case inv == nil:
		group.Inventory = &inventory.Inventory{Source: source, State: member.Absent(identity.Of(source))}
	default:
		group.Spec, group.Inventory = autogroup.Preview(group.Stored, r.requireApplied(inv), r.Catalog())
	}
	if !slices.Contains(group.Spec.Resources, source) {
		// An edit has removed the source, and the operator has yet to put it back.
		group.Spec.Resources = slices.Insert(slices.Clone(group.Spec.Resources), 0, source)
	}
}

// reportedInventory rebuilds an inventory from the stored status, if the source is not read. Many users may not read Helm's Secrets.
func (r *reader) reportedInventory(source v1alpha1.ObjectRef) *inventory.Inventory {
	inv := &inventory.Inventory{Source: source, State: r.fromOperator(identity.Of(source))}
	inv.Rollback = inv.State.WarningReason == v1alpha1.ReasonRolledBack
	if descriptor := r.group.Spec.Descriptor; descriptor != nil {
		inv.Revision = descriptor.Revision
		inv.Attempt.Revision = inventory.Revision{ID: inv.Revision}.Named("", strings.Split(inv.Revision, ", ")...)
		inv.Attempt.Result = inv.State.Verdict
	}
	if inv.State.WarningReason == v1alpha1.ReasonOutOfSync || inv.State.WarningReason == v1alpha1.ReasonSuspended {
		inv.Applied.Differs = inv.State.WarningMessage + ", and you may not read whether a change is waiting"
	}
	for _, entry := range r.group.Status.Entries() {
		if rollup.IsIgnored(entry) {
			inv.Ignore(entry.ObjectRef)
		}
		hasEnded := entry.Status == v1alpha1.Current || entry.Status == v1alpha1.Failed
		if entry.Kind == "Job" && hasEnded {
			inv.MayExpire(entry.ObjectRef)
		}
		if v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionSkipped).IsTrue() {
			inv.WhenAbsent(entry.ObjectRef, v1alpha1.Current, "", "")
		}
	}
	return inv
}
