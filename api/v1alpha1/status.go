package v1alpha1

import "slices"

// ResourceGroupStatus is the health of a group's members.
type ResourceGroupStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +kubebuilder:default=0
	// +optional
	ObservedGeneration int64 `json:"observedGeneration"`
	// Conditions start with Reconciling, Stalled and Ready, in that order.
	Conditions []Condition `json:"conditions,omitempty"`
	// ResourceStatuses has an entry for each item of spec.resources, in order.
	ResourceStatuses []ResourceStatus `json:"resourceStatuses,omitempty"`
	// SubgroupStatuses has an entry for each item of spec.subgroups, in order.
	SubgroupStatuses []SubgroupStatus `json:"subgroupStatuses,omitempty"`
}

// ResourceStatus is a member's entry.
type ResourceStatus struct {
	ObjectRef `json:",inline"`

	// Status is Current, InProgress, Failed, Terminating, NotFound or Unknown.
	Status Status `json:"status"`
	// SourceHash is the start of the commit that Config Sync applied the member from.
	SourceHash string `json:"sourceHash,omitempty"`
	// Conditions explain a status other than Current.
	Conditions []Condition `json:"conditions,omitempty"`
	// Strategy is what the applier meant to do: Apply or Delete.
	Strategy Strategy `json:"strategy,omitempty"`
	// Actuation is how far the applier got: Pending, Succeeded, Skipped or Failed.
	Actuation Actuation `json:"actuation,omitempty"`
	// Reconcile is whether the member has reached what the applier meant.
	Reconcile Reconcile `json:"reconcile,omitempty"`
}

// SubgroupStatus is a subgroup's entry.
type SubgroupStatus struct {
	GroupRef `json:",inline"`

	// Status is Current, InProgress, Failed, Terminating, NotFound or Unknown.
	Status Status `json:"status"`
	// Conditions explain a status other than Current.
	Conditions []Condition `json:"conditions,omitempty"`
}

// Entries returns the members' entries and then the subgroups', in one shape.
func (s *ResourceGroupStatus) Entries() []ResourceStatus {
	entries := slices.Clip(s.ResourceStatuses)
	for _, sub := range s.SubgroupStatuses {
		entries = append(entries, ResourceStatus{ObjectRef: sub.ObjectRef(), Status: sub.Status, Conditions: sub.Conditions})
	}
	return entries
}

// ApplyPending reports whether an applier has started and not finished.
func (s *ResourceGroupStatus) ApplyPending() bool {
	return slices.ContainsFunc(s.ResourceStatuses, func(entry ResourceStatus) bool {
		return entry.Actuation == ActuationPending
	})
}

// Status is the health of one member.
type Status string

// A member's statuses. A group's `status.resourceStatuses` and `status.subgroupStatuses` have an entry for each item of its spec, in the
// same order and as it is written. They describe the spec at `status.observedGeneration`, which is 0 until there is a verdict.
// A subgroup's status comes from its conditions, or under Config Sync's controller from its entries.
const (
	// Current means healthy, and InProgress not healthy yet.
	Current    Status = "Current"
	InProgress Status = "InProgress"
	// Failed means that it will not become healthy by itself.
	Failed Status = "Failed"
	// Terminating means that it is being deleted, and NotFound that it is known not to exist.
	Terminating Status = "Terminating"
	NotFound    Status = "NotFound"
	// Unknown means that it cannot be read or judged. It may still exist.
	Unknown Status = "Unknown"
)

// Strategy is what an applier meant to do with a member.
type Strategy string

// The strategies.
const (
	StrategyApply  Strategy = "Apply"
	StrategyDelete Strategy = "Delete"
)

// Actuation is how far an applier got with a member.
type Actuation string

// The actuations.
const (
	ActuationPending   Actuation = "Pending"
	ActuationSucceeded Actuation = "Succeeded"
	ActuationSkipped   Actuation = "Skipped"
	ActuationFailed    Actuation = "Failed"
)

// Reconcile is whether a member has reached what its applier meant.
type Reconcile string

// An applier's fields. The operator keeps an entry's `strategy` and `actuation`. While that is set and has not succeeded, the object may
// not have the intended spec, so its status is Unknown unless it is NotFound or Terminating, and its condition has the live cause.
// The operator sets `reconcile`, which an Unknown member leaves unchanged.
const (
	// ReconcilePending is for an actuation that is pending, an Apply that is InProgress, and a Delete that is Terminating.
	ReconcilePending Reconcile = "Pending"
	// ReconcileSucceeded is for an Apply that is Current, and a Delete that is NotFound.
	ReconcileSucceeded Reconcile = "Succeeded"
	// ReconcileSkipped is for an actuation that was skipped or has failed.
	ReconcileSkipped Reconcile = "Skipped"
	// ReconcileFailed is for anything else. Only appliers write ReconcileTimeout.
	ReconcileFailed  Reconcile = "Failed"
	ReconcileTimeout Reconcile = "Timeout"
)
