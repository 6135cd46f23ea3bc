// Package discovery tracks the kinds that the API server serves.
package discovery

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	clientdiscovery "k8s.io/client-go/discovery"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

const (
	// pollEvery is how often discovery repeats while no event would announce a change.
	pollEvery = 3 * time.Second
	// settleFor is how long discovery repeats after Invalidate, since it can lag behind a CRD change.
	settleFor = 6 * time.Second
	// firstRepeat is the least time between two rounds of discovery.
	firstRepeat      = 100 * time.Millisecond
	discoveryTimeout = 30 * time.Second
)

// Discover asks the server what it serves, and accepts a partial answer. previous may be nil.
func Discover(ctx context.Context, client *clientdiscovery.DiscoveryClient, previous *kinds.Catalog) (*kinds.Catalog, error) {
	ctx, cancel := context.WithTimeout(klog.NewContext(ctx, logr.Discard()), discoveryTimeout)
	defer cancel()
	groups, resources, err := client.ServerGroupsAndResourcesWithContext(ctx)
	failed, partial := clientdiscovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, fmt.Errorf("discovering the served kinds: %w", err)
	}
	return kinds.NewCatalog(groups, resources, slices.Collect(maps.Keys(failed)), previous), nil
}

// Options configure a Watcher.
type Options struct {
	Clients *informer.Clients
	// Poll is for an operator that may not watch CRDs and APIServices.
	Poll bool
	// OnCatalog is called after each new catalog, with the kinds that have changed or gone.
	OnCatalog func(changed []schema.GroupKind)
	// OnCRD is called after each change to a CRD.
	OnCRD func()
}

// Watcher keeps the catalog of served kinds up to date.
type Watcher struct {
	Traits TraitsCache

	options     Options
	catalog     atomic.Pointer[kinds.Catalog]
	invalidated informer.Signal
	crds        informer.Informer[*metav1.ObjectMeta]
	apiServices informer.Informer[*metav1.ObjectMeta]
}

// New returns a Watcher that has no catalog until it is started.
func New(options Options) *Watcher {
	return &Watcher{options: options, invalidated: informer.NewSignal()}
}

// Catalog returns the served kinds, or nil before discovery has answered.
func (w *Watcher) Catalog() *kinds.Catalog { return w.catalog.Load() }

// Invalidate says that the catalog may be out of date.
func (w *Watcher) Invalidate() { w.invalidated.Raise() }

// Definition identifies the version of a kind's CRD. It is zero if there is no CRD, or it cannot be read.
type Definition struct {
	uid        types.UID
	generation int64
}

// Definition returns a kind's Definition, and false while CRDs are still being listed.
func (w *Watcher) Definition(kind kinds.Kind) (Definition, bool) {
	if w.options.Poll || !apigroup.MayBeCustom(kind.Group) {
		return Definition{}, true
	}
	crd, found, state := w.getCRD(kind.Resource.GroupResource())
	if !found {
		return Definition{}, state.Phase != informer.Syncing
	}
	return Definition{uid: crd.UID, generation: crd.Generation}, true
}

// MayBeDefined reports whether a resource that the catalog lacks might still have a CRD.
func (w *Watcher) MayBeDefined(resource schema.GroupResource) bool {
	_, found, state := w.getCRD(resource)
	if w.options.Poll || apierrors.IsForbidden(state.Err) {
		return false
	}
	return found || !state.Fresh()
}

// IsUndefined reports whether a resource is known to have no CRD, and not only to be missing from discovery.
func (w *Watcher) IsUndefined(resource schema.GroupResource) bool {
	_, found, state := w.getCRD(resource)
	return !w.options.Poll && state.Fresh() && !found
}

func (w *Watcher) getCRD(resource schema.GroupResource) (crd *metav1.ObjectMeta, found bool, state informer.State) {
	return w.crds.Get(types.NamespacedName{Name: resource.String()})
}

// Start runs until ctx ends.
func (w *Watcher) Start(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	if !w.options.Poll {
		running.Go(func() { w.watch(ctx, &w.crds, crdResource(), w.options.OnCRD) })
		apiServices := schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
		running.Go(func() { w.watch(ctx, &w.apiServices, apiServices, func() {}) })
	}

	var invalidatedAt time.Time
	for ctx.Err() == nil {
		complete := w.refresh(ctx)
		var repeat <-chan time.Time
		switch since := time.Since(invalidatedAt); {
		case since < settleFor:
			repeat = time.After(min(max(2*since, firstRepeat), pollEvery))
		case !complete || !w.seesChanges():
			repeat = time.After(pollEvery)
		}
		select {
		case <-ctx.Done():
		case <-repeat:
		case <-w.invalidated:
			invalidatedAt = time.Now()
			time.Sleep(firstRepeat) // Batch a burst of CRD changes into one round.
		}
	}
	return nil
}

// seesChanges reports whether an event would announce a change to a CRD or an APIService.
func (w *Watcher) seesChanges() bool {
	return w.crds.State().Phase == informer.Ready && w.apiServices.State().Phase == informer.Ready
}

// refresh runs discovery once, and reports whether every API answered.
func (w *Watcher) refresh(ctx context.Context) bool {
	previous := w.catalog.Load()
	catalog, err := Discover(ctx, w.options.Clients.Discovery, previous)
	if err != nil {
		ctrllog.FromContext(ctx).V(1).Info("Discovery failed; retrying", "cause", err.Error())
		return false
	}
	if !catalog.Equal(previous) {
		w.catalog.Store(catalog)
		w.options.OnCatalog(catalog.Changed(previous))
	}
	return !catalog.Partial()
}

// watch invalidates the catalog, and then calls onChange, at each change to a resource.
func (w *Watcher) watch(
	ctx context.Context, into *informer.Informer[*metav1.ObjectMeta], resource schema.GroupVersionResource, onChange func(),
) {
	changed := func() {
		w.Invalidate()
		onChange()
	}
	into.Run(informer.WithLogger(ctx, resource.Resource, ""), informer.Config[*metav1.ObjectMeta]{
		Source:    w.options.Clients.Source(resource, "", false),
		Transform: informer.IdentityOnly,
		Handler:   informer.OnChange(changed),
		OnState:   changed,
	})
}
