package live

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// listedObject is what a listing keeps of an object.
type listedObject struct {
	v1alpha1.ObjectRef
	labels labels.Set
	// owner is the object's controller, or else its first owner, or else zero.
	owner identity.GKNN
}

func (l *listedObject) GetNamespace() string { return l.Namespace }
func (l *listedObject) GetName() string      { return l.Name }

func newListedObject(kind schema.GroupKind, obj metav1.Object) *listedObject {
	key := identity.GKNN{GroupKind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}
	listed := &listedObject{ObjectRef: key.Ref(), labels: obj.GetLabels()}
	if owners := obj.GetOwnerReferences(); len(owners) > 0 {
		owner := cmp.Or(metav1.GetControllerOfNoCopy(obj), &owners[0])
		listed.owner = identity.GKNN{GroupKind: kindOfOwner(*owner), Namespace: key.Namespace, Name: owner.Name}
	}
	return listed
}

func kindOfOwner(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

type listingScope struct {
	kind      kinds.Kind
	namespace string
}

func (c *Cluster) listingTable(kind kinds.Kind, namespace string) *table[*listedObject] {
	if !kind.Namespaced {
		namespace = ""
	}
	return c.tables.listings.getOrAdd(listingScope{kind, namespace}, namespace, c.changed, func() informer.Config[*listedObject] {
		return informer.Config[*listedObject]{
			Source:    c.clients.Source(kind.Resource, namespace, false),
			Transform: func(obj runtime.Object) *listedObject { return newListedObject(kind.GroupKind, obj.(metav1.Object)) },
		}
	})
}

// Names returns the sorted names of the objects of a kind in a namespace.
func (s *Snapshot) Names(kind kinds.Kind, namespace string) (names []string, _ error) {
	all, state := s.cluster.listingTable(kind, namespace).all()
	for _, listed := range all {
		names = append(names, listed.Name)
	}
	slices.Sort(names)
	return names, s.requireFresh(state)
}
