package plugin

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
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
		g.remember(t)
	}
	if len(g.doomed) == 0 {
		return standing{reports: []report.Report{{Target: "what was selected", Status: v1alpha1.NotFound, Done: true}}}, nil
	}
	builder := g.builder(s)
	for _, d := range g.doomed {
		if err := d.gather(s); err != nil {
			return now, err
		}
		// It must not pass for the target itself, which may be one of its own members.
		group, err := s.JudgeInventory(v1alpha1.ObjectRef{Namespace: d.ref.Namespace}, &inventory.Inventory{Members: d.members.UnsortedList()})
		if err != nil {
			return now, err
		}
		r := builder.BuildDeletion(group, d.ref, d.title)
		if d.missing != "" {
			r.Notes = []string{"There is no telling what its members were: " + text.Line(d.missing, health.MaxMessage) + "."}
		}
		now.beyondHelp = now.beyondHelp || len(group.Unread) > 0
		now.reports = append(now.reports, r)
	}
	return now, nil
}

// remember keeps the last copy of a target, which may go before there has been time to read what it lists.
func (g *deletion) remember(t target) {
	if at := slices.IndexFunc(g.doomed, func(d *doomed) bool { return d.ref == t.ref }); at < 0 {
		g.doomed = append(g.doomed, &doomed{t, sets.New[v1alpha1.ObjectRef]()})
	} else if t.missing == "" {
		g.doomed[at].target = t
	}
}

// gather adds the members that the target has now, to any depth.
func (t *doomed) gather(s *live.Snapshot) error {
	if t.missing != "" {
		return nil
	}
	top, err := t.judge(s)
	if err != nil {
		return err
	}
	if t.inventory != nil && t.inventory.Unusable != nil && len(t.members) == 0 {
		return fmt.Errorf("cannot tell what %s has applied: %w", t.title, t.inventory.Unusable)
	}
	for group := range top.All() {
		for i, ref := range group.Spec.Refs() {
			key := group.Members[i].Key
			if ref != inventory.HelmRef(ref.Namespace, ref.Name) && (group.Inventory == nil || !slices.Contains(group.Inventory.Kept, ref)) {
				t.members.Insert(v1alpha1.ObjectRef{Group: key.Group, Kind: key.Kind, Namespace: key.Namespace, Name: key.Name})
			}
		}
	}
	return nil
}
