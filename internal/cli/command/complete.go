package command

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/await"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// completeFromCluster offers those of the words that read returns which start with a prefix. Shell completion cannot show an error.
func (a *app) completeFromCluster(cmd *cobra.Command, prefix string, read func(s *live.Snapshot, namespace string) []string) (words []string) {
	ctx, cancel := context.WithTimeout(cmd.Context(), await.RetryTimeout)
	defer cancel()
	if s := (&session{app: a}); s.open(ctx) == nil {
		s.cluster.Read(ctx, func(snapshot *live.Snapshot) { words = read(snapshot, s.targets.namespace) })
	}
	return slices.DeleteFunc(words, func(word string) bool {
		return !strings.HasPrefix(word, prefix) || word != text.Line(word, health.MaxMessage)
	})
}

// completeTargets offers the groups and the sources of the namespace, the types, and after a type its objects.
func (a *app) completeTargets(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	words := a.completeFromCluster(cmd, prefix, func(s *live.Snapshot, namespace string) []string {
		words := otherTargets(s, namespace)
		if typed, _, hasType := strings.Cut(prefix, "/"); hasType {
			return append(words, objectsOfType(s, namespace, typed)...)
		}
		words = append(words, groupNames(s, namespace)...)
		// There are too many types to offer before a letter has been typed.
		if catalog, err := s.Catalog(); err == nil && prefix != "" {
			for kind := range catalog.All() {
				if kind.Watchable {
					words = append(words, strings.ToLower(kind.Kind)+"/")
				}
			}
		}
		return words
	})
	slices.Sort(words)
	words = slices.DeleteFunc(slices.Compact(words), func(word string) bool { return slices.Contains(given, word) })
	if len(words) == 1 && strings.HasSuffix(words[0], "/") {
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeNamespaces(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return a.completeFromCluster(cmd, prefix, func(s *live.Snapshot, _ string) (names []string) {
		if catalog, err := s.Catalog(); err == nil {
			kind, _ := catalog.Kind(schema.GroupKind{Kind: "Namespace"})
			names, _ = s.Names(kind, "")
		}
		return names
	}), cobra.ShellCompDirectiveNoFileComp
}

func (a *app) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := a.kube.ToRawKubeConfigLoader().RawConfig() // With an error, there are none.
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
