// Package live judges groups with the user's own permissions, using the same walk as the operator. It reads only the
// namespaces that members are in, and polls where it may not watch.
package live

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/change"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/groupclient"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/members"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

const (
	// retryEvery is how often to take a new snapshot while something cannot be read.
	retryEvery = time.Second
	// listedEvery is the longest time between checks of whether the listings have ended.
	listedEvery = 20 * time.Millisecond
	// rediscoverEvery is how often discovery repeats while a member's kind is unknown.
	rediscoverEvery = 3 * time.Second
	// maxSilence is how long Read waits without a byte from the server.
	maxSilence = 15 * time.Second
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
	// MaxSources, if set, bounds the generated groups whose source a snapshot reads. For the rest it takes the word of a running operator.
	MaxSources int
	// OperatorNamespace has the operator's leases.
	OperatorNamespace string
}

// Cluster keeps watching everything that a snapshot has read, until CloseUnread. It is not safe for concurrent use.
type Cluster struct {
	clients *informer.Clients
	options Options
	changed informer.Signal
	reading sync.Mutex // is held while a snapshot is read

	// catalog is read by the informers of related objects too.
	catalog atomic.Pointer[kinds.Catalog]
	// rediscoverAt is when the catalog is too old to say that a kind is unknown.
	rediscoverAt time.Time
	rules        userRules

	members   tables[memberScope, members.Record]
	groups    tables[groupScope, *v1alpha1.ResourceGroup]
	records   tables[storageScope, *inventory.Record]
	pods      tables[string, Pod]
	listings  tables[listingScope, *Listed]
	revisions tables[revisionScope, change.Revision]
	leases    tables[string, lease]
	// leaseVersions has the version at which each lease was first seen.
	leaseVersions map[string]string
	gates         map[v1alpha1.ObjectRef]*inventory.Gate
	// statuses has each group's status in the last complete snapshot.
	statuses map[identity.GKNN]*v1alpha1.ResourceGroupStatus
	// launch starts the informers for what has been requested.
	launch   func()
	clock    *serverClock
	removals members.JobRemovals
	related  *related.Watches
	// Events go through the same handlers as in the operator, with everything registered under one unnamed group.
	memberEvents, relatedEvents handler.EnqueueEventToChannel
}

type groupScope struct{ namespace, selector string }

// Open returns a Cluster that works until ctx ends. It makes no request yet.
func Open(ctx context.Context, config *rest.Config, options Options) (*Cluster, error) {
	config, clock := rest.CopyConfig(config), &serverClock{}
	config.Wrap(clock.wrap)
	clients, err := informer.NewClients(config)
	if err != nil {
		return nil, err
	}
	events := make(chan event.GenericEvent)
	c := &Cluster{
		clients: clients, options: options, clock: clock, changed: informer.NewSignal(), gates: map[v1alpha1.ObjectRef]*inventory.Gate{}, leaseVersions: map[string]string{},
		memberEvents:  handler.EnqueueEventToChannel{Map: &resourcemap.Map{}, Channel: events, Done: ctx.Done()},
		relatedEvents: handler.EnqueueEventToChannel{Map: &resourcemap.Map{}, Channel: events},
	}
	c.removals.Clock = clock.now
	c.launch = func() {
		for _, set := range c.tableSets() {
			set.launch(ctx)
		}
	}
	c.related = related.New(related.Options{
		Sources: related.From(clients, c.catalog.Load), Events: c.relatedEvents, WholeNamespaces: true,
		AwaitLookups: func() {
			c.reading.Lock()
			defer c.reading.Unlock()
		},
		ClusterWide: func(needed int, wideAlready bool) bool {
			return options.ClusterWideFrom > 0 && needed > 0 && (wideAlready || needed >= options.ClusterWideFrom)
		},
	})
	go func() { _ = c.related.Start(ctx) }() // It only ever ends with ctx.
	go func() {
		for ctx.Err() == nil {
			select {
			case <-events:
				c.changed.Raise()
			case <-ctx.Done():
			}
		}
	}()
	return c, nil
}

func (c *Cluster) tableSets() []tableSet {
	return []tableSet{&c.members, &c.groups, &c.records, &c.pods, &c.listings, &c.revisions, &c.leases, &c.rules.tables}
}

