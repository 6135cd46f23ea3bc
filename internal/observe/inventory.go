package observe

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// applyInventory adds what the group's source knows of the i'th member.
func (w *walk) applyInventory(i int, ref v1alpha1.ObjectRef) {
	inv, m := w.settings.Inventory, &w.Members[i]
	if ref == inv.Source {
		// Its own mark is for the groups that list it.
		m.IsSource, m.Ignored = true, false
		w.letStand(i, inv.Standing)
		return
	}
	// That a kind is out of sight says nothing of any object.
	if unseen := !m.Exists && (m.Status == v1alpha1.Unknown || m.Reason == v1alpha1.ReasonKindNotFound); !unseen && !inv.Confinement.Admits(ref, m.Key.Namespace, m.State) {
		m.State = member.Unseen(v1alpha1.NotFound, v1alpha1.ReasonNotFound, "does not exist, or does not belong to the release")
	}
	m.Ignored = (m.Ignored || m.SkippedBy&inv.HonoursMarksOf != 0 || inv.Ignored.Has(ref)) && !inv.IgnoresNone
	if account, known := inv.Nested[ref]; known && m.Exists && m.Basis == health.ByDefault && m.Status != v1alpha1.Terminating {
		m.Verdict = account.Verdict
		w.letStand(i, account.Standing)
	}
	// What was seen to go, or to end, is no mystery.
	if verdict, known := inv.IfAbsent[ref]; known && m.Reason == v1alpha1.ReasonNotFound && m.Removed == nil && rollup.Removed(m.State, w.storedEntry(i), w.now).Status == "" {
		m.Verdict = verdict
	}
}

// letStand keeps the stored verdict of a source that is only looking again, so that its group does not flap.
func (w *walk) letStand(i int, standing inventory.Standing) {
	if standing == (inventory.Standing{}) || w.group.Status.ObservedGeneration != w.group.Generation {
		return
	}
	stored := w.storedEntry(i)
	stillWell := standing.Current && stored.Status == v1alpha1.Current && (standing.Until.IsZero() || w.before(standing.Until))
	// To try again is not to have recovered.
	stillUnwell := standing.Failed && (stored.Status == v1alpha1.Failed || stored.Status == v1alpha1.InProgress && w.Members[i].Status == v1alpha1.Current)
	if stillWell || stillUnwell {
		why := rollup.Explanation(*stored)
		w.Members[i].Verdict = health.New(stored.Status, why.Reason, why.Message)
	}
}
