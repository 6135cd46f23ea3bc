package check

import (
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// stuckRun is how long a run may have no ready Pod before its Pods are looked at.
const stuckRun = 10 * time.Second

// The reasons of the warnings about runs. A Pod that runs once must be read for as long as it has one.
const (
	ReasonLastRunFailed = "LastRunFailed"
	ReasonRunStuck      = "RunStuck"
)

func init() {
	register(Check{
		Reason: ReasonLastRunFailed,
		Also:   []string{ReasonRunStuck},
		Doc: "The last run of a CronJob, or of a custom resource that is ready, failed, or a present run cannot succeed. " +
			"With `Forbid`, that blocks every later run.",
		Except: "The steps of a custom resource that is a run itself, and runs from before its spec last changed.",
		Effect: finding.Warns, Rank: RankFailedRun, Needs: Running,
		Run: checkRuns,
	})
}

func checkRuns(p *Pass) {
	if p.Member.Status != v1alpha1.Current {
		return
	}
	var jobs []workload.Workload
	for _, w := range append(slices.Clip(p.Member.Owned().Runs), p.Workload) {
		switch {
		case w == nil:
		case w.Spec().Lifetime == workload.Scheduled:
			if !w.Progress().IsFinished || p.Access.Has(RestingPods) {
				p.warnOfRuns(p.WorkloadsOf(workload.JobKind, w.Identity().UID), w.Spec().WaitsForBrokenPods)
			}
		case w != p.Workload:
			jobs = append(jobs, w)
		}
	}
	p.warnOfRuns(jobs, false)
}

func (p *Pass) warnOfRuns(runs []workload.Workload, blocksLater bool) {
	report := func(reason, what string, cause Finding) {
		p.Report(Finding{Reason: reason, Message: what + ": " + cause.String(), Evidence: finding.Evidence{Location: cause.Location}})
	}
	var last workload.Workload
	for _, run := range runs {
		created, progress := run.Identity().Created, run.Progress()
		isLatest := last == nil || !created.Before(last.Identity().Created)
		if progress.IsFinished && isLatest {
			last = run
		}
		// A run that is working costs no look at its Pods.
		if progress.IsFinished || progress.ReadyPods > 0 || p.Before(created.Add(stuckRun)) {
			continue
		}
		if cause := p.explainRun(run); cause.IsHopeless() {
			what := "its run is stuck"
			if blocksLater {
				what += ", and blocks every later one"
			}
			report(ReasonRunStuck, what, cause)
			return
		}
	}
	if last != nil && last.Progress().Failure != nil {
		report(ReasonLastRunFailed, "its last run failed", p.explainRun(last))
	}
}
