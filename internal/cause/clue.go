package cause

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// The kinds that clues come from.
const (
	PodKind        = "Pod"
	ReplicaSetKind = "ReplicaSet.apps"
	EventKind      = "Event"
)

const deploymentRevision = "deployment.kubernetes.io/revision"

// Clue is what is kept of a Pod, a ReplicaSet or a Warning Event. It is comparable.
type Clue struct {
	namespace, name string
	uid             types.UID
	// About is the object's controller, or the object that an Event is about.
	// It is empty if the object can explain nothing, as with a ready Pod.
	About    types.UID
	revision string
	// starting and running describe a Pod that is on a node, and not ready.
	starting, running bool
	// seen is when an Event last occurred, in Unix seconds.
	seen  int64
	cause Cause
}

// GetNamespace returns the object's namespace.
func (c *Clue) GetNamespace() string { return c.namespace }

// GetName returns the object's name.
func (c *Clue) GetName() string { return c.name }

// Keys are what the clue is found by.
func (c *Clue) Keys() []Key {
	if c.About == "" {
		return nil
	}
	return []Key{About(c.About)}
}

// Shrink reduces a *corev1.Pod, *appsv1.ReplicaSet or *corev1.Event to a clue.
func Shrink(obj runtime.Object) *Clue {
	object := obj.(metav1.Object)
	clue := &Clue{namespace: object.GetNamespace(), name: object.GetName()}
	var owner types.UID
	if ref := metav1.GetControllerOfNoCopy(object); ref != nil {
		owner = ref.UID
	}
	switch obj := obj.(type) {
	case *corev1.Pod:
		if obj.DeletionTimestamp == nil && obj.Status.Phase != corev1.PodSucceeded && !isReady(obj) {
			clue.uid, clue.About, clue.cause = obj.UID, owner, OfPod(obj)
			clue.revision = cmp.Or(obj.Labels["pod-template-generation"], obj.Labels[appsv1.ControllerRevisionHashLabelKey])
			clue.starting, clue.running = obj.Status.Phase == corev1.PodPending, obj.Status.Phase == corev1.PodRunning
		}
	case *appsv1.ReplicaSet:
		clue.uid, clue.About, clue.revision = obj.UID, owner, obj.Annotations[deploymentRevision]
		for _, c := range obj.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
				clue.cause = OfFailure(cmp.Or(c.Reason, string(c.Type)), c.Message)
			}
		}
	case *corev1.Event:
		about, message := obj.InvolvedObject, obj.Message
		if about.Kind == PodKind {
			message = withoutPod(message, about.Name, about.UID)
		}
		clue.About, clue.cause = about.UID, OfFailure(obj.Reason, message)
		clue.seen = max(obj.LastTimestamp.Unix(), obj.EventTime.Unix(), obj.CreationTimestamp.Unix())
		if obj.Series != nil {
			clue.seen = max(clue.seen, obj.Series.LastObservedTime.Unix())
		}
	}
	return clue
}

func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
