// Package watches decides which members' informers run: one for each kind that
// some group refers to, at the version that discovery names, for as long as needed.
package watches

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Options configure Watches.
type Options struct {
	// Plan says how to watch a kind, or why that is not known yet. See Replan.
	Plan func(schema.GroupKind) (Plan, error)
	// Config sets up an informer for a plan, in a namespace or in all for "".
	Config func(plan Plan, namespace string) informer.Config[Record]
	// Events is the handler for member events, less its Kind and Done.
	Events handler.EnqueueEventToChannel
	// PerNamespace runs an informer per kind and namespace, and none cluster-wide.
	PerNamespace bool
	// OnNotFound is called when the server denies serving a kind.
	OnNotFound func()
}

// scope is what one informer covers. The namespace "" stands for all.
type scope struct {
	kind      schema.GroupKind
	namespace string
}

// Watches is the only source of member state.
type Watches struct {
	options Options
	pool    *informer.Pool[scope, *kindWatch]
}

// New returns Watches that do nothing until they are started.
func New(options Options) *Watches {
	w := &Watches{options: options}
	w.pool = informer.NewPool(
		func(at scope) *kindWatch {
			return &kindWatch{options: &w.options, at: at, replan: informer.NewSignal()}
		},
		func(at scope, watched *kindWatch) bool {
			watched.removals.forgetUnlisted(options.Events.Map)
			return options.Events.Map.HasKind(at.kind, at.namespace)
		})
	return w
}

// Start runs the informers until ctx ends.
func (w *Watches) Start(ctx context.Context) error { return w.pool.Start(ctx) }

// Look returns a member's state without waiting, and has its kind watched if it
// was not. The member must be in the resource map, or the watch will not last.
func (w *Watches) Look(kind kinds.Kind, key resourcemap.GKNN) member.State {
	at := scope{kind: key.GroupKind}
	if w.options.PerNamespace {
		at.namespace = key.Namespace
	}
	return w.pool.Get(at).look(kind, key)
}

// Replan must be called whenever Options.Plan may answer differently.
func (w *Watches) Replan() {
	for _, watched := range w.pool.All() {
		watched.replan.Raise()
	}
}

// Phases returns the phase of each watched kind: the worst, across namespaces.
func (w *Watches) Phases() map[schema.GroupKind]informer.Phase {
	phases := map[schema.GroupKind]informer.Phase{}
	for _, watched := range w.pool.All() {
		kind := watched.at.kind
		if phase := watched.phase(); phases[kind] == "" || phases[kind] == informer.Ready || phase == informer.Failing {
			phases[kind] = phase
		}
	}
	return phases
}
