package lease

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

const (
	// setLabel is on the leases of shards that divide the same groups.
	setLabel = "rgstatus.dev/shard-set"
	// releaseGrace is how long a shard that has stopped cleanly still counts, so that its standby can take over.
	releaseGrace = 2 * time.Second
	// gatherFor is how long a shard that finds itself alone waits for those that were started with it.
	gatherFor  = 2 * time.Second
	countEvery = 250 * time.Millisecond
)

var errNotCounted = errors.New("the shards have not been counted yet")

// peers watches a replica's own lease, and those of the other shards. The shards
// are those whose leases are held, so there is no count to configure or to disagree on.
type peers struct {
	source informer.Source
	own    string
	// ordinal is negative if there are no shards.
	ordinal int
	// released is called when the replica's own lease is free, and changed when its share is another.
	released, changed func()
	informer          informer.Informer[held]
	share             atomic.Pointer[Share]

	mu sync.Mutex // guards expiry
	// expiry is by our own clock, as in an election.
	expiry map[int]time.Time
}

// held is what is kept of a lease.
type held struct {
	name, version, holder string
	renewed               time.Time
}

func (held) GetNamespace() string { return "" }
func (h held) GetName() string    { return h.name }

func (p *peers) run(ctx context.Context) {
	var counting sync.WaitGroup
	defer counting.Wait()
	if p.ordinal >= 0 {
		counting.Go(func() { p.count(ctx) })
	}
	p.informer.Run(informer.Logging(ctx, "Lease", ""), informer.Config[held]{
		Source: p.source,
		Shrink: func(obj runtime.Object) held {
			lease := obj.(*unstructured.Unstructured)
			spec := node.Node(lease.Object).Child("spec")
			return held{lease.GetName(), lease.GetResourceVersion(), spec.Text("holderIdentity"), spec.Time("renewTime")}
		},
		AnnounceFirst: true,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { p.notice(held{}, obj.(held)) },
			UpdateFunc: func(old, obj any) { p.notice(old.(held), obj.(held)) },
		},
		OnState:  p.resume,
		OnResume: p.resume,
	})
}

func (p *peers) notice(old, now held) {
	// A shard that has crashed for good leaves its name in its lease. If its clock is only wrong, its next renewal counts.
	abandoned := old.name == "" && time.Since(now.renewed) > 2*leaseDuration
	if old.version == now.version || abandoned || old.holder == "" && now.holder == "" {
		return
	}
	lasts := leaseDuration
	if now.holder == "" {
		lasts = releaseGrace
		if now.name == p.own {
			p.released()
		}
	}
	if ordinal, err := ParseOrdinal(now.name); err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.expiry[ordinal] = time.Now().Add(lasts)
	}
}

// resume gives each shard its time again, since an outage has kept them all from renewing.
func (p *peers) resume() {
	p.mu.Lock()
	for ordinal, expiry := range p.expiry {
		p.expiry[ordinal] = instant.Latest(expiry, time.Now().Add(renewDeadline))
	}
	p.mu.Unlock()
	p.changed()
}

func (p *peers) count(ctx context.Context) {
	started := time.Now()
	wait.UntilWithContext(ctx, func(context.Context) {
		if !p.informer.State().Fresh() {
			return
		}
		p.mu.Lock()
		maps.DeleteFunc(p.expiry, func(ordinal int, expiry time.Time) bool { return ordinal == p.ordinal || time.Now().After(expiry) })
		share := Share{Own: p.ordinal, Live: append(slices.Collect(maps.Keys(p.expiry)), p.ordinal)}
		p.mu.Unlock()
		slices.Sort(share.Live)
		if old := p.share.Load(); old == nil && (!share.Whole() || time.Since(started) > gatherFor) || old != nil && !old.Equal(share) {
			p.share.Store(&share)
			ctrllog.FromContext(ctx).Info("Sharing the namespaces", "shard", share.Own, "shards", share.Live)
			p.changed()
		}
	}, countEvery)
}

// ParseOrdinal reads a number, or a name that ends in one as a StatefulSet's Pod's does.
func ParseOrdinal(name string) (int, error) {
	ordinal, err := strconv.ParseUint(name[strings.LastIndex(name, "-")+1:], 10, 16)
	if err != nil || strings.HasPrefix(name, "-") {
		return 0, errors.New("use a number, or the name of a StatefulSet's Pod")
	}
	return int(ordinal), nil
}
