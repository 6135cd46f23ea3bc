package controllers

import (
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/clues"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rules"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watches"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// view is all that the operator watches.
type view struct {
	groups    *groups.Cache
	discovery *discovery.Watcher
	// namespaces is nil with --watch-namespaces, and rules with --health=kstatus.
	namespaces *discovery.Namespaces
	rules      *rules.Watcher
	members    *watches.Watches
	clues      *clues.Watches
	// These say which groups an event about a member, or about a clue, wakes.
	memberMap, clueMap resourcemap.Map
	// onDiscovery is called after each change to the catalog or to a CRD.
	onDiscovery func()
}

// anyKind stands, in the resource map, for the references that a new kind may give a meaning.
func anyKind() resourcemap.GKNN {
	return resourcemap.GKNN{GroupKind: schema.GroupKind{Kind: "any kind"}}
}

func newView(clients *informer.Clients, options Options, selection groups.Selection, channel chan<- event.GenericEvent, rulesChanged func()) *view {
	v, perNamespace := &view{onDiscovery: func() {}}, len(options.Namespaces) > 0
	memberEvents := handler.EnqueueEventToChannel{Map: &v.memberMap, Channel: channel}
	var wide func(int, bool) bool
	if !perNamespace {
		v.namespaces = discovery.NewNamespaces(clients, options.maxScoped(), func() { v.groups.Replan() })
		wide = v.namespaces.Wide
	}
	v.groups = groups.NewCache(groups.NewClient(clients), selection, v.namespaces, memberEvents)
	rediscovered := func() {
		v.members.Replan()
		v.onDiscovery()
	}
	v.discovery = discovery.New(discovery.Options{Clients: clients, Poll: perNamespace, OnCRD: rediscovered, OnCatalog: func(changed []schema.GroupKind) {
		rediscovered()
		rulesChanged()
		for _, kind := range append(changed, anyKind().GroupKind) {
			for _, group := range v.memberMap.GroupsOfKind(kind, metav1.NamespaceAll) {
				v.groups.Wake(group)
			}
		}
	}})
	if !options.PlainKstatus {
		v.rules = rules.New(rules.Source(clients.Rules), func() {
			v.members.Replan()
			rulesChanged()
		})
	}
	v.members = watches.New(watches.Options{
		Plan: watches.Planner{Discovery: v.discovery, Rules: v.rules}.Plan,
		Config: func(plan watches.Plan, namespace string) informer.Config[watches.Record] {
			return plan.Config(clients, namespace)
		},
		Events:     memberEvents,
		Wide:       wide,
		OnNotFound: v.discovery.Hint,
	})
	v.clues = clues.New(clues.From(clients, v.discovery.Catalog), handler.EnqueueEventToChannel{Map: &v.clueMap, Channel: channel})
	return v
}

func (v *view) addTo(mgr manager.Manager) error {
	err := errors.Join(mgr.Add(v.groups), mgr.Add(v.discovery), mgr.Add(v.members), mgr.Add(v.clues))
	if v.rules != nil {
		err = errors.Join(err, mgr.Add(v.rules))
	}
	if v.namespaces != nil {
		err = errors.Join(err, mgr.Add(v.namespaces))
	}
	return err
}

// observe walks a group, and leaves it interested in exactly what the walk has read.
func (v *view) observe(group *groups.Record, settings observe.Settings, now time.Time) (seen observe.Observation) {
	reader := &pass{view: v, group: client.ObjectKeyFromObject(group), catalog: v.discovery.Catalog()}
	if !group.Disabled() {
		reader.membersRead = make([]resourcemap.GKNN, 0, len(group.Spec.Resources))
		seen = observe.Group(group.ResourceGroup, reader, settings, now)
	}
	if slices.ContainsFunc(seen.Members, func(m member.Member) bool { return !m.Exists && m.Reason != v1alpha1.ReasonNotFound && !m.Syncing() }) {
		reader.register(anyKind())
	}
	v.memberMap.Set(reader.group, reader.membersRead)
	if v.discovery.Catalog() != reader.catalog {
		v.groups.Wake(reader.group) // The news came before the interest.
	}
	v.clueMap.Set(reader.group, reader.cluesRead)
	return seen
}

func (v *view) release(group types.NamespacedName) {
	v.memberMap.Set(group, nil)
	v.clueMap.Set(group, nil)
}

// pass is the observe.Reader of one walk. It registers the group's interest in
// each thing before it reads it, so that no event falls between the two.
type pass struct {
	view                   *view
	group                  types.NamespacedName
	catalog                *kinds.Catalog
	membersRead, cluesRead []resourcemap.GKNN
}

func (p *pass) register(key resourcemap.GKNN) {
	p.view.memberMap.Add(p.group, key)
	p.membersRead = append(p.membersRead, key)
}

func (p *pass) Catalog() *kinds.Catalog { return p.catalog }

func (p *pass) Member(kind kinds.Kind, key resourcemap.GKNN) member.State {
	p.register(key)
	return p.view.members.Look(kind, key)
}

func (p *pass) Subgroup(name types.NamespacedName) member.State {
	key := kinds.GroupKey(name)
	p.register(key)
	switch record, watch := p.view.groups.Find(name); {
	case watch.Phase == informer.Syncing:
		return member.Listing(kinds.ResourceGroupResource().GroupResource())
	case watch.Phase == informer.Failing:
		return member.Unwatched(kinds.ResourceGroupResource().GroupResource(), watch.Err)
	case record == nil:
		return member.Absent(key)
	default:
		return record.State
	}
}

func (p *pass) Links(name types.NamespacedName) []types.NamespacedName {
	p.register(resourcemap.GKNN{GroupKind: groups.LinksKind(), Namespace: name.Namespace, Name: name.Name})
	if record, _ := p.view.groups.Find(name); record != nil {
		return record.Subgroups
	}
	return nil
}

func (p *pass) Find(kind schema.GroupKind, namespace string, key cause.Key) ([]*cause.Clue, cause.Sight) {
	interest := clues.Interest(kind, namespace, key)
	p.view.clueMap.Add(p.group, interest)
	p.cluesRead = append(p.cluesRead, interest)
	return p.view.clues.Find(kind, namespace, key)
}
