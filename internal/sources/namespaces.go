package sources

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
)

// namespaces is the informer of one namespace, or of all for "".
type namespaces struct {
	options  *Options
	only     string
	informer informer.Informer[namespace]
}

type namespace struct {
	name     string
	optedOut bool
}

func shrinkNamespace(obj runtime.Object) namespace {
	return namespace{obj.(metav1.Object).GetName(), autogroup.OptsOut(obj.(metav1.Object))}
}

func namespaceSource(clients *informer.Clients) informer.Source {
	return clients.Source(corev1.SchemeGroupVersion.WithResource("namespaces"), "", false)
}

func (namespace) GetNamespace() string { return "" }
func (n namespace) GetName() string    { return n.name }

func (n *namespaces) Run(ctx context.Context) {
	source := namespaceSource(n.options.Clients)
	if get := source.Get; n.only != "" {
		// A Role can allow getting its own namespace, and never watching it.
		source = informer.Source{List: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			found, err := get(ctx, n.only)
			return &metainternal.List{Items: []runtime.Object{found}}, err
		}}
	}
	run(informer.Logging(ctx, "Namespace", n.only), n.options, &n.informer, informer.Config[namespace]{
		Source: source,
		Shrink: shrinkNamespace,
	}, func(old, now *namespace) {
		if cmp.Or(old, now).optedOut || cmp.Or(now, old).optedOut {
			n.options.OnState()
		}
	})
}

// Excluded implements autogroup.Reader. A namespace that cannot be read has not opted out.
func (w *Watches) Excluded(name string) (excluded, known bool) {
	found, _, state := w.namespaces.Get(w.scopeOf(name)).informer.Get(types.NamespacedName{Name: name})
	return found.optedOut, state.Phase != informer.Syncing
}
