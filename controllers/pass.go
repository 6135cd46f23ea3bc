package controllers

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/clues"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// observe walks a group, and leaves it interested in exactly what the walk has read.
func (v *view) observe(group *groups.Record, settings observe.Settings, now time.Time) (seen observe.Observation) {
	reader := &pass{view: v, group: client.ObjectKeyFromObject(group), catalog: v.discovery.Catalog()}
	if !group.Disabled() {
		reader.membersRead = make([]resourcemap.GKNN, 0, len(group.Spec.Resources))
		seen = observe.Group(group.ResourceGroup, reader, settings, now)
	}
	if slices.ContainsFunc(seen.Members, func(m member.Member) bool { return !m.Exists && m.Reason != v1alpha1.ReasonNotFound && !m.Syncing() }) {
		reader.register(anyKind())
	}
	v.memberMap.Set(reader.group, reader.membersRead)
	if v.discovery.Catalog() != reader.catalog {
		v.groups.Wake(reader.group) // The news came before the interest.
	}
	v.clueMap.Set(reader.group, reader.cluesRead)
	return seen
}

func (v *view) release(group types.NamespacedName) {
	v.memberMap.Set(group, nil)
	v.clueMap.Set(group, nil)
}

// pass is the observe.Reader of one walk. It registers the group's interest in
// each thing before it reads it, so that no event falls between the two.
type pass struct {
	view                   *view
	group                  types.NamespacedName
	catalog                *kinds.Catalog
	membersRead, cluesRead []resourcemap.GKNN
}

func (p *pass) register(key resourcemap.GKNN) {
	p.view.memberMap.Add(p.group, key)
	p.membersRead = append(p.membersRead, key)
}

func (p *pass) Catalog() *kinds.Catalog { return p.catalog }

func (p *pass) Member(kind kinds.Kind, key resourcemap.GKNN) member.State {
	p.register(key)
	return p.view.members.Look(kind, key)
}

func (p *pass) Subgroup(name types.NamespacedName) member.State {
	key := kinds.GroupKey(name)
	p.register(key)
	switch record, watch := p.view.groups.Find(name); {
	case watch.Phase == informer.Syncing:
		return member.Listing(kinds.ResourceGroupResource().GroupResource())
	case watch.Phase == informer.Failing:
		return member.Unwatched(kinds.ResourceGroupResource().GroupResource(), watch.Err)
	case record == nil:
		return member.Absent(key)
	default:
		return record.State
	}
}

func (p *pass) Links(name types.NamespacedName) []types.NamespacedName {
	p.register(resourcemap.GKNN{GroupKind: groups.LinksKind(), Namespace: name.Namespace, Name: name.Name})
	if record, _ := p.view.groups.Find(name); record != nil {
		return record.Subgroups
	}
	return nil
}

func (p *pass) Find(kind schema.GroupKind, namespace string, key cause.Key) ([]*cause.Clue, cause.Sight) {
	interest := clues.Interest(kind, namespace, key)
	p.view.clueMap.Add(p.group, interest)
	p.cluesRead = append(p.cluesRead, interest)
	return p.view.clues.Find(kind, namespace, key)
}
