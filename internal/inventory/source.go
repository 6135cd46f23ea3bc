package inventory

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// IsSource reports whether the objects of a kind have an inventory that Of can read.
func IsSource(kind schema.GroupKind) bool { return slices.Contains(SourceKinds(), kind) }

// SourceKinds are Flux's and Argo CD's.
func SourceKinds() []schema.GroupKind {
	return []schema.GroupKind{
		{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}, HelmReleaseKind(),
		{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}, {Group: "argoproj.io", Kind: "Application"},
	}
}

// Of reads an object of one of the SourceKinds.
func Of(obj *unstructured.Unstructured) *Inventory {
	inv := &Inventory{Source: v1alpha1.ObjectRef{Group: obj.GroupVersionKind().Group, Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}}
	inv.State = member.Seen(obj, health.Verdict{})
	if fields := node.Node(obj.Object); obj.GetKind() == "Application" {
		inv.readApplication(fields)
	} else {
		inv.Generation = obj.GetGeneration()
		inv.readFlux(fields)
	}
	if obj.GetDeletionTimestamp() != nil {
		inv.State.Verdict, inv.Standing = health.OfMetadata(obj), Standing{}
	}
	inv.Revision = text.Line(inv.Revision, health.MaxMessage)
	return inv
}
