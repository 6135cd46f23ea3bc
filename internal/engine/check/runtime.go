package check

import (
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

func init() {
	register(Check{
		Reason: "RunContainerError",
		Also:   []string{"CreateContainerError", "CreateContainerConfigError"},
		Doc: "A container cannot be created or started. It needs a change if a Secret, a ConfigMap or a key is missing, " +
			"or if its command, user or mounts cannot work. Any other reason for which it waits is repeated, and may heal.",
		Rank: RankCannotStart, IsShared: true,
		RunOnContainer: checkRuntime,
	})
}

// routineWaits are the reasons that say nothing by themselves of why a container waits.
var routineWaits = []string{"", "ContainerCreating", "PodInitializing", "PostStartHookError"}

func checkRuntime(p *Pass, pod *workload.Pod, c *workload.Container) {
	waiting, crash := c.Waiting(), c.LastCrash(pod)
	failure := func(reason, message string, since time.Time) Finding {
		said := text.Join(": ", c.String(), workload.WithoutPod(workload.Normalize(message), pod.Name, pod.UID))
		return Finding{Reason: reason, Message: said, Outlook: outlookOf(message, containerImpossible), Since: since}
	}
	switch {
	case waiting.Reason == "CreateContainerConfigError":
		// This message is the same on every retry, so the status was last written when it began, or later.
		p.Report(p.withBlamed(failure(waiting.Reason, waiting.Message, pod.Reported), waiting.Message, 0))
	case waiting.Reason == "CreateContainerError":
		p.Report(failure(waiting.Reason, waiting.Message, p.firstFailure(pod, c, c.WaitingSince(pod))))
	case !slices.Contains(routineWaits, waiting.Reason) && Of(waiting.Reason).RunOnContainer == nil:
		// The set of reasons is open, so this stands in for each that has no check of its own.
		f := failure(waiting.Reason, waiting.Message, c.WaitingSince(pod))
		f.Outlook = finding.MayHeal
		p.Report(f)
	case crash != nil && crash.Reason == workload.StartError && !c.IsRunning():
		since := instant.Latest(pod.Began, crash.LoopStart)
		if crash.FinishedAt.Sub(pod.Created) < workload.TrustedRun {
			since = instant.Earliest(since, p.firstFailure(pod, c, pod.Began))
		}
		p.Report(failure(p.check.Reason, crash.Message, since))
	}
}

// eventLag is how long an Event takes to arrive.
const eventLag = 2 * time.Second

// firstFailure is when the kubelet first failed to pull, create or start a container, from notBefore on. A Pod's
// conditions cannot tell, since a pull of any length may lie in between.
func (p *Pass) firstFailure(pod *workload.Pod, c *workload.Container, notBefore time.Time) (first time.Time) {
	for _, e := range p.WarningsAbout(pod.UID) {
		if e.Container == c.Name && !e.Last.Before(notBefore) {
			first = instant.Earliest(first, e.First)
		}
	}
	if first.IsZero() && p.Before(pod.Reported.Add(eventLag)) {
		first = pod.Reported
	}
	return instant.Latest(notBefore, first)
}
