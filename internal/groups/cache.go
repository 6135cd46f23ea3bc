// Package groups caches ResourceGroups, and writes them and their Events.
package groups

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/lease"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Cache holds our groups whole, as the server picks them out. It holds the groups of
// other shards as summaries, and only in the namespaces where one has been looked for.
type Cache struct {
	client     *Client
	selection  Selection
	namespaces *discovery.Namespaces
	// parents wakes the groups that list a group.
	parents     handler.EnqueueEventToChannel
	own, others *informer.Cover[lease.Share, *Record]
	// lookedIn has, as its keys, the namespaces in which a group was not among our own.
	lookedIn sync.Map
	// subscriber is set once there is a queue to fill.
	subscriber atomic.Pointer[func(types.NamespacedName)]
	ahead      ahead

	// OnEdit, if set before Start, hears of each group that comes, goes, or changes in more than its status.
	OnEdit func(*v1alpha1.ResourceGroup)
	// OnState hears of each listing of a namespace, or of all for "". No event tells of a group that a listing lacks.
	OnState func(namespace string)
	// AlsoWanted, if set, has interests in groups besides those of their parents.
	AlsoWanted *resourcemap.Map
}

// NewCache returns a cache that announces changes of subgroups through events.
// namespaces is nil where nothing may be watched in the whole cluster.
func NewCache(client *Client, selection Selection, namespaces *discovery.Namespaces, events handler.EnqueueEventToChannel) *Cache {
	c := &Cache{client: client, selection: selection, namespaces: namespaces, parents: events, OnState: func(string) {}}
	c.parents.Kind = kinds.ResourceGroupKind()
	own := informer.Coverage[lease.Share, *Record]{
		Kind: v1alpha1.Kind,
		// Or a lost watch on groups would freeze the status of those that stay ours.
		OldPlanServes: true,
		Plan: func() (lease.Share, error) {
			share, err := selection.Share()
			if !share.Whole() && namespaces != nil && !namespaces.Listed() {
				return share, errors.New("the namespaces have not been listed yet")
			}
			return share, err
		},
		Needed: func(share lease.Share) []string { return selection.needed(share, namespaces) },
		Config: func(ctx context.Context, share lease.Share, namespace string) informer.Config[*Record] {
			return c.config(ctx, namespace, selection.Shard.String(), func(group *v1alpha1.ResourceGroup) bool { return selection.keeps(share, group) })
		},
	}
	if namespaces != nil {
		own.Wide = namespaces.Wide
	}
	others := own
	others.Plan = func() (lease.Share, error) { return lease.Share{}, nil }
	others.Needed = c.neededOfOthers
	others.Config = func(ctx context.Context, _ lease.Share, namespace string) informer.Config[*Record] {
		return c.config(ctx, namespace, "", func(*v1alpha1.ResourceGroup) bool { return false })
	}
	c.own, c.others = informer.NewCover(own), informer.NewCover(others)
	return c
}

func (c *Cache) config(ctx context.Context, namespace, selector string, ours func(*v1alpha1.ResourceGroup) bool) informer.Config[*Record] {
	parents := c.parents
	parents.Done = ctx.Done()
	return informer.Config[*Record]{
		Source: c.client.Source(namespace).Labelled(selector),
		Shrink: func(obj runtime.Object) *Record {
			// A copy, since an item would keep its whole page of a list alive.
			group := *obj.(*v1alpha1.ResourceGroup)
			return Shrink(&group, ours(&group))
		},
		Handler: c.handler(parents),
		OnState: func() {
			for _, record := range c.own.List() {
				if namespace == metav1.NamespaceAll || namespace == record.Namespace {
					c.wake(record)
				}
			}
			parents.WakeKind(namespace)
			ancestorsOf(parents).WakeKind(namespace)
			c.OnState(namespace)
		},
	}
}

// neededOfOthers forgets the namespaces in which nobody wants a group any more.
func (c *Cache) neededOfOthers(lease.Share) (needed []string) {
	for key, look := range c.lookedIn.Range {
		namespace := key.(string)
		if c.parents.Map.HasKind(kinds.ResourceGroupKind(), namespace) || c.parents.Map.HasKind(LinksKind(), namespace) ||
			c.AlsoWanted != nil && c.AlsoWanted.HasKind(kinds.ResourceGroupKind(), namespace) {
			needed = append(needed, namespace)
		} else {
			c.lookedIn.CompareAndDelete(key, look) // Unless someone has looked again meanwhile.
		}
	}
	return needed
}

// Start watches until ctx ends.
func (c *Cache) Start(ctx context.Context) error {
	var others sync.WaitGroup
	defer others.Wait()
	others.Go(func() { c.others.Run(ctx) })
	c.own.Run(ctx)
	return nil
}

// Replan must be called when the share, or the list of namespaces, may be another.
func (c *Cache) Replan() { c.own.Replan() }

// All returns our groups, and perhaps others, in no order.
func (c *Cache) All() []*Record { return c.own.List() }

// Ours returns a group that this operator keeps, or nil.
func (c *Cache) Ours(key types.NamespacedName) *Record {
	if record, _ := c.get(key); record != nil && record.Ours && c.selection.Keeps(record.ResourceGroup) {
		return record.unpacked()
	}
	c.ahead.set(key, nil)
	return nil
}

func (c *Cache) get(key types.NamespacedName) (*Record, informer.State) {
	// In this order, an event between the two cannot take the group back in time.
	assumed := c.ahead.get(key)
	record, _, _, state := c.own.Get(key)
	if record != nil && assumed.outranks(record) {
		return assumed.Record, state
	}
	return record, state
}

// Find returns a group of any shard, or nil, and the state that says whether to believe that.
func (c *Cache) Find(key types.NamespacedName) (*Record, informer.State) {
	if len(c.selection.Namespaces) > 0 && !slices.Contains(c.selection.Namespaces, key.Namespace) || len(content.IsDNS1123Label(key.Namespace)) > 0 {
		return nil, informer.State{Phase: informer.Ready}
	}
	if share, _ := c.selection.Share(); share.Has(key.Namespace) {
		switch record, state := c.get(key); {
		case record == nil && c.namespaces != nil && c.namespaces.Lacks(key.Namespace):
			return nil, informer.State{Phase: informer.Ready} // A shard has no watch there.
		case record != nil || c.selection.Shard.Empty():
			return record, state
		}
	}
	c.lookedIn.Store(key.Namespace, &key)
	record, _, _, state := c.others.Get(key)
	return record, state
}

// Synced reports whether the first listing of our groups has ended, well or badly.
func (c *Cache) Synced() bool { return c.own.State().Phase != informer.Syncing }

// Check is the readiness check: it fails unless the cache can be trusted.
func (c *Cache) Check(*http.Request) error {
	if state := c.own.State(); state.Phase != informer.Ready {
		return errors.Join(fmt.Errorf("the group cache is %s", state.Phase), state.Err)
	}
	return nil
}
