package check

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// stuckRun is how long a run may have no ready Pod before its Pods are looked at.
const stuckRun = 10 * time.Second

func init() {
	register(Check{
		Reason: "LastRunFailed",
		Also:   []string{"RunStuck"},
		Doc:    "A CronJob's last run failed, or its present run cannot succeed. With `Forbid`, that blocks every later run.",
		Effect: finding.Warns, Rank: RankFailedRun, Needs: Running,
		Run: checkRuns,
	})
}

func checkRuns(p *Pass) {
	cronJob := p.Workload
	if cronJob == nil || cronJob.Spec().Lifetime != workload.Scheduled || p.Member.Status != v1alpha1.Current {
		return
	}
	if cronJob.Progress().IsFinished && !p.Access.Has(RestingPods) {
		return
	}
	report := func(reason, what string, cause Finding) {
		p.Report(Finding{Reason: reason, Message: what + ": " + cause.String(), Evidence: finding.Evidence{Location: cause.Location}})
	}
	var last workload.Workload
	for _, job := range p.WorkloadsOf(workload.JobKind, cronJob.Identity().UID) {
		created, progress := job.Identity().Created, job.Progress()
		isLatest := last == nil || !created.Before(last.Identity().Created)
		if progress.IsFinished && isLatest {
			last = job
		}
		// A run that is working costs no look at its Pods.
		if progress.IsFinished || progress.ReadyPods > 0 || p.Before(created.Add(stuckRun)) {
			continue
		}
		if cause := p.explainOther(job); cause.IsHopeless() {
			what := "its run is stuck"
			if cronJob.Spec().WaitsForBrokenPods {
				what += ", and blocks every later one"
			}
			report("RunStuck", what, cause)
			return
		}
	}
	if last != nil && last.Progress().Failure != nil {
		report(p.check.Reason, "its last run failed", p.explainOther(last))
	}
}
