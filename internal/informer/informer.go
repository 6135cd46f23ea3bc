// Package informer keeps a store of shrunken objects in step with the API
// server, and knows when it is not.
//
// It is client-go's Reflector, a store and a ResourceEventHandler, as in a
// SharedInformer. That type is not used because it hides failures and recovery
// and backs off for up to a minute, during which its store looks fresh.
package informer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Grace is how long a store is trusted after its watch was lost.
const Grace = 10 * time.Second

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

// The phases. A Ready store may be up to Grace behind.
const (
	Syncing Phase = "syncing"
	Ready   Phase = "ready"
	Failing Phase = "failing"
)

// State is an informer's phase and, when it is Failing, the cause.
type State struct {
	Phase Phase
	Err   error
}

// Config says what an informer watches and whom it tells.
type Config[T Object] struct {
	Source Source
	// Prepare, if set, is called before each listing. Its error counts as the listing's.
	Prepare func(context.Context) error
	// Shrink reduces an object to what is worth keeping. It must not fail.
	Shrink func(runtime.Object) T
	// Handler hears of each change after the first sync, once the store has it.
	Handler cache.ResourceEventHandler
	// OnState is called after each change of State, the first sync included.
	OnState func()
	// OnError, if set, is called after each failed attempt.
	OnError func(error)
}

// Informer is a self-healing cache of one kind. Its zero value is empty and Syncing.
type Informer[T Object] struct {
	running sync.Mutex // held by Run, so that the store has one writer

	mu     sync.RWMutex // guards the fields below
	store  map[types.NamespacedName]T
	state  State
	outage *outage
}

// outage is a spell without a watch.
type outage struct {
	err    error
	expiry *time.Timer
}

// Get returns an object, with the state that says whether to believe it.
func (i *Informer[T]) Get(key types.NamespacedName) (obj T, found bool, state State) {
	i.mu.RLock()
	defer i.mu.RUnlock()
	obj, found = i.store[key]
	return obj, found, i.stateLocked()
}

// List returns every object, in no order.
func (i *Informer[T]) List() []T {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return slices.Collect(maps.Values(i.store))
}

// State says whether the store can be trusted.
func (i *Informer[T]) State() State {
	i.mu.RLock()
	defer i.mu.RUnlock()
	return i.stateLocked()
}

func (i *Informer[T]) stateLocked() State {
	return State{Phase: cmp.Or(i.state.Phase, Syncing), Err: i.state.Err}
}

// Run lists and watches until ctx ends. It may then be called again with
// another Config, and the store serves on while the new source syncs.
func (i *Informer[T]) Run(ctx context.Context, config Config[T]) {
	i.running.Lock()
	defer i.running.Unlock()
	defer i.endOutage()
	if i.State().Phase == Ready {
		i.lose(ctx, config, errInterrupted, time.Now())
	}
	for delay := firstRetry; ctx.Err() == nil; delay = min(2*delay, lastRetry) {
		started := time.Now()
		lostAt, err := runAttempt(ctx, i, config)
		if ctx.Err() != nil {
			return
		}
		i.lose(ctx, config, err, lostAt)
		if config.OnError != nil {
			config.OnError(err)
		}
		if time.Since(started) > Grace {
			delay = firstRetry
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(delay, 0.25)):
		}
	}
}

// lose records a failure. It shows at once if the server has refused a kind
// that never synced, and otherwise when the outage has outlasted Grace.
func (i *Informer[T]) lose(ctx context.Context, config Config[T], err error, since time.Time) {
	i.mu.Lock()
	if i.outage == nil {
		o := &outage{}
		o.expiry = time.AfterFunc(Grace-time.Since(since), func() { i.fail(ctx, config, o) })
		i.outage = o
	}
	o, phase := i.outage, i.stateLocked().Phase
	o.err = err
	i.mu.Unlock()
	if phase == Failing || phase == Syncing && isRefusal(err) {
		i.fail(ctx, config, o)
	}
}

// fail shows an outage, unless it is over. The cause is replaced only by one of
// another sort, since texts vary by port or request and each change wakes groups.
func (i *Informer[T]) fail(ctx context.Context, config Config[T], o *outage) {
	i.mu.Lock()
	err := o.err
	news := i.outage == o && (i.state.Phase != Failing || apierrors.ReasonForError(err) != apierrors.ReasonForError(i.state.Err))
	if news {
		i.state = State{Phase: Failing, Err: err}
	}
	i.mu.Unlock()
	if news {
		ctrllog.FromContext(ctx).Info("Cannot watch; retrying", "cause", err.Error())
		config.OnState()
	}
}

// heal is called when the store is fresh and a watch is open.
func (i *Informer[T]) heal(ctx context.Context, config Config[T]) {
	i.endOutage()
	i.mu.Lock()
	was := i.state.Phase
	i.state = State{Phase: Ready}
	i.mu.Unlock()
	if was == Failing {
		ctrllog.FromContext(ctx).Info("Watching again")
	}
	if was != Ready {
		config.OnState()
	}
}

func (i *Informer[T]) endOutage() {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.outage != nil {
		i.outage.expiry.Stop()
		i.outage = nil
	}
}

// isRefusal tells an answer from a hiccup that the next attempt may not meet.
func isRefusal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err)
}
