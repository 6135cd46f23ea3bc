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
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/groupcache"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/groupclient"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/healthrules"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/members"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// caches is all that the operator watches.
type caches struct {
	groups    *groupcache.Cache
	discovery *discovery.Watcher
	// namespaces is nil with --watch-namespaces, and rules with --health=kstatus.
	namespaces *discovery.Namespaces
	rules      *healthrules.Watcher
	members    *members.Watches
	related    *related.Watches
	watchdog   *watchdog.Watchdog
	// These say which groups an event about a member, or about a related object, wakes.
	memberMap, relatedMap resourcemap.Map
	// clusterWide is nil with --watch-namespaces.
	clusterWide func(needed int, wideAlready bool) bool
	// onDiscovery is called after each change to the catalog or to a CRD.
	onDiscovery func()
}

// anyKind is the resource map's key for unresolved references, which any new kind may resolve.
func anyKind() identity.GKNN {
	return identity.GKNN{GroupKind: schema.GroupKind{Kind: "any kind"}}
}

func newCaches(clients *informer.Clients, options Options, selection groupcache.Selection, channel chan<- event.GenericEvent, rulesChanged, kindsChanged func()) *caches {
	c, perNamespace := &caches{watchdog: clients.Watchdog, onDiscovery: func() {}}, len(options.Tenancy.Watched) > 0
	memberEvents := handler.EnqueueEventToChannel{Map: &c.memberMap, Channel: channel}
	var relatedWide, ownedWide func(int, bool) bool
	if !perNamespace {
		c.namespaces = discovery.NewNamespaces(clients, options.MaxScopedNamespaces, func() { c.groups.Replan() })
		c.clusterWide, relatedWide, ownedWide = c.namespaces.ClusterWide, c.namespaces.RelatedClusterWide, c.namespaces.OwnedClusterWide
	}
	c.groups = groupcache.NewCache(groupclient.NewClient(clients), selection, c.namespaces, memberEvents)
	c.groups.Watchdog = clients.Watchdog
	rediscovered := func() {
		c.members.Replan()
		c.onDiscovery()
	}
	c.discovery = discovery.New(discovery.Options{Clients: clients, Poll: perNamespace, OnCRD: rediscovered, OnCatalog: func(changed []schema.GroupKind) {
		rediscovered()
		rulesChanged()
		kindsChanged()
		c.wakeKinds(changed...)
		c.wakeKinds(anyKind().GroupKind)
	}})
	if !options.KstatusOnly {
		c.rules = healthrules.New(healthrules.Source(clients.Rules), clients.Watchdog, func() {
			c.members.Replan()
			rulesChanged()
		})
	}
	c.members = members.New(members.Options{
		Plan: members.Planner{Discovery: c.discovery, Rules: c.rules}.Plan,
		Config: func(plan members.Plan, namespace string) informer.Config[members.Record] {
			return plan.Config(clients, namespace)
		},
		Events:      memberEvents,
		ClusterWide: c.clusterWide,
		OnNotFound:  c.discovery.Invalidate,
	})
	c.related = related.New(related.Options{
		Sources:     related.From(clients, c.discovery.Catalog),
		Events:      handler.EnqueueEventToChannel{Map: &c.relatedMap, Channel: channel},
		ClusterWide: relatedWide, OwnedClusterWide: ownedWide,
		Watchdog: clients.Watchdog,
	})
	return c
}

func (c *caches) wakeKinds(changed ...schema.GroupKind) {
	for _, kind := range changed {
		for _, group := range c.memberMap.GroupsOfKind(kind, metav1.NamespaceAll) {
			c.groups.Wake(group)
		}
	}
}

func (c *caches) addTo(mgr manager.Manager) error {
	err := errors.Join(mgr.Add(c.groups), mgr.Add(c.discovery), mgr.Add(c.members), mgr.Add(c.related))
	if c.rules != nil {
		err = errors.Join(err, mgr.Add(c.rules))
	}
	if c.namespaces != nil {
		err = errors.Join(err, mgr.Add(c.namespaces))
	}
	return err
}

// awaitSync holds back a controller's workers until references can be resolved.
func (c *caches) awaitSync(ctx context.Context) error {
	// The only error is that ctx has ended, which is a normal shutdown.
	_ = wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return c.groups.Synced() && c.discovery.Catalog() != nil && (c.namespaces == nil || c.namespaces.Listed()), nil
	})
	return nil
}
