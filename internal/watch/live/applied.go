package live

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// RequireRevision makes a source pass or fail only at a revision. It needs Options.RequireApplied.
func (s *Snapshot) RequireRevision(source v1alpha1.ObjectRef, revision string) error {
	return s.gate.Require(source, revision)
}

// requireApplied passes an inventory through the gate, if Options.RequireApplied is set.
func (s *Snapshot) requireApplied(inv *inventory.Inventory) *inventory.Inventory {
	hasSource := inv != nil && inv.Source.Kind != ""
	if !s.cluster.options.RequireApplied || !hasSource || inv.Unread {
		return inv
	}
	inv = s.gate.Check(inv)
	s.RecheckAt(s.gate.Next)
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
