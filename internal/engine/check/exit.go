package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file says what has ended a container's run.

// describeCrash also says where to read more.
func (p *Pass) describeCrash(pod *workload.Pod, c *workload.Container, crash *workload.Crash) (f Finding) {
	f.Location = location{Container: c.Name, Previous: c.IsRunning()}
	if c.LogsAsMessage {
		f.Location.TerminationMessage = crash.Message
	}
	if crash.Reason == "OOMKilled" {
		limit := "its memory limit of " + c.MemoryLimit
		if c.MemoryLimit == "" {
			limit = "the node's memory, having no limit of its own"
		}
		return f.WithMessage(fmt.Sprintf("%s was OOMKilled at %s (exit code %d)", c, limit, crash.ExitCode))
	}
	if killer := p.reportedKiller(pod, c, crash); killer != "" {
		return f.WithMessage(killer)
	}
	f.Message = fmt.Sprintf("exit code %d in %s", crash.ExitCode, c)
	if killer := likelyKiller(pod, c, crash); killer != "" {
		f.Message += ", most likely since " + killer
	} else if crash.ExitCode == 0 {
		f.Message += ", which should keep running"
	}
	f.Location.OnlyInLog = c.LogsAsMessage || crash.Message == ""
	if f.Location.OnlyInLog {
		return f
	}
	f.Message += ": " + crash.Message
	if text.SaysDiskIsFull(crash.Message) {
		return f.And(p.describeStorage(pod, c))
	}
	return f
}

// reportedKiller describes the probe or the hook that an Event blames for the end of a run, or returns "".
func (p *Pass) reportedKiller(pod *workload.Pod, c *workload.Container, crash *workload.Crash) string {
	// The kubelet limits the rate of repeated Events, so an old one still counts if a signal ended the run.
	explains := func(e lookup.Event) bool {
		isOfThisRun := crash.ExitCode != 1 && !e.Last.Before(crash.StartedAt.Time)
		return e.Reason != "" && (crash.IsBySignal() || isOfThisRun)
	}
	isOfHook := func(e *lookup.Event) bool { return e.Reason == "FailedPostStartHook" && e.Container == c.Name }
	if c.HasHook && explains(p.WarningsAbout(pod.UID).Latest(isOfHook)) {
		return c.String() + " is killed because its postStart hook fails"
	}
	probe, failure := c.Liveness, p.probeFailure(pod, c, c.Liveness)
	if other := p.probeFailure(pod, c, c.Startup); other.Reason != "" && !other.Last.Before(failure.Last) {
		probe, failure = c.Startup, other
	}
	if explains(failure) {
		return text.Join("; ", c.String()+" is killed by its "+failure.Message, declaredInstead(probe))
	}
	return ""
}

// likelyKiller needs no Event. It blames the probes that would have ended the run when it did end, or else the hook.
func likelyKiller(pod *workload.Pod, c *workload.Container, crash *workload.Crash) string {
	if !crash.IsBySignal() && crash.ExitCode != 0 { // Many servers exit with 0 when they are told to stop.
		return ""
	}
	var blamed []string
	var declared string
	for _, probe := range []*workload.Probe{c.Startup, c.Liveness} {
		if probe == nil {
			continue
		}
		least, most := probe.KillsAfter()
		mayFailLater := probe == c.Liveness && crash.IsBySignal()
		isInTime := crash.Length <= most+pod.TerminationGrace+kubeletLag
		if crash.Length+truncation >= least && (isInTime || mayFailLater) {
			blamed, declared = append(blamed, probe.String()), cmp.Or(declared, declaredInstead(probe))
		}
	}
	switch {
	case len(blamed) > 0:
		return text.Join("; ", "it fails its "+strings.Join(blamed, " or its "), declared)
	case c.HasHook && crash.IsBySignal() && crash.Length < stableFirstRun:
		return "its postStart hook fails"
	default:
		return ""
	}
}

// describeStorage is a clause about the claims that a container mounts, or "".
func (p *Pass) describeStorage(pod *workload.Pod, c *workload.Container) string {
	var claims []string
	for _, need := range pod.Needs {
		if need.Kind != wiring.ClaimKind || !slices.Contains(c.Mounts, need.Volume) {
			continue
		}
		described := need.Name
		if claim, exists := p.wiringOf(need.Kind, need.Name).(*wiring.Claim); exists {
			size := claim.Size // A quantity's methods write to it.
			described += " (" + cmp.Or(claim.TooSmall, size.String()) + ")"
		}
		claims = append(claims, described)
	}
	if len(claims) == 0 {
		return ""
	}
	return "it mounts the claim " + text.List(claims, 3)
}
