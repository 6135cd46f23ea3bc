package informer

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// AsWatched returns an object that was read in another way in the form in which its watch delivers it: typed if it comes as
// protobuf, and else as it is, or unless full as metadata.
func AsWatched(obj *unstructured.Unstructured, full bool) runtime.Object {
	var typed runtime.Object
	switch obj.GroupVersionKind().GroupKind().String() {
	case "Deployment.apps":
		typed = &appsv1.Deployment{}
	case "ReplicaSet.apps":
		typed = &appsv1.ReplicaSet{}
	case "StatefulSet.apps":
		typed = &appsv1.StatefulSet{}
	case "DaemonSet.apps":
		typed = &appsv1.DaemonSet{}
	case "Job.batch":
		typed = &batchv1.Job{}
	default:
		if full {
			return obj
		}
		typed = &metav1.PartialObjectMetadata{}
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed) // The API server has validated it.
	return typed
}
