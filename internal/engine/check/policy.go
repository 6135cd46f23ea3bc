package check

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "BlockedByPolicy",
		Doc: "NetworkPolicies let nothing reach any port of a Service's Pods. " +
			"They keep a workload from a member's Service that it names, or from DNS although it names a host.",
		Except: "Where Cilium, Calico or Antrea has policies too. The operator checks only a group that lists a policy.",
		Effect: finding.Warns, Rank: RankUnready,
		Run: func(p *Pass) {
			onBackends(checkServiceIsOpen)(p)
			onTemplate(checkDNS)(p)
			onTemplate(checkClient)(p)
		},
	})
}

var (
	// meshPorts are where Istio's ambient mode and Linkerd take a Pod's traffic.
	meshPorts = []wiring.Port{{Number: 15008, Protocol: corev1.ProtocolTCP}, {Number: 4143, Protocol: corev1.ProtocolTCP}}
	// dns has what the usual servers listen on, OpenShift's too. A resolver asks by UDP first.
	dns = traffic{
		direction: networkingv1.PolicyTypeEgress,
		peers:     []wiring.Peer{{Namespace: metav1.NamespaceSystem}, {Namespace: "openshift-dns"}},
		ports:     []wiring.Port{{Name: "dns", Number: 53, Protocol: corev1.ProtocolUDP}, {Number: 5353, Protocol: corev1.ProtocolUDP}},
	}
)

func checkServiceIsOpen(p *Pass, b *backends) {
	if !b.areReached {
		return
	}
	if blocking := p.blockersOnTheWayIn(b, wiring.Peer{}, 0); blocking != "" {
		p.Warn("", "NetworkPolicy %s applies to its Pods, and no policy lets anything reach their port %s",
			blocking, wiring.DescribePorts(b.targetsIn(b.members[0], 0)))
	}
}

func checkDNS(p *Pass, template *wiring.Template) {
	if !template.UsesDNS {
		return
	}
	if blocking := p.blockers(template, dns); blocking != nil {
		p.Warn("", "NetworkPolicy %s restricts the egress of its Pods, and no policy lets them reach DNS on UDP port 53",
			text.List(blocking, 3))
	}
}

// checkClient follows each address of a member's Service: out of the client's Pods, and into those of the Service.
func checkClient(p *Pass, client *wiring.Template) {
	own := p.Namespace
	defer func() { p.Namespace = own }()
	for _, address := range client.Addresses {
		theirs := cmp.Or(address.Namespace, own)
		p.Namespace = theirs
		key := p.key(wiring.ServiceKind, address.Service)
		service, isMember := p.app.wiringOf(key).(*wiring.Service)
		if !isMember || client.HostNetwork || !p.mayHavePolicies(own, theirs) {
			continue
		}
		b := p.backendsOf(key, service)
		if !b.areReached || slices.ContainsFunc(b.members, func(m backend) bool { return m.Template == client }) {
			continue
		}
		inbound := p.blockersOnTheWayIn(b, wiring.Peer{Namespace: own, Labels: wiring.LabelSet(client.Labels)}, address.Port)
		p.Namespace = own
		outbound := b.blockersOfAll(func(m backend) []string {
			out := b.into(m, wiring.Peer{Namespace: theirs, Labels: wiring.LabelSet(m.Labels)}, address.Port)
			out.direction = networkingv1.PolicyTypeEgress
			return p.blockers(client, out)
		})
		if blocking := cmp.Or(inbound, outbound); blocking != "" {
			p.Warn(address.Setting, "%s of container %s names the Service %s, and NetworkPolicy %s keeps its Pods from port %s of %s",
				address.Setting, address.Container, address.Service, blocking,
				wiring.DescribePorts(b.targetsIn(b.members[0], address.Port)), b.members[0])
		}
	}
}

// mayHavePolicies saves the comparisons in namespaces that have none.
func (p *Pass) mayHavePolicies(namespaces ...string) bool {
	return slices.ContainsFunc(namespaces, func(namespace string) bool {
		scope := p.key(wiring.PolicyKind, "")
		scope.Namespace = namespace
		return len(p.app.index().names[scope]) > 0 || (p.Access.Has(Listings) && !p.hasNone(scope))
	})
}

func (p *Pass) blockersOnTheWayIn(b *backends, from wiring.Peer, through int32) string {
	return b.blockersOfAll(func(m backend) []string { return p.blockers(m.Template, b.into(m, from, through)) })
}

// blockersOfAll lists the policies that block each of the backends. It returns "" if one is open.
func (b *backends) blockersOfAll(blockersOf func(backend) []string) string {
	all := sets.New[string]()
	for _, m := range b.members {
		blocking := blockersOf(m)
		if blocking == nil {
			return ""
		}
		all.Insert(blocking...)
	}
	return text.List(sets.List(all), 3)
}

// into is the traffic that reaches a backend through a port of the Service, or through any for 0.
func (b *backends) into(m backend, peer wiring.Peer, through int32) traffic {
	t := traffic{direction: networkingv1.PolicyTypeIngress, peers: []wiring.Peer{peer}, ports: b.targetsIn(m, through)}
	if len(t.ports) > 0 {
		t.ports = append(t.ports, meshPorts...)
	}
	return t
}

// targetsIn returns the ports of a backend that a port of the Service leads to, or that any does for 0.
func (b *backends) targetsIn(m backend, through int32) (targets []wiring.Port) {
	for _, port := range b.Ports {
		switch at := slices.IndexFunc(m.Ports, port.IsDeclaredAs); {
		case through != 0 && through != port.Number:
		case at >= 0:
			targets = append(targets, wiring.Port{Name: m.Ports[at].Name, Number: m.Ports[at].Number, Protocol: port.Protocol})
		case port.Target.IntVal > 0:
			targets = append(targets, wiring.Port{Number: port.Target.IntVal, Protocol: port.Protocol})
		}
	}
	if b.Headless {
		targets = append(targets, m.Ports...)
	}
	if b.Headless && through != 0 {
		targets = append(targets, wiring.Port{Number: through, Protocol: corev1.ProtocolTCP})
	}
	return targets
}
