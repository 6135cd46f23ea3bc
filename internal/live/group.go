package live

import (
	"iter"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Group is a group, or what stands for one, with the status that its live members give it.
type Group struct {
	*v1alpha1.ResourceGroup
	// Ref is the group itself, or the source that it was made of.
	Ref v1alpha1.ObjectRef
	// Stored is nil unless it is a ResourceGroup in the cluster, and Inventory unless it was made of one.
	Stored    *v1alpha1.ResourceGroup
	Inventory *inventory.Inventory
	// Members has one item for each reference in the spec.
	Members []member.Member
	Count   rollup.Count
	// Below has the members that are groups in their turn.
	Below map[resourcemap.GKNN]*Group
	// Relied and Unread have the members that the user may not judge: with the operator's word for them, and without.
	Relied, Unread sets.Set[resourcemap.GKNN]
	// Rollouts has what the workloads that are not ready are changing.
	Rollouts map[resourcemap.GKNN]*cause.Rollout
}

func refOf(group *v1alpha1.ResourceGroup) v1alpha1.ObjectRef {
	return v1alpha1.GroupRef{Namespace: group.Namespace, Name: group.Name}.ObjectRef()
}

// AsStored is a group as the operator has judged it. It has no Members.
func AsStored(stored *v1alpha1.ResourceGroup) *Group {
	return &Group{ResourceGroup: stored, Ref: refOf(stored), Stored: stored, Count: rollup.StoredCount(stored)}
}

// All yields a group and those below it, each once.
func (g *Group) All() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		seen := sets.New(g)
		for queue := []*Group{g}; len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			for _, below := range queue[0].Below {
				if !seen.Has(below) {
					seen.Insert(below)
					queue = append(queue, below)
				}
			}
		}
	}
}

// Judge rolls up a group from its live members. Its stored status serves as memory,
// and stands in for what the user may not read.
func (s *Snapshot) Judge(stored *v1alpha1.ResourceGroup) (*Group, error) {
	if group := s.judged[kinds.KeyOf(refOf(stored))]; group != nil {
		return group, nil
	}
	return s.judge(&Group{ResourceGroup: new(*stored), Ref: refOf(stored), Stored: stored})
}

// JudgeInventory rolls up what has no group of its own. ref says what that is.
func (s *Snapshot) JudgeInventory(ref v1alpha1.ObjectRef, inv *inventory.Inventory) (*Group, error) {
	return s.judge(&Group{ResourceGroup: inv.Group(ref.Namespace, ref.Name), Ref: ref, Inventory: inv})
}

func (s *Snapshot) judge(group *Group) (*Group, error) {
	if _, err := s.Catalog(); err != nil {
		return nil, err
	}
	s.judged[kinds.KeyOf(group.Ref)] = group
	group.Below, group.Rollouts = map[resourcemap.GKNN]*Group{}, map[resourcemap.GKNN]*cause.Rollout{}
	group.Relied, group.Unread = sets.New[resourcemap.GKNN](), sets.New[resourcemap.GKNN]()
	r := &reader{Snapshot: s, group: group}
	if group.Stored != nil {
		r.followSource()
	}
	// The flags have been checked.
	timing, _ := rollup.TimingOf(&group.Status).Amended(s.cluster.options.FailAfter, s.cluster.options.MinUptime)
	seen := observe.Group(group.ResourceGroup, r, observe.Settings{Timing: timing, Inventory: group.Inventory, Thorough: true}, s.Now)
	s.Expire(seen.Deadline)
	for i := range seen.Members {
		switch m := &seen.Members[i]; {
		case !m.Exists && (m.Reason == v1alpha1.ReasonKindNotFound || m.Reason == v1alpha1.ReasonAPIUnavailable):
			s.rediscover()
		case m.Reason == v1alpha1.ReasonGenerationNotObserved && m.Key.Group == "apps":
			// Its Pods will be needed in a moment, and then need not be waited for.
			r.prefetch(m.Key.Namespace, cause.ReplicaSetKind, cause.PodKind)
		case m.Finding == nil:
		case m.Finding.Sight == cause.Hidden:
			r.relyForPods(m)
		case m.Status != v1alpha1.Current && m.Subject().IsWorkload():
			group.Rollouts[m.Key] = m.Subject().Rollout(cause.Question{Clues: r, Namespace: m.Key.Namespace})
		}
	}
	report := rollup.Compute(group.ResourceGroup, seen.Members, s.Now, seen.Notes...)
	group.Status, group.Count, group.Members = report.Status, report.Count, seen.Members
	return group, nil
}

// asMember is how a group counts in the one above it.
func (g *Group) asMember() member.State {
	state := rollup.OfSubgroup(g.ResourceGroup)
	// With no operator, the time of its Ready would be now at every look.
	state.Changed = observe.Observation{Members: g.Members}.LastArrival()
	if g.Stored == nil {
		state.Ignored, state.SkippedBy = g.Inventory.State.Ignored, g.Inventory.State.SkippedBy
	}
	return state
}
