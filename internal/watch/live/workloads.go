package live

import (
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

var (
	workloadKinds = workload.Kinds()
	servingKinds  = []string{
		"Service", "PersistentVolumeClaim", "Ingress.networking.k8s.io", "Route.route.openshift.io",
		"HTTPRoute.gateway.networking.k8s.io", "GRPCRoute.gateway.networking.k8s.io", "TLSRoute.gateway.networking.k8s.io",
		"TCPRoute.gateway.networking.k8s.io", "UDPRoute.gateway.networking.k8s.io",
	}
	scalingKinds = []string{wiring.AutoscalerKind, wiring.ScaledObjectKind}
)

// Workloads lists the workloads, Services, routes, claims and autoscalers of a namespace, or of all for "", that have no owner,
// and the custom resources that own workloads.
func (s *Snapshot) Workloads(namespace string, selector labels.Selector) (*inventory.Inventory, error) {
	catalog, err := s.Catalog()
	if err != nil {
		return nil, err
	}
	inv := &inventory.Inventory{NamespacesUnrelated: true}
	var notRead error
	for _, name := range slices.Concat(workloadKinds, servingKinds, scalingKinds) {
		kind, served := catalog.Kind(schema.ParseGroupKind(name))
		if !served {
			continue
		}
		all, state := s.cluster.listingTable(kind, namespace).all()
		switch err := s.requireFresh(state); {
		case err == nil:
		case errors.Is(err, ErrNotRead):
			notRead = err
		case apigroup.MayBeCustom(kind.Group), apierrors.IsNotFound(err), slices.Contains(scalingKinds, name):
			inv.Unsearched = append(inv.Unsearched, kind.Resource.GroupResource().String())
		default:
			return nil, fmt.Errorf("cannot list the workloads: %w", err)
		}
		for _, listed := range all {
			inv.Members = append(inv.Members, s.membersFor(listed, namespace, selector)...)
		}
	}
	return inv, notRead
}

// membersFor returns the members that stand for an object: the object, the custom resource that owns it, or none.
func (s *Snapshot) membersFor(obj *listedObject, namespace string, selector labels.Selector) []v1alpha1.ObjectRef {
	kind := identity.Of(obj.ObjectRef).GroupKind.String()
	if isPartOf(kind, obj.owner.GroupKind.String()) {
		return nil
	}
	var owner *listedObject
	// Any other owner, such as a Node or another Deployment, says nothing of the object's health.
	if apigroup.MayBeCustom(obj.owner.Group) {
		if !slices.Contains(workloadKinds, kind) {
			return nil
		}
		owner = s.findTopOwner(obj, namespace)
	}
	isOwnerSelected := owner != nil && selector.Matches(owner.labels)
	switch {
	case !selector.Matches(obj.labels) && !isOwnerSelected:
		return nil
	case owner == nil:
		return []v1alpha1.ObjectRef{obj.ObjectRef}
	default:
		return []v1alpha1.ObjectRef{owner.ObjectRef}
	}
}

// isPartOf reports whether an owner's verdict covers what it owns.
func isPartOf(kind, ownerKind string) bool {
	switch kind {
	case "Pod", "PersistentVolumeClaim":
		return slices.Contains(workloadKinds, ownerKind)
	case "ReplicaSet.apps":
		return ownerKind == "Deployment.apps"
	case "Job.batch":
		return ownerKind == "CronJob.batch"
	default:
		return false
	}
}

// maxOwners bounds a chain of owners, which may be a cycle.
const maxOwners = 8

// findTopOwner returns the last of the custom resources above an object that can be read, or nil.
func (s *Snapshot) findTopOwner(obj *listedObject, namespace string) (top *listedObject) {
	for range maxOwners {
		kind, served := s.cluster.catalog.Load().Kind(obj.owner.GroupKind)
		isReadable := served && kind.Watchable
		// A cluster-scoped owner may be about many namespaces.
		if !isReadable || !kind.Namespaced || !apigroup.MayBeCustom(kind.Group) {
			break
		}
		key := types.NamespacedName{Namespace: obj.Namespace, Name: obj.owner.Name}
		owner, found, state := s.cluster.listingTable(kind, namespace).getFromAll(key)
		if s.requireFresh(state) != nil || !found {
			break
		}
		top, obj = owner, owner
	}
	return top
}
