package wiring

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
)

// Autoscaler is a HorizontalPodAutoscaler, or a KEDA ScaledObject.
type Autoscaler struct {
	// Target has no namespace.
	Target identity.GKNN
	// Utilization has the requests that its metrics are relative to. An empty container stands for all.
	Utilization []Unrequested
	// MetricsAPIs are the API groups that serve its metrics. KEDA brings its own, and so has none.
	MetricsAPIs []string
	// MayScaleToZero is also set for one that another controller owns, such as KEDA.
	MayScaleToZero bool
	// Active is whether its status shows that it has found its target, and its metrics.
	Active bool
}

func autoscalerOf(obj *unstructured.Unstructured) *Autoscaler {
	spec, status := fields.SpecAndStatus(obj.Object)
	ref := spec.Child("scaleTargetRef")
	kind := identity.KindOf(cmp.Or(ref.Text("apiVersion"), "apps/v1"), cmp.Or(ref.Text("kind"), "Deployment"))
	least, limited := spec.Number("minReplicas")
	allowsZero := limited && least == 0
	a := &Autoscaler{
		Target:         identity.GKNN{GroupKind: kind, Name: ref.Text("name")},
		MayScaleToZero: allowsZero || len(obj.GetOwnerReferences()) > 0 || obj.GetKind() == "ScaledObject",
		Active:         status.Condition("ScalingActive").IsTrue() || status.Condition("Ready").IsTrue(),
	}
	if spec["targetCPUUtilizationPercentage"] != nil {
		a.Utilization = []Unrequested{{Resource: corev1.ResourceCPU}}
	}
	if obj.GetKind() != "ScaledObject" {
		a.MetricsAPIs = metricsAPIs(spec.List("metrics"))
	}
	for _, metric := range spec.List("metrics") {
		for _, source := range []fields.Map{metric.Child("resource"), metric.Child("containerResource")} {
			if source.Child("target").Text("type") == "Utilization" {
				a.Utilization = append(a.Utilization, Unrequested{source.Text("container"), corev1.ResourceName(source.Text("name"))})
			}
		}
	}
	return a
}

func metricsAPIs(metrics []fields.Map) (groups []string) {
	const resourceMetrics = "metrics.k8s.io"
	if len(metrics) == 0 {
		return []string{resourceMetrics} // The default is a utilization of cpu.
	}
	for _, metric := range metrics {
		switch metric.Text("type") {
		case "Pods", "Object":
			groups = append(groups, "custom.metrics.k8s.io")
		case "External":
			groups = append(groups, "external.metrics.k8s.io")
		default:
			groups = append(groups, resourceMetrics)
		}
	}
	return groups
}

// Budget is a PodDisruptionBudget.
type Budget struct {
	// Selector has only its plain labels, as LabelPairs writes them.
	Selector []string
	// Counted is whether its status shows that it has Pods.
	Counted bool
}
