package autogroup

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
)

// inventoryOf returns a source's inventory, with the members as its group is to list them.
func (p planner) inventoryOf(ref v1alpha1.ObjectRef, source *Source) (*inventory.Inventory, error) {
	inv, err := p.read(ref, source)
	if err != nil {
		return nil, err
	}
	subgroups, plain := map[v1alpha1.ObjectRef]v1alpha1.ObjectRef{}, map[v1alpha1.ObjectRef]inventory.Account{}
	var ignored []v1alpha1.ObjectRef
	for _, nested := range nestedIn(inv) {
		child, err := p.visible(nested, ref.Namespace)
		var name string
		if child != nil {
			name, err = p.subgroupFor(child, inv)
		}
		switch {
		case err != nil:
			return nil, err
		case name != "":
			subgroups[nested] = v1alpha1.GroupRef{Namespace: nested.Namespace, Name: name}.ObjectRef()
			if state := child.Inventory.State; state.Ignored || state.SkippedBy&inv.HonoursMarksOf != 0 {
				ignored = append(ignored, subgroups[nested])
			}
		case child != nil && ToolOf(nested.Group) == Flux:
			plain[nested] = child.Inventory.Own
		}
	}
	inv = respell(inv, p.Catalog(), subgroups)
	inv.Nested = plain
	for _, subgroup := range ignored {
		inv.Ignore(subgroup)
	}
	if inv.Confinement != nil {
		inv.Confinement.Vouched = sets.New(slices.Collect(maps.Values(subgroups))...)
	}
	return inv, nil
}

// read confines what comes from Helm's storage, which anyone who may write Secrets can forge.
func (p planner) read(ref v1alpha1.ObjectRef, source *Source) (*inventory.Inventory, error) {
	own := source.Inventory
	if own == nil {
		release, err := p.Release(types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
		if release == nil {
			return nil, cmp.Or(err, ErrSyncing) // It has only just gone.
		}
		release.Confinement = &inventory.Confinement{Namespaces: []string{ref.Namespace}}
		return release, nil
	}
	if own.Release.Name == "" {
		return own, nil
	}
	if refusal, refused := p.Tenancy.Refuses(ref.Namespace, own.Release.Namespace); refused {
		return own.Through(nil, fmt.Errorf("its Helm release is stored %s", refusal.Message)), nil
	}
	release, err := p.Release(own.Release)
	if errors.Is(err, ErrSyncing) || err != nil && len(own.Members) == 0 {
		return nil, err
	}
	inv := own.Through(release, nil)
	if len(own.Members) == 0 {
		inv.Confinement = &inventory.Confinement{Namespaces: []string{ref.Namespace, own.Release.Namespace}}
	}
	return inv, nil
}

// nestedIn returns the other sources that an inventory lists.
func nestedIn(inv *inventory.Inventory) (nested []v1alpha1.ObjectRef) {
	sourceKinds := inventory.SourceKinds()
	for _, ref := range inv.Members {
		if ref != inv.Source && slices.Contains(sourceKinds, kinds.KeyOf(ref).GroupKind) {
			nested = append(nested, ref)
		}
	}
	return nested
}

// subgroupFor returns the group of a source that another lists, or "" if that is to stay a plain member.
func (p planner) subgroupFor(child *Source, parent *inventory.Inventory) (string, error) {
	ref, state := child.Inventory.Source, child.Inventory.State
	if wanted, _ := p.wantsGroup(ref, child); !wanted || state.Reason == v1alpha1.ReasonOtherCluster || !parent.Confinement.Admits(ref, ref.Namespace, state) {
		return "", nil
	}
	if cyclic, err := p.leadsTo(parent.Source, child, sets.New(ref)); cyclic || err != nil {
		return "", err
	}
	if groups := p.groupsOf(ref); len(groups) > 0 {
		return groups[0].Name, nil
	}
	return p.freeName(ref, child.Inventory), nil
}

// visible returns a Flux or Argo CD object, if it is followed and a group in a namespace may know of it.
func (p planner) visible(ref v1alpha1.ObjectRef, from string) (*Source, error) {
	if !slices.Contains(p.Tools, ToolOf(ref.Group)) || !p.reaches(from, ref.Namespace) {
		return nil, nil
	}
	source, err := p.Source(ref)
	// Any other failure shows in the entry of the plain member.
	if source == nil && errors.Is(err, ErrSyncing) {
		return nil, err
	}
	return source, nil
}

// leadsTo reports whether a source lists root, at any depth. As subgroups the two would be a cycle.
func (p planner) leadsTo(root v1alpha1.ObjectRef, from *Source, visited sets.Set[v1alpha1.ObjectRef]) (bool, error) {
	for _, ref := range nestedIn(from.Inventory) {
		if ref == root {
			return true, nil
		}
		if visited.Has(ref) {
			continue
		}
		visited.Insert(ref)
		next, err := p.visible(ref, root.Namespace)
		found := false
		if next != nil {
			found, err = p.leadsTo(root, next, visited)
		}
		if found || err != nil {
			return found, err
		}
	}
	return false, nil
}

// respell puts subgroups in the place of their sources, and takes from
// cluster-scoped members the namespace that a manifest has given them.
func respell(inv *inventory.Inventory, catalog *kinds.Catalog, subgroups map[v1alpha1.ObjectRef]v1alpha1.ObjectRef) *inventory.Inventory {
	return inv.Respelt(func(ref v1alpha1.ObjectRef) v1alpha1.ObjectRef {
		if kind, served := catalog.Kind(kinds.KeyOf(ref).GroupKind); served && !kind.Namespaced {
			ref.Namespace = ""
		}
		return cmp.Or(subgroups[ref], ref)
	})
}
