package workload

import (
	"cmp"
	"slices"
	"time"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/limits"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// Pod is the reduced form of a Pod.
type Pod struct {
	Name string
	UID  types.UID
	// Node is where it runs, and Index its completion index in a Job.
	Node, Index string
	// revision is the hash of its template, and generation that template's number in a DaemonSet.
	owner, revision, generation string

	Exposure   wiring.Exposure
	Containers []Container
	// Needs names each object, and none of its keys.
	Needs []wiring.Need
	// AwaitedConfig has the ConfigMaps, Secrets and keys that its volumes cannot do without, until it has been set up.
	AwaitedConfig []wiring.Need
	HostPorts     []scheduling.HostPort
	// VolumeImages has the image of each volume that is one.
	VolumeImages     map[string]string
	TerminationGrace time.Duration
	// JobCountsRestarts is whether each restart of a container counts against a backoffLimit.
	JobCountsRestarts bool

	PodStatus
}

// PodStatus is how far a Pod has got.
type PodStatus struct {
	Phase corev1.PodPhase
	// IsSetUp is whether it has its volumes and its network. WasReady is whether it has been ready, and is no longer.
	IsScheduled, IsSetUp, ContainersAreReady, IsReady, WasReady bool
	// Began is when it could first start its containers, and Reported when its status last changed.
	Created, Began, Reported, ReadyChanged time.Time
	// These are the first gates of each kind that hold it back.
	SchedulingGate, ReadinessGate string
	// These are nil unless no node suits it, its kubelet has evicted or rejected it, or it has been deleted.
	Unschedulable *Unschedulable
	Eviction      *Condition
	Deletion      *Deletion
}

// Unschedulable is what a Pod asks of a node, and what the scheduler has answered.
type Unschedulable struct {
	*scheduling.Pod
	Message string
}

// Deletion is that of a Pod, which has Grace to stop.
type Deletion struct {
	At         time.Time
	Grace      time.Duration
	Finalizers []string
}

// HasEnded reports whether it has succeeded or failed.
func (p *Pod) HasEnded() bool { return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed }

// IsLive reports whether it has neither ended nor been deleted.
func (p *Pod) IsLive() bool { return p.Deletion == nil && !p.HasEnded() }

// IsAccepted reports whether it is live, and no kubelet is about to reject it.
func (p *Pod) IsAccepted() bool {
	isReported := func(c Container) bool { return c.State != corev1.ContainerState{} }
	return p.IsLive() && (!p.IsScheduled || slices.ContainsFunc(p.Containers, isReported))
}

// IsBeingSetUp reports whether it has a node, and has yet to get its volumes and its network.
func (p *Pod) IsBeingSetUp() bool {
	return p.IsLive() && p.Phase == corev1.PodPending && p.IsScheduled && !p.IsSetUp
}

// HasRun reports whether a container other than an init container has got as far as running.
func (p *Pod) HasRun() bool {
	return slices.ContainsFunc(p.Containers, func(c Container) bool {
		ended := c.State.Terminated
		hasExited := ended != nil && ended.Reason != StartError && ended.Reason != statusUnknown
		return !c.IsInit && (c.IsRunning() || hasExited)
	})
}

// StillRunning returns a container that keeps the Pod from ending, or nil.
func (p *Pod) StillRunning() *Container {
	for i, c := range p.Containers {
		if !c.IsSidecar && c.IsRunning() {
			return &p.Containers[i]
		}
	}
	return nil
}

// Claims returns the names of its claims, sorted.
func (p *Pod) Claims() (names []string) {
	for _, need := range p.Needs {
		if need.Kind == wiring.ClaimKind {
			names = append(names, need.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ConfigOf returns the ConfigMaps and Secrets that a container reads, through its environment or its volumes.
func (p *Pod) ConfigOf(c *Container) (config []wiring.Need) {
	mounts := sets.New(c.Mounts...)
	for _, need := range p.Needs {
		isRead := need.Container == c.Name || mounts.Has(need.Volume)
		if isRead && need.Kind != wiring.ClaimKind {
			config = append(config, need)
		}
	}
	return config
}

// NewPod reduces a Pod.
func NewPod(obj *corev1.Pod) *Pod {
	spec := &obj.Spec
	p := &Pod{
		Name: obj.Name, UID: obj.UID, Node: spec.NodeName, Index: obj.Annotations[batchv1.JobCompletionIndexAnnotation],
		revision: obj.Labels[appsv1.ControllerRevisionHashLabelKey], generation: obj.Labels["pod-template-generation"],
		Containers: newContainers(obj), HostPorts: scheduling.HostPortsOf(spec), PodStatus: statusOf(obj),
		TerminationGrace: seconds(*cmp.Or(spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))),
	}
	for _, owner := range obj.OwnerReferences {
		if owner.Kind == "Job" && owner.APIVersion == batchv1.SchemeGroupVersion.String() {
			p.JobCountsRestarts = spec.RestartPolicy == corev1.RestartPolicyOnFailure
		}
		p.owner = unique.Make(owner.Name).Value()
	}
	for _, need := range wiring.NeedsOf(spec, obj.Name) {
		if p.IsBeingSetUp() && need.Volume != "" && need.Kind != wiring.ClaimKind && !need.Optional {
			p.AwaitedConfig = append(p.AwaitedConfig, need)
		}
		need.Key, need.Optional = "", false
		if len(p.Needs) == 0 || need != p.Needs[len(p.Needs)-1] {
			p.Needs = append(p.Needs, need)
		}
	}
	for _, volume := range spec.Volumes {
		if volume.Image != nil && len(p.VolumeImages) < limits.MaxContainers {
			p.VolumeImages = labels.Merge(p.VolumeImages, labels.Set{volume.Name: volume.Image.Reference})
		}
	}
	if p.IsLive() {
		p.Exposure = wiring.ExposureOf(obj.Labels, spec)
	}
	return p
}

func statusOf(obj *corev1.Pod) PodStatus {
	conditions := map[corev1.PodConditionType]corev1.PodCondition{}
	for _, c := range obj.Status.Conditions {
		conditions[c.Type] = c
	}
	holds := func(c corev1.PodConditionType) bool { return conditions[c].Status == corev1.ConditionTrue }
	scheduled := conditions[corev1.PodScheduled]
	s := PodStatus{
		Phase: obj.Status.Phase, IsScheduled: scheduled.Status != corev1.ConditionFalse,
		IsSetUp: holds(corev1.PodReadyToStartContainers), ContainersAreReady: holds(corev1.ContainersReady),
		IsReady: holds(corev1.PodReady), ReadyChanged: conditions[corev1.PodReady].LastTransitionTime.Time,
		Created: obj.CreationTimestamp.Time, Began: obj.CreationTimestamp.Time,
	}
	for _, stage := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized} {
		if holds(stage) {
			s.Began = instant.Latest(s.Began, conditions[stage].LastTransitionTime.Time)
		}
	}
	s.Reported = instant.Latest(s.Began, wiring.LastWrite(obj, "status"))
	// The kubelet sets Ready to false within a moment of accepting a Pod.
	s.WasReady = !s.IsReady && obj.Status.StartTime != nil && s.ReadyChanged.After(obj.Status.StartTime.Add(2*time.Second))
	for _, gate := range slices.Backward(obj.Spec.ReadinessGates) {
		if s.ContainersAreReady && !holds(gate.ConditionType) {
			s.ReadinessGate = string(gate.ConditionType)
		}
	}
	switch {
	case s.Phase == corev1.PodFailed && obj.Status.Reason != "":
		s.Eviction = &Condition{Reason: obj.Status.Reason, Message: Normalize(obj.Status.Message)}
	case scheduled.Reason == corev1.PodReasonSchedulingGated && len(obj.Spec.SchedulingGates) > 0:
		s.SchedulingGate = obj.Spec.SchedulingGates[0].Name
	case !s.IsScheduled && scheduled.Reason == corev1.PodReasonUnschedulable:
		s.Unschedulable = &Unschedulable{scheduling.NewPod(obj), Normalize(scheduled.Message)}
	}
	if obj.DeletionTimestamp != nil {
		grace := seconds(*cmp.Or(obj.DeletionGracePeriodSeconds, new(int64)))
		s.Deletion = &Deletion{obj.DeletionTimestamp.Add(-grace), grace, obj.Finalizers}
	}
	return s
}

func seconds[T int32 | int64](n T) time.Duration { return time.Duration(n) * time.Second }
