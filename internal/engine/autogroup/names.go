// Package autogroup decides which group a Helm release, a Flux object or an Argo CD Application should have.
// docs/sources.md has the rules.
package autogroup

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
)

// FormatRef names a source within its namespace.
func FormatRef(source v1alpha1.ObjectRef) string { return source.Kind + "/" + source.Name }

// ParseRef is the inverse of FormatRef.
func ParseRef(namespace, formatted string) (v1alpha1.ObjectRef, bool) {
	kind, name, _ := strings.Cut(formatted, "/")
	for _, storage := range tools.Storage() {
		if storage.Source.Kind == kind {
			return v1alpha1.ObjectRef{Group: storage.Source.Group, Kind: kind, Namespace: namespace, Name: name}, name != ""
		}
	}
	return v1alpha1.ObjectRef{}, false
}

// maxStem leaves room for a hash in the longest name that an object may have.
const maxStem = 240

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// Names returns the names that a source's group may have, best first.
func Names(source v1alpha1.ObjectRef) []string {
	plain := tools.NameOf(source) + "-" + source.Name
	stem, sum := notInName.ReplaceAllString(strings.ToLower(plain), "-"), sha256.Sum256([]byte(FormatRef(source)))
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
	candidates := []string{group.Annotations[v1alpha1.AnnotationSourceObject]}
	// If someone has removed the annotation, fall back to the first member, and then to the group's name.
	for _, storage := range tools.Storage() {
		if storage.Tool.Name() == tool && !strings.Contains(candidates[0], "/") {
			if len(group.Spec.Resources) > 0 {
				candidates = append(candidates, FormatRef(group.Spec.Resources[0]))
			}
			candidates = append(candidates, storage.Source.Kind+"/"+strings.TrimPrefix(group.Name, tool+"-"))
			break
		}
	}
	for _, formatted := range candidates {
		// A copy under another name belongs to whoever made it, and does not count as generated.
		if source, ok := ParseRef(group.Namespace, formatted); ok && slices.Contains(Names(source), group.Name) {
			return source, true
		}
	}
	return v1alpha1.ObjectRef{}, false
}
