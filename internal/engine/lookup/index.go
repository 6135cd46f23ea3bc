package lookup

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Scope is the part of a feed that is in one namespace.
type Scope struct {
	Feed
	Namespace string
}

// Index holds the objects of one Scope. The cost of an update does not depend on how many objects
// are under other keys. Its zero value is ready to use.
type Index struct {
	byKey map[Key][]*Object
	// owned counts the objects by the kind of their owner. Those are too few for a map to pay.
	owned []ownedCount
}

type ownedCount struct {
	kind    schema.GroupKind
	objects int
}

// Replace swaps one object for another, either of which may be nil, and returns the keys whose results changed.
func (x *Index) Replace(old, next *Object) (changed []Key) {
	if x.byKey == nil {
		x.byKey = map[Key][]*Object{}
	}
	if x.countOwners(next, 1) {
		changed = append(changed, OwnerKinds)
	}
	x.countOwners(old, -1)
	if old != nil {
		for _, key := range old.keys() {
			x.byKey[key] = slices.DeleteFunc(x.byKey[key], func(o *Object) bool { return o.Name == old.Name })
			if len(x.byKey[key]) == 0 {
				delete(x.byKey, key)
			}
			changed = append(changed, key)
		}
	}
	if next != nil {
		for _, key := range next.keys() {
			x.byKey[key] = append(x.byKey[key], next)
			changed = append(changed, key)
		}
	}
	if reflect.DeepEqual(old, next) {
		return nil
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

// countOwners reports whether a kind of owner is new.
func (x *Index) countOwners(next *Object, by int) (isNew bool) {
	if next == nil || next.Event != nil {
		return false
	}
	for _, o := range next.owners {
		at, known := slices.BinarySearchFunc(x.owned, o.kind, func(c ownedCount, kind schema.GroupKind) int {
			return cmp.Or(cmp.Compare(c.kind.Kind, kind.Kind), cmp.Compare(c.kind.Group, kind.Group))
		})
		if !known {
			x.owned, isNew = slices.Insert(x.owned, at, ownedCount{kind: o.kind}), true
		}
		x.owned[at].objects += by
		if x.owned[at].objects == 0 {
			x.owned = slices.Delete(x.owned, at, at+1)
		}
	}
	return isNew
}

// Empty reports whether it holds no object.
func (x *Index) Empty() bool { return len(x.byKey) == 0 }

// Find returns a key's objects, in a slice that the caller owns.
func (x *Index) Find(key Key) []*Object {
	if key != OwnerKinds {
		return slices.Clone(x.byKey[key])
	}
	var found []*Object
	for _, count := range x.owned {
		found = append(found, &Object{owners: []owner{{kind: count.kind}}})
	}
	return found
}
