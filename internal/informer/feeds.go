package informer

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
)

// How a Cover starts, replaces and stops its informers.

const (
	// gatherFor is how long a Cover waits for more namespaces to be needed, so that
	// a start does not open many watches only to replace them with one. maxGather bounds the sum.
	gatherFor = 15 * time.Millisecond
	maxGather = time.Second
	// maxListings bounds the first listings that run at once, since the server sends faster than we decode.
	maxListings = 4
)

// Run keeps the informers in line with what is needed, until ctx ends.
func (c *Cover[P, T]) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	sweep := time.NewTicker(sweepEvery)
	defer sweep.Stop()
	for c.gather(ctx); ctx.Err() == nil; {
		c.adjust(func(plan P, namespace string) *feed[P, T] {
			own, stop := context.WithCancel(ctx)
			f := &feed[P, T]{plan: plan, stop: stop}
			running.Go(func() { c.run(own, f, namespace) })
			return f
		})
		select {
		case <-ctx.Done():
		case <-c.changed:
		case <-sweep.C:
		case <-c.asked:
			c.gather(ctx)
		}
	}
}

func (c *Cover[P, T]) gather(ctx context.Context) {
	plan, err := c.coverage.Plan()
	if err != nil {
		return
	}
	count := -1
	// It only ever ends early.
	_ = wait.PollUntilContextTimeout(ctx, gatherFor, maxGather, true, func(context.Context) (bool, error) {
		before := count
		count = len(c.coverage.Needed(plan))
		return count == before, nil
	})
}

func (c *Cover[P, T]) run(ctx context.Context, f *feed[P, T], namespace string) {
	if c.listings.Acquire(ctx, 1) != nil {
		return
	}
	release := sync.OnceFunc(func() { c.listings.Release(1) })
	defer release()
	// One that is slow does not hold up the rest for long.
	defer time.AfterFunc(maxGather, release).Stop()
	config := c.coverage.Config(ctx, f.plan, namespace)
	announce := config.OnState
	config.OnState = func() {
		if f.State().Phase != Syncing && !f.listed.Swap(true) {
			release()
			c.changed.Raise()
		}
		announce()
	}
	f.Run(Logging(ctx, c.coverage.Kind, namespace), config)
}

func (c *Cover[P, T]) adjust(start func(P, string) *feed[P, T]) {
	plan, err := c.coverage.Plan()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unplanned = err
	if errors.Is(err, ErrNotServed) {
		drop(c.feeds, func(string, *feed[P, T]) bool { return true })
		drop(c.retiring, func(string, *feed[P, T]) bool { return true })
	}
	if err != nil {
		return
	}
	// Under the lock, so that no Get can rely on a feed that is about to go.
	needed := sets.New(c.coverage.Needed(plan)...)
	wide := needed.Has(metav1.NamespaceAll) || c.coverage.Wide != nil && c.coverage.Wide(len(needed), c.feeds[metav1.NamespaceAll] != nil)
	if wide {
		needed = sets.New(metav1.NamespaceAll)
	}
	for namespace, f := range c.feeds {
		if !plan.Equal(f.plan) || wide != (namespace == metav1.NamespaceAll) {
			c.retire(namespace, f)
		}
	}
	drop(c.feeds, func(namespace string, f *feed[P, T]) bool {
		if needed.Has(namespace) {
			f.idleSince = time.Time{}
			return false
		}
		f.idleSince = cmp.Or(f.idleSince, time.Now())
		return time.Since(f.idleSince) >= sweepEvery
	})
	allListed := true
	for namespace := range needed {
		if c.feeds[namespace] == nil {
			c.feeds[namespace] = start(plan, namespace)
		}
		allListed = allListed && c.feeds[namespace].listed.Load()
	}
	c.listed = c.listed || allListed
	drop(c.retiring, func(namespace string, old *feed[P, T]) bool {
		for covered, next := range c.feeds {
			if overlaps := wide || namespace == metav1.NamespaceAll || covered == namespace; overlaps && !c.supersedes(next, old) {
				return false
			}
		}
		return true
	})
}

// retire lets a feed answer until its successors have listed, if it has any answers.
func (c *Cover[P, T]) retire(namespace string, f *feed[P, T]) {
	delete(c.feeds, namespace)
	if f.listed.Load() {
		f, c.retiring[namespace] = c.retiring[namespace], f
	}
	if f != nil {
		f.stop()
	}
}

func drop[P Plan[P], T Object](feeds map[string]*feed[P, T], done func(string, *feed[P, T]) bool) {
	for namespace, f := range feeds {
		if done(namespace, f) {
			f.stop()
			delete(feeds, namespace)
		}
	}
}
