package cause

import (
	"cmp"
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const (
	// hopelessRestarts is how many consecutive restarts must also crash before a crash loop is hopeless.
	hopelessRestarts = 3
	// firstBackOff is what the kubelet waits before the second restart. It doubles, up to kubeletBackOff.
	firstBackOff = 10 * time.Second
	// TrustedRun is how long a container must run for the kubelet to reset its back-off.
	TrustedRun = 10 * time.Minute
	// stableFirstRun replaces TrustedRun until a second crash shows a pattern.
	stableFirstRun = 2 * time.Minute
	// shortRun is a run of which four fit into two minutes.
	shortRun = 20 * time.Second
	// briefRun is a run that has not got past its start.
	briefRun = 2 * time.Second
	// truncation is how early a time in a Pod's status may be, since it is truncated to seconds.
	truncation = time.Second
)

// lengthOf is how long a run lasted. A run that never started has a start time in 1970.
func lengthOf(run *corev1.ContainerStateTerminated) time.Duration {
	if run.StartedAt.Unix() <= 0 {
		return 0
	}
	return run.FinishedAt.Sub(run.StartedAt.Time)
}

// stableAt is when a restarted container will have outlasted its previous run. It is zero if that run was long enough to trust.
func (c container) stableAt(minUptime time.Duration) time.Time {
	before := lengthOf(c.lastFailure())
	if before >= TrustedRun || before >= stableFirstRun && c.status.RestartCount < 2 {
		return time.Time{}
	}
	return c.started().Add(before + minUptime + truncation)
}

var backOffMessage = regexp.MustCompile(`^back-off (\S+)`)

// backOff is the kubelet's wait before the container's next restart or, while it runs, before the last one. It is zero if the status does not show that.
func (c container) backOff(last *corev1.ContainerStateTerminated) (backOff time.Duration) {
	switch state, before := c.status.State, c.status.LastTerminationState.Terminated; {
	case state.Running != nil:
		return c.started().Sub(last.FinishedAt.Time)
	case state.Terminated != nil && before != nil:
		return 2 * last.FinishedAt.Add(-lengthOf(last)).Sub(before.FinishedAt.Time)
	case state.Waiting != nil:
		if match := backOffMessage.FindStringSubmatch(state.Waiting.Message); match != nil {
			backOff, _ = time.ParseDuration(match[1]) // Zero confirms no restart.
		}
	}
	return backOff
}

// restartsInARow counts the consecutive restarts that also crashed. RestartCount covers the Pod's whole life, so for an
// old Pod the count is capped by what the kubelet's back-off implies.
func (c container) restartsInARow(p *pod, last *corev1.ContainerStateTerminated) int {
	restarts, backOff := int(c.status.RestartCount), c.backOff(last)
	if c.status.State.Running != nil {
		restarts--
	}
	switch {
	case lengthOf(last) >= TrustedRun || last.FinishedAt.IsZero():
		return 0
	case last.FinishedAt.Sub(p.created) < TrustedRun || backOff >= kubeletBackOff:
		return restarts
	default:
		return min(restarts, bits.Len(uint(max(backOff/firstBackOff, 0))))
	}
}

// loopStart is the latest time at which the present series of crashes can have begun.
func (c container) loopStart(p *pod, last *corev1.ContainerStateTerminated) time.Time {
	restarts := c.restartsInARow(p, last)
	// A kubelet may be set to a shorter back-off.
	longest := min(cmp.Or(max(c.backOff(last), 0), kubeletBackOff), kubeletBackOff)
	length := time.Duration(restarts+1) * lengthOf(last)
	for backOff := firstBackOff; restarts > 1 && backOff < longest; backOff *= 2 {
		length, restarts = length+backOff, restarts-1
	}
	return last.FinishedAt.Add(-length - time.Duration(max(restarts-1, 0))*longest)
}

func (q *search) ofCrash(p *pod, c container, last *corev1.ContainerStateTerminated) Cause {
	message, inLog := q.describeEnd(p, c, last)
	found := newCause(crashing, v1alpha1.ReasonCrashLoopBackOff, message)
	found.Location = Location{Container: c.name, Previous: c.status.State.Running != nil, OnlyInLog: inLog}
	if c.logsAsMessage {
		found.Location.TerminationMessage = last.Message
	}
	if c.restartPolicy == corev1.RestartPolicyNever || !p.live() {
		found.rank, found.Reason, found.Since = ended, v1alpha1.ReasonContainerFailed, last.FinishedAt.Time
		// The Pod can neither succeed nor be replaced until that other container ends.
		if at := slices.IndexFunc(p.containers, func(other container) bool { return !other.sidecar && !other.started().IsZero() }); p.live() && at >= 0 && !c.init {
			found.rank, found.Outlook = crashing, Hopeless
			found.Message = text.Line(found.Message+"; "+p.containers[at].label+" keeps the Pod running", maxMessage)
		}
		return found
	}

	restarts := c.restartsInARow(p, last)
	found.Outlook, found.MayNeedDependency, found.LastRunStart = Undecided, true, last.FinishedAt.Add(-lengthOf(last))
	found.Since, found.OverridesReady = instant.Latest(p.began, c.loopStart(p, last)), true
	if restarts == 0 && c.status.State.Waiting == nil {
		found.Reason = v1alpha1.ReasonContainerFailed
	}
	if p.restartsCount {
		return found // The Job's backoffLimit decides.
	}
	// With a short back-off, the status of an old Pod never shows how many of its restarts were in a row.
	found.Recurs = restarts < hopelessRestarts && c.status.RestartCount > hopelessRestarts && lengthOf(last) < shortRun && !last.FinishedAt.IsZero()
	if restarts < hopelessRestarts && !found.Recurs {
		return found
	}
	for _, used := range c.uses {
		if used.kind == claimKind {
			continue
		}
		if source := q.named(used); source != nil && !source.changed.Before(found.LastRunStart) {
			return found.asAwaitingRetry(used.String() + " has changed since " + c.label + " last crashed")
		}
	}
	if service := q.awaitedService(p, c, found.LastRunStart); service != "" {
		found.Message, found.Recurs = text.Line(found.Message+"; it may be waiting for Service "+service, maxMessage), false
	} else if !found.Recurs {
		found.Outlook = Hopeless
	}
	return found
}

// ofRepeatedCrash explains a running container that has crashed three times in a row, the last time recently. One that failed
// as soon as it started was waiting for something, which has come.
func (q *search) ofRepeatedCrash(p *pod, c container) Cause {
	last := c.lastFailure()
	if last == nil || c.started().IsZero() || lengthOf(last) < briefRun || c.restartsInARow(p, last)+1 < hopelessRestarts || !q.before(last.FinishedAt.Add(TrustedRun)) {
		return Cause{}
	}
	message, inLog := q.describeEnd(p, c, last)
	found := newCause(ended, v1alpha1.ReasonCrashLoopBackOff, message)
	found.LastRunStart, found.Location = last.StartedAt.Time, Location{Kind: "pod", Name: p.name, Container: c.name, Previous: true, OnlyInLog: inLog}
	return found
}

// describeEnd says what ended a run, and whether only its log can say why.
func (q *search) describeEnd(p *pod, c container, last *corev1.ContainerStateTerminated) (message string, inLog bool) {
	if last.Reason == "OOMKilled" {
		limit := "its memory limit of " + c.memoryLimit
		if c.memoryLimit == "" {
			limit = "the node's memory, having no limit of its own"
		}
		return fmt.Sprintf("%s was OOMKilled at %s (exit code %d)", c.label, limit, last.ExitCode), false
	}
	if killer := q.killedBy(p, c, last); killer != "" {
		return killer, false
	}
	message = fmt.Sprintf("exit code %d in %s", last.ExitCode, c.label)
	if last.ExitCode == 0 {
		message += ", which should keep running"
	}
	if c.logsAsMessage || last.Message == "" {
		return message, true
	}
	return message + ": " + last.Message, false
}
