package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// memberIndex finds the members that a check compares with each other.
type memberIndex struct {
	byKey map[identity.GKNN]*member.Member
	// names is by kind and namespace.
	names map[identity.GKNN][]string
	// workloads is by namespace and label, and labelValues by namespace and a label's key.
	workloads   map[[2]string][]backend
	labelValues map[[2]string]*nameList
	// services is by namespace and one label of the selector, which few others have.
	services map[[2]string][]*wiring.Service
	// usedPorts has the ports of Services that routes and addresses name.
	usedPorts sets.Set[wiring.Backend]
}

// backend is a member that has a Pod template.
type backend struct {
	key identity.GKNN
	*workload.Spec
	*wiring.Template
}

func (b backend) String() string { return b.key.Kind + "/" + b.key.Name }

func indexMembers(members []member.Member) *memberIndex {
	x := &memberIndex{byKey: map[identity.GKNN]*member.Member{}, names: map[identity.GKNN][]string{}, workloads: map[[2]string][]backend{}}
	x.services, x.usedPorts = map[[2]string][]*wiring.Service{}, sets.New[wiring.Backend]()
	for i := range members {
		m, key := &members[i], members[i].Key
		// A member that is missing has its own entry, so nothing warns of it again.
		isReportedMissing := m.Status == v1alpha1.NotFound && key.Kind != wiring.ServiceKind
		if !m.Exists && !isReportedMissing {
			continue
		}
		x.byKey[key], x.names[scopeOf(key)] = m, append(x.names[scopeOf(key)], key.Name)
		for _, label := range cmp.Or(m.Template(), &wiring.Template{}).Labels {
			at := [2]string{key.Namespace, label}
			if x.workloads[at] == nil {
				name, value, _ := strings.Cut(label, "=")
				cached(&x.labelValues, [2]string{key.Namespace, name}, func() *nameList { return &nameList{} }).add(value)
			}
			x.workloads[at] = append(x.workloads[at], backend{key, m.Workload().Spec(), m.Template()})
		}
		x.addUses(m)
	}
	for i := range members {
		if service, isService := members[i].Wiring().(*wiring.Service); isService && len(service.Selector) > 0 {
			namespace := members[i].Key.Namespace
			at := [2]string{namespace, x.rarest(namespace, service.Selector)}
			x.services[at] = append(x.services[at], service)
		}
	}
	return x
}

func (x *memberIndex) addUses(m *member.Member) {
	use := func(namespace, name, port string) {
		x.usedPorts.Insert(wiring.Backend{Namespace: cmp.Or(namespace, m.Key.Namespace), Name: name, Port: port})
	}
	if route, isRoute := m.Wiring().(*wiring.Route); isRoute {
		for _, b := range route.Backends {
			use(b.Namespace, b.Name, b.Port)
		}
	}
	if template := m.Template(); template != nil {
		for _, a := range template.Addresses {
			use(a.Namespace, a.Service, fmt.Sprint(a.Port))
		}
	}
}

// rarest returns the label of a selector that the fewest members have. Another may be one that they all share.
func (x *memberIndex) rarest(namespace string, selector []string) string {
	having := func(label string) int { return len(x.workloads[[2]string{namespace, label}]) }
	return slices.MinFunc(selector, func(a, b string) int { return cmp.Compare(having(a), having(b)) })
}

// wiringOf is nil for an object that is no member.
func (a *Application) wiringOf(key identity.GKNN) wiring.Wiring {
	if m := a.index().byKey[key]; m != nil {
		return m.Wiring()
	}
	return nil
}

func scopeOf(key identity.GKNN) identity.GKNN {
	key.Name = ""
	return key
}
