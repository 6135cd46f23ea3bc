package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// deletion is the goal of --for=delete.
type deletion struct {
	*session
	// search looks for the objects that a deleted source has left behind.
	search func(source v1alpha1.ObjectRef) (found []v1alpha1.ObjectRef, unsearched []string, err error)
	// tracked has each target and its members. They are remembered after the group or the release is gone.
	tracked []*deletionTarget
}

func newDeletion(ctx context.Context, s *session) *deletion {
	return &deletion{session: s, search: func(source v1alpha1.ObjectRef) ([]v1alpha1.ObjectRef, []string, error) {
		return s.cluster.Leftovers(ctx, source)
	}}
}

type deletionTarget struct {
	target
	members await.Remains
	notes   []string
	// judged is the target in the latest snapshot, or nil once its record is gone.
	judged *live.Group
}

func (g *deletion) check(s *live.Snapshot, targets []target) (state await.State, err error) {
	for _, t := range targets {
		if t.err != nil {
			return state, t.err
		}
		g.remember(t)
	}
	if len(g.tracked) == 0 {
		return state, errors.New("no ResourceGroup is selected, so it is unknown what should be gone; start the wait before the deletion")
	}
	if _, err := s.Catalog(); err != nil {
		return state, err
	}
	builder := g.builder(s)
	for _, d := range g.tracked {
		if err := g.gather(s, d); err != nil {
			return state, err
		}
		group, err := d.members.Judge(s, d.ref.Namespace)
		if err != nil {
			return state, err
		}
		r := builder.BuildDeletion(group, d.ref, d.title)
		r.Notes = d.notes
		if d.judged != nil {
			builder.AddFailedHooks(&r, d.judged)
		}
		state.Undecidable = state.Undecidable || len(group.Forbidden) > 0
		state.Reports = append(state.Reports, r)
	}
	return state, nil
}

// remember keeps the last copy of a target, which may be deleted before there has been time to read what it lists.
func (g *deletion) remember(t target) {
	if at := slices.IndexFunc(g.tracked, func(d *deletionTarget) bool { return d.ref == t.ref }); at < 0 {
		g.tracked = append(g.tracked, &deletionTarget{target: t, members: await.Remains{}})
	} else if !t.recordGone() {
		g.tracked[at].target = t
	}
}

func (g *deletion) gather(s *live.Snapshot, d *deletionTarget) (err error) {
	d.judged = nil
	if !d.recordGone() {
		err = d.addMembers(s)
	} else if len(d.members) == 0 {
		err = g.addLeftovers(d)
	}
	if err != nil {
		return err
	}
	if err := d.members.AddPods(s); err != nil {
		return fmt.Errorf("cannot tell whether the Pods of %s are gone: %w", d.title, err)
	}
	return nil
}

// addMembers adds the target's current members, recursively.
func (d *deletionTarget) addMembers(s *live.Snapshot) error {
	top, err := d.judge(s)
	if err != nil {
		return err
	}
	if d.inventory != nil && d.inventory.Unusable != nil && len(d.members) == 0 {
		return fmt.Errorf("cannot tell what %s has applied: %w", d.title, d.inventory.Unusable)
	}
	d.judged = top
	d.members.AddMembers(top)
	return nil
}

// addLeftovers fails if it finds none, since a misspelt name would look the same.
func (g *deletion) addLeftovers(d *deletionTarget) error {
	found, unsearched, err := g.search(d.ref)
	switch {
	case err != nil:
		return fmt.Errorf("cannot look for what %s has left: %w", d.title, err)
	case len(found) == 0:
		return fmt.Errorf("%s, and nothing of it is left, so it may be deleted or misspelled; start the wait before the deletion%s",
			cmp.Or(d.missing, d.title+" does not exist"), map[string]string{helm.Kind().Group: ", or uninstall with --keep-history"}[d.ref.Group])
	case len(unsearched) > 0:
		d.notes = []string{"Its members were found by their labels, and these could not be searched: " + text.List(unsearched, 5) + "."}
	}
	d.members.Add(found...)
	return nil
}
