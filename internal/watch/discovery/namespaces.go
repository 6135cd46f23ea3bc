package discovery

import (
	"context"
	"math"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// fewNamespaces is the number of namespaces up to which one watch for each is always worthwhile.
const fewNamespaces = 4

// Namespaces tracks the cluster's namespaces, to decide whether to watch a resource per namespace or cluster-wide.
type Namespaces struct {
	clients *informer.Clients
	// limit is the maximum number of per-namespace watches for one resource.
	limit    int
	changed  func()
	informer informer.Informer[*metav1.ObjectMeta]
}

// NewNamespaces returns Namespaces that, once started, call changed when a namespace is added or removed.
func NewNamespaces(clients *informer.Clients, limit int, changed func()) *Namespaces {
	return &Namespaces{clients: clients, limit: limit, changed: changed}
}

// Start runs until ctx ends.
func (n *Namespaces) Start(ctx context.Context) error {
	n.informer.Run(informer.WithLogger(ctx, "Namespace", ""), informer.Config[*metav1.ObjectMeta]{
		Source:    n.clients.NamespaceSource(),
		Transform: informer.IdentityOnly,
		Handler:   informer.OnChange(n.changed),
		OnState:   n.changed,
	})
	return nil
}

// Listed reports whether the first listing has ended, successfully or not.
func (n *Namespaces) Listed() bool { return n.informer.State().Phase != informer.Syncing }

// IsAbsent reports whether a namespace is known not to exist.
func (n *Namespaces) IsAbsent(name string) bool {
	_, found, state := n.informer.Get(types.NamespacedName{Name: name})
	return !found && state.Phase == informer.Ready
}

// Names returns every namespace that was last seen, and none if they could never be listed.
func (n *Namespaces) Names() (names []string) {
	for _, namespace := range n.informer.List() {
		names = append(names, namespace.Name)
	}
	return names
}

// ClusterWide is the value for informer.ScopeConfig.ClusterWide.
func (n *Namespaces) ClusterWide(needed int, wideAlready bool) bool {
	return prefersClusterWide(needed, n.informer.Len(), n.limit, wideAlready)
}

// RelatedClusterWide is like ClusterWide, for Pods and other related objects. It has half the limit, since one broken workload needs
// several such kinds. The size of the cluster does not matter, since below the limit its watches cost less than backfills do.
func (n *Namespaces) RelatedClusterWide(needed int, wideAlready bool) bool {
	return prefersClusterWide(needed, math.MaxInt32, n.limit/2, wideAlready)
}

// OwnedClusterWide is like ClusterWide, for the workloads of custom resources. Its limit is low, since they are of seven kinds, and are
// watched in a healthy cluster too.
func (n *Namespaces) OwnedClusterWide(needed int, wideAlready bool) bool {
	const share = 25
	return prefersClusterWide(needed, math.MaxInt32, n.limit/share, wideAlready)
}

// prefersClusterWide reports whether per-namespace watches would be too many, or would cover most of the cluster anyway.
func prefersClusterWide(needed, all, limit int, wideAlready bool) bool {
	if wideAlready {
		needed += needed / 4 // Hysteresis, since each change of scope costs a relist.
	}
	coversMost := needed > fewNamespaces && 3*needed > 2*all
	return needed > limit || coversMost
}
