package check

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file runs the checks of Pods and containers, and says which Pods count for a workload.

const (
	// recentEviction is how long a Pod that has ended still explains a workload that has live Pods.
	recentEviction = 10 * time.Minute
	// partialGrace is the least grace period while some Pods are viable. It is a Deployment's default progress deadline.
	partialGrace = 10 * time.Minute
)

// examinePods reports the finding that explains most among the workload's Pods, and one that blocks Ready if there is any.
func (p *Pass) examinePods() {
	cause, blocking := p.examine(p.Workload.Pods(p, workload.Current))
	if p.Workload.Spec().KeepsOldPods {
		// Old Pods are part of the workload, but say nothing for a new revision that does not start.
		updated := p.viable
		ofOld, blockingOld := p.examine(p.Workload.Pods(p, workload.Old))
		if cause.IsHopeless() {
			p.viable = updated
		}
		cause, blocking = finding.Root(cause, ofOld), finding.Root(blocking, blockingOld)
	}
	if cause.IsHopeless() && !cause.LastAttempt.IsZero() && p.oldPodsCrash() {
		cause = cause.And("the old Pods have begun to crash too, so a rollback cannot help")
		cause.IsBeyondRollback = true
	}
	if blocking.Found() {
		cause.Effect = finding.BlocksReady
	}
	if cause.Found() {
		p.add(p.withPatience(cause))
	}
}

// withPatience gives a workload more time while some of its Pods are viable.
func (p *Pass) withPatience(f Finding) Finding {
	if len(p.viable) > 0 {
		f.Patience = max(f.Patience, partialGrace)
	}
	return f
}

func (p *Pass) examine(pods workload.Pods) (cause, blocking Finding) {
	var lastRan, lastAccepted, lastRejected time.Time
	for _, pod := range pods {
		switch {
		case pod.HasRun():
			lastRan = instant.Latest(lastRan, pod.Created)
		case pod.IsAccepted():
			lastAccepted = instant.Latest(lastAccepted, pod.Created)
		case isRejectedForGood(pod):
			lastRejected = instant.Latest(lastRejected, pod.Created)
		}
	}
	isRejecting := lastRejected.After(instant.Latest(lastRan, lastAccepted))
	anyLive, retries := slices.ContainsFunc(pods, (*workload.Pod).IsLive), p.Workload.Spec().Retries
	for _, pod := range pods {
		f := p.explainPod(pod)
		// No Pod has run since this one ended, so the next is unlikely to run either.
		willRepeat := f.IsHopeless() && pod.Created.After(lastRan) && !p.Workload.Progress().IsFinished
		switch {
		case pod.IsLive() && f.Effect == finding.BlocksReady:
			blocking = f
		case pod.IsLive(), !f.Found(), willRepeat && isRejecting, willRepeat && retries && !isRejectedForGood(pod):
		case retries, !anyLive, p.Before(pod.Reported.Add(recentEviction)):
			f.Outlook, f.Effect, f.Recurs = finding.Ended, finding.Explains, false
		default:
			f = Finding{}
		}
		cause = finding.Root(cause, f)
		willBeRejected := isRejecting && !pod.IsAccepted()
		if p.isViable(pod, f) && !willBeRejected {
			p.viable = append(p.viable, pod)
		}
	}
	p.Pods = append(p.Pods, pods...)
	return cause, blocking
}

func (p *Pass) isViable(pod *workload.Pod, f Finding) bool {
	isStuck := f.Outlook == finding.NeedsChange && !f.AwaitsRetry()
	mayBecomeReady := pod.IsLive() && pod.IsScheduled && !isStuck
	if !p.Workload.Spec().Retries {
		return mayBecomeReady
	}
	// A retry does not count until it runs.
	isWorking := mayBecomeReady && slices.ContainsFunc(pod.Containers, func(c workload.Container) bool { return c.IsRunning() })
	return isWorking || pod.Phase == corev1.PodSucceeded
}

// explainPod returns the finding that explains most about one Pod, which may be of any workload.
func (p *Pass) explainPod(pod *workload.Pod) Finding {
	outer, check := p.found, p.check
	defer func() { p.found, p.check = outer, check }()
	p.found = []Finding{p.explainContainers(pod)}
	for _, p.check = range causes {
		if p.check.RunOnPod != nil {
			p.check.RunOnPod(p, pod)
		}
	}
	f := p.Cause()
	if f.Found() {
		f.Since = cmp.Or(f.Since, pod.Began)
	}
	if f.Found() && f.Location.Kind == "" {
		f.Location.Kind, f.Location.Name = "pod", pod.Name
	}
	return f
}

func (p *Pass) explainContainers(pod *workload.Pod) (cause Finding) {
	if pod.Eviction != nil {
		return Finding{} // Its exit codes are only a consequence.
	}
	var deciding string
	if p.Workload != nil && p.Workload.Progress().Failure != nil {
		deciding = p.Workload.Progress().Failure.Container
	}
	for i := range pod.Containers {
		c := &pod.Containers[i]
		switch f := p.explainContainer(pod, c); {
		case f.Found() && c.Name == deciding:
			return f
		case f.Outlook != finding.Ended || cause.Outlook != finding.Ended:
			cause = finding.Root(cause, f)
		case f.Since.Before(cause.Since):
			cause = f // The others may have failed because this one had.
		}
	}
	return cause
}

func (p *Pass) explainContainer(pod *workload.Pod, c *workload.Container) Finding {
	p.found = nil
	if c.IsSidecar && !pod.IsLive() {
		return Finding{}
	}
	for _, p.check = range causes {
		if p.check.RunOnContainer != nil && len(p.found) == 0 {
			p.check.RunOnContainer(p, pod, c)
		}
	}
	f := p.Cause()
	if p.Access.Has(Logs) && f.Location.Container != "" {
		f.Storage = p.describeStorage(pod, c)
	}
	return f
}

// describePods is a sentence about some Pods, or "" for none.
func describePods(pods []*workload.Pod, singular, plural string) string {
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	switch len(names) {
	case 0:
		return ""
	case 1:
		return "Pod " + names[0] + " " + singular
	default:
		return "the Pods " + text.List(names, 2) + " " + plural
	}
}

func describeUsers(pods []*workload.Pod) string { return describePods(pods, "uses it", "use it") }
