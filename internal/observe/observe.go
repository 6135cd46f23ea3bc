// Package observe is the one walk of a group, which the operator and the plugin
// both use. It is pure: all that it knows comes through a Reader.
package observe

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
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
	// Timing holds where no annotation says otherwise.
	Timing health.Timing
	// Inventory is set for a group that was made of one.
	Inventory *inventory.Inventory
	// Thorough looks at the Pods of every workload, also of one that has long been ready.
	Thorough bool
}

// Observation is the state of a group's members at one time.
type Observation struct {
	// Members has one item for each reference in the spec.
	Members []member.Member
	// Notes are conditions for the group that follow from no member.
	Notes []v1alpha1.Condition
	// Deadline is when the clock alone next changes something, or zero.
	Deadline time.Time
	// Syncing is whether some verdict waits for a listing.
	Syncing bool
}

// walk is one run of Group.
type walk struct {
	Observation
	group    *v1alpha1.ResourceGroup
	reader   Reader
	settings Settings
	now      time.Time
	// stored indexes the group's entries, once one is needed.
	stored map[v1alpha1.ObjectRef]*v1alpha1.ResourceStatus
}

// Group observes a group's members: first each by itself, then workloads by their
// Pods and by one another, and last how they are wired together.
func Group(group *v1alpha1.ResourceGroup, reader Reader, settings Settings, now time.Time) Observation {
	w := &walk{group: group, reader: reader, settings: settings, now: now}
	w.Notes = rollup.TimingConditions(settings.Timing)
	var err error
	w.settings.Timing, err = settings.Timing.Amended(group.Annotations[v1alpha1.AnnotationFailAfter], group.Annotations[v1alpha1.AnnotationMinUptime])
	w.warnOfGroup(err)
	w.readMembers()
	if settings.Inventory != nil && settings.Inventory.Unread {
		return w.Observation
	}
	w.markIgnored()
	w.judgeByClues()
	w.warn()
	return w.Observation
}

func (w *walk) readMembers() {
	catalog := w.reader.Catalog()
	w.Members = resolve(w.group, catalog, w.settings.Tenancy)
	var cycle sets.Set[types.NamespacedName]
	inv := w.settings.Inventory
	// No group can list one that exists only in memory, though it may have the same name.
	if inv == nil || w.group.UID != "" {
		cycle = cycleThrough(w.group, w.reader, w.settings.Tenancy)
	}
	for i, ref := range w.group.Spec.Refs() {
		m := &w.Members[i]
		switch name := (types.NamespacedName{Namespace: m.Key.Namespace, Name: m.Key.Name}); {
		case inv != nil && (ref == inv.Source || inv.Unread):
			m.State = inv.State
		case m.Status != "": // Resolving it has said all there is to say.
		case m.Key.GroupKind != kinds.ResourceGroupKind():
			kind, _ := catalog.Kind(m.Key.GroupKind)
			m.State = w.reader.Member(kind, m.Key)
		case cycle.Has(name):
			m.State = rollup.Cycle()
		default:
			m.State = w.reader.Subgroup(name)
		}
		if inv != nil && !inv.Unread {
			w.applyInventory(i, ref)
		}
		m.Verdict = m.At(w.now)
		w.Syncing = w.Syncing || m.Syncing()
		w.before(m.Deadline)
	}
}

// before reports whether a time is still to come, and if so has the group observed again then.
func (w *walk) before(at time.Time) bool {
	if !w.now.Before(at) {
		return false
	}
	w.Deadline = instant.Earliest(w.Deadline, at)
	return true
}

// Find is the reader's, within the group's tenancy.
func (w *walk) Find(kind schema.GroupKind, namespace string, key cause.Key) ([]*cause.Clue, cause.Sight) {
	if _, refused := w.settings.Tenancy.Refuses(w.group.Namespace, namespace); refused {
		return nil, cause.Hidden
	}
	return w.reader.Find(kind, namespace, key)
}

// storedEntry is the i'th member's, and empty if it has none. Of subgroups, which follow the resources, nothing is remembered.
func (w *walk) storedEntry(i int) *v1alpha1.ResourceStatus {
	if i >= len(w.group.Spec.Resources) {
		return &v1alpha1.ResourceStatus{}
	}
	if w.stored == nil {
		w.stored = rollup.Entries(&w.group.Status)
	}
	return cmp.Or(w.stored[w.group.Spec.Resources[i]], &v1alpha1.ResourceStatus{})
}

func resolve(group *v1alpha1.ResourceGroup, catalog *kinds.Catalog, tenancy Tenancy) []member.Member {
	refs := group.Spec.Refs()
	members := make([]member.Member, len(refs))
	for i, ref := range refs {
		members[i] = catalog.Resolve(ref, group.Namespace)
		// A reference that does not resolve has no known scope, but it may name a namespace.
		if m := &members[i]; m.Status == "" || m.Key.Namespace != "" {
			if refusal, refused := tenancy.Refuses(group.Namespace, m.Key.Namespace); refused {
				m.State = refusal
			}
		}
	}
	return members
}
