package sources

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// store indexes the records of one storage in one namespace, or in all.
type store struct {
	options *Options
	storage inventory.Storage
	// managers maps each source to the sources in this store that manage it.
	managers resourcemap.Map

	mu       sync.Mutex // guards bySource, and each history in it
	bySource map[v1alpha1.ObjectRef]*history
}

type history struct {
	// records is copied on write.
	records []*inventory.Record
	// opened has the bodies that had to be fetched.
	opened []*inventory.Record
}

// Config returns an informer config for the records of a storage. If name is set, other sources may be left out.
func Config(
	clients *informer.Clients, storage inventory.Storage, resource schema.GroupVersionResource, namespace, name string,
) informer.Config[*inventory.Record] {
	return informer.Config[*inventory.Record]{
		Source:    clients.Source(resource, namespace, storage.IsReadInFull()).WithLabelSelector(storage.SelectorFor(name)),
		Transform: Decoder(storage),
	}
}

// Decoder is the Transform for the objects of a storage.
func Decoder(storage inventory.Storage) func(runtime.Object) *inventory.Record {
	return func(obj runtime.Object) *inventory.Record { return storage.Tool.Decode(obj.(metav1.Object)) }
}

// config sets up the informer that keeps the store up to date.
func (s *store) config(namespace string) informer.Config[*inventory.Record] {
	config := informer.Config[*inventory.Record]{
		Source: informer.Lazy(func() (informer.Source, error) {
			kind, served := s.options.kind(s.storage)
			if !served {
				return informer.Source{}, informer.ErrNotServed
			}
			return Config(s.options.Clients, s.storage, kind.Resource, namespace, "").Source, nil
		}),
		Transform: Decoder(s.storage), Watchdog: s.options.Clients.Watchdog,
	}
	// Any other storage is watched as metadata.
	if s.storage.IsObject() {
		config.Placeholder = s.lateRecord
	}
	affected := namespace
	if s.storage.Manages.Kind != "" {
		affected = metav1.NamespaceAll
	}
	return withHandlers(config, func() { s.options.OnState(affected) }, func(old, now *inventory.Record) {
		s.replace(old, now)
		// An edit of its labels may move a record from one source to another.
		for _, record := range []*inventory.Record{cmp.Or(old, now), cmp.Or(now, old)} {
			for _, source := range append(slices.Clip(record.Manages), record.Source) {
				s.options.OnChange(source)
			}
		}
	})
}

func (s *store) lateRecord(key types.NamespacedName, overdue error) *inventory.Record {
	source := identity.GKNN{GroupKind: s.storage.Source, Namespace: key.Namespace, Name: key.Name}.Ref()
	record := &inventory.Record{Source: source, Object: key.Name, Err: inventory.ErrNotRead}
	if overdue != nil {
		record.Err = fmt.Errorf("%w: %w", inventory.ErrTooSlow, overdue)
	}
	return record
}

// replace accepts nil for either record.
func (s *store) replace(old, now *inventory.Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old != nil && old.Source.Name != "" {
		s.remove(old)
	}
	if now != nil && now.Source.Name != "" {
		s.add(now)
	}
	if s.storage.Manages.Kind != "" {
		source := cmp.Or(now, old).Source
		var managed []identity.GKNN
		for _, ref := range cmp.Or(now, &inventory.Record{}).Manages {
			managed = append(managed, identity.Of(ref))
		}
		s.managers.Set(types.NamespacedName{Namespace: source.Namespace, Name: source.Name}, managed)
	}
}

// remove needs the lock.
func (s *store) remove(record *inventory.Record) {
	h := cmp.Or(s.bySource[record.Source], &history{})
	isSameObject := func(r *inventory.Record) bool { return r.Object == record.Object }
	h.records = slices.DeleteFunc(slices.Clone(h.records), isSameObject)
	h.opened = slices.DeleteFunc(h.opened, isSameObject)
	if len(h.records) == 0 {
		delete(s.bySource, record.Source)
	}
}

// add needs the lock.
func (s *store) add(record *inventory.Record) {
	h := cmp.Or(s.bySource[record.Source], &history{})
	// What was opened for an older record is not needed once there is a newer record.
	h.opened = slices.DeleteFunc(h.opened, func(r *inventory.Record) bool { return r.Sequence < record.Sequence })
	h.records = append(slices.Clip(h.records), record)
	s.bySource[record.Source] = h
}

func (s *store) sources() []v1alpha1.ObjectRef {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.bySource))
}

// withHistory calls use under the lock. The history of an unknown source is empty, and is not kept.
func (s *store) withHistory(source v1alpha1.ObjectRef, use func(*history)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use(cmp.Or(s.bySource[source], &history{}))
}

// open asks the server only for a record that has changed since it was last opened.
func (s *store) open(ctx context.Context, record *inventory.Record) (body inventory.Body, _ error) {
	isSameVersion := func(r *inventory.Record) bool { return r.Object == record.Object && r.Version == record.Version }
	s.withHistory(record.Source, func(h *history) {
		if at := slices.IndexFunc(h.opened, isSameVersion); at >= 0 {
			body = h.opened[at].Body
		}
	})
	if body != nil {
		return body, nil
	}
	ctx, cancel := context.WithTimeout(ctx, informer.MaxStaleness)
	defer cancel()
	kind, _ := s.options.kind(s.storage) // The record has just come from this kind.
	obj, err := s.options.Clients.Source(kind.Resource, record.Source.Namespace, true).Get(ctx, record.Object)
	switch {
	case apierrors.IsNotFound(err): // The watch is about to say so.
		return nil, inventory.ErrNotRead
	case err != nil:
		return nil, fmt.Errorf("cannot read revision %d: %w", record.Sequence, err)
	default:
		opened := Decoder(s.storage)(obj)
		s.withHistory(record.Source, func(h *history) { h.opened = append(h.opened, opened) })
		return opened.Body, nil
	}
}
