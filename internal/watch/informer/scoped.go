package informer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ErrNotServed is the error of a plan for a resource that is gone.
var ErrNotServed = errors.New("the kind is no longer served")

// Plan is all that a store's contents depend on besides the objects.
type Plan[P any] interface{ Equal(P) bool }

// ScopeConfig says what a ScopedInformers watches.
type ScopeConfig[P Plan[P], T Object] struct {
	// Kind is for the log.
	Kind string
	// Plan returns an error while the plan is not known. Running informers then continue, unless the error is ErrNotServed.
	Plan func() (P, error)
	// Needed returns the namespaces that must be watched, where "" stands for all.
	Needed func(P) []string
	// ClusterWide reports whether one cluster-wide watch is cheaper than that many per-namespace ones. Nil means never.
	ClusterWide func(needed int, wideAlready bool) bool
	// KeepOldOnFailure keeps serving from the old plan's informer if the new one cannot list.
	KeepOldOnFailure bool
	// Config sets up an informer that runs until ctx ends.
	Config func(ctx context.Context, informer *Informer[T], plan P, namespace string) Config[T]
}

// ScopedInformers watches one resource wherever it is needed: in each namespace, or once in the whole cluster.
// When the plan or the scope changes, the old informers answer until the new ones have listed, so there is no gap.
type ScopedInformers[P Plan[P], T Object] struct {
	config ScopeConfig[P, T]
	// changed is raised when the plan may have changed or an informer has listed, and asked when a namespace has no informer.
	changed, asked Signal
	// listings has a slot for each first listing that may run.
	listings *semaphore.Weighted

	mu sync.RWMutex // guards the fields below
	// active and retiring are by namespace, and "" stands for all.
	active, retiring map[string]*scopedInformer[P, T]
	// planErr is the last plan's error.
	planErr error
	// everListed is set once all the needed informers have finished their first list, and stays set.
	everListed bool
}

type scopedInformer[P Plan[P], T Object] struct {
	Informer[T]
	plan P
	stop context.CancelFunc
	// listed is set when the first listing has ended, successfully or not.
	listed atomic.Bool
	// idleSince is when the informer was first found not to be needed, or zero.
	idleSince time.Time
}

// NewScopedInformers returns ScopedInformers that watch nothing until they are run.
func NewScopedInformers[P Plan[P], T Object](config ScopeConfig[P, T]) *ScopedInformers[P, T] {
	return &ScopedInformers[P, T]{
		config: config, changed: NewSignal(), asked: NewSignal(), listings: semaphore.NewWeighted(maxListings),
		active: map[string]*scopedInformer[P, T]{}, retiring: map[string]*scopedInformer[P, T]{},
	}
}

// Replan must be called whenever the plan may have changed.
func (c *ScopedInformers[P, T]) Replan() { c.changed.Raise() }

// Get returns an object, and the plan and the state of the informer that has answered. It never waits.
// The namespace must count as needed already. With no plan, the state is Syncing and has the plan's error.
func (c *ScopedInformers[P, T]) Get(key types.NamespacedName) (obj T, found bool, plan P, state State) {
	serving, plan, state := c.serve(key.Namespace)
	if serving != nil {
		obj, found, _ = serving.Get(key)
	}
	return obj, found, plan, state
}

// serve is like Get, but returns the informer that answers for a namespace, or nil.
func (c *ScopedInformers[P, T]) serve(namespace string) (_ *Informer[T], plan P, state State) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	next := c.activeFor(namespace)
	if next == nil {
		c.asked.Raise()
	}
	serving := c.servingFor(namespace)
	if serving == nil {
		return nil, plan, State{Phase: Syncing, Err: c.planErr}
	}
	state = serving.State()
	isBeingReplaced := next != nil && next != serving
	if state.Phase == Failing && isBeingReplaced && !next.listed.Load() {
		state = State{Phase: Syncing} // The failure may be due to the old plan.
	}
	return &serving.Informer, serving.plan, state
}

// activeFor returns the active informer that covers a namespace, or nil. It needs the lock.
func (c *ScopedInformers[P, T]) activeFor(namespace string) *scopedInformer[P, T] {
	return cmp.Or(c.active[metav1.NamespaceAll], c.active[namespace])
}

// servingFor returns the active or retiring informer that answers for a namespace, or nil. It needs the lock.
func (c *ScopedInformers[P, T]) servingFor(namespace string) *scopedInformer[P, T] {
	next := c.activeFor(namespace)
	old := cmp.Or(c.retiring[namespace], c.retiring[metav1.NamespaceAll])
	if old == nil {
		return next
	}
	if next != nil && c.supersedes(next, old) {
		return next
	}
	return old
}

// supersedes reports whether next replaces old. A failing informer does not, while the old informer can still serve.
func (c *ScopedInformers[P, T]) supersedes(next, old *scopedInformer[P, T]) bool {
	oldCanServe := c.config.KeepOldOnFailure
	if !oldCanServe {
		oldCanServe = old.State().Phase == Ready && next.plan.Equal(old.plan)
	}
	if !next.listed.Load() {
		return false
	}
	return next.State().Phase == Ready || !oldCanServe
}

// List returns every object, in no order.
func (c *ScopedInformers[P, T]) List() (all []T) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, informers := range []map[string]*scopedInformer[P, T]{c.active, c.retiring} {
		for _, inf := range informers {
			all = append(all, slices.DeleteFunc(inf.List(), func(obj T) bool { return c.servingFor(obj.GetNamespace()) != inf })...)
		}
	}
	return all
}

// State is the worst of any informer that has listed, and Syncing until all have done so once.
func (c *ScopedInformers[P, T]) State() State {
	c.mu.RLock()
	defer c.mu.RUnlock()
	worst := State{Phase: Ready}
	if !c.everListed {
		worst.Phase = Syncing
	}
	for namespace := range c.active {
		inf := c.servingFor(namespace)
		if inf.listed.Load() && inf.State().Phase != Ready && worst.Phase != Failing {
			worst = inf.State()
		}
	}
	return worst
}
