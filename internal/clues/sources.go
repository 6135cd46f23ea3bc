package clues

import (
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
)

// Sources says where a kind of clue comes from. The namespace "" is for a cluster-scoped kind.
type Sources func(kind schema.GroupKind, namespace string) informer.Source

// From reads clues from an API server, whose kinds catalog returns.
func From(clients *informer.Clients, catalog func() *kinds.Catalog) Sources {
	return func(kind schema.GroupKind, namespace string) informer.Source {
		switch kind.String() {
		case cause.PodKind:
			return informer.Typed(clients.Core, "pods", namespace, fields.Everything())
		case cause.WarningKind:
			return informer.Typed(clients.Core, "events", namespace, fields.OneTermEqualSelector("type", corev1.EventTypeWarning))
		case cause.WaitingClaimKind:
			return informer.Typed(clients.Core, "events", namespace, fields.OneTermEqualSelector("reason", cause.WaitingClaimKind))
		}
		// An owner's kind may come, go or change its version while it is watched.
		return informer.Lazy(func() (informer.Source, error) {
			served, known := catalog().Kind(kind)
			if !known || !served.Watchable || served.Namespaced != (namespace != "") {
				return informer.Source{}, apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, "")
			}
			if lean, known := clients.Lean(served.Resource, namespace); known {
				return lean, nil
			}
			return clients.Source(served.Resource, namespace, cause.NeedsWhole(kind)), nil
		})
	}
}

func shrink(obj runtime.Object) *cause.Clue {
	if unpack := informer.Pack(obj); unpack != nil {
		obj = unpack()
	}
	return cause.Shrink(obj)
}
