package resourcemap

import (
	"unique"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
)

// Update replaces a group's members one by one, as a walk reads them. Most walks read the same as the last, in the same
// order, and then it takes no lock and no memory. Nothing else may set the group's members meanwhile, except to none.
type Update struct {
	m     *Map
	group types.NamespacedName
	// The first kept of the old members have been added again, and after them the new ones.
	old   []link
	kept  int
	added []identity.GKNN
}

// Update begins one.
func (m *Map) Update(group types.NamespacedName) *Update {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return &Update{m: m, group: group, old: m.members[unique.Make(group)]}
}

// Add is Map.Add. The member is in the map when it returns.
func (u *Update) Add(member identity.GKNN) {
	switch {
	case u.repeats(u.kept, member):
		u.kept++
	case u.repeats(u.kept-1, member): // Several checks in a row may make the same lookup.
	default:
		u.m.Add(u.group, member)
		u.added = append(u.added, member)
	}
}

func (u *Update) repeats(at int, member identity.GKNN) bool {
	return len(u.added) == 0 && at >= 0 && at < len(u.old) && u.old[at].key() == member
}

// End removes the members that have not been added.
func (u *Update) End() {
	if len(u.added) == 0 && u.kept == len(u.old) {
		return
	}
	members := make([]identity.GKNN, 0, u.kept+len(u.added))
	for _, l := range u.old[:u.kept] {
		members = append(members, l.key())
	}
	u.m.Set(u.group, append(members, u.added...))
}
