package health

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// Kstatus is the verdict of plain kstatus, which is what appliers wait on.
func Kstatus(obj *unstructured.Unstructured) (verdict Verdict) {
	// kstatus asserts the types of fields without checking them.
	defer func() {
		if cause := recover(); cause != nil {
			verdict = unreadable(cause)
		}
	}()
	result, err := kstatus.Compute(obj)
	if err != nil {
		return unreadable(err)
	}
	if result.Status == kstatus.TerminatingStatus {
		return terminating(obj, objectOf(obj).deletionAwaits())
	}

	var reason string
	message := result.Message
	if len(result.Conditions) > 0 {
		reason, message = result.Conditions[0].Reason, cmp.Or(result.Conditions[0].Message, message)
	}
	verdict = New(v1alpha1.Status(result.Status), reason, message)
	if obj.GetKind() == "Pod" && isOneOf(reason, "PodNotScheduled", "PodUnschedulable") {
		// This is the only case in which kstatus reads the clock. Replace both of its answers by one verdict with a deadline.
		verdict = InProgress(v1alpha1.ReasonUnschedulable, "the Pod cannot be scheduled").
			until(obj.GetCreationTimestamp().Add(kstatus.ScheduleWindow), v1alpha1.Failed)
	}
	verdict.BlocksApplier = verdict.Status == v1alpha1.InProgress
	verdict.IsFinal = cmp.Or(verdict.Later, verdict.Status) == v1alpha1.Failed
	return verdict
}

func unreadable(cause any) Verdict {
	return New(v1alpha1.Unknown, v1alpha1.ReasonUnreadableStatus, fmt.Sprint("cannot read the status: ", cause))
}
