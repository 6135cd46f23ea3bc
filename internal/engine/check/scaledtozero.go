package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

func init() {
	register(Check{
		Reason: "ScaledToZero",
		Doc:    "All the workloads that a Service selects are scaled to zero.",
		Except: "An autoscaler, an owner or an annotation about replicas explains it. " +
			"A workload that was created at zero and does not declare the port.",
		Effect: finding.Warns, Rank: RankUnready,
		Run: onBackends(checkScaledToZero),
	})
}

func checkScaledToZero(p *Pass, b *backends) {
	// One that was created at zero, with nothing for the Service to reach, is a placeholder.
	hasServed := func(m backend) bool { return m.IsEdited || slices.ContainsFunc(m.Ports, b.LeadsTo) }
	isExplained := func(m backend) bool {
		return m.IsParked || m.Lifetime == workload.Scheduled || p.mayScaleToZero(false).Has(m.key.Name)
	}
	if !b.areIdle || !slices.ContainsFunc(b.members, hasServed) || slices.ContainsFunc(b.members, isExplained) {
		return
	}
	_, isKnown := p.list(p.key(wiring.AutoscalerKind, ""))
	hasAutoscaler := func(m backend) bool { return p.mayScaleToZero(true).Has(m.key.Name) }
	if isKnown && !slices.ContainsFunc(b.members, hasAutoscaler) && p.selectsNoPod(b.Selector) {
		p.Warn("selector", "it has no Pod, since %s is scaled to zero", b.members[0])
	}
}

// mayScaleToZero returns the names of the workloads that have such an autoscaler among the members, or else in the cluster.
func (p *Pass) mayScaleToZero(inCluster bool) sets.Set[string] {
	return cached(&p.app.parked, policyScope{p.Namespace, inCluster}, func() sets.Set[string] {
		targets := sets.New[string]()
		for _, kind := range []string{wiring.AutoscalerKind, wiring.ScaledObjectKind} {
			for _, wired := range p.wiringOfKind(kind, inCluster && kind == wiring.AutoscalerKind) {
				if autoscaler, isRead := wired.(*wiring.Autoscaler); isRead && autoscaler.MayScaleToZero {
					targets.Insert(autoscaler.Target.Name)
				}
			}
		}
		return targets
	})
}
