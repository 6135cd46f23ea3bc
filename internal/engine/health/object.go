package health

import (
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// object is a whole object, with the two fields that most checks read.
type object struct {
	*unstructured.Unstructured
	spec, status fields.Map
}

func objectOf(obj *unstructured.Unstructured) object {
	spec, status := fields.SpecAndStatus(obj.Object)
	return object{obj, spec, status}
}

func (o object) kind() schema.GroupKind { return o.GroupVersionKind().GroupKind() }

func (o object) created() time.Time { return o.GetCreationTimestamp().Time }

// with returns a copy in which some top-level fields are replaced.
func (o object) with(replaced map[string]any) object {
	root := maps.Clone(o.Object)
	maps.Copy(root, replaced)
	return objectOf(&unstructured.Unstructured{Object: root})
}

func transitionTime(condition fields.Map) time.Time { return condition.Time("lastTransitionTime") }
