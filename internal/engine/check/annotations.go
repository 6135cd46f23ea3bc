package check

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
)

func init() {
	register(Check{
		Reason: v1alpha1.ReasonInvalidAnnotation,
		Doc:    "One of our annotations cannot be parsed.",
		Effect: finding.Warns, Rank: RankNode,
		Run: func(p *Pass) {
			if _, err := (health.Timing{}).WithOverrides(p.Member.FailAfter, p.Member.MinUptime); err != nil {
				p.Warn("", "%v", err)
			}
		},
	})
	register(Check{
		Doc:    "A subgroup or a source has a warning of its own.",
		Effect: finding.Warns, Rank: RankCannotStart,
		Run: func(p *Pass) { p.Report(Finding{Reason: p.Member.WarningReason, Message: p.Member.WarningMessage}) },
	})
}
