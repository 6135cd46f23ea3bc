package informer

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// ProtobufSource is a much cheaper Source for the common workloads. It yields typed objects, to be passed to Pack.
func (c *Clients) ProtobufSource(resource schema.GroupVersionResource, namespace string) (_ Source, known bool) {
	runsPods := slices.Contains([]string{"deployments", "replicasets", "statefulsets", "daemonsets"}, resource.Resource)
	switch version := resource.GroupVersion(); {
	case version == appsv1.SchemeGroupVersion && runsPods:
		return Typed(c.apps, resource.Resource, namespace, fields.Everything()), true
	case version == batchv1.SchemeGroupVersion && resource.Resource == "jobs":
		return Typed(c.batch, resource.Resource, namespace, fields.Everything()), true
	default:
		return Source{}, false
	}
}

type workload interface {
	runtime.Object
	metav1.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// Pack takes ownership of an object from ProtobufSource, and returns nil for any other. It keeps the object encoded,
// without the details that nothing reads. Most objects are never unpacked.
func Pack(obj runtime.Object) (unpack func() *unstructured.Unstructured) {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return pack(o, &o.Spec.Template, "apps/v1", "Deployment")
	case *appsv1.ReplicaSet:
		return pack(o, &o.Spec.Template, "apps/v1", "ReplicaSet")
	case *appsv1.StatefulSet:
		for i, claim := range o.Spec.VolumeClaimTemplates {
			o.Spec.VolumeClaimTemplates[i] = corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: claim.Name}}
		}
		return pack(o, &o.Spec.Template, "apps/v1", "StatefulSet")
	case *appsv1.DaemonSet:
		return pack(o, &o.Spec.Template, "apps/v1", "DaemonSet")
	case *batchv1.Job:
		return pack(o, &o.Spec.Template, "batch/v1", "Job")
	default:
		return nil
	}
}

func pack[T any, W interface {
	*T
	workload
}](obj W, template *corev1.PodTemplateSpec, apiVersion, kind string) func() *unstructured.Unstructured {
	wiring.Trim(template)
	wiring.TrimWrites(obj)
	delete(obj.GetAnnotations(), corev1.LastAppliedConfigAnnotation)

	// None of these conversions can fail on what has just been decoded.
	packed, _ := obj.Marshal()
	return func() *unstructured.Unstructured {
		typed, full := W(new(T)), &unstructured.Unstructured{}
		_ = typed.Unmarshal(packed)
		// This takes a third of the memory that runtime.DefaultUnstructuredConverter does.
		encoded, _ := utiljson.Marshal(typed)
		_ = utiljson.Unmarshal(encoded, &full.Object)
		full.SetAPIVersion(apiVersion)
		full.SetKind(kind)
		return full
	}
}
