// Package kinds knows which kinds the API server serves, and what a reference
// in a group's spec means.
package kinds

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
)

// Kind is one served kind, at its most preferred version.
type Kind struct {
	schema.GroupKind
	Resource   schema.GroupVersionResource
	Namespaced bool
	Watchable  bool
	// HasStatus is whether the kind has a status subresource.
	HasStatus bool
	// Stale is set when discovery of the kind's API fails, and this is the last known answer. Nothing reads it, but it
	// makes the Kind differ, so that its informer relists and reports the error.
	Stale bool
}

// Catalog is one answer from discovery. It is immutable.
type Catalog struct {
	kinds  map[schema.GroupKind]Kind
	groups sets.Set[string]
	// versions has each kind in every version that serves it.
	versions sets.Set[schema.GroupVersionKind]
	// byLowerName finds kinds by their lower-case name or plural, in any API group.
	byLowerName map[string][]schema.GroupKind
	// shortNames finds kinds as kubectl does, by such names as "deploy".
	shortNames map[string][]schema.GroupKind
	// broken has, by API group, a version whose discovery failed.
	broken map[string]schema.GroupVersion
}

// NewCatalog builds a catalog from what discovery returned. Kinds of an API that
// is down are carried over from previous, which may be nil.
func NewCatalog(groups []*metav1.APIGroup, resources []*metav1.APIResourceList, failed []schema.GroupVersion, previous *Catalog) *Catalog {
	c := &Catalog{
		kinds:       map[schema.GroupKind]Kind{},
		groups:      sets.New[string](),
		versions:    sets.New[schema.GroupVersionKind](),
		byLowerName: map[string][]schema.GroupKind{},
		shortNames:  map[string][]schema.GroupKind{},
		broken:      map[string]schema.GroupVersion{},
	}
	byVersion := map[string][]metav1.APIResource{}
	for _, list := range resources {
		byVersion[list.GroupVersion] = list.APIResources
	}
	for _, group := range groups {
		c.groups.Insert(group.Name)
		for _, version := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...) {
			c.addVersion(schema.GroupVersion{Group: group.Name, Version: version.Version}, byVersion[version.GroupVersion])
		}
	}
	for _, version := range failed {
		c.groups.Insert(version.Group)
		// The lowest version wins, so that the answer does not depend on map order.
		if other, found := c.broken[version.Group]; !found || version.Version < other.Version {
			c.broken[version.Group] = version
		}
	}
	if previous != nil {
		for _, kind := range previous.kinds {
			if slices.Contains(failed, kind.Resource.GroupVersion()) {
				kind.Stale = true
				c.add(kind)
			}
		}
	}
	return c
}

func (c *Catalog) addVersion(version schema.GroupVersion, resources []metav1.APIResource) {
	names := sets.New[string]()
	for _, resource := range resources {
		names.Insert(resource.Name)
	}
	for _, resource := range resources {
		if strings.Contains(resource.Name, "/") {
			continue
		}
		kind := version.WithKind(resource.Kind).GroupKind()
		c.versions.Insert(version.WithKind(resource.Kind))
		for _, short := range resource.ShortNames {
			c.shortNames[short] = append(c.shortNames[short], kind)
		}
		c.add(Kind{
			GroupKind:  kind,
			Resource:   version.WithResource(resource.Name),
			Namespaced: resource.Namespaced,
			Watchable:  slices.Contains(resource.Verbs, "list") && slices.Contains(resource.Verbs, "watch"),
			HasStatus:  names.Has(resource.Name + "/status"),
		})
	}
}

// add keeps the first resource that serves a kind and can be watched. One kind
// may have several: OpenShift serves Template as templates and as processedtemplates.
func (c *Catalog) add(kind Kind) {
	old, known := c.kinds[kind.GroupKind]
	isBetter := kind.Watchable && !old.Watchable
	if known && !isBetter {
		return
	}
	c.kinds[kind.GroupKind] = kind
	for _, lowerName := range []string{strings.ToLower(kind.Kind), kind.Resource.Resource} {
		if !slices.Contains(c.byLowerName[lowerName], kind.GroupKind) {
			c.byLowerName[lowerName] = append(c.byLowerName[lowerName], kind.GroupKind)
		}
	}
}

// Kind looks up a kind by its exact name.
func (c *Catalog) Kind(kind schema.GroupKind) (Kind, bool) {
	found, ok := c.kinds[kind]
	return found, ok
}

// Serves reports whether there is such a kind, and if so its scope.
func (c *Catalog) Serves(kind schema.GroupKind) (namespaced, served bool) {
	found, served := c.kinds[kind]
	return found.Namespaced, served
}

// LacksVersion reports whether a kind is served, and is known not to be in a version.
func (c *Catalog) LacksVersion(kind schema.GroupVersionKind) bool {
	_, isServed := c.kinds[kind.GroupKind()]
	_, isPartial := c.broken[kind.Group]
	return isServed && !isPartial && !c.versions.Has(kind)
}

// Versions yields each kind in every version that serves it.
func (c *Catalog) Versions() iter.Seq[schema.GroupVersionKind] { return maps.Keys(c.versions) }

// IsNamespaced reports whether there is such a kind, and it can be watched in a namespace.
func (c *Catalog) IsNamespaced(kind schema.GroupKind) bool {
	return c.kinds[kind].Namespaced && c.kinds[kind].Watchable
}

// All yields every kind.
func (c *Catalog) All() iter.Seq[Kind] { return maps.Values(c.kinds) }

// HasGroup reports whether an API group is served, even if it has no kinds or its discovery has failed.
func (c *Catalog) HasGroup(group string) bool { return c.groups.Has(group) }

// OfType resolves a type as it is written for kubectl, such as deploy, deployments.apps or service.v1. A built-in kind
// takes precedence over custom ones.
func (c *Catalog) OfType(typed string) []Kind {
	name, qualifier, qualified := strings.Cut(strings.ToLower(typed), ".")
	version, group, _ := strings.Cut(qualifier, ".")
	var found []Kind
	for _, candidate := range slices.Concat(c.byLowerName[name], c.shortNames[name]) {
		fitsAfterVersion := candidate.Group == group && apigroup.Of(version) == ""
		fits := !qualified || candidate.Group == qualifier || fitsAfterVersion
		if kind := c.kinds[candidate]; fits && !slices.Contains(found, kind) {
			found = append(found, kind)
		}
	}
	slices.SortStableFunc(found, func(a, b Kind) int { return cmp.Compare(a.Group, b.Group) })
	if at := slices.IndexFunc(found, func(k Kind) bool { return !apigroup.MayBeCustom(k.Group) }); at >= 0 {
		return found[at : at+1]
	}
	return found
}

// Partial reports whether some API did not answer.
func (c *Catalog) Partial() bool { return len(c.broken) > 0 }

// Changed returns the kinds of an earlier catalog, which may be nil, that are now different or gone.
func (c *Catalog) Changed(earlier *Catalog) (changed []schema.GroupKind) {
	for name, kind := range cmp.Or(earlier, c).kinds {
		if c.kinds[name] != kind {
			changed = append(changed, name)
		}
	}
	return changed
}

// Equal reports whether both catalogs resolve every reference the same way.
func (c *Catalog) Equal(other *Catalog) bool {
	if other == nil {
		return false
	}
	return maps.Equal(c.kinds, other.kinds) && c.groups.Equal(other.groups) && maps.Equal(c.broken, other.broken)
}
