// Package resourcemap is the two-way index between members and the groups that
// list them. It holds membership only, never a member's state.
package resourcemap

import (
	"maps"
	"slices"
	"sync"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
)

// A map may have a million links, so each is kept small: a group's name and a member's kind and namespace are stored once.
type groupName = unique.Handle[types.NamespacedName]

// bucket has the members of one kind in one namespace.
type bucket struct {
	kind      schema.GroupKind
	namespace string
	// first has one group for each member, and others has any further groups. Most members have only one.
	first  map[string]groupName
	others map[string][]groupName
}

// link is a member in a group's list.
type link struct {
	*bucket
	name string
}

func (l link) key() identity.GKNN {
	return identity.GKNN{GroupKind: l.kind, Namespace: l.namespace, Name: l.name}
}

// Map is safe for concurrent use. Its zero value is ready to use.
type Map struct {
	mu      sync.RWMutex // guards both directions, which always agree
	members map[groupName][]link
	buckets map[schema.GroupKind]map[string]*bucket // by kind, then namespace
}

// Set replaces a group's members. Setting none forgets the group.
func (m *Map) Set(group types.NamespacedName, members []identity.GKNN) {
	m.mu.Lock()
	defer m.mu.Unlock()
	owner := unique.Make(group)
	if old := m.members[owner]; !slices.EqualFunc(old, members, func(l link, member identity.GKNN) bool { return l.key() == member }) {
		for _, l := range old {
			m.unlink(l, owner)
		}
		delete(m.members, owner)
		for _, member := range members {
			m.link(member, owner)
		}
	}
	if links := m.members[owner]; cap(links) > len(links)+len(links)/8 {
		m.members[owner] = slices.Clone(links) // Release the spare capacity that appending has left.
	}
}

// Add gives a group one more member, unless it has it.
func (m *Map) Add(group types.NamespacedName, member identity.GKNN) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.link(member, unique.Make(group))
}

// Groups returns the groups that list a member.
func (m *Map) Groups(member identity.GKNN) []types.NamespacedName {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.buckets[member.GroupKind][member.Namespace].groups(member.Name)
}

// Has reports whether any group lists a member.
func (m *Map) Has(member identity.GKNN) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.buckets[member.GroupKind][member.Namespace].has(member.Name)
}

func (b *bucket) has(name string) bool { return b != nil && b.first[name] != (groupName{}) }

func (b *bucket) groups(name string) (groups []types.NamespacedName) {
	if !b.has(name) {
		return nil
	}
	groups = append(groups, b.first[name].Value())
	for _, other := range b.others[name] {
		groups = append(groups, other.Value())
	}
	return groups
}

// GroupsOfKind returns the groups that list any member of a kind in a
// namespace. The namespace "" stands for all.
func (m *Map) GroupsOfKind(kind schema.GroupKind, namespace string) []types.NamespacedName {
	m.mu.RLock()
	defer m.mu.RUnlock()
	found := sets.New[types.NamespacedName]()
	for _, b := range m.buckets[kind] {
		if namespace == metav1.NamespaceAll || namespace == b.namespace {
			for name := range b.first {
				found.Insert(b.groups(name)...)
			}
		}
	}
	return found.UnsortedList()
}

// MembersOfKind returns the members of a kind that any group lists, in no order.
func (m *Map) MembersOfKind(kind schema.GroupKind) (members []identity.GKNN) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, b := range m.buckets[kind] {
		for name := range b.first {
			members = append(members, identity.GKNN{GroupKind: kind, Namespace: b.namespace, Name: name})
		}
	}
	return members
}

// HasKind reports whether GroupsOfKind would return any group.
func (m *Map) HasKind(kind schema.GroupKind, namespace string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if namespace == metav1.NamespaceAll {
		return len(m.buckets[kind]) > 0
	}
	return m.buckets[kind][namespace] != nil
}

// Namespaces returns the namespaces in which any group has a member of a kind, in no order.
func (m *Map) Namespaces(kind schema.GroupKind) []string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Collect(maps.Keys(m.buckets[kind]))
}

func (m *Map) bucketOf(member identity.GKNN) *bucket {
	if b := m.buckets[member.GroupKind][member.Namespace]; b != nil {
		return b
	}
	if m.members == nil {
		m.members, m.buckets = map[groupName][]link{}, map[schema.GroupKind]map[string]*bucket{}
	}
	if m.buckets[member.GroupKind] == nil {
		m.buckets[member.GroupKind] = map[string]*bucket{}
	}
	b := &bucket{kind: member.GroupKind, namespace: member.Namespace, first: map[string]groupName{}, others: map[string][]groupName{}}
	m.buckets[member.GroupKind][member.Namespace] = b
	return b
}

func (m *Map) link(member identity.GKNN, group groupName) {
	b := m.bucketOf(member)
	switch first, listed := b.first[member.Name]; {
	case !listed:
		b.first[member.Name] = group
	case first == group || slices.Contains(b.others[member.Name], group):
		return
	default:
		b.others[member.Name] = append(b.others[member.Name], group)
	}
	m.members[group] = append(m.members[group], link{b, member.Name})
}

// unlink leaves no empty bucket behind: HasKind relies on that.
func (m *Map) unlink(l link, group groupName) {
	others := slices.DeleteFunc(l.others[l.name], func(other groupName) bool { return other == group })
	if l.first[l.name] == group {
		delete(l.first, l.name)
		if len(others) > 0 {
			l.first[l.name], others = others[0], others[1:]
		}
	}
	l.others[l.name] = others
	if len(others) == 0 {
		delete(l.others, l.name)
	}
	if len(l.first) == 0 {
		delete(m.buckets[l.kind], l.namespace)
	}
	if len(m.buckets[l.kind]) == 0 {
		delete(m.buckets, l.kind)
	}
}
