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
	List     func(context.Context, metav1.ListOptions) (runtime.Object, error)
	Watch    func(context.Context, metav1.ListOptions) (watch.Interface, error)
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

func sourceOf[L runtime.Object](client interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}, pageSize int64) Source {
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	}
	return Source{List: list, Watch: client.Watch, PageSize: pageSize}
}

// Typed yields the Go types that client knows.
func Typed(client rest.Interface, resource, namespace string, selector fields.Selector) Source {
	lw := cache.NewListWatchFromClient(client, resource, namespace, selector)
	return Source{List: lw.ListWithContext, Watch: lw.WatchWithContext, PageSize: objectPage}
}

// Where narrows a source to one name and to a label selector. Either may be empty.
func (s Source) Where(name, labelSelector string) Source {
	narrow := func(options metav1.ListOptions) metav1.ListOptions {
		if options.LabelSelector = labelSelector; name != "" {
			options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
		}
		return options
	}
	return Source{
		List: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) { return s.List(ctx, narrow(o)) },
		Watch: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return s.Watch(ctx, narrow(o))
		},
		PageSize: s.PageSize,
	}
}

// Identity shrinks an object to what tells it from others, and from its own earlier specs.
func Identity(obj runtime.Object) *metav1.ObjectMeta {
	o := obj.(metav1.Object)
	return &metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID(), Generation: o.GetGeneration()}
}
