package check

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: v1alpha1.ReasonResizeNotStarted,
		Doc:    "A claim asks for more than its volume has, and no resize is under way. It is InProgress for the first 10 s.",
		Effect: finding.Warns,
		Run: on(func(p *Pass, claim *wiring.Claim) {
			if asked := claim.Size; claim.TooSmall != "" && p.Member.Status == v1alpha1.Current {
				p.Warn(asked.String(), "it asks for %s and its volume has %s, and no resize is under way", &asked, claim.TooSmall)
			}
		}),
	})
}
