package observe

import (
	"sync"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

const (
	// probation is how long after its rollout, and beyond the minimum uptime, a workload's Pods are looked at.
	probation = 15 * time.Second
	// watchLag is how long the watch on Pods may trail a workload's own status.
	watchLag = 5 * time.Second
	// partialGrace stands in for the grace period while some Pods are well. It is a Deployment's own deadline.
	partialGrace = 10 * time.Minute
	// minSecondChance is the least time that a Deployment gets when it moves again after its deadline.
	minSecondChance = time.Minute
)

// judgeByClues lets Pods, claims and Events explain members, and correct their verdicts.
// docs/workloads.md has the rules.
func (w *walk) judgeByClues() {
	pending := false
	for i := range w.Members {
		if m := &w.Members[i]; w.needsInquiry(i) {
			m.Finding = new(m.Subject().Investigate(w.question(m)))
			w.before(m.Finding.Recheck)
			w.correct(i)
			pending = pending || m.CausePending()
		}
	}
	// All are corrected before any fails, so that the order of the spec does not matter.
	excuses := sync.OnceValue(w.excuses)
	var failing []*member.Member
	for i := range w.Members {
		m := &w.Members[i]
		if m.Finding == nil || !m.Subject().IsWorkload() || m.Basis != health.ByDefault || m.Status != v1alpha1.InProgress {
			continue
		}
		if m.Finding.Sight == cause.Seen && m.Cause().Outlook == cause.Hopeless && w.hasFailed(m, excuses()) {
			failing = append(failing, m)
		} else if pending && w.storedEntry(i).Status == v1alpha1.Failed {
			w.Syncing = true // A restart must not end a failure.
		}
	}
	for _, m := range failing {
		m.Status = v1alpha1.Failed
	}
}

func (w *walk) timing(m *member.Member) health.Timing {
	timing, _ := w.settings.Timing.Amended(m.FailAfter, m.MinUptime) // warn reports the error.
	return timing
}

func (w *walk) question(m *member.Member) cause.Question {
	return cause.Question{Clues: w, Namespace: m.Key.Namespace, Now: w.now, MinUptime: w.timing(m).MinUptime}
}

// needsInquiry is false for a workload that has been ready for a while, so that a healthy cluster has no watch on Pods.
func (w *walk) needsInquiry(i int) bool {
	m := &w.Members[i]
	switch subject := m.Subject(); {
	case subject == nil:
		return false
	case m.Status != v1alpha1.Current:
		return true
	case !subject.IsWorkload() || m.Basis != health.ByDefault:
		return false
	default:
		stored := w.storedEntry(i).Status
		return w.settings.Thorough || stored == v1alpha1.InProgress || stored == v1alpha1.Failed ||
			w.before(subject.RolledOut.Add(w.timing(m).MinUptime+probation))
	}
}

// correct brings the i'th member's verdict in line with its finding, short of failing it.
func (w *walk) correct(i int) {
	m := &w.Members[i]
	subject, found := m.Subject(), m.Cause()
	switch {
	case m.CausePending():
		w.awaitClues(i)
		return
	case !subject.IsWorkload() && !subject.IsClaim():
		explainCustom(m, found)
		return
	case m.Basis != health.ByDefault:
	case m.Finding.Unused:
		m.Status, m.Reason, m.Message = v1alpha1.Current, "", ""
	case m.Status == v1alpha1.Current:
		w.doubt(m)
	case m.Status == v1alpha1.Failed && w.movesAgain(m):
		m.Status, m.Reason, m.Message = v1alpha1.InProgress, v1alpha1.ReasonInitializing, "the rollout has moved again since its deadline passed"
	}
	if m.Status != v1alpha1.Current && (m.Reason != v1alpha1.ReasonJustStarted || found.Live()) {
		m.Verdict = m.Because(found)
	}
}

// awaitClues holds the write wherever clues that are not there yet may overturn a verdict.
func (w *walk) awaitClues(i int) {
	m, stored := &w.Members[i], w.storedEntry(i).Status
	switch {
	case m.Basis != health.ByDefault:
	case m.Status == v1alpha1.Current && (stored != v1alpha1.Current || w.settings.Thorough):
		m.Status, m.Reason, m.Message = v1alpha1.InProgress, v1alpha1.ReasonSyncing, "its Pods have not been read yet"
		w.Syncing = true
	case m.Subject().IsClaim() || !m.Subject().GaveUp.IsZero():
		w.Syncing = w.Syncing || stored != m.Status
	}
}

// explainCustom keeps what the controller says of a failure, since its Pods may be a side issue.
func explainCustom(m *member.Member, found cause.Cause) {
	switch {
	case m.Status == v1alpha1.Failed && (found.Live() || found.Past()):
		m.Message = text.Line(text.Join("; ", text.Line(m.Message, health.MaxMessage/2), found.String()), health.MaxMessage)
	case found.Live():
		m.Verdict = m.Because(found)
	default:
		m.Finding.Cause = cause.Cause{}
	}
}

// doubt takes back Current from a workload whose Pods have not shown that it will last.
func (w *walk) doubt(m *member.Member) {
	pods, crashing := m.Finding.Pods, !m.Cause().Tried.IsZero() || m.Cause().Healing()
	if crashing || pods.Unproven || pods.Unready && w.before(m.Changed.Add(watchLag)) {
		m.Status, m.Reason, m.Message = v1alpha1.InProgress, v1alpha1.ReasonJustStarted, "its containers have only just started"
	}
}

// movesAgain reports whether a Deployment that has passed its deadline deserves another.
func (w *walk) movesAgain(m *member.Member) bool {
	subject := m.Subject()
	if subject.GaveUp.IsZero() {
		return false
	}
	moved := instant.Latest(m.Finding.Pods.Progressed, subject.Applied)
	return m.Cause().Healing() || moved.After(subject.GaveUp) && w.before(moved.Add(max(subject.Deadline, minSecondChance)))
}
