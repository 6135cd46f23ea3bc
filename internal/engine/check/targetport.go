package check

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "TargetPortNotFound",
		Also:   []string{"ProtocolMismatch"},
		Doc:    "A Service's target port is none of those that the selected containers declare, or has another protocol.",
		Except: "Pods of no member. A number that a probe, a variable or an argument has. A port that nothing is seen to need: a " +
			"Service leads to the port that the Pods serve on, and no port like it is left out. Pods serve on a port that they " +
			"declare and probe, or with no probe on any that they declare, unless it is named for metrics or health. A name counts " +
			"all the same if a route or an address uses it, or if it is the Service's only port.",
		Effect: finding.Warns, Rank: RankUnready,
		Run: onBackends(checkTargetPorts),
	})
}

func checkTargetPorts(p *Pass, b *backends) {
	hasNoMember := len(b.members) == 0
	mayGetPods := hasNoMember && p.app.MayGetPods
	if b.areReached || b.areIdle || mayGetPods {
		return
	}
	declared := sets.New(b.declared...)
	// A Pod may have been given a sidecar. A manifest's template, though, says more than the Pods that it will replace.
	if hasNoMember || p.Access.Has(Running) {
		pods, isKnown := p.selectedPods(b.Selector)
		if !isKnown || len(b.members)+len(pods) == 0 {
			return
		}
		for _, pod := range pods {
			declared.Insert(pod.Ports...)
		}
	}
	if p.app.steps.pay(b.stepsFor(len(declared))) {
		for _, f := range p.portProblems(b, declared.UnsortedList()) {
			p.WarnAs(f.Reason, f.Value, "%s", f.Message)
		}
	}
}

// portProblems finds the Service's ports that lead nowhere, and are needed.
func (p *Pass) portProblems(b *backends, declared []wiring.Port) (problems []Finding) {
	owner := "the Pods that it selects"
	if len(b.members) == 1 {
		owner = b.members[0].String()
	}
	ports := func() string { return wiring.DescribePorts(declared) }
	isUnserved := sync.OnceValue(func() bool { return !b.Headless && slices.ContainsFunc(b.members, p.lacksService) })
	for _, port := range b.Ports {
		var f Finding
		same := slices.DeleteFunc(slices.Clone(declared), func(other wiring.Port) bool { return !port.IsDeclaredAs(other) })
		switch {
		case len(same) == 0 && port.Target.Type == intstr.String:
			if b.meansOtherPort(port, declared) || b.hasOnly(port, declared) || p.isUsed(b.key, port) || isUnserved() {
				f.Value = port.Target.StrVal
				f.Message = text.Join("; they have ", "no container that it selects has a port named "+f.Value, ports())
			}
		case b.Headless, slices.ContainsFunc(same, b.speaksTo):
		case len(same) > 0:
			f.Reason, f.Value = "ProtocolMismatch", string(port.Protocol)
			f.Message = fmt.Sprintf("its port %d is %s, and port %d of %s is %s",
				port.Number, port.Protocol, same[0].Number, owner, same[0].Protocol)
		// Many programs listen on ports that they do not declare.
		case len(b.members) > 0 && !b.mayListenOn(port.Target.IntVal) && (b.meansOtherPort(port, declared) || isUnserved()):
			f.Value = port.Target.String()
			f.Message = fmt.Sprintf("its port %d leads to port %s, and the ports of %s are %s",
				port.Number, f.Value, owner, ports())
		}
		if f.Message != "" {
			problems = append(problems, f)
		}
	}
	return problems
}

// sidePort matches the names of ports that are for monitoring, or for a program's own peers, and so need no Service.
var sidePort = regexp.MustCompile(`metric|prom|monitor|telemetry|stat(s|us)|health|probe|live|read[iy]|admin|debug|pprof|jmx|gossip`)

// lacksService reports whether no member's Service leads to a port that a workload serves on: one that it probes, or else any.
func (p *Pass) lacksService(m backend) bool {
	served := slices.DeleteFunc(slices.Clone(m.Ports), func(port wiring.Port) bool { return sidePort.MatchString(port.Name) })
	probed := slices.DeleteFunc(slices.Clone(served), func(port wiring.Port) bool { return !slices.ContainsFunc(m.Probed, port.Is) })
	if len(probed) > 0 {
		served = probed
	}
	for _, label := range m.Labels {
		for _, service := range p.app.index().services[[2]string{m.key.Namespace, label}] {
			isTooMuch := !p.app.steps.pay(len(service.Selector) + len(service.Ports)*len(served))
			if isTooMuch || (!service.Headless && m.IsSelectedBy(service.Selector) && slices.ContainsFunc(served, service.LeadsTo)) {
				return false
			}
		}
	}
	return len(served) > 0
}

// meansOtherPort reports whether a port that the Service leaves out has the number or the name of one of the Service's,
// or nearly the name of its target.
func (b *backends) meansOtherPort(port wiring.ServicePort, declared []wiring.Port) bool {
	return slices.ContainsFunc(declared, func(other wiring.Port) bool {
		hasLikeName := other.Name != "" && (other.Name == port.Name || text.IsTypo(other.Name, port.Target.StrVal))
		return !b.LeadsTo(other) && (other.Number == port.Number || hasLikeName)
	})
}

// hasOnly reports whether the Service is there for a port, since it has none that may work.
func (b *backends) hasOnly(port wiring.ServicePort, declared []wiring.Port) bool {
	mayWork := func(other wiring.ServicePort) bool {
		return other.Target.IntVal > 0 || wiring.Declares(declared, other.Target)
	}
	return !b.Headless && !sidePort.MatchString(port.Target.StrVal) && !slices.ContainsFunc(b.Ports, mayWork)
}

// isUsed reports whether a member's route or address names a port of a Service.
func (p *Pass) isUsed(service identity.GKNN, port wiring.ServicePort) bool {
	used := func(name string) bool {
		return name != "" && p.app.index().usedPorts.Has(wiring.Backend{Namespace: service.Namespace, Name: service.Name, Port: name})
	}
	return used(port.Name) || used(fmt.Sprint(port.Number))
}

// speaksTo reports whether the Service reaches a port in its protocol. A server that speaks two on one port often declares only one.
func (b *backends) speaksTo(declared wiring.Port) bool {
	return slices.ContainsFunc(b.Ports, func(port wiring.ServicePort) bool {
		return port.IsDeclaredAs(declared) && port.Protocol == declared.Protocol
	})
}

func (b *backends) mayListenOn(undeclared int32) bool {
	return slices.ContainsFunc(b.members, func(m backend) bool {
		return len(m.Ports) == 0 || !m.RunsTemplate || slices.Contains(m.Mentioned, undeclared)
	})
}
