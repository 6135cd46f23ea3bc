package check

import (
	"cmp"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// This file finds the NetworkPolicies that shut out some traffic.

// otherPolicyKinds can admit what a NetworkPolicy does not.
var otherPolicyKinds = []string{
	"CiliumNetworkPolicy.cilium.io", "CiliumClusterwideNetworkPolicy.cilium.io",
	"NetworkPolicy.crd.projectcalico.org", "GlobalNetworkPolicy.crd.projectcalico.org", "NetworkPolicy.projectcalico.org",
	"NetworkPolicy.crd.antrea.io", "ClusterNetworkPolicy.crd.antrea.io",
	"AdminNetworkPolicy.policy.networking.k8s.io", "ClusterNetworkPolicy.policy.networking.k8s.io",
}

// traffic is some connections of which a Pod needs one. ports are at the receiving end.
type traffic struct {
	direction networkingv1.PolicyType
	peers     []wiring.Peer
	ports     []wiring.Port
}

// blockers returns the policies that apply to a Pod of the namespace, if it is certain that none allows any of some traffic.
func (p *Pass) blockers(pod *wiring.Template, t traffic) []string {
	if pod.HostNetwork || len(t.ports) == 0 {
		return nil
	}
	// Policies only add to each other, so no other can block what a member allows.
	blocking, isAllowed := p.evaluate(p.policies(false), pod, t)
	isWorthListing := len(blocking) > 0 || p.Access.Has(Listings)
	if isAllowed || !isWorthListing {
		return nil
	}
	blocking, _ = p.evaluate(p.policies(true), pod, t)
	if _, isComplete := p.list(p.key(wiring.PolicyKind, "")); len(blocking) == 0 || !isComplete || p.mayHaveOtherPolicies() {
		return nil
	}
	slices.Sort(blocking)
	return slices.Compact(blocking)
}

// evaluate reports whether a policy may allow the traffic. If none does, it returns those that apply.
func (p *Pass) evaluate(policies policyIndex, pod *wiring.Template, t traffic) (blocking []string, isAllowed bool) {
	if len(policies) == 0 {
		return nil, false
	}
	if !p.app.steps.pay(len(pod.Labels)) {
		return nil, true
	}
	podLabels := wiring.LabelSet(pod.Labels)
	for _, label := range append([]string{anyLabel}, pod.Labels...) {
		for _, policy := range policies[label] {
			switch {
			case !p.app.steps.pay(policy.Size * len(t.peers) * len(t.ports)):
				return nil, true
			case !policy.Restricts(podLabels, t.direction):
			case t.isAllowedBy(policy.Policy):
				return nil, true
			case !policy.MayNotApply:
				blocking = append(blocking, policy.name)
			}
		}
	}
	return blocking, false
}

func (t traffic) isAllowedBy(policy *wiring.Policy) bool {
	return slices.ContainsFunc(t.peers, func(peer wiring.Peer) bool {
		return slices.ContainsFunc(t.ports, func(port wiring.Port) bool { return policy.Allows(t.direction, peer, port) })
	})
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
			policy, isRead := all[name].(*wiring.Policy)
			if !isRead {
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
