// Package member holds the reduced form of an object: its verdict, and the few annotations that a group's entry depends on.
package member

import (
	"cmp"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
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
	// SkippedBy holds the tools whose skip annotation the object has, and KeptBy those that are told never to delete it.
	SkippedBy, KeptBy ToolSet
	// IsGated is set for a nested source in a wait. Its verdict is already about the change that was asked for.
	// IsHeldBack is set for the source of a wait while the other members say nothing about that change.
	IsGated, IsHeldBack bool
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
	// Custom is nil unless it is a custom resource that is also judged by what it owns.
	Custom *Custom
	// Changed is when its status last changed or, if it has none, its content. What depends on it may have been waiting for that.
	Changed time.Time
}

// Custom is what leads from a custom resource to what it runs. It is read-only, and is small since there may be very many.
type Custom struct {
	uid uuid.UUID
	// applied is when its spec last changed, or else when it was created, in Unix seconds.
	applied int64
}

func customOf(obj *unstructured.Unstructured) *Custom {
	uid, _ := uuid.Parse(string(obj.GetUID())) // The API server makes each UID, and an object that has none owns nothing.
	return &Custom{uid, health.SpecChanged(obj).Unix()}
}

// UID is that of the resource.
func (c *Custom) UID() types.UID { return types.UID(c.uid.String()) }

// Facts are what is needed to judge an object together with others. They are read-only.
type Facts struct {
	Workload workload.Workload
	Wiring   wiring.Wiring
	Spec     *Spec
	// Names is set for a custom resource that is not ready.
	Names *Names
}

var noFacts Facts

// Workload returns nil unless it has a Pod template.
func (s State) Workload() workload.Workload { return cmp.Or(s.Facts, &noFacts).Workload }

// Template returns that of its Pods, or nil.
func (s State) Template() *wiring.Template {
	if s.Workload() == nil {
		return nil
	}
	return s.Workload().Template()
}

// Wiring returns what it offers to other objects and needs of them, or nil.
func (s State) Wiring() wiring.Wiring { return cmp.Or(s.Facts, &noFacts).Wiring }

// Spec returns what to compare with its manifest, or nil.
func (s State) Spec() *Spec { return cmp.Or(s.Facts, &noFacts).Spec }

// Applied is when the spec of a workload or a custom resource last changed. It is zero for any other object.
func (s State) Applied() time.Time {
	switch {
	case s.Custom != nil:
		return time.Unix(s.Custom.applied, 0)
	case s.Workload() != nil:
		return s.Workload().Spec().Applied
	default:
		return time.Time{}
	}
}

// Names returns those that it mentions, or nil.
func (s State) Names() *Names { return cmp.Or(s.Facts, &noFacts).Names }

// IsPaused reports whether it is paused or suspended.
func (s State) IsPaused() bool {
	return s.Reason == v1alpha1.ReasonPaused || s.Reason == v1alpha1.ReasonSuspended
}
