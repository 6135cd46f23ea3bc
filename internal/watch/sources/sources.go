// Package sources watches the records of every deploy tool, and the namespaces that opt out of generated groups.
package sources

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Options configure Watches.
type Options struct {
	Clients   *informer.Clients
	Discovery *discovery.Watcher
	Tools     []string
	// Scopes are the namespaces that may be watched, where "" stands for all.
	Scopes []string
	// Own returns the Scopes in which this operator would create a tool's groups.
	Own func(tool string) []string
	// Interests has the sources that have been read. Outside its own namespaces, a shard watches only where such a source is.
	Interests *resourcemap.Map
	// ClusterWide is passed to informer.ScopeConfig.
	ClusterWide func(needed int, wideAlready bool) bool
	// OnChange is called when one source has changed, and OnState when any in a namespace, or in all for "", may have.
	OnChange func(v1alpha1.ObjectRef)
	OnState  func(namespace string)
}

// Watches has informers for each kind of source that is followed, while it is served.
type Watches struct {
	options    Options
	stores     *informer.Pool[inventory.Storage, *stores]
	namespaces informer.Informer[namespace]
	// unservedSince has, for each kind that is not served, when its absence first mattered.
	unservedSince sync.Map
}

type (
	stores         = informer.IndexedInformers[*inventory.Record, store]
	recordInformer = informer.Informer[*inventory.Record]
)

// New returns Watches that do nothing until they are started.
func New(options Options) *Watches {
	w := &Watches{options: options}
	w.stores = informer.NewPool(w.watch, func(storage inventory.Storage, _ *stores) bool { return w.isServed(storage) })
	return w
}

func (w *Watches) watch(storage inventory.Storage) *stores {
	return informer.NewIndexedInformers(informer.IndexedConfig[*inventory.Record, store]{
		Kind:        storage.Kind.String(),
		Needed:      func() []string { return w.needed(storage) },
		ClusterWide: w.options.ClusterWide,
		New: func(_ context.Context, _ *recordInformer, namespace string) (informer.Config[*inventory.Record], *store) {
			s := &store{options: &w.options, storage: storage, bySource: map[v1alpha1.ObjectRef]*history{}}
			return s.config(namespace), s
		},
	})
}

func (w *Watches) needed(storage inventory.Storage) []string {
	// A HelmRelease in any namespace may be the reason why a release has no group of its own.
	if storage.Manages.Kind != "" && slices.Contains(w.options.Tools, tools.NameOf(identity.GKNN{GroupKind: storage.Manages}.Ref())) {
		return w.options.Scopes
	}
	read := slices.DeleteFunc(w.options.Interests.Namespaces(storage.Source), func(namespace string) bool { return !w.mayWatch(namespace) })
	return append(read, w.options.Own(storage.Tool.Name())...)
}

// Rescope must be called whenever Options.Own may answer differently.
func (w *Watches) Rescope() {
	for _, watched := range w.stores.All() {
		watched.Rescope()
	}
}

// Start runs the informers until ctx ends.
func (w *Watches) Start(ctx context.Context) error {
	var namespaces sync.WaitGroup
	defer namespaces.Wait()
	namespaces.Go(func() { w.watchNamespaces(ctx) })
	return w.stores.Start(ctx)
}

func (o *Options) kind(storage inventory.Storage) (_ kinds.Kind, served bool) {
	if catalog := o.Discovery.Catalog(); catalog != nil {
		return catalog.Kind(storage.Kind)
	}
	return kinds.Kind{}, false
}

// isServed also forgets since when a kind was not served, once the kind is back.
func (w *Watches) isServed(storage inventory.Storage) bool {
	_, served := w.options.kind(storage)
	if served {
		w.unservedSince.Delete(storage.Kind)
	}
	return served
}

// mayWatch guards against a source that names another, in any namespace or in one that cannot exist.
func (w *Watches) mayWatch(namespace string) bool {
	if !kinds.IsNamespace(namespace) {
		return false
	}
	return w.options.Scopes[0] == metav1.NamespaceAll || slices.Contains(w.options.Scopes, namespace)
}

