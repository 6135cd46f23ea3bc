package check

import (
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// metricsGrace is how long an autoscaler may be inactive with no warning. That is normal until new Pods have metrics.
const metricsGrace = 5 * time.Minute

// The rank is low, since the other checks know more than an autoscaler says of itself.
func init() {
	register(Check{
		Reason: v1alpha1.ReasonAutoscalerInactive,
		Also:   []string{"BudgetNotComputed"},
		Doc: "An autoscaler cannot read metrics, or cannot scale. That is said at once if the cluster serves no such metrics API, " +
			"or if KEDA reports another fault, and otherwise after 5 minutes, which for KEDA count from the object's creation. " +
			"The status of a disruption budget cannot be computed, so it allows no eviction.",
		Except: "A target that is scaled to zero. A budget over Pods that have no replica count, such as a Job's.",
		Effect: finding.Warns, Rank: RankSymptom,
		Run: checkAuxiliary,
	})
}

func checkAuxiliary(p *Pass) {
	own := p.Member.Excused
	if own == nil {
		return
	}
	if autoscaler, isAutoscaler := p.Wiring.(*wiring.Autoscaler); isAutoscaler {
		for _, group := range autoscaler.MetricsAPIs {
			if !p.app.HasGroup(group) {
				p.Warn("", "it cannot read metrics, since the cluster does not serve %s", group)
				return
			}
		}
	}
	fault := text.Join(", ", own.Reason, own.Message)
	isSpecRefused := own.Status == v1alpha1.Failed && !strings.Contains(strings.ToLower(fault), "metric")
	switch {
	case own.Reason == v1alpha1.ReasonGenerationNotObserved:
	case p.Member.Key.Kind == "PodDisruptionBudget":
		p.WarnAs("BudgetNotComputed", "", "it allows no eviction: %s", fault)
	case isSpecRefused || !p.Before(own.Since.Add(metricsGrace)):
		p.Warn("", "it is not scaling: %s", fault)
	}
}
