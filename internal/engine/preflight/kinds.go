package preflight

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

func (c *checker) checkKind(o *Object) {
	release := cmp.Or(c.manifests.Release, &Release{})
	_, isInstalledFirst := release.crds[o.Key.GroupKind]
	isUnservedForHelm := release.Offline != nil && release.Offline.Unserved.Has(o.kind())
	isTooEarly := o.step.phase == beforeApply && o.Resource.Empty()
	switch defined, isDefined := c.manifests.defined[o.Key.GroupKind]; {
	case isDefined && isUnservedForHelm && !isInstalledFirst, defined.isTemplate && isTooEarly:
		c.add(o, Blocks, v1alpha1.ReasonKindNotFound, "kind", "Helm needs its CRD before it applies anything, and that is only a template")
	case isDefined && !slices.Contains(defined.versions, o.version):
		c.add(o, Blocks, v1alpha1.ReasonKindNotFound, "apiVersion",
			"its CRD has no version "+o.version+", only "+text.List(defined.versions, 3))
	case c.Catalog == nil:
		if spelt := c.spellings[inLowerCase(o.Key.GroupKind)]; spelt != "" && spelt != o.Key.Kind {
			c.add(o, Blocks, v1alpha1.ReasonKindNotFound, "kind", "its kind must be spelt "+spelt)
		}
	case !o.Resource.Empty():
	case isDefined:
		c.skip(v1alpha1.ReasonKindNotFound, "the fields of each "+o.Key.Kind+", since its CRD is not installed yet")
	case c.Catalog.LacksVersion(o.kind()) && release.Offline != nil && !isUnservedForHelm:
		c.add(o, Unchecked, v1alpha1.ReasonKindNotFound, "", "the cluster lacks its version, but the chart may choose another there")
	case c.Catalog.LacksVersion(o.kind()):
		kind, _ := c.Catalog.Kind(o.Key.GroupKind)
		c.add(o, Blocks, v1alpha1.ReasonKindNotFound, "apiVersion",
			"the server does not have this version of its kind; use "+kind.Resource.GroupVersion().String())
	default:
		// A manifest must spell its kind exactly, which a group need not.
		resolved := c.Catalog.Resolve(o.Key.Ref(), o.Key.Namespace)
		if resolved.Reason == v1alpha1.ReasonAPIUnavailable {
			c.Undecided = true
			c.add(o, Unchecked, resolved.Reason, "apiVersion", resolved.Message)
		} else {
			message := strings.NewReplacer("set group to", "it is in the API group", "the reference", "the kind").Replace(resolved.Message)
			c.add(o, Blocks, v1alpha1.ReasonKindNotFound, "kind", cmp.Or(message, "its kind must be spelt "+resolved.Key.Kind))
		}
	}
}

// spellingsOf finds each kind by its name in lower case.
func spellingsOf(kinds iter.Seq[schema.GroupVersionKind]) map[schema.GroupKind]string {
	spellings := map[schema.GroupKind]string{}
	if kinds != nil {
		for kind := range kinds {
			spellings[inLowerCase(kind.GroupKind())] = kind.Kind
		}
	}
	return spellings
}

func inLowerCase(kind schema.GroupKind) schema.GroupKind {
	return schema.GroupKind{Group: kind.Group, Kind: strings.ToLower(kind.Kind)}
}
