package observe

import (
	"cmp"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// entries finds those of a status. It indexes them only if they are not in the order of the spec.
type entries struct {
	status *v1alpha1.ResourceGroupStatus
	byRef  map[v1alpha1.ObjectRef]*v1alpha1.ResourceStatus
}

var noEntry v1alpha1.ResourceStatus

// of returns the entry of the i'th member, or an empty one. Subgroups come after the resources, and always get an empty one.
func (e *entries) of(i int, resources []v1alpha1.ObjectRef) *v1alpha1.ResourceStatus {
	stored := e.status.ResourceStatuses
	if i >= len(resources) || len(stored) == 0 {
		return &noEntry
	}
	if i < len(stored) && stored[i].ObjectRef == resources[i] {
		return &stored[i]
	}
	if e.byRef == nil {
		e.byRef = rollup.Entries(e.status)
	}
	return cmp.Or(e.byRef[resources[i]], &noEntry)
}

func (w *walk) storedEntry(i int) *v1alpha1.ResourceStatus {
	return w.stored.of(i, w.group.Spec.Resources)
}

// previousEntry prefers Settings.Previous to what is stored.
func (w *walk) previousEntry(i int) *v1alpha1.ResourceStatus {
	return w.previous.of(i, w.group.Spec.Resources)
}

// isTruncated reports whether a member may lack an entry although it has been judged before.
func (w *walk) isTruncated() bool {
	return v1alpha1.FindCondition(w.group.Status.Conditions, v1alpha1.ConditionTruncated).IsTrue()
}

func (w *walk) statusIsCurrent() bool { return w.group.Status.ObservedGeneration == w.group.Generation }
