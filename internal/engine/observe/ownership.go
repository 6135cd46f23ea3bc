package observe

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file finds where a custom resource has its workloads.

type ownershipScope struct {
	namespace string
	withPods  bool
	// isClusterScoped is whether the owner is.
	isClusterScoped bool
}

// ownershipsFor returns one for each namespace in which the i'th member, if it is a custom resource, may own workloads.
func (w *walk) ownershipsFor(i int) (found []*lookup.Ownership) {
	m := &w.Members[i]
	// What it owns is listed beside its own kind, so that its first verdict takes no longer.
	isUnread := m.Syncing() && apigroup.MayBeCustom(m.Key.Group) && !m.IsSource && m.Key.Group != v1alpha1.Group
	isOpenToChecks := m.IsUnready() || (m.Status == v1alpha1.Current && m.Basis == health.ByDefault)
	if !isUnread && (m.Custom == nil || !isOpenToChecks) {
		return nil
	}
	at := ownershipScope{withPods: m.IsUnready() || !w.isResting(i, m.Applied()), isClusterScoped: m.Key.Namespace == ""}
	namespaces := []string{m.Key.Namespace}
	if at.isClusterScoped {
		namespaces = w.applicationNamespaces()
	}
	_, hasTemplateRef := m.Wiring().(*wiring.TemplateRef)
	for _, at.namespace = range namespaces {
		ownership := w.ownershipIn(at)
		ownsNothing := ownership.State == lookup.Done && len(ownership.Feeds(m.Key.GroupKind.String())) == 0
		needsChecks := !ownsNothing || hasTemplateRef || check.WasReplacing(rollup.MemoryOf(w.previousEntry(i)))
		if needsChecks && !isUnread {
			found = append(found, ownership)
		}
	}
	return found
}

func (w *walk) ownershipIn(at ownershipScope) *lookup.Ownership {
	if w.ownerships[at] != nil {
		return w.ownerships[at]
	}
	catalog, isNamespaced := w.gate.Catalog(), w.settings.IsNamespaced
	if isNamespaced == nil {
		isNamespaced = catalog.IsNamespaced
	}
	feedOf := func(owner schema.GroupKind) (lookup.Feed, bool) {
		feed := lookup.Owned(owner.String())
		if kind, _ := catalog.Kind(owner); at.isClusterScoped && kind.Watchable && !kind.Namespaced {
			feed.HasNoNamespace = true
		}
		return feed, feed.HasNoNamespace || isNamespaced(owner)
	}
	w.ownerships[at] = lookup.OwnershipIn(w.gate, at.namespace, at.withPods, feedOf)
	return w.ownerships[at]
}

// explainOwner runs the checks in each of a custom resource's namespaces, and returns the inquiry that counts most.
func (w *walk) explainOwner(i int, env check.Env, ownerships []*lookup.Ownership) *member.Inquiry {
	env.IsResting = func(reported time.Time) bool { return w.isResting(i, reported) }
	var all []*member.Inquiry
	for _, env.Ownership = range ownerships {
		all = append(all, check.Explain(&w.Members[i], env))
	}
	return slices.MaxFunc(all, func(a, b *member.Inquiry) int { return cmp.Compare(weightOf(a), weightOf(b)) })
}

func weightOf(inquiry *member.Inquiry) int {
	cause := finding.Root(inquiry.Findings...)
	switch {
	case inquiry.Lookup == lookup.Pending:
		return 5
	case cause.IsHopeless():
		return 4
	case cause.Found():
		return 3
	case inquiry.Lookup == lookup.Forbidden:
		return 2
	case inquiry.HasServers || len(inquiry.Runs) > 0:
		return 1
	default:
		return 0
	}
}

// maxNamespaces bounds the watches for a cluster-scoped resource. A search of the whole cluster would list all workloads.
const maxNamespaces = 4

// applicationNamespaces returns the namespaces of the group's workloads, since a controller is likely to be one of those, and then
// the group's own. Consent by one object does not open what a cluster-scoped resource owns, so those that need consent are left out.
func (w *walk) applicationNamespaces() []string {
	if w.namespaces != nil {
		return w.namespaces
	}
	others := sets.New[string]()
	for i := range w.Members {
		key := w.Members[i].Key
		if workload.LifetimeOf(key.GroupKind).HasPods() && !w.settings.Tenancy.NeedsConsent(w.group.Namespace, key.Namespace) {
			others.Insert(key.Namespace)
		}
	}
	sorted := sets.List(others.Delete(w.group.Namespace))
	sorted = append(sorted[:min(len(sorted), maxNamespaces-1)], w.group.Namespace)
	w.namespaces = slices.DeleteFunc(sorted, func(name string) bool { return name == "" })
	return w.namespaces
}
