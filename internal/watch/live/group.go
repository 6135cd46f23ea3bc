package live

import (
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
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
	// Stored is set only for a ResourceGroup in the cluster, and Inventory only for a group that was built from one.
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
		for queue := []*Group{g}; len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			for _, child := range queue[0].Children {
				if !seen.Has(child) {
					seen.Insert(child)
					queue = append(queue, child)
				}
			}
		}
	}
}

// Restarts counts those of the containers of a group, and of the groups below it.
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

// HasUnreadableMember reports whether a group has a member that is not ignored and cannot be judged.
func (g *Group) HasUnreadableMember() bool { return g.hasUnreadableMember(sets.New[*Group]()) }

func (g *Group) hasUnreadableMember(visited sets.Set[*Group]) bool {
	if g == nil || visited.Has(g) {
		return false
	}
	visited.Insert(g)
	return g.Inventory != nil && g.Inventory.Unusable != nil || slices.ContainsFunc(g.Members, func(m member.Member) bool {
		return !m.Ignored && (g.Forbidden.Has(m.Key) || g.Children[m.Key].hasUnreadableMember(visited))
	})
}

// Judge rolls up a group from its live members. Its stored status supplies the previous verdicts, and the state of the
// members that the user may not read.
func (s *Snapshot) Judge(stored *v1alpha1.ResourceGroup) (*Group, error) {
	if group := s.judged[identity.Of(refOf(stored))]; group != nil {
		return group, nil
	}
	return s.judge(&Group{ResourceGroup: new(*stored), Ref: refOf(stored), Stored: stored})
}

// JudgeInventory rolls up an inventory that has no stored group. ref identifies it.
func (s *Snapshot) JudgeInventory(ref v1alpha1.ObjectRef, inv *inventory.Inventory) (*Group, error) {
	return s.judge(&Group{ResourceGroup: inv.Group(ref.Namespace, ref.Name), Ref: ref, Inventory: inv})
}

func (s *Snapshot) judge(group *Group) (*Group, error) {
	if _, err := s.Catalog(); err != nil {
		return nil, err
	}
	s.judged[identity.Of(group.Ref)] = group
	group.Children, group.Rollouts = map[identity.GKNN]*Group{}, map[identity.GKNN]*workload.Rollout{}
	group.FromOperator, group.Forbidden, group.PodsUnseen = sets.New[identity.GKNN](), sets.New[identity.GKNN](), sets.New[identity.GKNN]()
	r := &reader{Snapshot: s, group: group}
	if group.Stored != nil {
		r.followSource()
	} else if group.Inventory.Source.Kind != "" {
		s.judgeNested(group)
	}
	group.Inventory = s.requireApplied(group.Inventory)
	previous := s.cluster.statuses[identity.Of(group.Ref)]
	// The flags have already been validated.
	timing, _ := rollup.TimingOf(&group.Status).WithOverrides(s.cluster.options.FailAfter, s.cluster.options.MinUptime)
	seen := observe.Group(group.ResourceGroup, r, observe.Settings{
		Timing: timing, Inventory: group.Inventory, Previous: previous,
		Access: check.Everything, RollsBack: s.cluster.options.RequireApplied, SecondOpinion: r.secondOpinion,
	}, s.Now)
	s.RecheckAt(seen.Deadline)
	if inv := group.Inventory; inv != nil && len(inv.Specs) > 0 {
		for i, ref := range group.Spec.Refs() {
			s.holdUndone(&seen.Members[i], inv.Specs[ref])
		}
	}
	for i := range seen.Members {
		r.followUp(&seen.Members[i])
	}
	if group.Stored == nil && previous != nil {
		group.Status = *previous // It has the transition times.
	}
	report := rollup.Compute(group.ResourceGroup, seen.Members, s.Now, seen.GroupConditions...)
	group.Status, group.Count, group.Members = report.Status, report.Count, seen.Members
	return group, nil
}

// followUp reads what a member's report needs, and starts to read what its next verdict will.
func (r *reader) followUp(m *member.Member) {
	isUnreadyWorkload := m.IsUnready() && m.Inquiry != nil && workload.RunsPods(m.Workload())
	switch {
	case !m.Exists && (m.Reason == v1alpha1.ReasonKindNotFound || m.Reason == v1alpha1.ReasonAPIUnavailable):
		r.rediscover()
	case m.Warning != nil && m.Warning.Reason == v1alpha1.ReasonAutoscalerInactive:
		r.rediscover() // The same deploy may bring the metrics API.
	case m.Reason == v1alpha1.ReasonGenerationNotObserved && workload.RunsPods(m.Workload()):
		r.prefetch(m.Key.Namespace, lookup.Of(workload.ReplicaSetKind), lookup.Pods)
	case !isUnreadyWorkload, m.Inquiry.Lookup == lookup.Forbidden:
	case m.CausePending() && r.cluster.options.ClusterWideFrom > 0:
		// The checks learn of one feed at a time, and each would take another snapshot of every group.
		r.prefetch(m.Key.Namespace, lookup.Pods, lookup.Warnings)
	default:
		r.group.Rollouts[m.Key] = workload.RolloutOf(r.search(m.Key.Namespace), m.Workload())
	}
}

// judgeNested judges the sources that a source lists by their own members.
func (s *Snapshot) judgeNested(group *Group) {
	nested, _ := tools.Nested(group.Inventory, s.Source) // The snapshot has already recorded that it is incomplete.
	for _, inv := range nested {
		key := identity.Of(inv.Source)
		group.Children[key] = s.judged[key]
		if group.Children[key] == nil {
			group.Children[key], _ = s.JudgeInventory(inv.Source, inv) // The kinds are known by now.
		}
	}
}

// asMember returns the group's state as a member of its parent.
func (g *Group) asMember() member.State {
	state := rollup.OfSubgroup(g.ResourceGroup)
	// Without an operator, Ready's transition time would be the current time in every snapshot.
	state.Changed = observe.LastCameUp(g.Members)
	if g.Stored == nil {
		state.Ignored, state.SkippedBy = g.Inventory.State.Ignored, g.Inventory.State.SkippedBy
	}
	return state
}
