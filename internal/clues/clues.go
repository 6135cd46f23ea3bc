// Package clues watches the Pods, Events and other objects that explain members:
// each kind only in the namespaces where a search reads it, and only while it does.
package clues

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Watches is the only source of clues.
type Watches struct {
	sources Sources
	events  handler.EnqueueEventToChannel
	pool    *informer.Pool[scope, *indexed]
}

type scope struct {
	kind      schema.GroupKind
	namespace string
}

// New returns Watches that do nothing until they are started. The map of events
// says who is woken by what, in the terms of Interest.
func New(sources Sources, events handler.EnqueueEventToChannel) *Watches {
	w := &Watches{sources: sources, events: events}
	w.pool = informer.NewPool(
		func(at scope) *indexed { return &indexed{watches: w, at: at} },
		func(at scope, _ *indexed) bool { return events.Map.HasKind(at.kind, at.namespace) })
	return w
}

// Start runs the informers until ctx ends.
func (w *Watches) Start(ctx context.Context) error { return w.pool.Start(ctx) }

// Interest is what a group must have in the map before it calls Find with the same arguments.
func Interest(kind schema.GroupKind, namespace string, key cause.Key) resourcemap.GKNN {
	return resourcemap.GKNN{GroupKind: kind, Namespace: namespace, Name: string(key)}
}

// Find implements cause.Finder, and has the kind watched if it was not.
func (w *Watches) Find(kind schema.GroupKind, namespace string, key cause.Key) ([]*cause.Clue, cause.Sight) {
	watched := w.pool.Get(scope{kind, namespace})
	switch state := watched.informer.State(); {
	case apierrors.IsForbidden(state.Err) || apierrors.IsNotFound(state.Err):
		return nil, cause.Hidden
	case !state.Fresh():
		return nil, cause.Pending
	}
	watched.mu.RLock()
	defer watched.mu.RUnlock()
	return watched.index.Find(key), cause.Seen
}

// State says why clues are not Seen. Like Find, it has the kind watched.
func (w *Watches) State(kind schema.GroupKind, namespace string) informer.State {
	return w.pool.Get(scope{kind, namespace}).informer.State()
}

// indexed is the informer of one kind of clue in one namespace.
type indexed struct {
	watches  *Watches
	at       scope
	informer informer.Informer[*cause.Clue]

	mu    sync.RWMutex // guards index
	index cause.Index
}

// Run keeps the index up to date, and wakes those who have read what changes.
func (c *indexed) Run(ctx context.Context) {
	events := c.watches.events
	events.Kind, events.Done = c.at.kind, ctx.Done()
	wakeAll := func() { events.WakeKind(c.at.namespace) }
	replace := func(old, clue *cause.Clue) {
		c.mu.Lock()
		changed := c.index.Replace(old, clue)
		c.mu.Unlock()
		// After a listing all are woken at once.
		if c.informer.State().Fresh() {
			for _, key := range changed {
				events.Wake(c.at.namespace, string(key))
			}
		}
	}
	c.informer.Run(informer.Logging(ctx, c.at.kind.String(), c.at.namespace), informer.Config[*cause.Clue]{
		Source:        c.watches.sources(c.at.kind, c.at.namespace),
		Shrink:        shrink,
		OnState:       wakeAll,
		OnResume:      wakeAll,
		AnnounceFirst: true,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { replace(nil, obj.(*cause.Clue)) },
			UpdateFunc: func(old, obj any) { replace(old.(*cause.Clue), obj.(*cause.Clue)) },
			DeleteFunc: func(obj any) { replace(informer.Last[*cause.Clue](obj), nil) },
		},
	})
}
