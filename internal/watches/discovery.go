package watches

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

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

// signal wakes a goroutine. Signals that come while it is busy become one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// discoverer keeps the catalog of served kinds up to date.
type discoverer struct {
	clients *informer.Clients
	// clusterWide is whether CRDs and APIServices may be watched.
	clusterWide bool

	catalog     atomic.Pointer[kinds.Catalog]
	hint        signal
	crds        informer.Informer[*metav1.ObjectMeta]
	apiServices informer.Informer[*metav1.ObjectMeta]
}

// newDiscoverer returns one that polls if it is not clusterWide.
func newDiscoverer(clients *informer.Clients, clusterWide bool) *discoverer {
	return &discoverer{clients: clients, clusterWide: clusterWide, hint: newSignal()}
}

// run calls changed after each new catalog, and hinted after each change to a
// CRD or an APIService, until ctx ends.
func (d *discoverer) run(ctx context.Context, changed, hinted func()) {
	var running sync.WaitGroup
	defer running.Wait()
	if d.clusterWide {
		running.Go(func() { d.watch(ctx, &d.crds, kinds.CRDResource(), hinted) })
		running.Go(func() {
			d.watch(ctx, &d.apiServices, schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}, hinted)
		})
	}

	var lastHint time.Time
	for ctx.Err() == nil {
		complete := d.refresh(ctx, changed)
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
}

// refresh reports whether every API answered.
func (d *discoverer) refresh(ctx context.Context, changed func()) bool {
	limited, cancel := context.WithTimeout(klog.NewContext(ctx, logr.Discard()), discoveryTimeout)
	defer cancel()
	previous := d.catalog.Load()
	catalog, err := kinds.Discover(limited, d.clients.Discovery, previous)
	if err != nil {
		ctrllog.FromContext(ctx).V(1).Info("Discovery failed; retrying", "cause", err.Error())
		return false
	}
	if !catalog.Equal(previous) {
		d.catalog.Store(catalog)
		changed()
	}
	return !catalog.Partial()
}

func (d *discoverer) watch(ctx context.Context, into *informer.Informer[*metav1.ObjectMeta], resource schema.GroupVersionResource, hinted func()) {
	changed := func() {
		d.hint.raise()
		hinted()
	}
	into.Run(ctrllog.IntoContext(ctx, ctrllog.FromContext(ctx, "kind", resource.Resource)), informer.Config[*metav1.ObjectMeta]{
		Source:  d.clients.Source(resource, "", false),
		Shrink:  informer.Identity,
		Handler: informer.OnChange(changed),
		OnState: changed,
	})
}
