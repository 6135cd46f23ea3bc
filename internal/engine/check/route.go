package check

import (
	"cmp"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "BackendNotFound",
		Doc:    "An Ingress, HTTPRoute or GRPCRoute names a Service, or a Service's port, that does not exist.",
		Effect: finding.Warns, Rank: RankUnready,
		Next: []string{"get", "services"},
		Run:  on(checkRouteBackends),
	})
	register(Check{
		Reason: "IngressClassNotFound",
		Also:   []string{"GatewayNotFound"},
		Doc:    "The class of an Ingress, or the parent of a route, does not exist.",
		Except: "One that has an address, or has been accepted.",
		Effect: finding.Warns, Rank: RankUnready,
		Run: on(checkRouteParents),
	})
}

func checkRouteBackends(p *Pass, route *wiring.Route) {
	for _, b := range route.Backends {
		key := p.key(wiring.ServiceKind, b.Name)
		key.Namespace = cmp.Or(b.Namespace, p.Namespace)
		wired, isMissing := p.LookUp(key)
		if service, isKnown := wired.(*wiring.Service); isMissing {
			p.Warn(b.Name, "its Service %s %s", b.Name, p.doesNotExist(key, key.Namespace == p.Namespace))
		} else if isKnown && b.Port != "" && p.lacksPort(service, b.Port) {
			p.Warn(b.Port, "port %s does not exist on its Service %s, which has %s", b.Port, b.Name, describeServicePorts(service))
		}
	}
}

func checkRouteParents(p *Pass, route *wiring.Route) {
	for _, parent := range route.Parents {
		if parent.Kind == "Gateway" {
			parent.Namespace = cmp.Or(parent.Namespace, p.Namespace)
		}
		if p.IsMissing(parent) {
			name := text.Join("/", parent.Namespace, parent.Name)
			p.WarnAs(parent.Kind+"NotFound", parent.Name, "its %s %s %s", parent.Kind, name, p.doesNotExist(parent, true))
		}
	}
}
