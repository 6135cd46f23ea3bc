// Package member holds what is kept of an object: its verdict, and the few
// annotations that a group's entry depends on.
package member

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/warning"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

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
	// HelmNamespace and FluxNamespace are those of the Helm release and of the HelmRelease that it says it belongs to.
	HelmNamespace, FluxNamespace string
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
