package observe

import (
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// decide gives the members their verdicts. A failure may depend on the other members, so it takes a second round, and their order
// does not matter.
func (w *walk) decide() {
	mayFail, anyMayBeWaiting := map[int]finding.Case{}, false
	for i := range w.Members {
		m := &w.Members[i]
		if m.Status == v1alpha1.Current && m.Inquiry == nil && !m.Attempt.Running {
			continue
		}
		c, failAfter := caseOf(m), w.timing(m).FailAfter
		mayFailByPods := len(c.Findings) > 0 && m.MayRunPods() && m.Status != v1alpha1.Failed
		mayBeWaiting := reportsError(m, c)
		anyMayBeWaiting = anyMayBeWaiting || mayBeWaiting
		if mayFailByPods {
			failAfter = health.Never
		}
		w.conclude(i, c, failAfter)
		if mayFailByPods || mayBeWaiting || m.Status == v1alpha1.Failed {
			mayFail[i] = c
		}
	}
	if len(mayFail) == 0 {
		return
	}
	all := w.Members
	if w.settings.Others != nil {
		all = slices.Concat(all, w.settings.Others())
	}
	siblings, applied, awaitsRevision := siblingsAmong(all), lastApplied(all), w.awaitsRevision()
	var prerequisites *prerequisites
	if anyMayBeWaiting {
		prerequisites = w.prerequisites(all)
	}
	for i, c := range mayFail {
		m := &w.Members[i]
		if m.Owned().HasServers {
			c.Corrected = applied[controllerOf(m)]
		}
		if reportsError(m, c) {
			prerequisites.complete(&c, m)
			m.Remember = nil
		}
		// The fault of the previous revision must not fail the one that is being applied, which may be its fix.
		c.AwaitsRevision = awaitsRevision && !m.IsGated && !w.settings.Inventory.HasWritten(c.Applied)
		c.Siblings = c.Siblings.And(siblings)
		w.conclude(i, c, w.timing(m).FailAfter)
	}
}

func caseOf(m *member.Member) finding.Case {
	c := finding.Case{Own: m.Verdict, Reported: m.Changed, IsUnread: m.CausePending()}
	if m.Inquiry != nil {
		c.Findings = m.Inquiry.Findings
	}
	c.Applied, c.Siblings = m.Applied(), m.Owned().Coming
	// A deadline that the user has set has passed, whatever its workloads wait for.
	if reportsError(m, c) && c.Own.Reason != "ProgressDeadlineExceeded" {
		c.Prerequisites = m.Owned().Coming
	}
	return c
}

// reportsError reports whether a custom resource says that it has failed, and may only be waiting. A user's rule has the last word.
func reportsError(m *member.Member, c finding.Case) bool {
	return m.Custom != nil && c.Own.Status == v1alpha1.Failed && !c.Own.IsFinal && c.Own.Basis == health.ByDefault
}

func (w *walk) conclude(i int, c finding.Case, failAfter time.Duration) {
	policy := finding.Policy{FailAfter: failAfter, RollsBack: w.settings.RollsBack}
	decision := finding.Decide(c, rollup.MemoryOf(w.previousEntry(i)), policy, w.Now)
	w.Members[i].Verdict = decision.Verdict
	if !decision.Failing.Since.IsZero() {
		w.Members[i].Remember = rollup.FailingCondition(decision.Failing)
	}
	w.Before(decision.Next)
}

// awaitsRevision reports whether the group's source is applying a revision, and someone will take the group's verdict for one on
// that revision: a wait, or the source's own health checks.
func (w *walk) awaitsRevision() bool {
	at := slices.IndexFunc(w.Members, func(m member.Member) bool { return m.IsSource })
	switch {
	case at < 0 || w.Members[at].Status == v1alpha1.Failed:
		return false
	case w.group.UID != "" && !w.settings.RollsBack:
		return w.Members[at].Status == v1alpha1.InProgress && w.isAwaitedBy(&w.Members[at])
	default:
		return w.settings.RollsBack && w.settings.Inventory.Applying
	}
}

// siblingsAmong sums up the members that a workload may depend on.
func siblingsAmong(all []member.Member) finding.Input {
	up := finding.Input{Changed: LastCameUp(all)}
	for i := range all {
		m := &all[i]
		// An ignored member may never come up.
		if m.Ignored || !m.MayBeDependedOn() {
			continue
		}
		// A member that is itself waiting for a retry may be the next to come up.
		mayComeUp := isStarting(m) && !m.Cause().WithSiblings(up).IsHopeless()
		if mayComeUp || m.Syncing() {
			return finding.Input{Changed: up.Changed, IsOnItsWay: true}
		}
	}
	return up
}

func isStarting(m *member.Member) bool {
	return m.Status == v1alpha1.InProgress && m.Reason != v1alpha1.ReasonNotApplied && !m.IsPaused() && m.UpSince().IsZero()
}

// LastCameUp is when the last of the members that a workload may depend on came up.
func LastCameUp(members []member.Member) (last time.Time) {
	for i := range members {
		m := &members[i]
		// A Helm release came up when its hooks ended.
		if isUp := m.Status == v1alpha1.Current && m.MayBeDependedOn(); isUp || m.IsSource {
			last = instant.Latest(last, m.CameUp())
		}
	}
	return last
}
