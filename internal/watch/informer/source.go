package informer

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// Page sizes bound the memory that a LIST takes.
const (
	metadataPage = 500
	objectPage   = 250
	// CRDs often run to hundreds of kilobytes.
	crdPage = 20
)

// Source lists and watches one resource. A Source with no Watch is polled.
type Source struct {
	List  func(context.Context, metav1.ListOptions) (runtime.Object, error)
	Watch func(context.Context, metav1.ListOptions) (watch.Interface, error)
	// Get is for callers that may neither list nor watch. An informer does not call it.
	Get      func(ctx context.Context, name string) (runtime.Object, error)
	pageSize int64
}

// Source yields full objects as *unstructured.Unstructured, or else only their *metav1.PartialObjectMetadata. The
// namespace "" stands for all.
func (c *Clients) Source(resource schema.GroupVersionResource, namespace string, full bool) Source {
	if !full {
		return sourceOf(c.metadata.Resource(resource).Namespace(namespace), metadataPage)
	}
	if resource.Resource == "customresourcedefinitions" {
		return sourceOf(c.Dynamic.Resource(resource), crdPage)
	}
	return sourceOf(c.Dynamic.Resource(resource).Namespace(namespace), objectPage)
}

// NamespaceSource yields the metadata of the cluster's namespaces.
func (c *Clients) NamespaceSource() Source {
	return c.Source(corev1.SchemeGroupVersion.WithResource("namespaces"), "", false)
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
		Watch: client.Watch, pageSize: pageSize,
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
	return Source{List: lw.ListWithContext, Watch: lw.WatchWithContext, Get: get, pageSize: objectPage}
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
		pageSize: objectPage,
	}
}

// WithName narrows a source to one name.
func (s Source) WithName(name string) Source {
	return s.with(func(o *metav1.ListOptions) {
		o.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
	})
}

// WithLabelSelector narrows a source to a label selector, which may be empty.
func (s Source) WithLabelSelector(selector string) Source {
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

// IdentityOnly reduces an object to its namespace, name, UID and generation.
func IdentityOnly(obj runtime.Object) *metav1.ObjectMeta {
	o := obj.(metav1.Object)
	return &metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID(), Generation: o.GetGeneration()}
}

// MaxParallelRequests bounds the concurrent requests when objects cannot be read with a single one.
const MaxParallelRequests = 16

// GetEach polls objects one by one, for callers that may not list them. It stores the error of each forbidden name.
func (s Source) GetEach(names []string, forbidden *sync.Map) Source {
	return Source{List: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
		return s.getEach(ctx, names, forbidden)
	}}
}

// getEach retries each failed request on its own, since among thousands some always fail.
func (s Source) getEach(ctx context.Context, names []string, forbidden *sync.Map) (runtime.Object, error) {
	found := make([]runtime.Object, len(names))
	gets, ctx := errgroup.WithContext(ctx)
	gets.SetLimit(MaxParallelRequests)
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 4}
	mayRetry := func(error) bool { return ctx.Err() == nil }
	for i, name := range names {
		if _, refused := forbidden.Load(name); refused {
			continue // Retrying would only fill the audit log.
		}
		gets.Go(func() error {
			return retry.OnError(backoff, mayRetry, func() error {
				obj, err := s.Get(ctx, name)
				switch {
				case apierrors.IsForbidden(err):
					forbidden.Store(name, err)
				case err == nil:
					found[i] = obj
				case !apierrors.IsNotFound(err):
					return err
				}
				return nil
			})
		})
	}
	err := gets.Wait()
	return &metainternal.List{Items: slices.DeleteFunc(found, func(obj runtime.Object) bool { return obj == nil })}, err
}
