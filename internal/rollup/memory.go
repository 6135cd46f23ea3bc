package rollup

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// A group's stored entries are its memory, which lasts across restarts.

// recall amends a member's state by its stored entry.
func recall(live member.State, stored *v1alpha1.ResourceStatus, now time.Time) member.State {
	if live.Status == v1alpha1.NotFound {
		return recallExpired(live, stored, now)
	}
	if live.Status == v1alpha1.Unknown && !live.Exists {
		// Out of sight is not out of mind.
		live.Expires = storedExpiry(stored)
		return live
	}
	old := Explanation(*stored)
	if live.CausePending && stored.Status == live.Status && old.Reason != "" ||
		old.Reason == live.Reason && cause.Restates(live.Reason, old.Message, live.Message) {
		live.Reason, live.Message = old.Reason, old.Message
	}
	return live
}

// recallExpired counts a Job that completed, and that its TTL has removed, as Current.
func recallExpired(live member.State, stored *v1alpha1.ResourceStatus, now time.Time) member.State {
	expires := live.Expires
	if !live.Deleted {
		expires = storedExpiry(stored)
	}
	if stored.Strategy == v1alpha1.StrategyDelete || !health.Expired(expires, now) {
		return live
	}
	return member.State{Verdict: health.Verdict{Status: v1alpha1.Current, Expires: expires}, SourceHash: stored.SourceHash}
}

func expiry(at time.Time) v1alpha1.Condition {
	return v1alpha1.Condition{
		Type: v1alpha1.ConditionExpires, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonTTLAfterFinished,
		Message: at.UTC().Format(time.RFC3339),
	}
}

// customHealth tells readers which members were not judged by the default
// rules, so that they can judge alike. It is empty if all were.
func customHealth(members []member.Member) []v1alpha1.Condition {
	c := v1alpha1.Condition{Type: v1alpha1.ConditionCustomHealth, Status: metav1.ConditionTrue}
	var ruled []string
	for _, m := range members {
		switch m.Basis {
		case health.ByKstatus:
			c.Reason, c.Message = v1alpha1.ReasonPlainKstatus, "the operator runs with --health=kstatus"
			return []v1alpha1.Condition{c}
		case health.ByUserRule:
			ruled = append(ruled, m.Key.GroupKind.String())
		case health.ByDefault:
		}
	}
	if len(ruled) == 0 {
		return nil
	}
	slices.Sort(ruled)
	c.Reason, c.Message = v1alpha1.ReasonHealthRule, text.Line(strings.Join(slices.Compact(ruled), " "), 4*health.MaxMessage)
	return []v1alpha1.Condition{c}
}
