package live

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/sources"
)

// storageScope is the objects of a storage that match a label selector, or the one with a name.
type storageScope struct {
	storage                   inventory.Storage
	namespace, selector, name string
}

func (s *Snapshot) sourceReader() inventory.Reader {
	options := s.cluster.options
	return inventory.Reader{
		Records: s.readRecords, Open: s.openRecord, Preferred: options.PreferredStorage, ForWait: options.RequireApplied,
	}
}

// Source returns the inventory of a source, or nil if it does not exist.
func (s *Snapshot) Source(source v1alpha1.ObjectRef) (*inventory.Inventory, error) {
	return s.sourceReader().Read(tools.Storage(), source)
}

// History returns the records of a source, newest first. A source with no name stands for all in its namespace.
func (s *Snapshot) History(source v1alpha1.ObjectRef) ([]*inventory.Record, error) {
	history, err := s.sourceReader().Find(tools.Storage(), source)
	return history.Records, err
}

// Changes compares a source with its last revision that succeeded. It returns nil if there is none.
func (s *Snapshot) Changes(source v1alpha1.ObjectRef) (*inventory.Changes, error) {
	return s.sourceReader().Changes(tools.Storage(), source)
}

// Sources returns the sorted names of the sources of a kind in a namespace.
func (s *Snapshot) Sources(kind schema.GroupKind, namespace string) ([]string, error) {
	records, err := s.History(identity.GKNN{GroupKind: kind, Namespace: namespace}.Ref())
	names := sets.New[string]()
	for _, record := range records {
		names.Insert(record.Source.Name)
	}
	return sets.List(names), err
}

// readRecords returns the records of a source or, if it has no name, of all sources in its namespace.
func (s *Snapshot) readRecords(storage inventory.Storage, source v1alpha1.ObjectRef) (records []*inventory.Record, _ error) {
	catalog, err := s.Catalog()
	if err != nil {
		return nil, err
	}
	kind, served := catalog.Kind(storage.Kind)
	if !served {
		return nil, nil
	}
	c, at := s.cluster, storageScope{storage: storage, namespace: source.Namespace, selector: storage.SelectorFor(source.Name)}
	objects := c.tables.records.getOrAdd(at, at.namespace, c.changed, func() informer.Config[*inventory.Record] {
		return sources.Config(c.clients, storage, kind.Resource, source.Namespace, source.Name)
	})
	var state informer.State
	if storage.IsObject() && source.Name != "" {
		records = make([]*inventory.Record, 1)
		records[0], _, state = objects.get(source.Name)
	} else {
		records, state = objects.all()
	}
	if err := s.requireFresh(state); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(records, func(r *inventory.Record) bool { return r == nil || r.Source.Name == "" }), nil
}

func (s *Snapshot) openRecord(storage inventory.Storage, record *inventory.Record) (inventory.Body, error) {
	if _, isHelm := storage.Tool.(helm.Tool); isHelm {
		storage.Tool = helm.Tool{Detailed: s.cluster.options.RequireApplied}
	}
	// Each record gets its own table. In a shared table, a third record would start a list of every Secret in the namespace.
	c, at := s.cluster, storageScope{storage: storage, namespace: record.Source.Namespace, name: record.Object}
	opened, found, state := c.tables.records.getOrAdd(at, at.namespace, c.changed, func() informer.Config[*inventory.Record] {
		kind, _ := c.catalog.Load().Kind(storage.Kind) // The record has just come from this kind.
		return informer.Config[*inventory.Record]{
			Source:    c.clients.Source(kind.Resource, at.namespace, true),
			Transform: sources.Decoder(storage),
		}
	}).get(at.name)
	if err := s.requireFresh(state); err != nil {
		return nil, err
	}
	if !found {
		// The record has just been deleted, and the list of records is about to say so.
		s.pending.objects = true
		return nil, ErrNotRead
	}
	return opened.Body, nil
}
