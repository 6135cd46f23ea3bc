package member

import (
	"cmp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/warning"
)

const sourceHashLength = 7

// Of judges an object: a whole one, or the metadata of one that has no status.
func Of(obj metav1.Object, judge health.Judge) State {
	whole, isWhole := obj.(*unstructured.Unstructured)
	if !isWhole {
		return Seen(obj, health.OfMetadata(obj))
	}
	verdict, _ := judge.Verdict(whole)
	state := Seen(obj, verdict)
	state.Changed = lastChange(whole)
	facts := Facts{Wiring: warning.WiringOf(whole)}
	if subject := cause.SubjectOf(whole); mayHaveCause(whole, subject, verdict) || facts.Wiring.LastRunInDoubt {
		facts.Subject = subject
	}
	if facts.Subject != nil || !facts.Wiring.Empty() {
		state.Facts = &facts
	}
	return state
}

func mayHaveCause(obj *unstructured.Unstructured, subject *cause.Subject, verdict health.Verdict) bool {
	switch {
	case verdict.Status == v1alpha1.Current:
		// It may only seem so.
		return subject.IsWorkload() && !subject.IsJob()
	case verdict.Status != v1alpha1.InProgress && verdict.Status != v1alpha1.Failed:
		return false
	case Resting(verdict) || verdict.Reason == v1alpha1.ReasonGenerationNotObserved || verdict.Reason == v1alpha1.ReasonClaimLost:
		// Pods explain nothing while their controller is told to rest, or has not seen the spec.
		return false
	default:
		return subject.IsWorkload() || subject.IsClaim() || isCustom(obj) && obj.GetNamespace() != ""
	}
}

func isCustom(obj *unstructured.Unstructured) bool {
	return apigroup.MayBeCustom(obj.GroupVersionKind().Group)
}

// Resting reports whether someone has told an object not to go on.
func Resting(verdict health.Verdict) bool {
	return verdict.Reason == v1alpha1.ReasonPaused || verdict.Reason == v1alpha1.ReasonSuspended
}

// lastChange prefers a custom resource's conditions, since its status may also hold a heartbeat.
func lastChange(obj *unstructured.Unstructured) (last time.Time) {
	if isCustom(obj) {
		for _, c := range node.Node(obj.Object).Child("status").List("conditions") {
			last = instant.Latest(last, c.Time("lastTransitionTime"))
		}
	}
	return cmp.Or(last, cause.LastWrite(obj, "status"))
}

// Seen is the state of an object that exists.
func Seen(obj metav1.Object, verdict health.Verdict) State {
	annotations := obj.GetAnnotations()
	token := annotations[v1alpha1.AnnotationSourceToken]
	return State{
		Verdict:         verdict,
		Exists:          true,
		Ignored:         annotations[v1alpha1.AnnotationIgnore] == "true",
		SkippedBy:       skippedBy(annotations),
		MutationIgnored: annotations[v1alpha1.AnnotationMutation] == v1alpha1.MutationIgnore,
		HelmNamespace:   text.Line(annotations["meta.helm.sh/release-namespace"], health.MaxReason),
		FluxNamespace:   obj.GetLabels()["helm.toolkit.fluxcd.io/namespace"],
		FailAfter:       text.Line(annotations[v1alpha1.AnnotationFailAfter], health.MaxReason),
		MinUptime:       text.Line(annotations[v1alpha1.AnnotationMinUptime], health.MaxReason),
		Inventory:       text.Line(annotations[v1alpha1.AnnotationOwningInventory], health.MaxMessage),
		SourceHash:      text.Line(strings.ToValidUTF8(token[:min(len(token), sourceHashLength)], ""), sourceHashLength),
	}
}
