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
)

// Lean is Source for the common workloads, at a fraction of the cost. They come as protobuf, and are for Pack.
func (c *Clients) Lean(resource schema.GroupVersionResource, namespace string) (_ Source, known bool) {
	switch version := resource.GroupVersion(); {
	case version == appsv1.SchemeGroupVersion && slices.Contains([]string{"deployments", "replicasets", "statefulsets", "daemonsets"}, resource.Resource):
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

// Pack takes over what Lean yields, and returns nil for any other object. It keeps a few hundred
// bytes, without the details of the Pods, which no verdict reads. Most are never unpacked.
func Pack(obj runtime.Object) (unpack func() *unstructured.Unstructured) {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return pack(o, &o.Spec.Template, "apps/v1", "Deployment")
	case *appsv1.ReplicaSet:
		return pack(o, &o.Spec.Template, "apps/v1", "ReplicaSet")
	case *appsv1.StatefulSet:
		o.Spec.VolumeClaimTemplates = nil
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
	// A Service finds a Pod by its labels and its ports.
	var ports []corev1.ContainerPort
	for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
		ports = append(ports, container.Ports...)
	}
	*template = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: template.Labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Ports: ports}}}}
	managers := obj.GetManagedFields()
	for i := range managers {
		managers[i].FieldsV1 = nil
	}
	delete(obj.GetAnnotations(), corev1.LastAppliedConfigAnnotation)

	// None of these conversions can fail on what has just been decoded.
	packed, _ := obj.Marshal()
	return func() *unstructured.Unstructured {
		typed, whole := W(new(T)), &unstructured.Unstructured{}
		_ = typed.Unmarshal(packed)
		whole.Object, _ = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		whole.SetAPIVersion(apiVersion)
		whole.SetKind(kind)
		return whole
	}
}
