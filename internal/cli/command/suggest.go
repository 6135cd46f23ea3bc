package command

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// otherTargets names the Helm releases and the Flux and Argo CD objects of a namespace, as far as the user may list them.
func otherTargets(s *live.Snapshot, namespace string) (names []string) {
	for _, storage := range tools.Storage() {
		if storage == tools.StorageOf(storage.Source) {
			sources, _ := s.Sources(storage.Source, namespace)
			for _, name := range sources {
				names = append(names, typeName(storage)+"/"+name)
			}
		}
	}
	return names
}

func groupNames(s *live.Snapshot, namespace string) (names []string) {
	groups, _ := s.AllStored(namespace, "") // Without the right to list them, there is nothing to offer.
	for _, group := range groups {
		names = append(names, group.Name)
	}
	return names
}

// objectsOfType names the objects of a type as TYPE/NAME.
func objectsOfType(s *live.Snapshot, namespace, typed string) (names []string) {
	if catalog, err := s.Catalog(); err == nil && len(catalog.OfType(typed)) == 1 {
		names, _ = s.Names(catalog.OfType(typed)[0], namespace)
	}
	for i := range names {
		names[i] = typed + "/" + names[i]
	}
	return names
}

// unusable returns the report of a target that cannot be judged, with what may have been meant.
func (t *targets) unusable(s *live.Snapshot, missing target) report.Report {
	if missing.err != nil {
		return report.Unusable(missing.ref, missing.title, v1alpha1.Unknown, missing.err.Error())
	}
	message := missing.missing
	if meant := t.nearTarget(s, missing); meant != "" {
		message += fmt.Sprintf("; did you mean %s?", meant)
	}
	return report.Unusable(missing.ref, missing.title, v1alpha1.NotFound, message)
}

// nearTarget returns a target with the same name and another type, or else one with a like name, or "".
func (t *targets) nearTarget(s *live.Snapshot, missing target) string {
	if missing.selected {
		return ""
	}
	namespace := cmp.Or(missing.ref.Namespace, t.namespace)
	candidates := slices.Concat(otherTargets(s, namespace), groupNames(s, namespace))
	if missing.kind.Kind != "" {
		typed := strings.ToLower(missing.kind.Kind)
		if catalog, _ := s.Catalog(); len(catalog.OfType(typed)) != 1 || catalog.OfType(typed)[0] != missing.kind {
			typed += "." + missing.kind.Group
		}
		candidates = slices.Concat(objectsOfType(s, namespace, typed), candidates)
	}
	for _, typed := range []string{"deployment", "statefulset", "daemonset"} {
		candidates = append(candidates, objectsOfType(s, namespace, typed)...)
	}
	names := make([]string, len(candidates))
	for i, candidate := range candidates {
		names[i] = path.Base(candidate)
	}
	at := slices.Index(names, text.Near(missing.ref.Name, names))
	switch {
	case at < 0:
		return ""
	case namespace != t.namespace:
		return namespace + "/" + candidates[at]
	default:
		return candidates[at]
	}
}

func (s *statusRun) hint(snapshot *live.Snapshot) string {
	var commands []string
	for _, name := range otherTargets(snapshot, s.targets.namespace) {
		commands = append(commands, "kubectl rg status -n "+s.targets.namespace+" "+report.Quote(text.Line(name, health.MaxMessage)))
	}
	const maxListed = 10
	commands = append(commands[:min(len(commands), maxListed)],
		"kubectl rg status --workloads          # all that runs in the namespace, or with -A in the cluster",
		"kubectl rg status helm/NAME            # a Helm release",
		"kubectl rg status -f FILE              # manifests, or -k DIR for a kustomization",
		"kubectl rg status TYPE/NAME            # one object, or all that Flux or Argo CD has applied for it")
	return "These need no ResourceGroup:\n  " + strings.Join(commands, "\n  ") + "\n"
}
