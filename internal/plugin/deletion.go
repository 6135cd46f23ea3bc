package plugin

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
)

// deletion is the goal of --for=delete.
type deletion struct {
	*session
	// doomed has each target and its members. It outlasts the group or the release that named them.
	doomed []*doomed
}

type doomed struct {
	target
	members sets.Set[v1alpha1.ObjectRef]
}

func (g *deletion) check(s *live.Snapshot, targets []target) (now standing, err error) {
	for _, t := range targets {
		if err := g.remember(s, t); err != nil {
			return now, err
		}
	}
	if len(g.doomed) == 0 {
		return standing{reports: []report.Report{{Target: "what was selected", Status: v1alpha1.NotFound, Done: true}}}, nil
	}
	builder := g.builder(s)
	for _, d := range g.doomed {
		// It must not pass for the target itself, which may be one of its own members.
		group, err := s.JudgeInventory(v1alpha1.ObjectRef{Namespace: d.ref.Namespace}, &inventory.Inventory{Members: d.members.UnsortedList()})
		if err != nil {
			return now, err
		}
		r := builder.BuildDeletion(group, d.ref, d.title)
		if d.missing != nil {
			r.Notes = []string{"it was gone before the wait began, so there is no telling whether its members are"}
		}
		now.beyondHelp = now.beyondHelp || len(group.Unread) > 0
		now.reports = append(now.reports, r)
	}
	return now, nil
}

func (g *deletion) remember(s *live.Snapshot, t target) error {
	at := slices.IndexFunc(g.doomed, func(d *doomed) bool { return d.ref == t.ref })
	if at < 0 {
		at, g.doomed = len(g.doomed), append(g.doomed, &doomed{t, sets.New[v1alpha1.ObjectRef]()})
	}
	if t.missing != nil {
		return nil
	}
	top, err := t.judge(s)
	if err != nil {
		return err
	}
	if t.inventory != nil && t.inventory.Unusable != nil && len(g.doomed[at].members) == 0 {
		return fmt.Errorf("cannot tell what %s has applied: %w", t.title, t.inventory.Unusable)
	}
	for group := range top.All() {
		for i, ref := range group.Spec.Refs() {
			key := group.Members[i].Key
			if ref != inventory.HelmRef(ref.Namespace, ref.Name) && (group.Inventory == nil || !slices.Contains(group.Inventory.Kept, ref)) {
				g.doomed[at].members.Insert(v1alpha1.ObjectRef{Group: key.Group, Kind: key.Kind, Namespace: key.Namespace, Name: key.Name})
			}
		}
	}
	return nil
}
