package member

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// maxNamespaceList is a size in bytes, enough for a few hundred namespaces.
const maxNamespaceList = 16 << 10

// LabelHelmRelease is the label in which Flux names the namespace of the HelmRelease that has deployed an object.
const LabelHelmRelease = "helm.toolkit.fluxcd.io/namespace"

// Consent is what an object's metadata says about who may see it. Only those who may write the object can change that.
// It is comparable.
type Consent struct {
	// AllowsGroupsFrom is the annotation of that name, as it was written.
	AllowsGroupsFrom string
	// DeployedFrom has the namespaces of the Helm release and of the Flux objects that have applied it, separated by spaces.
	DeployedFrom string
	// Inventory is the id of the kpt or Config Sync inventory that owns it.
	Inventory string
	// Application is the one that Argo CD tracks it for. That is NAME in Argo CD's own namespace, and NAMESPACE_NAME in any other.
	Application string
	// Created is when the object was created, in Unix seconds. It is set only beside Inventory or Application.
	Created int64
}

// ConsentOf reads an object's labels and annotations.
func ConsentOf(obj metav1.Object) Consent { return consentOf(obj, obj.GetAnnotations()) }

func consentOf(obj metav1.Object, annotations map[string]string) Consent {
	labels := obj.GetLabels()
	consent := Consent{
		AllowsGroupsFrom: text.Line(annotations[v1alpha1.AnnotationAllowGroupsFrom], maxNamespaceList),
		DeployedFrom: text.Join(" ",
			text.Line(annotations["meta.helm.sh/release-namespace"], health.MaxReason),
			labels[LabelHelmRelease],
			labels["kustomize.toolkit.fluxcd.io/namespace"],
			labels["resourceset.fluxcd.controlplane.io/namespace"]),
		Inventory:   text.Line(annotations[v1alpha1.AnnotationOwningInventory], health.MaxMessage),
		Application: text.Line(trackedFor(obj, labels, annotations), health.MaxMessage),
	}
	if consent.Inventory != "" || consent.Application != "" {
		consent.Created = obj.GetCreationTimestamp().Unix()
	}
	return consent
}

// trackedFor returns Consent.Application.
func trackedFor(obj metav1.Object, labels, annotations map[string]string) string {
	tracked, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	if name := cmp.Or(tracked, labels["argocd.argoproj.io/instance"]); name != "" {
		return name
	}
	// Argo CD 2 tracks by this label, but most charts put the name of their release in it. That has no underscore.
	instance := labels["app.kubernetes.io/instance"]
	if instance == "" || strings.Contains(instance, "_") || isWrittenByArgoCD(obj) {
		return instance
	}
	return ""
}

func isWrittenByArgoCD(obj metav1.Object) bool {
	const manager = "argocd-controller"
	if full, isFull := obj.(*unstructured.Unstructured); isFull {
		// GetManagedFields would decode every entry's field set.
		entries := fields.Map(full.Object).Child("metadata").List("managedFields")
		return slices.ContainsFunc(entries, func(entry fields.Map) bool { return entry.Text("manager") == manager })
	}
	return slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager })
}

// Allows reports whether the annotation lists a namespace.
func (c Consent) Allows(namespace string) bool {
	listed := strings.Fields(strings.ReplaceAll(c.AllowsGroupsFrom, ",", " "))
	return slices.Contains(listed, namespace) || slices.Contains(listed, "*")
}

// IsDeployedFrom reports whether a Helm release or a Flux object in a namespace has applied the object.
func (c Consent) IsDeployedFrom(namespace string) bool {
	return slices.Contains(strings.Fields(c.DeployedFrom), namespace)
}
