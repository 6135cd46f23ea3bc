package inventory

import (
	"fmt"
	"strings"
	"unique"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/document"
)

// Add adds the object of a manifest, unless it is no member.
func (inv *Inventory) Add(o *document.Object) error {
	// kpt's inventory will list a group of the package, so listing it in turn would make a cycle.
	if o.IsLocal() || o.IsHelmHook() || o.IsInventory() {
		return nil
	}
	if err := o.Validate(); err != nil {
		return err
	}
	ref := o.Ref()
	ref.Group, ref.Kind, ref.Namespace = unique.Make(ref.Group).Value(), unique.Make(ref.Kind).Value(), unique.Make(ref.Namespace).Value()
	inv.Members = append(inv.Members, ref)
	if o.Annotation(v1alpha1.AnnotationIgnore) == "true" {
		inv.Ignore(ref)
	}
	if ttl, limited := o.TTL(); limited {
		inv.WhenAbsent(ref, v1alpha1.NotFound, v1alpha1.ReasonNotFound,
			fmt.Sprintf("does not exist; its TTL of %s may have removed it already, and then there is no telling how it ended", ttl))
	}
	return nil
}

// AddApplied is Add for manifests that kubectl has applied, to which a Helm hook is an object like any other.
func (inv *Inventory) AddApplied(o *document.Object) error {
	if !o.IsHelmHook() || strings.Contains(o.Annotation("helm.sh/hook"), "test") || o.Validate() != nil {
		return inv.Add(o)
	}
	// Helm itself may have deployed them, and removed the hook.
	inv.Members = append(inv.Members, o.Ref())
	inv.WhenAbsent(o.Ref(), v1alpha1.Current, "", "")
	return nil
}
