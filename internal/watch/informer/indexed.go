package informer

import (
	"context"
	"sync"
)

// IndexedConfig says what IndexedInformers watch. ScopeConfig explains its first fields.
type IndexedConfig[T Object, X any] struct {
	Kind        string
	Needed      func() []string
	ClusterWide func(needed int, wideAlready bool) bool
	// BeforeScoping, if set, may wait until Needed has a fuller answer.
	BeforeScoping func()
	// New sets up an informer that runs until ctx ends, and its index.
	New func(ctx context.Context, informer *Informer[T], namespace string) (Config[T], *X)
}

// IndexedInformers are ScopedInformers that each keep an index of type X beside their store.
type IndexedInformers[T Object, X any] struct {
	scoped *ScopedInformers[noPlan, T]
	// indexes has the *X of each running informer.
	indexes sync.Map
}

// noPlan is the plan of a store that depends on nothing but the objects.
type noPlan struct{}

func (noPlan) Equal(noPlan) bool { return true }

// NewIndexedInformers returns IndexedInformers that watch nothing until they are run.
func NewIndexedInformers[T Object, X any](config IndexedConfig[T, X]) *IndexedInformers[T, X] {
	c := &IndexedInformers[T, X]{}
	c.scoped = NewScopedInformers(ScopeConfig[noPlan, T]{
		Kind: config.Kind,
		Plan: func() (noPlan, error) {
			if config.BeforeScoping != nil {
				config.BeforeScoping()
			}
			return noPlan{}, nil
		},
		Needed:      func(noPlan) []string { return config.Needed() },
		ClusterWide: config.ClusterWide,
		Config: func(ctx context.Context, informer *Informer[T], _ noPlan, namespace string) Config[T] {
			own, index := config.New(ctx, informer, namespace)
			c.indexes.Store(informer, index)
			context.AfterFunc(ctx, func() { c.indexes.Delete(informer) })
			return own
		},
	})
	return c
}

// Run starts and stops informers as they are needed, until ctx ends.
func (c *IndexedInformers[T, X]) Run(ctx context.Context) { c.scoped.Run(ctx) }

// Rescope has the needed namespaces checked again at once.
func (c *IndexedInformers[T, X]) Rescope() { c.scoped.Replan() }

// Serving returns the index that answers for a namespace, which must count as needed already. It is nil only while the state is Syncing.
func (c *IndexedInformers[T, X]) Serving(namespace string) (*X, State) {
	informer, _, state := c.scoped.serve(namespace)
	if index, running := c.indexes.Load(informer); running {
		return index.(*X), state
	}
	return nil, State{Phase: Syncing}
}

// All yields the index of each running informer. Their namespaces may overlap.
func (c *IndexedInformers[T, X]) All(yield func(*X) bool) {
	c.indexes.Range(func(_, index any) bool { return yield(index.(*X)) })
}
