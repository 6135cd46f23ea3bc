package check

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// watchLag is how long a workload's own status and the watch on its Pods may disagree, whichever is ahead.
const watchLag = 5 * time.Second

func init() {
	register(Check{
		Reason: "JustStarted",
		Doc: "A workload says that it is ready, and a container with no readiness probe has not run for the minimum uptime, or has " +
			"not had its first liveness probe. If that probe aims at a port that nothing else in the Pod mentions, it must have had " +
			"the time to kill the container, up to 2 minutes, since only a late Event shows that it fails.",
		Effect: finding.BlocksReady,
		Run: onWorkload(func(p *Pass, w workload.Workload) {
			if p.Member.Status != v1alpha1.Current {
				return
			}
			if p.isBelowMinUptime() || p.podsDisagree(w) {
				p.Report(Finding{Message: "its containers have only just started", Outlook: finding.Progressing})
			}
		}),
	})
}

func (p *Pass) isBelowMinUptime() (isBelow bool) {
	for _, c := range p.Pods.Containers() {
		if p.MinUptime > 0 && c.Readiness == nil && c.IsRunning() && p.Before(c.Started().Add(p.MinUptime+truncation)) {
			isBelow = true
		}
	}
	return isBelow
}

// podsDisagree reports whether the Pods do not bear out the workload's word, for as long as a late watch could explain that.
func (p *Pass) podsDisagree(w workload.Workload) bool {
	if unready, since := p.Pods.Unready(); len(unready) > 0 {
		return p.Before(instant.Latest(p.Member.Changed, since).Add(watchLag))
	}
	progress := w.Progress()
	if len(p.Pods) >= int(progress.ReadyPods) || p.State != lookup.Done {
		return false
	}
	// Either the Pods have not been seen yet, or the workload has not seen that one was deleted.
	since := progress.Reported
	for _, pod := range w.Pods(p, workload.All) {
		if pod.Deletion != nil && pod.IsReady {
			since = instant.Latest(since, pod.Deletion.At)
		}
	}
	return p.Before(since.Add(watchLag + truncation))
}
