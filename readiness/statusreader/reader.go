package statusreader

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cli-utils/pkg/kstatus/polling/engine"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/members"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
)

// reader is the tenancy.Reader for one object. It lists each related kind when that is first needed.
type reader struct {
	obj *unstructured.Unstructured
	// own has only the Pods and the revisions that the object selects, and so costs less than all.
	own, all *related.Listings
}

func newReader(ctx context.Context, cluster engine.ClusterReader, mapper meta.RESTMapper, obj *unstructured.Unstructured) *reader {
	selector := labels.SelectorFromSet(fields.Map(obj.Object).Child("spec").Child("selector").Child("matchLabels").Strings())
	return &reader{obj: obj, own: newListings(ctx, cluster, mapper, selector), all: newListings(ctx, cluster, mapper, labels.Everything())}
}

func newListings(ctx context.Context, cluster engine.ClusterReader, mapper meta.RESTMapper, selector labels.Selector) *related.Listings {
	return related.NewListings(func(kind schema.GroupKind, namespace string) ([]unstructured.Unstructured, lookup.State) {
		mapping, err := mapper.RESTMapping(kind)
		if err != nil {
			return nil, lookup.Forbidden
		}
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(mapping.GroupVersionKind)
		switch err := cluster.ListNamespaceScoped(ctx, &list, namespace, selector); {
		case err == nil:
			return list.Items, lookup.Done
		// The poller's default reader has only the kinds that kstatus needs, and no type for its error.
		case apierrors.IsForbidden(err), apierrors.IsNotFound(err), strings.HasSuffix(err.Error(), "not found in cache"):
			return nil, lookup.Forbidden
		default:
			return nil, lookup.Pending
		}
	})
}

func (r *reader) Catalog() *kinds.Catalog {
	kind := r.obj.GroupVersionKind()
	version := metav1.GroupVersionForDiscovery{GroupVersion: kind.GroupVersion().String(), Version: kind.Version}
	resource := metav1.APIResource{Kind: kind.Kind, Name: strings.ToLower(kind.Kind), Namespaced: r.obj.GetNamespace() != ""}
	resource.Verbs = []string{"list", "watch"}
	return kinds.NewCatalog([]*metav1.APIGroup{{Name: kind.Group, PreferredVersion: version}},
		[]*metav1.APIResourceList{{GroupVersion: version.GroupVersion, APIResources: []metav1.APIResource{resource}}}, nil, nil)
}

func (r *reader) Member(kinds.Kind, identity.GKNN) member.State {
	return members.StateOf(r.obj, &health.Rules{})
}

// Subgroup is asked only about the object itself.
func (r *reader) Subgroup(types.NamespacedName) member.State {
	var group v1alpha1.ResourceGroup
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(r.obj.Object, &group) // What it cannot read leaves the group unreported.
	return rollup.OfSubgroup(&group)
}

func (*reader) SubgroupsOf(types.NamespacedName) []types.NamespacedName { return nil }

// Find leaves out the kinds that only add detail, and would have to be listed in full at each poll.
func (r *reader) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	isSelected := feed.IsEssential() && key.FollowsOwner() && r.obj.GroupVersionKind().Group == appsv1.GroupName
	switch {
	case feed == lookup.Nodes || feed.Kind == wiring.VolumeKind:
		return nil, lookup.Forbidden
	case isSelected:
		return r.own.Find(feed, namespace, key)
	default:
		return r.all.Find(feed, namespace, key)
	}
}
