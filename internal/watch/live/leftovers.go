package live

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Leftovers searches every kind for the objects that a deleted source has left behind, and names the kinds that the
// user may not search. It blocks, and needs a Snapshot to have loaded the Catalog first.
func (c *Cluster) Leftovers(ctx context.Context, source v1alpha1.ObjectRef) (found []v1alpha1.ObjectRef, unsearched []string, err error) {
	var mu sync.Mutex
	ctx, cancel := context.WithTimeout(ctx, 4*maxSilence)
	defer cancel()
	searches, ctx := errgroup.WithContext(ctx)
	searches.SetLimit(informer.MaxParallelRequests)
	tool := tools.StorageOf(identity.Of(source).GroupKind).Tool
	if tool == nil {
		return nil, nil, nil
	}
	for _, query := range tool.LeftoverQueries(source) {
		for kind := range c.catalog.Load().All() {
			isQueried := query.Kind.Empty() || query.Kind == kind.GroupKind
			if !kind.Watchable || !isQueried {
				continue
			}
			searches.Go(func() error {
				some, err := c.listMatching(ctx, kind, metav1.NamespaceAll, query)
				if apierrors.IsForbidden(err) && kind.Namespaced {
					some, err = c.listMatching(ctx, kind, source.Namespace, query)
				}
				mu.Lock()
				defer mu.Unlock()
				found = append(found, some...)
				if isPermanent(err) || apierrors.IsServiceUnavailable(err) {
					unsearched = append(unsearched, kind.Resource.Resource)
					return nil
				}
				return err
			})
		}
	}
	err = searches.Wait()
	slices.Sort(unsearched)
	return found, slices.Compact(unsearched), err
}

func (c *Cluster) listMatching(
	ctx context.Context, kind kinds.Kind, namespace string, query inventory.LeftoverQuery,
) (found []v1alpha1.ObjectRef, _ error) {
	source := c.clients.Source(kind.Resource, namespace, false).WithLabelSelector(query.Selector.String())
	list, err := source.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	err = meta.EachListItem(list, func(item runtime.Object) error {
		if obj := item.(metav1.Object); query.Matches(obj) {
			found = append(found, identity.GKNN{GroupKind: kind.GroupKind, Namespace: obj.GetNamespace(), Name: obj.GetName()}.Ref())
		}
		return nil
	})
	return found, err
}
