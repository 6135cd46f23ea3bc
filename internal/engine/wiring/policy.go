package wiring

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// Policy is the reduced form of a NetworkPolicy.
type Policy struct {
	pods labels.Selector
	// MayNotApply is whether it also selects by labels that a controller adds, which Restricts takes to match.
	MayNotApply bool
	// Requires has lists of labels, as LabelPairs writes them. A Pod that it selects has one of each list.
	Requires [][]string
	// Size is about how many comparisons Restricts and Allows take.
	Size      int
	namespace string
	// rules has no entry for a direction that it does not restrict.
	rules map[networkingv1.PolicyType][]rule
}

// rule allows any peer if it has none, and any port if it has none.
type rule struct {
	peers []peerSelector
	ports []networkingv1.NetworkPolicyPort
}

// peerSelector has only the requirements that can be checked. namespaces is nil for the policy's own.
type peerSelector struct{ namespaces, pods labels.Selector }

// Peer is the other end of a connection. What is empty is not known, and may be anything.
type Peer struct {
	Namespace string
	Labels    labels.Set
}

func policyOf(part fields.Map, namespace string) Wiring {
	var spec networkingv1.NetworkPolicySpec
	isReadable := decode(part, &spec)
	selector, err := metav1.LabelSelectorAsSelector(&spec.PodSelector)
	if !isReadable || err != nil {
		return nil
	}
	policy := &Policy{namespace: namespace, rules: map[networkingv1.PolicyType][]rule{}}
	policy.pods = policy.narrow(&spec.PodSelector, isWrittenLabel)
	written, _ := selector.Requirements()
	requirements, _ := policy.pods.Requirements()
	policy.MayNotApply = len(requirements) < len(written)
	for _, requirement := range requirements {
		var pairs []string
		for _, value := range requirement.Values().List() {
			pairs = append(pairs, requirement.Key()+"="+value)
		}
		if operator := requirement.Operator(); operator == selection.Equals || operator == selection.In {
			policy.Requires = append(policy.Requires, pairs)
		}
	}
	var ingress, egress []rule
	for _, r := range spec.Ingress {
		ingress = append(ingress, policy.readRule(r.From, r.Ports))
	}
	for _, r := range spec.Egress {
		egress = append(egress, policy.readRule(r.To, r.Ports))
	}
	// A manifest may leave its types to the API server.
	isDefault := len(spec.PolicyTypes) == 0
	if isDefault || slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeIngress) {
		policy.rules[networkingv1.PolicyTypeIngress] = ingress
	}
	if (isDefault && egress != nil) || slices.Contains(spec.PolicyTypes, networkingv1.PolicyTypeEgress) {
		policy.rules[networkingv1.PolicyTypeEgress] = egress
	}
	return policy
}

// readRule adds to the policy's Size.
func (p *Policy) readRule(peers []networkingv1.NetworkPolicyPeer, ports []networkingv1.NetworkPolicyPort) rule {
	r := rule{ports: ports}
	p.Size += 1 + len(ports)
	for _, peer := range peers {
		selector := peerSelector{pods: p.narrow(peer.PodSelector, isWrittenLabel)}
		// Only the name of a namespace is known, and a block of addresses may be anywhere.
		if peer.NamespaceSelector != nil || peer.IPBlock != nil {
			selector.namespaces = p.narrow(peer.NamespaceSelector, func(key string) bool { return key == corev1.LabelMetadataName })
		}
		r.peers = append(r.peers, selector)
	}
	return r
}

func isWrittenLabel(key string) bool { return !IsControllerLabel(key) }

// narrow keeps a selector's requirements on the keys that are known, and adds to the policy's Size.
func (p *Policy) narrow(written *metav1.LabelSelector, isKnown func(key string) bool) labels.Selector {
	p.Size++
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		return labels.Everything()
	}
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		p.Size += 1 + requirement.Values().Len()
	}
	return labels.NewSelector().Add(slices.DeleteFunc(requirements, func(r labels.Requirement) bool { return !isKnown(r.Key()) })...)
}

// Restricts reports whether the policy applies to a Pod's traffic in a direction.
func (p *Policy) Restricts(pod labels.Set, direction networkingv1.PolicyType) bool {
	_, restricts := p.rules[direction]
	return restricts && p.pods.Matches(pod)
}

// Allows reports whether the policy may let a connection with a peer reach a port.
func (p *Policy) Allows(direction networkingv1.PolicyType, peer Peer, port Port) bool {
	selectsPeer := func(s peerSelector) bool {
		isInScope := peer.Namespace == p.namespace
		if s.namespaces != nil {
			isInScope = s.namespaces.Matches(labels.Set{corev1.LabelMetadataName: peer.Namespace})
		}
		return (peer.Namespace == "" || isInScope) && (peer.Labels == nil || s.pods.Matches(peer.Labels))
	}
	return slices.ContainsFunc(p.rules[direction], func(r rule) bool {
		hasPeer := len(r.peers) == 0 || slices.ContainsFunc(r.peers, selectsPeer)
		return hasPeer && (len(r.ports) == 0 || slices.ContainsFunc(r.ports, port.isIn))
	})
}

func (p Port) isIn(allowed networkingv1.NetworkPolicyPort) bool {
	switch {
	case *cmp.Or(allowed.Protocol, new(corev1.ProtocolTCP)) != p.Protocol:
		return false
	case allowed.Port == nil:
		return true
	case allowed.Port.Type == intstr.String:
		return allowed.Port.StrVal == p.Name
	default:
		return allowed.Port.IntVal <= p.Number && p.Number <= *cmp.Or(allowed.EndPort, &allowed.Port.IntVal)
	}
}
