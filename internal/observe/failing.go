package observe

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// hasFailed reports whether a workload's hopeless cause has outlasted its grace period and its excuses.
func (w *walk) hasFailed(m *member.Member, e excuses) bool {
	found, grace := m.Cause(), w.timing(m).FailAfter
	since := instant.Latest(found.Since, m.Subject().Applied)
	switch {
	case grace == health.Never, found.Excusable && e.onTheirWay > 0, e.awaitsRetry(found):
		return false
	case found.Excusable && found.Tried.IsZero():
		since = instant.Latest(since, e.arrived)
	}
	if m.Finding.Pods.Hope {
		grace = max(grace, partialGrace)
	}
	return !w.before(since.Add(grace))
}

// excuses are about the members that a workload may depend on.
type excuses struct {
	// onTheirWay counts those that are not up yet, and have no hopeless cause.
	onTheirWay int
	// arrived is when the last of those that are up changed.
	arrived time.Time
}

func (w *walk) excuses() (e excuses) {
	e.arrived = w.LastArrival()
	for i := range w.Members {
		if m := &w.Members[i]; m.Key.Kind == "Job" && m.Status == v1alpha1.NotFound {
			// One that its TTL has removed had ended by then.
			e.arrived = instant.Latest(e.arrived, rollup.Removed(m.State, w.storedEntry(i), w.now).Expires)
		}
	}
	for i := range w.Members {
		m := &w.Members[i]
		// One that has an excuse itself may be the next to come up.
		hopeless := m.Cause().Outlook == cause.Hopeless && !e.awaitsRetry(m.Cause())
		// What is ignored may never come up.
		if mayBeDependedOn(m) && !m.Ignored && (m.Status == v1alpha1.InProgress && !hopeless && !member.Resting(m.Verdict) || m.Syncing()) {
			e.onTheirWay++
		}
	}
	return e
}

// awaitsRetry reports whether a container has not been tried since the last arrival. The kubelet's back-off can be minutes.
func (e excuses) awaitsRetry(found cause.Cause) bool {
	return !found.Tried.IsZero() && !found.Tried.After(e.arrived)
}

// LastArrival is when the last of the members that a workload may depend on changed.
func (o Observation) LastArrival() (last time.Time) {
	for i := range o.Members {
		// A release tells when its hooks ended.
		if m := &o.Members[i]; m.IsSource || mayBeDependedOn(m) && m.Status == v1alpha1.Current {
			last = instant.Latest(last, m.Changed)
		}
	}
	return last
}

func mayBeDependedOn(m *member.Member) bool {
	return !m.Follows() && (m.Key.Group == "apps" || m.Key.Kind == "Job" || m.Key.Kind == "Pod" || apigroup.MayBeCustom(m.Key.Group))
}
