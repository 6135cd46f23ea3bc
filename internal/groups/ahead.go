package groups

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// ahead has the groups of which we know a later version than the informer does. To
// wait for it to show our own write would freeze a status whenever the watch is down.
type ahead struct {
	mu     sync.Mutex // guards groups
	groups map[types.NamespacedName]*assumed
}

type assumed struct {
	*Record
	// ignored is whether the server took our write without changing the group, as it
	// does when the CRD lacks a field. What we wrote then stands in for what is stored.
	ignored bool
}

func keyOf(record *Record) types.NamespacedName {
	return types.NamespacedName{Namespace: record.Namespace, Name: record.Name}
}

func (a *assumed) outranks(cached *Record) bool {
	if a == nil || a.UID != cached.UID {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, cached.ResourceVersion)
	return err == nil && (order > 0 || order == 0 && a.ignored)
}

func (a *ahead) get(key types.NamespacedName) *assumed {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.groups[key]
}

func (a *ahead) set(key types.NamespacedName, group *assumed) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.groups == nil {
		a.groups = map[types.NamespacedName]*assumed{}
	}
	a.groups[key] = group
	if group == nil {
		delete(a.groups, key)
	}
}

// catchUp lets go of what the informer now has too.
func (a *ahead) catchUp(cached *Record) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.groups[keyOf(cached)].outranks(cached) {
		delete(a.groups, keyOf(cached))
	}
}

func (c *Cache) assume(group *assumed) {
	key := keyOf(group.Record)
	c.ahead.set(key, group)
	// The event may have come first.
	if newest, _ := c.get(key); newest != group.Record {
		c.ahead.set(key, nil)
	}
}

// Wrote has the cache return a group as a status write has left it, and returns that.
func (c *Cache) Wrote(before *Record, version string, status v1alpha1.ResourceGroupStatus) *Record {
	after, group := *before, *before.ResourceGroup
	group.ResourceVersion, group.Status = version, status
	after.ResourceGroup, after.State = &group, rollup.OfSubgroup(&group)
	c.assume(&assumed{Record: &after, ignored: version == before.ResourceVersion})
	return &after
}

// Conflicted follows a write that someone else's came before. An event will tell of
// theirs, unless the watch is down, and then the group is read by itself.
func (c *Cache) Conflicted(ctx context.Context, key types.NamespacedName) {
	if _, watch := c.get(key); watch.Fresh() {
		c.ahead.set(key, nil)
	} else if group, err := c.client.read(ctx, key); err == nil {
		c.assume(&assumed{Record: Shrink(group, c.selection.Keeps(group))})
	}
}
