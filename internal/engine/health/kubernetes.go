package health

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// corrections fix kstatus's verdict on Kubernetes's own kinds.
var corrections = map[string]struct {
	correct func(o object, plain Verdict) Verdict
	doc     string
}{
	"Job.batch":       {correctJob, "InProgress until it is Complete or Failed, also while it is suspended."},
	"Pod":             {correctPod, "Failed in the phase Failed. A crash, or the lack of a node, does not fail it at once."},
	"Deployment.apps": {correctDeployment, "InProgress if it is paused during a rollout, and Current if it is paused after one."},
	"ReplicaSet.apps": {correctDeployment, ""},
	"StatefulSet.apps": {
		correctStatefulSet, "InProgress within its `minReadySeconds`, and under `OnDelete` while Pods are not ready.",
	},
	"DaemonSet.apps":        {correctDaemonSet, "Current under `OnDelete` if its Pods are all available, though outdated."},
	"ReplicationController": {correctReplicationController, "InProgress while Pods are not ready."},
	"PodDisruptionBudget.policy": {
		correctBudget, "InProgress if its status cannot be computed, unless its Pods have no replica count, as a Job's do.",
	},
	"Service":               {correctService, "InProgress while a LoadBalancer has no address."},
	"PersistentVolumeClaim": {correctClaim, "Failed in the phase Lost."},
	"HorizontalPodAutoscaler.autoscaling": {
		correctAutoscaler, "InProgress until it is reconciled, and while it cannot scale or read metrics, unless its target is at zero.",
	},
	"APIService.apiregistration.k8s.io": {correctAPIService, "InProgress while it is not Available."},
}

func correctPod(o object, plain Verdict) Verdict {
	switch {
	case o.status.Text("phase") == string(corev1.PodFailed):
		return Final(v1alpha1.ReasonContainerFailed, "the Pod has failed")
	case plain.IsFinal:
		// kstatus gives up at the second crash, or after 15 s without a node. Both often heal.
		return InProgress(plain.Reason, plain.Message)
	default:
		return plain
	}
}

func correctDeployment(o object, plain Verdict) Verdict {
	paused := o.spec.Text("paused") == "true"
	switch progressing := o.status.Condition("Progressing"); {
	case plain.Status == v1alpha1.Unknown:
		return plain
	case progressing.IsFalse() && progressing.Text("reason") == v1alpha1.ReasonReplicaSetCreateError:
		// The controller sets this and nothing else, so the rest of the status is about the previous spec.
		return InProgress(v1alpha1.ReasonReplicaSetCreateError, workload.Normalize(progressing.Text("message")))
	case plain.Reason == v1alpha1.ReasonGenerationNotObserved:
		return plain
	case paused && plain.Reason == "ReplicaSetNotAvailable" && o.status.Condition("Available").IsTrue():
		// Every count is right. Pausing has only overwritten the condition that says the rollout is complete.
		return Current()
	case paused && plain.Status == v1alpha1.InProgress:
		return InProgress(v1alpha1.ReasonPaused, "the rollout is paused; "+plain.Message)
	default:
		return plain
	}
}

func updatesOnDelete(spec fields.Map) bool {
	return spec.Child("updateStrategy").Text("type") == "OnDelete"
}

func correctStatefulSet(o object, plain Verdict) Verdict {
	if plain.Status != v1alpha1.Current {
		return plain
	}
	want, set := o.spec.Number("replicas")
	if !set {
		want = 1
	}
	if ready := o.status.Count("readyReplicas"); updatesOnDelete(o.spec) && ready < want {
		return TooFew("Ready", ready, want)
	}
	if available := o.status.Count("availableReplicas"); o.spec.Count("minReadySeconds") > 0 && available < want {
		return TooFew("Available", available, want)
	}
	return plain
}

func correctDaemonSet(o object, plain Verdict) Verdict {
	if !updatesOnDelete(o.spec) || plain.Reason != "LessUpdated" {
		return plain
	}
	if available, want := o.status.Count("numberAvailable"), o.status.Count("desiredNumberScheduled"); available < want {
		return TooFew("Available", available, want)
	}
	return Current()
}

// correctReplicationController goes by kstatus's rules for a ReplicaSet.
func correctReplicationController(o object, _ Verdict) Verdict {
	like := o.with(fields.Map{"apiVersion": "apps/v1", "kind": "ReplicaSet"})
	return correctDeployment(like, Kstatus(like.Unstructured))
}

func correctBudget(o object, plain Verdict) Verdict {
	switch allowed := o.status.Condition("DisruptionAllowed"); {
	// The other reason, InsufficientPods, is a budget doing its job.
	case allowed.Text("reason") != "SyncFailed":
		return plain
	// Over the Pods of a Job, or of anything else with no replica count, a budget stays so and allows no disruption.
	case strings.Contains(allowed.Text("message"), "does not implement the scale subresource"),
		strings.Contains(allowed.Text("message"), "found no controllers for pod"):
		return Current()
	default:
		return ofCondition(allowed, v1alpha1.InProgress)
	}
}

// TooFew reports missing replicas in kstatus's wording.
func TooFew(what string, have, want int64) Verdict {
	return InProgress("Less"+what, fmt.Sprintf("%s: %d/%d", what, have, want))
}

func correctService(o object, plain Verdict) Verdict {
	hasAddress := slices.ContainsFunc(o.status.Child("loadBalancer").List("ingress"), func(ingress fields.Map) bool {
		return ingress.Text("ip") != "" || ingress.Text("hostname") != ""
	})
	if o.spec.Text("type") == string(corev1.ServiceTypeLoadBalancer) && !hasAddress {
		return InProgress(v1alpha1.ReasonNoAddress, "the load balancer has no address yet")
	}
	return plain
}

// resizeLag is how long a resizer gets to pick up a claim that has been enlarged.
const resizeLag = 10 * time.Second

func correctClaim(o object, plain Verdict) Verdict {
	switch {
	case o.status.Text("phase") == string(corev1.ClaimLost):
		return Final(v1alpha1.ReasonClaimLost, "the claim has lost its volume")
	case plain.Status == v1alpha1.Current && wiring.ResizeIsDue(o.spec, o.status):
		waiting := InProgress(v1alpha1.ReasonResizeNotStarted, "its resize has not begun yet")
		return waiting.until(wiring.LastChange(o.Unstructured).Add(resizeLag), v1alpha1.Current)
	default:
		return plain
	}
}

func correctAutoscaler(o object, plain Verdict) Verdict {
	// autoscaling/v1 has no conditions, but is read only from a file.
	if plain.Status == v1alpha1.Current && o.status["conditions"] == nil && o.GetAPIVersion() != "autoscaling/v1" {
		return noStatus()
	}
	for _, c := range []fields.Map{o.status.Condition("AbleToScale"), o.status.Condition("ScalingActive")} {
		// ScalingDisabled means that the target was scaled to zero on purpose.
		if c.IsFalse() && c.Text("reason") != "ScalingDisabled" {
			return ofCondition(c, v1alpha1.InProgress)
		}
	}
	return plain
}

func correctAPIService(o object, plain Verdict) Verdict {
	switch available := o.status.Condition("Available"); {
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
