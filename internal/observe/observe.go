// Package observe is the one walk of a group, which the operator and the plugin
// both use. It is pure: all that it knows comes through a Reader.
package observe

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Reader is a view of the cluster. No method waits: what is not known yet comes
// back as such, and whoever owns the Reader observes again when it is.
type Reader interface {
	cause.Finder
	Catalog() *kinds.Catalog
	// Member returns the state of an object that is no group.
	Member(kinds.Kind, resourcemap.GKNN) member.State
	// Subgroup returns how a group counts in another. It is not asked about a group
	// that leads back to the one being observed, so it may observe in its turn.
	Subgroup(types.NamespacedName) member.State
	// Links returns the groups that a group lists.
	Links(types.NamespacedName) []types.NamespacedName
}

// Settings are what a walk depends on besides the cluster.
type Settings struct {
	Tenancy Tenancy
}

// Observation is the state of a group's members at one time.
type Observation struct {
	// Members has one item for each reference in the spec.
	Members []member.Member
	// Deadline is when the clock alone next changes something, or zero.
	Deadline time.Time
	// Syncing is whether some verdict waits for a listing.
	Syncing bool
}

// Group observes a group's members.
func Group(group *v1alpha1.ResourceGroup, reader Reader, settings Settings, now time.Time) Observation {
	catalog := reader.Catalog()
	seen := Observation{Members: resolve(group, catalog, settings.Tenancy)}
	cycle := cycleThrough(group, reader, settings.Tenancy)
	for i := range seen.Members {
		m := &seen.Members[i]
		switch name := (types.NamespacedName{Namespace: m.Key.Namespace, Name: m.Key.Name}); {
		case m.Status != "": // Resolving it has said all there is to say.
		case m.Key.GroupKind != kinds.ResourceGroupKind():
			kind, _ := catalog.Kind(m.Key.GroupKind)
			m.State = reader.Member(kind, m.Key)
		case cycle.Has(name):
			m.State = rollup.Cycle()
		default:
			m.State = reader.Subgroup(name)
		}
		m.Verdict = m.At(now)
		explain(m, reader)
		seen.Syncing = seen.Syncing || m.Syncing()
		seen.Deadline = health.Sooner(m.Deadline, seen.Deadline)
	}
	return seen
}

func resolve(group *v1alpha1.ResourceGroup, catalog *kinds.Catalog, tenancy Tenancy) []member.Member {
	refs := group.Spec.Refs()
	members := make([]member.Member, len(refs))
	for i, ref := range refs {
		members[i] = catalog.Resolve(ref, group.Namespace)
		// A reference that does not resolve has no known scope, but it may name a namespace.
		if m := &members[i]; m.Status == "" || m.Key.Namespace != "" {
			if refusal, refused := tenancy.refuses(group.Namespace, m.Key.Namespace); refused {
				m.State = refusal
			}
		}
	}
	return members
}

// explain gives a member its deepest cause. If clues may not be read, the plain explanation stands.
func explain(m *member.Member, clues cause.Finder) {
	if m.Subject.Kind == "" {
		return
	}
	var found cause.Cause
	if found, m.CausePending = m.Subject.Explain(clues, m.Key.Namespace); !m.CausePending {
		m.Explain(found)
	}
}
