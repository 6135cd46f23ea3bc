package controllers

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
)

// tracker holds the state of each group.
type tracker struct {
	mu     sync.Mutex // guards the maps, and not the states in them
	states map[types.NamespacedName]*groupState
	// woken has the first member event of each group since its last pass.
	woken map[types.NamespacedName]time.Time
	// behind has the groups whose last pass wanted to write.
	behind sets.Set[types.NamespacedName]
}

func newTracker() *tracker {
	return &tracker{states: map[types.NamespacedName]*groupState{}, woken: map[types.NamespacedName]time.Time{}, behind: sets.New[types.NamespacedName]()}
}

func (t *tracker) wake(key types.NamespacedName, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.woken[key] = cmp.Or(t.woken[key], now)
}

// of returns a group's state, which starts afresh if the group was recreated.
func (t *tracker) of(group *groups.Record) *groupState {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := client.ObjectKeyFromObject(group)
	state := t.states[key]
	if state == nil || state.uid != group.UID {
		state = &groupState{uid: group.UID}
		t.states[key] = state
	}
	state.wokenAt = cmp.Or(state.wokenAt, t.woken[key])
	delete(t.woken, key)
	return state
}

func (t *tracker) setBehind(key types.NamespacedName, behind bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if behind {
		t.behind.Insert(key)
	} else {
		t.behind.Delete(key)
	}
}

func (t *tracker) allBehind() []types.NamespacedName {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.behind.UnsortedList()
}

func (t *tracker) all() []types.NamespacedName {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.states))
}

func (t *tracker) forget(key types.NamespacedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.states, key)
	t.behind.Delete(key)
	delete(t.woken, key)
}
