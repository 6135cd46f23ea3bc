package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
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
	case "ReplicationController":
		return correctReplicationController
	case "PodDisruptionBudget.policy":
		return correctBudget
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

func specAndStatus(obj *unstructured.Unstructured) (spec, status node.Node) {
	return node.Node(obj.Object).Child("spec"), node.Node(obj.Object).Child("status")
}

func correctPod(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := specAndStatus(obj)
	if status.Text("phase") == string(corev1.PodFailed) {
		plain = New(v1alpha1.Failed, v1alpha1.ReasonContainerFailed, "the Pod has failed")
	} else if plain.Status == v1alpha1.Failed || plain.Later == v1alpha1.Failed {
		// kstatus gives up at the second crash, or after 15 s without a node. Both often heal.
		plain = New(v1alpha1.InProgress, plain.Reason, plain.Message)
	}
	var pod corev1.Pod
	if plain.Status == v1alpha1.Current || plain.Status == v1alpha1.Unknown || runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &pod) != nil {
		return plain
	}
	return plain.Because(cause.OfPod(&pod))
}

func correctDeployment(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := specAndStatus(obj)
	paused := spec.Text("paused") == "true"
	switch failure, progressing := status.Condition("ReplicaFailure"), status.Condition("Progressing"); {
	case progressing.IsFalse() && progressing.Text("reason") == v1alpha1.ReasonReplicaSetCreateError && plain.Status != v1alpha1.Unknown:
		// The controller sets this and nothing else, so the rest of the status is of the spec before.
		return New(v1alpha1.InProgress, "", "").Because(cause.OfRefusal(v1alpha1.ReasonReplicaSetCreateError, progressing.Text("message")))
	case plain.Status == v1alpha1.Current || plain.Status == v1alpha1.Unknown || plain.Reason == v1alpha1.ReasonGenerationNotObserved:
		return plain
	case paused && plain.Reason == "ReplicaSetNotAvailable" && status.Condition("Available").IsTrue():
		// Every count is right. Pausing has only wiped the note that the rollout ended.
		return New(v1alpha1.Current, "", "")
	case paused && plain.Status == v1alpha1.InProgress:
		return New(v1alpha1.InProgress, v1alpha1.ReasonPaused, "the rollout is paused; "+plain.Message)
	case failure.IsTrue():
		return plain.Because(cause.OfRefusal(cmp.Or(failure.Text("reason"), "ReplicaFailure"), failure.Text("message")))
	default:
		return plain
	}
}

func onDelete(spec node.Node) bool { return spec.Child("updateStrategy").Text("type") == "OnDelete" }

func correctStatefulSet(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := specAndStatus(obj)
	want, set := spec.Number("replicas")
	if !set {
		want = 1
	}
	if ready := status.Count("readyReplicas"); plain.Status == v1alpha1.Current && onDelete(spec) && ready < want {
		return tooFew("Ready", ready, want)
	}
	if available := status.Count("availableReplicas"); plain.Status == v1alpha1.Current && spec.Count("minReadySeconds") > 0 && available < want {
		return tooFew("Available", available, want)
	}
	return plain
}

func correctDaemonSet(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := specAndStatus(obj)
	if !onDelete(spec) || plain.Reason != "LessUpdated" {
		return plain
	}
	if available, want := status.Count("numberAvailable"), status.Count("desiredNumberScheduled"); available < want {
		return tooFew("Available", available, want)
	}
	return New(v1alpha1.Current, "", "")
}

// correctReplicationController judges it as kstatus does a ReplicaSet.
func correctReplicationController(obj *unstructured.Unstructured, _ Verdict) Verdict {
	like := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
	like.SetAPIVersion("apps/v1")
	like.SetKind("ReplicaSet")
	return correctDeployment(like, Kstatus(like))
}

func correctBudget(obj *unstructured.Unstructured, plain Verdict) Verdict {
	// The other reason, InsufficientPods, is a budget doing its job.
	if _, status := specAndStatus(obj); status.Condition("DisruptionAllowed").Text("reason") == "SyncFailed" {
		return ofCondition(status.Condition("DisruptionAllowed"), v1alpha1.InProgress)
	}
	return plain
}

// tooFew words a shortfall as kstatus does.
func tooFew(what string, have, want int64) Verdict {
	return New(v1alpha1.InProgress, "Less"+what, fmt.Sprintf("%s: %d/%d", what, have, want))
}

func correctService(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := specAndStatus(obj)
	hasAddress := slices.ContainsFunc(status.Child("loadBalancer").List("ingress"), func(ingress node.Node) bool {
		return ingress.Text("ip") != "" || ingress.Text("hostname") != ""
	})
	if spec.Text("type") == string(corev1.ServiceTypeLoadBalancer) && !hasAddress {
		return New(v1alpha1.InProgress, v1alpha1.ReasonNoAddress, "the load balancer has no address yet")
	}
	return plain
}

func correctClaim(obj *unstructured.Unstructured, plain Verdict) Verdict {
	if _, status := specAndStatus(obj); status.Text("phase") == string(corev1.ClaimLost) {
		return New(v1alpha1.Failed, v1alpha1.ReasonClaimLost, "the claim has lost its volume")
	}
	return plain
}

func correctAutoscaler(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := specAndStatus(obj)
	// autoscaling/v1 has no conditions, but is read only from a file.
	if plain.Status == v1alpha1.Current && status["conditions"] == nil && obj.GetAPIVersion() != "autoscaling/v1" {
		return noStatus()
	}
	for _, c := range []node.Node{status.Condition("AbleToScale"), status.Condition("ScalingActive")} {
		// ScalingDisabled means that the target was scaled to zero on purpose.
		if c.IsFalse() && c.Text("reason") != "ScalingDisabled" {
			since := cmp.Or(c.Time("lastTransitionTime"), obj.GetCreationTimestamp().Time)
			return ofCondition(c, v1alpha1.InProgress).until(since.Add(autoscalerPatience), v1alpha1.Failed)
		}
	}
	return plain
}

func correctAPIService(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := specAndStatus(obj)
	switch available := status.Condition("Available"); {
	case available == nil:
		return noStatus()
	case !available.IsTrue():
		return ofCondition(available, v1alpha1.InProgress)
	default:
		return plain
	}
}

func noStatus() Verdict {
	return New(v1alpha1.InProgress, v1alpha1.ReasonNoStatus, "its controller has not reported on it yet")
}
