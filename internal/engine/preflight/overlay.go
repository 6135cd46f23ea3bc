package preflight

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// overlay is a lookup.Finder that finds the manifests' objects in place of the cluster's.
type overlay struct {
	cluster lookup.Finder
	indexes map[lookup.Scope]*lookup.Index
	// forbidden has each kind that could not be read, once for each lookup.
	forbidden []schema.GroupKind
}

// add indexes the kinds that checks look up by more than their wiring.
func (v *overlay) add(o *Object) {
	feed, obj := lookup.Of(o.Key.GroupKind.String()), runtime.Object(nil)
	switch feed.Kind {
	case wiring.StorageClassKind:
		obj = o.Decode()
	case wiring.VolumeKind:
		obj = typed[corev1.PersistentVolume](o)
	case wiring.SecretKind:
		secret := typed[corev1.Secret](o)
		if certificate, given := secret.StringData[corev1.TLSCertKey]; given {
			secret.Data = map[string][]byte{corev1.TLSCertKey: []byte(certificate)}
		}
		feed, obj = lookup.Certificates, secret
	default:
		return
	}
	v.index(feed, o.Key.Namespace, obj)
}

func (v *overlay) index(feed lookup.Feed, namespace string, obj runtime.Object) {
	scope := lookup.Scope{Feed: feed, Namespace: namespace}
	v.indexes[scope] = cmp.Or(v.indexes[scope], &lookup.Index{})
	v.indexes[scope].Replace(nil, lookup.NewObject(feed, obj))
}

// typed decodes as much of an object as it can. The dry run reports the rest.
func typed[T any](o *Object) *T {
	into := new(T)
	_ = utiljson.Unmarshal(o.encoded, into)
	return into
}

// Find implements lookup.Finder.
func (v *overlay) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	own := cmp.Or(v.indexes[lookup.Scope{Feed: feed, Namespace: namespace}], &lookup.Index{}).Find(key)
	isAnswered := len(own) > 0 && key != lookup.All
	// Nothing has happened yet to what has not been applied.
	if feed.Kind == lookup.Warnings.Kind || isAnswered {
		return own, lookup.Done
	}
	found, state := v.cluster.Find(feed, namespace, key)
	if state == lookup.Forbidden {
		v.forbidden = append(v.forbidden, feed.GroupKind())
	}
	replaced := sets.New[string]()
	for _, o := range own {
		replaced.Insert(o.Name)
	}
	return append(own, slices.DeleteFunc(found, func(o *lookup.Object) bool { return replaced.Has(o.Name) })...), state
}
