// Package health judges one object. It is pure: it makes no request, and a
// verdict that depends on the clock says so rather than reading it.
package health

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// Bounds on the text of a verdict, in bytes.
const (
	MaxReason  = 64
	MaxMessage = 512
)

// Verdict is what we say of a member. It is comparable, and a Current one has
// no text, so that updates to a healthy object leave it as it was.
type Verdict struct {
	Status  v1alpha1.Status
	Reason  string
	Message string
	// Waiting is whether plain kstatus says InProgress, and so an applier waits.
	Waiting bool
	// At Deadline, if there is one, Status becomes Later.
	Deadline time.Time
	Later    v1alpha1.Status
	// Expires is when the TTL of a finished Job removes it, or zero.
	Expires time.Time
	Basis   Basis
	// timed is set where a rule reads the time. The verdict then means nothing until At has been called.
	timed *timedObject
}

// Basis is the body of rules that an object was judged by.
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
		return Verdict{Status: status}
	}
	return Verdict{
		Status:  status,
		Reason:  cmp.Or(text.Line(reason, MaxReason), v1alpha1.ReasonNotReady),
		Message: text.Line(message, MaxMessage),
	}
}

// At returns the verdict as it stands at a time.
func (v Verdict) At(now time.Time) Verdict {
	if v.timed != nil {
		present := v.timed.at(now)
		present.Waiting, present.Basis = v.Waiting, v.Basis
		return present
	}
	if v.Deadline.IsZero() || now.Before(v.Deadline) {
		return v
	}
	later := New(v.Later, v.Reason, v.Message)
	later.Basis = v.Basis
	return later
}

// Because returns the verdict explained by a cause, if that is not zero.
func (v Verdict) Because(c cause.Cause) Verdict {
	if c.Found() {
		explained := New(v.Status, c.Reason, c.Message)
		v.Reason, v.Message = explained.Reason, explained.Message
	}
	return v
}

func (v Verdict) until(deadline time.Time, later v1alpha1.Status) Verdict {
	v.Deadline, v.Later = deadline.UTC(), later
	return v
}

func terminating(finalizers []string) Verdict {
	message := "being deleted"
	if len(finalizers) > 0 {
		message += "; waiting for finalizers " + strings.Join(finalizers, ", ")
	}
	return New(v1alpha1.Terminating, v1alpha1.ReasonTerminating, message)
}

// OfMetadata judges an object of a kind that has no status.
func OfMetadata(obj metav1.Object) Verdict {
	if obj.GetDeletionTimestamp() != nil {
		return terminating(obj.GetFinalizers())
	}
	return Verdict{Status: v1alpha1.Current}
}

// Statusless reports whether a kind is healthy by existing, so that its
// metadata is all that needs reading.
func Statusless(kind schema.GroupKind) bool {
	switch kind.Group {
	case "":
		return slices.Contains([]string{"Secret", "ConfigMap", "ServiceAccount", "LimitRange", "Endpoints", "PodTemplate"}, kind.Kind)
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
