package informer

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// Page sizes bound the memory that a LIST takes.
const (
	metadataPage = 500
	objectPage   = 250
	// CRDs often run to hundreds of kilobytes.
	crdPage = 20
)

// Source lists and watches one resource. One with no Watch is polled.
type Source struct {
	List  func(context.Context, metav1.ListOptions) (runtime.Object, error)
	Watch func(context.Context, metav1.ListOptions) (watch.Interface, error)
	// Get is for those who may neither list nor watch. An informer does not call it.
	Get      func(ctx context.Context, name string) (runtime.Object, error)
	PageSize int64
}

// Source yields whole objects as *unstructured.Unstructured, or else only their
// *metav1.PartialObjectMetadata. The namespace "" stands for all.
func (c *Clients) Source(resource schema.GroupVersionResource, namespace string, whole bool) Source {
	if !whole {
		return sourceOf(c.metadata.Resource(resource).Namespace(namespace), metadataPage)
	}
	if resource.Resource == "customresourcedefinitions" {
		return sourceOf(c.Dynamic.Resource(resource), crdPage)
	}
	return sourceOf(c.Dynamic.Resource(resource).Namespace(namespace), objectPage)
}

func sourceOf[O, L runtime.Object](client interface {
	Get(context.Context, string, metav1.GetOptions, ...string) (O, error)
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}, pageSize int64) Source {
	return Source{
		List: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		Get: func(ctx context.Context, name string) (runtime.Object, error) {
			return client.Get(ctx, name, metav1.GetOptions{})
		},
		Watch: client.Watch, PageSize: pageSize,
	}
}

// Typed yields the Go types that client knows.
func Typed(client rest.Interface, resource, namespace string, selector fields.Selector) Source {
	lw := cache.NewFilteredListWatchFromClient(client, resource, namespace, func(options *metav1.ListOptions) {
		options.FieldSelector = text.Join(",", selector.String(), options.FieldSelector)
	})
	get := func(ctx context.Context, name string) (runtime.Object, error) {
		return client.Get().Namespace(namespace).Resource(resource).Name(name).Do(ctx).Get()
	}
	return Source{List: lw.ListWithContext, Watch: lw.WatchWithContext, Get: get, PageSize: objectPage}
}

// Lazy looks up a source again for each request.
func Lazy(current func() (Source, error)) Source {
	return Source{
		List: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			source, err := current()
			if err != nil {
				return nil, err
			}
			return source.List(ctx, options)
		},
		Watch: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			source, err := current()
			if err != nil {
				return nil, err
			}
			return source.Watch(ctx, options)
		},
		PageSize: objectPage,
	}
}

// Named narrows a source to one name.
func (s Source) Named(name string) Source {
	return s.with(func(o *metav1.ListOptions) {
		o.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	})
}

// Labelled narrows a source to a label selector, which may be empty.
func (s Source) Labelled(selector string) Source {
	return s.with(func(o *metav1.ListOptions) { o.LabelSelector = selector })
}

func (s Source) with(narrow func(*metav1.ListOptions)) Source {
	narrowed := s
	narrowed.List = func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
		narrow(&o)
		return s.List(ctx, o)
	}
	narrowed.Watch = func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
		narrow(&o)
		return s.Watch(ctx, o)
	}
	return narrowed
}

// Identity shrinks an object to what tells it from others, and from its own earlier specs.
func Identity(obj runtime.Object) *metav1.ObjectMeta {
	o := obj.(metav1.Object)
	return &metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID(), Generation: o.GetGeneration()}
}
