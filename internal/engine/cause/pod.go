package cause

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// pod is the reduced form of a Pod.
type pod struct {
	name string
	uid  types.UID
	// revision is the hash of its template, and generation that template's number in a DaemonSet.
	revision, generation string
	phase                corev1.PodPhase
	exposure             wiring.Exposure

	// node is where it runs, and index its completion index in a Job.
	node, index string

	ready, containersReady, deleted, scheduled bool
	// restartsCount is whether a Job counts each restart of its containers against its backoffLimit.
	restartsCount bool
	// mounted is whether its volumes and its network are set up.
	mounted bool
	// began is when it could first start its containers, and reported is when its status last changed.
	created, began, reported time.Time
	// readyChanged is when it last became ready or unready, and wasReady whether it has been ready and is no longer.
	readyChanged     time.Time
	wasReady         bool
	terminationGrace time.Duration
	// podLevelCause comes from the Pod's own status, not from a container's.
	podLevelCause Cause
	// gate is the first readiness gate that is not True.
	gate        string
	containers  []container
	volumes     map[string][]reference
	pullSecrets []string
	hostPorts   []scheduling.HostPort

	// These are set while it fits no node.
	asks             *scheduling.Pod
	schedulerMessage string
	// These are set once it has been deleted. killAt is when deletionGrace ends.
	killAt        time.Time
	deletionGrace time.Duration
	finalizers    []string
}

func (p *pod) deletedAt() time.Time { return p.killAt.Add(-p.deletionGrace) }

