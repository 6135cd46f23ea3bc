package rollup

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
)

func weight(m member.Member, explanation v1alpha1.Condition) int {
	if m.Follows() {
		return 0
	}
	return Weight(explanation.Reason)
}

// Weight is how likely an entry is to be the cause, and not a symptom, of its group's trouble.
// It goes by the reason, which outlasts a restart, where what is known of Pods does not.
func Weight(reason string) int {
	switch {
	case reason == v1alpha1.ReasonNoAddress:
		return 0
	case slices.Contains([]string{
		v1alpha1.ReasonImagePullBackOff, "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError", "CreateContainerError",
		v1alpha1.ReasonRunContainerError, v1alpha1.ReasonStuckOnOldPod, "FailedMount", "FailedCreate", v1alpha1.ReasonReplicaSetCreateError,
		v1alpha1.ReasonUnschedulable, "ProvisioningFailed",
	}, reason):
		return 4 // Nothing else in the group is to blame for these, as it may be for a crash.
	case reason == v1alpha1.ReasonCrashLoopBackOff || reason == v1alpha1.ReasonContainerFailed:
		return 3
	case reason == v1alpha1.ReasonUnhealthy || reason == v1alpha1.ReasonReadinessGate || reason == v1alpha1.ReasonSchedulingGated:
		return 2
	default:
		return 1
	}
}

// IsFault reports whether an entry's reason tells of trouble, and not only of work that takes time.
func IsFault(reason string) bool {
	return Weight(reason) > 1 || slices.Contains([]string{
		v1alpha1.ReasonNotFound, v1alpha1.ReasonKindNotFound, v1alpha1.ReasonInvalidReference, v1alpha1.ReasonActuationFailed,
	}, reason)
}
