package observe

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

const (
	// maxMaking is how long after its last change a member that is not ready counts as being made.
	maxMaking = 30 * time.Minute
	// maxIssuing is how long cert-manager gets to issue the certificate that a Gateway's annotation asks for.
	maxIssuing = 10 * time.Minute
)

// prerequisites finds what the error of a custom resource may only be waiting for.
type prerequisites struct {
	*walk
	byName map[types.NamespacedName][]*member.Member
	// making has the custom resources that are being made, and made is when the last of the others came up.
	making []*member.Member
	made   time.Time
}

// prerequisites needs the members to have the verdicts that they would have without each other.
func (w *walk) prerequisites(all []member.Member) *prerequisites {
	p := &prerequisites{walk: w, byName: map[types.NamespacedName][]*member.Member{}}
	for i := range all {
		// A copy is not changed by the verdicts that follow.
		m := new(all[i])
		if m.Ignored || m.IsSource || health.IsAuxiliary(m.Key.GroupKind) {
			continue
		}
		name := types.NamespacedName{Namespace: m.Key.Namespace, Name: m.Key.Name}
		p.byName[name] = append(p.byName[name], m)
		switch {
		case !apigroup.MayBeCustom(m.Key.Group):
		case m.Status == v1alpha1.Current:
			p.made = instant.Latest(p.made, m.Changed)
		case m.Syncing(), p.isComing(m):
			p.making = append(p.making, m)
		}
	}
	return p
}

// isComing is false for a member that reports an error itself, so that two errors do not excuse each other.
func (p *prerequisites) isComing(m *member.Member) bool {
	return isStarting(m) && m.Remember == nil && !m.Cause().IsHopeless() && p.Before(instant.Latest(m.Applied(), m.Changed).Add(maxMaking))
}

// complete adds the member's prerequisites to its case: its own workloads, the members that it names, and the other custom resources.
func (p *prerequisites) complete(c *finding.Case, m *member.Member) {
	// What names the member waits for it, and not the other way round.
	isAwaited := func(other *member.Member) bool { return other.Key != m.Key && !other.Names().Has(m.Key.Name) }
	c.Prerequisites = c.Prerequisites.And(finding.Input{Changed: p.made, IsOnItsWay: slices.ContainsFunc(p.making, isAwaited)})
	if route, isRoute := m.Wiring().(*wiring.Route); isRoute && route.Issued && c.Own.Reason == "InvalidCertificateRef" {
		c.Prerequisites = c.Prerequisites.And(finding.Input{IsOnItsWay: p.Before(m.Applied().Add(maxIssuing))})
	}
	for _, name := range *cmp.Or(m.Names(), &member.Names{}) {
		beside, clusterScoped := types.NamespacedName{Namespace: m.Key.Namespace, Name: name}, types.NamespacedName{Name: name}
		for _, named := range slices.Concat(p.byName[beside], p.byName[clusterScoped]) {
			if named.Key == m.Key {
				continue
			}
			waitsForMember := named.IsDownstream() && named.Custom == nil
			c.Prerequisites = c.Prerequisites.And(finding.Input{Changed: named.CameUp(), IsOnItsWay: p.isComing(named) && !waitsForMember})
			c.Corrected = instant.Latest(c.Corrected, cmp.Or(named.Applied(), named.Changed))
		}
	}
}

// controller stands for the operator of some custom resources, which may make one's workloads from another's spec.
type controller struct{ group, namespace string }

func controllerOf(m *member.Member) controller { return controller{m.Key.Group, m.Key.Namespace} }

// lastApplied says when each controller was last given a change.
func lastApplied(all []member.Member) map[controller]time.Time {
	applied := map[controller]time.Time{}
	for i := range all {
		if m := &all[i]; m.Custom != nil {
			applied[controllerOf(m)] = instant.Latest(applied[controllerOf(m)], m.Applied())
		}
	}
	return applied
}
