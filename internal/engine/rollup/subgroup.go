package rollup

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// VerdictOfGroup judges a group as a subgroup: by its own conditions, provided that they are about its current spec.
func VerdictOfGroup(group *v1alpha1.ResourceGroup) health.Verdict {
	verdict := byConditions(group)
	verdict.BlocksApplier = verdict.Status == v1alpha1.InProgress
	return verdict
}

func byConditions(group *v1alpha1.ResourceGroup) health.Verdict {
	status := &group.Status
	ready, stalled := Ready(status), Stalled(status)
	switch {
	case group.DeletionTimestamp != nil:
		return health.OfMetadata(group)
	case group.Annotations[v1alpha1.AnnotationStatus] == v1alpha1.StatusDisabled:
		return health.New(v1alpha1.Unknown, v1alpha1.ReasonStatusDisabled,
			"its status is turned off by the annotation "+v1alpha1.AnnotationStatus)
	case status.ObservedGeneration != group.Generation, ready.Type == "" && stalled.Type == "":
		return health.InProgress(v1alpha1.ReasonNotReported, "its status does not describe its spec yet")
	case status.ApplyPending() && ready.Reason != v1alpha1.ReasonApplyUnfinished && !hasOwnEntry(status):
		// An applier keeps the conditions from before it started.
		return health.InProgress(v1alpha1.ReasonApplyUnfinished, "it is being applied")
	case stalled.IsTrue():
		return health.Final(stalled.Reason, stalled.Message)
	case ready.Type == "":
		return byEntries(group)
	case ready.IsTrue() && OnlyApplierEntries(status):
		return health.InProgress(v1alpha1.ReasonNotReported, "its status does not describe the last apply yet")
	case ready.IsTrue():
		return health.Current()
	case ready.Status == metav1.ConditionUnknown:
		return health.New(v1alpha1.Unknown, ready.Reason, ready.Message)
	default:
		return health.InProgress(ready.Reason, ready.Message)
	}
}

// byEntries judges a group that Config Sync's controller manages. Its conditions look the same whether its members are healthy or missing.
func byEntries(group *v1alpha1.ResourceGroup) health.Verdict {
	entries := group.Status.Entries()
	if len(entries) < len(group.Spec.Refs()) || v1alpha1.FindCondition(group.Status.Conditions, v1alpha1.ConditionReconciling).IsTrue() {
		return health.InProgress(v1alpha1.ReasonNotReported, "its status does not cover its members yet")
	}
	verdict := health.Current()
	for _, entry := range entries {
		switch {
		case entry.Status == v1alpha1.Failed:
			return health.Final(v1alpha1.ReasonComponentFailed, entry.Kind+"/"+entry.Name+" is Failed")
		case !IsDone(entry) && verdict.Status == v1alpha1.Current:
			verdict = health.InProgress(v1alpha1.ReasonComponentInProgress, entry.Kind+"/"+entry.Name+" is "+string(entry.Status))
		}
	}
	return verdict
}

// OnlyApplierEntries reports whether the entries are as an applier leaves them: all Unknown, with no explanation.
func OnlyApplierEntries(status *v1alpha1.ResourceGroupStatus) bool {
	return len(status.ResourceStatuses) > 0 && !hasOwnEntry(status) && status.ResourceStatuses[0].Actuation != ""
}

// hasOwnEntry reports whether the operator has written any entry. The operator always gives a status or an explanation.
func hasOwnEntry(status *v1alpha1.ResourceGroupStatus) bool {
	return slices.ContainsFunc(status.ResourceStatuses, func(entry v1alpha1.ResourceStatus) bool {
		return entry.Status != v1alpha1.Unknown || len(entry.Conditions) > 0
	})
}

// Cycle is the state of a subgroup that leads back to the group that lists it. It leaves out the subgroup's own status,
// or each group's update would trigger the other's.
func Cycle() member.State {
	return member.Placeholder(v1alpha1.Failed, v1alpha1.ReasonSubgroupCycle,
		"its subgroups lead back to this group; remove one of the links")
}

// OfSubgroup is the state of a group as a member of another.
func OfSubgroup(group *v1alpha1.ResourceGroup) member.State {
	state := member.Existing(group, VerdictOfGroup(group))
	state.Changed = Ready(&group.Status).LastTransitionTime.Time
	if c := v1alpha1.FindCondition(group.Status.Conditions, v1alpha1.ConditionWarning); c.IsTrue() {
		state.WarningReason, state.WarningMessage = text.Line(c.Reason, health.MaxReason), text.Line(c.Message, health.MaxMessage)
	}
	return state
}
