package controllers

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// descend returns the groups below root, and those of them that lead back to it.
func (r *groupReconciler) descend(root *groups.Record) (below []resourcemap.GKNN, cycle sets.Set[types.NamespacedName]) {
	if len(root.Subgroups) == 0 {
		return nil, nil
	}
	rootKey := client.ObjectKeyFromObject(root)
	parents := map[types.NamespacedName][]types.NamespacedName{}
	for queue := []*groups.Record{root}; len(queue) > 0; queue = queue[1:] {
		for _, child := range queue[0].Subgroups {
			if _, refused := r.tenancy.refuses(root.Namespace, child.Namespace); refused {
				continue
			}
			parents[child] = append(parents[child], client.ObjectKeyFromObject(queue[0]))
			if child == rootKey || len(parents[child]) > 1 {
				continue
			}
			below = append(below, resourcemap.GKNN{GroupKind: kinds.GroupKind(), Namespace: child.Namespace, Name: child.Name})
			if record, _ := r.groups.Get(child); record != nil {
				queue = append(queue, record)
			}
		}
	}
	cycle = sets.New[types.NamespacedName]()
	for queue := parents[rootKey]; len(queue) > 0; queue = queue[1:] {
		if !cycle.Has(queue[0]) {
			cycle.Insert(queue[0])
			queue = append(queue, parents[queue[0]]...)
		}
	}
	return below, cycle
}

func (r *groupReconciler) lookAtSubgroup(key resourcemap.GKNN, cycle sets.Set[types.NamespacedName]) member.State {
	name := types.NamespacedName{Namespace: key.Namespace, Name: key.Name}
	record, state := r.groups.Get(name)
	switch {
	case state.Phase != informer.Ready:
		return member.Unwatched(schema.GroupResource{Group: v1alpha1.Group, Resource: v1alpha1.Resource}, state)
	case record == nil:
		return member.Absent(key)
	case cycle.Has(name):
		return rollup.Cycle()
	default:
		return record.State
	}
}
