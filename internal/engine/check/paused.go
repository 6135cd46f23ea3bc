package check

import "github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"

func init() {
	register(Check{
		Reason: "ReconciliationPaused",
		Doc:    "A custom resource that owns workloads is ready, and has `paused: true`, so no change to it reaches them.",
		Effect: finding.Warns, Needs: Running,
		Run: func(p *Pass) {
			if p.Member.IgnoresChanges && p.Member.Owned().HasServers {
				p.Warn("paused", "it is paused, so its controller carries out no change until it is resumed")
			}
		},
	})
}
