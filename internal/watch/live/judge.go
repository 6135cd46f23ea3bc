package live

import (
	"cmp"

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
	return s.judge(&Group{ResourceGroup: inv.Group(cmp.Or(ref.Namespace, inv.Home), ref.Name), Ref: ref, Inventory: inv})
}

func (s *Snapshot) judge(group *Group) (*Group, error) {
	if _, err := s.Catalog(); err != nil {
		return nil, err
	}
	key := identity.Of(group.Ref)
	s.judged[key] = group
	r := newReader(s, group)
	r.resolveInventory()
	previous := s.cluster.memory.statuses[key]
	seen := r.walk(previous)
	r.holdUndoneMembers(seen.Members)
	for i := range seen.Members {
		r.followUp(&seen.Members[i])
	}
	if group.Stored == nil && previous != nil {
		group.Status = *previous // The previous status has the transition times.
	}
	report := rollup.Compute(group.ResourceGroup, seen.Members, s.Now, seen.GroupConditions...)
	group.Status, group.Count, group.Members = report.Status, report.Count, seen.Members
	return group, nil
}

// resolveInventory settles the inventory that the group is judged by, and judges the sources that the inventory lists.
func (r *reader) resolveInventory() {
	if r.group.Stored != nil {
		r.followSource()
		return
	}
	r.group.Inventory = r.requireApplied(r.group.Inventory)
	if r.group.Inventory.Source.Kind != "" {
		r.judgeNested(r.group)
	}
}

// judgeNested judges the sources that a source lists by their own members.
func (s *Snapshot) judgeNested(group *Group) {
	nested, _ := tools.Nested(group.Inventory, s.Source) // The snapshot has already recorded what is unread.
	for _, inv := range nested {
		key := identity.Of(inv.Source)
		group.Children[key] = s.judged[key]
		if group.Children[key] == nil {
			group.Children[key], _ = s.JudgeInventory(inv.Source, inv) // The kinds are known by now.
		}
	}
}

// walk observes the group's members. previous may be nil.
func (r *reader) walk(previous *v1alpha1.ResourceGroupStatus) observe.Observation {
	options := r.cluster.options
	// The flags have already been validated.
	timing, _ := rollup.TimingOf(&r.group.Status).WithOverrides(options.FailAfter, options.MinUptime)
	seen := observe.Group(r.group.ResourceGroup, r, observe.Settings{
		Timing: timing, Inventory: r.group.Inventory, Previous: previous,
		Access: check.Everything, RollsBack: options.RequireApplied, SecondOpinion: r.secondOpinion,
	}, r.Now)
	r.RecheckAt(seen.Deadline)
	return seen
}

// followUp reads what a member's report needs, and starts to read what its next verdict will.
func (r *reader) followUp(m *member.Member) {
	isUnreadyWorkload := m.IsUnready() && m.Inquiry != nil && m.Subject() != nil
	isKindUnknown := m.Reason == v1alpha1.ReasonKindNotFound || m.Reason == v1alpha1.ReasonAPIUnavailable
	switch {
	case !m.Exists && isKindUnknown:
		r.rediscover()
	case m.Warning != nil && m.Warning.Reason == v1alpha1.ReasonAutoscalerInactive:
		r.rediscover() // The same deploy may bring the metrics API.
	case m.Reason == v1alpha1.ReasonGenerationNotObserved && workload.RunsPods(m.Workload()):
		r.prefetch(m.Key.Namespace, lookup.Of(workload.ReplicaSetKind), lookup.Pods)
	case !isUnreadyWorkload, m.Inquiry.Lookup == lookup.Forbidden:
	case m.CausePending() && r.cluster.options.ClusterWideFrom > 0:
		// The checks learn of one feed at a time, and each would take another snapshot of every group.
		r.prefetch(m.PodNamespace(), lookup.Pods, lookup.Warnings)
	default:
		r.group.Rollouts[m.Key] = workload.RolloutOf(r.search(m.PodNamespace()), m.Subject())
	}
}
