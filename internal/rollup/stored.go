package rollup

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
)

// A stored status is all that outlasts the operator, and all that the plugin
// learns from it. This file is the only place that reads values out of one.

// Ready returns a status's Ready condition, or the zero Condition.
func Ready(status *v1alpha1.ResourceGroupStatus) v1alpha1.Condition {
	return v1alpha1.FindCondition(status.Conditions, v1alpha1.ConditionReady)
}

// Stalled returns a status's Stalled condition, or the zero Condition.
func Stalled(status *v1alpha1.ResourceGroupStatus) v1alpha1.Condition {
	return v1alpha1.FindCondition(status.Conditions, v1alpha1.ConditionStalled)
}

// Ignored reports whether an entry is left out of its group's conditions.
func Ignored(entry v1alpha1.ResourceStatus) bool {
	return v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionIgnored).IsTrue()
}

// StoredCount counts the members of a group by its status. Entries that were cut
// to fit count as ready, which is right for as long as only Current ones were.
func StoredCount(group *v1alpha1.ResourceGroup) Count {
	members, blocked := sets.New[v1alpha1.ObjectRef](), sets.New[v1alpha1.ObjectRef]()
	for _, ref := range group.Spec.Refs() {
		members.Insert(kinds.Tidy(ref, group.Namespace))
	}
	for _, entry := range group.Status.Entries() {
		switch ref := kinds.Tidy(entry.ObjectRef, group.Namespace); {
		case Ignored(entry) || !Done(entry) && Ready(&group.Status).IsTrue():
			members.Delete(ref)
		case !Done(entry):
			blocked.Insert(ref)
		}
	}
	return Count{Ready: len(members.Difference(blocked)), Total: len(members)}
}

// storedExpiry is when a Job's TTL ends, or zero if its entry does not say.
func storedExpiry(entry *v1alpha1.ResourceStatus) time.Time {
	at, _ := time.Parse(time.RFC3339, v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionExpires).Message)
	return at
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
