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
	// Counts has the number of distinct members in each status, including ignored members.
	Counts map[v1alpha1.Status]int
	Count  Count
	// Cause is the reason of the member that Ready blames, or else of the first warning, or empty.
	Cause string
	// Warnings counts the members with a warning.
	Warnings int
}

// Count says how many of a group's distinct members are done. Ignored members are left out.
type Count struct {
	Ready int `json:"ready"`
	Total int `json:"total"`
}

func (c Count) String() string { return fmt.Sprintf("%d/%d ready", c.Ready, c.Total) }

// Compute rolls up a group. There is one member for each of group.Spec.Refs().
// What the applier and other writers stored is kept, as are transition times.
// extra are further conditions for the group.
func Compute(group *v1alpha1.ResourceGroup, members []member.Member, now time.Time, extra ...v1alpha1.Condition) Report {
	stamp := metav1.NewTime(now.Truncate(time.Second))
	inventoryID := group.Labels[v1alpha1.LabelInventoryID]
	stored, none := Entries(&group.Status), &v1alpha1.ResourceStatus{}
	sum := newSummary(group.Namespace, len(members))
	status := v1alpha1.ResourceGroupStatus{
		ObservedGeneration: group.Generation,
		ResourceStatuses:   slices.Grow([]v1alpha1.ResourceStatus(nil), len(group.Spec.Resources)),
	}

	for i, ref := range group.Spec.Refs() {
		isSubgroup := i >= len(group.Spec.Resources)
		if isSubgroup {
			inventoryID = "" // A subgroup's ownership is not checked.
		}
		entry := newEntry(ref, cmp.Or(stored[ref], none), &members[i], inventoryID, stamp)
		appendEntry(&status, entry, isSubgroup)
		sum.add(&members[i], entry)
	}

	if sum.warned > 0 && v1alpha1.FindCondition(extra, v1alpha1.ConditionWarning).Type == "" {
		warning := Warning(sum.firstWarning.Reason, andMore(sum.firstWarning.Message, sum.warned-1))
		extra = append([]v1alpha1.Condition{warning}, extra...)
	}
	status.Conditions = keepTimes(slices.Concat(sum.conditions(), customHealth(members), extra), group.Status.Conditions, stamp)
	for _, c := range group.Status.Conditions {
		if !slices.Contains(ownConditions, c.Type) {
			status.Conditions = append(status.Conditions, c)
		}
	}
	report := Report{Status: status, Counts: sum.counts, Count: sum.count(), Warnings: sum.warned, Cause: sum.cause.Reason}
	if sum.worst == notBlocking {
		report.Cause = sum.firstWarning.Reason
	}
	return report
}

var ownConditions = []string{
	v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled, v1alpha1.ConditionReady, v1alpha1.ConditionTruncated,
	v1alpha1.ConditionCustomHealth, v1alpha1.ConditionWarning, v1alpha1.ConditionFailAfter, v1alpha1.ConditionMinUptime,
}

func appendEntry(status *v1alpha1.ResourceGroupStatus, entry v1alpha1.ResourceStatus, isSubgroup bool) {
	if !isSubgroup {
		status.ResourceStatuses = append(status.ResourceStatuses, entry)
		return
	}
	ref := v1alpha1.GroupRef{Namespace: entry.Namespace, Name: entry.Name}
	subgroup := v1alpha1.SubgroupStatus{GroupRef: ref, Status: entry.Status, Conditions: entry.Conditions}
	status.SubgroupStatuses = append(status.SubgroupStatuses, subgroup)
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
