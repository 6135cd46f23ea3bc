package observe

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// This file finds where a custom resource has its workloads.

type ownershipScope struct {
	namespace string
	withPods  bool
}

// ownershipFor returns nil unless the i'th member is a custom resource that may own workloads.
func (w *walk) ownershipFor(i int) *lookup.Ownership {
	m := &w.Members[i]
	// What it owns is listed beside its own kind, so that its first verdict takes no longer.
	isUnread := m.Syncing() && apigroup.MayBeCustom(m.Key.Group) && !m.IsSource && m.Key.Group != v1alpha1.Group
	isOpenToChecks := m.IsUnready() || (m.Status == v1alpha1.Current && m.Basis == health.ByDefault)
	if !isUnread && (m.Custom == nil || !isOpenToChecks) {
		return nil
	}
	kind, withPods := m.Key.GroupKind.String(), m.IsUnready() || !w.isResting(i, m.Applied())
	var ownership *lookup.Ownership
	if m.Key.Namespace == "" {
		ownership = w.findOwnership(kind, withPods)
	} else {
		ownership = w.ownershipIn(ownershipScope{m.Key.Namespace, withPods})
	}
	if isUnread || ownership == nil {
		return nil
	}
	ownsNothing := ownership.State == lookup.Done && len(ownership.Feeds(kind)) == 0
	_, hasTemplateRef := m.Wiring().(*wiring.TemplateRef)
	if ownsNothing && !hasTemplateRef && !check.WasReplacing(rollup.MemoryOf(w.previousEntry(i))) {
		return nil
	}
	return ownership
}

func (w *walk) ownershipIn(at ownershipScope) *lookup.Ownership {
	if w.ownerships[at] == nil {
		isNamespaced := w.settings.IsNamespaced
		if isNamespaced == nil {
			isNamespaced = w.gate.Catalog().IsNamespaced
		}
		w.ownerships[at] = lookup.OwnershipIn(w.gate, at.namespace, at.withPods, isNamespaced)
	}
	return w.ownerships[at]
}

// findOwnership returns that of the first of the application's namespaces in which a cluster-scoped kind may own something, or nil.
func (w *walk) findOwnership(kind string, withPods bool) (found *lookup.Ownership) {
	for _, namespace := range w.applicationNamespaces() {
		// The loop goes on, so that all the listings start together.
		ownership := w.ownershipIn(ownershipScope{namespace, withPods})
		if found == nil && (ownership.State == lookup.Pending || len(ownership.Feeds(kind)) > 0) {
			found = ownership
		}
	}
	return found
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
