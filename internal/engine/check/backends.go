package check

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// backends are the members that a Service selects.
type backends struct {
	*wiring.Service
	key     identity.GKNN
	members []backend
	// declared has the ports of their containers.
	declared []wiring.Port
	// areIdle is whether all are scaled to zero, and areReached whether each port of the Service may lead to them.
	areIdle, areReached bool
}

// onBackends runs a check on a Service that has a selector, unless there is too much to compare.
func onBackends(run func(*Pass, *backends)) func(*Pass) {
	return on(func(p *Pass, service *wiring.Service) {
		if p.backends == nil {
			p.backends = p.backendsOf(p.Member.Key, service)
		}
		if p.backends.Service != nil {
			run(p, p.backends)
		}
	})
}

func (p *Pass) backendsOf(key identity.GKNN, service *wiring.Service) *backends {
	if len(service.Selector) == 0 {
		return &backends{}
	}
	members, isKnown := p.selected(service.Selector)
	b, ports := &backends{Service: service, key: key, members: members}, 0
	for _, m := range members {
		ports += 1 + len(m.Ports)
	}
	if !isKnown || !p.app.steps.pay(b.stepsFor(ports)) {
		return &backends{}
	}
	for _, m := range members {
		b.declared = append(b.declared, m.Ports...)
	}
	b.areIdle = len(members) > 0 && !slices.ContainsFunc(members, func(m backend) bool { return !m.IsIdle })
	b.areReached = len(members) > 0 && !b.areIdle && len(p.portProblems(b, b.declared)) == 0
	return b
}

// stepsFor is the most that comparing the Service with some ports of containers may take.
func (b *backends) stepsFor(ports int) int {
	own := 1 + len(b.Ports)
	return own * own * ports / 4
}
