package preflight

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	quotaKind      = "ResourceQuota"
	limitRangeKind = "LimitRange"
)

// Namespace is what decides whether a namespace admits objects, as the cluster has it.
type Namespace struct {
	IsMissing bool
	// Metadata is zero if it could not be read.
	Metadata    metav1.ObjectMeta
	LimitRanges []corev1.LimitRange
	Quotas      []corev1.ResourceQuota
	// Unread has the kinds that could not be read.
	Unread []string

	// taken is what its Pods take of a quota, by the name of their workload. It is nil until the Pods have been read.
	taken map[string]corev1.ResourceList
}

// NeedsPods reports whether a quota applies in the namespace, so that its Pods must be counted.
func (m *Manifests) NeedsPods(name string, namespace *Namespace) bool {
	return len(namespace.Quotas) > 0 || len(m.policies[coreKey(quotaKind, name, "")]) > 0
}

// CountPods takes a function that lists the Pods of the namespace.
func (n *Namespace) CountPods(list func(each func(*corev1.Pod)) error) {
	taken := map[string]corev1.ResourceList{}
	err := list(func(pod *corev1.Pod) {
		if name := workloadName(pod); pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
			taken[name] = add(taken[name], usageOfPod(pod))
		}
	})
	if err == nil {
		n.taken = taken
	}
}

// passing stands for the workload of each Pod that will end by itself.
const passing = ""

func workloadName(pod *corev1.Pod) string {
	owner := metav1.GetControllerOf(pod)
	switch {
	case pod.DeletionTimestamp != nil, cmp.Or(pod.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways:
		return passing
	case owner == nil:
		return pod.Name
	}
	for key, hash := range pod.Labels {
		if strings.HasSuffix(key, appsv1.DefaultDeploymentUniqueLabelKey) {
			return strings.TrimSuffix(owner.Name, "-"+hash)
		}
	}
	return owner.Name
}
