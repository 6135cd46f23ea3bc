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

// The member statuses. NotFound is known absence; what cannot be seen is Unknown.
const (
	Current     Status = "Current"
	InProgress  Status = "InProgress"
	Failed      Status = "Failed"
	Terminating Status = "Terminating"
	NotFound    Status = "NotFound"
	Unknown     Status = "Unknown"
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

// The reconcile states. Only appliers write Timeout.
const (
	ReconcilePending   Reconcile = "Pending"
	ReconcileSucceeded Reconcile = "Succeeded"
	ReconcileSkipped   Reconcile = "Skipped"
	ReconcileFailed    Reconcile = "Failed"
	ReconcileTimeout   Reconcile = "Timeout"
)
