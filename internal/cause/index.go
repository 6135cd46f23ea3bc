package cause

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Key is what clues are found by, among those of one kind and namespace.
type Key string

// About finds what an object owns, and the Events about it.
func About(uid types.UID) Key { return Key(uid) }

// Named finds an object by its name.
func Named(name string) Key { return Key("name " + name) }

// Labelled finds the live Pods with a label, which is spelt "key=value".
func Labelled(pair string) Key { return Key("label " + pair) }

// OwnerKinds finds, for each kind of owner that there is, a clue that has nothing but such an owner.
const OwnerKinds Key = "owner kinds"

// Sight says how far to believe a search for clues.
type Sight uint8

// The sights. Only Seen comes with clues.
const (
	Seen Sight = iota
	// Pending clues cannot be read yet, or not at the moment.
	Pending
	// Hidden clues may not be read, so there is no point in waiting for them.
	Hidden
)

// Finder looks up clues without waiting. The slice that it returns is the caller's, and the clues are not.
type Finder interface {
	Find(kind schema.GroupKind, namespace string, key Key) ([]*Clue, Sight)
}

// Index has the clues of one kind and namespace. A change costs the same however
// many clues it has about other things. Its zero value is empty and ready.
type Index struct {
	byKey map[Key][]*Clue
	// owned counts the clues by the kind of their owner.
	owned map[schema.GroupKind]int
}

// Replace puts one clue in place of another, either of which may be nil, and
// returns the keys that now find something else.
func (x *Index) Replace(old, clue *Clue) (changed []Key) {
	if x.byKey == nil {
		x.byKey, x.owned = map[Key][]*Clue{}, map[schema.GroupKind]int{}
	}
	if x.countOwners(clue, 1) {
		changed = append(changed, OwnerKinds)
	}
	x.countOwners(old, -1)
	if old != nil {
		for _, key := range old.keys() {
			x.byKey[key] = slices.DeleteFunc(x.byKey[key], func(c *Clue) bool { return c.name == old.name })
			if len(x.byKey[key]) == 0 {
				delete(x.byKey, key)
			}
			changed = append(changed, key)
		}
	}
	if clue != nil {
		for _, key := range clue.keys() {
			x.byKey[key] = append(x.byKey[key], clue)
			changed = append(changed, key)
		}
	}
	if reflect.DeepEqual(old, clue) {
		return nil
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

// countOwners reports whether a kind of owner is new.
func (x *Index) countOwners(clue *Clue, by int) (isNew bool) {
	if clue == nil || clue.event != nil {
		return false
	}
	for _, o := range clue.owners {
		isNew = isNew || x.owned[o.kind] == 0
		x.owned[o.kind] += by
		if x.owned[o.kind] == 0 {
			delete(x.owned, o.kind)
		}
	}
	return isNew
}

// Find returns a key's clues, in a slice of the caller's own.
func (x *Index) Find(key Key) []*Clue {
	if key != OwnerKinds {
		return slices.Clone(x.byKey[key])
	}
	var found []*Clue
	for _, kind := range slices.SortedFunc(maps.Keys(x.owned), func(a, b schema.GroupKind) int { return cmp.Compare(a.String(), b.String()) }) {
		found = append(found, &Clue{owners: []owner{{kind: kind}}})
	}
	return found
}
