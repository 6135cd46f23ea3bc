package check

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "BlockedByPolicy",
		Doc:    "NetworkPolicies apply to a Service's Pods, and none lets anything reach any of its ports.",
		Except: "Where Cilium, Calico or Antrea has policies too. The operator checks only a group that lists a policy.",
		Effect: finding.Warns, Rank: RankUnready,
		Run: onBackends(checkPolicies),
	})
}

// otherPolicyKinds can admit what a NetworkPolicy does not.
var otherPolicyKinds = []string{
	"CiliumNetworkPolicy.cilium.io", "CiliumClusterwideNetworkPolicy.cilium.io",
	"NetworkPolicy.crd.projectcalico.org", "GlobalNetworkPolicy.crd.projectcalico.org", "NetworkPolicy.projectcalico.org",
	"NetworkPolicy.crd.antrea.io", "ClusterNetworkPolicy.crd.antrea.io",
	"AdminNetworkPolicy.policy.networking.k8s.io", "ClusterNetworkPolicy.policy.networking.k8s.io",
}

// meshPorts are where Istio's ambient mode and Linkerd take a Pod's traffic.
var meshPorts = []wiring.Port{{Number: 15008, Protocol: corev1.ProtocolTCP}, {Number: 4143, Protocol: corev1.ProtocolTCP}}

func checkPolicies(p *Pass, b *backends) {
	if !b.areReached {
		return
	}
	// Policies only add to each other, so no other can block what a member admits.
	blocking, isAdmitted := p.evaluate(p.policies(false), b)
	isWorthListing := len(blocking) > 0 || p.Access.Has(Listings)
	if isAdmitted || !isWorthListing {
		return
	}
	blocking, _ = p.evaluate(p.policies(true), b)
	_, isComplete := p.list(p.key(wiring.PolicyKind, ""))
	if len(blocking) > 0 && isComplete && !p.mayHaveOtherPolicies() {
		p.Warn("", "NetworkPolicy %s applies to its Pods, and no policy lets anything reach their port %s",
			text.List(blocking, 3), describePorts(b.targetsIn(b.members[0])))
	}
}

// evaluate reports whether a policy may admit some port of some backend. If none does and no backend is open, it returns the policies.
func (p *Pass) evaluate(policies policyIndex, b *backends) (blocking []string, isAdmitted bool) {
	isOpen := false
	for _, m := range b.members {
		if !p.app.steps.pay(len(m.Labels)) {
			return nil, true
		}
		targets, podLabels, before := b.targetsIn(m), wiring.LabelSet(m.Labels), len(blocking)
		ports := slices.Concat(targets, meshPorts)
		for _, label := range append([]string{anyLabel}, m.Labels...) {
			for _, policy := range policies[label] {
				switch {
				case !p.app.steps.pay(policy.Size * len(ports)):
					return nil, true
				case !policy.Selects(podLabels):
				case slices.ContainsFunc(ports, policy.Admits):
					return nil, true
				default:
					blocking = append(blocking, policy.name)
				}
			}
		}
		isOpen = isOpen || len(blocking) == before || m.HostNetwork || len(targets) == 0
	}
	if isOpen {
		return nil, false
	}
	slices.Sort(blocking)
	return slices.Compact(blocking), false
}

// targetsIn returns the ports of a backend that the Service leads to.
func (b *backends) targetsIn(m backend) (targets []wiring.Port) {
	for _, port := range b.Ports {
		if at := slices.IndexFunc(m.Ports, port.IsDeclaredAs); at >= 0 {
			targets = append(targets, wiring.Port{Name: m.Ports[at].Name, Number: m.Ports[at].Number, Protocol: port.Protocol})
		} else if port.Target.IntVal > 0 {
			targets = append(targets, wiring.Port{Number: port.Target.IntVal, Protocol: port.Protocol})
		}
	}
	if b.Headless {
		targets = append(targets, m.Ports...)
	}
	return targets
}

func (p *Pass) mayHaveOtherPolicies() bool {
	return p.app.Serves == nil || slices.ContainsFunc(otherPolicyKinds, func(kind string) bool {
		scope := p.key(kind, "")
		isNamespaced, isServed := p.app.Serves(scope.GroupKind)
		if !isServed {
			return len(p.app.index().names[scope]) > 0
		}
		if !isNamespaced {
			scope.Namespace = ""
		}
		return !p.hasNone(scope)
	})
}

// policyIndex has each policy of a namespace under the labels of which its Pods must have one, or under anyLabel.
type policyIndex map[string][]namedPolicy

const anyLabel = ""

type namedPolicy struct {
	name string
	*wiring.Policy
}

type policyScope struct {
	namespace string
	inCluster bool
}

// policies indexes those among the members, and with inCluster the others too.
func (p *Pass) policies(inCluster bool) policyIndex {
	meeting := func(labels []string) (workloads int) {
		for _, label := range labels {
			workloads += len(p.labelled(label))
		}
		return workloads
	}
	return cached(&p.app.policies, policyScope{p.Namespace, inCluster}, func() policyIndex {
		index, all := policyIndex{}, p.wiringOfKind(wiring.PolicyKind, inCluster)
		for _, name := range slices.Sorted(maps.Keys(all)) {
			policy, restricts := all[name].(*wiring.Policy)
			if !restricts {
				continue
			}
			rarest := []string{anyLabel}
			if len(policy.Requires) > 0 {
				rarest = slices.MinFunc(policy.Requires, func(a, b []string) int { return cmp.Compare(meeting(a), meeting(b)) })
			}
			for _, label := range rarest {
				index[label] = append(index[label], namedPolicy{name, policy})
			}
		}
		return index
	})
}
