package informer

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// This file has what an informer with Config.Keep needs when Keep changes its answer.

// Backfill lists parts of the resource, and stores the objects that were dropped before Config.Keep wanted them. The
// informer must have been fresh at some time since then. Calls must not overlap. It returns how many objects it has listed.
func (i *Informer[T]) Backfill(ctx context.Context, config Config[T], parts []Source) (int64, error) {
	var count atomic.Int64
	// The watch keeps a stored object up to date. In a spreading outage, each backfill lists more of those.
	config.skip = func(obj runtime.Object) bool {
		count.Add(1)
		_, isStored, _ := i.Get(keyOf(obj.(metav1.Object)))
		return isStored
	}
	i.writing.Lock()
	i.touched = sets.New[types.NamespacedName]()
	i.writing.Unlock()

	listed := make([]metainternal.List, len(parts))
	lists, ctx := errgroup.WithContext(ctx)
	lists.SetLimit(maxListings)
	for at, part := range parts {
		lists.Go(func() error { return config.listAll(ctx, part, &listed[at]) })
	}
	err := lists.Wait()

	i.writing.Lock()
	defer i.writing.Unlock()
	touched := i.touched
	i.touched = nil
	if err != nil || touched == nil {
		return count.Load(), err
	}
	for _, list := range listed {
		for _, obj := range list.Items {
			// Whatever the watch has said of an object meanwhile is either newer, or will be followed by more.
			if it := obj.(*item[T]); !touched.Has(keyOf(it.value)) {
				i.followLate(config, it)
				i.put(config.Handler, it.value)
			}
		}
	}
	return count.Load(), nil
}

// Prune removes the objects that Config.Keep no longer wants.
func (i *Informer[T]) Prune(config Config[T]) {
	i.writing.Lock()
	defer i.writing.Unlock()
	for _, obj := range i.List() {
		if !config.keeps(obj) {
			i.remove(config.Handler, obj)
		}
	}
}

func (c Config[T]) keeps(obj T) bool { return c.Keep == nil || c.Keep(obj) }
