package cause

import (
	"cmp"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Subject is a member whose trouble may have a deeper cause. It is comparable,
// and zero for every other member.
type Subject struct {
	Kind string
	uid  types.UID
	// revision picks the Pods that count. Empty means all.
	revision string
	// short is whether Pods are missing, so that an Event about creating one is still
	// news. Deployments and ReplicaSets have ReplicaFailure for that.
	short bool
}

// SubjectOf describes an object that is not Current.
func SubjectOf(obj *unstructured.Unstructured) Subject {
	count := func(path ...string) int64 {
		n, _, _ := unstructured.NestedInt64(obj.Object, path...)
		return n
	}
	s := Subject{Kind: obj.GetKind(), uid: obj.GetUID()}
	strategy, _, _ := unstructured.NestedString(obj.Object, "spec", "updateStrategy", "type")
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps":
		s.revision = obj.GetAnnotations()[deploymentRevision]
	case "StatefulSet.apps":
		s.revision, _, _ = unstructured.NestedString(obj.Object, "status", "updateRevision")
		s.short = count("status", "replicas") < count("spec", "replicas")
	case "DaemonSet.apps":
		s.revision = obj.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]
		s.short = count("status", "currentNumberScheduled") < count("status", "desiredNumberScheduled")
	case "Job.batch":
		s.short = count("status", "active") == 0
	case "ReplicaSet.apps", "PersistentVolumeClaim":
	default:
		return Subject{}
	}
	if strategy == "OnDelete" {
		s.revision = "" // Old Pods are meant to stay.
	}
	return s
}

// lookup returns the clues of a kind that are about an object.
type lookup func(kind string, about types.UID) []*Clue

// Explain returns the deepest cause, or the zero Cause. It looks up no more than
// it must, since each kind that it asks for costs a watch.
func (s Subject) Explain(clues Finder, namespace string) (found Cause, pending bool) {
	found = s.explain(func(kind string, about types.UID) []*Clue {
		found, sight := clues.Find(schema.ParseGroupKind(kind), namespace, About(about))
		pending = pending || sight == Pending
		return found
	})
	return found, pending
}

func (s Subject) explain(lookup lookup) Cause {
	if s.Kind == "PersistentVolumeClaim" {
		return latest(lookup(EventKind, s.uid))
	}
	var found Cause
	owner, revision := s.uid, s.revision
	if s.Kind == "Deployment" {
		replicaSet, exists := s.newReplicaSet(lookup(ReplicaSetKind, s.uid))
		if !exists {
			return Cause{}
		}
		found, owner, revision = replicaSet.cause, replicaSet.uid, ""
	}
	creating := false
	for _, pod := range lookup(PodKind, owner) {
		if revision == "" || pod.revision == "" || pod.revision == revision {
			found = deeper(found, explainPod(pod, lookup))
			creating = creating || pod.starting || pod.running
		}
	}
	// An Event outlives its cause by an hour. A Pod on its way shows that creating works again.
	if s.short && !creating {
		failures := slices.DeleteFunc(slices.Clone(lookup(EventKind, owner)), func(e *Clue) bool { return e.cause.Reason != "FailedCreate" })
		found = deeper(found, latest(failures))
	}
	return found
}

func (s Subject) newReplicaSet(owned []*Clue) (*Clue, bool) {
	number := func(revision string) int {
		n, _ := strconv.Atoi(revision)
		return n
	}
	if len(owned) == 0 {
		return nil, false
	}
	newest := slices.MaxFunc(owned, func(a, b *Clue) int {
		return cmp.Or(cmp.Compare(number(a.revision), number(b.revision)), cmp.Compare(a.name, b.name))
	})
	return newest, number(newest.revision) >= number(s.revision)
}

// explainPod turns to a Pod's Events when its status says nothing. Only those
// that fit the stage it is at count.
func explainPod(pod *Clue, lookup lookup) Cause {
	if pod.cause.Rank != None {
		return pod.cause
	}
	var found Cause
	for _, e := range lookup(EventKind, pod.uid) {
		switch probe := e.cause.Reason == "Unhealthy"; {
		case probe && pod.running:
			found = deeper(found, newCause(probeFailing, e.cause.Reason, e.cause.Message))
		case !probe && pod.starting && e.cause.Reason != "FailedScheduling":
			found = deeper(found, e.cause)
		}
	}
	return found
}

func latest(events []*Clue) Cause {
	if len(events) == 0 {
		return Cause{}
	}
	return slices.MaxFunc(events, func(a, b *Clue) int { return cmp.Or(cmp.Compare(a.seen, b.seen), cmp.Compare(a.name, b.name)) }).cause
}