// followed yields the stores of the tools that are enabled, and starts watching them if necessary.
func (w *Watches) followed(yield func(inventory.Storage, *stores) bool) {
	for _, storage := range tools.Storage() {
		isFollowed := slices.Contains(w.options.Tools, storage.Tool.Name()) && w.isServed(storage)
		if isFollowed && !yield(storage, w.stores.Get(storage)) {
			return
		}
	}
}

// All returns every source that is known, some perhaps twice.
func (w *Watches) All() (all []v1alpha1.ObjectRef) {
	for _, watched := range w.followed {
		for s := range watched.All {
			all = append(all, s.sources()...)
		}
	}
	return all
}

// ManagedBy implements autogroup.Reader. A failing watch answers from its last known state.
func (w *Watches) ManagedBy(source v1alpha1.ObjectRef) (managers []v1alpha1.ObjectRef, known bool) {
	key := identity.Of(source)
	known = true
	for storage, watched := range w.followed {
		if storage.Manages != key.GroupKind {
			continue
		}
		for _, namespace := range w.options.Scopes {
			s, state := watched.Serving(namespace)
			known = known && state.Phase != informer.Syncing
			for _, name := range cmp.Or(s, &store{}).managers.Groups(key) {
				managers = append(managers, identity.GKNN{GroupKind: storage.Source, Namespace: name.Namespace, Name: name.Name}.Ref())
			}
		}
	}
	return managers, known
}

// Reader reads from the watches. It blocks only to fetch the body of a record, and ctx bounds that.
func (w *Watches) Reader(ctx context.Context) inventory.Reader {
	return inventory.Reader{Records: w.records, Open: func(storage inventory.Storage, record *inventory.Record) (inventory.Body, error) {
		s, _ := w.stores.Get(storage).Serving(record.Source.Namespace)
		if s == nil {
			return nil, inventory.ErrNotRead
		}
		return s.open(ctx, record)
	}}
}

func (w *Watches) records(storage inventory.Storage, source v1alpha1.ObjectRef) (records []*inventory.Record, _ error) {
	if !w.mayWatch(source.Namespace) {
		return nil, nil
	}
	if !w.isServed(storage) {
		// Discovery can lag, and a group that is deleted by mistake loses its annotations.
		resolved := w.options.Discovery.Catalog().Resolve(identity.GKNN{GroupKind: storage.Kind}.Ref(), "")
		if resolved.Reason == v1alpha1.ReasonAPIUnavailable || w.options.Discovery.MayBeDefined(guessResource(storage)) {
			return nil, inventory.ErrNotRead
		}
		return nil, nil
	}
	// The state is read first, so that a list in progress cannot be mistaken for a complete list.
	s, state := w.stores.Get(storage).Serving(source.Namespace)
	if s != nil {
		s.withHistory(source, func(h *history) { records = h.records })
	}
	if len(records) > 0 && records[0].Err != nil {
		return nil, records[0].Err
	}
	return records, staleness(state, len(records) > 0)
}

// staleness returns why a store's answer cannot be trusted, or nil. Absence needs a fresh store, since it gets a group deleted.
func staleness(state informer.State, exists bool) error {
	switch {
	case state.Phase == informer.Failing:
		return fmt.Errorf("cannot watch the group's source: %w", state.Err)
	case state.Phase == informer.Syncing:
		return inventory.ErrNotRead
	case !exists && !state.Fresh():
		return inventory.ErrNotRead
	default:
		return nil
	}
}

// withHandlers calls replace for each object that is added, deleted or really changed.
func withHandlers[T informer.Object](config informer.Config[T], onState func(), replace func(old, now T)) informer.Config[T] {
	config.OnState, config.OnResume, config.NotifyInitialList = onState, onState, true
	config.Handler = informer.OnReplace(func(old, now T) {
		if !reflect.DeepEqual(old, now) {
			replace(old, now)
		}
	})
	return config
}
