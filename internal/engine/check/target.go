package check

import (
	"cmp"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "TargetNotFound",
		Also:   []string{"RequestMissing"},
		Doc: "An autoscaler's target does not exist, or does not request the resource that it scales on. " +
			"A disruption budget selects no Pod, and nearly selects those of a member.",
		Except: "A request, in a namespace with a LimitRange.",
		Effect: finding.Warns, Rank: RankUnready,
		Run: func(p *Pass) {
			// A budget for a component that is switched off harms nobody.
			if budget, isBudget := p.Wiring.(*wiring.Budget); isBudget && !budget.Counted && p.nearLabel(budget.Selector) != "" {
				p.checkSelector(budget.Selector)
			} else if autoscaler, isAutoscaler := p.Wiring.(*wiring.Autoscaler); isAutoscaler && !autoscaler.Active {
				checkTarget(p, autoscaler)
			}
		},
	})
}

func checkTarget(p *Pass, autoscaler *wiring.Autoscaler) {
	target := autoscaler.Target
	target.Namespace = p.Namespace
	if p.IsMissing(target) {
		p.Warn(target.Name, "its target %s/%s %s", target.Kind, target.Name, p.doesNotExist(target, false))
	}
	template := cmp.Or(p.app.index().byKey[target], &member.Member{}).Template()
	if template == nil || !p.app.steps.pay(len(autoscaler.Utilization)*len(template.Unrequested)) {
		return
	}
	for _, metric := range autoscaler.Utilization {
		at := slices.IndexFunc(template.Unrequested, func(u wiring.Unrequested) bool {
			return u.Resource == metric.Resource && cmp.Or(metric.Container, u.Container) == u.Container
		})
		// A LimitRange may give it a default.
		if at >= 0 && p.hasNone(p.key(lookup.LimitRanges.Kind, "")) {
			p.WarnAs("RequestMissing", string(metric.Resource),
				"it scales on the utilization of %s, and container %s of %s/%s requests none",
				metric.Resource, template.Unrequested[at].Container, target.Kind, target.Name)
		}
	}
}
