package health

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// correction fixes kstatus's verdict on one of Kubernetes's own kinds.
type correction func(obj *unstructured.Unstructured, plain Verdict) Verdict

var corrections = map[string]correction{
	"Job.batch":                           correctJob,
	"Pod":                                 correctPod,
	"Deployment.apps":                     correctDeployment,
	"ReplicaSet.apps":                     correctDeployment,
	"StatefulSet.apps":                    correctStatefulSet,
	"DaemonSet.apps":                      correctDaemonSet,
	"ReplicationController":               correctReplicationController,
	"PodDisruptionBudget.policy":          correctBudget,
	"Service":                             correctService,
	"PersistentVolumeClaim":               correctClaim,
	"HorizontalPodAutoscaler.autoscaling": correctAutoscaler,
	"APIService.apiregistration.k8s.io":   correctAPIService,
}

func correctPod(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := fields.SpecAndStatus(obj.Object)
	switch {
	case status.Text("phase") == string(corev1.PodFailed):
		return Final(v1alpha1.ReasonContainerFailed, "the Pod has failed")
	case plain.IsFinal:
		// kstatus gives up at the second crash, or after 15 s without a node. Both often heal.
		return InProgress(plain.Reason, plain.Message)
	default:
		return plain
	}
}

func correctDeployment(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := fields.SpecAndStatus(obj.Object)
	paused := spec.Text("paused") == "true"
	switch progressing := status.Condition("Progressing"); {
	case plain.Status == v1alpha1.Unknown:
		return plain
	case progressing.IsFalse() && progressing.Text("reason") == v1alpha1.ReasonReplicaSetCreateError:
		// The controller sets this and nothing else, so the rest of the status is about the previous spec.
		return InProgress(v1alpha1.ReasonReplicaSetCreateError, workload.Normalize(progressing.Text("message")))
	case plain.Reason == v1alpha1.ReasonGenerationNotObserved:
		return plain
	case paused && plain.Reason == "ReplicaSetNotAvailable" && status.Condition("Available").IsTrue():
		// Every count is right. Pausing has only overwritten the condition that says the rollout is complete.
		return Current()
	case paused && plain.Status == v1alpha1.InProgress:
		return InProgress(v1alpha1.ReasonPaused, "the rollout is paused; "+plain.Message)
	default:
		return plain
	}
}

func onDelete(spec fields.Map) bool { return spec.Child("updateStrategy").Text("type") == "OnDelete" }

func correctStatefulSet(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := fields.SpecAndStatus(obj.Object)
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
	spec, status := fields.SpecAndStatus(obj.Object)
	if !onDelete(spec) || plain.Reason != "LessUpdated" {
		return plain
	}
	if available, want := status.Count("numberAvailable"), status.Count("desiredNumberScheduled"); available < want {
		return tooFew("Available", available, want)
	}
	return Current()
}

// correctReplicationController judges it as kstatus does a ReplicaSet.
func correctReplicationController(obj *unstructured.Unstructured, _ Verdict) Verdict {
	like := &unstructured.Unstructured{Object: maps.Clone(obj.Object)}
	like.SetAPIVersion("apps/v1")
	like.SetKind("ReplicaSet")
	return correctDeployment(like, Kstatus(like))
}

func correctBudget(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := fields.SpecAndStatus(obj.Object)
	switch allowed := status.Condition("DisruptionAllowed"); {
	// The other reason, InsufficientPods, is a budget doing its job.
	case allowed.Text("reason") != "SyncFailed":
		return plain
	// Over the Pods of a Job, or of anything else with no replica count, a budget stays so and allows no disruption.
	case strings.Contains(allowed.Text("message"), "does not implement the scale subresource"), strings.Contains(allowed.Text("message"), "found no controllers for pod"):
		return Current()
	default:
		return ofCondition(allowed, v1alpha1.InProgress)
	}
}

// tooFew reports missing replicas in kstatus's wording.
func tooFew(what string, have, want int64) Verdict {
	return InProgress("Less"+what, fmt.Sprintf("%s: %d/%d", what, have, want))
}

func correctService(obj *unstructured.Unstructured, plain Verdict) Verdict {
	spec, status := fields.SpecAndStatus(obj.Object)
	hasAddress := slices.ContainsFunc(status.Child("loadBalancer").List("ingress"), func(ingress fields.Map) bool {
		return ingress.Text("ip") != "" || ingress.Text("hostname") != ""
	})
	if spec.Text("type") == string(corev1.ServiceTypeLoadBalancer) && !hasAddress {
		return InProgress(v1alpha1.ReasonNoAddress, "the load balancer has no address yet")
	}
	return plain
}

// resizeLag is how long a resizer gets to pick up a claim that has been enlarged.
const resizeLag = 10 * time.Second

func correctClaim(obj *unstructured.Unstructured, plain Verdict) Verdict {
	switch spec, status := fields.SpecAndStatus(obj.Object); {
	case status.Text("phase") == string(corev1.ClaimLost):
		return Final(v1alpha1.ReasonClaimLost, "the claim has lost its volume")
	case plain.Status == v1alpha1.Current && wiring.ResizeIsDue(spec, status):
		waiting := InProgress(v1alpha1.ReasonResizeNotStarted, "its resize has not begun yet")
		return waiting.until(wiring.LastChange(obj).Add(resizeLag), v1alpha1.Current)
	default:
		return plain
	}
}

func correctAutoscaler(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := fields.SpecAndStatus(obj.Object)
	// autoscaling/v1 has no conditions, but is read only from a file.
	if plain.Status == v1alpha1.Current && status["conditions"] == nil && obj.GetAPIVersion() != "autoscaling/v1" {
		return noStatus()
	}
	for _, c := range []fields.Map{status.Condition("AbleToScale"), status.Condition("ScalingActive")} {
		// ScalingDisabled means that the target was scaled to zero on purpose.
		if c.IsFalse() && c.Text("reason") != "ScalingDisabled" {
			return ofCondition(c, v1alpha1.InProgress)
		}
	}
	return plain
}

func correctAPIService(obj *unstructured.Unstructured, plain Verdict) Verdict {
	_, status := fields.SpecAndStatus(obj.Object)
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
	return InProgress(v1alpha1.ReasonNoStatus, "its controller has not reported on it yet")
}
