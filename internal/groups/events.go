package groups

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
)

// Whom a change to a group wakes.

// LinksKind stands, in the resource map, for the subgroups that a group lists. A link
// added far down can close a cycle, while a verdict there matters only to the group above it.
func LinksKind() schema.GroupKind {
	return schema.GroupKind{Group: v1alpha1.Group, Kind: v1alpha1.Kind + " links"}
}

// ancestorsOf is the handler that wakes all the groups above one, where parents wakes only those that list it.
func ancestorsOf(parents handler.EnqueueEventToChannel) handler.EnqueueEventToChannel {
	parents.Kind = LinksKind()
	return parents
}

func (c *Cache) handler(parents handler.EnqueueEventToChannel) cache.ResourceEventHandler {
	ancestors := ancestorsOf(parents)
	return cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) {
			group := obj.(*Record)
			c.edited(group)
			c.wake(group)
			parents.OnAdd(group, false)
			ancestors.OnAdd(group, false)
		},
		UpdateFunc: func(oldObj, obj any) {
			old, group := oldObj.(*Record), obj.(*Record)
			if group.Ours {
				c.ahead.catchUp(group)
			}
			if !old.sameButForStatus(group) {
				c.edited(old, group)
			}
			c.wake(old, group)
			parents.OnUpdate(old, group)
			if !slices.Equal(old.Subgroups, group.Subgroups) {
				ancestors.Wake(group.Namespace, group.Name)
			}
		},
		DeleteFunc: func(obj any) {
			// Whoever's it is now: the update that ended the group may also have relabelled it.
			group := informer.Last[*Record](obj)
			c.ahead.set(keyOf(group), nil)
			c.edited(group)
			c.Wake(keyOf(group))
			parents.OnDelete(obj)
			ancestors.OnDelete(obj)
		},
	}
}

// wake announces a group if any of its records is ours.
func (c *Cache) wake(records ...*Record) {
	if slices.ContainsFunc(records, func(r *Record) bool { return r.Ours }) {
		c.Wake(keyOf(records[0]))
	}
}

func (c *Cache) edited(records ...*Record) {
	for _, record := range records {
		if c.OnEdit != nil {
			c.OnEdit(record.ResourceGroup)
		}
	}
}

// Wake announces a group.
func (c *Cache) Wake(key types.NamespacedName) {
	if subscriber := c.subscriber.Load(); subscriber != nil {
		(*subscriber)(key)
	}
}

// Subscribe calls changed for each of our groups, now and whenever it changes.
func (c *Cache) Subscribe(changed func(types.NamespacedName)) {
	c.subscriber.Store(&changed)
	c.WakeAll()
}

// WakeAll announces each of our groups.
func (c *Cache) WakeAll() {
	for _, record := range c.All() {
		c.wake(record)
	}
}
