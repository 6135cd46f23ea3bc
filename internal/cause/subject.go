package cause

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

const deploymentRevision = "deployment.kubernetes.io/revision"

// Subject is what must be known of an object to look for its causes. It must not be changed.
type Subject struct {
	kind, name string
	uid        types.UID
	// revision picks the Pods that count. Empty means all.
	revision string
	// short is whether Pods are missing, so that an Event about creating one is still news.
	short bool
	// idle is whether it wants nothing: a ReplicaSet scaled to zero, or a claim that is bound.
	idle bool
	// inOrder is whether it replaces no Pod while another is broken.
	inOrder bool
	// failure is what its own conditions say of a refusal, or of a Job that has failed.
	failure *Cause
	// finished is whether a Job has ended, well or badly.
	finished bool
	// class is the StorageClass of a claim that no Pod has been scheduled for.
	class string

	// Applied is when someone last changed it.
	Applied time.Time
	// RolledOut is when its status last changed, as it does whenever one of its Pods turns ready.
	RolledOut time.Time
	// GaveUp is when a Deployment's Deadline for progress passed, or zero.
	GaveUp   time.Time
	Deadline time.Duration
}

func isWorkload(kind string) bool {
	return slices.Contains([]string{deploymentKind, ReplicaSetKind, statefulSetKind, daemonSetKind, jobKind, PodKind, "ReplicationController"}, kind)
}

// IsWorkload reports whether its Pods decide how it is.
func (s *Subject) IsWorkload() bool { return isWorkload(s.kind) }

// IsJob reports whether it runs to an end.
func (s *Subject) IsJob() bool { return s.kind == jobKind }

// IsPod reports whether it is its own only Pod.
func (s *Subject) IsPod() bool { return s.kind == PodKind }

// IsClaim reports whether it is a PersistentVolumeClaim.
func (s *Subject) IsClaim() bool { return s.kind == ClaimKind }

// SubjectOf describes an object of any kind.
func SubjectOf(obj *unstructured.Unstructured) *Subject {
	fields := node.Node(obj.Object)
	spec, status, annotations := fields.Child("spec"), fields.Child("status"), fields.Child("metadata").Child("annotations")
	s := &Subject{
		kind: unique.Make(obj.GroupVersionKind().GroupKind().String()).Value(), name: obj.GetName(), uid: obj.GetUID(),
	}
	if s.IsWorkload() {
		s.Applied, s.RolledOut = LastWrite(obj, ""), LastWrite(obj, "status")
	}
	strategy := spec.Child("updateStrategy")
	switch s.kind {
	case deploymentKind:
		s.revision = annotations.Text(deploymentRevision)
		s.readDeployment(spec, status)
	case ReplicaSetKind, "ReplicationController":
		s.revision, s.idle = annotations.Text(deploymentRevision), spec["replicas"] != nil && spec.Count("replicas") == 0
		s.readRefusal(status.Condition("ReplicaFailure"), "True")
	case statefulSetKind:
		s.revision, s.short = status.Text("updateRevision"), status.Count("replicas") < spec.Count("replicas")
		s.inOrder = spec.Text("podManagementPolicy") != string(appsv1.ParallelPodManagement)
	case daemonSetKind:
		s.revision = annotations.Text(appsv1.DeprecatedTemplateGeneration)
		s.short = status.Count("currentNumberScheduled") < status.Count("desiredNumberScheduled")
	case jobKind:
		s.readJob(status)
	case ClaimKind:
		s.idle = status.Text("phase") == string(corev1.ClaimBound)
		if annotations.Text("volume.kubernetes.io/selected-node") == "" && spec.Text("volumeName") == "" {
			s.class = spec.Text("storageClassName")
		}
	}
	if strategy.Text("type") == "OnDelete" || strategy.Child("rollingUpdate").Count("partition") > 0 {
		s.revision = "" // Old Pods are meant to stay.
	}
	return s
}

func (s *Subject) readDeployment(spec, status node.Node) {
	progressing := status.Condition("Progressing")
	if progressing.Time("lastUpdateTime").IsZero() {
		s.RolledOut = time.Time{} // No controller has rolled it out, so it has no Pods to doubt.
	}
	s.readRefusal(status.Condition("ReplicaFailure"), "True")
	switch progressing.Text("reason") {
	case v1alpha1.ReasonReplicaSetCreateError:
		s.readRefusal(progressing, "False")
	case "ProgressDeadlineExceeded":
		s.GaveUp, s.Deadline = progressing.Time("lastUpdateTime"), time.Duration(spec.Count("progressDeadlineSeconds"))*time.Second
	}
}

func (s *Subject) readRefusal(condition node.Node, when string) {
	if condition.Text("status") == when {
		refusal := OfRefusal(cmp.Or(condition.Text("reason"), condition.Text("type")), condition.Text("message"))
		refusal.Since, refusal.Place = condition.Time("lastTransitionTime"), s.place()
		refusal.Place.Field = "{.status.conditions}"
		s.failure = &refusal
	}
}

func (s *Subject) readJob(status node.Node) {
	failed := status.Condition("Failed")
	s.finished = failed.IsTrue() || status.Condition("Complete").IsTrue()
	s.short = status.Count("active") == 0 && !s.finished
	if failed.IsTrue() {
		failure := newCause(ended, cmp.Or(failed.Text("reason"), "Failed"), failed.Text("message"))
		failure.Place = s.place()
		s.failure = &failure
	}
}

func (s *Subject) place() Place {
	kind, _, _ := strings.Cut(s.kind, ".")
	return Place{Kind: strings.ToLower(kind), Name: s.name}
}
