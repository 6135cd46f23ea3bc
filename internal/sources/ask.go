package sources

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/pager"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
)

// Ask reads again, from the server, whatever the watches have against a source's group.
// They are not in step with the watch on groups, so a group can be newer than they are.
func (w *Watches) Ask(ctx context.Context, ref v1alpha1.ObjectRef) (grounds autogroup.Grounds, err error) {
	ctx, cancel := context.WithTimeout(ctx, informer.Grace)
	defer cancel()
	if grounds.Source, err = w.askSource(ctx, ref); grounds.Source == nil || err != nil {
		return grounds, err
	}
	if excluded, _ := w.Excluded(ref.Namespace); excluded {
		found, err := namespaceSource(w.options.Clients).Get(ctx, ref.Namespace)
		if err != nil {
			return grounds, err
		}
		grounds.Excluded = shrinkNamespace(found).optedOut
	}
	if autogroup.Claimable(ref, w.options.Tools) {
		grounds.Claimants, err = w.askClaimants(ctx, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
	}
	return grounds, err
}

func (w *Watches) askSource(ctx context.Context, ref v1alpha1.ObjectRef) (*autogroup.Source, error) {
	if kinds.KeyOf(ref).GroupKind == inventory.HelmKind() {
		return w.askRelease(ctx, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name})
	}
	found, err := w.askObject(ctx, ref)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0].Source, err
}

func (w *Watches) askRelease(ctx context.Context, name types.NamespacedName) (*autogroup.Source, error) {
	if len(content.IsLabelValue(name.Name)) > 0 {
		return nil, nil // The name is from a group's annotation, and no release can have it.
	}
	for _, driver := range w.drivers(w.scopeOf(name.Namespace)) {
		revisions, err := list(ctx, driver.source(name.Namespace, false).Labelled(inventory.HelmSelector(name.Name)), shrinkRevision)
		revisions = slices.DeleteFunc(revisions, func(r revision) bool { return r.release() != name })
		if len(revisions) > 0 || err != nil {
			return sourceOf(slices.SortedFunc(slices.Values(revisions), newestFirst)), err
		}
	}
	return nil, nil
}

func (w *Watches) askClaimants(ctx context.Context, release types.NamespacedName) (claimants []v1alpha1.ObjectRef, _ error) {
	seen, _ := w.Claimants(release)
	for _, ref := range seen {
		found, err := w.askObject(ctx, ref)
		if err != nil {
			return nil, err
		}
		if len(found) > 0 && slices.Contains(found[0].claims, release) {
			claimants = append(claimants, ref)
		}
	}
	return claimants, nil
}

// askObject lists by name, since the operator may not get.
func (w *Watches) askObject(ctx context.Context, ref v1alpha1.ObjectRef) ([]object, error) {
	kind, served := w.options.Discovery.Catalog().Kind(kinds.KeyOf(ref).GroupKind)
	if !served {
		return nil, nil
	}
	return list(ctx, w.options.Clients.Source(kind.Resource, ref.Namespace, true).Named(ref.Name), shrinkObject)
}

func list[T informer.Object](ctx context.Context, source informer.Source, shrink func(runtime.Object) T) (all []T, _ error) {
	err := pager.New(source.List).EachListItem(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
		all = append(all, shrink(obj))
		return nil
	})
	return all, err
}
