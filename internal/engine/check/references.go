package check

import (
	"cmp"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// This file finds what a member refers to. A lookup that is pending or forbidden finds nothing, and proves nothing missing.

// LookUp finds an object among the members, or else in the cluster. One that may yet be created is not missing.
func (p *Pass) LookUp(key identity.GKNN) (wired wiring.Wiring, isMissing bool) {
	if m := p.app.index().byKey[key]; m != nil {
		return m.Wiring(), false
	}
	if p.app.Plan.MayCreate(key) {
		return nil, false
	}
	found, state := p.FindIn(key.Namespace, lookup.Of(key.GroupKind.String()), lookup.ByName(key.Name))
	if len(found) == 0 {
		return nil, state == lookup.Done
	}
	return found[0].Wiring, false
}

// IsMissing reports whether an object is known not to exist.
func (p *Pass) IsMissing(key identity.GKNN) bool {
	_, isMissing := p.LookUp(key)
	return isMissing
}

type listing struct {
	objects []*lookup.Object
	state   lookup.State
}

// list returns the cluster's objects of a kind in a namespace. The slice is read-only.
func (p *Pass) list(scope identity.GKNN) (objects []*lookup.Object, isComplete bool) {
	listed := cached(&p.app.listings, scope, func() (l listing) {
		l.objects, l.state = p.FindIn(scope.Namespace, lookup.Of(scope.GroupKind.String()), lookup.All)
		return l
	})
	if listed.state == lookup.Pending {
		p.State = lookup.Pending
	}
	return listed.objects, listed.state == lookup.Done
}

// hasNone reports whether neither the members nor the cluster have any object of a kind in a namespace.
func (p *Pass) hasNone(scope identity.GKNN) bool {
	if len(p.app.index().names[scope]) > 0 {
		return false
	}
	objects, isComplete := p.list(scope)
	return isComplete && len(objects) == 0
}

type candidateScope struct {
	identity.GKNN
	isListed bool
}

// nearName returns the name that a missing object's may be a slip for, or "". It is a member's, or with isListed any object's.
func (p *Pass) nearName(missing identity.GKNN, isListed bool) string {
	scope := scopeOf(missing)
	var listed []*lookup.Object
	if isListed {
		listed, _ = p.list(scope)
	}
	return p.app.near(missing.Name, cached(&p.app.candidates, candidateScope{scope, isListed}, func() *nameList {
		candidates := newNameList(p.app.index().names[scope])
		for _, o := range listed {
			candidates.add(o.Name)
		}
		return candidates
	}))
}

// doesNotExist is the end of a sentence about a missing object.
func (p *Pass) doesNotExist(missing identity.GKNN, isListed bool) string {
	absence := cmp.Or(p.app.Plan.WhyAbsent(missing), "does not exist")
	if near := p.nearName(missing, isListed); near != "" {
		return absence + "; did you mean " + near + "?"
	}
	return absence
}

func (p *Pass) rarest(selector []string) string { return p.app.index().rarest(p.Namespace, selector) }

func (p *Pass) labelled(label string) []backend {
	return p.app.index().workloads[[2]string{p.Namespace, label}]
}

// selected returns the members whose Pods a selector matches. isKnown is false if there is too much to compare.
func (p *Pass) selected(selector []string) (_ []backend, isKnown bool) {
	candidates := p.labelled(p.rarest(selector))
	if !p.app.steps.pay(len(candidates) * len(selector)) {
		return nil, false
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(b backend) bool { return !b.IsSelectedBy(selector) }), true
}

// selectedPods returns the live Pods that a selector matches. They may be another application's, or have been given labels and sidecars.
func (p *Pass) selectedPods(selector []string) (selected []wiring.Exposure, isKnown bool) {
	pods, state := p.FindIn(p.Namespace, lookup.Pods, lookup.ByLabel(p.rarest(selector)))
	if !p.app.steps.pay(len(pods) * len(selector)) {
		return nil, false
	}
	for _, o := range pods {
		if o.Pod.Exposure.IsSelectedBy(selector) {
			selected = append(selected, o.Pod.Exposure)
		}
	}
	return selected, state == lookup.Done
}

func (p *Pass) selectsNoPod(selector []string) bool {
	pods, isKnown := p.selectedPods(selector)
	return isKnown && len(pods) == 0
}

func (p *Pass) lacksPort(service *wiring.Service, port string) bool {
	return !p.isFull() && p.app.steps.pay(len(service.Ports)) && !service.HasPort(port)
}

func describeServicePorts(service *wiring.Service) string {
	var ports []wiring.Port
	for _, port := range service.Ports {
		ports = append(ports, port.Port)
	}
	return wiring.DescribePorts(ports)
}

// wiringOfKind returns that of the members of a kind by their names, and with inCluster that of the other objects too.
func (p *Pass) wiringOfKind(kind string, inCluster bool) map[string]wiring.Wiring {
	byName, scope := map[string]wiring.Wiring{}, p.key(kind, "")
	if inCluster {
		others, _ := p.list(scope)
		for _, o := range others {
			byName[o.Name] = o.Wiring
		}
	}
	for _, name := range p.app.index().names[scope] {
		byName[name] = p.app.wiringOf(p.key(kind, name))
	}
	return byName
}
