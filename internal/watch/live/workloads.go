package live

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Listed is what a listing keeps of an object.
type Listed struct {
	v1alpha1.ObjectRef
	labels labels.Set
	// owner is its controller, or else its first owner. It is zero if there is none.
	owner identity.GKNN
}

// GetNamespace returns the object's namespace.
func (l *Listed) GetNamespace() string { return l.Namespace }

// GetName returns the object's name.
func (l *Listed) GetName() string { return l.Name }

type listingScope struct {
	kind      kinds.Kind
	namespace string
}

func (c *Cluster) listing(kind kinds.Kind, namespace string) *table[*Listed] {
	if !kind.Namespaced {
		namespace = ""
	}
	return c.listings.of(listingScope{kind, namespace}, namespace, c.changed, func() informer.Config[*Listed] {
		return informer.Config[*Listed]{Source: c.clients.Source(kind.Resource, namespace, false), Transform: func(obj runtime.Object) *Listed {
			o := obj.(metav1.Object)
			listed := &Listed{ObjectRef: identity.GKNN{GroupKind: kind.GroupKind, Namespace: o.GetNamespace(), Name: o.GetName()}.Ref(), labels: o.GetLabels()}
			if owners := o.GetOwnerReferences(); len(owners) > 0 {
				owner := cmp.Or(metav1.GetControllerOfNoCopy(o), &owners[0])
				listed.owner = identity.GKNN{GroupKind: schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), Namespace: o.GetNamespace(), Name: owner.Name}
			}
			return listed
		}}
	})
}

// Names returns the sorted names of the objects of a kind in a namespace.
func (s *Snapshot) Names(kind kinds.Kind, namespace string) (names []string, _ error) {
	all, state := s.cluster.listing(kind, namespace).all()
	for _, listed := range all {
		names = append(names, listed.Name)
	}
	slices.Sort(names)
	return names, s.check(state)
}

// Exists reports whether an object exists, as far as that can be read.
func (s *Snapshot) Exists(kind kinds.Kind, key identity.GKNN) (bool, error) {
	_, found, state := s.member(kind, key, false)
	return found, s.check(state)
}

var (
	workloadKinds = workload.Kinds()
	servingKinds  = []string{
		"Service", "PersistentVolumeClaim", "Ingress.networking.k8s.io", "Route.route.openshift.io", "HTTPRoute.gateway.networking.k8s.io",
		"GRPCRoute.gateway.networking.k8s.io", "TLSRoute.gateway.networking.k8s.io", "TCPRoute.gateway.networking.k8s.io", "UDPRoute.gateway.networking.k8s.io",
	}
)

// Workloads lists the workloads, Services, routes and claims of a namespace, or of all for "", that have no owner, and the
// custom resources that own workloads.
func (s *Snapshot) Workloads(namespace string, selector labels.Selector) (*inventory.Inventory, error) {
	catalog, err := s.Catalog()
	if err != nil {
		return nil, err
	}
	inv, pending := &inventory.Inventory{NamespacesUnrelated: true}, error(nil)
	for _, name := range slices.Concat(workloadKinds, servingKinds) {
		kind, served := catalog.Kind(schema.ParseGroupKind(name))
		if !served {
			continue
		}
		all, state := s.cluster.listing(kind, namespace).all()
		switch err := s.check(state); {
		case errors.Is(err, ErrNotRead):
			pending = err
		case err != nil && apigroup.MayBeCustom(kind.Group) || apierrors.IsNotFound(err):
			inv.Unsearched = append(inv.Unsearched, kind.Resource.GroupResource().String())
		case err != nil:
			return nil, fmt.Errorf("cannot list the workloads: %w", err)
		}
		for _, listed := range all {
			inv.Members = append(inv.Members, s.standingFor(listed, namespace, selector)...)
		}
	}
	return inv, pending
}

// standingFor returns the members that stand for an object.
func (s *Snapshot) standingFor(obj *Listed, namespace string, selector labels.Selector) (members []v1alpha1.ObjectRef) {
	kind, selected := identity.Of(obj.ObjectRef).GroupKind.String(), selector.Matches(obj.labels)
	switch {
	case isPartOf(kind, obj.owner.GroupKind.String()):
		return nil
	case !apigroup.MayBeCustom(obj.owner.Group):
		// An owner such as a Node, or another Deployment, says nothing of its health.
	case !slices.Contains(workloadKinds, kind):
		return nil
	default:
		owner := s.topOwner(obj, namespace)
		if owner == nil {
			break
		}
		if !selected && !selector.Matches(owner.labels) {
			return nil
		}
		// Many custom resources have no status, or one that lags behind.
		if s.status(owner.ObjectRef) == v1alpha1.Current && s.isBroken(obj) {
			members = append(members, obj.ObjectRef)
		}
		return append(members, owner.ObjectRef)
	}
	if !selected {
		return nil
	}
	return []v1alpha1.ObjectRef{obj.ObjectRef}
}

// isPartOf reports whether an owner's verdict covers what it owns.
func isPartOf(kind, ownerKind string) bool {
	return (kind == "Pod" || kind == "PersistentVolumeClaim") && slices.Contains(workloadKinds, ownerKind) ||
		kind == "ReplicaSet.apps" && ownerKind == "Deployment.apps" || kind == "Job.batch" && ownerKind == "CronJob.batch"
}

// isBroken is false for a run, since it is for its owner to say whether that matters.
func (s *Snapshot) isBroken(obj *Listed) bool {
	status := s.status(obj.ObjectRef)
	return obj.Kind != "Job" && (status == v1alpha1.InProgress || status == v1alpha1.Failed && obj.Kind != "Pod")
}

// maxOwners bounds a chain of owners, which may be a cycle.
const maxOwners = 8

// topOwner returns the last of the custom resources above an object that can be read, or nil.
func (s *Snapshot) topOwner(obj *Listed, namespace string) (top *Listed) {
	for range maxOwners {
		kind, served := s.cluster.catalog.Load().Kind(obj.owner.GroupKind)
		// A cluster-scoped owner has no search for causes, and may be about many namespaces.
		if !served || !kind.Watchable || !kind.Namespaced || !apigroup.MayBeCustom(kind.Group) {
			break
		}
		owner, found, state := s.cluster.listing(kind, namespace).getFromAll(types.NamespacedName{Namespace: obj.Namespace, Name: obj.owner.Name})
		if s.check(state) != nil || !found {
			break
		}
		top, obj = owner, owner
	}
	return top
}

// status is an object's own, without a look at its Pods.
func (s *Snapshot) status(ref v1alpha1.ObjectRef) v1alpha1.Status {
	key := identity.Of(ref)
	kind, _ := s.cluster.catalog.Load().Kind(key.GroupKind) // It has just been listed.
	record, found, state := s.member(kind, key, false)
	if s.check(state) != nil || !found {
		return v1alpha1.Unknown
	}
	return record.State().At(s.Now).Status
}
