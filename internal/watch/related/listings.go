package related

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Listings is a Finder for a caller that cannot watch. It lists each feed in a namespace when that is first needed.
// It is not safe for concurrent use.
type Listings struct {
	list    Lister
	indexes map[lookup.Scope]*lookup.Index
}

// Lister returns the objects of a kind in a namespace, or in all for "".
type Lister func(kind schema.GroupKind, namespace string) ([]unstructured.Unstructured, lookup.State)

// NewListings returns Listings that have listed nothing yet.
func NewListings(list Lister) *Listings {
	return &Listings{list: list, indexes: map[lookup.Scope]*lookup.Index{}}
}

// Find implements lookup.Finder.
func (l *Listings) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	scope := lookup.Scope{Feed: feed, Namespace: namespace}
	if l.indexes[scope] == nil {
		listed, state := l.list(feed.GroupKind(), namespace)
		if state != lookup.Done {
			return nil, state
		}
		l.indexes[scope] = &lookup.Index{}
		selector := fields.ParseSelectorOrDie(feed.Fields)
		for i := range listed {
			if selector.Matches(objectFields(listed[i].Object)) {
				l.indexes[scope].Replace(nil, transform(feed, namespace, asWatched(feed, &listed[i])))
			}
		}
	}
	return l.indexes[scope].Find(key), lookup.Done
}

// Forget has a kind listed again when it is next needed.
func (l *Listings) Forget(kind schema.GroupKind) {
	maps.DeleteFunc(l.indexes, func(scope lookup.Scope, _ *lookup.Index) bool { return scope.GroupKind() == kind })
}

func asWatched(feed lookup.Feed, obj *unstructured.Unstructured) runtime.Object {
	typed := feed.Typed()
	if typed == nil {
		return informer.AsWatched(obj, feed.NeedsFullObject())
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed) // The API server has validated it.
	return typed
}

// objectFields implements fields.Fields.
type objectFields map[string]any

func (o objectFields) Has(path string) bool { return o.Get(path) != "" }

func (o objectFields) Get(path string) string {
	value, _, _ := unstructured.NestedString(o, strings.Split(path, ".")...)
	return value
}
