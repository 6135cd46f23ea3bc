package member

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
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
		writes := wiring.WritesOf(obj)
		if keys := wiring.KeysOf(writes); keys != nil {
			state.Facts = &Facts{Wiring: keys}
		}
		state.Changed = obj.GetCreationTimestamp().Time
		for _, write := range writes {
			state.Changed = instant.Latest(state.Changed, write.At)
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
	isWorkload := workload.LifetimeOf(kind) != workload.Unknown
	if isWorkload || workload.HasTemplate(full) {
		facts.Workload = workload.Of(full)
	}
	switch {
	case isWorkload, judge.KstatusOnly, judge.Reporter != nil:
	case apigroup.MayBeCustom(kind.Group):
		state.Custom = customOf(full)
		if verdict.IsUnready() {
			facts.Names = namesIn(full, verdict.Message)
		}
	case state.Changed.IsZero():
		state.Changed = instant.Latest(obj.GetCreationTimestamp().Time, wiring.LastChange(full))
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
		KeptBy:          KeptBy(obj),
		MutationIgnored: annotations[v1alpha1.AnnotationMutation] == v1alpha1.MutationIgnore,
		Consent:         consentOf(obj, annotations),
		FailAfter:       text.Line(annotations[v1alpha1.AnnotationFailAfter], health.MaxReason),
		MinUptime:       text.Line(annotations[v1alpha1.AnnotationMinUptime], health.MaxReason),
		IgnoreWarnings:  text.Line(annotations[v1alpha1.AnnotationIgnoreWarnings], health.MaxMessage),
		SourceHash:      text.Line(strings.ToValidUTF8(token[:min(len(token), sourceHashLength)], ""), sourceHashLength),
	}
}
