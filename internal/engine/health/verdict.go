// Package health judges one object. A verdict that depends on the time carries a deadline instead of reading the clock.
package health

import (
	"cmp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Bounds on the text of a verdict, in bytes.
const (
	MaxReason  = 64
	MaxMessage = 512
)

// Verdict is the health of a member. Until finding.Decide has seen it, Failed is only what the object says of itself.
// It is comparable, and a Current verdict has no text, so that updates to a healthy object do not change it.
type Verdict struct {
	Status  v1alpha1.Status
	Reason  string
	Message string
	// BlocksApplier is whether plain kstatus says InProgress, and so an applier waits.
	BlocksApplier bool
	// Since is when the state began, if the object says so.
	Since time.Time
	// IsFinal is for a failure that nothing can mend. Any other gets a grace period.
	IsFinal bool
	// IsBehind is whether a custom resource's controller has yet to say that it has carried out the present spec.
	IsBehind bool
	// IsGuess is whether the verdict rests only on what some word in the status sounds like.
	IsGuess bool
	// IgnoresChanges is whether a custom resource is Current, and its spec tells its controller to leave it alone.
	IgnoresChanges bool
	// At Deadline, if there is one, Status becomes Later, and Message becomes LaterMessage if that is set.
	Deadline     time.Time
	Later        v1alpha1.Status
	LaterMessage string
	// Expires is when the TTL of a finished Job removes it, or zero.
	Expires time.Time
	Basis   Basis
	Attempt Attempt
	// timed is set where a rule reads the time. The verdict then means nothing until At has been called.
	timed *timedObject
}

// Attempt describes a deploy tool's work on its object.
// The tool reports no result while it reconciles again, so an earlier result may stand.
type Attempt struct {
	// ID is the same for every try of one generation and revision. An ID that starts with another continues that attempt.
	ID string
	// OnlyReason, if set, is the only failure that still stands, because this try has got past the others.
	OnlyReason string
	// Patience is how long a failure must last, because by then a retry that may mend it has ended.
	Patience time.Duration
	// Began is when this try began. Running is whether it has no result yet, so that an earlier failure of the attempt stands.
	Began   time.Time
	Running bool
	// HasRetryLeft is whether the tool has a limited number of retries, and one that may mend a failure is left.
	HasRetryLeft bool
	// IsUnannounced is set if the controller does not say whether it is trying again, or has got past a failure.
	IsUnannounced bool
	// KeepsCurrent is whether a stored Current stands, because this may be a routine reconciliation.
	KeepsCurrent bool
	// Checking is whether everything has been applied, and the verdict is only about the tool's own checks.
	Checking bool
	// AwaitedGroups is AppliedGroups, or lists the groups that those checks wait for, each as [NAMESPACE]/NAME, with spaces.
	AwaitedGroups string
}

// AppliedGroups stands for every group that a source has applied.
const AppliedGroups = "*"

// Basis is the set of rules that an object was judged by.
type Basis uint8

// The bases.
const (
	ByDefault Basis = iota
	ByKstatus
	ByUserRule
)

// New returns a verdict whose text is bounded and printable.
func New(status v1alpha1.Status, reason, message string) Verdict {
	if status == v1alpha1.Current {
		return Current()
	}
	return Verdict{
		Status:  status,
		Reason:  cmp.Or(text.Line(reason, MaxReason), v1alpha1.ReasonNotReady),
		Message: text.Line(message, MaxMessage),
	}
}

// Current is the verdict of a healthy object.
func Current() Verdict { return Verdict{Status: v1alpha1.Current} }

// InProgress is the verdict of an object that is not ready yet.
func InProgress(reason, message string) Verdict { return New(v1alpha1.InProgress, reason, message) }

// IsUnready reports whether the status is InProgress or Failed.
func (v Verdict) IsUnready() bool {
	return v.Status == v1alpha1.InProgress || v.Status == v1alpha1.Failed
}

// Final is the verdict of an object that has failed for good.
func Final(reason, message string) Verdict {
	verdict := New(v1alpha1.Failed, reason, message)
	verdict.IsFinal = true
	return verdict
}

// At returns the verdict that applies at a time.
func (v Verdict) At(now time.Time) Verdict {
	if v.timed != nil {
		present := v.timed.at(now)
		present.BlocksApplier, present.Basis = v.BlocksApplier, v.Basis
		return present
	}
	if v.Deadline.IsZero() || now.Before(v.Deadline) {
		return v
	}
	later := New(v.Later, v.Reason, cmp.Or(v.LaterMessage, v.Message))
	later.Basis, later.Since, later.IsFinal = v.Basis, v.Since, v.IsFinal
	return later
}

func (v Verdict) until(deadline time.Time, later v1alpha1.Status) Verdict {
	v.Deadline, v.Later = deadline.UTC(), later
	return v
}

// OfMetadata judges an object of a kind that has no status.
func OfMetadata(obj metav1.Object) Verdict {
	if obj.GetDeletionTimestamp() != nil {
		return terminating(obj, "")
	}
	return Current()
}

// OverLimit returns the verdict of an object that must not be judged, or be decoded in any other way.
func OverLimit(obj *unstructured.Unstructured) (_ Verdict, refused bool) {
	if err := workload.CheckLimits(obj); err != nil {
		return New(v1alpha1.Unknown, v1alpha1.ReasonOverLimit, err.Error()), true
	}
	return Verdict{}, false
}

// IsStatusless reports whether a kind is healthy by existing, so that its
// metadata is all that needs reading.
func IsStatusless(kind schema.GroupKind) bool {
	switch kind.Group {
	case "":
		return isOneOf(kind.Kind, "Secret", "ConfigMap", "ServiceAccount", "LimitRange", "Endpoints", "PodTemplate")
	case "networking.k8s.io":
		return kind.Kind == "NetworkPolicy" || kind.Kind == "IngressClass"
	case "storage.k8s.io":
		return kind.Kind == "StorageClass" || kind.Kind == "CSIDriver"
	case "admissionregistration.k8s.io":
		return strings.HasSuffix(kind.Kind, "WebhookConfiguration")
	case "scheduling.k8s.io":
		return kind.Kind == "PriorityClass"
	default:
		return kind.Group == "rbac.authorization.k8s.io" || kind.Group == "node.k8s.io"
	}
}
