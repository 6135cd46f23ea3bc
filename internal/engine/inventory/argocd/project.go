package argocd

import (
	"fmt"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
)

const projectKind = "AppProject"

// projectBody is the body of an AppProject.
type projectBody struct {
	inventory.Inventory
	windows []window
}

// window is a time in which syncs are allowed or denied.
type window struct {
	description string
	// patterns select Applications by their name, by their namespace, or by their cluster.
	applications, namespaces, clusters []string
}

func decodeProject(obj *unstructured.Unstructured) *inventory.Record {
	spec, _ := fields.SpecAndStatus(obj.Object)
	project := &projectBody{Inventory: inventory.OfObject(obj, health.Current(), "")}
	for _, w := range spec.List("syncWindows") {
		patterns := func(key string) []string {
			found, _, _ := unstructured.NestedStringSlice(w, key)
			return found
		}
		description := fmt.Sprintf("%s at %q for %s", w.Text("kind"), w.Text("schedule"), w.Text("duration"))
		w := window{description, patterns("applications"), patterns("namespaces"), patterns("clusters")}
		project.windows = append(project.windows, w)
	}
	return inventory.NewRecord(project.Source, obj, project)
}

// windowsOf describes the windows that may apply to an Application.
func (p *projectBody) windowsOf(name, namespace string) (descriptions []string) {
	for _, w := range p.windows {
		if matchesAny(w.applications, name) || matchesAny(w.namespaces, namespace) || len(w.clusters) > 0 {
			descriptions = append(descriptions, w.description)
		}
	}
	return descriptions
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // A bad pattern matches nothing.
		return matches
	})
}
