// Package informer keeps a store of transformed objects in sync with the API server, and reports when it is not in sync.
//
// It combines client-go's Reflector, a store and a ResourceEventHandler, as a SharedInformer does. That type is not
// used because it hides failures and recovery, and backs off for up to a minute, during which its store looks fresh.
package informer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
)

// MaxStaleness is how long a store is trusted after its watch was lost.
const MaxStaleness = 10 * time.Second

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 3 * time.Second
)

var errInterrupted = errors.New("the watch was interrupted and has not resumed")

// Object is what a store holds.
type Object interface {
	GetNamespace() string
	GetName() string
}

// Phase says whether a store can be trusted.
type Phase string

// The phases. A Ready store may be up to MaxStaleness behind.
const (
	Syncing Phase = "syncing"
	Ready   Phase = "ready"
	Failing Phase = "failing"
)

// State is an informer's phase and, when it is Failing, the cause.
type State struct {
	Phase Phase
	Err   error
	// Interruption is why there is no watch at this moment, whatever the phase.
	Interruption error
	// PolledAt is when the last listing began, for a source that has no watch.
	PolledAt time.Time
}

// Fresh reports whether the store is in sync right now. Unlike the Ready phase, it does not allow for MaxStaleness.
func (s State) Fresh() bool { return s.Phase == Ready && s.Interruption == nil }

// IsListing reports whether the store waits for a listing that has not failed so far.
func (s State) IsListing() bool { return s.Phase == Syncing && s.Interruption == nil }

// Config says what an informer watches and what it calls back.
type Config[T Object] struct {
	Source Source
	// Prepare, if set, is called before each listing. Its error counts as the listing's.
	Prepare func(context.Context) error
	// Transform reduces an object to what the store keeps. It must not fail.
	Transform func(runtime.Object) T
	// Watchdog, if set, is told of the work on each event.
	Watchdog *watchdog.Watchdog
	// Placeholder, if set along with Watchdog, stands in for an object whose Transform is late. The error is nil until the
	// Transform is overdue.
	Placeholder func(types.NamespacedName, error) T
	// Keep, if set, says which objects the store keeps. If its answer changes, call Backfill or Prune.
	Keep func(T) bool
	// Handler is called for each change after the first sync, once the store has it.
	Handler cache.ResourceEventHandler
	// NotifyInitialList calls Handler for the objects of the first sync too, before the phase is Ready.
	NotifyInitialList bool
	// OnState is called after each change of phase, the first sync included.
	OnState func()
	// OnError, if set, is called after each failed attempt.
	OnError func(error)
	// OnResume, if set, is called at the end of an interruption too short to change the phase.
	OnResume func()

	// skip, if set, says which listed objects need no Transform.
	skip func(runtime.Object) bool
}

// Informer is a self-healing cache of one kind. Its zero value is empty and Syncing.
type Informer[T Object] struct {
	// cannotStream is set once the server has treated a streaming list as a plain watch.
	cannotStream atomic.Bool

	writing sync.Mutex // is held while the store is changed and the handler is called, and guards touched and late
	// touched has the objects that the watch has reported since a Backfill began. A new listing voids the Backfill, by
	// setting touched to nil.
	touched sets.Set[types.NamespacedName]
	// late has the objects that have a placeholder.
	late map[types.NamespacedName]*lateObject

	mu       sync.RWMutex // guards the fields below
	store    map[storeKey]*T
	state    State
	outage   *outage
	polledAt time.Time
}

// Get returns an object, with the state that says whether to trust it.
func (i *Informer[T]) Get(key types.NamespacedName) (obj T, found bool, state State) {
	i.mu.RLock()
	defer i.mu.RUnlock()
	stored, found := i.store[storeKeyOf(key)]
	if found {
		obj = *stored
	}
	return obj, found, i.stateLocked()
}

// List returns every object, in no order.
func (i *Informer[T]) List() []T {
	i.mu.RLock()
	defer i.mu.RUnlock()
	all := make([]T, 0, len(i.store))
	for _, stored := range i.store {
		all = append(all, *stored)
	}
	return all
}

// Len counts the objects.
func (i *Informer[T]) Len() int {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return len(i.store)
}

// State says whether the store can be trusted.
func (i *Informer[T]) State() State {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.stateLocked()
}

func (i *Informer[T]) stateLocked() State {
	state := State{Phase: cmp.Or(i.state.Phase, Syncing), Err: i.state.Err, PolledAt: i.polledAt}
	if i.outage != nil {
		state.Interruption = i.outage.err
	}
	return state
}

// Run lists and watches until ctx ends. It may be called once.
func (i *Informer[T]) Run(ctx context.Context, config Config[T]) {
	defer i.endOutage()
	defer func() {
		i.writing.Lock()
		defer i.writing.Unlock()
		i.dropLate()
	}()
	delay := firstRetry
	for ctx.Err() == nil {
		started := time.Now()
		lostAt, err := runAttempt(ctx, i, config)
		if ctx.Err() != nil {
			return
		}
		i.recordFailure(ctx, config, err, lostAt)
		if config.OnError != nil {
			config.OnError(err)
		}
		if time.Since(started) > MaxStaleness {
			delay = firstRetry
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(delay, 0.25)):
		}
		delay = min(2*delay, lastRetry)
	}
}

// WithLogger names a kind and a namespace in what an informer logs.
func WithLogger(ctx context.Context, kind, namespace string) context.Context {
	return ctrllog.IntoContext(ctx, ctrllog.FromContext(ctx, "kind", kind, "namespace", namespace))
}
