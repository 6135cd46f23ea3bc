package rollup

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
)

// The stored status is all that survives an operator restart, and all that the plugin learns from the operator. Only
// this file parses values out of it.

// Ready returns a status's Ready condition, or the zero Condition.
func Ready(status *v1alpha1.ResourceGroupStatus) v1alpha1.Condition {
	return v1alpha1.FindCondition(status.Conditions, v1alpha1.ConditionReady)
}

// Stalled returns a status's Stalled condition, or the zero Condition.
func Stalled(status *v1alpha1.ResourceGroupStatus) v1alpha1.Condition {
	return v1alpha1.FindCondition(status.Conditions, v1alpha1.ConditionStalled)
}

// IsIgnored reports whether an entry is left out of its group's conditions.
func IsIgnored(entry v1alpha1.ResourceStatus) bool {
	return v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionIgnored).IsTrue()
}

// StoredCount counts a group's members by its stored status. Entries dropped by truncation count as ready, which is
// correct as long as only Current entries were dropped.
func StoredCount(group *v1alpha1.ResourceGroup) Count {
	members, blocked := sets.New[v1alpha1.ObjectRef](), sets.New[v1alpha1.ObjectRef]()
	for _, ref := range group.Spec.Refs() {
		members.Insert(kinds.Normalize(ref, group.Namespace))
	}
	for _, entry := range group.Status.Entries() {
		switch ref := kinds.Normalize(entry.ObjectRef, group.Namespace); {
		case IsIgnored(entry), !IsDone(entry) && Ready(&group.Status).IsTrue():
			members.Delete(ref)
		case !IsDone(entry):
			blocked.Insert(ref)
		}
	}
	return Count{Ready: len(members.Difference(blocked)), Total: len(members)}
}

// storedOutcome is how a Job with a TTL has ended. Its Expires is zero if the entry does not say.
func storedOutcome(entry *v1alpha1.ResourceStatus) health.Verdict {
	find := func(conditionType string) v1alpha1.Condition {
		return v1alpha1.FindCondition(entry.Conditions, conditionType)
	}
	outcome, expiry := health.Verdict{Status: v1alpha1.Current}, find(v1alpha1.ConditionExpires)
	if failure := find(v1alpha1.ConditionFailureExpires); failure.IsTrue() {
		stalled := find(v1alpha1.ConditionStalled)
		outcome, expiry = health.Final(stalled.Reason, stalled.Message), failure
	}
	if expiry.IsTrue() {
		outcome.Expires, _ = time.Parse(time.RFC3339, expiry.Message)
	}
	return outcome
}

// TimingOf returns the operator's timing flags, as TimingConditions published them.
func TimingOf(status *v1alpha1.ResourceGroupStatus) health.Timing {
	// An invalid value was not written by the operator, and is ignored.
	timing, _ := health.DefaultTiming().WithOverrides(
		v1alpha1.FindCondition(status.Conditions, v1alpha1.ConditionFailAfter).Message,
		v1alpha1.FindCondition(status.Conditions, v1alpha1.ConditionMinUptime).Message)
	return timing
}

// Entries indexes a status by reference. Of two entries for one reference the first wins, so a subgroup's entry does
// not replace an entry that has the applier's fields.
func Entries(status *v1alpha1.ResourceGroupStatus) map[v1alpha1.ObjectRef]*v1alpha1.ResourceStatus {
	entries := status.Entries()
	index := make(map[v1alpha1.ObjectRef]*v1alpha1.ResourceStatus, len(entries))
	for i := range slices.Backward(entries) {
		index[entries[i].ObjectRef] = &entries[i]
	}
	return index
}

// BasisOf says how the operator judges a kind.
func BasisOf(status *v1alpha1.ResourceGroupStatus, kind schema.GroupKind) health.Basis {
	switch c := v1alpha1.FindCondition(status.Conditions, v1alpha1.ConditionCustomHealth); {
	case c.Reason == v1alpha1.ReasonPlainKstatus:
		return health.ByKstatus
	case slices.Contains(strings.Fields(c.Message), kind.String()):
		return health.ByUserRule
	default:
		return health.ByDefault
	}
}
