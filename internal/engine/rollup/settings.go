package rollup

import (
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// TimingConditions publishes the operator's non-default timing flags, so that the plugin can judge the same way.
func TimingConditions(timing health.Timing) (conditions []v1alpha1.Condition) {
	add := func(conditionType, value string) {
		conditions = append(conditions, holds(conditionType, v1alpha1.ReasonFlag, value))
	}
	if timing.FailAfter == health.Never {
		add(v1alpha1.ConditionFailAfter, "never")
	} else if timing.FailAfter != health.DefaultTiming().FailAfter {
		add(v1alpha1.ConditionFailAfter, timing.FailAfter.String())
	}
	if timing.MinUptime != health.DefaultTiming().MinUptime {
		add(v1alpha1.ConditionMinUptime, timing.MinUptime.String())
	}
	return conditions
}

// customHealth publishes which kinds were not judged by the default rules, so that the plugin can judge the same way.
func customHealth(members []member.Member) []v1alpha1.Condition {
	publish := func(reason, message string) []v1alpha1.Condition {
		return []v1alpha1.Condition{holds(v1alpha1.ConditionCustomHealth, reason, message)}
	}
	var ruled []string
	for _, m := range members {
		switch m.Basis {
		case health.ByKstatus:
			return publish(v1alpha1.ReasonPlainKstatus, "the operator runs with --health=kstatus")
		case health.ByUserRule:
			ruled = append(ruled, m.Key.GroupKind.String())
		}
	}
	if len(ruled) == 0 {
		return nil
	}
	slices.Sort(ruled)
	return publish(v1alpha1.ReasonHealthRule, text.Line(strings.Join(slices.Compact(ruled), " "), 4*health.MaxMessage))
}
