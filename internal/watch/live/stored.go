package live

import (
	"cmp"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/groupclient"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

type groupScope struct{ namespace, selector string }

func (c *Cluster) groupTable(namespace, selector string) *table[*v1alpha1.ResourceGroup] {
	return c.tables.groups.getOrAdd(groupScope{namespace, selector}, namespace, c.changed, func() informer.Config[*v1alpha1.ResourceGroup] {
		return informer.Config[*v1alpha1.ResourceGroup]{
			Source:    groupclient.NewClient(c.clients).Source(namespace).WithLabelSelector(selector),
			Transform: func(obj runtime.Object) *v1alpha1.ResourceGroup { return obj.(*v1alpha1.ResourceGroup) },
		}
	})
}

// ErrNoCRD means that the cluster does not serve ResourceGroups.
var ErrNoCRD = errors.New("this cluster has no ResourceGroup CRD")

func explainNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return ErrNoCRD
	}
	return err
}

// Stored returns a group as it is stored, or nil if there is none.
func (s *Snapshot) Stored(key types.NamespacedName) (*v1alpha1.ResourceGroup, error) {
	// What has been listed already need not be read again.
	for _, t := range s.cluster.tables.groups {
		listed := t.informers[allNames]
		if listed == nil {
			continue
		}
		if group, found, state := listed.Get(key); found && state.Fresh() {
			listed.read = true
			return group, nil
		}
	}
	group, _, state := s.cluster.groupTable(key.Namespace, "").get(key.Name)
	if err := s.requireFresh(state); err != nil {
		return nil, explainNotFound(err)
	}
	return group, nil
}

// AllStored returns the groups of a namespace, or of all for "", that match a label selector.
func (s *Snapshot) AllStored(namespace, selector string) ([]*v1alpha1.ResourceGroup, error) {
	all, state := s.cluster.groupTable(namespace, selector).all()
	if err := s.requireFresh(state); err != nil {
		return nil, explainNotFound(err)
	}
	slices.SortFunc(all, func(a, b *v1alpha1.ResourceGroup) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}
