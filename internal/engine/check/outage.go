package check

import (
	"cmp"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// maxDowntime is how long a workload that has been ready may have no ready Pod.
const maxDowntime = 5 * time.Minute

// The finding has no reason, so the workload keeps the explanation that it has.
func init() {
	register(Check{
		Doc:  "A workload that has been ready has had no ready Pod for 5 minutes. It is Failed, whatever the cause.",
		Rank: RankSymptom,
		Run:  onWorkload(checkOutage),
	})
}

func checkOutage(p *Pass, w workload.Workload) {
	progress, applied := w.Progress(), w.Spec().Applied
	unready, since := p.Pods.Unready()
	hasServed := !progress.RolledOut.IsZero() || slices.ContainsFunc(unready, func(pod *workload.Pod) bool {
		isLateReplacement := !applied.IsZero() && pod.Created.After(applied.Add(maxStartUp))
		return pod.WasReady || isLateReplacement
	})
	// A crash, for one, has its own excuses.
	hasOwnRules := slices.ContainsFunc(p.found, func(f Finding) bool { return f.Outlook == finding.NeedsChange || f.AwaitsRetry() })
	if progress.IsDown && hasServed && !hasOwnRules {
		since = cmp.Or(since, progress.Reported)
		p.Report(Finding{Message: "it is down", Outlook: finding.NeedsChange, Since: since, Patience: maxDowntime})
	}
}
