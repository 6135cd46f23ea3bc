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

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// newDynamic returns a dynamic client that decodes with quickJSON.
func newDynamic(config *rest.Config, connection *http.Client) (dynamic.Interface, error) {
	config = dynamic.ConfigFor(config)
	info, _ := runtime.SerializerInfoForMediaType(config.NegotiatedSerializer.SupportedMediaTypes(), runtime.ContentTypeJSON)
	config.ContentType, config.AcceptContentTypes, config.GroupVersion = runtime.ContentTypeJSON, runtime.ContentTypeJSON, nil
	config.NegotiatedSerializer = newQuickJSON(runtime.NewSimpleNegotiatedSerializer(info), decodeUnstructured)
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, connection)
	return dynamic.New(client), err
}

// shortcut decodes the sort of object that a client expects. It returns false for any other, such as the Status of an error.
type shortcut func(data []byte) (runtime.Object, bool)

func decodeUnstructured(data []byte) (runtime.Object, bool) {
	obj := &unstructured.Unstructured{}
	return obj, utiljson.Unmarshal(data, &obj.Object) == nil && obj.GetKind() != "Status"
}

func decodeGroup(data []byte) (runtime.Object, bool) {
	group := &v1alpha1.ResourceGroup{}
	return group, utiljson.Unmarshal(data, group) == nil && group.Kind == v1alpha1.Kind
}

// quickJSON saves a watch the extra parses by which client-go learns the type of each event, and of the object in it.
type quickJSON struct {
	runtime.NegotiatedSerializer
	info runtime.SerializerInfo
}

func newQuickJSON(general runtime.NegotiatedSerializer, expected shortcut) quickJSON {
	info, _ := runtime.SerializerInfoForMediaType(general.SupportedMediaTypes(), runtime.ContentTypeJSON)
	stream := *info.StreamSerializer
	stream.Serializer = quickDecoder{stream.Serializer, expected}
	info.Serializer, info.StreamSerializer = quickDecoder{info.Serializer, expected}, &stream
	return quickJSON{general, info}
}

func (q quickJSON) SupportedMediaTypes() []runtime.SerializerInfo {
	return []runtime.SerializerInfo{q.info}
}

type quickDecoder struct {
	runtime.Serializer
	expected shortcut
}

func (d quickDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (
	runtime.Object, *schema.GroupVersionKind, error,
) {
	switch into.(type) {
	case *metav1.WatchEvent:
		return into, nil, utiljson.Unmarshal(data, into)
	case nil:
		if obj, isExpected := d.expected(data); isExpected {
			return obj, new(obj.GetObjectKind().GroupVersionKind()), nil
		}
	}
	return d.Serializer.Decode(data, defaults, into)
}
