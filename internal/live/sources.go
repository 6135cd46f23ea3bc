package live

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
)

// source is a Flux or Argo CD object, as a table keeps it.
type source struct{ *inventory.Inventory }

func (s source) GetNamespace() string { return s.Source.Namespace }
func (s source) GetName() string      { return s.Source.Name }

func (c *Cluster) sourceTable(kind kinds.Kind, namespace string) *table[source] {
	return c.sources.of(selection{resource: kind.Resource, namespace: namespace}, namespace, c.changed, func() informer.Config[source] {
		return informer.Config[source]{
			Source: c.clients.Source(kind.Resource, namespace, true),
			Shrink: func(obj runtime.Object) source { return source{inventory.Of(obj.(*unstructured.Unstructured))} },
		}
	})
}

// Sources returns the names of a namespace's objects of one of inventory.SourceKinds.
func (s *Snapshot) Sources(kind kinds.Kind, namespace string) (names []string, err error) {
	all, state := s.cluster.sourceTable(kind, namespace).all()
	for _, found := range all {
		names = append(names, found.GetName())
	}
	slices.Sort(names)
	return names, s.check(state)
}

// Source returns the inventory of an object of one of inventory.SourceKinds, or nil if it does not exist.
func (s *Snapshot) Source(kind kinds.Kind, namespace, name string) (*inventory.Inventory, error) {
	found, exists, state := s.cluster.sourceTable(kind, namespace).get(name)
	if err := s.check(state); err != nil || !exists {
		return nil, err
	}
	if found.Release.Name == "" {
		return found.Inventory, nil
	}
	release, err := s.Release(found.Release.Namespace, found.Release.Name)
	if errors.Is(err, ErrNotRead) {
		return nil, err
	}
	return found.Through(release, err), nil
}

// Release returns the inventory of a Helm release, or nil if there is none.
func (s *Snapshot) Release(namespace, name string) (*inventory.Inventory, error) {
	revisions, storage, err := s.revisions(namespace, name)
	if len(revisions) == 0 {
		return nil, err
	}
	return inventory.NewHistory(revisions).Inventory(func(revision inventory.Revision) (*inventory.Release, error) {
		return s.readRevision(storage, revision)
	})
}

// Releases returns the names of the Helm releases in a namespace.
func (s *Snapshot) Releases(namespace string) ([]string, error) {
	revisions, _, err := s.revisions(namespace, "")
	names := sets.New[string]()
	for _, revision := range revisions {
		names.Insert(revision.Release)
	}
	return sets.List(names), err
}

// revisions reads only metadata, from the first of Helm's two drivers that has any.
func (s *Snapshot) revisions(namespace, release string) (_ []inventory.Revision, storage schema.GroupVersionResource, refusal error) {
	c, drivers := s.cluster, []string{"secrets", "configmaps"}
	if strings.HasPrefix(c.options.HelmDriver, "configmap") {
		slices.Reverse(drivers)
	}
	for _, driver := range drivers {
		at := selection{resource: corev1.SchemeGroupVersion.WithResource(driver), namespace: namespace, selector: inventory.HelmSelector(release)}
		revisions, state := c.revisions.of(at, namespace, c.changed, func() informer.Config[inventory.Revision] {
			return informer.Config[inventory.Revision]{
				Source: c.clients.Source(at.resource, namespace, false).Labelled(at.selector),
				Shrink: func(obj runtime.Object) inventory.Revision { return inventory.RevisionOf(obj.(metav1.Object)) },
			}
		}).all()
		switch err := s.check(state); {
		case errors.Is(err, ErrNotRead):
			return nil, storage, err
		case err == nil && len(revisions) > 0:
			return revisions, at.resource, nil
		default:
			refusal = cmp.Or(refusal, err)
		}
	}
	return nil, storage, refusal
}

func (s *Snapshot) readRevision(storage schema.GroupVersionResource, revision inventory.Revision) (*inventory.Release, error) {
	// Each has a table of its own, or a third would bring every Secret of the namespace.
	c, at := s.cluster, selection{resource: storage, namespace: revision.Namespace, name: revision.Object}
	release, found, state := c.releases.of(at, at.namespace, c.changed, func() informer.Config[*inventory.Release] {
		return informer.Config[*inventory.Release]{
			Source: c.clients.Source(storage, at.namespace, true),
			Shrink: func(obj runtime.Object) *inventory.Release {
				return inventory.ReadRelease(obj.(*unstructured.Unstructured))
			},
		}
	}).get(at.name)
	err := s.check(state)
	if err == nil && !found {
		// It has just been deleted, and the list of revisions is about to say so.
		s.incomplete, err = true, ErrNotRead
	}
	return release, err
}
