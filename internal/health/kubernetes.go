package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
)

// autoscalerPatience is how long an autoscaler may be unable to work, as it is
// until its first metrics arrive, before it has Failed.
const autoscalerPatience = 5 * time.Minute

// correction mends kstatus's verdict on one of Kubernetes's own kinds.
type correction func(obj *unstructured.Unstructured, plain Verdict) Verdict

func correctionFor(kind schema.GroupKind) correction {
	switch kind.String() {
	case "Job.batch":
		return correctJob
	case "Pod":
		return correctPod
	case "Deployment.apps", "ReplicaSet.apps":
		return correctDeployment
	case "StatefulSet.apps":
		return correctStatefulSet
	case "DaemonSet.apps":
		return correctDaemonSet
	case "Service":
		return correctService
	case "PersistentVolumeClaim":
		return correctClaim
	case "HorizontalPodAutoscaler.autoscaling":
		return correctAutoscaler
	case "APIService.apiregistration.k8s.io":
		return correctAPIService
	default:
		return nil
	}
}

func specAndStatus(obj *unstructured.Unstructured) (spec, status node) {
	return node(obj.Object).child("spec"), node(obj.Object).child("status")
}

func correctJob(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := specAndStatus(obj)
	switch {
	case plain.Status == v1alpha1.Unknown:
		return plain
	case status.condition("Complete").isTrue():
		return Verdict{Status: v1alpha1.Current, Expires: jobExpiry(obj)}
	case status.condition("Failed").isTrue():
		return status.condition("Failed").explains(v1alpha1.Failed)
	case spec.text("suspend") == "true":
		return New(v1alpha1.InProgress, v1alpha1.ReasonSuspended, "the Job is suspended")
	case plain.Status == v1alpha1.Current:
		return New(v1alpha1.InProgress, v1alpha1.ReasonJobRunning, "the Job has not completed")
	default:
		return plain
	}
}

// jobExpiry is when a complete Job's TTL removes it, or zero.
func jobExpiry(job *unstructured.Unstructured) time.Time {
	spec, status := specAndStatus(job)
	ttl, limited := spec.number("ttlSecondsAfterFinished")
	complete := status.condition("Complete")
	if !limited || !complete.isTrue() {
		return time.Time{}
	}
	return cmp.Or(complete.time("lastTransitionTime"), status.time("completionTime"), job.GetCreationTimestamp().Time).Add(time.Duration(ttl) * time.Second).UTC()
}

// removedByTTL spots the moment for which the TTL controller's finalizer keeps a Job.
func removedByTTL(obj *unstructured.Unstructured) bool {
	deleted := obj.GetDeletionTimestamp()
	return obj.GetAPIVersion() == "batch/v1" && obj.GetKind() == "Job" && deleted != nil && Expired(jobExpiry(obj), deleted.Time)
}

// Expired reports whether an object that is gone at a time went by its TTL. It
// allows for the TTL controller's clock being ahead of ours.
func Expired(expires, at time.Time) bool {
	const skew = 10 * time.Second
	return !expires.IsZero() && at.Add(skew).After(expires)
}

func correctPod(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := specAndStatus(obj)
	if status.text("phase") == string(corev1.PodFailed) {
		plain = New(v1alpha1.Failed, v1alpha1.ReasonContainerFailed, "the Pod has failed")
	}
	var pod corev1.Pod
	if plain.Status == v1alpha1.Current || plain.Status == v1alpha1.Unknown || runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &pod) != nil {
		return plain
	}
	return plain.Because(cause.OfPod(&pod))
}

func correctDeployment(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := specAndStatus(obj)
	paused := spec.text("paused") == "true"
	switch failure := status.condition("ReplicaFailure"); {
	case plain.Status == v1alpha1.Current || plain.Status == v1alpha1.Unknown || plain.Reason == v1alpha1.ReasonGenerationNotObserved:
		return plain
	case paused && plain.Reason == "ReplicaSetNotAvailable" && status.condition("Available").isTrue():
		// Every count is right. Pausing has only wiped the note that the rollout ended.
		return New(v1alpha1.Current, "", "")
	case paused && plain.Status == v1alpha1.InProgress:
		return New(v1alpha1.InProgress, v1alpha1.ReasonPaused, "the rollout is paused; "+plain.Message)
	case failure.isTrue():
		return plain.Because(cause.OfFailure(cmp.Or(failure.text("reason"), "ReplicaFailure"), failure.text("message")))
	default:
		return plain
	}
}

func onDelete(spec node) bool { return spec.child("updateStrategy").text("type") == "OnDelete" }

func correctStatefulSet(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := specAndStatus(obj)
	want, set := spec.number("replicas")
	if !set {
		want = 1
	}
	if ready := status.count("readyReplicas"); plain.Status == v1alpha1.Current && onDelete(spec) && ready < want {
		return tooFew("Ready", ready, want)
	}
	return plain
}

func correctDaemonSet(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := specAndStatus(obj)
	if !onDelete(spec) || plain.Reason != "LessUpdated" {
		return plain
	}
	if available, want := status.count("numberAvailable"), status.count("desiredNumberScheduled"); available < want {
		return tooFew("Available", available, want)
	}
	return New(v1alpha1.Current, "", "")
}

// tooFew words a shortfall as kstatus does.
func tooFew(what string, have, want int64) Verdict {
	return New(v1alpha1.InProgress, "Less"+what, fmt.Sprintf("%s: %d/%d", what, have, want))
}

func correctService(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := specAndStatus(obj)
	hasAddress := slices.ContainsFunc(status.child("loadBalancer").list("ingress"), func(ingress node) bool {
		return ingress.text("ip") != "" || ingress.text("hostname") != ""
	})
	if spec.text("type") == string(corev1.ServiceTypeLoadBalancer) && !hasAddress {
		return New(v1alpha1.InProgress, v1alpha1.ReasonNoAddress, "the load balancer has no address yet")
	}
	return plain
}

func correctClaim(obj *unstructured.Unstructured, plain Verdict) Verdict {
	if _, status := specAndStatus(obj); status.text("phase") == string(corev1.ClaimLost) {
		return New(v1alpha1.Failed, v1alpha1.ReasonClaimLost, "the claim has lost its volume")
	}
	return plain
}

func correctAutoscaler(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := specAndStatus(obj)
	for _, c := range []node{status.condition("AbleToScale"), status.condition("ScalingActive")} {
		// ScalingDisabled means that the target was scaled to zero on purpose.
		if c.isFalse() && c.text("reason") != "ScalingDisabled" {
			since := cmp.Or(c.time("lastTransitionTime"), obj.GetCreationTimestamp().Time)
			return c.explains(v1alpha1.InProgress).until(since.Add(autoscalerPatience), v1alpha1.Failed)
		}
	}
	return plain
}

func correctAPIService(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := specAndStatus(obj)
	switch available := status.condition("Available"); {
	case available == nil:
		return noStatus()
	case !available.isTrue():
		return available.explains(v1alpha1.InProgress)
	default:
		return plain
	}
}

func noStatus() Verdict {
	return New(v1alpha1.InProgress, v1alpha1.ReasonNoStatus, "its controller has not reported on it yet")
}
