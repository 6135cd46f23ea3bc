package cause

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
)

// startError is the reason of a run that never began.
const startError = "StartError"

// container is what is kept of one of a Pod's containers.
type container struct {
	name, image string
	// label is how a message calls it.
	label string
	// init is whether it must end before the others start, and sidecar whether it is stopped after them.
	init, sidecar bool
	// restartPolicy is the one that holds for this container.
	restartPolicy corev1.RestartPolicy
	// probes has the description of each that it has, by "Liveness", "Readiness" or "Startup".
	probes      map[string]string
	hasHook     bool
	memoryLimit string
	// logsAsMessage is whether its termination message may be the end of its log.
	logsAsMessage bool
	uses          []reference
	status        corev1.ContainerStatus
}

func shrinkContainers(obj *corev1.Pod, volumes map[string][]reference) (containers []container) {
	statuses := slices.Concat(obj.Status.InitContainerStatuses, obj.Status.ContainerStatuses)
	for i, spec := range slices.Concat(obj.Spec.InitContainers, obj.Spec.Containers) {
		c := container{
			name: spec.Name, image: spec.Image, label: "container " + spec.Name, restartPolicy: cmp.Or(obj.Spec.RestartPolicy, corev1.RestartPolicyAlways),
			hasHook: spec.Lifecycle != nil && spec.Lifecycle.PostStart != nil, uses: usedBy(spec, volumes), probes: probesOf(spec),
			logsAsMessage: spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError,
		}
		switch isInit := i < len(obj.Spec.InitContainers); {
		case isInit && spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways:
			c.sidecar, c.label, c.restartPolicy = true, "sidecar "+spec.Name, corev1.RestartPolicyAlways
		case isInit:
			c.init, c.label = true, "init container "+spec.Name
		}
		if limit := spec.Resources.Limits.Memory(); !limit.IsZero() {
			c.memoryLimit = limit.String()
		}
		if at := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name }); at >= 0 {
			s := statuses[at]
			c.status = corev1.ContainerStatus{State: s.State, LastTerminationState: s.LastTerminationState, Ready: s.Ready, Started: s.Started, RestartCount: s.RestartCount}
		}
		containers = append(containers, c)
	}
	return containers
}

// started is when its present run began, or zero if it is not running.
func (c container) started() time.Time {
	if c.status.State.Running == nil {
		return time.Time{}
	}
	return c.status.State.Running.StartedAt.Time
}

// stoppedAt is the earliest that a container can have begun to wait: a Pod that is days old may have run until now.
func (c container) stoppedAt(p *pod) time.Time {
	if last := c.status.LastTerminationState.Terminated; last != nil {
		return instant.Latest(p.began, last.FinishedAt.Time)
	}
	return p.began
}

// lastFailure is its latest run that has ended when it should not have, or nil.
func (c container) lastFailure() *corev1.ContainerStateTerminated {
	last := cmp.Or(c.status.State.Terminated, c.status.LastTerminationState.Terminated)
	if last != nil && last.ExitCode == 0 && (c.init || c.restartPolicy != corev1.RestartPolicyAlways) {
		return nil
	}
	return last
}

func (q *inquiry) ofContainer(p *pod, c container) Cause {
	var waiting corev1.ContainerStateWaiting
	if c.status.State.Waiting != nil {
		waiting = *c.status.State.Waiting
	}
	switch last := c.lastFailure(); {
	case c.sidecar && !p.live():
		return Cause{}
	case slices.Contains([]string{"ErrImagePull", v1alpha1.ReasonImagePullBackOff, "InvalidImageName", "ErrImageNeverPull"}, waiting.Reason):
		return q.ofImage(p, c, waiting)
	case !slices.Contains([]string{"", "ContainerCreating", "PodInitializing", v1alpha1.ReasonCrashLoopBackOff, v1alpha1.ReasonRunContainerError, "PostStartHookError"}, waiting.Reason):
		since := c.stoppedAt(p)
		if waiting.Reason == "CreateContainerConfigError" {
			// This one reads the same at each try, so the status last changed when it began: perhaps after a long pull.
			since = p.reported
		}
		return ofRuntime(waiting.Reason, c, withoutPod(tidy(waiting.Message), p.name, p.uid), since).blaming(waiting.Message, noBackOff)
	case last != nil && last.Reason == startError && c.started().IsZero():
		since := p.began
		if last.FinishedAt.Sub(p.created) >= goodRun {
			since = instant.Latest(since, last.FinishedAt.Add(-loopLength(c.restartsInARow(p, last), 0)))
		}
		return ofRuntime(v1alpha1.ReasonRunContainerError, c, withoutPod(tidy(last.Message), p.name, p.uid), since)
	case last != nil && (c.started().IsZero() || q.before(c.outlastsAt(q.MinUptime))):
		return q.ofCrash(p, c, last)
	case waiting.Reason == v1alpha1.ReasonCrashLoopBackOff:
		return newCause(crashing, waiting.Reason, c.label+" keeps exiting")
	case c.started().IsZero():
		return Cause{}
	case c.init:
		found := newCause(starting, v1alpha1.ReasonInitializing, c.label+" is still running")
		found.Place = Place{Container: c.name}
		return found
	case !c.status.Ready:
		return q.ofUnready(p, c)
	default:
		return Cause{}
	}
}

// ofRuntime is the cause of a container that cannot be created or started.
func ofRuntime(reason string, c container, message string, since time.Time) Cause {
	found := newCause(cannotStart, reason, c.label+": "+message)
	found.Since = since
	if !transient.MatchString(message) && reason != "ContainerStatusUnknown" && reason != "RegistryUnavailable" {
		found.Outlook = Hopeless
	}
	return found
}
