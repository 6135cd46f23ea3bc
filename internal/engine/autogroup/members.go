package autogroup

import (
	"cmp"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/tenancy"
)

// inventoryOf returns a source's inventory, with the members as its group should list them.
func (p planner) inventoryOf(source v1alpha1.ObjectRef) (*inventory.Inventory, error) {
	reader := p.readerFor(source)
	inv, err := reader.Read(tools.Storage(), source)
	if inv == nil || err != nil {
		return nil, cmp.Or(err, inventory.ErrNotRead) // The source was deleted a moment ago.
	}
	nested, err := tools.Nested(inv, func(child v1alpha1.ObjectRef) (*inventory.Inventory, error) {
		if !slices.Contains(p.Tools, tools.NameOf(child)) {
			return nil, nil
		}
		return reader.Read(tools.Storage(), child)
	})
	if err != nil {
		return nil, err
	}
	subgroups := map[v1alpha1.ObjectRef]subgroup{}
	for _, child := range nested {
		if wanted, _, _ := p.wantsGroup(child.Source); !wanted {
			continue
		}
		if name := p.groupName(child); name != "" {
			subgroups[child.Source] = subgroup{name, inv.Skips(child.State)}
		}
	}
	return withSubgroups(inv, p.Catalog(), subgroups), nil
}

// readerFor returns a reader that is limited to what the group of a source may see.
func (p planner) readerFor(own v1alpha1.ObjectRef) inventory.Reader {
	reader := p.Sources()
	reader.Sees = func(other v1alpha1.ObjectRef, consent member.Consent) (bool, error) {
		if placeholder, denied := p.Tenancy.Denies(own.Namespace, other.Namespace); denied {
			why := errors.New("it is " + placeholder.Message)
			return false, apierrors.NewForbidden(schema.GroupResource{Resource: other.Kind}, other.Name, why)
		}
		if !p.Tenancy.NeedsConsent(own.Namespace, other.Namespace) || tenancy.IsConsentFor(consent, own) {
			return true, nil
		}
		namespace, known := p.Namespace(other.Namespace)
		if !known {
			return false, inventory.ErrNotRead
		}
		return p.Tenancy.ReadsNamespaces() && namespace.Consent.Allows(own.Namespace), nil
	}
	return reader
}

// groupName is the name that a source's group has or is about to get, or "" if none is free.
func (p planner) groupName(inv *inventory.Inventory) string {
	if groups := p.groupsOf(inv.Source); len(groups) > 0 {
		return groups[0].Name
	}
	return p.freeName(inv.Source, inv)
}

// subgroup is the generated group that is listed in place of a nested source.
type subgroup struct {
	name    string
	ignored bool
}

// withSubgroups returns a copy of an inventory that lists subgroups in place of their sources. It also drops the
// namespace that a manifest has given to a cluster-scoped member.
func withSubgroups(inv *inventory.Inventory, catalog *kinds.Catalog, subgroups map[v1alpha1.ObjectRef]subgroup) *inventory.Inventory {
	rename := func(ref v1alpha1.ObjectRef) v1alpha1.ObjectRef {
		if group, replaced := subgroups[ref]; replaced {
			return groupRef(ref.Namespace, group.name)
		}
		if kind, served := catalog.Kind(schema.GroupKind{Group: ref.Group, Kind: ref.Kind}); served && !kind.Namespaced {
			ref.Namespace = ""
		}
		return ref
	}
	inv = inv.MapMembers(rename)
	inv.ConsentedBySource = inv.ConsentedBySource.Clone()
	for source, group := range subgroups {
		inv.ConsentedBySource.Insert(groupRef(source.Namespace, group.name))
		if group.ignored {
			inv.Ignore(groupRef(source.Namespace, group.name))
		}
	}
	return inv
}

func groupRef(namespace, name string) v1alpha1.ObjectRef {
	return v1alpha1.GroupRef{Namespace: namespace, Name: name}.ObjectRef()
}
