package kinds

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// ResourceGroupKind is the kind of a group.
func ResourceGroupKind() schema.GroupKind {
	return schema.GroupKind{Group: v1alpha1.Group, Kind: v1alpha1.Kind}
}

// ResourceGroupResource is where groups are served.
func ResourceGroupResource() schema.GroupVersionResource {
	return v1alpha1.GroupVersion.WithResource(v1alpha1.Resource)
}

// GroupKey is the key of a group as a member of another.
func GroupKey(name types.NamespacedName) identity.GKNN {
	return identity.GKNN{GroupKind: ResourceGroupKind(), Namespace: name.Namespace, Name: name.Name}
}

// Resolve says which object a reference means, for a group in groupNamespace.
// If none can be looked up, the member comes back with its status set.
func (c *Catalog) Resolve(ref v1alpha1.ObjectRef, groupNamespace string) member.Member {
	key := identity.Of(ref)
	kind, known := c.kinds[key.GroupKind]
	if !known {
		var problem member.State
		kind, problem = c.resolveLoosely(ref)
		if problem.Status != "" {
			return member.Member{Key: key, State: problem}
		}
	}
	key.GroupKind, key.Namespace = kind.GroupKind, ""
	if kind.Namespaced {
		key.Namespace = cmp.Or(ref.Namespace, groupNamespace)
	}

	resolved := member.Member{Key: key}
	switch {
	case ref.Name == "":
		resolved.State = invalid("the name is empty; set it to the object's metadata.name")
	case len(content.IsPathSegmentName(ref.Name)) > 0:
		resolved.State = invalid("no object can be named %q; set the name to the object's metadata.name", ref.Name)
	case !kind.Watchable:
		resolved.State = member.Placeholder(v1alpha1.Unknown, v1alpha1.ReasonNotWatchable,
			fmt.Sprintf("the server cannot list and watch %s; take it out of the group", kind.Resource.GroupResource()))
	}
	return resolved
}

// resolveLoosely resolves a hand-typed kind if it is unambiguous.
func (c *Catalog) resolveLoosely(ref v1alpha1.ObjectRef) (Kind, member.State) {
	group, lowerName := normalize(ref)
	if lowerName == "" {
		return Kind{}, invalid("the kind is empty; set it to the object's kind, such as Deployment")
	}
	var here []Kind
	var elsewhere []string
	for _, candidate := range c.byLowerName[lowerName] {
		if candidate.Group == group {
			here = append(here, c.kinds[candidate])
		} else {
			elsewhere = append(elsewhere, strconv.Quote(candidate.Group))
		}
	}
	if len(here) == 1 {
		return here[0], member.State{}
	}
	if len(here) > 1 {
		return Kind{}, member.Placeholder(v1alpha1.Unknown, v1alpha1.ReasonInvalidReference,
			fmt.Sprintf("%q fits %d kinds in API group %q; spell the kind exactly", ref.Kind, len(here), group))
	}
	if version, broken := c.broken[group]; broken {
		return Kind{}, member.Placeholder(v1alpha1.Unknown, v1alpha1.ReasonAPIUnavailable,
			fmt.Sprintf("the server cannot reach the API %s; check the APIService %s.%s", version, version.Version, group))
	}
	fix := "install its CRD, or correct the reference"
	if len(elsewhere) > 0 {
		slices.Sort(elsewhere)
		fix = "set group to " + strings.Join(elsewhere, " or ")
	}
	return Kind{}, member.Placeholder(v1alpha1.NotFound, v1alpha1.ReasonKindNotFound,
		fmt.Sprintf("no kind %q in API group %q; %s", strings.TrimSpace(ref.Kind), group, fix))
}

// IsGroup reports whether a reference means a ResourceGroup. It needs no catalog.
func IsGroup(ref v1alpha1.ObjectRef) bool {
	if len(ref.Group) < len(v1alpha1.Group) || len(ref.Kind) < len(v1alpha1.Kind) {
		return false // Fast path: most members need no normalizing.
	}
	group, lowerName := normalize(ref)
	kindFits := lowerName == v1alpha1.Resource || strings.EqualFold(lowerName, v1alpha1.Kind)
	return group == v1alpha1.Group && kindFits
}

// Normalize rewrites a reference so that most references to the same object compare equal. It needs no catalog.
func Normalize(ref v1alpha1.ObjectRef, groupNamespace string) v1alpha1.ObjectRef {
	ref.Group, ref.Kind = normalize(ref)
	ref.Kind, ref.Namespace = strings.TrimSuffix(ref.Kind, "s"), cmp.Or(ref.Namespace, groupNamespace)
	return ref
}

func normalize(ref v1alpha1.ObjectRef) (group, kind string) {
	return apigroup.Of(ref.Group), strings.ToLower(strings.TrimSpace(ref.Kind))
}

func invalid(format string, args ...any) member.State {
	return member.Placeholder(v1alpha1.NotFound, v1alpha1.ReasonInvalidReference, fmt.Sprintf(format, args...))
}

// Subgroups returns the groups that a group lists, in spec.resources or spec.subgroups.
func Subgroups(group *v1alpha1.ResourceGroup) []types.NamespacedName {
	var subgroups []types.NamespacedName
	for _, ref := range group.Spec.Refs() {
		if IsGroup(ref) {
			subgroups = append(subgroups, types.NamespacedName{Namespace: cmp.Or(ref.Namespace, group.Namespace), Name: ref.Name})
		}
	}
	return subgroups
}

// IsNamespace reports whether name is a valid namespace name.
func IsNamespace(name string) bool { return len(content.IsDNS1123Label(name)) == 0 }
