package related

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Sources returns the source of a feed. The namespace "" stands for all.
type Sources func(feed lookup.Feed, namespace string) informer.Source

// From reads related objects from an API server. catalog returns the kinds that it serves.
func From(clients *informer.Clients, catalog func() *kinds.Catalog) Sources {
	return func(feed lookup.Feed, namespace string) informer.Source {
		kind := feed.GroupKind()
		if feed.Typed() != nil {
			return informer.Typed(clients.Core, strings.ToLower(kind.Kind)+"s", namespace, fields.ParseSelectorOrDie(feed.Fields))
		}
		// An owner's kind may be added, removed or change its version while it is watched.
		return informer.Lazy(func() (informer.Source, error) {
			served, known := catalog().Kind(kind)
			fitsScope := served.Namespaced || namespace == metav1.NamespaceAll
			if !known || !served.Watchable || !fitsScope {
				return informer.Source{}, apierrors.NewNotFound(schema.GroupResource{Group: kind.Group, Resource: kind.Kind}, "")
			}
			if protobuf, known := clients.ProtobufSource(served.Resource, namespace); known {
				return protobuf, nil
			}
			return clients.Source(served.Resource, namespace, feed.NeedsFullObject()).WithLabelSelector(feed.Labels), nil
		})
	}
}

// transform reduces an object that is watched in a namespace, or in all for "".
func transform(feed lookup.Feed, scope string, obj runtime.Object) *lookup.Object {
	if feed.OfHolders {
		return lookup.NewHolder(feed, scope, obj.(metav1.Object))
	}
	if metadata := obj.(metav1.Object); feed.IsOwned && !lookup.IsOwned(metadata) {
		return &lookup.Object{Namespace: metadata.GetNamespace(), Name: metadata.GetName()}
	}
	if replicaSet, isReplicaSet := obj.(*appsv1.ReplicaSet); isReplicaSet && !feed.IsOwned {
		replicaSet.Spec.Template = corev1.PodTemplateSpec{} // No check reads the template, and ReplicaSets are many.
	}
	if unpack := informer.Pack(obj); unpack != nil {
		obj = unpack()
	}
	return lookup.NewObject(feed, obj)
}
