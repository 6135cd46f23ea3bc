package rollup

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// A group's stored entries preserve state across operator restarts.

// MemoryOf returns what an entry keeps of its member's last verdict.
func MemoryOf(entry *v1alpha1.ResourceStatus) finding.Memory {
	why := Explanation(*entry)
	memory := finding.Memory{Status: entry.Status, Reason: why.Reason, Message: why.Message, Since: why.LastTransitionTime.Time}
	memory.Warning = v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionWarning).Reason
	cause := v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionCause)
	memory.Cause = finding.Cause{Reason: cause.Reason, Message: cause.Message, Since: cause.LastTransitionTime.Time}
	if c := v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionFailing); c.IsTrue() {
		memory.Failing = finding.Failing{Since: c.LastTransitionTime.Time, Attempt: c.Message, IsFinal: c.Reason == v1alpha1.ReasonFinal}
	}
	return memory
}

// FailingCondition is how an entry keeps a failure's date.
func FailingCondition(failing finding.Failing) *v1alpha1.Condition {
	c := holds(v1alpha1.ConditionFailing, v1alpha1.ReasonMayHeal, failing.Attempt)
	c.LastTransitionTime = metav1.NewTime(failing.Since)
	if failing.IsFinal {
		c.Reason = v1alpha1.ReasonFinal
	}
	return &c
}

// VerdictOfExpiredJob returns the last verdict of an absent Job, if its TTL removed it, and otherwise the zero Verdict.
func VerdictOfExpiredJob(live member.State, stored *v1alpha1.ResourceStatus, now time.Time) health.Verdict {
	last := storedOutcome(stored)
	// For the same run, prefer the stored verdict, which may have the deeper cause.
	if live.Removed != nil && !live.Removed.Last.Expires.Equal(last.Expires) {
		last = live.Removed.Last
	}
	if stored.Strategy == v1alpha1.StrategyDelete || !health.Expired(last.Expires, now) {
		return health.Verdict{}
	}
	return last
}

// jobOutcomeConditions returns the conditions that record how a Job ended. An unreadable member keeps its stored outcome.
func jobOutcomeConditions(live member.State, shown v1alpha1.Status, stored *v1alpha1.ResourceStatus) []v1alpha1.Condition {
	outcome := live.Verdict
	if live.Status == v1alpha1.Unknown && !live.Exists {
		outcome = storedOutcome(stored)
	}
	if outcome.Expires.IsZero() {
		return nil
	}
	expiry := holds(v1alpha1.ConditionExpires, v1alpha1.ReasonTTLAfterFinished, outcome.Expires.UTC().Format(time.RFC3339))
	if outcome.Status == v1alpha1.Failed {
		expiry.Type = v1alpha1.ConditionFailureExpires
	}
	if outcome.Status != v1alpha1.Failed || shown == v1alpha1.Failed {
		return []v1alpha1.Condition{expiry}
	}
	lastKnown := explain(outcome)
	lastKnown.Status = metav1.ConditionUnknown
	return []v1alpha1.Condition{lastKnown, expiry}
}
