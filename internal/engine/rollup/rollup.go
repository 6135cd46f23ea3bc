// Package rollup computes a group's status from the state of its members.
package rollup

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// maxReadyMessage bounds the message of a group's conditions, in bytes.
const maxReadyMessage = 256

// Report is a group's status, with the counts behind it.
type Report struct {
	Status v1alpha1.ResourceGroupStatus
	// Counts has the number of distinct members in each status, ignored ones included.
	Counts map[v1alpha1.Status]int
	Count  Count
	// Cause is the reason of the member that Ready blames, or else of the first warning, or empty.
	Cause string
	// Warnings counts the members that have one.
	Warnings int
}

// Count says how many of a group's distinct members are done. Ignored ones are left out.
type Count struct {
	Ready int `json:"ready"`
	Total int `json:"total"`
}

func (c Count) String() string { return fmt.Sprintf("%d/%d ready", c.Ready, c.Total) }

// Compute rolls up a group. There is one member for each of group.Spec.Refs().
// What the applier and other writers stored is kept, as are transition times.
// notes are further conditions for the group.
func Compute(group *v1alpha1.ResourceGroup, members []member.Member, now time.Time, extra ...v1alpha1.Condition) Report {
	stamp := metav1.NewTime(now.Truncate(time.Second))
	inventory := group.Labels[v1alpha1.LabelInventoryID]
	stored, none := Entries(&group.Status), &v1alpha1.ResourceStatus{}
	sum := newSummary(group.Namespace, len(members))
	status := v1alpha1.ResourceGroupStatus{
		ObservedGeneration: group.Generation,
		ResourceStatuses:   slices.Grow([]v1alpha1.ResourceStatus(nil), len(group.Spec.Resources)),
	}

	for i, ref := range group.Spec.Resources {
		m := &members[i]
		entry := newEntry(ref, cmp.Or(stored[ref], none), m, inventory, stamp)
		status.ResourceStatuses = append(status.ResourceStatuses, entry)
		sum.add(m, entry)
	}
	for i, ref := range group.Spec.Subgroups {
		subgroup := &members[len(group.Spec.Resources)+i]
		entry := newEntry(ref.ObjectRef(), cmp.Or(stored[ref.ObjectRef()], none), subgroup, "", stamp)
		status.SubgroupStatuses = append(status.SubgroupStatuses, v1alpha1.SubgroupStatus{GroupRef: ref, Status: entry.Status, Conditions: entry.Conditions})
		sum.add(subgroup, entry)
	}

	if v1alpha1.FindCondition(extra, v1alpha1.ConditionWarning).Type == "" {
		extra = append(sum.warning(), extra...)
	}
	status.Conditions = keepTimes(slices.Concat(sum.conditions(), customHealth(members), extra), group.Status.Conditions, stamp)
	for _, c := range group.Status.Conditions {
		if !isManagedCondition(c.Type) {
			status.Conditions = append(status.Conditions, c)
		}
	}
	report := Report{Status: status, Counts: sum.counts, Count: sum.count(), Warnings: sum.warned}
	if report.Cause = sum.firstWarning.Reason; sum.worst != notBlocking {
		report.Cause = sum.cause.Reason
	}
	return report
}

func isManagedCondition(conditionType string) bool {
	return slices.Contains([]string{
		v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled, v1alpha1.ConditionReady, v1alpha1.ConditionTruncated, v1alpha1.ConditionCustomHealth,
		v1alpha1.ConditionWarning, v1alpha1.ConditionFailAfter, v1alpha1.ConditionMinUptime,
	}, conditionType)
}

// keepTimes stamps the conditions whose status has changed, and no others.
func keepTimes(conditions, stored []v1alpha1.Condition, stamp metav1.Time) []v1alpha1.Condition {
	for i, c := range conditions {
		conditions[i].LastTransitionTime = stamp
		if old := v1alpha1.FindCondition(stored, c.Type); old.Status == c.Status && !old.LastTransitionTime.IsZero() {
			conditions[i].LastTransitionTime = old.LastTransitionTime
		}
	}
	return conditions
}
