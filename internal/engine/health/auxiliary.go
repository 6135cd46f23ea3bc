package health

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

// IsAuxiliary reports whether a kind only scales or guards workloads, so that an application runs on when it is broken.
func IsAuxiliary(kind schema.GroupKind) bool {
	return slices.Contains([]schema.GroupKind{
		{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"},
		{Group: "autoscaling.k8s.io", Kind: "VerticalPodAutoscaler"},
		{Group: "keda.sh", Kind: "ScaledObject"},
		{Group: "keda.sh", Kind: "ScaledJob"},
		{Group: "policy", Kind: "PodDisruptionBudget"},
	}, kind)
}

// faultSince is when the last of an object's conditions turned false. KEDA dates no condition, so there it is the object's creation.
func (o object) faultSince() time.Time {
	since := o.created()
	for _, c := range o.status.List("conditions") {
		if c.IsFalse() {
			since = instant.Latest(since, transitionTime(c))
		}
	}
	return since.UTC()
}
