package informer

import (
	"context"
	"fmt"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Page sizes bound the memory that a LIST takes.
const (
	metadataPage = 500
	objectPage   = 250
	// LargePage suits kinds whose objects often run to hundreds of kilobytes.
	LargePage = 20
)

// Source lists and watches one resource.
type Source struct {
	List     func(context.Context, metav1.ListOptions) (runtime.Object, error)
	Watch    func(context.Context, metav1.ListOptions) (watch.Interface, error)
	PageSize int64
}

// Clients makes Sources. In each method, the namespace "" stands for all.
type Clients struct {
	Dynamic   dynamic.Interface
	Discovery *discovery.DiscoveryClient
	metadata  metadata.Interface
	config    *rest.Config
	http      *http.Client
}

// NewClients returns clients that share one connection, and that leave pacing
// to the server and retrying to their caller.
func NewClients(config *rest.Config) (*Clients, error) {
	c := &Clients{config: rest.CopyConfig(config)}
	c.config.QPS = -1
	c.config.WarningHandlerWithContext = rest.NoWarnings{}
	c.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return noRetry{next} })
	var err error
	if c.http, err = rest.HTTPClientFor(c.config); err != nil {
		return nil, fmt.Errorf("creating an HTTP client: %w", err)
	}
	if c.Dynamic, err = dynamic.NewForConfigAndClient(c.config, c.http); err != nil {
		return nil, fmt.Errorf("creating a dynamic client: %w", err)
	}
	if c.metadata, err = metadata.NewForConfigAndClient(c.config, c.http); err != nil {
		return nil, fmt.Errorf("creating a metadata client: %w", err)
	}
	if c.Discovery, err = discovery.NewDiscoveryClientForConfigAndClient(c.config, c.http); err != nil {
		return nil, fmt.Errorf("creating a discovery client: %w", err)
	}
	return c, nil
}

// Objects yields whole objects, as *unstructured.Unstructured.
func (c *Clients) Objects(resource schema.GroupVersionResource, namespace string) Source {
	client := c.Dynamic.Resource(resource).Namespace(namespace)
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	}
	return Source{List: list, Watch: client.Watch, PageSize: objectPage}
}

// Metadata yields *metav1.PartialObjectMetadata.
func (c *Clients) Metadata(resource schema.GroupVersionResource, namespace string) Source {
	client := c.metadata.Resource(resource).Namespace(namespace)
	list := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	}
	return Source{List: list, Watch: client.Watch, PageSize: metadataPage}
}

// REST returns a client for the types that scheme registers in one API version.
func (c *Clients) REST(scheme *runtime.Scheme, version schema.GroupVersion, contentType string) (rest.Interface, error) {
	config := rest.CopyConfig(c.config)
	config.GroupVersion, config.APIPath, config.ContentType = &version, "/apis", contentType
	if version.Group == "" {
		config.APIPath = "/api"
	}
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientForConfigAndClient(config, c.http)
	if err != nil {
		return nil, fmt.Errorf("creating a client for %s: %w", version, err)
	}
	return client, nil
}

// Typed yields the Go types of a client that REST made.
func Typed(client rest.Interface, resource, namespace string, selector fields.Selector) Source {
	lw := cache.NewListWatchFromClient(client, resource, namespace, selector)
	return Source{List: lw.ListWithContext, Watch: lw.WatchWithContext, PageSize: objectPage}
}

// noRetry hides Retry-After from client-go, which would obey it ten times over,
// for minutes, without a word to its caller.
type noRetry struct{ next http.RoundTripper }

func (n noRetry) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.next.RoundTrip(request)
	if err == nil {
		response.Header.Del("Retry-After")
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport underneath.
func (n noRetry) WrappedRoundTripper() http.RoundTripper { return n.next }
