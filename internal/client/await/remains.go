package await

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// Remains are objects that should be gone. They are remembered after the group or the release that listed them is gone too.
type Remains sets.Set[v1alpha1.ObjectRef]

// Add adds some objects.
func (r Remains) Add(refs ...v1alpha1.ObjectRef) { sets.Set[v1alpha1.ObjectRef](r).Insert(refs...) }

// AddMembers adds a group's members, recursively, except those that are meant to outlast it.
func (r Remains) AddMembers(group *live.Group) { r.addMembers(group, true, sets.New[*live.Group]()) }

// addMembers takes back a member that turns out to be kept, which shows only once it has been read.
func (r Remains) addMembers(group *live.Group, isDeleted bool, visited sets.Set[*live.Group]) {
	if group == nil || visited.Has(group) {
		return
	}
	visited.Insert(group)
	for i, ref := range group.Spec.Refs() {
		m := group.Members[i]
		isKept := !isDeleted || group.Inventory != nil && group.Inventory.SurvivesDeletion(ref, m.State)
		switch {
		case ref == helm.Ref(ref.Namespace, ref.Name):
		case !isKept:
			r.Add(m.Key.Ref())
		case m.Status != v1alpha1.Terminating:
			delete(r, m.Key.Ref())
		}
		r.addMembers(group.Children[m.Key], !isKept, visited)
	}
}

// AddPods adds the Pods of workloads, which keep running for a while after the workloads are gone.
func (r Remains) AddPods(s *live.Snapshot) error {
	namespaces := sets.New[string]()
	for ref := range r {
		if ref.Group == "apps" || ref.Group == "batch" || ref.Kind == "Rollout" || ref.Kind == "ReplicationController" {
			namespaces.Insert(ref.Namespace)
		}
	}
	for namespace := range namespaces {
		pods, err := s.Pods(namespace)
		if apierrors.IsForbidden(err) {
			return err
		}
		for _, pod := range pods {
			if sets.Set[v1alpha1.ObjectRef](r).HasAny(pod.Ancestors...) {
				r.Add(pod.ObjectRef)
			}
		}
	}
	return nil
}

// Judge looks the objects up, as a group in a namespace.
func (r Remains) Judge(s *live.Snapshot, namespace string) (*live.Group, error) {
	// The group has no name, so that it is not confused with the target, which may be one of its own members.
	return s.JudgeInventory(v1alpha1.ObjectRef{Namespace: namespace}, &inventory.Inventory{Members: sets.KeySet(r).UnsortedList()})
}
