package check

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func init() {
	register(Check{
		Reason: "TargetPortNotFound",
		Also:   []string{"ProtocolMismatch"},
		Doc:    "A Service's target port is none of those that the selected containers declare, or has another protocol.",
		Except: "For a number: containers that declare no port, or have the number in a probe, a variable or an argument. " +
			"A Service that already reaches every declared port, or has the right protocol on that port too. Pods of no member.",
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
		for _, f := range b.portProblems(declared.UnsortedList()) {
			p.WarnAs(f.Reason, f.Value, "%s", f.Message)
		}
	}
}

// portProblems finds the Service's ports that lead nowhere. Many containers listen on ports that they do not declare.
func (b *backends) portProblems(declared []wiring.Port) (problems []Finding) {
	owner := "the Pods that it selects"
	if len(b.members) == 1 {
		owner = b.members[0].String()
	}
	// If the Service reaches all that is declared, the declaration is just not complete.
	reachesAll := !slices.ContainsFunc(declared, func(port wiring.Port) bool { return !b.leadsTo(port) })
	for _, port := range b.Ports {
		var f Finding
		same := slices.DeleteFunc(slices.Clone(declared), func(other wiring.Port) bool { return !port.IsDeclaredAs(other) })
		switch {
		case len(same) == 0 && port.Target.Type == intstr.String:
			f.Value = port.Target.StrVal
			f.Message = text.Join("; they have ", "no container that it selects has a port named "+f.Value, describePorts(declared))
		case b.Headless, slices.ContainsFunc(same, b.speaksTo):
		case len(same) > 0:
			f.Reason, f.Value = "ProtocolMismatch", string(port.Protocol)
			f.Message = fmt.Sprintf("its port %d is %s, and port %d of %s is %s",
				port.Number, port.Protocol, same[0].Number, owner, same[0].Protocol)
		case len(b.members) > 0 && !reachesAll && !b.mayListenOn(port.Target.IntVal):
			f.Value = port.Target.String()
			f.Message = fmt.Sprintf("its port %d leads to port %s, and the ports of %s are %s",
				port.Number, f.Value, owner, describePorts(declared))
		}
		if f.Message != "" {
			problems = append(problems, f)
		}
	}
	return problems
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
