package member

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const sourceHashLength = 7

// Of judges an object: a full object, or the metadata of one that has no status.
func Of(obj metav1.Object, judge health.Judge) State {
	full, isFull := obj.(*unstructured.Unstructured)
	if !isFull {
		state := Existing(obj, health.OfMetadata(obj))
		if keys := wiring.KeysOf(wiring.WritesOf(obj)); keys != nil {
			state.Facts = &Facts{Wiring: keys}
		}
		return state
	}
	if verdict, refused := health.OverLimit(full); refused {
		return Existing(obj, verdict)
	}
	verdict, _ := judge.Verdict(full)
	state := Existing(obj, verdict)
	state.Changed = health.LastReport(full)
	facts := Facts{Wiring: wiring.Of(full)}
	kind := full.GroupVersionKind().GroupKind()
	mayOwnCause := apigroup.MayBeCustom(kind.Group) && verdict.Status != v1alpha1.Current
	if mayOwnCause || workload.LifetimeOf(kind) != workload.Unknown || workload.TemplatePart(full) != nil {
		facts.Workload = workload.Of(full)
	}
	if facts != (Facts{}) {
		state.Facts = &facts
	}
	return state
}

// Existing is the state of an object that exists.
func Existing(obj metav1.Object, verdict health.Verdict) State {
	annotations := obj.GetAnnotations()
	token := annotations[v1alpha1.AnnotationSourceToken]
	return State{
		Verdict:         verdict,
		Exists:          true,
		Ignored:         annotations[v1alpha1.AnnotationIgnore] == "true",
		SkippedBy:       skippedBy(annotations),
		MutationIgnored: annotations[v1alpha1.AnnotationMutation] == v1alpha1.MutationIgnore,
		Consent:         consentOf(obj, annotations),
		FailAfter:       text.Line(annotations[v1alpha1.AnnotationFailAfter], health.MaxReason),
		MinUptime:       text.Line(annotations[v1alpha1.AnnotationMinUptime], health.MaxReason),
		IgnoreWarnings:  text.Line(annotations[v1alpha1.AnnotationIgnoreWarnings], health.MaxMessage),
		SourceHash:      text.Line(strings.ToValidUTF8(token[:min(len(token), sourceHashLength)], ""), sourceHashLength),
	}
}
