package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	// maxDowntime is how long a workload that has been ready may have no ready Pod.
	maxDowntime = 5 * time.Minute
	// slowCreation is how long a controller may take to create the Pods that a change asks for. A later Pod replaces one.
	slowCreation = time.Minute
)

// The finding has no reason, so the workload keeps the explanation that it has.
func init() {
	register(Check{
		Doc: "A workload that has been ready has had no ready Pod for 5 minutes. It is Failed, whatever the cause.",
		Except: "A workload that is scaled up from zero, which any new Pod of a StatefulSet may be " +
			"once `kubectl scale` or an autoscaler has set its replicas.",
		Rank: RankSymptom,
		Run:  onWorkload(checkOutage),
	})
}

func checkOutage(p *Pass, w workload.Workload) {
	progress := w.Progress()
	// A crash, for one, has its own excuses.
	hasOwnRules := slices.ContainsFunc(p.found, func(f Finding) bool { return f.Outlook == finding.NeedsChange || f.AwaitsRetry() })
	if unready, since := p.Pods.Unready(); progress.IsDown && !hasOwnRules && p.hasServed(w, unready) {
		since = cmp.Or(since, progress.Reported)
		p.Report(Finding{Message: "it is down", Outlook: finding.NeedsChange, Since: since, Patience: maxDowntime})
	}
}

// hasServed reports whether a workload has lost Pods that were ready. One that is scaled up from zero has not.
func (p *Pass) hasServed(w workload.Workload, unready workload.Pods) bool {
	isRolledOut, asked := !w.Progress().RolledOut.IsZero(), cmp.Or(w.Creator(p), w).Spec()
	if len(unready) == 0 {
		return isRolledOut
	}
	// Without a finished rollout, the Pod that was replaced may never have been ready.
	replacing := asked.Applied.Add(maxStartUp)
	if isRolledOut {
		replacing = asked.Applied.Add(slowCreation)
	}
	isDated := !asked.Applied.IsZero() && !asked.IsScaled
	return slices.ContainsFunc(unready, func(pod *workload.Pod) bool { return pod.WasReady || isDated && pod.Created.After(replacing) })
}
