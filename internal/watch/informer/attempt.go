package informer

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	// requestTimeout matches the API server's own limit.
	requestTimeout = time.Minute
	// resumeTimeout is short because the store goes stale while a resume hangs.
	resumeTimeout = MaxStaleness / 2
	pollEvery     = 2 * time.Second
)

var (
	errNoAnswer = errors.New("the API server did not answer in time")
	// errNoStream makes a Reflector fall back to LIST. Given the server's own error, it might instead sleep and ignore cancellation.
	errNoStream = errors.New("streaming list refused")
)

// attempt is one listing and the watches that follow it, up to the first failure. After a failure the kind is listed
// again, since a resumed watch can look healthy just before the server says that the history has expired.
type attempt[T Object] struct {
	config      Config[T]
	abort       context.CancelCauseFunc
	markHealthy func()
	// cannotStream is the informer's, and outlasts the attempt.
	cannotStream *atomic.Bool

	// Only the Reflector's goroutine uses these.
	listed   bool
	watching bool
	lostAt   time.Time
}

// runAttempt returns when and why the watch was lost.
func runAttempt[T Object](ctx context.Context, informer *Informer[T], config Config[T]) (time.Time, error) {
	if config.Prepare != nil {
		limited, cancel := context.WithTimeout(ctx, MaxStaleness)
		err := config.Prepare(limited)
		cancel()
		if err != nil {
			return time.Now(), err
		}
	}
	// Failures are logged once, as changes of state, and not by the Reflector.
	quiet, abort := context.WithCancelCause(klog.NewContext(ctx, logr.Discard()))
	defer abort(nil)
	a := &attempt[T]{
		config:       config,
		abort:        abort,
		markHealthy:  func() { informer.markHealthy(ctx, config) },
		cannotStream: &informer.cannotStream,
	}
	store := storeWriter[T]{informer: informer, config: config, onReplaced: a.markListed}
	if config.Source.Watch == nil {
		err := a.poll(quiet, store)
		return time.Now(), err
	}
	lw := &cache.ListWatch{ListWithContextFunc: a.list, WatchFuncWithContext: a.watch}

	err := cache.NewReflectorWithOptions(lw, nil, store, cache.ReflectorOptions{Name: "informer"}).ListAndWatchWithContext(quiet)
	return cmp.Or(a.lostAt, time.Now()), cmp.Or(context.Cause(quiet), err, errInterrupted)
}

func (a *attempt[T]) markListed() {
	a.listed = true
	if a.watching {
		a.markHealthy()
	}
}

// poll lists repeatedly, instead of watching. It waits at least as long as the last list took, which bounds the load on the server.
func (a *attempt[T]) poll(ctx context.Context, store storeWriter[T]) error {
	for {
		started := time.Now()
		list, err := a.list(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var items []any
		for _, item := range list.(*metainternal.List).Items {
			items = append(items, item)
		}
		_ = store.Replace(items, "") // It cannot fail.
		store.informer.mu.Lock()
		store.informer.polledAt = started
		store.informer.mu.Unlock()
		a.markHealthy()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(pollEvery, time.Since(started))):
		}
	}
}

// list ignores the Reflector's options, since the watch cache answers such a request unpaged, and possibly stale.
func (a *attempt[T]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	a.watching = false // A streaming list may have been opened, and then refused.
	all := &metainternal.List{}
	if err := a.config.listAll(ctx, a.config.Source, all); err != nil {
		a.abort(err)
		return nil, err
	}
	return all, nil
}

func (a *attempt[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	streaming := !a.listed
	if streaming && a.cannotStream.Load() {
		return nil, errNoStream
	}
	timeout, asked := requestTimeout, time.Now()
	if a.listed && a.watching {
		timeout = resumeTimeout
	}
	timer := time.AfterFunc(timeout, func() { a.abort(errNoAnswer) })
	upstream, err := a.config.Source.Watch(ctx, options)
	timer.Stop()
	switch {
	case err != nil && streaming:
		return nil, errNoStream
	case err != nil:
		a.lostAt = asked
		a.abort(err)
		return nil, err
	}

	a.watching = true
	if a.listed {
		a.markHealthy()
	}
	events := make(chan watch.Event)
	downstream := watch.NewProxyWatcher(events)
	go a.relay(upstream, events, downstream.StopChan(), streaming)
	return downstream, nil
}
