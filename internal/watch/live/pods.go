package live

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Pod identifies a Pod, and the workloads that own it directly or indirectly.
type Pod struct {
	v1alpha1.ObjectRef
	Ancestors []v1alpha1.ObjectRef
}

// GetNamespace returns the Pod's namespace.
func (p Pod) GetNamespace() string { return p.Namespace }

// GetName returns the Pod's name.
func (p Pod) GetName() string { return p.Name }

// newPod infers indirect owners from names, since the owner of the Pod's owner may be gone.
func newPod(obj metav1.Object) Pod {
	pod := Pod{ObjectRef: v1alpha1.ObjectRef{Kind: "Pod", Namespace: obj.GetNamespace(), Name: obj.GetName()}}
	addAncestor := func(kind schema.GroupKind, name string) {
		pod.Ancestors = append(pod.Ancestors, identity.GKNN{GroupKind: kind, Namespace: pod.Namespace, Name: name}.Ref())
	}
	for _, owner := range obj.GetOwnerReferences() {
		addAncestor(kindOfOwner(owner), owner.Name)
		dash := max(strings.LastIndex(owner.Name, "-"), 0)
		parent, suffix := owner.Name[:dash], strings.TrimPrefix(owner.Name[dash:], "-")
		switch {
		case owner.Kind == "ReplicaSet" && suffix == obj.GetLabels()["pod-template-hash"]:
			addAncestor(schema.GroupKind{Group: "apps", Kind: "Deployment"}, parent)
		case owner.Kind == "ReplicaSet" && suffix == obj.GetLabels()["rollouts-pod-template-hash"]:
			addAncestor(schema.GroupKind{Group: "argoproj.io", Kind: "Rollout"}, parent)
		case owner.Kind == "Job" && strings.Trim(suffix, "0123456789") == "":
			addAncestor(schema.GroupKind{Group: "batch", Kind: "CronJob"}, parent)
		}
	}
	return pod
}

// Pods returns the Pods of a namespace.
func (s *Snapshot) Pods(namespace string) ([]Pod, error) {
	c := s.cluster
	pods, state := c.tables.pods.getOrAdd(namespace, namespace, c.changed, func() informer.Config[Pod] {
		return informer.Config[Pod]{
			Source:    c.clients.Source(corev1.SchemeGroupVersion.WithResource("pods"), namespace, false),
			Transform: func(obj runtime.Object) Pod { return newPod(obj.(metav1.Object)) },
		}
	}).all()
	return pods, s.requireFresh(state)
}
