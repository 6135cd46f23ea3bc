package related

import (
	"cmp"
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

type relatedInformer = informer.Informer[*lookup.Object]

// store indexes the objects of one informer, and wakes the groups that have read a key when the key's objects change.
type store struct {
	informer *relatedInformer
	config   informer.Config[*lookup.Object]
	events   handler.EnqueueEventToChannel
	// filter is set for a cluster-wide watch.
	filter *filter

	mu      sync.RWMutex             // guards indexes
	indexes map[string]*lookup.Index // by namespace
}

// newStore returns a store that works until ctx ends. The namespace "" stands for all.
func newStore(ctx context.Context, options Options, inf *relatedInformer, feed lookup.Feed, namespace string) *store {
	s := &store{informer: inf, events: options.Events, indexes: map[string]*lookup.Index{}}
	s.events.Kind, s.events.Done = kindOf(feed), ctx.Done()
	wakeAll := func() { s.events.WakeKind(namespace) }
	s.config = informer.Config[*lookup.Object]{
		Source:            options.Sources(feed, namespace),
		Transform:         func(obj runtime.Object) *lookup.Object { return transform(feed, namespace, obj) },
		OnState:           wakeAll,
		OnResume:          wakeAll,
		NotifyInitialList: true,
		Watchdog:          options.Watchdog,
		Handler:           informer.OnReplace(s.replace),
	}
	if !feed.OfHolders {
		s.config.Placeholder = func(key types.NamespacedName, _ error) *lookup.Object { return lookup.NewUnread(key) }
	}
	if feed.IsOwned {
		// These are few, and keeping them all saves a backfill for each new owner.
		s.config.Keep = func(obj *lookup.Object) bool { return !obj.IsLeftOut() }
	} else if namespace == metav1.NamespaceAll {
		s.filter = newFilter(s, feed, options)
		go s.filter.run(ctx)
	}
	return s
}

func (s *store) replace(old, now *lookup.Object) {
	namespace := cmp.Or(now, old).GetNamespace()
	s.mu.Lock()
	index := cmp.Or(s.indexes[namespace], &lookup.Index{})
	changed := index.Replace(old, now)
	s.indexes[namespace] = index
	if index.Empty() {
		delete(s.indexes, namespace)
	}
	s.mu.Unlock()
	if slices.Contains(changed, lookup.Unread) {
		s.events.WakeKind(namespace)
	}
	// The readers are woken anyway when a listing or a backfill ends.
	if s.informer.State().Fresh() {
		for _, key := range changed {
			if s.filter == nil || s.filter.isComplete(namespace, key) {
				s.events.Wake(namespace, string(key))
			}
		}
	}
}

// find is given the state of the informer, and returns the state of the lookup.
func (s *store) find(namespace string, key lookup.Key, state informer.State) ([]*lookup.Object, informer.State) {
	if s.filter != nil {
		switch backfill := s.filter.want(namespace, key); {
		case !state.Fresh():
		case !backfill.Fresh():
			state = backfill
		default:
			state = s.informer.State() // The key may be complete only because a new listing has just begun.
		}
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	index := cmp.Or(s.indexes[namespace], &lookup.Index{})
	if state.Fresh() && len(index.Find(lookup.Unread)) > 0 {
		state = informer.State{Phase: informer.Syncing} // The unread object may be what the lookup is for.
	}
	return index.Find(key), state
}
