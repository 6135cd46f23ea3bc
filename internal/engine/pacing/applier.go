package pacing

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// A quiet period lasts from minQuiet to minQuiet+quietSpread. The jitter keeps our writes from synchronizing with an applier's.
const (
	minQuiet    = 2 * time.Second
	quietSpread = time.Second
)

// applier is the inferred state of a group's applier. kpt reads a group, updates it and then its status, and fails if
// anyone has written in between. Its last such update follows the same member event that triggers our Reconcile.
// docs/architecture.md gives the rules that are numbered here.
type applier struct {
	last applyState
	// quietAt ends the quiet period after the last change to the group or to a member's verdict.
	quietAt time.Time
	// mayBeApplying is rule 3.
	mayBeApplying bool
	// finished is rule 2: the applier has written its final status, and we have not written since.
	finished bool
}

// applyState is what one pass saw of an apply.
type applyState struct {
	version    string
	generation int64
	// verdicts is a hash of the members' verdicts, and present says which of them exist.
	verdicts uint64
	present  []bool
	// pending is whether a stored entry is Pending, and unprocessed whether only the applier has written the entries.
	pending, unprocessed bool
	// waiting is whether an applier would be waiting for some member.
	waiting bool
}

func applyStateOf(group *v1alpha1.ResourceGroup, members []member.Member) applyState {
	s := applyState{
		version: group.ResourceVersion, generation: group.Generation, present: make([]bool, len(members)),
		pending: group.Status.ApplyPending(), unprocessed: rollup.OnlyApplierEntries(&group.Status),
	}
	hash := fnv.New64a()
	for i, m := range members {
		fmt.Fprintln(hash, m.Status, m.Reason, m.Message, m.BlocksApplier, m.Inventory, m.SourceHash)
		s.present[i] = m.Status != v1alpha1.NotFound && m.Status != v1alpha1.Terminating
		s.waiting = s.waiting || m.BlocksApplier
	}
	s.verdicts = hash.Sum64()
	return s
}

// hasConflictProneApplier is false for Config Sync, which retries a conflict. It also marks the old conditions as
// current for the new spec, so holding a write would show a false Ready.
func hasConflictProneApplier(group *v1alpha1.ResourceGroup) bool {
	_, hasApplier := group.Labels[v1alpha1.LabelInventoryID]
	return hasApplier && group.Labels[v1alpha1.LabelManagedBy] != v1alpha1.ManagedByConfigSync
}

func (a applier) observe(in Input, now time.Time) applier {
	if !hasConflictProneApplier(in.Group) {
		return applier{}
	}
	before, seen := a.last, applyStateOf(in.Group, in.Observation.Members)
	if !before.waiting && !now.Before(a.quietAt) {
		a.mayBeApplying = false
	}
	mayBePruning := !hasApplierFields(&in.Group.Status) && anyDeleted(before.present, seen.present)
	if seen.generation != before.generation || mayBePruning {
		a.mayBeApplying, a.finished = true, false
	}
	gotApplierStatus := seen.unprocessed && !before.unprocessed
	mayHaveFinished := before.pending || gotApplierStatus
	if seen.pending {
		a.finished = false
	} else if mayHaveFinished && reportsOnAll(in.Group) {
		a.mayBeApplying, a.finished = false, true
	}
	othersWrote := seen.version != before.version && seen.version != in.OwnVersion
	if seen.verdicts != before.verdicts || othersWrote {
		a.quietAt = now.Add(minQuiet + time.Duration(in.Jitter*float64(quietSpread)))
	}
	a.last = seen
	return a
}

// safeAt is when a write that has been due since the given time cannot conflict, if nothing changes meanwhile. Zero means now.
func (a applier) safeAt(since time.Time) time.Time {
	switch {
	case a.last.pending && !a.last.waiting:
		// Rules 1 and 4: the applier may write at any moment, or never.
		return since.Add(maxHold)
	case a.last.pending || a.mayBeApplying:
		return a.quietAt
	default:
		return time.Time{}
	}
}

func anyDeleted(before, after []bool) bool {
	for i := range min(len(before), len(after)) {
		if before[i] && !after[i] {
			return true
		}
	}
	return false
}

func hasApplierFields(status *v1alpha1.ResourceGroupStatus) bool {
	return slices.ContainsFunc(status.ResourceStatuses, func(entry v1alpha1.ResourceStatus) bool { return entry.Actuation != "" })
}

// reportsOnAll distinguishes this apply's final status from the previous one's, which lacks the newly added members.
func reportsOnAll(group *v1alpha1.ResourceGroup) bool {
	reported := sets.New[v1alpha1.ObjectRef]()
	for _, entry := range group.Status.ResourceStatuses {
		if entry.Actuation != "" {
			reported.Insert(entry.ObjectRef)
		}
	}
	return len(reported) > 0 && reported.HasAll(group.Spec.Resources...)
}
