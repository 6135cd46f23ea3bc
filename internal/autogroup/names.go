// Package autogroup decides which group a Helm release, a Flux object or an Argo CD
// Application should have. It is pure. docs/auto-groups.md has the rules.
package autogroup

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
)

// The tools, as the flag and the label spell them.
const (
	Helm   = "helm"
	Flux   = "flux"
	ArgoCD = "argocd"
)

// Tools returns every tool.
func Tools() []string { return []string{Helm, Flux, ArgoCD} }

// ToolOf returns the tool that a source belongs to.
func ToolOf(apiGroup string) string {
	switch apiGroup {
	case inventory.HelmKind().Group:
		return Helm
	case "argoproj.io":
		return ArgoCD
	default:
		return Flux
	}
}

// sourceKinds are in the order in which they get a name that several want.
func sourceKinds() []schema.GroupKind { return append(inventory.SourceKinds(), inventory.HelmKind()) }

// Spell names a source within its namespace.
func Spell(source v1alpha1.ObjectRef) string { return source.Kind + "/" + source.Name }

// Parse reads what Spell has written.
func Parse(namespace, spelt string) (v1alpha1.ObjectRef, bool) {
	spelling, name, _ := strings.Cut(spelt, "/")
	for _, kind := range sourceKinds() {
		if kind.Kind == spelling {
			return v1alpha1.ObjectRef{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}, name != ""
		}
	}
	return v1alpha1.ObjectRef{}, false
}

// maxStem leaves room for a hash in the longest name that an object may have.
const maxStem = 240

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Names returns the names that a source's group may have, best first.
func Names(source v1alpha1.ObjectRef) []string {
	plain := ToolOf(source.Group) + "-" + source.Name
	stem, sum := notInName.ReplaceAllString(strings.ToLower(plain), "-"), sha256.Sum256([]byte(Spell(source)))
	unique := strings.TrimRight(stem[:min(len(stem), maxStem)], "-") + "-" + hex.EncodeToString(sum[:4])
	if len(content.IsDNS1123Subdomain(plain)) > 0 {
		return []string{unique}
	}
	return []string{plain, unique}
}

// SourceOf returns what a group was generated for, if it was.
func SourceOf(group *v1alpha1.ResourceGroup) (v1alpha1.ObjectRef, bool) {
	tool, generated := group.Labels[v1alpha1.LabelSource]
	if !generated {
		return v1alpha1.ObjectRef{}, false
	}
	spellings := []string{group.Annotations[v1alpha1.AnnotationSourceObject]}
	// If someone has removed the annotation, the first member tells, or else the name.
	if at := slices.IndexFunc(sourceKinds(), func(kind schema.GroupKind) bool { return ToolOf(kind.Group) == tool }); !strings.Contains(spellings[0], "/") && at >= 0 {
		if len(group.Spec.Resources) > 0 {
			spellings = append(spellings, Spell(group.Spec.Resources[0]))
		}
		spellings = append(spellings, sourceKinds()[at].Kind+"/"+strings.TrimPrefix(group.Name, tool+"-"))
	}
	for _, spelt := range spellings {
		// A copy under another name is its maker's.
		if source, ok := Parse(group.Namespace, spelt); ok && slices.Contains(Names(source), group.Name) {
			return source, true
		}
	}
	return v1alpha1.ObjectRef{}, false
}

// OptsOut reports whether a source or a namespace has asked for no group. Helm can set only labels.
func OptsOut(obj metav1.Object) bool {
	return obj.GetAnnotations()[v1alpha1.AnnotationAutoGroup] == "false" || obj.GetLabels()[v1alpha1.AnnotationAutoGroup] == "false"
}
