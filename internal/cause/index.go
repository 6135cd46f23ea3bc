package cause

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Key is what clues are found by, among those of one kind and namespace.
type Key string

// About finds what an object owns, and the Events about it.
func About(uid types.UID) Key { return Key(uid) }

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

// Finder looks up clues without waiting. What it returns must not be changed.
type Finder interface {
	Find(kind schema.GroupKind, namespace string, key Key) ([]*Clue, Sight)
}

// Index has the clues of one kind and namespace. A change costs the same however
// many clues it has about other things. Its zero value is empty and ready.
type Index struct {
	byKey map[Key][]*Clue
}

// Replace puts one clue in place of another, either of which may be nil, and
// returns the keys that now find something else.
func (x *Index) Replace(old, clue *Clue) (changed []Key) {
	if x.byKey == nil {
		x.byKey = map[Key][]*Clue{}
	}
	if old != nil {
		for _, key := range old.Keys() {
			if x.byKey[key] = slices.DeleteFunc(x.byKey[key], func(c *Clue) bool { return c.name == old.name }); len(x.byKey[key]) == 0 {
				delete(x.byKey, key)
			}
			changed = append(changed, key)
		}
	}
	if clue != nil {
		for _, key := range clue.Keys() {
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

// Find returns a key's clues, in no order.
func (x *Index) Find(key Key) []*Clue { return slices.Clone(x.byKey[key]) }
