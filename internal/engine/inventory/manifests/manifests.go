// Package manifests makes an inventory of plain manifests.
package manifests

import (
	"fmt"
	"strings"
	"unique"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// Add adds a manifest's object as a member, unless it is local config, a Helm hook or kpt's inventory.
func Add(inv *inventory.Inventory, o *document.Object) error {
	// kpt's inventory lists any group in the package, so listing the inventory here would make a cycle.
	if o.IsLocal() || o.IsHelmHook() || o.IsInventory() {
		return nil
	}
	if err := o.Validate(); err != nil {
		return err
	}
	ref := o.Ref()
	for _, shared := range []*string{&ref.Group, &ref.Kind, &ref.Namespace} {
		*shared = unique.Make(*shared).Value()
	}
	inv.Members = append(inv.Members, ref)
	if o.Annotation(v1alpha1.AnnotationIgnore) == "true" {
		inv.Ignore(ref)
	}
	if ttl, limited := o.TTL(); limited {
		inv.WhenAbsent(ref, v1alpha1.NotFound, v1alpha1.ReasonNotFound,
			fmt.Sprintf("does not exist; its TTL of %s may have removed it already, and then its outcome is unknown", ttl))
	}
	return nil
}

// AddApplied is Add for manifests that kubectl has applied. kubectl treats a Helm hook like any other object.
func AddApplied(inv *inventory.Inventory, o *document.Object) error {
	AddSpec(inv, o)
	if !o.IsHelmHook() || strings.Contains(o.Annotation("helm.sh/hook"), "test") || o.Validate() != nil {
		return Add(inv, o)
	}
	// Helm may have deployed these manifests after all, and then deleted the hook.
	inv.Members = append(inv.Members, o.Ref())
	inv.WhenAbsent(o.Ref(), v1alpha1.Current, "", "")
	return nil
}

// AddSpec keeps what shows whether the manifest is what runs.
func AddSpec(inv *inventory.Inventory, o *document.Object) {
	spec := member.SpecOfManifest(&o.Unstructured)
	if spec == nil || o.IsHelmHook() {
		return
	}
	if inv.Specs == nil {
		inv.Specs = map[v1alpha1.ObjectRef]*member.Spec{}
	}
	inv.Specs[o.Ref()] = spec
}
