// Package related watches the Pods, Events and other objects that explain members: each kind only while a search reads
// it, and only in those namespaces. If they are many, it has one cluster-wide watch that keeps only what is looked up.
package related

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
)

// Options configure Watches.
type Options struct {
	Sources Sources
	// Events has the map that says which groups to wake, which is keyed by Interest.
	Events handler.EnqueueEventToChannel
	// ClusterWide is passed to informer.ScopeConfig, and OwnedClusterWide in its place for a feed of lookup.Owned.
	ClusterWide, OwnedClusterWide func(needed int, wideAlready bool) bool
	Watchdog                      *watchdog.Watchdog
	// WholeNamespaces makes a cluster-wide watch keep every object in a namespace that has a lookup. It then lists less often.
	WholeNamespaces bool
	// AwaitLookups, if set, returns once the lookups that are under way have all been made. One listing then serves them all.
	AwaitLookups func()
}

// Watches is the only source of related objects.
type Watches struct {
	options Options
	pool    *informer.Pool[lookup.Feed, *kindWatch]
}

type kindWatch = informer.IndexedInformers[*lookup.Object, store]

// New returns Watches that do nothing until they are started.
func New(options Options) *Watches {
	if options.AwaitLookups == nil {
		options.AwaitLookups = func() {}
	}
	w := &Watches{options: options}
	w.pool = informer.NewPool(w.watch, func(feed lookup.Feed, _ *kindWatch) bool {
		return options.Events.Map.HasKind(kindOf(feed), metav1.NamespaceAll)
	})
	return w
}

func (w *Watches) watch(feed lookup.Feed) *kindWatch {
	clusterWide := w.options.ClusterWide
	if feed.IsOwned {
		clusterWide = w.options.OwnedClusterWide
	}
	return informer.NewIndexedInformers(informer.IndexedConfig[*lookup.Object, store]{
		Kind:        feed.Kind,
		Needed:      func() []string { return w.options.Events.Map.Namespaces(kindOf(feed)) },
		ClusterWide: clusterWide, BeforeScoping: w.options.AwaitLookups,
		New: func(ctx context.Context, inf *relatedInformer, namespace string) (informer.Config[*lookup.Object], *store) {
			s := newStore(ctx, w.options, inf, feed, namespace)
			return s.config, s
		},
	})
}

// Start runs the informers until ctx ends.
func (w *Watches) Start(ctx context.Context) error { return w.pool.Start(ctx) }

// Interest is the key that a group must have in the map before it calls Find with the same arguments.
func Interest(feed lookup.Feed, namespace string, key lookup.Key) identity.GKNN {
	return identity.GKNN{GroupKind: kindOf(feed), Namespace: namespace, Name: string(key)}
}

// kindOf is the name of a feed in the map.
func kindOf(feed lookup.Feed) schema.GroupKind {
	switch {
	case feed.OfHolders:
		return schema.GroupKind{Kind: feed.Kind, Group: "holders"}
	case feed.IsOwned:
		return schema.GroupKind{Kind: feed.Kind, Group: "owned"}
	case feed.HasData:
		return schema.GroupKind{Kind: feed.Kind, Group: "data"}
	default:
		return schema.GroupKind{Kind: feed.Kind, Group: feed.Fields}
	}
}

// Find is like lookup.Finder's, and starts watching the kind if necessary. The state explains a lookup that is not done.
func (w *Watches) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State, informer.State) {
	var found []*lookup.Object
	serving, state := w.pool.Get(feed).Serving(namespace)
	if serving != nil {
		found, state = serving.find(namespace, key, state)
	}
	switch {
	case state.Err != nil && isRefusal(state.Err):
		return nil, lookup.Forbidden, state
	case state.Phase == informer.Failing && !feed.IsEssential():
		return nil, lookup.Forbidden, state
	case !state.Fresh():
		return nil, lookup.Pending, state
	default:
		return found, lookup.Done, state
	}
}

func isRefusal(err error) bool { return apierrors.IsForbidden(err) || apierrors.IsNotFound(err) }
