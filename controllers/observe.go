package controllers

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// observation is what the informers say of a group's members at one time.
type observation struct {
	// members has one item for each reference in the spec.
	members []member.Member
	// deadline is when the clock alone next changes a verdict, or zero.
	deadline time.Time
	// waiting is whether an applier would be waiting for some member.
	waiting bool
	// syncing is whether some member's kind is in its first listing.
	syncing bool
}

// observe registers a group's members and then reads them, in that order, so
// that no event falls between the two.
func (r *groupReconciler) observe(group *groups.Record, now time.Time) observation {
	key := client.ObjectKeyFromObject(group)
	if group.Disabled() {
		r.releaseMembers(key)
		return observation{}
	}
	catalog := r.watches.Catalog()
	seen := observation{members: r.resolve(catalog, group)}
	cycle := r.register(group, seen.members)

	for i := range seen.members {
		m := &seen.members[i]
		switch {
		case m.Status != "": // Resolving it has said all there is to say.
		case m.Key.GroupKind == kinds.GroupKind():
			m.State = r.lookAtSubgroup(m.Key, cycle)
		default:
			kind, _ := catalog.Kind(m.Key.GroupKind)
			m.State = r.watches.Look(kind, m.Key)
		}
		m.Verdict = m.At(now)
		seen.waiting = seen.waiting || m.Waiting
		seen.syncing = seen.syncing || m.Syncing()
		seen.deadline = m.Sooner(seen.deadline)
	}
	r.watches.Explain(key, seen.members)
	return seen
}

func (r *groupReconciler) releaseMembers(key types.NamespacedName) {
	r.members.Set(key, nil)
	r.watches.Explain(key, nil)
}

func (r *groupReconciler) resolve(catalog *kinds.Catalog, group *groups.Record) []member.Member {
	refs := group.Spec.Refs()
	members := make([]member.Member, len(refs))
	for i, ref := range refs {
		members[i] = catalog.Resolve(ref, group.Namespace)
		// A reference that does not resolve has no known scope, but it may name a namespace.
		if m := &members[i]; m.Status == "" || m.Key.Namespace != "" {
			if refusal, refused := r.tenancy.refuses(group.Namespace, m.Key.Namespace); refused {
				m.State = refusal
			}
		}
	}
	return members
}

// register records the members to be looked up, and every group below this one,
// since a link added far down can close a cycle. It returns the groups on such a cycle.
func (r *groupReconciler) register(group *groups.Record, members []member.Member) sets.Set[types.NamespacedName] {
	key := client.ObjectKeyFromObject(group)
	keys := make([]resourcemap.GKNN, 0, len(members))
	for _, m := range members {
		if m.Status == "" {
			keys = append(keys, m.Key)
		}
	}
	// The groups below are found by reading, so read again until all were registered first.
	below, cycle := r.descend(group)
	for {
		r.members.Set(key, append(slices.Clip(keys), below...))
		again, cycleAgain := r.descend(group)
		if slices.Equal(below, again) {
			return cycle.Union(cycleAgain)
		}
		below, cycle = again, cycleAgain
	}
}
