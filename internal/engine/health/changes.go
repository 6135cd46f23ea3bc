package health

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// This file dates a custom resource's spec and its status, since many have no observedGeneration, or advance it only on success.

const (
	// answerLag is how long a controller that tracks no generation gets to report on a new spec.
	answerLag = 10 * time.Second
	// AnswerPeriod is how long after a change to the spec a write to the status is taken for the answer, and not for a heartbeat.
	AnswerPeriod = time.Minute
)

// SpecChanged is when a custom resource's spec last changed, or else when the resource was created.
func SpecChanged(obj *unstructured.Unstructured) time.Time {
	changed := obj.GetCreationTimestamp().Time
	if obj.GetGeneration() <= 1 {
		return changed
	}
	for _, entry := range writesOf(obj) {
		owned := entry.Child("fieldsV1")
		// With no status subresource, a controller that owns some of the spec writes it with each report.
		ownsSpec := owned == nil || (owned["f:spec"] != nil && owned["f:status"] == nil)
		if ownsSpec && entry.Text("subresource") == "" {
			changed = instant.Latest(changed, entry.Time("time"))
		}
	}
	return changed
}

// statusWritten is when an object's status was last written, through a subresource or not, or zero.
func statusWritten(obj *unstructured.Unstructured) (written time.Time) {
	for _, entry := range writesOf(obj) {
		if entry.Text("subresource") == "status" || entry.Child("fieldsV1")["f:status"] != nil {
			written = instant.Latest(written, entry.Time("time"))
		}
	}
	return written
}

func writesOf(obj *unstructured.Unstructured) []fields.Map {
	return fields.Map(obj.Object).Child("metadata").List("managedFields")
}

// LastReport is when an object's status last changed, or zero.
// It prefers a custom resource's conditions, since its status may also hold a heartbeat.
func LastReport(obj *unstructured.Unstructured) time.Time {
	var transition time.Time
	for _, c := range objectOf(obj).status.List("conditions") {
		transition = instant.Latest(transition, transitionTime(c))
	}
	if !apigroup.MayBeCustom(obj.GroupVersionKind().Group) {
		return cmp.Or(wiring.LastWrite(obj, "status"), transition)
	}
	written := statusWritten(obj)
	if obj.GetGeneration() > 1 && written.Before(SpecChanged(obj).Add(AnswerPeriod)) {
		return instant.Latest(transition, written)
	}
	return cmp.Or(transition, written)
}

// isLeftOver reports whether a condition has not changed since the spec did.
func (s subject) isLeftOver(c condition) bool {
	changed := transitionTime(c.Map)
	return !changed.IsZero() && changed.Before(s.specChanged)
}

// awaitingAnswer holds back a Current verdict while the spec is newer than a status that does not say which spec it is about.
func (s subject) awaitingAnswer(o object, current Verdict) Verdict {
	tracksGeneration := func(part fields.Map) bool { return part.Count("observedGeneration") > 0 }
	// The server may date a status that comes with the object a second before the object itself.
	if s.generation <= 1 || len(o.status) == 0 {
		return current
	}
	if tracksGeneration(o.status) || slices.ContainsFunc(o.status.List("conditions"), tracksGeneration) {
		return current
	}
	if answered := statusWritten(o.Unstructured); answered.IsZero() || !answered.Before(s.specChanged) {
		return current
	}
	waiting := InProgress(v1alpha1.ReasonGenerationNotObserved, "its spec has changed, and its controller has not reported since")
	waiting.IsBehind = true
	return waiting.until(s.specChanged.Add(answerLag), v1alpha1.Current)
}
