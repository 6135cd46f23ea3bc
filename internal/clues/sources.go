package clues

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
)

// Sources says where a kind of clue comes from.
type Sources func(kind schema.GroupKind, namespace string) informer.Source

// From reads clues from an API server.
func From(clients *informer.Clients) Sources {
	return func(kind schema.GroupKind, namespace string) informer.Source {
		switch kind.String() {
		case cause.PodKind:
			return informer.Typed(clients.Core, "pods", namespace, fields.Everything())
		case cause.ReplicaSetKind:
			return informer.Typed(clients.Apps, "replicasets", namespace, fields.Everything())
		default:
			return informer.Typed(clients.Core, "events", namespace, fields.OneTermEqualSelector("type", corev1.EventTypeWarning))
		}
	}
}
