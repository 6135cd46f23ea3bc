package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

func init() {
	register(Check{
		Reason: "MixedBackends",
		Doc:    "A Service selects one workload that has its target port, and another that does not.",
		Except: "Ports by name, Jobs, and two workloads that run the same program.",
		Effect: finding.Warns, Rank: RankUnready,
		Run: onBackends(checkBackendsAgree),
	})
}

func checkBackendsAgree(p *Pass, b *backends) {
	if !b.areReached || b.Headless {
		return
	}
	serves := func(m backend) bool {
		isMentioned := func(port wiring.ServicePort) bool { return slices.Contains(m.Mentioned, port.Target.IntVal) }
		return slices.ContainsFunc(m.Ports, b.LeadsTo) || slices.ContainsFunc(b.Ports, isMentioned)
	}
	for _, port := range b.Ports {
		at := slices.IndexFunc(b.members, func(m backend) bool { return slices.ContainsFunc(m.Ports, port.IsDeclaredAs) })
		if at < 0 || port.Target.Type == intstr.String {
			continue // A port that goes by name leaves such Pods out by itself.
		}
		for _, other := range b.members {
			// Another version of the server may just not declare its ports.
			isOtherProgram := other.Lifetime == workload.LongRunning && !other.IsIdle && other.Program != b.members[at].Program
			if isOtherProgram && !serves(other) {
				p.Warn("selector", "it selects %s, which has port %d, and also %s, which does not",
					b.members[at], port.Target.IntVal, other)
				return
			}
		}
	}
}
