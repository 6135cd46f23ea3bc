package inventory

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// Applier is a source, and an object that it applies.
type Applier struct{ Source, Object v1alpha1.ObjectRef }

const argoGroup = "argoproj.io"

// AppliersOf reads the marks that Flux and Argo CD put on what they apply. Argo CD names no namespace if the Application is in
// its own, which is argoNamespace.
func AppliersOf(obj metav1.Object, ref v1alpha1.ObjectRef, argoNamespace string) (appliers []Applier) {
	add := func(group, kind, namespace, name string) {
		source := v1alpha1.ObjectRef{Group: group, Kind: kind, Namespace: namespace, Name: name}
		if name != "" && namespace != "" && source != ref {
			appliers = append(appliers, Applier{source, ref})
		}
	}
	labels := obj.GetLabels()
	for _, flux := range []struct{ prefix, group, kind string }{
		{"kustomize.toolkit.fluxcd.io/", "kustomize.toolkit.fluxcd.io", "Kustomization"},
		{"helm.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io", "HelmRelease"},
		{"resourceset.fluxcd.controlplane.io/", "fluxcd.controlplane.io", "ResourceSet"},
	} {
		add(flux.group, flux.kind, labels[flux.prefix+"namespace"], labels[flux.prefix+"name"])
	}
	application := member.ConsentOf(obj).Application
	if namespace, name, isQualified := strings.Cut(application, "_"); isQualified {
		add(argoGroup, "Application", namespace, name)
	} else {
		add(argoGroup, "Application", argoNamespace, application)
	}
	for _, owner := range obj.GetOwnerReferences() {
		if owner.Kind == "ApplicationSet" {
			add(argoGroup, owner.Kind, ref.Namespace, owner.Name)
		}
	}
	return appliers
}
