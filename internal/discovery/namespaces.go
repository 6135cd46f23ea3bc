package discovery

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
)

// fewNamespaces are always worth watching one by one.
const fewNamespaces = 4

// Namespaces knows the cluster's namespaces, and so whether to watch a resource in some of them or in all.
type Namespaces struct {
	clients *informer.Clients
	// limit is the most namespaces that a resource is watched in one by one.
	limit    int
	changed  func()
	informer informer.Informer[*metav1.ObjectMeta]
}

// NewNamespaces returns Namespaces that, once started, call changed when one comes or goes.
func NewNamespaces(clients *informer.Clients, limit int, changed func()) *Namespaces {
	return &Namespaces{clients: clients, limit: limit, changed: changed}
}

// Start runs until ctx ends.
func (n *Namespaces) Start(ctx context.Context) error {
	n.informer.Run(informer.Logging(ctx, "Namespace", ""), informer.Config[*metav1.ObjectMeta]{
		Source:  n.clients.Source(corev1.SchemeGroupVersion.WithResource("namespaces"), "", false),
		Shrink:  informer.Identity,
		Handler: informer.OnChange(n.changed),
		OnState: n.changed,
	})
	return nil
}

// Listed reports whether the first listing has ended, well or badly.
func (n *Namespaces) Listed() bool { return n.informer.State().Phase != informer.Syncing }

// Lacks reports whether a namespace is known not to exist.
func (n *Namespaces) Lacks(name string) bool {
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

// Wide is an informer.Coverage's.
func (n *Namespaces) Wide(needed int, wideAlready bool) bool {
	return wide(needed, n.informer.Len(), n.limit, wideAlready)
}

// wide is true where watches by namespace would be too many, or would leave out too little of the cluster.
func wide(needed, all, limit int, wideAlready bool) bool {
	if wideAlready {
		needed += needed / 4 // Each change of scope costs a listing.
	}
	return needed > limit || needed > fewNamespaces && 3*needed > 2*all
}
