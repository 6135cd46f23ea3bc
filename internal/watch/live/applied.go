package live

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// gate returns the gate that follows a source.
func (c *Cluster) gate(source v1alpha1.ObjectRef) *inventory.Gate {
	if c.memory.gates[source] == nil {
		c.memory.gates[source] = &inventory.Gate{}
	}
	return c.memory.gates[source]
}

// RequireRevision makes a source pass or fail only at a revision. It needs Options.RequireApplied.
func (s *Snapshot) RequireRevision(source v1alpha1.ObjectRef, revision string) {
	s.cluster.gate(source).Revision = revision
}

// requireApplied passes an inventory through its source's gate, if Options.RequireApplied is set.
func (s *Snapshot) requireApplied(inv *inventory.Inventory) *inventory.Inventory {
	hasSource := inv != nil && inv.Source.Kind != ""
	if !s.cluster.options.RequireApplied || !hasSource || inv.Unread {
		return inv
	}
	inv, again := s.cluster.gate(inv.Source).Check(inv, s.Now)
	s.RecheckAt(again)
	return inv
}

// requireMemberApplied is like requireApplied, for a source that is a plain member.
func (r *reader) requireMemberApplied(key identity.GKNN, state member.State) member.State {
	if r.cluster.options.RequireApplied && tools.IsSourceObject(key.GroupKind) {
		inv, _ := r.Source(key.Ref()) // The member itself has just been read.
		inv = r.requireApplied(inv)
		if inv != nil && inv.State.Reason == v1alpha1.ReasonNotApplied {
			state.Verdict = inv.State.Verdict
		}
	}
	return state
}
