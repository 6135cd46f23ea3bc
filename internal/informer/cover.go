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

// Coverage says what a Cover watches.
type Coverage[P Plan[P], T Object] struct {
	// Kind is for the log.
	Kind string
	// Plan returns an error while it is not known. Whatever runs then goes on, unless that is ErrNotServed.
	Plan func() (P, error)
	// Needed returns the namespaces that must be watched, where "" stands for all.
	Needed func(P) []string
	// Wide reports whether one watch of the cluster is cheaper than that many of namespaces. Nil means never.
	Wide func(needed int, wideAlready bool) bool
	// OldPlanServes is set where what an old plan has read is better than nothing, if the new one cannot list.
	OldPlanServes bool
	// Config sets up an informer that runs until ctx ends.
	Config func(ctx context.Context, plan P, namespace string) Config[T]
}

// Cover watches one resource wherever it is needed: in each namespace, or once in the whole cluster.
// When the plan or the scope changes, the old informers answer until the new ones have listed, so there is no gap.
type Cover[P Plan[P], T Object] struct {
	coverage       Coverage[P, T]
	changed, asked Signal
	listings       *semaphore.Weighted

	mu sync.RWMutex // guards the fields below
	// feeds and retiring are by namespace, and "" stands for all.
	feeds, retiring map[string]*feed[P, T]
	// unplanned is the last plan's error.
	unplanned error
	// listed is whether all the feeds have ever listed.
	listed bool
}

type feed[P Plan[P], T Object] struct {
	Informer[T]
	plan P
	stop context.CancelFunc
	// listed is set when the first listing has ended, well or badly.
	listed atomic.Bool
	// idleSince is when it was first found not to be needed, or zero.
	idleSince time.Time
}

// NewCover returns a Cover that watches nothing until it is run.
func NewCover[P Plan[P], T Object](coverage Coverage[P, T]) *Cover[P, T] {
	return &Cover[P, T]{
		coverage: coverage, changed: NewSignal(), asked: NewSignal(), listings: semaphore.NewWeighted(maxListings),
		feeds: map[string]*feed[P, T]{}, retiring: map[string]*feed[P, T]{},
	}
}

// Replan must be called whenever the plan may be another.
func (c *Cover[P, T]) Replan() { c.changed.Raise() }

// Get returns an object, and the plan and the state of the informer that has answered. It never waits.
// The namespace must count as needed already. With no plan, the state is Syncing and has the plan's error.
func (c *Cover[P, T]) Get(key types.NamespacedName) (obj T, found bool, plan P, state State) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	next := cmp.Or(c.feeds[metav1.NamespaceAll], c.feeds[key.Namespace])
	if next == nil {
		c.asked.Raise()
	}
	serving := c.serving(key.Namespace)
	if serving == nil {
		return obj, false, plan, State{Phase: Syncing, Err: c.unplanned}
	}
	obj, found, state = serving.Get(key)
	if state.Phase == Failing && next != nil && !next.listed.Load() && next != serving {
		state = State{Phase: Syncing} // The fault may be the old plan's.
	}
	return obj, found, serving.plan, state
}

func (c *Cover[P, T]) serving(namespace string) *feed[P, T] {
	next, old := cmp.Or(c.feeds[metav1.NamespaceAll], c.feeds[namespace]), cmp.Or(c.retiring[namespace], c.retiring[metav1.NamespaceAll])
	if old == nil || next != nil && c.supersedes(next, old) {
		return next
	}
	return old
}

// supersedes is false for a feed that fails while the old one has answers to give.
func (c *Cover[P, T]) supersedes(next, old *feed[P, T]) bool {
	oldServes := c.coverage.OldPlanServes || old.State().Phase == Ready && next.plan.Equal(old.plan)
	return next.listed.Load() && (next.State().Phase == Ready || !oldServes)
}

// List returns every object, in no order.
func (c *Cover[P, T]) List() (all []T) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, feeds := range []map[string]*feed[P, T]{c.feeds, c.retiring} {
		for _, f := range feeds {
			all = append(all, slices.DeleteFunc(f.List(), func(obj T) bool { return c.serving(obj.GetNamespace()) != f })...)
		}
	}
	return all
}

// State is the worst of any informer that has listed, and Syncing until all have done so once.
func (c *Cover[P, T]) State() State {
	c.mu.RLock()
	defer c.mu.RUnlock()
	worst := State{Phase: Ready}
	if !c.listed {
		worst.Phase = Syncing
	}
	for namespace := range c.feeds {
		if f := c.serving(namespace); f.listed.Load() && f.State().Phase != Ready && worst.Phase != Failing {
			worst = f.State()
		}
	}
	return worst
}
