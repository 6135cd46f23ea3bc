package observe

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// rolloutWatchPeriod is how long after its rollout, and beyond the minimum uptime, a workload's Pods are checked.
const rolloutWatchPeriod = 15 * time.Second

// inquire runs the checks for causes.
func (w *walk) inquire() {
	anyPending, anyWasFailed := false, false
	for i := range w.Members {
		m := &w.Members[i]
		ownerships := w.ownershipsFor(i)
		if ownerships == nil && !w.needsInquiry(i) {
			continue
		}
		env := w.env(m, w.gate.ForCauses())
		env.Last = rollup.MemoryOf(w.previousEntry(i))
		if ownerships != nil {
			m.Inquiry = w.explainOwner(i, env, ownerships)
		} else {
			m.Inquiry = check.Explain(m, env)
		}
		if m.CausePending() && m.Basis == health.ByDefault {
			w.awaitLookup(i)
		} else if m.Inquiry.Lookup == lookup.Forbidden && (m.Workload() != nil || m.Custom != nil) && w.settings.SecondOpinion != nil {
			w.settings.SecondOpinion(m)
		}
		anyPending = anyPending || m.CausePending()
		if m.Status != v1alpha1.Failed && w.storedEntry(i).Status == v1alpha1.Failed {
			anyWasFailed = true
		}
	}
	// A restart must not clear a failure, not even because a sibling is unread.
	if anyPending && anyWasFailed {
		w.Syncing = true
	}
}

func (w *walk) env(m *member.Member, finder lookup.Finder) check.Env {
	return check.Env{Finder: finder, Access: w.settings.Access, Clock: &w.Clock, MinUptime: w.timing(m).MinUptime}
}

func (w *walk) timing(m *member.Member) health.Timing {
	timing, _ := w.settings.Timing.WithOverrides(m.FailAfter, m.MinUptime) // A check reports the error.
	return timing
}

func (w *walk) needsInquiry(i int) bool {
	m := &w.Members[i]
	if m.Status != v1alpha1.Current || m.Absence != nil {
		return check.MayExplain(m)
	}
	mayStillCrash := workload.RunsPods(m.Workload()) && !m.Workload().Spec().Retries
	// Each restart of a crash loop changes the workload's status.
	return mayStillCrash && m.Basis == health.ByDefault && !w.isResting(i, m.Workload().Progress().Reported)
}

// isResting reports whether a workload has been ready for a while. Its Pods are not read, so a healthy cluster has no watch on them.
// reported is when its status last changed. It is the i'th member, or belongs to it.
func (w *walk) isResting(i int, reported time.Time) bool {
	m, stored := &w.Members[i], rollup.MemoryOf(w.storedEntry(i))
	wasLeftOut := stored.Status == "" && w.isTruncated()
	wasReady := stored.Status == v1alpha1.Current || wasLeftOut
	switch {
	case w.settings.Access.Has(check.RestingPods):
		return false
	case stored.Status == v1alpha1.InProgress, stored.Status == v1alpha1.Failed, stored.Warning == check.ReasonRepeatedCrashes:
		return false
	case stored.Warning == check.ReasonLastRunFailed, stored.Warning == check.ReasonRunStuck:
		return false
	case !wasReady && w.Now.Before(reported.Add(workload.TrustedRun)):
		return false
	default:
		return !w.Before(reported.Add(w.timing(m).MinUptime + rolloutWatchPeriod))
	}
}

// awaitLookup holds the write if objects that are still unread may change a member's status.
func (w *walk) awaitLookup(i int) {
	m := &w.Members[i]
	isNews := m.Status != w.storedEntry(i).Status
	mayTrustEntry := !isNews && !w.settings.Access.Has(check.RestingPods)
	_, isClaim := m.Wiring().(*wiring.Claim)
	switch {
	case m.Status == v1alpha1.Current && m.Absence != nil:
		m.Verdict, w.Syncing = health.New(v1alpha1.Unknown, v1alpha1.ReasonSyncing, "its Events have not been read yet"), true
	case m.Status == v1alpha1.Current && !mayTrustEntry:
		m.Verdict, w.Syncing = health.InProgress(v1alpha1.ReasonSyncing, "its Pods have not been read yet"), true
	case isClaim, m.Status == v1alpha1.Failed && m.MayRunPods():
		w.Syncing = w.Syncing || isNews
	}
}

// warn runs the checks for warnings, which do not affect Ready.
func (w *walk) warn() {
	app, isSyncing := check.NewApplication(w.Members), false
	app.Serves, app.HasGroup = w.gate.Catalog().Serves, w.gate.Catalog().HasGroup
	for i := range w.Members {
		m := &w.Members[i]
		isSyncing = isSyncing || m.Syncing()
		// An existing workload has a template to check. Any other unready member may still create Pods and Services.
		hasKnownPods := m.Template() != nil && (m.Custom == nil || len(m.Template().Labels) > 0)
		if m.Status != v1alpha1.Current && !hasKnownPods && m.MayBeDependedOn() {
			app.MayGetPods = true
		}
	}
	silenced := text.Line(w.group.Annotations[v1alpha1.AnnotationIgnoreWarnings], 2*health.MaxMessage)
	for i := range w.Members {
		m := &w.Members[i]
		m.IgnoreWarnings, m.IsWarningPending = text.Join(",", m.IgnoreWarnings, silenced), isSyncing
		if isSyncing || m.Basis == health.ByKstatus {
			continue
		}
		var found []finding.Finding
		found, m.IsWarningPending = app.Warnings(m, w.env(m, w.gate))
		if len(found) > 0 {
			m.Warning = new(found[0])
		}
	}
}
