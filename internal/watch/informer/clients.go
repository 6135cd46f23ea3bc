package informer

import (
	"errors"
	"fmt"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/throttle"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
)

// Clients share one connection and one Throttle. They leave rate limiting to the server.
type Clients struct {
	HTTP     *http.Client
	Throttle *throttle.Throttle
	// Watchdog is nil unless the caller sets it, as the operator does for its informers.
	Watchdog  *watchdog.Watchdog
	Dynamic   dynamic.Interface
	Discovery *discovery.DiscoveryClient
	metadata  metadata.Interface
	// These are typed, each for one API version.
	Groups, Rules, Core rest.Interface
	apps, batch         rest.Interface
}

// NewClients makes no request.
func NewClients(config *rest.Config) (*Clients, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	shared := &throttle.Throttle{}
	config.Wrap(shared.Wrap)
	connection, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("preparing the connection: %w", err)
	}
	scheme := runtime.NewScheme()
	failures := []error{
		v1alpha1.AddToScheme(scheme), rulesv1alpha1.AddToScheme(scheme),
		corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), batchv1.AddToScheme(scheme),
	}
	typed := func(version schema.GroupVersion, path, contentType string) rest.Interface {
		config := rest.CopyConfig(config)
		config.GroupVersion, config.APIPath, config.ContentType = &version, path, contentType
		config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
		if version == v1alpha1.GroupVersion {
			config.NegotiatedSerializer = newQuickJSON(config.NegotiatedSerializer, decodeGroup)
		}
		client, err := rest.RESTClientForConfigAndClient(config, connection)
		failures = append(failures, err)
		return client
	}
	c := &Clients{
		HTTP: connection, Throttle: shared,
		Groups: typed(v1alpha1.GroupVersion, "/apis", runtime.ContentTypeJSON),
		Rules:  typed(rulesv1alpha1.GroupVersion, "/apis", runtime.ContentTypeJSON),
		Core:   typed(corev1.SchemeGroupVersion, "/api", runtime.ContentTypeProtobuf),
		apps:   typed(appsv1.SchemeGroupVersion, "/apis", runtime.ContentTypeProtobuf),
		batch:  typed(batchv1.SchemeGroupVersion, "/apis", runtime.ContentTypeProtobuf),
	}
	var dynamicErr, metadataErr, discoveryErr error
	c.Dynamic, dynamicErr = newDynamic(config, connection)
	c.metadata, metadataErr = metadata.NewForConfigAndClient(config, connection)
	c.Discovery, discoveryErr = discovery.NewDiscoveryClientForConfigAndClient(config, connection)
	if err := errors.Join(append(failures, dynamicErr, metadataErr, discoveryErr)...); err != nil {
		return nil, fmt.Errorf("creating clients: %w", err)
	}
	return c, nil
}
