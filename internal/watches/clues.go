package watches

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// clueWatch is the informer of one sort of clue in one namespace.
type clueWatch struct {
	lifetime
	informer informer.Informer[cause.Clue]

	mu sync.Mutex // guards index
	// index has the clues by what they are about. It is nil after a change.
	index map[types.UID][]cause.Clue
}

func (c *clueWatch) about(uid types.UID) []cause.Clue {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.index == nil {
		c.index = map[types.UID][]cause.Clue{}
		for _, clue := range c.informer.List() {
			if clue.About != "" {
				c.index[clue.About] = append(c.index[clue.About], clue)
			}
		}
	}
	return c.index[uid]
}

// Explain gives the deepest cause to each member that may have one. Pods,
// ReplicaSets and Events are watched where the search reads them, and no longer
// where it does not. If they cannot be read, the plain explanation stands.
func (w *Watches) Explain(group types.NamespacedName, members []member.Member) {
	var needs []resourcemap.GKNN
	watches := map[scope]*clueWatch{}
	// need registers the group before the first read, so that no event falls between the two.
	need := func(at scope) *clueWatch {
		if watches[at] == nil {
			needs = append(needs, resourcemap.GKNN{GroupKind: at.kind, Namespace: at.namespace})
			w.clueUsers.Set(group, needs)
			watches[at] = w.wantClues(at)
		}
		return watches[at]
	}
	for i := range members {
		m := &members[i]
		if m.Subject.Kind == "" {
			continue
		}
		found := m.Subject.Explain(func(sort cause.Sort, about types.UID) []cause.Clue {
			watched := need(scope{kind: schema.GroupKind{Kind: string(sort)}, namespace: m.Key.Namespace})
			if phase := watched.informer.State().Phase; phase != informer.Ready {
				m.CausePending = m.CausePending || phase == informer.Syncing
				return nil
			}
			return watched.about(about)
		})
		if !m.CausePending {
			m.Explain(found)
		}
	}
	w.clueUsers.Set(group, needs)
}

func (w *Watches) wantClues(at scope) *clueWatch {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.clues[at] == nil {
		w.clues[at] = &clueWatch{}
		w.replan.raise()
	}
	return w.clues[at]
}

// runClues wakes the groups that need a sort of clue whenever one changes, until ctx ends.
func (w *Watches) runClues(ctx context.Context, watched *clueWatch, at scope) {
	events := handler.EnqueueEventToChannel{Kind: at.kind, Map: &w.clueUsers, Channel: w.options.Events.Channel, Done: ctx.Done()}
	wake := func() {
		watched.mu.Lock()
		watched.index = nil
		watched.mu.Unlock()
		events.WakeKind(at.namespace)
	}
	changed := func(old, clue cause.Clue) {
		if old != clue && (old.About != "" || clue.About != "") {
			wake()
		}
	}
	watched.informer.Run(at.logging(ctx), informer.Config[cause.Clue]{
		Source:  w.clueSource(at),
		Shrink:  cause.Shrink,
		OnState: wake,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { changed(cause.Clue{}, obj.(cause.Clue)) },
			UpdateFunc: func(old, obj any) { changed(old.(cause.Clue), obj.(cause.Clue)) },
			DeleteFunc: func(obj any) { changed(informer.Last[cause.Clue](obj), cause.Clue{}) },
		},
	})
}

func (w *Watches) clueSource(at scope) informer.Source {
	switch clients := w.options.Clients; cause.Sort(at.kind.Kind) {
	case cause.Pods:
		return informer.Typed(clients.Core, "pods", at.namespace, fields.Everything())
	case cause.ReplicaSets:
		return informer.Typed(clients.Apps, "replicasets", at.namespace, fields.Everything())
	default:
		return informer.Typed(clients.Core, "events", at.namespace, fields.OneTermEqualSelector("type", corev1.EventTypeWarning))
	}
}
