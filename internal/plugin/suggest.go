package plugin

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// completeTargets offers the groups and the Helm releases of the namespace.
func (a *app) completeTargets(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), patience)
	defer cancel()
	var names []string
	// A shell has no place for an error.
	if s := (&session{app: a}); s.open(ctx) == nil {
		s.cluster.Look(ctx, func(snapshot *live.Snapshot) {
			names = otherTargets(snapshot, s.targets.namespace)
			groups, _ := snapshot.AllStored(s.targets.namespace, "")
			for _, group := range groups {
				names = append(names, group.Name)
			}
		})
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) || slices.Contains(given, name) }), cobra.ShellCompDirectiveNoFileComp
}

// otherTargets names the Helm releases and the Flux and Argo CD objects of a namespace, as far as the user may list them.
func otherTargets(s *live.Snapshot, namespace string) (names []string) {
	releases, _ := s.Releases(namespace)
	for _, name := range releases {
		names = append(names, "helm/"+name)
	}
	catalog, err := s.Catalog()
	if err != nil {
		return names
	}
	for _, groupKind := range inventory.SourceKinds() {
		if kind, served := catalog.Kind(groupKind); served {
			sources, _ := s.Sources(kind, namespace)
			for _, name := range sources {
				names = append(names, strings.ToLower(kind.Kind)+"/"+name)
			}
		}
	}
	return names
}

func (s *statusRun) hint(snapshot *live.Snapshot) string {
	var commands []string
	for _, name := range otherTargets(snapshot, s.targets.namespace) {
		commands = append(commands, "kubectl rg status -n "+s.targets.namespace+" "+report.Quote(text.Line(name, health.MaxMessage)))
	}
	const maxListed = 10
	commands = append(commands[:min(len(commands), maxListed)],
		"kubectl rg status helm/NAME            # a Helm release",
		"kubectl rg status -f FILE              # manifests, or -k DIR for a kustomization",
		"kubectl rg status TYPE/NAME            # one object, or all that Flux or Argo CD has applied for it")
	return "These need no ResourceGroup:\n  " + strings.Join(commands, "\n  ") + "\n"
}
