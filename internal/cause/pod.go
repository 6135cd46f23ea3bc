package cause

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
)

// pod is what is kept of a Pod.
type pod struct {
	name     string
	uid      types.UID
	revision string
	phase    corev1.PodPhase
	shape    Shape

	ready, deleted, scheduled bool
	// mounted is whether its volumes and its network are set up.
	mounted bool
	// began is when it could first try its containers, and reported when its status last changed.
	created, began, reported time.Time
	// own is what the Pod as a whole says is wrong.
	own Cause
	// gate is the first readiness gate that is not open.
	gate        string
	containers  []container
	volumes     map[string][]reference
	pullSecrets []string
}

func (p *pod) live() bool {
	return !p.deleted && p.phase != corev1.PodSucceeded && p.phase != corev1.PodFailed
}

// hasRun reports whether any of its containers has got as far as running.
func (p *pod) hasRun() bool {
	return slices.ContainsFunc(p.containers, func(c container) bool {
		ended := c.status.State.Terminated
		return !c.init && (!c.started().IsZero() || ended != nil && ended.Reason != startError)
	})
}

func shrinkPod(obj *corev1.Pod) *pod {
	conditions := map[corev1.PodConditionType]corev1.PodCondition{}
	for _, c := range obj.Status.Conditions {
		conditions[c.Type] = c
	}
	holds := func(c corev1.PodConditionType) bool { return conditions[c].Status == corev1.ConditionTrue }
	p := &pod{
		name: obj.Name, uid: obj.UID, phase: obj.Status.Phase, deleted: obj.DeletionTimestamp != nil,
		revision: cmp.Or(obj.Labels["pod-template-generation"], obj.Labels[appsv1.ControllerRevisionHashLabelKey]),
		ready:    holds(corev1.PodReady), mounted: holds(corev1.PodReadyToStartContainers),
		scheduled: conditions[corev1.PodScheduled].Status != corev1.ConditionFalse,
		created:   obj.CreationTimestamp.Time,
		began:     obj.CreationTimestamp.Time, own: ofPodStatus(obj, conditions[corev1.PodScheduled]),
		volumes: map[string][]reference{},
	}
	for _, stage := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized} {
		if holds(stage) {
			p.began = instant.Latest(p.began, conditions[stage].LastTransitionTime.Time)
		}
	}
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
	p.containers = shrinkContainers(obj, p.volumes)
	if p.live() {
		p.shape = shapeOf(obj)
	}
	return p
}

func shapeOf(obj *corev1.Pod) Shape {
	shape := Shape{Labels: Pairs(obj.Labels)}
	for _, c := range slices.Concat(obj.Spec.InitContainers, obj.Spec.Containers) {
		for _, port := range c.Ports {
			shape.Ports = append(shape.Ports, port.Name)
		}
	}
	return shape
}

func ofPodStatus(obj *corev1.Pod, scheduled corev1.PodCondition) (c Cause) {
	switch {
	case obj.Status.Phase == corev1.PodFailed && obj.Status.Reason != "":
		// The Pod was evicted or timed out, and exit codes only follow from that.
		c = newCause(ended, obj.Status.Reason, tidy(obj.Status.Message))
	case scheduled.Reason == corev1.PodReasonSchedulingGated && len(obj.Spec.SchedulingGates) > 0:
		c = newCause(unschedulable, v1alpha1.ReasonSchedulingGated, "the scheduling gate "+obj.Spec.SchedulingGates[0].Name+" has not been removed")
		c.Place.Field = "{.spec.schedulingGates}"
	case scheduled.Status == corev1.ConditionFalse && scheduled.Reason == corev1.PodReasonUnschedulable:
		c = newCause(unschedulable, v1alpha1.ReasonUnschedulable, tidy(scheduled.Message)).blaming(scheduled.Message, noBackOff)
	}
	c.Since = obj.CreationTimestamp.Time
	return c
}

// OfPod returns what a Pod's own status says is wrong with it, or the zero Cause.
// It knows no time, so it takes a container that is running to be well.
func OfPod(obj *corev1.Pod) Cause {
	q := &inquiry{Question: Question{Clues: noClues{}, Now: time.Unix(1<<40, 0)}}
	return q.ofPod(shrinkPod(obj))
}

type noClues struct{}

func (noClues) Find(schema.GroupKind, string, Key) ([]*Clue, Sight) { return nil, Hidden }

// ofPod turns to other clues only where the Pod's status does not say enough.
func (q *inquiry) ofPod(p *pod) (found Cause) {
	found = p.own
	if !found.Found() {
		for _, c := range p.containers {
			found = deeper(found, q.ofContainer(p, c))
		}
	}
	switch {
	case found.Rank == unschedulable && strings.Contains(found.Message, "PersistentVolumeClaim"):
		if claim := q.ofClaims(p); claim.Found() {
			return claim
		}
	case found.Found() || !p.live() || p.ready:
	case p.gate != "":
		found = newCause(probeFailing, v1alpha1.ReasonReadinessGate, "the readiness gate "+p.gate+" has not been opened")
	case p.phase == corev1.PodPending && p.scheduled && !p.mounted:
		found = q.ofSetUp(p)
	}
	if !found.Found() {
		return Cause{}
	}
	found.Place.Kind, found.Place.Name = "pod", p.name
	return q.reconsider(found)
}

var volumeName = regexp.MustCompile(`for volume "([^"]+)"`)

// ofSetUp finds why a Pod's volumes or network are not there. Only Events tell.
func (q *inquiry) ofSetUp(p *pod) (found Cause) {
	for _, e := range q.events(p.uid, func(e *event) bool { return e.container == "" && e.reason != "FailedScheduling" }) {
		c := newCause(reported, e.reason, tidy(e.message)).blaming(e.message, mountBackOff)
		c.Since = e.first
		if strings.Contains(e.message, "references non-existent") {
			c = q.blameKey(c, p, e)
		}
		if c.Excusable && e.reason == "FailedMount" {
			c.Outlook = Hopeless
		}
		found = deeper(found, q.reconsider(c))
	}
	found.need = need{} // Each has been reconsidered.
	return found
}

// blameKey finds the object in which a volume lacks a key. Of several, the last to change may be the fix.
func (q *inquiry) blameKey(c Cause, p *pod, e *event) Cause {
	volume := volumeName.FindStringSubmatch(e.message)
	if volume == nil || len(p.volumes[volume[1]]) == 0 {
		return c
	}
	sources := p.volumes[volume[1]]
	changed := func(source reference) time.Time { return cmp.Or(q.named(source), &Clue{}).changed }
	blamed := slices.MaxFunc(sources, func(a, b reference) int { return changed(a).Compare(changed(b)) })
	if len(sources) == 1 {
		c.Message += " in " + blamed.String()
	}
	c.need, c.Excusable = need{reference: blamed, backOff: mountBackOff, lastFailed: e.last}, true
	return c
}
