package related

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Listings is a Finder for a caller that cannot watch. It lists each kind in a namespace when that is first needed.
// It is not safe for concurrent use.
type Listings struct {
	list    Lister
	indexes map[identity.GKNN]*cause.Index
}

// Lister returns the objects of a kind in a namespace, or in all for "".
type Lister func(kind schema.GroupKind, namespace string) ([]unstructured.Unstructured, cause.LookupState)

// NewListings returns Listings that have listed nothing yet.
func NewListings(list Lister) *Listings {
	return &Listings{list: list, indexes: map[identity.GKNN]*cause.Index{}}
}

// RealKind is the kind of the objects that a kind stands for.
func RealKind(kind schema.GroupKind) schema.GroupKind {
	switch kind.Kind {
	case cause.CertificateKind:
		return schema.GroupKind{Kind: "Secret"}
	case cause.AutoscalerEventKind, cause.JobEventKind, cause.WaitingClaimKind:
		return schema.GroupKind{Kind: "Event"}
	}
	return kind
}

// Find implements cause.Finder.
func (l *Listings) Find(kind schema.GroupKind, namespace string, key cause.Key) ([]*cause.RelatedObject, cause.LookupState) {
	scope := identity.GKNN{GroupKind: kind, Namespace: namespace}
	if l.indexes[scope] == nil {
		listed, state := l.list(RealKind(kind), namespace)
		if state != cause.LookupDone {
			return nil, state
		}
		l.indexes[scope] = &cause.Index{}
		for i := range listed {
			o := fields.Map(listed[i].Object)
			var obj runtime.Object
			selected := true
			switch kind.Kind {
			case cause.PodKind:
				obj = &corev1.Pod{}
			case cause.NodeKind:
				obj = &corev1.Node{}
			case cause.VolumeKind:
				obj = &corev1.PersistentVolume{}
			case cause.CertificateKind:
				obj, selected = &corev1.Secret{}, o.Text("type") == string(corev1.SecretTypeTLS)
			case cause.WarningEventKind:
				obj, selected = &corev1.Event{}, o.Text("type") == "Warning"
			case cause.AutoscalerEventKind:
				obj, selected = &corev1.Event{}, o.Text("type") == "Normal" && o.Child("involvedObject").Text("kind") == "Pod"
			case cause.JobEventKind:
				obj, selected = &corev1.Event{}, o.Child("involvedObject").Text("kind") == "Job"
			case cause.WaitingClaimKind:
				obj, selected = &corev1.Event{}, o.Text("reason") == cause.WaitForFirstConsumer
			}
			if obj == nil {
				obj = informer.AsWatched(&listed[i], cause.NeedsFullObject(kind))
			} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o, obj); err != nil {
				continue
			}
			if selected {
				l.indexes[scope].Replace(nil, transform(kind, namespace, obj))
			}
		}
	}
	return l.indexes[scope].Find(key), cause.LookupDone
}

// Forget has a kind listed again when it is next needed.
func (l *Listings) Forget(kind schema.GroupKind) {
	maps.DeleteFunc(l.indexes, func(scope identity.GKNN, _ *cause.Index) bool { return RealKind(scope.GroupKind) == kind })
}
