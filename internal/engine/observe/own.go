package observe

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// This file gives each member its own verdict: what it says of itself, as corrected by what its source knows.

func (w *walk) readMembers() {
	var cycle sets.Set[types.NamespacedName]
	inv := w.settings.Inventory
	isUnread := inv != nil && inv.Unread
	// No group can list an in-memory group, even if a stored one has the same name.
	if isStored := inv == nil || w.group.UID != ""; isStored && !isUnread {
		cycle = cycleThrough(types.NamespacedName{Namespace: w.group.Namespace, Name: w.group.Name}, w.gate)
	}
	for i, ref := range w.group.Spec.Refs() {
		m := &w.Members[i]
		switch name := (types.NamespacedName{Namespace: m.Key.Namespace, Name: m.Key.Name}); {
		case isUnread, inv != nil && ref == inv.Source:
			m.State = inv.State
		case m.Status != "": // The reference did not resolve, and that is its state.
		case m.Key.GroupKind != kinds.ResourceGroupKind():
			kind, _ := w.gate.Catalog().Kind(m.Key.GroupKind)
			m.State = w.gate.Member(kind, m.Key)
		case cycle.Has(name):
			m.State = rollup.Cycle()
		default:
			m.State = w.gate.Subgroup(name)
		}
		if inv != nil && !isUnread {
			w.applyInventory(i, ref)
		}
		if m.Status == v1alpha1.NotFound {
			w.recallRemovedJob(i)
		}
		m.Verdict = m.At(w.Now)
		excuseAuxiliary(m)
		w.breakDeadlock(m)
		w.keepCurrent(i)
		w.Syncing = w.Syncing || m.Syncing()
		w.Before(m.Deadline)
	}
}

// recallRemovedJob gives a Job the last verdict that it had before its TTL removed it.
func (w *walk) recallRemovedJob(i int) {
	m, before := &w.Members[i], w.previousEntry(i)
	if last := rollup.VerdictOfExpiredJob(m.State, before, w.Now); last.Status != "" {
		m.State = member.State{Verdict: last, SourceHash: before.SourceHash, Ignored: m.Ignored || rollup.IsIgnored(*before)}
		m.Changed = last.Expires // It had finished by then.
	}
}

// excuseAuxiliary leaves the fault of an autoscaler or a disruption budget to a warning, since the application runs without them.
func excuseAuxiliary(m *member.Member) {
	if m.IsUnready() && m.Exists && m.Basis == health.ByDefault && health.IsAuxiliary(m.Key.GroupKind) {
		m.Excused, m.Verdict = new(m.Verdict), health.Verdict{Status: v1alpha1.Current, BlocksApplier: m.BlocksApplier}
	}
}

// keepCurrent keeps the group of a source Ready while the source only reconciles again.
// A plain group does not know which revision its entry is about.
func (w *walk) keepCurrent(i int) {
	m := &w.Members[i]
	if m.Attempt.KeepsCurrent && m.IsSource && w.statusIsCurrent() && w.storedEntry(i).Status == v1alpha1.Current {
		m.Verdict = health.Current()
	}
}

// breakDeadlock disregards the health checks of a source that waits for this very group. Otherwise each would wait for the other.
func (w *walk) breakDeadlock(source *member.Member) {
	if !source.Attempt.Checking || w.group.UID == "" || !w.isAwaitedBy(source) {
		return
	}
	// Flux announces its checks a moment before it lists what it has applied.
	if source.Status != v1alpha1.InProgress || !w.Before(source.Attempt.Began.Add(applyLag)) {
		source.Verdict = health.Current()
	}
}

func (w *walk) isAwaitedBy(source *member.Member) bool {
	const fluxLabel = "kustomize.toolkit.fluxcd.io/"
	group := w.group
	if source.Attempt.AwaitedGroups == health.AppliedGroups {
		return group.Labels[fluxLabel+"name"] == source.Key.Name && group.Labels[fluxLabel+"namespace"] == source.Key.Namespace
	}
	return slices.ContainsFunc(strings.Fields(source.Attempt.AwaitedGroups), func(awaited string) bool {
		namespace, name, _ := strings.Cut(awaited, "/")
		return cmp.Or(namespace, source.Key.Namespace) == group.Namespace && name == group.Name
	})
}
