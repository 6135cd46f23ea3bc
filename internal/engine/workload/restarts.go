package workload

import (
	"cmp"
	"math/bits"
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// firstBackOff is what the kubelet waits before the second restart. It doubles, up to MaxBackOff.
	firstBackOff = 10 * time.Second
	// MaxBackOff is the longest that the kubelet waits before a restart or a pull.
	MaxBackOff = 5 * time.Minute
	// TrustedRun is how long a container must run for the kubelet to reset its back-off.
	TrustedRun = 10 * time.Minute
)

// Crash is a container's last failed run, and the series that it belongs to.
type Crash struct {
	*corev1.ContainerStateTerminated
	// Length is zero for a run that never started.
	Length time.Duration
	// InARow counts the restarts before it that crashed too, and LoopStart is the latest time at which they can have begun.
	InARow    int
	LoopStart time.Time
}

// LastCrash returns nil if the container has no LastFailure.
func (c *Container) LastCrash(p *Pod) *Crash {
	last := c.LastFailure()
	if last == nil {
		return nil
	}
	crash := &Crash{ContainerStateTerminated: last}
	if last.StartedAt.Unix() > 0 {
		crash.Length = last.FinishedAt.Sub(last.StartedAt.Time)
	}
	backOff := max(c.backOff(crash), 0)
	crash.InARow = c.restartsInARow(p, crash, backOff)
	// A kubelet may be set to a shorter back-off than the usual.
	longest := min(cmp.Or(backOff, MaxBackOff), MaxBackOff)
	length, waits := time.Duration(crash.InARow+1)*crash.Length, max(crash.InARow-1, 0)
	for wait := firstBackOff; waits > 0 && wait < longest; wait *= 2 {
		length, waits = length+wait, waits-1
	}
	crash.LoopStart = last.FinishedAt.Add(-length - time.Duration(waits)*longest)
	return crash
}

// IsBySignal reports whether the run was ended by one of the signals with which the kubelet stops a container.
func (c *Crash) IsBySignal() bool { return c.ExitCode == Killed || c.ExitCode == Terminated }

// Began is when the run began.
func (c *Crash) Began() time.Time { return c.FinishedAt.Add(-c.Length) }

var backOffMessage = regexp.MustCompile(`^back-off (\S+)`)

// backOff is the kubelet's wait before the next restart or, while the container runs, before the last one.
// It is zero if the status does not show that.
func (c *Container) backOff(crash *Crash) (backOff time.Duration) {
	if c.State.Running != nil {
		return c.Started().Sub(crash.FinishedAt.Time)
	}
	if c.State.Terminated != nil && c.LastRun != nil {
		return 2 * crash.Began().Sub(c.LastRun.FinishedAt.Time)
	}
	if match := backOffMessage.FindStringSubmatch(c.Waiting().Message); match != nil {
		backOff, _ = time.ParseDuration(match[1]) // Zero confirms no restart.
	}
	return backOff
}

// restartsInARow caps the count of an old Pod, which covers its whole life, by what the kubelet's back-off implies.
func (c *Container) restartsInARow(p *Pod, crash *Crash, backOff time.Duration) int {
	restarts := int(c.Restarts)
	if c.State.Running != nil {
		restarts--
	}
	switch {
	case crash.Length >= TrustedRun || crash.FinishedAt.IsZero():
		return 0
	case crash.FinishedAt.Sub(p.Created) < TrustedRun || backOff >= MaxBackOff:
		return restarts
	default:
		return min(restarts, bits.Len(uint(backOff/firstBackOff)))
	}
}
