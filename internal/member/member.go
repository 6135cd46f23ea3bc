// Package member holds what is kept of an object: its verdict, and the few
// annotations that a group's entry depends on.
package member

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

const sourceHashLength = 7

// State is all that a group needs to know of one member. It is comparable.
type State struct {
	health.Verdict
	// Exists is whether the object was seen. The fields below need that.
	Exists bool
	// Ignored leaves the member out of the roll-up.
	Ignored bool
	// MutationIgnored means that appliers skip the member on purpose.
	MutationIgnored bool
	Inventory       string
	SourceHash      string
	// Subject is set if there may be a deeper cause than the verdict gives, and
	// CausePending while what would show it is still being listed.
	Subject      cause.Subject
	CausePending bool
	// Deleted is whether an absent Job was seen to go, so that Expires is known.
	Deleted bool
}

// Of judges an object: a whole one, or the metadata of one that has no status.
func Of(obj metav1.Object, judge health.Judge) State {
	whole, isWhole := obj.(*unstructured.Unstructured)
	if !isWhole {
		return Seen(obj, health.OfMetadata(obj))
	}
	verdict, _ := judge.Verdict(whole)
	state := Seen(obj, verdict)
	// Pods explain nothing while their controller is told to rest, or has not seen the spec.
	resting := []string{v1alpha1.ReasonPaused, v1alpha1.ReasonSuspended, v1alpha1.ReasonGenerationNotObserved, v1alpha1.ReasonClaimLost}
	if (verdict.Status == v1alpha1.InProgress || verdict.Status == v1alpha1.Failed) && !slices.Contains(resting, verdict.Reason) {
		state.Subject = cause.SubjectOf(whole)
	}
	return state
}

// Explain puts the deepest cause, if one was found, in place of the plain one.
func (s *State) Explain(found cause.Cause) {
	if s.Subject.Kind == "Job" && s.Status == v1alpha1.Failed {
		// The Job's own reason says why it gave up, and its Pods say on what.
		if found.Reason != v1alpha1.ReasonContainerFailed {
			found.Message = text.Join(", ", found.Reason, found.Message)
		}
		found.Reason = s.Reason
	}
	s.Verdict = s.Because(found)
}

// Seen is the state of an object that exists.
func Seen(obj metav1.Object, verdict health.Verdict) State {
	annotations := obj.GetAnnotations()
	token := annotations[v1alpha1.AnnotationSourceToken]
	return State{
		Verdict:         verdict,
		Exists:          true,
		Ignored:         annotations[v1alpha1.AnnotationIgnore] == "true",
		MutationIgnored: annotations[v1alpha1.AnnotationMutation] == v1alpha1.MutationIgnore,
		Inventory:       text.Line(annotations[v1alpha1.AnnotationOwningInventory], health.MaxMessage),
		SourceHash:      text.Line(strings.ToValidUTF8(token[:min(len(token), sourceHashLength)], ""), sourceHashLength),
	}
}

// Unseen is the state of a member that is absent or out of sight.
func Unseen(status v1alpha1.Status, reason, message string) State {
	return State{Verdict: health.New(status, reason, message)}
}

// Absent is the state of a member that is known not to exist.
func Absent(key resourcemap.GKNN) State {
	if key.Namespace == "" {
		return Unseen(v1alpha1.NotFound, v1alpha1.ReasonNotFound, "does not exist")
	}
	if len(content.IsDNS1123Label(key.Namespace)) > 0 {
		return Unseen(v1alpha1.NotFound, v1alpha1.ReasonInvalidReference,
			fmt.Sprintf("%q cannot be a namespace; use lower-case letters, digits and '-'", key.Namespace))
	}
	if strings.TrimSpace(key.Name) != key.Name {
		return Unseen(v1alpha1.NotFound, v1alpha1.ReasonInvalidReference, fmt.Sprintf("remove the spaces around the name %q", key.Name))
	}
	return Unseen(v1alpha1.NotFound, v1alpha1.ReasonNotFound, "does not exist in namespace "+key.Namespace)
}

// Listing is the state of a member whose kind is being listed.
func Listing(resource schema.GroupResource) State {
	return Unseen(v1alpha1.Unknown, v1alpha1.ReasonSyncing, fmt.Sprintf("the listing of %s has not finished", resource))
}

// Unwatched is the state of a member whose kind cannot be watched.
func Unwatched(resource schema.GroupResource, err error) State {
	reason, message := v1alpha1.ReasonWatchFailed, fmt.Sprintf("cannot watch %s: %v", resource, err)
	switch {
	case apierrors.IsForbidden(err):
		reason, message = v1alpha1.ReasonForbidden, fmt.Sprintf("the operator needs list and watch on %s: %v", resource, err)
	case apierrors.IsServiceUnavailable(err):
		reason = v1alpha1.ReasonAPIUnavailable
	}
	return Unseen(v1alpha1.Unknown, reason, message)
}

// Syncing reports whether the member's kind is still being listed.
func (s State) Syncing() bool { return !s.Exists && s.Reason == v1alpha1.ReasonSyncing }

// Member is one item of a group's spec, resolved and looked up.
type Member struct {
	// Key is the item's canonical spelling, as far as it could be resolved.
	Key resourcemap.GKNN
	State
}
