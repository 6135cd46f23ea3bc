package watches

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// plan is all that a kind's records depend on besides the objects. Records hold
// verdicts and not objects, so a new plan means listing the kind again.
type plan struct {
	kind kinds.Kind
	rule health.Source
	// crd and crdGeneration stand for the traits, which only the whole CRD shows.
	crd           types.UID
	crdGeneration int64
}

// planFor returns false while something that a verdict depends on is still unknown.
func (w *Watches) planFor(kind kinds.Kind) (plan, health.Judge, bool) {
	p, judge := plan{kind: kind}, health.Judge{Plain: w.options.PlainKstatus}
	if judge.Plain {
		return p, judge, true
	}
	rules := w.rules.compiled.Load()
	if rules == nil {
		return p, judge, false
	}
	if judge.Rule = rules.For(kind.GroupKind); judge.Rule != nil {
		p.rule = judge.Rule.Source
	}
	if kind.MayBeCustom() && w.discovery.clusterWide {
		crd, found, state := w.discovery.crds.Get(types.NamespacedName{Name: kind.Resource.GroupResource().String()})
		if found {
			p.crd, p.crdGeneration = crd.UID, crd.Generation
		}
		return p, judge, state.Phase != informer.Syncing
	}
	return p, judge, true
}

// kindWatch is the informer of one kind.
type kindWatch struct {
	lifetime
	plan       plan
	namespaced bool
	informer   informer.Informer[member.Record]

	mu sync.Mutex // guards deleted
	// deleted has the listed Jobs that were seen to go, each with its expiry if it went by its TTL.
	deleted map[resourcemap.GKNN]time.Time
}

func (k *kindWatch) look(kind kinds.Kind, key resourcemap.GKNN) member.State {
	record, found, watch := k.informer.Get(types.NamespacedName{Namespace: key.Namespace, Name: key.Name})
	switch {
	case watch.Phase != informer.Ready:
		return member.Unwatched(kind.Resource.GroupResource(), watch)
	case found:
		return record.State()
	}
	// A deletion is noted just after the store has it. A pass between the two is followed by another.
	state := member.Absent(key)
	k.mu.Lock()
	defer k.mu.Unlock()
	state.Expires, state.Deleted = k.deleted[key]
	return state
}

// noteDeleted remembers how a Job went. With a TTL of zero it may complete and
// go between two passes, and its groups would never know.
func (k *kindWatch) noteDeleted(key resourcemap.GKNN, expires time.Time) {
	if !health.Expired(expires, time.Now()) {
		expires = time.Time{}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.deleted == nil {
		k.deleted = map[resourcemap.GKNN]time.Time{}
	}
	k.deleted[key] = expires
}

func (k *kindWatch) forgetUnlisted(members *resourcemap.Map) {
	k.mu.Lock()
	defer k.mu.Unlock()
	maps.DeleteFunc(k.deleted, func(key resourcemap.GKNN, _ time.Time) bool { return len(members.Groups(key)) == 0 })
}

// jobEvents notes each deletion before it is announced.
type jobEvents struct {
	handler.EnqueueEventToChannel
	watched *kindWatch
}

func (e jobEvents) OnDelete(obj any) {
	job := informer.Last[member.Record](obj)
	e.watched.noteDeleted(resourcemap.GKNN{GroupKind: e.Kind, Namespace: job.GetNamespace(), Name: job.GetName()}, job.State().Expires)
	e.EnqueueEventToChannel.OnDelete(obj)
}

// run feeds a kind's events into the pipeline until ctx ends.
func (w *Watches) run(ctx context.Context, watched *kindWatch, at scope, kind kinds.Kind, judge health.Judge) {
	events := w.options.Events
	events.Kind, events.Done = at.kind, ctx.Done()
	var prepared atomic.Pointer[health.Judge]
	config := informer.Config[member.Record]{
		Source: w.options.Clients.Source(kind.Resource, at.namespace, judge.NeedsWhole(at.kind)),
		Prepare: func(ctx context.Context) (err error) {
			j := judge
			if !j.Plain {
				j.Traits, err = kind.Traits(ctx, w.options.Clients.Dynamic)
			}
			prepared.Store(&j)
			return err
		},
		Shrink:  func(obj runtime.Object) member.Record { return member.Shrink(obj, *prepared.Load()) },
		Handler: events,
		OnState: func() { events.WakeKind(at.namespace) },
		OnError: func(err error) {
			if apierrors.IsNotFound(err) {
				w.discovery.hint.raise()
			}
		},
	}
	if at.kind == (schema.GroupKind{Group: "batch", Kind: "Job"}) {
		config.Handler = jobEvents{events, watched}
	}
	watched.informer.Run(at.logging(ctx), config)
}
