package groups

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/lease"
)

// Selection says which groups are ours.
type Selection struct {
	// Namespaces limits what is watched at all. Empty means every namespace.
	Namespaces []string
	// Shard picks our groups by label.
	Shard labels.Selector
	// Share picks them by namespace, or says why that is not known yet.
	Share func() (lease.Share, error)
	// AdoptConfigSync takes the groups of Config Sync's own controller too.
	AdoptConfigSync bool
}

// Scopes returns the namespaces that may be watched, where "" stands for all.
func (s Selection) Scopes() []string {
	if len(s.Namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	return s.Namespaces
}

// Keeps reports whether a group with such a namespace and labels is ours at this moment.
func (s Selection) Keeps(group *v1alpha1.ResourceGroup) bool {
	share, err := s.Share()
	return err == nil && s.keeps(share, group)
}

func (s Selection) keeps(share lease.Share, group *v1alpha1.ResourceGroup) bool {
	return s.Shard.Matches(labels.Set(group.Labels)) && share.Has(group.Namespace) &&
		(s.AdoptConfigSync || group.Labels[v1alpha1.LabelManagedBy] != v1alpha1.ManagedByConfigSync)
}

// needed returns the namespaces that our groups may be in. all is nil where there is a list of those to watch.
func (s Selection) needed(share lease.Share, all *discovery.Namespaces) []string {
	if share.Whole() {
		return s.Scopes()
	}
	names := slices.Clone(s.Namespaces)
	if all != nil {
		// Those that were last known will do through an outage.
		names = all.Names()
		if len(names) == 0 {
			return s.Scopes()
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !share.Has(name) })
}
