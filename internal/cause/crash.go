package cause

import (
	"fmt"
	"math/bits"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
)

const (
	// hopelessRestarts is how many restarts in a row must have ended too.
	hopelessRestarts = 3
	// firstBackOff is what the kubelet waits before the second restart. It doubles, up to kubeletBackOff.
	firstBackOff = 10 * time.Second
	// goodRun is how long a container must run for the kubelet to forget its crashes.
	goodRun = 10 * time.Minute
	// goodFirstRun stands in for that until a second crash shows a pattern.
	goodFirstRun = 2 * time.Minute
	// truncation is what a time in a Pod's status may be early by.
	truncation = time.Second
)

// lengthOf is how long a run lasted. One that never started has the year 1970 for its start.
func lengthOf(run *corev1.ContainerStateTerminated) time.Duration {
	if run.StartedAt.Unix() <= 0 {
		return 0
	}
	return run.FinishedAt.Sub(run.StartedAt.Time)
}

// outlastsAt is when a restarted container has run for longer than it did before. It is zero if that was a good run.
func (c container) outlastsAt(minUptime time.Duration) time.Time {
	before := lengthOf(c.lastFailure())
	if before >= goodRun || before >= goodFirstRun && c.status.RestartCount < 2 {
		return time.Time{}
	}
	return c.started().Add(before + minUptime + truncation)
}

var backOffMessage = regexp.MustCompile(`^back-off (\S+)`)

// restartsInARow counts the restarts that have ended too. The Pod's own count
// goes back to its birth, so for an old Pod the kubelet's back-off must bear it out.
func (c container) restartsInARow(p *pod, last *corev1.ContainerStateTerminated) int {
	restarts, state := int(c.status.RestartCount), c.status.State
	var backOff time.Duration
	switch before := c.status.LastTerminationState.Terminated; {
	case state.Running != nil:
		restarts, backOff = restarts-1, c.started().Sub(last.FinishedAt.Time)
	case state.Terminated != nil && before != nil:
		backOff = 2 * last.FinishedAt.Add(-lengthOf(last)).Sub(before.FinishedAt.Time)
	case state.Waiting != nil:
		if match := backOffMessage.FindStringSubmatch(state.Waiting.Message); match != nil {
			backOff, _ = time.ParseDuration(match[1]) // Zero bears out nothing.
		}
	}
	switch {
	case lengthOf(last) >= goodRun:
		return 0
	case last.FinishedAt.Sub(p.created) < goodRun || backOff >= kubeletBackOff:
		return restarts
	default:
		return min(restarts, bits.Len(uint(max(backOff/firstBackOff, 0))))
	}
}

// loopLength is the least time that some restarts in a row have taken.
func loopLength(restarts int, run time.Duration) time.Duration {
	length := time.Duration(restarts+1) * run
	for backOff := firstBackOff; restarts > 1 && backOff < kubeletBackOff; backOff *= 2 {
		length, restarts = length+backOff, restarts-1
	}
	return length + time.Duration(max(restarts-1, 0))*kubeletBackOff
}

func (q *inquiry) ofCrash(p *pod, c container, last *corev1.ContainerStateTerminated) Cause {
	message, inLog := q.describeEnd(p, c, last)
	found := newCause(crashing, v1alpha1.ReasonCrashLoopBackOff, message)
	found.Place = Place{Container: c.name, Previous: c.status.State.Running != nil, InLog: inLog}
	if c.logsAsMessage {
		found.Place.LastWords = last.Message
	}
	if c.restartPolicy == corev1.RestartPolicyNever || !p.live() {
		found.Rank, found.Reason, found.Since = ended, v1alpha1.ReasonContainerFailed, last.FinishedAt.Time
		return found
	}

	restarts := c.restartsInARow(p, last)
	found.Outlook, found.Excusable, found.Tried = Doubtful, true, last.FinishedAt.Add(-lengthOf(last))
	found.Since = instant.Latest(p.began, last.FinishedAt.Add(-loopLength(restarts, lengthOf(last))))
	if restarts == 0 && c.status.State.Waiting == nil {
		found.Reason = v1alpha1.ReasonContainerFailed
	}
	if restarts < hopelessRestarts {
		return found
	}
	for _, used := range c.uses {
		if used.kind == ClaimKind {
			continue
		}
		if source := q.named(used); source != nil && !source.changed.Before(found.Tried) {
			return found.awaiting(used.String() + " has changed since " + c.label + " last crashed")
		}
	}
	found.Outlook = Hopeless
	return found
}

// describeEnd says what ended a run, and whether only its log can say why.
func (q *inquiry) describeEnd(p *pod, c container, last *corev1.ContainerStateTerminated) (message string, inLog bool) {
	if last.Reason == "OOMKilled" {
		limit := "its memory limit of " + c.memoryLimit
		if c.memoryLimit == "" {
			limit = "the node's memory, having no limit of its own"
		}
		return fmt.Sprintf("%s was OOMKilled at %s (exit code %d)", c.label, limit, last.ExitCode), false
	}
	if killer := q.killer(p, c, last); killer != "" {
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
