// Package resourcemap is the two-way index between members and the groups that
// list them. It holds membership only, never a member's state.
package resourcemap

import (
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// GKNN identifies a member by group, kind, namespace and name.
type GKNN struct {
	schema.GroupKind
	Namespace string
	Name      string
}

// String names the member. The embedded kind's own method would name only the kind.
func (k GKNN) String() string {
	return k.GroupKind.String() + "/" + k.Namespace + "/" + k.Name
}

// owners maps a member's name to the groups that list it.
type owners map[string][]types.NamespacedName

// Map is safe for concurrent use. Its zero value is empty and ready.
type Map struct {
	mu      sync.RWMutex // guards both directions, which always agree
	members map[types.NamespacedName][]GKNN
	groups  map[schema.GroupKind]map[string]owners // by kind, then namespace
}

// Set replaces a group's members. Setting none forgets the group.
func (m *Map) Set(group types.NamespacedName, members []GKNN) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if old := m.members[group]; slices.Equal(old, members) {
		if cap(old) > len(old)+len(old)/8 {
			m.members[group] = slices.Clone(old) // Add has left room to spare.
		}
		return
	}
	for _, member := range m.members[group] {
		m.unlink(member, group)
	}
	delete(m.members, group)
	if len(members) == 0 {
		return
	}
	for _, member := range members {
		m.link(member, group)
	}
	m.members[group] = slices.Clone(members)
}

// Add gives a group one more member, unless it has it.
func (m *Map) Add(group types.NamespacedName, member GKNN) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.link(member, group) {
		m.members[group] = append(m.members[group], member)
	}
}

// Groups returns the groups that list a member.
func (m *Map) Groups(member GKNN) []types.NamespacedName {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Clone(m.groups[member.GroupKind][member.Namespace][member.Name])
}

// GroupsOfKind returns the groups that list any member of a kind in a
// namespace. The namespace "" stands for all.
func (m *Map) GroupsOfKind(kind schema.GroupKind, namespace string) []types.NamespacedName {
	m.mu.RLock()
	defer m.mu.RUnlock()
	found := sets.New[types.NamespacedName]()
	for ns, byName := range m.groups[kind] {
		if namespace == metav1.NamespaceAll || namespace == ns {
			for _, groups := range byName {
				found.Insert(groups...)
			}
		}
	}
	return found.UnsortedList()
}

// HasKind reports whether GroupsOfKind would return any group.
func (m *Map) HasKind(kind schema.GroupKind, namespace string) bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if namespace == metav1.NamespaceAll {
		return len(m.groups[kind]) > 0
	}
	return len(m.groups[kind][namespace]) > 0
}

// link reports whether the link is new.
func (m *Map) link(member GKNN, group types.NamespacedName) bool {
	if m.members == nil {
		m.members = map[types.NamespacedName][]GKNN{}
		m.groups = map[schema.GroupKind]map[string]owners{}
	}
	byNamespace := m.groups[member.GroupKind]
	if byNamespace == nil {
		byNamespace = map[string]owners{}
		m.groups[member.GroupKind] = byNamespace
	}
	byName := byNamespace[member.Namespace]
	if byName == nil {
		byName = owners{}
		byNamespace[member.Namespace] = byName
	}
	if slices.Contains(byName[member.Name], group) {
		return false
	}
	byName[member.Name] = append(byName[member.Name], group)
	return true
}

// unlink leaves no empty map behind: HasKind relies on that.
func (m *Map) unlink(member GKNN, group types.NamespacedName) {
	byNamespace := m.groups[member.GroupKind]
	byName := byNamespace[member.Namespace]
	others := slices.DeleteFunc(byName[member.Name], func(g types.NamespacedName) bool { return g == group })
	if len(others) > 0 {
		byName[member.Name] = others
		return
	}
	delete(byName, member.Name)
	if len(byName) == 0 {
		delete(byNamespace, member.Namespace)
	}
	if len(byNamespace) == 0 {
		delete(m.groups, member.GroupKind)
	}
}
