package live

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Group is a stored or in-memory group, with a status computed from its live members.
type Group struct {
	*v1alpha1.ResourceGroup
	// Ref is the group itself, or the source that it was built from.
	Ref v1alpha1.ObjectRef
	// Stored is set only for a ResourceGroup in the cluster, and Inventory only for a group that was built from an inventory.
	Stored    *v1alpha1.ResourceGroup
	Inventory *inventory.Inventory
	// Members has one item for each reference in the spec.
	Members []member.Member
	Count   rollup.Count
	// Children holds the members that are themselves groups.
	Children map[identity.GKNN]*Group
	// The members that the user may not read are in FromOperator if the stored status was used for them, and else in Forbidden.
	FromOperator, Forbidden sets.Set[identity.GKNN]
	// PodsUnseen holds the workloads that are ready by their own status, and whose Pods the user may not read.
	PodsUnseen sets.Set[identity.GKNN]
	// Rollouts describes the rollouts of the workloads that are not ready.
	Rollouts map[identity.GKNN]*workload.Rollout
}

func refOf(group *v1alpha1.ResourceGroup) v1alpha1.ObjectRef {
	return v1alpha1.GroupRef{Namespace: group.Namespace, Name: group.Name}.ObjectRef()
}

// AsStored returns a group with the status that the operator stored. It has no Members.
func AsStored(stored *v1alpha1.ResourceGroup) *Group {
	return &Group{ResourceGroup: stored, Ref: refOf(stored), Stored: stored, Count: rollup.StoredCount(stored)}
}

// All yields a group and those below it, each once.
func (g *Group) All() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		seen := sets.New(g)
		queue := []*Group{g}
		for next := 0; next < len(queue); next++ {
			if !yield(queue[next]) {
				return
			}
			for _, child := range queue[next].Children {
				if !seen.Has(child) {
					seen.Insert(child)
					queue = append(queue, child)
				}
			}
		}
	}
}

// Restarts counts the container restarts of a group, and of the groups below it.
func (g *Group) Restarts() (restarts int) {
	for group := range g.All() {
		for _, m := range group.Members {
			if !m.Ignored {
				restarts += m.Pods().Restarts()
			}
		}
	}
	return restarts
}

// ReliesOnOperator reports whether the stored status was used for a member of a group, or of a group below it.
func (g *Group) ReliesOnOperator() bool {
	return slices.ContainsFunc(slices.Collect(g.All()), func(group *Group) bool { return len(group.FromOperator) > 0 })
}

// IsOvertaken reports whether a later revision has replaced the one that a wait is for, in a group or below it.
func (g *Group) IsOvertaken() bool {
	return slices.ContainsFunc(slices.Collect(g.All()), func(group *Group) bool {
		return group.Inventory != nil && group.Inventory.State.Reason == v1alpha1.ReasonSuperseded
	})
}

// HasUnreadableMember reports whether a group has a member that is not ignored and cannot be judged.
func (g *Group) HasUnreadableMember() bool { return g.hasUnreadableMember(sets.New[*Group]()) }

func (g *Group) hasUnreadableMember(visited sets.Set[*Group]) bool {
	if g == nil || visited.Has(g) {
		return false
	}
	visited.Insert(g)
	if g.Inventory != nil && g.Inventory.Unusable != nil {
		return true
	}
	return slices.ContainsFunc(g.Members, func(m member.Member) bool {
		if m.Ignored {
			return false
		}
		return g.Forbidden.Has(m.Key) || g.Children[m.Key].hasUnreadableMember(visited)
	})
}

// asMember returns the group's state as a member of its parent.
func (g *Group) asMember() member.State {
	state := rollup.OfSubgroup(g.ResourceGroup)
	// Without an operator, Ready's transition time would be the current time in every snapshot.
	state.Changed = observe.LastCameUp(g.Members)
	state.IsGated = g.Inventory != nil && tools.IsSourceObject(identity.Of(g.Inventory.Source).GroupKind)
	if g.Stored == nil {
		source := g.Inventory.State
		state.Ignored, state.SkippedBy, state.KeptBy = source.Ignored, source.SkippedBy, source.KeptBy
	}
	return state
}
