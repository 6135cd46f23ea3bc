package health

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// withGrace dates a failure that a convention or a rule has found, which gives it the grace period. Only a run that has ended is final.
func withGrace(o object, verdict Verdict) Verdict {
	if verdict.timed != nil || !verdict.IsUnready() {
		return verdict
	}
	if s := subjectOf(o, Traits{}); verdict.Status == v1alpha1.Failed && s.lifecycle() != longRunning && s.hasEnded() {
		verdict.IsFinal = true
		return verdict
	}
	// With no status subresource, each report is a new generation and a write like any other.
	verdict.Attempt = Attempt{IsUnannounced: true}
	if !wiring.LastWrite(o.Unstructured, "status").IsZero() {
		verdict.Attempt.ID = fmt.Sprintf("generation %d;", o.GetGeneration())
	}
	if verdict.Status == v1alpha1.Failed {
		// A write after the report may be the fix.
		changed := instant.Latest(LastReport(o.Unstructured), wiring.LastChange(o.Unstructured))
		verdict.Since = cmp.Or(changed, o.created()).UTC()
	}
	return verdict
}

// LastReport is when an object's status last changed, or zero.
// It prefers a custom resource's conditions, since its status may also hold a heartbeat.
func LastReport(obj *unstructured.Unstructured) (last time.Time) {
	for _, c := range objectOf(obj).status.List("conditions") {
		last = instant.Latest(last, transitionTime(c))
	}
	if apigroup.MayBeCustom(obj.GroupVersionKind().Group) {
		return cmp.Or(last, wiring.LastWrite(obj, "status"))
	}
	return cmp.Or(wiring.LastWrite(obj, "status"), last)
}
