package sources

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// objects is the informer of one of Flux's or Argo CD's kinds.
type objects struct {
	options  *Options
	at       scope
	informer informer.Informer[object]
	// claims leads from each Helm release to the HelmReleases that say it is theirs.
	claims resourcemap.Map
}

type object struct {
	autogroup.Source
	claims []types.NamespacedName
}

func shrinkObject(obj runtime.Object) object {
	whole := obj.(*unstructured.Unstructured)
	return object{autogroup.Source{OptedOut: autogroup.OptsOut(whole), Inventory: inventory.Of(whole)}, inventory.Claims(whole)}
}

func (o object) GetNamespace() string { return o.Inventory.Source.Namespace }
func (o object) GetName() string      { return o.Inventory.Source.Name }

func (o *objects) Run(ctx context.Context) {
	run(informer.Logging(ctx, o.at.kind.String(), o.at.namespace), o.options, &o.informer, informer.Config[object]{
		Source: informer.Lazy(func() (informer.Source, error) {
			kind, served := o.options.Discovery.Catalog().Kind(o.at.kind)
			if !served {
				return informer.Source{}, informer.ErrNotServed
			}
			return o.options.Clients.Source(kind.Resource, o.at.namespace, true), nil
		}),
		Shrink: shrinkObject,
	}, o.replace)
}

func (o *objects) replace(old, now *object) {
	source := cmp.Or(now, old).Inventory.Source
	var claimed []resourcemap.GKNN
	for _, release := range cmp.Or(now, &object{}).claims {
		claimed = append(claimed, releaseKey(release))
	}
	o.claims.Set(types.NamespacedName{Namespace: source.Namespace, Name: source.Name}, claimed)
	o.options.OnChange(source)
	for _, release := range slices.Concat(cmp.Or(old, now).claims, cmp.Or(now, old).claims) {
		o.options.OnChange(inventory.HelmRef(release.Namespace, release.Name))
	}
}

func releaseKey(release types.NamespacedName) resourcemap.GKNN {
	return kinds.KeyOf(inventory.HelmRef(release.Namespace, release.Name))
}

// Claimants implements autogroup.Reader. A watch that fails leaves what it last knew.
func (w *Watches) Claimants(release types.NamespacedName) (claimants []v1alpha1.ObjectRef, known bool) {
	kind := inventory.HelmReleaseKind()
	if !w.served(kind) {
		return nil, true
	}
	known = true
	for _, namespace := range w.options.Scopes {
		watched := w.objects.Get(scope{kind, namespace})
		known = known && watched.informer.State().Phase != informer.Syncing
		for _, name := range watched.claims.Groups(releaseKey(release)) {
			claimants = append(claimants, v1alpha1.ObjectRef{Group: kind.Group, Kind: kind.Kind, Namespace: name.Namespace, Name: name.Name})
		}
	}
	return claimants, known
}
