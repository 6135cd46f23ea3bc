package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// operatorLag is how long an operator gets to agree with the live verdict. It may hold a write for 3 s during an apply.
const operatorLag = 5 * time.Second

// readiness is the goal of a plain wait. The live members decide, since an
// operator's verdict may be from before the apply, or there may be no operator.
type readiness struct {
	*session
	// revision, if set, is the one that the Flux and Argo CD targets must have tried.
	revision string
	witness  operatorWitness
	// differsSince records, for each group, since when the stored verdict has differed from the live one.
	differsSince map[v1alpha1.ObjectRef]time.Time
}

func (g *readiness) check(s *live.Snapshot, targets []target) (state await.State, err error) {
	targets = slices.DeleteFunc(targets, func(t target) bool { return t.selected && t.disabled() })
	if len(targets) == 0 {
		return state, errors.New("no ResourceGroup is selected, so there is nothing to wait for")
	}
	if err := g.requireRevision(s, targets); err != nil {
		return state, err
	}
	builder, differsSince := g.builder(s), map[v1alpha1.ObjectRef]time.Time{}
	for _, t := range targets {
		if t.disabled() {
			t.err = fmt.Errorf("cannot tell how %s is: %s", t.title, rollup.VerdictOfGroup(t.stored).Message)
		}
		if !t.usable() {
			state.Reports, state.Unusable = append(state.Reports, g.targets.unusable(s, t)), true
			continue
		}
		group, err := t.judge(s)
		if err != nil {
			return state, err
		}
		r := builder.Build(group, t.title)
		if awaitsOperator(group, r) {
			differsSince[t.ref] = cmp.Or(g.differsSince[t.ref], firstDiffered(t.stored, s.Now))
			if agreed := differsSince[t.ref].Add(operatorLag); s.Now.Before(agreed) {
				state.Provisional = true
				s.RecheckAt(agreed)
			}
		}
		if g.witness.doubts(s, group, &r) {
			state.Provisional, state.Unreadable, state.Undecidable = g.witness.stillLooking(s), true, true
		}
		if !r.Done && group.HasUnreadableMember() {
			state.Unreadable, state.Undecidable = true, state.Undecidable || t.stored == nil || group.IsOvertaken()
		}
		state.Reports, state.Restarts = append(state.Reports, r), state.Restarts+group.Restarts()
	}
	if s.Complete() {
		g.differsSince = differsSince
	}
	return state, nil
}

func (g *readiness) requireRevision(s *live.Snapshot, targets []target) error {
	if g.revision == "" {
		return nil
	}
	required := false
	for _, t := range targets {
		source := t.ref
		if t.stored != nil {
			source, _ = autogroup.SourceOf(t.stored)
		}
		if tools.IsSourceObject(identity.Of(source).GroupKind) || !t.usable() {
			if err := s.RequireRevision(source, g.revision); err != nil {
				return fmt.Errorf("--revision %s: %w", g.revision, err)
			}
			required = true
		}
	}
	if !required {
		return errors.New("--revision needs a Flux or Argo CD object, or its generated group, as a target")
	}
	return nil
}

// awaitsOperator reports whether a verdict would end the wait, but the operator does not agree yet. An operator that
// has just started may know more, and the next reader of the group should see the same result.
func awaitsOperator(group *live.Group, r report.Report) bool {
	if group.Stored == nil || !r.Done && r.Status != v1alpha1.Failed {
		return false
	}
	// A failure that comes from the stored status may be from before the fix.
	return rollup.VerdictOfGroup(group.Stored).Status != r.Status || !r.Done && len(group.FromOperator) > 0
}

// firstDiffered is now, unless no operator has ever reported on the group.
func firstDiffered(stored *v1alpha1.ResourceGroup, state time.Time) time.Time {
	if len(stored.Status.Conditions) == 0 {
		return stored.CreationTimestamp.Time
	}
	return state
}
