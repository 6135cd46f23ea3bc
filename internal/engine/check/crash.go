package check

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	reasonCrashLoop = v1alpha1.ReasonCrashLoopBackOff
	// hopelessRestarts is how many restarts in a row must crash too before no retry is left.
	hopelessRestarts = 3
	// stableFirstRun replaces workload.TrustedRun until a second crash shows a pattern.
	stableFirstRun = 2 * time.Minute
	// Under any back-off, a container whose runs are shorter than shortRun restarts three times within loopProof.
	shortRun, loopProof = 20 * time.Second, 2 * time.Minute
	// outlasting is how much longer than its previous run a restarted container that has a readiness probe must last.
	outlasting = 5 * time.Second
	// truncation is how early a time in a Pod's status may be, since it has only whole seconds.
	truncation = time.Second
)

func init() {
	register(Check{
		Reason: reasonCrashLoop,
		Also:   []string{v1alpha1.ReasonContainerFailed},
		Doc: "A container keeps exiting, or has exited. No retry is left once it has exited again after its third restart. To count " +
			"as mended it must outlast its last run by the minimum uptime, or by 5 s if it has a readiness probe. That is not asked " +
			"after a run of 10 minutes, or of 2 that ended in its first crash. In a Pod older than 10 minutes, a short " +
			"`maxContainerRestartPeriod` delays the failure to 2 minutes.",
		Except: "A reboot. Restarts that a Job counts against its `backoffLimit`.",
		Effect: finding.BlocksReady, Rank: RankCrash,
		RunOnContainer: checkCrash,
	})
}

func checkCrash(p *Pass, pod *workload.Pod, c *workload.Container) {
	switch crash := c.LastCrash(pod); {
	case p.awaitsNewImage(pod, c):
	case crash == nil && c.Waiting().Reason == reasonCrashLoop:
		p.Report(Finding{Message: c.String() + " keeps exiting"})
	case crash == nil, c.IsRunning() && !p.isUnproven(c, crash):
	case c.RestartPolicy == corev1.RestartPolicyNever || !pod.IsLive():
		p.Report(p.lastExit(pod, c, crash))
	default:
		p.Report(p.crashLoop(pod, c, crash))
	}
}

// isUnproven reports whether a restarted container has yet to outlast its previous run, unless that was long enough to trust.
func (p *Pass) isUnproven(c *workload.Container, crash *workload.Crash) bool {
	trustedRun := workload.TrustedRun
	if c.Restarts < 2 {
		trustedRun = stableFirstRun
	}
	margin := p.MinUptime
	if c.Readiness != nil {
		margin = min(margin, outlasting)
	}
	return crash.Length < trustedRun && p.Before(c.Started().Add(crash.Length+margin+truncation))
}

// lastExit is the finding of a container that will not be restarted.
func (p *Pass) lastExit(pod *workload.Pod, c *workload.Container, crash *workload.Crash) Finding {
	f := p.describeCrash(pod, c, crash)
	f.Reason, f.Outlook, f.Effect, f.Since = v1alpha1.ReasonContainerFailed, finding.Ended, finding.Explains, crash.FinishedAt.Time
	// The Pod can neither succeed nor be replaced until that other container ends.
	if other := pod.StillRunning(); other != nil && pod.IsLive() && !c.IsInit {
		f.Outlook, f.Effect = finding.NeedsChange, finding.BlocksReady
		return f.And(other.String() + " keeps the Pod running")
	}
	return f
}

func (p *Pass) crashLoop(pod *workload.Pod, c *workload.Container, crash *workload.Crash) Finding {
	f := p.describeCrash(pod, c, crash)
	f.Outlook, f.MayNeedSibling = finding.NeedsChange, true
	f.Since, f.LastAttempt = instant.Latest(pod.Began, crash.LoopStart), crash.Began()
	if crash.InARow == 0 && c.State.Waiting == nil {
		f.Reason = v1alpha1.ReasonContainerFailed
	}
	hasLooped := crash.InARow >= hopelessRestarts
	// With a short back-off, the status of an old Pod never shows how many of its restarts were in a row.
	mayHaveLooped := c.Restarts > hopelessRestarts && crash.Length < shortRun && !crash.FinishedAt.IsZero()
	isLoop := hasLooped || mayHaveLooped
	if pod.JobCountsRestarts || !isLoop {
		f.HasRetryLeft = true
		return f
	}
	for _, config := range pod.ConfigOf(c) {
		if changed := p.lastChange(config).At; !changed.Before(f.LastAttempt) {
			return awaitingRetry(f, changed, config.String()+" has changed since "+c.String()+" last crashed")
		}
	}
	if service := p.awaitedService(pod, c, f.LastAttempt); service != "" {
		f.Inputs = []finding.Input{{IsOnItsWay: true}}
		return f.And("it may be waiting for Service " + service)
	}
	if !hasLooped {
		f.Recurs, f.Patience = true, loopProof
	}
	return f
}
