package check

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	reasonUnhealthy = "Unhealthy"
	// maxProbeWait is how long after its start a container may be held back for its liveness probe. A later result is not waited for.
	maxProbeWait = 2 * time.Minute
	// maxStopping bounds the part of that wait in which a container that ignores SIGTERM stays ready.
	maxStopping = corev1.DefaultTerminationGracePeriodSeconds * time.Second
	// newContainer is how long after its first liveness probe a container still counts as new.
	newContainer = 2 * time.Minute
)

func init() {
	register(Check{
		Reason: reasonUnhealthy,
		Doc:    "A container fails its readiness or startup probe, or a new one fails its liveness probe.",
		Rank:   RankUnready,
		RunOnContainer: func(p *Pass, pod *workload.Pod, c *workload.Container) {
			switch {
			case c.IsInit || !c.IsRunning():
			case c.IsReady:
				checkLiveness(p, pod, c)
			case c.Startup != nil && !c.HasStarted:
				p.Report(p.unpassed(pod, c, c.Startup))
			case c.Readiness != nil:
				p.Report(p.unpassed(pod, c, c.Readiness))
			}
		},
	})
}

func (p *Pass) unpassed(pod *workload.Pod, c *workload.Container, probe *workload.Probe) Finding {
	f := probeFinding(c, probe, p.probeFailure(pod, c, probe))
	f.Since = instant.Latest(c.Started(), pod.ReadyChanged)
	return f
}

// probeFinding is about a probe that has failed or, for the zero Event, has yet to pass.
func probeFinding(c *workload.Container, probe *workload.Probe, failure lookup.Event) Finding {
	f := Finding{Message: fmt.Sprintf("%s fails its %s", c, failure.Message)}
	if failure.Reason == "" {
		f = initializing(fmt.Sprintf("%s has not passed its %s yet", c, probe))
	}
	f.Since, f.Location.Container = c.Started(), c.Name
	return f.And(declaredInstead(probe))
}

// declaredInstead is a clause about a probe that aims at a port which is not declared, or "".
func declaredInstead(probe *workload.Probe) string {
	if probe.Declared == "" {
		return ""
	}
	return "the Pod declares port " + probe.Declared
}

// checkLiveness finds a new container that is ready, and that its liveness probe may be about to kill.
func checkLiveness(p *Pass, pod *workload.Pod, c *workload.Container) {
	probe := c.Liveness
	if probe == nil {
		return
	}
	firstDue := c.Started().Add(probe.Delay)
	if c.Startup != nil {
		firstDue = instant.Latest(firstDue, pod.ReadyChanged)
	}
	if !p.Now.Before(firstDue.Add(newContainer)) {
		return
	}
	failure := p.probeFailure(pod, c, probe)
	failingUntil := failure.Last.Add(probe.Interval() + eventLag)
	if failure.Count >= probe.Threshold {
		// The kubelet stops probing, and the container stays ready while it is given time to stop.
		failingUntil = failingUntil.Add(pod.TerminationGrace)
	}
	var f Finding
	switch {
	case !failure.Last.Before(c.Started()) && p.Before(failingUntil):
		f = probeFinding(c, probe, failure)
	case p.MinUptime > 0 && p.Before(livenessTrusted(pod, c, firstDue)):
		f = probeFinding(c, probe, lookup.Event{})
	}
	f.Effect = finding.BlocksReady
	p.Report(f)
}

// livenessTrusted is when a container that still runs is taken to pass its liveness probe. Only an Event shows a failure, and
// that may come late, so a probe on a port that nothing else mentions must have had the time to kill the container.
func livenessTrusted(pod *workload.Pod, c *workload.Container, firstDue time.Time) time.Time {
	probe, limit := c.Liveness, c.Started().Add(maxProbeWait)
	least, most := probe.KillsAfter()
	firstResult, began := firstDue.Add(probe.Interval()+eventLag), firstDue.Add(-probe.Delay)
	switch {
	case probe.HasUnknownPort && began.Add(least).Before(limit):
		return instant.Earliest(began.Add(most+min(pod.TerminationGrace, maxStopping)+eventLag), limit)
	case firstResult.Before(limit) && (probe.HasUnknownPort || c.Readiness == nil):
		return firstResult
	default:
		return time.Time{}
	}
}

// probeFailure returns the latest failure of a probe, which may be nil. Its message names the probe, and gives its output.
func (p *Pass) probeFailure(pod *workload.Pod, c *workload.Container, probe *workload.Probe) lookup.Event {
	if probe == nil {
		return lookup.Event{}
	}
	failure := p.WarningsAbout(pod.UID).Latest(func(e *lookup.Event) bool {
		isOfProbe := cmp.Or(e.Container, c.Name) == c.Name && strings.HasPrefix(e.Message, probe.Name+" probe ")
		return e.Reason == reasonUnhealthy && isOfProbe
	})
	failure.Message = text.Join(": ", probe.String(), probeOutput(failure.Message))
	return failure
}

func probeOutput(message string) string {
	_, output, _ := strings.Cut(message, ":")
	output = strings.TrimSpace(output)
	if workload.PodAddress.MatchString(output) {
		output = innermostError(output) // What comes before repeats the probe.
	} else if strings.HasPrefix(output, "command") && strings.Contains(output, "timed out") {
		output = "timed out" // The rest quotes the command.
	}
	return workload.Normalize(output)
}
