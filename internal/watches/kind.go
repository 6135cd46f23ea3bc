package watches

import (
	"cmp"
	"context"
	"errors"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// kindWatch watches one kind, by one plan after another.
type kindWatch struct {
	options  *Options
	at       scope
	replan   informer.Signal
	removals Removals

	mu sync.RWMutex // guards the fields below
	// serving answers lookups. successor has a newer plan, and takes over once its
	// listing has ended, so that a new plan leaves no gap. Either may be nil.
	serving, successor *planned
	// unplanned is why there is neither.
	unplanned error
}

// planned is an informer with the plan that it follows.
type planned struct {
	plan     Plan
	informer informer.Informer[Record]
	stop     context.CancelFunc
}

func (p *planned) end() {
	if p != nil {
		p.stop()
	}
}

func (k *kindWatch) look(kind kinds.Kind, key resourcemap.GKNN) member.State {
	k.mu.RLock()
	defer k.mu.RUnlock()
	resource := kind.Resource.GroupResource()
	switch {
	case k.serving == nil && k.unplanned != nil:
		return member.Unseen(v1alpha1.Unknown, v1alpha1.ReasonSyncing, k.unplanned.Error())
	// A kind that has come back at another scope is keyed in another way.
	case k.serving == nil || k.serving.plan.Kind.Namespaced != kind.Namespaced:
		return member.Listing(resource)
	}
	switch record, found, watch := k.serving.informer.Get(types.NamespacedName{Namespace: key.Namespace, Name: key.Name}); {
	case watch.Phase == informer.Failing && k.successor == nil:
		return member.Unwatched(resource, watch.Err)
	case watch.Phase != informer.Ready:
		return member.Listing(resource)
	case found:
		return record.State()
	default:
		return k.removals.Absent(key)
	}
}

func (k *kindWatch) phase() informer.Phase {
	k.mu.RLock()
	defer k.mu.RUnlock()
	if k.serving == nil {
		return informer.Syncing
	}
	return k.serving.informer.State().Phase
}

// Run feeds the kind's events into the pipeline until ctx ends.
func (k *kindWatch) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for ctx.Err() == nil {
		plan, err := k.options.Plan(k.at.kind)
		own, stop := context.WithCancel(ctx)
		if next := (&planned{plan: plan, stop: stop}); k.adopt(next, err) {
			running.Go(func() { k.run(own, next) })
		} else {
			stop()
		}
		select {
		case <-ctx.Done():
		case <-k.replan:
		}
	}
}

// adopt makes next the successor, and reports that, if its plan is new.
func (k *kindWatch) adopt(next *planned, unplanned error) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.unplanned = unplanned
	switch {
	case errors.Is(unplanned, errNotServed):
		k.serving.end()
		k.successor.end()
		k.serving, k.successor = nil, nil
		return false
	case unplanned != nil, cmp.Or(k.successor, k.serving) != nil && cmp.Or(k.successor, k.serving).plan.equal(next.plan):
		return false
	default:
		k.successor.end()
		k.successor = next
		return true
	}
}

func (k *kindWatch) promote(p *planned) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.successor == p && p.informer.State().Phase != informer.Syncing {
		k.serving.end()
		k.serving, k.successor = p, nil
	}
}

func (k *kindWatch) run(ctx context.Context, p *planned) {
	events := k.options.Events
	events.Kind, events.Done = k.at.kind, ctx.Done()
	config := k.options.Config(p.plan, k.at.namespace)
	config.Handler = k.removals.Handler(events)
	config.OnState = func() {
		k.promote(p)
		events.WakeKind(k.at.namespace)
	}
	config.OnError = func(err error) {
		if apierrors.IsNotFound(err) {
			k.options.OnNotFound()
		}
	}
	p.informer.Run(informer.Logging(ctx, k.at.kind.String(), k.at.namespace), config)
}
