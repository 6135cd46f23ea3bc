package workload

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/limits"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// The termination reasons of a container that could not be started, and of one that the kubelet cannot find or has never created.
const (
	StartError    = "StartError"
	statusUnknown = "ContainerStatusUnknown"
)

// The exit codes of a container that was sent SIGKILL or SIGTERM.
const (
	Killed     = 128 + 9
	Terminated = 128 + 15
)

// Container is the reduced form of one of a Pod's containers.
type Container struct {
	Name, Image, MemoryLimit string
	// RestartPolicy is the one that applies to this container.
	RestartPolicy corev1.RestartPolicy
	Mounts        []string
	// Addresses is set only once it has failed.
	Addresses []wiring.Address
	// These are nil for a probe that it lacks.
	Liveness, Readiness, Startup *Probe
	// IsInit is whether it must end before the others start, and IsSidecar whether it is stopped after them.
	IsInit, IsSidecar, HasHook bool
	// LogsAsMessage is whether its termination message may be the end of its log.
	LogsAsMessage bool

	IsReady, HasStarted bool
	Restarts            int32
	State               corev1.ContainerState
	// LastRun is the one before State, or nil.
	LastRun *corev1.ContainerStateTerminated
	// ImageChanged is when its image was changed in place, if its present or its last run is of the old one.
	ImageChanged time.Time
}

// String is how messages refer to it.
func (c *Container) String() string {
	switch {
	case c.IsSidecar:
		return "sidecar " + c.Name
	case c.IsInit:
		return "init container " + c.Name
	default:
		return "container " + c.Name
	}
}

func newContainers(obj *corev1.Pod) (containers []Container) {
	statuses := slices.Concat(obj.Status.InitContainerStatuses, obj.Status.ContainerStatuses)
	declared := wiring.PortsOf(&obj.Spec)
	for spec := range wiring.Containers(&obj.Spec) {
		if len(containers) == limits.MaxContainers {
			break // A workload that has more is not judged by its Pods.
		}
		c := newContainer(spec, &obj.Spec, len(containers) < len(obj.Spec.InitContainers))
		c.readProbes(spec, &obj.Spec, declared)
		if at := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name }); at >= 0 {
			s := statuses[at]
			c.State, c.LastRun, c.Restarts = s.State, s.LastTerminationState.Terminated, s.RestartCount
			c.IsReady, c.HasStarted = s.Ready, s.Started != nil && *s.Started
			c.ImageChanged = c.imageChange(obj, s.Image)
		}
		if c.LastFailure() != nil {
			c.Addresses = wiring.AddressesOf(&obj.Spec, spec, wiring.Mention)
		}
		containers = append(containers, c)
	}
	return slices.Clip(containers)
}

func newContainer(spec *corev1.Container, pod *corev1.PodSpec, startsFirst bool) Container {
	c := Container{
		Name: spec.Name, Image: spec.Image,
		RestartPolicy: cmp.Or(pod.RestartPolicy, corev1.RestartPolicyAlways),
		HasHook:       spec.Lifecycle != nil && spec.Lifecycle.PostStart != nil,
		LogsAsMessage: spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError,
	}
	if own := spec.RestartPolicy; own != nil {
		c.RestartPolicy = corev1.RestartPolicy(*own)
		c.IsSidecar = startsFirst && c.RestartPolicy == corev1.RestartPolicyAlways
	}
	if c.RestartPolicy == corev1.RestartPolicyNever && len(spec.RestartPolicyRules) > 0 {
		c.RestartPolicy = corev1.RestartPolicyOnFailure // A rule may restart it all the same.
	}
	c.IsInit = startsFirst && !c.IsSidecar
	if limit := spec.Resources.Limits.Memory(); !limit.IsZero() {
		c.MemoryLimit = limit.String()
	}
	for _, mount := range spec.VolumeMounts {
		if !strings.HasPrefix(mount.Name, "kube-api-access-") {
			c.Mounts = append(c.Mounts, mount.Name)
		}
	}
	return c
}

// imageChange is ImageChanged. The status may name an image by any of its tags, so another name counts only after a change to the Pod.
func (c *Container) imageChange(obj *corev1.Pod, reported string) time.Time {
	changed := wiring.LastChange(obj)
	if obj.Generation == 1 || !changed.After(obj.CreationTimestamp.Time) {
		return time.Time{}
	}
	isSame := strings.HasSuffix("/"+reported, "/"+c.Image) || strings.HasSuffix("/"+reported, "/"+c.Image+":latest")
	if c.IsRunning() && !isSame && !c.Started().After(changed) {
		return changed
	}
	last := cmp.Or(c.State.Terminated, c.LastRun)
	ranAtTheChange := last != nil && !last.StartedAt.After(changed) && !last.FinishedAt.Time.Before(changed)
	if obj.Generation > 1 && ranAtTheChange && slices.Contains([]int32{0, Killed, Terminated}, last.ExitCode) {
		return changed
	}
	return time.Time{}
}

// Started is when its current run began, or zero if it is not running.
func (c *Container) Started() time.Time {
	if c.State.Running == nil {
		return time.Time{}
	}
	return c.State.Running.StartedAt.Time
}

// IsRunning reports whether it has a current run.
func (c *Container) IsRunning() bool { return !c.Started().IsZero() }

// Waiting is zero unless it waits.
func (c *Container) Waiting() corev1.ContainerStateWaiting {
	return *cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{})
}

// BacksOffFromNewImage reports whether it was stopped for another image, and has not run since. Between its tries to pull that, the
// kubelet calls it a crash loop.
func (c *Container) BacksOffFromNewImage() bool {
	return c.Waiting().Reason == v1alpha1.ReasonCrashLoopBackOff && !c.ImageChanged.IsZero() && c.LastFailure() == nil
}

// WaitingSince is the earliest time at which it can have begun to wait. An old Pod may have run until just now.
func (c *Container) WaitingSince(p *Pod) time.Time {
	if c.LastRun == nil {
		return p.Began
	}
	return instant.Latest(p.Began, c.LastRun.FinishedAt.Time)
}

// LastFailure returns its latest termination, or nil if there is none or it was not the container's own fault.
func (c *Container) LastFailure() *corev1.ContainerStateTerminated {
	last, mayEnd := cmp.Or(c.State.Terminated, c.LastRun), c.IsInit || c.RestartPolicy != corev1.RestartPolicyAlways
	switch {
	case last == nil, last.ExitCode == 0 && mayEnd:
		return nil
	// The first two are how CRI-O and containerd report a container after a reboot.
	case slices.Contains([]string{statusUnknown, "Unknown", "RestartingAllContainers"}, last.Reason):
		return nil
	case !c.ImageChanged.IsZero() && !last.FinishedAt.Time.Before(c.ImageChanged):
		return nil
	default:
		return last
	}
}