// CloseUnread closes the watches that the latest snapshot has not read. It does nothing if that is not complete.
func (c *Cluster) CloseUnread(latest *Snapshot) {
	if !latest.Complete() {
		return
	}
	for _, set := range c.tableSets() {
		set.closeUnread()
	}
	c.memberEvents.Map.Set(types.NamespacedName{}, latest.membersRead)
	c.relatedEvents.Map.Set(types.NamespacedName{}, latest.relatedRead)
}

// Refresh makes the next snapshot list members and sources again, so that it shows every write that came before this call.
func (c *Cluster) Refresh() {
	for _, set := range []tableSet{&c.members, &c.records, &c.pods, &c.revisions} {
		set.markUnread()
		set.closeUnread()
	}
}

// Read calls read with new snapshots until everything that it requests has been read or has failed, and returns the
// last one. It has no time limit as long as the server keeps responding.
func (c *Cluster) Read(ctx context.Context, read func(*Snapshot)) *Snapshot {
	for began := time.Now(); ; {
		s := &Snapshot{cluster: c, Now: c.clock.now(), taken: time.Now(), judged: map[identity.GKNN]*Group{}}
		for _, set := range c.tableSets() {
			set.markUnread()
		}
		c.reading.Lock()
		read(s)
		c.reading.Unlock()
		began = began.Add(time.Since(s.taken)) // Our own work is no wait for the server.
		c.launch()
		switch {
		case s.needsKinds:
			if err := c.discover(ctx); err != nil {
				s.recordErr(err)
				return s
			}
		case !s.incomplete:
			c.remember(s)
			return s
		case min(c.clock.silence(), time.Since(began)) > maxSilence:
			s.recordErr(errors.New("the API server does not answer"))
			return s
		case !c.Await(ctx, s):
			s.recordErr(context.Cause(ctx))
			return s
		}
	}
}

// remember keeps the statuses of a complete snapshot, as the operator does by storing them.
func (c *Cluster) remember(s *Snapshot) {
	if s.Complete() && len(s.judged) > 0 {
		c.statuses = map[identity.GKNN]*v1alpha1.ResourceGroupStatus{}
		for key, group := range s.judged {
			c.statuses[key] = &group.Status
		}
	}
}

// Now is the time by the cluster's clock.
func (c *Cluster) Now() time.Time { return c.clock.now() }

// Await returns when a snapshot may be out of date, and reports whether ctx is still active.
func (c *Cluster) Await(ctx context.Context, s *Snapshot) bool {
	if s.TransientErr != nil || s.incomplete {
		s.RecheckAt(s.Now.Add(retryEvery))
	}
	var due <-chan time.Time
	if !s.deadline.IsZero() {
		due = time.After(s.deadline.Sub(c.clock.now()))
	}
	if pause := 4 * time.Since(s.taken); s.incomplete {
		// A snapshot during which a listing ends looks up only some of what the next will, and the rest must be listed again.
		_ = wait.PollUntilContextTimeout(ctx, min(pause/16, listedEvery), pause, true, func(context.Context) (bool, error) { return !c.isListing(s), nil })
	} else {
		// However often members change, spend at most a fifth of the time on snapshots.
		time.Sleep(min(pause, retryEvery/4))
	}
	select {
	case <-c.changed:
	case <-due:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// isListing reports whether something that a snapshot has asked for is still being listed.
func (c *Cluster) isListing(s *Snapshot) bool {
	return slices.ContainsFunc(c.tableSets(), tableSet.isListing) || slices.ContainsFunc(s.listing, func(q query) bool {
		_, _, state := c.related.Find(q.feed, q.namespace, q.key)
		return state.IsListing()
	})
}

// discover reads the served kinds.
func (c *Cluster) discover(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	// Set this after a failure too, so that it is not retried at once.
	defer func() { c.rediscoverAt = c.clock.now().Add(rediscoverEvery) }()
	catalog, err := discovery.Discover(ctx, c.clients.Discovery, c.catalog.Load())
	if err != nil {
		return err
	}
	c.catalog.Store(catalog)
	return nil
}

func (c *Cluster) groupTable(namespace, selector string) *table[*v1alpha1.ResourceGroup] {
	return c.groups.of(groupScope{namespace, selector}, namespace, c.changed, func() informer.Config[*v1alpha1.ResourceGroup] {
		return informer.Config[*v1alpha1.ResourceGroup]{
			Source:    groupclient.NewClient(c.clients).Source(namespace).WithLabelSelector(selector),
			Transform: func(obj runtime.Object) *v1alpha1.ResourceGroup { return obj.(*v1alpha1.ResourceGroup) },
		}
	})
}
