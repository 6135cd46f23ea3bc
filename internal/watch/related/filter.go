package related

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

const (
	// forgetEvery is the interval between checks for keys that no group reads. A key that is unread twice in a row is forgotten.
	forgetEvery = 5 * time.Second
	// backfillRetry is the pause after a backfill that has failed.
	backfillRetry = time.Second
	// requestCost is about how many objects cost as much to list as one more request does.
	requestCost = 50
)

// filter makes a cluster-wide watch keep only the objects that are looked up, so that memory does not follow other
// applications. What it has dropped before a key was first looked up is listed again, which is called a backfill.
// Cluster-scoped objects are all kept.
type filter struct {
	feed     lookup.Feed
	informer *relatedInformer
	config   *informer.Config[*lookup.Object]
	events   handler.EnqueueEventToChannel
	options  Options
	// asked is raised when a backfill may be due.
	asked informer.Signal
	// arrived counts every object that has arrived, and clusterSize the objects of the last cluster-wide listing.
	arrived, clusterSize atomic.Int64

	mu sync.RWMutex // guards the fields below
	// wanted has the keys whose objects are kept.
	wanted sets.Set[query]
	// unread has the wanted keys that no group read at the last check, and missing the wanted keys that need a backfill.
	unread, missing sets.Set[query]
	// missingState is the state of a lookup of a missing key.
	missingState informer.State
}

type query struct {
	namespace string
	key       lookup.Key
}

// covering returns the query whose objects are kept for a key.
func (f *filter) covering(namespace string, key lookup.Key) query {
	if f.options.WholeNamespaces {
		return query{namespace: namespace}
	}
	return query{namespace, key}
}

func (f *filter) isRead(at query) bool {
	if f.options.WholeNamespaces {
		return f.events.Map.HasKind(f.events.Kind, at.namespace)
	}
	return f.events.Map.Has(Interest(f.feed, at.namespace, at.key))
}

// newFilter adds a filter to a store's config.
func newFilter(s *store, feed lookup.Feed, options Options) *filter {
	config := &s.config
	f := &filter{
		feed: feed, informer: s.informer, config: config, events: s.events, options: options, asked: informer.NewSignal(),
		wanted: sets.New[query](), unread: sets.New[query](), missing: sets.New[query](),
		missingState: informer.State{Phase: informer.Syncing},
	}
	wakeAll := config.OnState
	config.Keep, config.Prepare = f.keep, f.beginListing
	config.OnState = func() {
		f.clusterSize.Store(f.arrived.Load())
		f.asked.Raise()
		wakeAll()
	}
	config.OnResume = config.OnState
	return f
}

func (f *filter) keep(obj *lookup.Object) bool {
	f.arrived.Add(1)
	f.mu.RLock()
	defer f.mu.RUnlock()
	return obj.GetNamespace() == "" || obj.IsNeededFor(func(key lookup.Key) bool {
		return f.wanted.Has(f.covering(obj.GetNamespace(), key))
	})
}

// beginListing wants every key that is read so far. They need no backfill, since no lookup is answered before the listing ends.
func (f *filter) beginListing(context.Context) error {
	f.arrived.Store(0)
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, interest := range f.events.Map.MembersOfKind(f.events.Kind) {
		f.markWanted(f.covering(interest.Namespace, lookup.Key(interest.Name)))
	}
	clear(f.missing)
	return nil
}

// want keeps a key's objects from now on, and returns whether they are all there yet.
func (f *filter) want(namespace string, key lookup.Key) informer.State {
	at := f.covering(namespace, key)
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.wanted.Has(at) && namespace != "" {
		f.missing.Insert(at)
		f.asked.Raise()
	}
	f.markWanted(at)
	if f.missing.Has(at) {
		return f.missingState
	}
	return informer.State{Phase: informer.Ready}
}

// markWanted needs the lock.
func (f *filter) markWanted(at query) {
	f.wanted.Insert(at)
	f.unread.Delete(at)
}

func (f *filter) isComplete(namespace string, key lookup.Key) bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return !f.missing.Has(f.covering(namespace, key))
}

func (f *filter) countMissing() int {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return len(f.missing)
}

// run backfills and forgets, one at a time, until ctx ends.
func (f *filter) run(ctx context.Context) {
	forget := time.NewTicker(forgetEvery)
	defer forget.Stop()
	var failingSince time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-forget.C:
			f.forgetUnread()
		case <-f.asked:
			informer.AwaitBatch(ctx, f.countMissing)
			f.options.AwaitLookups()
			began := time.Now()
			err := f.backfillMissing(ctx)
			if err == nil {
				failingSince = time.Time{}
			} else if failingSince.IsZero() {
				failingSince = began
			}
			f.recordBackfill(err, failingSince)
		}
	}
}

func (f *filter) backfillMissing(ctx context.Context) error {
	f.mu.RLock()
	batch := f.missing.UnsortedList()
	f.mu.RUnlock()
	if len(batch) == 0 || !f.informer.State().Fresh() {
		return nil // The informer asks again when it is fresh.
	}
	namespaces := sets.New[string]()
	for _, at := range batch {
		namespaces.Insert(at.namespace)
	}
	wide := len(namespaces) > 1 && int64(len(namespaces))*requestCost > f.clusterSize.Load()
	if wide {
		namespaces = sets.New(metav1.NamespaceAll)
	}
	var parts []informer.Source
	for namespace := range namespaces {
		parts = append(parts, f.options.Sources(f.feed, namespace))
	}
	listed, err := f.informer.Backfill(ctx, *f.config, parts)
	// NotFound means that the kind is cluster-scoped, so that a namespace has none.
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	if wide {
		f.clusterSize.Store(listed)
	}
	f.mu.Lock()
	f.missing.Delete(batch...)
	f.mu.Unlock()
	f.wake(batch)
	return nil
}

// recordBackfill asks for another backfill after a failure, and treats repeated failures like a lost watch.
func (f *filter) recordBackfill(err error, failingSince time.Time) {
	state := informer.State{Phase: informer.Syncing, Interruption: err}
	if err != nil {
		time.AfterFunc(backfillRetry, f.asked.Raise)
		if time.Since(failingSince) > informer.MaxStaleness {
			state.Phase, state.Err = informer.Failing, err
		}
	}
	f.mu.Lock()
	changed := f.missingState.Phase != state.Phase
	missing := f.missing.UnsortedList()
	f.missingState = state
	f.mu.Unlock()
	if changed {
		f.wake(missing)
	}
}

func (f *filter) wake(queries []query) {
	if f.options.WholeNamespaces {
		f.events.WakeKind(metav1.NamespaceAll)
		return
	}
	interests := make([]identity.GKNN, len(queries))
	for i, at := range queries {
		interests[i] = Interest(f.feed, at.namespace, at.key)
	}
	f.events.WakeEach(interests)
}

func (f *filter) forgetUnread() {
	f.mu.Lock()
	before := len(f.wanted)
	for at := range f.wanted {
		switch {
		case f.isRead(at):
			f.unread.Delete(at)
		case !f.unread.Has(at):
			f.unread.Insert(at)
		default:
			f.wanted.Delete(at)
			f.unread.Delete(at)
			f.missing.Delete(at)
		}
	}
	forgot := len(f.wanted) < before
	f.mu.Unlock()
	if forgot {
		f.informer.Prune(*f.config)
	}
}
