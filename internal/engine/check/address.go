package check

import (
	"cmp"
	"fmt"
	"regexp"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

func init() {
	register(Check{
		Reason: "AddressNotFound",
		Doc: "A variable or an argument names a Service, or a Service's port, that does not exist. A value is an address if it ends " +
			"in `.svc` or `.svc.cluster.local`. A name with no dot is one if it has a scheme, or has a port and is in a setting " +
			"such as ADDR, URL or HOST, or is close to a Service's name. The message has only the setting, the host and the port.",
		Except: "Values from a ConfigMap or a Secret. A name that ends in an ordinal, such as `kafka-0`, which may be a Pod's unless it " +
			"has `.svc`.",
		Effect: finding.Warns, Rank: RankSymptom,
		Run: checkAddresses,
	})
}

func checkAddresses(p *Pass) {
	if p.Workload == nil || p.Workload.Template() == nil {
		return
	}
	spec := p.Workload.Spec()
	hasRun := spec.Lifetime == workload.RunsOnce && p.Access.Has(Running)
	if spec.IsIdle || hasRun {
		return
	}
	for _, address := range p.Workload.Template().Addresses {
		key := p.key(wiring.ServiceKind, address.Service)
		key.Namespace = cmp.Or(address.Namespace, p.Namespace)
		if !p.meansService(address, key) {
			continue
		}
		setting := address.Setting + " of container " + address.Container
		wired, isMissing := p.LookUp(key)
		switch service, isKnown := wired.(*wiring.Service); {
		case isMissing && !p.app.MayGetPods:
			p.Warn(address.Setting, "%s names the Service %s, which %s",
				setting, text.Join(".", address.Service, address.Namespace), p.doesNotExist(key, key.Namespace == p.Namespace))
		case isKnown && address.Port > 0 && !service.Headless && p.lacksPort(service, fmt.Sprint(address.Port)):
			p.Warn(address.Setting, "%s names port %d of the Service %s, which has %s",
				setting, address.Port, address.Service, describeServicePorts(service))
		}
	}
}

var ordinal = regexp.MustCompile(`-(0|[1-9]\d{0,2})$`)

// mayMeanPod reports whether an address reads like that of a StatefulSet's Pod, or of a Pod under a member's Service.
func (p *Pass) mayMeanPod(address wiring.Address) bool {
	subdomain, _ := p.app.wiringOf(p.key(wiring.ServiceKind, address.Namespace)).(*wiring.Service)
	return ordinal.MatchString(address.Service) || (subdomain != nil && subdomain.Headless)
}

func (p *Pass) meansService(address wiring.Address, service identity.GKNN) bool {
	switch {
	case p.app.Plan.WhyAbsent(service) != "":
		return address.IsDialled() // A hook may have the name only to make a certificate for it.
	case address.IsQualified, p.app.index().byKey[service] != nil:
		return true
	case p.mayMeanPod(address):
		return false
	case address.Form == wiring.Certain:
		return true
	case address.Form == wiring.TwoLabels:
		return service.Namespace == p.Namespace
	default:
		return p.nearName(service, p.Access.Has(Listings)) != ""
	}
}
