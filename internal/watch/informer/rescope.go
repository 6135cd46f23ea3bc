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

// This file starts, replaces and stops the informers of a ScopedInformers.

const (
	// batchInterval is how long to wait for more namespaces to be requested, so that startup does not open many watches
	// only to replace them with one. maxBatchDelay bounds the total wait.
	batchInterval = 15 * time.Millisecond
	maxBatchDelay = time.Second
	// maxListings bounds the first listings that run at once, since the server sends faster than we decode.
	maxListings = 4
)

// Run starts and stops informers as they are needed, until ctx ends.
func (c *ScopedInformers[P, T]) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	sweep := time.NewTicker(sweepEvery)
	defer sweep.Stop()
	start := func(plan P, namespace string) *scopedInformer[P, T] {
		own, stop := context.WithCancel(ctx)
		inf := &scopedInformer[P, T]{plan: plan, stop: stop}
		running.Go(func() { c.runInformer(own, inf, namespace) })
		return inf
	}
	c.batchRequests(ctx)
	for ctx.Err() == nil {
		c.adjust(start)
		select {
		case <-ctx.Done():
		case <-c.changed:
		case <-sweep.C:
		case <-c.asked:
			c.batchRequests(ctx)
		}
	}
}

func (c *ScopedInformers[P, T]) batchRequests(ctx context.Context) {
	if plan, err := c.config.Plan(); err == nil {
		AwaitBatch(ctx, func() int { return len(c.config.Needed(plan)) })
	}
}

// AwaitBatch returns once a count of requests has stopped growing, or after maxBatchDelay.
func AwaitBatch(ctx context.Context, requests func() int) {
	count := -1
	// An error only means that the batch is cut short.
	_ = wait.PollUntilContextTimeout(ctx, batchInterval, maxBatchDelay, true, func(context.Context) (bool, error) {
		before := count
		count = requests()
		return count == before, nil
	})
}

// runInformer waits for a slot among the first listings, and then runs an informer until ctx ends.
func (c *ScopedInformers[P, T]) runInformer(ctx context.Context, inf *scopedInformer[P, T], namespace string) {
	if c.listings.Acquire(ctx, 1) != nil {
		return
	}
	release := sync.OnceFunc(func() { c.listings.Release(1) })
	defer release()
	// Release the slot after a while, so that a slow list does not block the others.
	defer time.AfterFunc(maxBatchDelay, release).Stop()
	config := c.config.Config(ctx, &inf.Informer, inf.plan, namespace)
	announce := config.OnState
	config.OnState = func() {
		if inf.State().Phase != Syncing && !inf.listed.Swap(true) {
			release()
			c.changed.Raise()
		}
		announce()
	}
	inf.Run(WithLogger(ctx, c.config.Kind, namespace), config)
}

// adjust makes the informers match the plan and the namespaces that are needed. The methods below it need the lock.
func (c *ScopedInformers[P, T]) adjust(start func(P, string) *scopedInformer[P, T]) {
	plan, err := c.config.Plan()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.planErr = err
	if errors.Is(err, ErrNotServed) {
		stopAll(c.active)
		stopAll(c.retiring)
	}
	if err != nil {
		return
	}
	// Compute this under the lock, so that no Get can use an informer that is about to be stopped.
	needed, wide := c.chooseScope(plan)
	c.retireOutdated(plan, wide)
	c.stopIdle(needed)
	allListed := true
	for namespace := range needed {
		if c.active[namespace] == nil {
			c.active[namespace] = start(plan, namespace)
		}
		allListed = allListed && c.active[namespace].listed.Load()
	}
	c.everListed = c.everListed || allListed
	c.stopReplaced(wide)
}

// chooseScope returns the namespaces that need an informer, and whether a single informer covers the whole cluster.
func (c *ScopedInformers[P, T]) chooseScope(plan P) (needed sets.Set[string], wide bool) {
	needed = sets.New(c.config.Needed(plan)...)
	wide = needed.Has(metav1.NamespaceAll)
	if !wide && c.config.ClusterWide != nil {
		wideAlready := c.active[metav1.NamespaceAll] != nil
		wide = c.config.ClusterWide(len(needed), wideAlready)
	}
	if wide {
		return sets.New(metav1.NamespaceAll), true
	}
	return needed, false
}

// retireOutdated retires the informers that have another plan or another scope.
func (c *ScopedInformers[P, T]) retireOutdated(plan P, wide bool) {
	for namespace, inf := range c.active {
		isWide := namespace == metav1.NamespaceAll
		if !plan.Equal(inf.plan) || isWide != wide {
			c.retire(namespace, inf)
		}
	}
}

// retire keeps an informer serving until its replacements have listed. An informer that has not listed yet is stopped at once.
func (c *ScopedInformers[P, T]) retire(namespace string, inf *scopedInformer[P, T]) {
	delete(c.active, namespace)
	if !inf.listed.Load() {
		inf.stop()
		return
	}
	if older := c.retiring[namespace]; older != nil {
		older.stop()
	}
	c.retiring[namespace] = inf
}

// stopIdle stops the informers that have not been needed for sweepEvery.
func (c *ScopedInformers[P, T]) stopIdle(needed sets.Set[string]) {
	for namespace, inf := range c.active {
		if needed.Has(namespace) {
			inf.idleSince = time.Time{}
			continue
		}
		inf.idleSince = cmp.Or(inf.idleSince, time.Now())
		if time.Since(inf.idleSince) >= sweepEvery {
			inf.stop()
			delete(c.active, namespace)
		}
	}
}

// stopReplaced stops the retiring informers that are no longer needed to answer.
func (c *ScopedInformers[P, T]) stopReplaced(wide bool) {
	for namespace, old := range c.retiring {
		if c.isReplaced(namespace, old, wide) {
			old.stop()
			delete(c.retiring, namespace)
		}
	}
}

// isReplaced reports whether a retiring informer is superseded by every active informer that overlaps it.
func (c *ScopedInformers[P, T]) isReplaced(namespace string, old *scopedInformer[P, T], wide bool) bool {
	for covered, next := range c.active {
		overlaps := wide || namespace == metav1.NamespaceAll || covered == namespace
		if overlaps && !c.supersedes(next, old) {
			return false
		}
	}
	return true
}

func stopAll[P Plan[P], T Object](informers map[string]*scopedInformer[P, T]) {
	for _, inf := range informers {
		inf.stop()
	}
	clear(informers)
}
