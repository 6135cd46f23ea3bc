package check

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	reasonUnhealthy = "Unhealthy"
	// maxProbeWait bounds the wait for the first run of a liveness probe.
	maxProbeWait = time.Minute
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
	return f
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
	failingUntil := failure.Last.Add(probe.Interval + eventLag)
	if failure.Count >= probe.Threshold {
		// The kubelet stops probing, and the container stays ready while it is given time to stop.
		failingUntil = failingUntil.Add(pod.TerminationGrace)
	}
	firstResult := instant.Earliest(firstDue.Add(probe.Interval+eventLag), c.Started().Add(maxProbeWait))
	var f Finding
	switch {
	case !failure.Last.Before(c.Started()) && p.Before(failingUntil):
		f = probeFinding(c, probe, failure)
	case probe.HasUnknownPort && p.MinUptime > 0 && p.Before(firstResult):
		f = probeFinding(c, probe, lookup.Event{})
	}
	f.Effect = finding.BlocksReady
	p.Report(f)
}

// probeFailure returns the latest failure of some probes, which may be nil. Its message names the probe, and gives its output.
func (p *Pass) probeFailure(pod *workload.Pod, c *workload.Container, probes ...*workload.Probe) (latest lookup.Event) {
	for _, probe := range probes {
		if probe == nil {
			continue
		}
		failure := p.WarningsAbout(pod.UID).Latest(func(e *lookup.Event) bool {
			isOfProbe := cmp.Or(e.Container, c.Name) == c.Name && strings.HasPrefix(e.Message, probe.Name+" probe ")
			return e.Reason == reasonUnhealthy && isOfProbe
		})
		if failure.Reason != "" && !failure.Last.Before(latest.Last) {
			latest, latest.Message = failure, text.Join(": ", probe.String(), probeOutput(failure.Message))
		}
	}
	return latest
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
