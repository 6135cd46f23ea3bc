package informer

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// newDynamic returns a dynamic client whose watches parse each event twice. client-go's own do that six times, to learn its type.
func newDynamic(config *rest.Config, connection *http.Client) (dynamic.Interface, error) {
	config = dynamic.ConfigFor(config)
	info, _ := runtime.SerializerInfoForMediaType(config.NegotiatedSerializer.SupportedMediaTypes(), runtime.ContentTypeJSON)
	stream := *info.StreamSerializer
	stream.Serializer = watchDecoder{stream.Serializer}
	info.Serializer, info.StreamSerializer = watchDecoder{info.Serializer}, &stream
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.GroupVersion, config.NegotiatedSerializer = nil, runtime.NewSimpleNegotiatedSerializer(info)
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, connection)
	return dynamic.New(client), err
}

// watchDecoder decodes a watch event and the object in it, and leaves the rest to its Serializer.
type watchDecoder struct{ runtime.Serializer }

func (d watchDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (
	runtime.Object, *schema.GroupVersionKind, error,
) {
	if _, isEvent := into.(*metav1.WatchEvent); isEvent {
		return into, nil, utiljson.Unmarshal(data, into)
	}
	obj := &unstructured.Unstructured{}
	// An error has the kind Status, and must keep its Go type.
	if into == nil && utiljson.Unmarshal(data, &obj.Object) == nil && obj.GetKind() != "Status" {
		return obj, new(obj.GroupVersionKind()), nil
	}
	return d.Serializer.Decode(data, defaults, into)
}
