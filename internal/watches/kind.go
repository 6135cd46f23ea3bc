package watches

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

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
}

// kindWatch is the informer of one kind.
type kindWatch struct {
	lifetime
	plan       plan
	namespaced bool
	informer   informer.Informer[member.Record]
}

func (k *kindWatch) look(kind kinds.Kind, key resourcemap.GKNN) member.State {
	record, found, state := k.informer.Get(types.NamespacedName{Namespace: key.Namespace, Name: key.Name})
	switch {
	case state.Phase != informer.Ready:
		return member.Unwatched(kind.Resource.GroupResource(), state)
	case !found:
		return member.Absent(key)
	default:
		return record.State()
	}
}

// run feeds a kind's events into the pipeline until ctx ends.
func (w *Watches) run(ctx context.Context, watched *kindWatch, at scope, p plan) {
	events := w.options.Events
	events.Kind, events.Done = at.kind, ctx.Done()

	source := w.options.Clients.Objects(p.kind.Resource, at.namespace)
	switch {
	case health.Statusless(at.kind):
		source = w.options.Clients.Metadata(p.kind.Resource, at.namespace)
	case p.kind.Resource.GroupResource() == crdResource().GroupResource():
		source.PageSize = informer.LargePage
	}
	ctx = ctrllog.IntoContext(ctx, ctrllog.FromContext(ctx, "kind", at.kind.String(), "namespace", at.namespace))
	watched.informer.Run(ctx, informer.Config[member.Record]{
		Source:  source,
		Shrink:  shrink,
		Handler: events,
		OnState: func() { events.WakeKind(at.namespace) },
		OnError: func(err error) {
			if apierrors.IsNotFound(err) {
				w.discovery.hint.raise()
			}
		},
	})
}

func shrink(obj runtime.Object) member.Record {
	if whole, ok := obj.(*unstructured.Unstructured); ok {
		return member.NewRecord(whole, member.Seen(whole, health.Kstatus(whole)))
	}
	partial := obj.(metav1.Object)
	return member.NewRecord(partial, member.Seen(partial, health.OfMetadata(partial)))
}
