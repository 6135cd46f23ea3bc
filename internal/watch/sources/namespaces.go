package sources

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

type namespace struct {
	name string
	autogroup.Namespace
}

func newNamespace(obj runtime.Object) namespace {
	object := obj.(metav1.Object)
	consent := member.Consent{AllowsGroupsFrom: member.ConsentOf(object).AllowsGroupsFrom} // Only this opens a whole namespace.
	return namespace{object.GetName(), autogroup.Namespace{OptedOut: inventory.OptsOut(object), Consent: consent}}
}

func (namespace) GetNamespace() string { return "" }
func (n namespace) GetName() string    { return n.name }

func (w *Watches) watchNamespaces(ctx context.Context) {
	source := w.options.Clients.NamespaceSource()
	if w.options.Scopes[0] != metav1.NamespaceAll {
		// A Role can allow getting its own namespace, but not watching it.
		source = source.GetEach(w.options.Scopes, &sync.Map{})
	}
	wakeAll := func() { w.options.OnState(metav1.NamespaceAll) }
	config := withHandlers(informer.Config[namespace]{Source: source, Transform: newNamespace}, wakeAll, func(old, now namespace) {
		if old.Namespace != now.Namespace {
			wakeAll()
		}
	})
	w.namespaces.Run(informer.WithLogger(ctx, "Namespace", ""), config)
}

// Namespace implements autogroup.Reader.
func (w *Watches) Namespace(name string) (_ autogroup.Namespace, known bool) {
	found, _, state := w.namespaces.Get(types.NamespacedName{Name: name})
	return found.Namespace, state.Phase != informer.Syncing
}
