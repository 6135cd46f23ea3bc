package rollup

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// newEntry is a member's entry. stored is empty if the member had no entry.
func newEntry(
	ref v1alpha1.ObjectRef, stored *v1alpha1.ResourceStatus, live *member.Member, inventoryID string, stamp metav1.Time,
) v1alpha1.ResourceStatus {
	actuation := stored.Actuation
	if live.MutationIgnored && stored.Strategy == v1alpha1.StrategyApply && actuation == v1alpha1.ActuationSkipped {
		actuation = v1alpha1.ActuationSucceeded
	}
	shown := live.Verdict
	if !live.MutationIgnored {
		shown = mask(shown, actuation)
	}

	restates, old := check.Of(shown.Reason).Restates, Explanation(*stored)
	if restates != nil && old.Reason == shown.Reason && restates(old.Message, shown.Message) {
		shown.Message = old.Message
	}
	var conditions []v1alpha1.Condition
	if shown.Status != v1alpha1.Current {
		conditions = append(conditions, explain(shown))
	}
	conditions = append(conditions, jobOutcomeConditions(live.State, shown.Status, stored)...)
	if cause := live.Owned().Cause; cause.Reason != "" && shown.Status != v1alpha1.Current {
		conditions = append(conditions, holds(v1alpha1.ConditionCause, cause.Reason, cause.Message))
	}
	if c := warningOf(live, stored); c.Type != "" {
		conditions = append(conditions, c)
	}
	if live.Ignored {
		conditions = append(conditions, holds(v1alpha1.ConditionIgnored, v1alpha1.ReasonAnnotated, ""))
	}
	if inventoryID != "" && live.Exists && live.Inventory != inventoryID {
		conditions = append(conditions, overlap(live.Inventory))
	}
	conditions = keepTimes(conditions, stored.Conditions, stamp)
	if shown.Status != stored.Status && shown.Status != v1alpha1.Current {
		// The same condition type explains several statuses, and its time must show when the entry's status changed.
		conditions[0].LastTransitionTime = stamp
	}
	if live.Remember != nil {
		conditions = append(conditions, *live.Remember)
	}
	return v1alpha1.ResourceStatus{
		ObjectRef:  ref,
		Status:     shown.Status,
		SourceHash: live.SourceHash,
		Conditions: conditions,
		Strategy:   stored.Strategy,
		Actuation:  stored.Actuation,
		Reconcile:  reconcileState(stored, actuation, live.Status),
	}
}

// warningOf returns the zero Condition for a member with no warning.
func warningOf(m *member.Member, stored *v1alpha1.ResourceStatus) v1alpha1.Condition {
	switch old := v1alpha1.FindCondition(stored.Conditions, v1alpha1.ConditionWarning); {
	case m.Ignored && m.Status != v1alpha1.Current && !check.IsSilenced(v1alpha1.ReasonIgnoredNotReady, m.IgnoreWarnings):
		return Warning(v1alpha1.ReasonIgnoredNotReady, "it is ignored, and is "+string(m.Status))
	case m.IsWarningPending && old.Type != "":
		return old
	case m.Warning == nil:
		return v1alpha1.Condition{}
	default:
		return Warning(m.Warning.Reason, m.Warning.Message)
	}
}

// Warning makes a Warning condition.
func Warning(reason, message string) v1alpha1.Condition {
	return holds(v1alpha1.ConditionWarning, reason, text.Line(message, health.MaxMessage))
}

// holds makes a condition that is true.
func holds(conditionType, reason, message string) v1alpha1.Condition {
	return v1alpha1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: reason, Message: message}
}

// mask hides the status of an object that the applier may not have updated.
func mask(live health.Verdict, actuation v1alpha1.Actuation) health.Verdict {
	switch {
	case actuation == "" || actuation == v1alpha1.ActuationSucceeded:
		return live
	case live.Status == v1alpha1.NotFound || live.Status == v1alpha1.Terminating:
		return live
	case live.Status != v1alpha1.Current:
		live.Status = v1alpha1.Unknown
		return live
	case actuation == v1alpha1.ActuationSkipped:
		return health.New(v1alpha1.Unknown, v1alpha1.ReasonActuationSkipped, "the applier skipped it")
	case actuation == v1alpha1.ActuationFailed:
		return health.New(v1alpha1.Unknown, v1alpha1.ReasonActuationFailed, "the applier failed on it")
	default:
		return health.New(v1alpha1.Unknown, v1alpha1.ReasonActuationPending, "the applier has not reported on it")
	}
}

func reconcileState(stored *v1alpha1.ResourceStatus, actuation v1alpha1.Actuation, live v1alpha1.Status) v1alpha1.Reconcile {
	goal, onTheWay := v1alpha1.Current, v1alpha1.InProgress
	if stored.Strategy == v1alpha1.StrategyDelete {
		goal, onTheWay = v1alpha1.NotFound, v1alpha1.Terminating
	}
	switch {
	case actuation == v1alpha1.ActuationPending:
		return v1alpha1.ReconcilePending
	case actuation == v1alpha1.ActuationSkipped || actuation == v1alpha1.ActuationFailed:
		return v1alpha1.ReconcileSkipped
	case actuation != v1alpha1.ActuationSucceeded || live == v1alpha1.Unknown:
		return stored.Reconcile
	case live == goal:
		return v1alpha1.ReconcileSucceeded
	case live == onTheWay:
		return v1alpha1.ReconcilePending
	default:
		return v1alpha1.ReconcileFailed
	}
}

func explain(verdict health.Verdict) v1alpha1.Condition {
	c := holds(v1alpha1.ConditionReconciling, verdict.Reason, cmp.Or(verdict.Message, noDetail))
	if verdict.Status == v1alpha1.Failed {
		c.Type = v1alpha1.ConditionStalled
	}
	return c
}

// noDetail is used when a member's controller gives no message.
const noDetail = "its status gives no detail"

func overlap(owner string) v1alpha1.Condition {
	c := holds(v1alpha1.ConditionOwnershipOverlap, v1alpha1.ReasonOverlap, "owned by the inventory "+owner)
	if owner == "" {
		c.Status, c.Reason, c.Message = metav1.ConditionUnknown, v1alpha1.ReasonOwnerUnknown, "no inventory owns it"
	}
	return c
}

// Explanation returns the condition that says why an entry is not Current.
func Explanation(entry v1alpha1.ResourceStatus) v1alpha1.Condition {
	if entry.Status == v1alpha1.Failed {
		return v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionStalled)
	}
	return v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionReconciling)
}

// IsDone reports whether an entry is Current, or was pruned successfully.
func IsDone(entry v1alpha1.ResourceStatus) bool {
	if entry.Status == v1alpha1.NotFound {
		return entry.Strategy == v1alpha1.StrategyDelete && entry.Actuation == v1alpha1.ActuationSucceeded
	}
	return entry.Status == v1alpha1.Current
}
