package workload

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

// PodKind is the kind of a Pod.
const PodKind = "Pod"

func init() {
	template := func(root fields.Map) fields.Map {
		return fields.Map{"metadata": root["metadata"], "spec": root["spec"]}
	}
	kinds[PodKind] = kind{lifetime: LongRunning, template: template, read: readBarePod}
}

// barePod is a Pod that is a member itself.
type barePod struct {
	*base
	pod *Pod
}

func readBarePod(b *base, obj *unstructured.Unstructured) Workload {
	var typed corev1.Pod
	if runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &typed) != nil {
		return b
	}
	pod := NewPod(&typed)
	if cmp.Or(typed.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways {
		b.spec.Lifetime = RunsOnce
	}
	b.progress.Reported = instant.Latest(b.progress.Reported, b.spec.Applied) // Its image can be changed in place.
	b.progress.IsDown, b.progress.IsFinished = !pod.IsReady, pod.Phase == corev1.PodSucceeded
	return barePod{b, pod}
}

func (b barePod) Pods(_ Cluster, of Revisions) []*Pod {
	return selectPods([]*Pod{b.pod}, of, func(*Pod) bool { return true })
}
