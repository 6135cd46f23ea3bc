// Package live judges groups with the user's own permissions, using the same walk as the operator. It reads only the
// namespaces that members are in, and polls where it may not watch.
package live

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/event"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/change"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/gate"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/members"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Options configure a Cluster.
type Options struct {
	// FailAfter and MinUptime, if set, override the operator's flags.
	FailAfter, MinUptime string
	// PreferredStorage is where to look first for the records of a tool that has several kinds of storage.
	PreferredStorage schema.GroupKind
	// RequireApplied also requires that the latest change has been applied, and not only that the application works.
	RequireApplied bool
	// ClusterWideFrom, if set, is the number of namespaces from which a kind is read with one cluster-wide watch.
	ClusterWideFrom int
	// MaxSources, if set, bounds the generated groups whose source a snapshot reads. For the rest, the snapshot takes the
	// word of a running operator.
	MaxSources int
	// OperatorNamespace has the operator's leases.
	OperatorNamespace string
}

func (o Options) prefersClusterWide(needed int, wideAlready bool) bool {
	if o.ClusterWideFrom <= 0 || needed <= 0 {
		return false
	}
	return wideAlready || needed >= o.ClusterWideFrom
}

// Cluster keeps watching everything that a snapshot has read, until CloseUnread. It is not safe for concurrent use.
type Cluster struct {
	clients *informer.Clients
	options Options
	clock   *serverClock
	// changed is raised when something that a snapshot has read may have changed.
	changed informer.Signal
	reading sync.Mutex // is held while a snapshot is read

	// catalog is read by the informers of related objects too.
	catalog atomic.Pointer[kinds.Catalog]
	// rediscoverAt is when the catalog is too old to say that a kind is unknown.
	rediscoverAt time.Time
	rules        userRules

	tables clusterTables
	// launch starts the informers for what has been requested of the tables.
	launch  func()
	related *related.Watches
	// Events go through the same handlers as in the operator, with everything registered under one unnamed group.
	memberEvents, relatedEvents handler.EnqueueEventToChannel

	memory memory
}

// clusterTables holds all that a Cluster watches, besides related objects.
type clusterTables struct {
	members   tables[memberScope, members.Record]
	groups    tables[groupScope, *v1alpha1.ResourceGroup]
	records   tables[storageScope, *inventory.Record]
	pods      tables[string, Pod]
	listings  tables[listingScope, *listedObject]
	revisions tables[revisionScope, change.Revision]
	leases    tables[string, lease]
	rules     tables[struct{}, *rulesv1alpha1.HealthRule]
}

func (t *clusterTables) all() []tableSet {
	return []tableSet{&t.members, &t.groups, &t.records, &t.pods, &t.listings, &t.revisions, &t.leases, &t.rules}
}

// memory is what later snapshots need to know of the past.
type memory struct {
	// statuses has each group's status in the last complete snapshot.
	statuses map[identity.GKNN]*v1alpha1.ResourceGroupStatus
	// leaseVersions has the version at which each lease was first seen.
	leaseVersions map[string]string
	gate          gate.Gate
	removals      members.JobRemovals
}

// Open returns a Cluster that works until ctx ends. It makes no request yet.
func Open(ctx context.Context, config *rest.Config, options Options) (*Cluster, error) {
	clock := &serverClock{}
	config = rest.CopyConfig(config)
	config.Wrap(clock.wrap)
	clients, err := informer.NewClients(config)
	if err != nil {
		return nil, err
	}
	events := make(chan event.GenericEvent)
	c := &Cluster{
		clients: clients, options: options, clock: clock, changed: informer.NewSignal(),
		memberEvents:  handler.EnqueueEventToChannel{Map: &resourcemap.Map{}, Channel: events, Done: ctx.Done()},
		relatedEvents: handler.EnqueueEventToChannel{Map: &resourcemap.Map{}, Channel: events},
		memory:        memory{leaseVersions: map[string]string{}},
	}
	c.memory.removals.Clock = clock.now
	c.launch = func() {
		for _, set := range c.tables.all() {
			set.launch(ctx)
		}
	}
	c.related = related.New(related.Options{
		Sources: related.From(clients, c.catalog.Load), Events: c.relatedEvents, WholeNamespaces: true,
		AwaitLookups: c.awaitSnapshot, ClusterWide: options.prefersClusterWide, OwnedClusterWide: options.prefersClusterWide,
	})
	go func() { _ = c.related.Start(ctx) }() // Start only ever ends with ctx.
	go c.forwardEvents(ctx, events)
	return c, nil
}

// awaitSnapshot returns once no snapshot is being read.
func (c *Cluster) awaitSnapshot() {
	c.reading.Lock()
	defer c.reading.Unlock()
}

func (c *Cluster) forwardEvents(ctx context.Context, events <-chan event.GenericEvent) {
	for ctx.Err() == nil {
		select {
		case <-events:
			c.changed.Raise()
		case <-ctx.Done():
		}
	}
}

// CloseUnread closes the watches that the latest snapshot has not read. It does nothing if the snapshot is not complete.
func (c *Cluster) CloseUnread(latest *Snapshot) {
	if !latest.Complete() {
		return
	}
	for _, set := range c.tables.all() {
		set.closeUnread()
	}
	c.memberEvents.Map.Set(types.NamespacedName{}, latest.membersRead)
	c.relatedEvents.Map.Set(types.NamespacedName{}, latest.relatedRead)
}

// Refresh makes the next snapshot list members and sources again, so that it shows every write that came before this call.
func (c *Cluster) Refresh() {
	for _, set := range []tableSet{&c.tables.members, &c.tables.records, &c.tables.pods, &c.tables.revisions} {
		set.markUnread()
		set.closeUnread()
	}
}

// Now is the time by the cluster's clock.
func (c *Cluster) Now() time.Time { return c.clock.now() }
