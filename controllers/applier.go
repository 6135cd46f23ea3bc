package controllers

import (
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

const (
	// A quiet spell lasts from minQuiet to minQuiet+quietSpread. It is drawn at
	// random, so that our writes cannot fall in step with an applier's.
	minQuiet    = 2 * time.Second
	quietSpread = time.Second
	// maxHold bounds every hold, since an interrupted applier never finishes.
	maxHold = time.Minute
)

func drawQuiet() time.Duration { return minQuiet + rand.N(quietSpread) }

// applierGuard keeps our writes out of an applier's way. kpt reads a group,
// updates it and then its status, and fails if anyone has written in between.
// Its last such update follows the very member event that wakes us.
// docs/architecture.md gives the rules that are numbered here.
type applierGuard struct {
	quiet time.Duration

	// What the last pass saw.
	guarded     bool
	version     string
	generation  int64
	verdicts    uint64
	present     []bool
	pending     bool
	unprocessed bool
	waiting     bool

	seed maphash.Seed
	// changedAt is the last change to the group or to a member's verdict.
	changedAt time.Time
	// wary is rule 3: an applier may be at work without saying so.
	wary bool
	// finished is rule 2: the applier has written its final status, and we have not answered.
	finished bool
}

// notice takes in a pass's observation. wrote is the version of our last write.
func (g *applierGuard) notice(group *groups.Record, seen observation, wrote string, now time.Time) {
	if !group.HasApplier() {
		*g = applierGuard{quiet: g.quiet}
		return
	}
	if !g.guarded {
		g.guarded, g.seed = true, maphash.MakeSeed()
	}
	if !g.waiting && now.Sub(g.changedAt) >= g.quiet {
		g.wary = false
	}

	status := &group.Status
	pending, unprocessed := status.ApplyPending(), rollup.Unprocessed(status)
	verdicts, present := g.fingerprint(seen.members)
	if group.Generation != g.generation || !hasApplierFields(status) && anyLost(g.present, present) {
		g.wary, g.finished = true, false
	}
	if pending {
		g.finished = false
	} else if (g.pending || unprocessed && !g.unprocessed) && reportsOnAll(group.ResourceGroup) {
		g.wary, g.finished = false, true
	}
	if verdicts != g.verdicts || group.ResourceVersion != g.version && group.ResourceVersion != wrote {
		g.changedAt, g.quiet = now, drawQuiet()
	}
	g.version, g.generation, g.verdicts, g.present = group.ResourceVersion, group.Generation, verdicts, present
	g.pending, g.unprocessed, g.waiting = pending, unprocessed, seen.waiting
}

// safeAt is when a write that has been wanted since a time cannot hurt, if
// nothing changes meanwhile. Zero means now.
func (g *applierGuard) safeAt(since time.Time) time.Time {
	switch {
	case g.pending && !g.waiting:
		// Rules 1 and 4: the applier may write at any moment, or never.
		return since.Add(maxHold)
	case g.pending || g.wary:
		return g.changedAt.Add(g.quiet)
	default:
		return time.Time{}
	}
}

func (g *applierGuard) fingerprint(members []member.Member) (verdicts uint64, present []bool) {
	var hash maphash.Hash
	hash.SetSeed(g.seed)
	present = make([]bool, len(members))
	for i, m := range members {
		maphash.WriteComparable(&hash, m.State)
		present[i] = m.Status != v1alpha1.NotFound && m.Status != v1alpha1.Terminating
	}
	return hash.Sum64(), present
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
