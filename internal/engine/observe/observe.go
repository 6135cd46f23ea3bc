// Package observe implements the walk of a group, for both the operator and the plugin. All its input comes from a tenancy.Reader.
package observe

import (
	"hash/maphash"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/tenancy"
)

// Settings are what a walk depends on besides the cluster.
type Settings struct {
	Tenancy tenancy.Policy
	// Timing applies unless an annotation overrides it.
	Timing health.Timing
	// Inventory is set for a group that was built from one.
	Inventory *inventory.Inventory
	// Access says which checks run.
	Access check.Access
	// RollsBack is that of finding.Policy.
	RollsBack bool
	// SecondOpinion, if set, may replace the own verdict of a member whose Pods may not be read.
	SecondOpinion func(*member.Member)
	// Others, if set, returns members of the same application that are judged in other walks.
	Others func() []member.Member
	// IsNamespaced, if set, answers for the kinds of owners in place of a catalog that has only those of the members.
	IsNamespaced func(schema.GroupKind) bool
	// Previous is the result of the last walk, for a caller that cannot store it in the group.
	Previous *v1alpha1.ResourceGroupStatus
	// Buffer, if set, is the Members of an earlier Observation that is no longer needed. The walk reuses its memory.
	Buffer []member.Member
}

// Observation is the state of a group's members at one time.
type Observation struct {
	// Members has one item for each reference in the spec.
	Members []member.Member
	// GroupConditions are conditions for the group that do not come from any member.
	GroupConditions []v1alpha1.Condition
	// Deadline is when the result will next change just because time has passed, or zero.
	Deadline time.Time
	// Syncing is whether some verdict waits for a listing.
	Syncing bool
}

// walk is one run of Group.
type walk struct {
	Observation
	instant.Clock
	group            *v1alpha1.ResourceGroup
	gate             *tenancy.Gate
	settings         Settings
	stored, previous *entries
	ownerships       map[ownershipScope]*lookup.Ownership
	// namespaces caches applicationNamespaces.
	namespaces []string
}

// Group observes a group's members.
func Group(group *v1alpha1.ResourceGroup, reader tenancy.Reader, settings Settings, now time.Time) Observation {
	w := &walk{group: group, gate: settings.Tenancy.GateFor(group, settings.Inventory, reader), settings: settings}
	w.Now, w.stored = now, &entries{status: &group.Status}
	w.previous = w.stored
	if settings.Previous != nil {
		w.previous = &entries{status: settings.Previous}
	}
	if settings.Inventory != nil && settings.Inventory.NamespacesUnrelated {
		return w.runByNamespace()
	}
	return w.runOnDistinct()
}

func (w *walk) run() Observation {
	w.GroupConditions, w.ownerships = rollup.TimingConditions(w.settings.Timing), map[ownershipScope]*lookup.Ownership{}
	var err error
	failAfter, minUptime := w.group.Annotations[v1alpha1.AnnotationFailAfter], w.group.Annotations[v1alpha1.AnnotationMinUptime]
	w.settings.Timing, err = w.settings.Timing.WithOverrides(failAfter, minUptime)
	w.warnOfGroup(err)

	w.readMembers()
	if inv := w.settings.Inventory; inv == nil || !inv.Unread {
		w.markIgnored()
		w.inquire()
		w.decide()
		w.warn()
	}
	w.Deadline = w.Next
	return w.Observation
}

// runOnDistinct judges each object once, however often and in whatever spelling the group lists it.
func (w *walk) runOnDistinct() Observation {
	w.resolve(w.group.Spec.Resources)
	listed := w.group.Spec.Resources
	if !mayHaveDuplicates(w.Members[:len(listed)]) {
		return w.run()
	}
	distinct, positions := make([]v1alpha1.ObjectRef, 0, len(listed)), make([]int, len(listed))
	positionOf := make(map[identity.GKNN]int, len(listed))
	for i, ref := range listed {
		key := w.Members[i].Key
		position, known := positionOf[key]
		if !known {
			position = len(distinct)
			positionOf[key], distinct = position, append(distinct, ref)
		}
		positions[i] = position
	}
	w.resolve(distinct)
	seen := w.run()
	members := make([]member.Member, len(listed))
	for i, position := range positions {
		members[i] = seen.Members[position]
	}
	seen.Members = slices.Concat(members, seen.Members[len(distinct):])
	return seen
}

// mayHaveDuplicates takes a tenth of the memory that a map of the keys would.
func mayHaveDuplicates(members []member.Member) bool {
	seed, hashes := maphash.MakeSeed(), make([]uint64, len(members))
	for i := range members {
		hashes[i] = maphash.Comparable(seed, members[i].Key)
	}
	slices.Sort(hashes)
	return len(slices.Compact(hashes)) < len(members)
}

// runByNamespace walks each namespace as a group of its own, so that what happens in one excuses nothing in another.
func (w *walk) runByNamespace() Observation {
	listed := w.group.Spec.Resources
	refs, positions := map[string][]v1alpha1.ObjectRef{}, map[string][]int{}
	for i, ref := range listed {
		refs[ref.Namespace], positions[ref.Namespace] = append(refs[ref.Namespace], ref), append(positions[ref.Namespace], i)
	}
	all := Observation{Members: make([]member.Member, len(listed))}
	for namespace, at := range positions {
		part := *w
		part.resolve(refs[namespace])
		seen := part.run()
		for j, i := range at {
			all.Members[i] = seen.Members[j]
		}
		all.Deadline, all.Syncing = instant.Earliest(all.Deadline, seen.Deadline), all.Syncing || seen.Syncing
	}
	return all
}

// resolve makes the walk be about some of the group's resources, and says which object each reference means.
func (w *walk) resolve(resources []v1alpha1.ObjectRef) {
	w.group = new(*w.group)
	w.group.Spec.Resources = resources
	refs := w.group.Spec.Refs()
	w.Members = slices.Grow(w.settings.Buffer[:0], len(refs))[:len(refs)]
	for i, ref := range refs {
		w.Members[i] = w.gate.Resolve(ref)
	}
}
