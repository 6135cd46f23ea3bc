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

// Lean is Source for the common workloads, at a fraction of the cost. They come as
// protobuf, and are made unstructured without their Pods' details, which no verdict reads.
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

// lean converts what Lean yields, and returns any other object as it is.
func lean(obj runtime.Object) runtime.Object {
	var template *corev1.PodTemplateSpec
	var kind schema.GroupVersionKind
	switch o := obj.(type) {
	case *appsv1.Deployment:
		template, kind = &o.Spec.Template, appsv1.SchemeGroupVersion.WithKind("Deployment")
	case *appsv1.ReplicaSet:
		template, kind = &o.Spec.Template, appsv1.SchemeGroupVersion.WithKind("ReplicaSet")
	case *appsv1.StatefulSet:
		template, kind, o.Spec.VolumeClaimTemplates = &o.Spec.Template, appsv1.SchemeGroupVersion.WithKind("StatefulSet"), nil
	case *appsv1.DaemonSet:
		template, kind = &o.Spec.Template, appsv1.SchemeGroupVersion.WithKind("DaemonSet")
	case *batchv1.Job:
		template, kind = &o.Spec.Template, batchv1.SchemeGroupVersion.WithKind("Job")
	default:
		return obj
	}
	// A Service finds a Pod by its labels and its ports.
	var ports []corev1.ContainerPort
	for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
		ports = append(ports, container.Ports...)
	}
	*template = corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: template.Labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Ports: ports}}}}
	managers := obj.(metav1.Object).GetManagedFields()
	for i := range managers {
		managers[i].FieldsV1 = nil
	}
	obj.GetObjectKind().SetGroupVersionKind(kind)
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // It cannot fail on these types.
	return &unstructured.Unstructured{Object: content}
}
