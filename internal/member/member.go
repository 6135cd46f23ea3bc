// Package member holds what is kept of an object: its verdict, and the few
// annotations that a group's entry depends on.
package member

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/warning"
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
	// SkippedBy has the tools that it has asked to leave it out.
	SkippedBy Tool
	// MutationIgnored means that appliers skip the member on purpose.
	MutationIgnored bool
	Inventory       string
	SourceHash      string
	// ReleasedFrom has the namespaces of the Helm release and of the HelmRelease that it says it belongs to.
	ReleasedFrom [2]string
	// FailAfter and MinUptime are its annotations, as they were written.
	FailAfter, MinUptime string
	// WarningReason and WarningMessage are a subgroup's own warning.
	WarningReason, WarningMessage string
	// Removed is set on an absent Job that was seen to go.
	Removed *Removal

	Particulars
}

// Removal is how a Job went.
type Removal struct {
	// Last is its verdict, if its TTL removed it. Otherwise it is zero.
	Last health.Verdict
}

// Particulars are the parts of a state that few objects have in common.
type Particulars struct {
	// Facts is nil for an object that has no causes and no warnings to look for.
	Facts *Facts
	// Changed is when it last told of a change, for the workloads that may have been waiting for it.
	Changed time.Time
}

// Facts are what must be known of an object to judge it together with others. They must not be changed.
type Facts struct {
	// Subject is set if there may be a deeper cause than the verdict gives.
	Subject *cause.Subject
	Wiring  warning.Wiring
}

// Subject returns what to investigate, or nil.
func (s State) Subject() *cause.Subject {
	if s.Facts == nil {
		return nil
	}
	return s.Facts.Subject
}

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
		ReleasedFrom: [2]string{
			text.Line(annotations["meta.helm.sh/release-namespace"], health.MaxReason),
			obj.GetLabels()["helm.toolkit.fluxcd.io/namespace"],
		},
		FailAfter:  text.Line(annotations[v1alpha1.AnnotationFailAfter], health.MaxReason),
		MinUptime:  text.Line(annotations[v1alpha1.AnnotationMinUptime], health.MaxReason),
		Inventory:  text.Line(annotations[v1alpha1.AnnotationOwningInventory], health.MaxMessage),
		SourceHash: text.Line(strings.ToValidUTF8(token[:min(len(token), sourceHashLength)], ""), sourceHashLength),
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
	// IsSource is whether it stands for the tool that applied the others.
	IsSource bool
	// Finding is what its clues say, if they were looked at.
	Finding *cause.Finding
	// Warning is nil if there is none.
	Warning *warning.Warning
}

// Cause returns the deepest cause that was found, or the zero Cause.
func (m *Member) Cause() cause.Cause {
	if m.Finding == nil {
		return cause.Cause{}
	}
	return m.Finding.Cause
}

// CausePending reports whether what would show its cause cannot be read yet.
func (m *Member) CausePending() bool { return m.Finding != nil && m.Finding.Sight == cause.Pending }

// Follows reports whether a member waits for workloads, so that its trouble is a symptom of theirs.
func (m *Member) Follows() bool {
	return m.IsSource || slices.Contains([]string{"autoscaling", "policy", "networking.k8s.io", "gateway.networking.k8s.io", "route.openshift.io",
		"autoscaling.k8s.io", "keda.sh", "apiregistration.k8s.io"}, m.Key.Group) || m.Key.GroupKind == schema.GroupKind{Kind: "Service"}
}
