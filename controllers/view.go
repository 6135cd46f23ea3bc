package controllers

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/clues"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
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
		v.wakeKinds(changed...)
		v.wakeKinds(anyKind().GroupKind)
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

func (v *view) wakeKinds(changed ...schema.GroupKind) {
	for _, kind := range changed {
		for _, group := range v.memberMap.GroupsOfKind(kind, metav1.NamespaceAll) {
			v.groups.Wake(group)
		}
	}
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

// awaitSync holds back a controller's workers until references can be resolved.
func (v *view) awaitSync(ctx context.Context) error {
	// The only error is that ctx has ended, which is no fault.
	_ = wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return v.groups.Synced() && v.discovery.Catalog() != nil && (v.namespaces == nil || v.namespaces.Listed()), nil
	})
	return nil
}
