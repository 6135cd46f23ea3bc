// Package discovery keeps up with the kinds that the API server serves.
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

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
)

const (
	// pollEvery is how often discovery repeats while no event would announce a change.
	pollEvery = 3 * time.Second
	// settleFor is how long discovery repeats after a hint, since it can lag behind one.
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
	// OnCatalog is called after each new catalog, with the kinds that are no longer as they were.
	OnCatalog func(changed []schema.GroupKind)
	// OnCRD is called after each change to a CRD.
	OnCRD func()
}

// Watcher keeps the catalog of served kinds up to date.
type Watcher struct {
	Traits TraitsCache

	options     Options
	catalog     atomic.Pointer[kinds.Catalog]
	hint        informer.Signal
	crds        informer.Informer[*metav1.ObjectMeta]
	apiServices informer.Informer[*metav1.ObjectMeta]
}

// New returns a Watcher that has no catalog until it is started.
func New(options Options) *Watcher { return &Watcher{options: options, hint: informer.NewSignal()} }

// Catalog returns the served kinds, or nil before discovery has answered.
func (d *Watcher) Catalog() *kinds.Catalog { return d.catalog.Load() }

// Hint says that the catalog may be out of date.
func (d *Watcher) Hint() { d.hint.Raise() }

// Definition changes whenever a kind's CRD does. It is zero if none can be seen.
type Definition struct {
	uid        types.UID
	generation int64
}

// Definition returns false while CRDs are being listed.
func (d *Watcher) Definition(kind kinds.Kind) (Definition, bool) {
	if d.options.Poll || !apigroup.MayBeCustom(kind.Group) {
		return Definition{}, true
	}
	crd, found, state := d.crds.Get(types.NamespacedName{Name: kind.Resource.GroupResource().String()})
	if !found {
		return Definition{}, state.Phase != informer.Syncing
	}
	return Definition{uid: crd.UID, generation: crd.Generation}, true
}

// MayBeDefined reports whether a resource that the catalog lacks may have a CRD all the same.
func (d *Watcher) MayBeDefined(resource schema.GroupResource) bool {
	_, found, state := d.crds.Get(types.NamespacedName{Name: resource.String()})
	return !d.options.Poll && !apierrors.IsForbidden(state.Err) && (found || !state.Fresh())
}

// Start runs until ctx ends.
func (d *Watcher) Start(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	if !d.options.Poll {
		running.Go(func() { d.watch(ctx, &d.crds, crdResource(), d.options.OnCRD) })
		running.Go(func() {
			d.watch(ctx, &d.apiServices, schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}, func() {})
		})
	}

	var lastHint time.Time
	for ctx.Err() == nil {
		complete := d.refresh(ctx)
		var repeat <-chan time.Time
		switch since := time.Since(lastHint); {
		case since < settleFor:
			repeat = time.After(min(max(2*since, firstRepeat), pollEvery))
		case !complete || d.crds.State().Phase != informer.Ready || d.apiServices.State().Phase != informer.Ready:
			repeat = time.After(pollEvery)
		}
		select {
		case <-ctx.Done():
		case <-repeat:
		case <-d.hint:
			lastHint = time.Now()
			time.Sleep(firstRepeat) // Gathers a burst of CRDs into one round.
		}
	}
	return nil
}

// refresh reports whether every API answered.
func (d *Watcher) refresh(ctx context.Context) bool {
	previous := d.catalog.Load()
	catalog, err := Discover(ctx, d.options.Clients.Discovery, previous)
	if err != nil {
		ctrllog.FromContext(ctx).V(1).Info("Discovery failed; retrying", "cause", err.Error())
		return false
	}
	if !catalog.Equal(previous) {
		d.catalog.Store(catalog)
		d.options.OnCatalog(catalog.Changed(previous))
	}
	return !catalog.Partial()
}

func (d *Watcher) watch(ctx context.Context, into *informer.Informer[*metav1.ObjectMeta], resource schema.GroupVersionResource, then func()) {
	changed := func() {
		d.Hint()
		then()
	}
	into.Run(informer.Logging(ctx, resource.Resource, ""), informer.Config[*metav1.ObjectMeta]{
		Source:  d.options.Clients.Source(resource, "", false),
		Shrink:  informer.Identity,
		Handler: informer.OnChange(changed),
		OnState: changed,
	})
}
