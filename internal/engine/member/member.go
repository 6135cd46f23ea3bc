// Package member holds the reduced form of an object: its verdict, and the few annotations that a group's entry depends on.
package member

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/warning"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// State is all that a group needs to know of one member. It is comparable.
type State struct {
	health.Verdict
	// Hidden is whether the group may not know anything of the object, not even that it exists.
	Hidden bool
	// Exists is whether the object was seen. The fields below are set only if it was.
	Exists bool
	// Ignored leaves the member out of the roll-up.
	Ignored bool
	// SkippedBy holds the tools whose skip annotation the object has.
	SkippedBy ToolSet
	// MutationIgnored means that appliers skip the member on purpose.
	MutationIgnored bool
	SourceHash      string
	Consent
	// FailAfter, MinUptime and IgnoreWarnings are its annotations, as they were written.
	FailAfter, MinUptime, IgnoreWarnings string
	// WarningReason and WarningMessage are a subgroup's own warning.
	WarningReason, WarningMessage string
	// Removed is set on an absent Job whose deletion was observed.
	Removed *Removal

	Unshared
}

// Removal describes the deletion of a Job.
type Removal struct {
	// Last is its verdict, if its TTL removed it. Otherwise it is zero.
	Last health.Verdict
	// Consent is what it had when it was deleted.
	Consent Consent
}

// RemovalOf describes a Job that was deleted at a time.
func RemovalOf(job State, at time.Time) *Removal {
	if !health.Expired(job.Expires, at) {
		return &Removal{Consent: job.Consent}
	}
	return &Removal{Last: job.Verdict, Consent: job.Consent}
}

// Unshared are the parts of a state that usually differ between objects, and so cannot be shared.
type Unshared struct {
	// Facts is nil for an object that has no causes and no warnings to look for.
	Facts *Facts
	// Changed is when its status last changed. Workloads that depend on it may have been waiting for that.
	Changed time.Time
}

// Facts are what is needed to judge an object together with others. They are read-only.
type Facts struct {
	// Subject is set if there may be a deeper cause than the verdict gives.
	Subject *cause.Subject
	Wiring  wiring.Wiring
	Spec    *Spec
}

// Subject returns what to investigate, or nil.
func (s State) Subject() *cause.Subject {
	if s.Facts == nil {
		return nil
	}
	return s.Facts.Subject
}

// Wiring returns what it offers to other objects and needs of them, or nil.
func (s State) Wiring() wiring.Wiring {
	if s.Facts == nil {
		return nil
	}
	return s.Facts.Wiring
}

// Spec returns what to compare with its manifest, or nil.
func (s State) Spec() *Spec {
	if s.Facts == nil {
		return nil
	}
	return s.Facts.Spec
}

// Member is one item of a group's spec, resolved and looked up.
type Member struct {
	// Key is the item's canonical form, as far as it could be resolved.
	Key identity.GKNN
	State
	// IsSource is whether it is the source that applied the other members.
	IsSource bool
	// Finding is the result of searching its related objects, or nil if there was no search.
	Finding *cause.Finding
	// Warning is nil if there is none.
	Warning *warning.Warning
	// Remember is a condition that its entry must keep for the next walk, or nil.
	Remember *v1alpha1.Condition
}

// Cause returns the deepest cause that was found, or the zero Cause.
func (m *Member) Cause() cause.Cause {
	if m.Finding == nil {
		return cause.Cause{}
	}
	return m.Finding.Cause
}

// CausePending reports whether the related objects that would show its cause cannot be read yet.
func (m *Member) CausePending() bool {
	return m.Finding != nil && m.Finding.Lookup == cause.LookupPending
}

// IsDownstream reports whether a member waits for workloads, so that its problems are a symptom of theirs.
func (m *Member) IsDownstream() bool {
	return m.IsSource || slices.Contains([]string{"autoscaling", "policy", "networking.k8s.io", "gateway.networking.k8s.io", "route.openshift.io",
		"autoscaling.k8s.io", "keda.sh", "apiregistration.k8s.io"}, m.Key.Group) || m.Key.GroupKind == schema.GroupKind{Kind: "Service"}
}
