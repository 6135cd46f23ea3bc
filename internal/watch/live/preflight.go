package live

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Catalog returns the kinds that the cluster serves.
func (c *Cluster) Catalog(ctx context.Context) (catalog *kinds.Catalog, _ error) {
	snapshot := c.Read(ctx, func(s *Snapshot) { catalog, _ = s.Catalog() })
	return catalog, snapshot.TransientErr
}

// APIs returns the cluster's version, and its APIs as a chart sees them: each as GROUP/VERSION, and with /KIND.
func (c *Cluster) APIs(ctx context.Context) (version string, apis []string, _ error) {
	catalog, err := c.Catalog(ctx)
	if err != nil {
		return "", nil, err
	}
	info, err := c.clients.Discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return "", nil, fmt.Errorf("reading the cluster's version: %w", err)
	}
	all := sets.New[string]()
	for kind := range catalog.Versions() {
		all.Insert(kind.GroupVersion().String(), kind.GroupVersion().String()+"/"+kind.Kind)
	}
	return info.GitVersion, sets.List(all), nil
}

// Preflight checks manifests against the cluster, and changes nothing. namespace is that of the objects that name none.
func (c *Cluster) Preflight(ctx context.Context, manifests *preflight.Manifests, namespace string) (result preflight.Result, _ error) {
	catalog, err := c.Catalog(ctx)
	if err != nil {
		return result, err
	}
	manifests.Resolve(catalog, namespace)
	manifests.Namespaces = map[string]*preflight.Namespace{}
	var requests errgroup.Group
	requests.SetLimit(informer.MaxParallelRequests)
	runner := &dryRunner{Cluster: c, manifests: manifests}
	for _, o := range manifests.Objects {
		if name := o.Key.Namespace; name != "" && manifests.Namespaces[name] == nil {
			read := &preflight.Namespace{}
			manifests.Namespaces[name] = read
			requests.Go(func() error { return c.readNamespace(ctx, manifests, name, read) })
		}
		if !o.Resource.Empty() {
			requests.Go(func() error {
				o.DryRun = runner.dryRun(ctx, o) // It has its own error.
				return nil
			})
		}
	}
	if err := requests.Wait(); err != nil {
		return result, cmp.Or(context.Cause(ctx), err)
	}
	if release := manifests.Release; release != nil {
		maps.DeleteFunc(release.Removed, func(key identity.GKNN, _ sets.Empty) bool { return c.isKeptByHelm(ctx, catalog, key) })
	}
	snapshot := c.Read(ctx, func(s *Snapshot) {
		result = manifests.Check(preflight.Cluster{Catalog: catalog, Finder: s, Now: s.Now})
	})
	return result, cmp.Or(snapshot.TransientErr, context.Cause(ctx))
}

func (c *Cluster) readNamespace(ctx context.Context, m *preflight.Manifests, name string, into *preflight.Namespace) (failure error) {
	var namespace corev1.Namespace
	err := c.clients.Core.Get().Resource("namespaces").Name(name).Do(ctx).Into(&namespace)
	into.Metadata, into.IsMissing = namespace.ObjectMeta, apierrors.IsNotFound(err)
	// No request could name a namespace that is not valid. The dry runs say so.
	if into.IsMissing || len(content.IsPathSegmentName(name)) > 0 {
		return nil
	}
	list := func(kind string, visit func(runtime.Object)) error {
		err := eachListed(ctx, informer.Typed(c.clients.Core, strings.ToLower(kind)+"s", name, fields.Everything()), visit)
		if apierrors.IsForbidden(err) {
			into.Unread = append(into.Unread, kind)
		} else if err != nil {
			failure = fmt.Errorf("listing each %s of the namespace %s: %w", kind, name, err)
		}
		return err
	}
	_ = list("LimitRange", func(obj runtime.Object) { into.LimitRanges = append(into.LimitRanges, *obj.(*corev1.LimitRange)) })
	_ = list("ResourceQuota", func(obj runtime.Object) { into.Quotas = append(into.Quotas, *obj.(*corev1.ResourceQuota)) })
	if m.NeedsPods(name, into) {
		into.CountPods(func(each func(*corev1.Pod)) error {
			return list("Pod", func(obj runtime.Object) { each(obj.(*corev1.Pod)) })
		})
	}
	return failure
}

// isKeptByHelm reads the policy from the object itself, as Helm does. One that cannot be read may have it.
func (c *Cluster) isKeptByHelm(ctx context.Context, catalog *kinds.Catalog, key identity.GKNN) bool {
	kind, served := catalog.Kind(key.GroupKind)
	if !served {
		return false
	}
	obj, err := c.clients.Dynamic.Resource(kind.Resource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return !apierrors.IsNotFound(err)
	}
	return member.KeptBy(obj)&member.Helm != 0
}
