package rollup

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// Change is how much two statuses differ.
type Change int

// The changes, least first.
const (
	Unchanged Change = iota
	MessagesChanged
	Changed
)

// Diff compares two statuses.
func Diff(a, b *v1alpha1.ResourceGroupStatus) Change {
	change := Unchanged
	sameConditions := func(x, y []v1alpha1.Condition) bool {
		return slices.EqualFunc(x, y, func(x, y v1alpha1.Condition) bool {
			if x.Message != y.Message {
				change = MessagesChanged
			}
			sameState := x.Type == y.Type && x.Status == y.Status && x.Reason == y.Reason
			return sameState && x.LastTransitionTime.Equal(&y.LastTransitionTime)
		})
	}
	sameEntry := func(x, y v1alpha1.ResourceStatus) bool {
		sameMember := x.ObjectRef == y.ObjectRef && x.Status == y.Status && x.SourceHash == y.SourceHash
		sameApply := x.Strategy == y.Strategy && x.Actuation == y.Actuation && x.Reconcile == y.Reconcile
		return sameMember && sameApply && sameConditions(x.Conditions, y.Conditions)
	}
	sameSpec := a.ObservedGeneration == b.ObservedGeneration && len(a.SubgroupStatuses) == len(b.SubgroupStatuses)
	if !sameSpec || !sameConditions(a.Conditions, b.Conditions) || !slices.EqualFunc(a.Entries(), b.Entries(), sameEntry) {
		return Changed
	}
	return change
}
