package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/groupcache"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

const (
	// walkPerMember is added to the time that a walk may take. It is over ten times what a member needs.
	walkPerMember = 2 * time.Millisecond
	// overrunRetry is the pause before a group whose walk has overrun is tried again.
	overrunRetry = 10 * time.Second
)

// observe walks a group. If that takes too long, every member is Unknown.
func (c *caches) observe(group *groupcache.Record, settings observe.Settings, now time.Time) observe.Observation {
	key, limit := client.ObjectKeyFromObject(group), watchdog.Overdue+walkPerMember*time.Duration(len(group.Spec.Resources))
	job := watchdog.Run(c.watchdog, watchdog.Task{Work: watchdog.Walk, Namespace: key.Namespace, Name: key.Name}, limit,
		func() observe.Observation { return c.walk(group, settings, now) })
	seen, err := job.Result()
	if err == nil {
		return seen
	}
	if errors.Is(err, watchdog.ErrRunning) {
		go func() {
			// The walk registers interests until it ends, perhaps for a group that has been released by then.
			if <-job.Done(); c.groups.Managed(key) == nil {
				c.groups.Wake(key)
			}
		}()
	}
	unread := settings
	unread.Buffer = nil // The walk may still be writing to it.
	unread.Inventory = inventory.Unread(v1alpha1.ObjectRef{}, v1alpha1.ReasonTooSlow, "cannot judge the group: "+err.Error())
	seen = observe.Group(group.ResourceGroup, &groupReader{catalog: c.discovery.Catalog()}, unread, now)
	seen.Deadline = now.Add(limit + overrunRetry)
	return seen
}

// walk sets a group's interests to exactly what it has read.
func (c *caches) walk(group *groupcache.Record, settings observe.Settings, now time.Time) (seen observe.Observation) {
	key := client.ObjectKeyFromObject(group)
	reader := &groupReader{caches: c, catalog: c.discovery.Catalog(), members: c.memberMap.Update(key), related: c.relatedMap.Update(key)}
	if !group.Disabled() {
		seen = observe.Group(group.ResourceGroup, reader, settings, now)
	}
	if slices.ContainsFunc(seen.Members, func(m member.Member) bool { return !m.Exists && m.Reason != v1alpha1.ReasonNotFound && !m.Syncing() }) {
		reader.members.Add(anyKind())
	}
	reader.members.End()
	if c.discovery.Catalog() != reader.catalog {
		c.groups.Wake(key) // The catalog changed before the interest was registered.
	}
	reader.related.End()
	return seen
}

func (c *caches) managed(key types.NamespacedName) *groupcache.Record { return c.groups.Managed(key) }

func (c *caches) writeStatus(ctx context.Context, group *groupcache.Record, status v1alpha1.ResourceGroupStatus) (*groupcache.Record, error) {
	return c.groups.WriteStatus(ctx, group, status)
}

func (c *caches) release(group types.NamespacedName) {
	c.memberMap.Set(group, nil)
	c.relatedMap.Set(group, nil)
}

// groupReader is the tenancy.Reader of one walk. It registers the group's interest in
// each thing before it reads it, so that no event falls between the two.
type groupReader struct {
	caches           *caches
	catalog          *kinds.Catalog
	members, related *resourcemap.Update
}

func (r *groupReader) Catalog() *kinds.Catalog { return r.catalog }

func (r *groupReader) Member(kind kinds.Kind, key identity.GKNN) member.State {
	r.members.Add(key)
	return r.caches.members.Get(kind, key)
}

func (r *groupReader) Subgroup(name types.NamespacedName) member.State {
	key := kinds.GroupKey(name)
	r.members.Add(key)
	switch record, watch := r.caches.groups.Find(name); {
	case watch.Phase == informer.Syncing:
		return member.Syncing(kinds.ResourceGroupResource().GroupResource())
	case watch.Phase == informer.Failing:
		return member.WatchFailed(kinds.ResourceGroupResource().GroupResource(), watch.Err)
	case record == nil:
		return member.Absent(key)
	default:
		return record.State
	}
}

func (r *groupReader) SubgroupsOf(name types.NamespacedName) []types.NamespacedName {
	r.members.Add(identity.GKNN{GroupKind: groupcache.SubgroupListKind(), Namespace: name.Namespace, Name: name.Name})
	if record, _ := r.caches.groups.Find(name); record != nil {
		return record.Subgroups
	}
	return nil
}

func (r *groupReader) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	r.related.Add(related.Interest(feed, namespace, key))
	found, state, _ := r.caches.related.Find(feed, namespace, key)
	return found, state
}