// claims returns the names of its claims, sorted.
func (p *pod) claims() (names []string) {
	for _, sources := range p.volumes {
		if sources[0].kind == claimKind {
			names = append(names, sources[0].name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// holdings returns the keys of the host ports and claims that it holds. It holds them until it has stopped.
func (p *pod) holdings() (keys []Key) {
	if p.node == "" || p.phase == corev1.PodSucceeded || p.phase == corev1.PodFailed {
		return nil
	}
	for _, port := range p.hostPorts {
		keys = append(keys, byHostPort(port))
	}
	for _, name := range p.claims() {
		keys = append(keys, byClaim(name))
	}
	return keys
}

func (p *pod) live() bool {
	return !p.deleted && p.phase != corev1.PodSucceeded && p.phase != corev1.PodFailed
}

// accepted reports whether it is live, and no kubelet is about to reject it.
func (p *pod) accepted() bool {
	return p.live() && (!p.scheduled || slices.ContainsFunc(p.containers, func(c container) bool { return c.status.State != corev1.ContainerState{} }))
}

// hasRun reports whether any of its containers has got as far as running.
func (p *pod) hasRun() bool {
	return slices.ContainsFunc(p.containers, func(c container) bool {
		ended := c.status.State.Terminated
		return !c.init && (!c.started().IsZero() || ended != nil && ended.Reason != startError && ended.Reason != statusUnknown)
	})
}

func newPod(obj *corev1.Pod) *pod {
	conditions := map[corev1.PodConditionType]corev1.PodCondition{}
	for _, c := range obj.Status.Conditions {
		conditions[c.Type] = c
	}
	holds := func(c corev1.PodConditionType) bool { return conditions[c].Status == corev1.ConditionTrue }
	p := &pod{
		name: obj.Name, uid: obj.UID, phase: obj.Status.Phase, deleted: obj.DeletionTimestamp != nil,
		revision: obj.Labels[appsv1.ControllerRevisionHashLabelKey], generation: obj.Labels["pod-template-generation"],
		readyChanged:     conditions[corev1.PodReady].LastTransitionTime.Time,
		terminationGrace: seconds(*cmp.Or(obj.Spec.TerminationGracePeriodSeconds, new(int64(corev1.DefaultTerminationGracePeriodSeconds)))),
		ready:            holds(corev1.PodReady), mounted: holds(corev1.PodReadyToStartContainers),
		scheduled: conditions[corev1.PodScheduled].Status != corev1.ConditionFalse,
		created:   obj.CreationTimestamp.Time,
		began:     obj.CreationTimestamp.Time, podLevelCause: ofPodStatus(obj, conditions[corev1.PodScheduled]),
		volumes: map[string][]reference{}, node: obj.Spec.NodeName, index: obj.Annotations[batchv1.JobCompletionIndexAnnotation],
		containersReady: holds(corev1.ContainersReady), hostPorts: scheduling.HostPortsOf(&obj.Spec),
	}
	p.restartsCount = obj.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && slices.ContainsFunc(obj.OwnerReferences, isJob)
	if p.podLevelCause.Reason == v1alpha1.ReasonUnschedulable {
		p.asks, p.schedulerMessage = scheduling.NewPod(obj), normalize(conditions[corev1.PodScheduled].Message)
	}
	if p.deleted {
		p.killAt, p.deletionGrace, p.finalizers = obj.DeletionTimestamp.Time, seconds(*cmp.Or(obj.DeletionGracePeriodSeconds, new(int64))), obj.Finalizers
	}
	for _, stage := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized} {
		if holds(stage) {
			p.began = instant.Latest(p.began, conditions[stage].LastTransitionTime.Time)
		}
	}
	// The kubelet sets Ready to false when it accepts a Pod.
	p.wasReady = !p.ready && obj.Status.StartTime != nil && p.readyChanged.After(obj.Status.StartTime.Add(eventLag))
	p.reported = instant.Latest(p.began, LastWrite(obj, "status"))
	for _, gate := range slices.Backward(obj.Spec.ReadinessGates) {
		if holds(corev1.ContainersReady) && !holds(gate.ConditionType) {
			p.gate = string(gate.ConditionType)
		}
	}
	for _, volume := range obj.Spec.Volumes {
		if sources := sourcesOf(volume, obj.Name); sources != nil {
			p.volumes[volume.Name] = sources
		}
	}
	for _, secret := range obj.Spec.ImagePullSecrets {
		p.pullSecrets = append(p.pullSecrets, secret.Name)
	}
	p.containers = newContainers(obj, p.volumes)
	if p.live() {
		p.exposure = wiring.ExposureOf(obj.Labels, &obj.Spec)
	}
	return p
}

func ofPodStatus(obj *corev1.Pod, scheduled corev1.PodCondition) (c Cause) {
	switch {
	case obj.Status.Phase == corev1.PodFailed && obj.Status.Reason != "":
		// The Pod was evicted or timed out, so exit codes are only a consequence.
		c = newCause(ended, obj.Status.Reason, normalize(obj.Status.Message))
		if strings.HasPrefix(obj.Status.Message, "The node ") && obj.Spec.NodeName != "" {
			c = c.saying("node " + obj.Spec.NodeName + strings.TrimPrefix(c.Message, "The node"))
			c.shared = reference{NodeKind, obj.Spec.NodeName}
		}
		if rejectedForGood(obj.Status) {
			// Only a ReplicaSet keeps the Pods that were rejected.
			c.Outlook, c.Recurs = Hopeless, true
		}
	case scheduled.Reason == corev1.PodReasonSchedulingGated && len(obj.Spec.SchedulingGates) > 0:
		c = newCause(unschedulable, v1alpha1.ReasonSchedulingGated, "the scheduling gate "+obj.Spec.SchedulingGates[0].Name+" has not been removed")
		c.Location.Field = "{.spec.schedulingGates}"
	case scheduled.Status == corev1.ConditionFalse && scheduled.Reason == corev1.PodReasonUnschedulable:
		c = newCause(unschedulable, v1alpha1.ReasonUnschedulable, normalize(scheduled.Message)).withBlamedObject(scheduled.Message, noBackOff)
	}
	c.Since = obj.CreationTimestamp.Time
	return c
}

// OfPod returns what a Pod's own status says is wrong with it, or the zero Cause. It has no clock, so it treats a
// running container as stable.
func OfPod(obj *corev1.Pod) Cause {
	q := &search{Query: Query{Finder: noRelatedObjects{}, Now: time.Unix(1<<40, 0)}}
	p := newPod(obj)
	p.node = "" // Without a clock, nothing shows that its kubelet is late.
	return q.elaborate(q.ofPod(p), nil)
}

type noRelatedObjects struct{}

func (noRelatedObjects) Find(schema.GroupKind, string, Key) ([]*RelatedObject, LookupState) {
	return nil, LookupForbidden
}

// ofPod reads other related objects only if the Pod's status does not say enough.
func (q *search) ofPod(p *pod) (found Cause) {
	if found = p.podLevelCause; !found.Found() {
		found = q.ofContainers(p)
	}
	switch {
	case p.asks != nil:
		found.unscheduled = p
	case found.Found() || !p.live() || p.ready:
	case p.gate != "":
		found = newCause(probeFailing, v1alpha1.ReasonReadinessGate, "the readiness gate "+p.gate+" has not been opened")
	case p.phase == corev1.PodPending && p.scheduled && !p.mounted:
		found = q.ofSetUp(p)
	default:
		found = ofLingering(p)
	}
	if found.Found() {
		found.Since, found.Location.Kind, found.Location.Name = cmp.Or(found.Since, p.began), "pod", p.name
		found = q.recheckBlamed(found)
	}
	if found = q.blameNode(p, found); found.Found() {
		found.Since = cmp.Or(found.Since, p.began)
	}
	return found
}

func (q *search) ofContainers(p *pod) (found Cause) {
	for _, c := range p.containers {
		switch next := q.ofContainer(p, c); {
		case next.Found() && c.name == q.decidingContainer:
			return next
		case !next.Ended() || !found.Ended():
			found = rootCause(found, next)
		case next.Since.Before(found.Since):
			// The others may have failed because this one had.
			found = next
		}
	}
	return found
}

var volumeName = regexp.MustCompile(`for volume "([^"]+)"`)

// ofSetUp finds why a Pod's volumes or network are not set up. Only Events report that.
func (q *search) ofSetUp(p *pod) (found Cause) {
	for _, e := range q.events(p.uid, func(e *event) bool { return e.container == "" && e.reason != "FailedScheduling" }) {
		c := newCause(reported, e.reason, normalize(e.message)).withBlamedObject(e.message, mountBackOff)
		c.Since = e.first
		if strings.Contains(e.message, "references non-existent") {
			c = q.blameKey(c, p, e)
		}
		if c.MayNeedDependency && e.reason == "FailedMount" {
			c.Outlook = Hopeless
		}
		found = rootCause(found, q.recheckBlamed(c))
	}
	found.blamed = blamedObject{} // Each cause has already been rechecked.
	return found
}

// blameKey finds the ConfigMap or Secret that lacks a key. Of several, it takes the last to change, which may have the fix.
func (q *search) blameKey(c Cause, p *pod, e *event) Cause {
	volume := volumeName.FindStringSubmatch(e.message)
	if volume == nil || len(p.volumes[volume[1]]) == 0 {
		return c
	}
	sources := p.volumes[volume[1]]
	changed := func(source reference) time.Time { return cmp.Or(q.named(source), &RelatedObject{}).changed }
	blamed := slices.MaxFunc(sources, func(a, b reference) int { return changed(a).Compare(changed(b)) })
	if len(sources) == 1 {
		c.Message += " in " + blamed.String()
	}
	c.blamed, c.MayNeedDependency = blamedObject{reference: blamed, backOff: mountBackOff, lastFailed: e.last}, true
	return c
}
