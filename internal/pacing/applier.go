package pacing

import (
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// A quiet spell lasts from minQuiet to minQuiet+quietSpread. It is drawn at
// random, so that our writes cannot fall in step with an applier's.
const (
	minQuiet    = 2 * time.Second
	quietSpread = time.Second
)

// applier is what we believe of a group's applier. kpt reads a group, updates it
// and then its status, and fails if anyone has written in between. Its last such
// update follows the very member event that wakes us.
// docs/architecture.md gives the rules that are numbered here.
type applier struct {
	last sighting
	// quietAt ends the quiet spell after the last change to the group or to a member's verdict.
	quietAt time.Time
	// mayBeSilentlyAtWork is rule 3.
	mayBeSilentlyAtWork bool
	// finished is rule 2: the applier has written its final status, and we have not answered.
	finished bool
}

// sighting is what one pass saw of an apply.
type sighting struct {
	version    string
	generation int64
	// verdicts is a hash of the members' verdicts, and present says which of them exist.
	verdicts uint64
	present  []bool
	// pending and unprocessed describe the stored entries.
	pending, unprocessed bool
	// waiting is whether an applier would be waiting for some member.
	waiting bool
}

func sight(group *v1alpha1.ResourceGroup, members []member.Member) sighting {
	s := sighting{
		version: group.ResourceVersion, generation: group.Generation, present: make([]bool, len(members)),
		pending: group.Status.ApplyPending(), unprocessed: rollup.Unprocessed(&group.Status),
	}
	hash := fnv.New64a()
	for i, m := range members {
		fmt.Fprintln(hash, m.Status, m.Reason, m.Message, m.Waiting, m.Inventory, m.SourceHash)
		s.present[i] = m.Status != v1alpha1.NotFound && m.Status != v1alpha1.Terminating
		s.waiting = s.waiting || m.Waiting
	}
	s.verdicts = hash.Sum64()
	return s
}

// needsGuarding is false for Config Sync, which retries a conflict. It also marks
// the old conditions as being about the new spec, so a hold would show a false Ready.
func needsGuarding(group *v1alpha1.ResourceGroup) bool {
	_, hasApplier := group.Labels[v1alpha1.LabelInventoryID]
	return hasApplier && group.Labels[v1alpha1.LabelManagedBy] != v1alpha1.ManagedByConfigSync
}

func (a applier) notice(in Input, now time.Time) applier {
	if !needsGuarding(in.Group) {
		return applier{}
	}
	before, seen := a.last, sight(in.Group, in.Observation.Members)
	if !before.waiting && !now.Before(a.quietAt) {
		a.mayBeSilentlyAtWork = false
	}
	if seen.generation != before.generation || !hasApplierFields(&in.Group.Status) && anyLost(before.present, seen.present) {
		a.mayBeSilentlyAtWork, a.finished = true, false
	}
	if seen.pending {
		a.finished = false
	} else if (before.pending || seen.unprocessed && !before.unprocessed) && reportsOnAll(in.Group) {
		a.mayBeSilentlyAtWork, a.finished = false, true
	}
	if seen.verdicts != before.verdicts || seen.version != before.version && seen.version != in.OwnVersion {
		a.quietAt = now.Add(minQuiet + time.Duration(in.Dice*float64(quietSpread)))
	}
	a.last = seen
	return a
}

// safeAt is when a write that has been wanted since a time cannot hurt, if
// nothing changes meanwhile. Zero means now.
func (a applier) safeAt(since time.Time) time.Time {
	switch {
	case a.last.pending && !a.last.waiting:
		// Rules 1 and 4: the applier may write at any moment, or never.
		return since.Add(maxHold)
	case a.last.pending || a.mayBeSilentlyAtWork:
		return a.quietAt
	default:
		return time.Time{}
	}
}

// anyLost reports whether a member has been deleted, which may be a prune.
func anyLost(before, after []bool) bool {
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

// reportsOnAll tells the final status of this apply from that of the one before,
// which lacks the members that this one has just added.
func reportsOnAll(group *v1alpha1.ResourceGroup) bool {
	reported := sets.New[v1alpha1.ObjectRef]()
	for _, entry := range group.Status.ResourceStatuses {
		if entry.Actuation != "" {
			reported.Insert(entry.ObjectRef)
		}
	}
	return len(reported) > 0 && reported.HasAll(group.Spec.Resources...)
}
