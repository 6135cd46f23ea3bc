package argocd

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// An Application has no observedGeneration. Its status has copies of the spec's sources, which say what each part is about.

// sourcesOf reads a field "sources", or else "source", as Argo CD does.
func sourcesOf(holder fields.Map) []fields.Map {
	if sources := holder.List("sources"); len(sources) > 0 {
		return sources
	}
	return []fields.Map{holder.Child("source")}
}

// specOf sums up some sources, without the empty fields that Argo CD omits from its copies.
func specOf(holder fields.Map) string {
	sum := fnv.New64a()
	for _, source := range sourcesOf(holder) {
		for _, key := range []string{"repoURL", "path", "chart", "targetRevision", "helm", "kustomize", "directory", "plugin"} {
			fmt.Fprintf(sum, "%#v\n", withoutEmpty(source[key]))
		}
	}
	return fmt.Sprintf("%x", sum.Sum64())
}

// hasSourcesOf compares the spec's sources with a copy.
func (a application) hasSourcesOf(holder fields.Map) bool {
	// With a hydrator, the copy is of the hydrator's output.
	return a.spec["sourceHydrator"] != nil || sourcesOf(holder)[0].Text("repoURL") == "" || specOf(holder) == a.specID
}

// hasComparedSpec reports whether the last comparison was with the present spec.
func (a application) hasComparedSpec() bool {
	copied := a.compared.Child("destination")
	hasNamespace := len(copied) == 0 || copied.Text("namespace") == a.spec.Child("destination").Text("namespace")
	return hasNamespace && a.hasSourcesOf(a.compared)
}

func (a application) feeds() (feeds []inventory.Feed) {
	sources := sourcesOf(a.spec)
	if dry := a.spec.Child("sourceHydrator").Child("drySource"); dry != nil {
		sources = []fields.Map{dry}
	}
	for _, source := range sources {
		feeds = append(feeds, inventory.FeedOf(source.Text("repoURL"), text.Join(" ", source.Text("chart"), source.Text("targetRevision"))))
	}
	return feeds
}

// branches returns each targetRevision that has stood for more than one commit. Nothing else tells a branch from a tag.
func (a application) branches() (branches []string) {
	first := map[inventory.Name]string{}
	for _, synced := range a.status.List("history") {
		sources, commits := sourcesOf(synced), commitsOf(synced)
		for i, commit := range commits[:min(len(commits), len(sources))] {
			target := inventory.Name{Feed: inventory.FeedOf(sources[i].Text("repoURL"), ""), Text: sources[i].Text("targetRevision")}
			if first[target] = cmp.Or(first[target], commit); first[target] != commit && !inventory.IsCommit(target.Text) {
				branches = append(branches, strings.TrimPrefix(target.Text, "refs/heads/"))
			}
		}
	}
	return branches
}

// commitsOf reads the revision of one source, or the revisions of several.
func commitsOf(holder fields.Map) []string {
	if revision := holder.Text("revision"); revision != "" {
		return []string{revision}
	}
	revisions, _, _ := unstructured.NestedStringSlice(holder, "revisions")
	return revisions
}

func labelOf(holder fields.Map) string { return strings.Join(commitsOf(holder), ", ") }

// revisionOf reads the commits of a comparison or a sync, and the copy of the sources that those are from.
// If the sources have changed since, no name stands for it, because the same commit now gives other manifests.
func (a application) revisionOf(commits, sources fields.Map) inventory.Revision {
	r := inventory.Revision{ID: labelOf(commits), Digests: []string{labelOf(commits) + " " + specOf(sources)}}
	if !a.hasSourcesOf(sources) {
		r.ID += " with other parameters"
		return r
	}
	feeds, copied := a.feeds(), sourcesOf(sources)
	for i, commit := range commitsOf(commits)[:min(len(commitsOf(commits)), len(feeds))] {
		r = r.Named(feeds[i], commit)
		if i < len(copied) {
			r = r.Named(feeds[i], copied[i].Text("targetRevision"))
		}
	}
	if hydrated := a.status.Child("sourceHydrator").Child("lastSuccessfulOperation"); hydrated.Text("hydratedSHA") == r.ID {
		r = r.Named(feeds[0], hydrated.Text("drySHA"))
	}
	return r
}

// withoutEmpty returns nil for a value with nothing in it.
func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for key, item := range value {
			if item := withoutEmpty(item); item != nil {
				kept[key] = item
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		var kept []any
		for _, item := range value {
			kept = append(kept, withoutEmpty(item))
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if value != "" && value != false {
			return value
		}
	}
	return nil
}
