package health

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// withGrace dates a failure that a convention or a rule has found, which gives it the grace period. Only a run that has ended is final.
func withGrace(obj *unstructured.Unstructured, verdict Verdict) Verdict {
	if verdict.timed != nil || verdict.Status != v1alpha1.Failed && verdict.Status != v1alpha1.InProgress {
		return verdict
	}
	if s := subjectOf(obj, Traits{}); verdict.Status == v1alpha1.Failed && s.lifecycle() != longRunning && s.hasEnded() {
		verdict.IsFinal = true
		return verdict
	}
	// With no status subresource, each report is a new generation and a write like any other.
	verdict.Attempt = Attempt{IsUnannounced: true}
	if !wiring.LastWrite(obj, "status").IsZero() {
		verdict.Attempt.ID = fmt.Sprintf("generation %d;", obj.GetGeneration())
	}
	if verdict.Status == v1alpha1.Failed {
		// A write after the report may be the fix.
		verdict.Since = cmp.Or(instant.Latest(LastReport(obj), wiring.LastChange(obj)), obj.GetCreationTimestamp().Time).UTC()
	}
	return verdict
}

// LastReport is when an object's status last changed, or zero. It prefers a custom resource's conditions, since its status may also hold a heartbeat.
func LastReport(obj *unstructured.Unstructured) (last time.Time) {
	for _, c := range fields.Map(obj.Object).Child("status").List("conditions") {
		last = instant.Latest(last, c.Time("lastTransitionTime"))
	}
	if apigroup.MayBeCustom(obj.GroupVersionKind().Group) {
		return cmp.Or(last, wiring.LastWrite(obj, "status"))
	}
	return cmp.Or(wiring.LastWrite(obj, "status"), last)
}
