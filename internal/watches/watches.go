// Package watches decides which informers run: one for each kind that some
// group refers to, at the version that discovery names, for as long as needed.
package watches

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// sweepEvery is how often unused informers are looked for. One that two sweeps
// in a row find unused is stopped.
const sweepEvery = 5 * time.Second

// Options configure Watches.
type Options struct {
	Clients *informer.Clients
	// Events is the handler for member events, less its Kind and Done.
	Events handler.EnqueueEventToChannel
	// PerNamespace runs an informer per kind and namespace, and none cluster-wide.
	PerNamespace bool
	// PlainKstatus judges by kstatus alone, and watches no HealthRules.
	PlainKstatus bool
	// OnCatalog is called when references may have come to mean something else.
	OnCatalog func()
	// OnRules is called when a HealthRule has changed.
	OnRules func()
}

// scope is what one informer covers. The namespace "" stands for all.
type scope struct {
	kind      schema.GroupKind
	namespace string
}

func (s scope) logging(ctx context.Context) context.Context {
	return ctrllog.IntoContext(ctx, ctrllog.FromContext(ctx, "kind", s.kind.String(), "namespace", s.namespace))
}

// Watches is the only source of member state.
type Watches struct {
	options   Options
	discovery *discoverer
	// replan asks Start to bring the running informers in line with what is wanted.
	replan signal

	rules ruleWatch
	// clueUsers has, for each group, the sorts of clue that it needs, by namespace.
	clueUsers resourcemap.Map

	mu    sync.RWMutex // guards both maps, and the lifetime and plan of each watch
	kinds map[scope]*kindWatch
	clues map[scope]*clueWatch
}

// New returns Watches that do nothing until they are started.
func New(options Options) *Watches {
	return &Watches{
		options:   options,
		discovery: newDiscoverer(options.Clients, !options.PerNamespace),
		replan:    newSignal(),
		kinds:     map[scope]*kindWatch{},
		clues:     map[scope]*clueWatch{},
	}
}

// Catalog returns the served kinds, or nil before discovery has answered.
func (w *Watches) Catalog() *kinds.Catalog { return w.discovery.catalog.Load() }

// Look returns a member's state without waiting, and has its kind watched if it
// was not. The member must be in the resource map, or the watch will not last.
func (w *Watches) Look(kind kinds.Kind, key resourcemap.GKNN) member.State {
	at := scope{kind: key.GroupKind}
	if w.options.PerNamespace {
		at.namespace = key.Namespace
	}
	w.mu.RLock()
	watched := w.kinds[at]
	w.mu.RUnlock()
	if watched == nil || watched.namespaced != kind.Namespaced {
		watched = w.want(at, kind)
	}
	return watched.look(kind, key)
}

// want adds a watch, or replaces one whose kind has come back at another scope
// and whose store is thus keyed wrongly.
func (w *Watches) want(at scope, kind kinds.Kind) *kindWatch {
	w.mu.Lock()
	defer w.mu.Unlock()
	if old := w.kinds[at]; old != nil {
		if old.namespaced == kind.Namespaced {
			return old
		}
		old.stop()
	}
	w.kinds[at] = &kindWatch{namespaced: kind.Namespaced}
	w.replan.raise()
	return w.kinds[at]
}

// Start runs discovery and the informers until ctx ends.
func (w *Watches) Start(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		w.discovery.run(ctx, func() {
			w.replan.raise()
			w.options.OnCatalog()
		}, w.replan.raise)
	})
	if !w.options.PlainKstatus {
		running.Go(func() {
			w.rules.run(ctx, w.options.Clients.Rules, func() {
				w.replan.raise()
				w.options.OnRules()
			})
		})
	}
	sweep := time.NewTicker(sweepEvery)
	defer sweep.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-w.replan:
			w.launch(ctx, &running)
		case <-sweep.C:
			w.sweep()
		}
	}
}

// launch starts each informer that is new, or whose plan has changed.
func (w *Watches) launch(ctx context.Context, running *sync.WaitGroup) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for at, watched := range w.kinds {
		kind, served := w.Catalog().Kind(at.kind)
		if !served || kind.Namespaced != watched.namespaced {
			watched.stop()
			delete(w.kinds, at)
			continue
		}
		if next, judge, known := w.planFor(kind); known && next != watched.plan {
			watched.plan = next
			watched.restart(ctx, running, func(ctx context.Context) { w.run(ctx, watched, at, kind, judge) })
		}
	}
	for at, watched := range w.clues {
		if watched.cancel == nil {
			watched.restart(ctx, running, func(ctx context.Context) { w.runClues(ctx, watched, at) })
		}
	}
}

func (w *Watches) sweep() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for at, watched := range w.kinds {
		watched.forgetUnlisted(w.options.Events.Map)
		if watched.retire(w.options.Events.Map.HasKind(at.kind, at.namespace)) {
			delete(w.kinds, at)
		}
	}
	for at, watched := range w.clues {
		if watched.retire(w.clueUsers.HasKind(at.kind, at.namespace)) {
			delete(w.clues, at)
		}
	}
}

// Phases returns the phase of each watched kind: the worst, across namespaces.
func (w *Watches) Phases() map[schema.GroupKind]informer.Phase {
	w.mu.RLock()
	defer w.mu.RUnlock()
	phases := map[schema.GroupKind]informer.Phase{}
	for at, watched := range w.kinds {
		if phase := watched.informer.State().Phase; phases[at.kind] == "" || phases[at.kind] == informer.Ready || phase == informer.Failing {
			phases[at.kind] = phase
		}
	}
	return phases
}
