// Package groups caches ResourceGroups, and writes them and their Events.
package groups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
)

// Selection says which groups are ours.
type Selection struct {
	// Namespaces limits what is watched at all. Empty means every namespace.
	Namespaces []string
	// Shard picks our groups by label.
	Shard labels.Selector
	// AdoptConfigSync takes the groups of Config Sync's own controller too.
	AdoptConfigSync bool
}

// Scopes returns the namespaces to watch, where "" stands for all.
func (s Selection) Scopes() []string {
	if len(s.Namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return s.Namespaces
}

func (s Selection) ours(group *v1alpha1.ResourceGroup) bool {
	return s.Shard.Matches(labels.Set(group.Labels)) &&
		(s.AdoptConfigSync || group.Labels[v1alpha1.LabelManagedBy] != v1alpha1.ManagedByConfigSync)
}

// Cache holds every group in the watched namespaces: ours whole, and the rest
// as summaries, since any of them may be a subgroup of ours.
type Cache struct {
	client    *Client
	selection Selection
	// parents wakes the groups that list a group.
	parents   handler.EnqueueEventToChannel
	informers map[string]*informer.Informer[*Record]
	// subscriber is set once there is a queue to fill.
	subscriber atomic.Pointer[func(types.NamespacedName)]
	ahead      ahead

	// OnEdit, if set before Start, hears of each group that comes, goes, or changes in more than its status.
	OnEdit func(*v1alpha1.ResourceGroup)
}

// NewCache returns a cache that announces changes of subgroups through events.
func NewCache(client *Client, selection Selection, events handler.EnqueueEventToChannel) *Cache {
	c := &Cache{client: client, selection: selection, parents: events, informers: map[string]*informer.Informer[*Record]{}}
	c.parents.Kind = kinds.ResourceGroupKind()
	for _, namespace := range selection.Scopes() {
		c.informers[namespace] = &informer.Informer[*Record]{}
	}
	return c
}

// Start watches until ctx ends.
func (c *Cache) Start(ctx context.Context) error {
	parents := c.parents
	parents.Done = ctx.Done()
	var running sync.WaitGroup
	for namespace, groups := range c.informers {
		running.Go(func() {
			groups.Run(informer.Logging(ctx, v1alpha1.Kind, namespace), informer.Config[*Record]{
				Source:  c.client.Source(namespace),
				Shrink:  c.shrink,
				Handler: c.handler(parents),
				OnState: func() {
					c.edited(c.All()...)
					c.WakeAll()
				},
			})
		})
	}
	running.Wait()
	return nil
}

func (c *Cache) shrink(obj runtime.Object) *Record {
	// A copy, since an item would keep its whole page of a list alive.
	group := *obj.(*v1alpha1.ResourceGroup)
	return Shrink(&group, c.selection.ours(&group))
}

// LinksKind stands, in the resource map, for the subgroups that a group lists. A link
// added far down can close a cycle, while a verdict there matters only to the group above it.
func LinksKind() schema.GroupKind {
	return schema.GroupKind{Group: v1alpha1.Group, Kind: v1alpha1.Kind + " links"}
}

func (c *Cache) handler(parents handler.EnqueueEventToChannel) cache.ResourceEventHandler {
	ancestors := parents
	ancestors.Kind = LinksKind()
	return cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) {
			c.edited(obj.(*Record))
			c.wake(obj.(*Record))
			parents.OnAdd(obj, false)
			ancestors.OnAdd(obj, false)
		},
		UpdateFunc: func(old, obj any) {
			c.ahead.catchUp(obj.(*Record))
			if !old.(*Record).sameButForStatus(obj.(*Record)) {
				c.edited(old.(*Record), obj.(*Record))
			}
			c.wake(old.(*Record), obj.(*Record))
			parents.OnUpdate(old, obj)
			if group := obj.(*Record); !slices.Equal(old.(*Record).Subgroups, group.Subgroups) {
				ancestors.Wake(group.Namespace, group.Name)
			}
		},
		DeleteFunc: func(obj any) {
			// Whoever's it is now: the update that ended the group may also have relabelled it.
			c.ahead.set(keyOf(informer.Last[*Record](obj)), nil)
			c.edited(informer.Last[*Record](obj))
			c.Wake(keyOf(informer.Last[*Record](obj)))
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

// All returns every group, in no order.
func (c *Cache) All() (all []*Record) {
	for _, groups := range c.informers {
		all = append(all, groups.List()...)
	}
	return all
}

// Get returns a group, or nil, and the state that says whether to believe that.
func (c *Cache) Get(key types.NamespacedName) (*Record, informer.State) {
	groups := cmp.Or(c.informers[metav1.NamespaceAll], c.informers[key.Namespace])
	if groups == nil {
		return nil, informer.State{Phase: informer.Failing, Err: fmt.Errorf("namespace %s is not watched", key.Namespace)}
	}
	// In this order, an event between the two cannot take the group back in time.
	assumed := c.ahead.get(key)
	record, _, state := groups.Get(key)
	if record != nil && assumed.outranks(record) {
		return assumed.Record, state
	}
	return record, state
}

// Synced reports whether every first listing has ended, well or badly.
func (c *Cache) Synced() bool {
	for _, groups := range c.informers {
		if groups.State().Phase == informer.Syncing {
			return false
		}
	}
	return true
}

// Check is the readiness check: it fails unless the cache can be trusted.
func (c *Cache) Check(*http.Request) error {
	for _, groups := range c.informers {
		if state := groups.State(); state.Phase != informer.Ready {
			return errors.Join(fmt.Errorf("the group cache is %s", state.Phase), state.Err)
		}
	}
	return nil
}
