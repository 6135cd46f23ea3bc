// Package sources watches what groups are generated from: Helm's storage, the
// objects of Flux and Argo CD, and the namespaces that opt out.
package sources

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
)

// Options configure Watches.
type Options struct {
	Clients   *informer.Clients
	Discovery *discovery.Watcher
	Tools     []string
	// Scopes are the namespaces to watch, where "" stands for all.
	Scopes []string
	// OnChange is called when something is different about a source. OnState is called when it may be about all.
	OnChange func(v1alpha1.ObjectRef)
	OnState  func()
}

// Watches has an informer for each kind of source that is followed, while it is served.
type Watches struct {
	options    Options
	objects    *informer.Pool[scope, *objects]
	storage    *informer.Pool[scope, *storage]
	namespaces *informer.Pool[string, *namespaces]
}

// scope is what one informer covers. The namespace "" stands for all.
type scope struct {
	kind      schema.GroupKind
	namespace string
}

// New returns Watches that do nothing until they are started.
func New(options Options) *Watches {
	w := &Watches{options: options}
	w.objects = informer.NewPool(
		func(at scope) *objects { return &objects{options: &w.options, at: at} },
		func(at scope, _ *objects) bool { return w.served(at.kind) })
	w.storage = informer.NewPool(
		func(at scope) *storage { return newStorage(&w.options, at) },
		func(scope, *storage) bool { return true })
	w.namespaces = informer.NewPool(
		func(name string) *namespaces { return &namespaces{options: &w.options, only: name} },
		func(string, *namespaces) bool { return true })
	return w
}

// Start runs the informers until ctx ends.
func (w *Watches) Start(ctx context.Context) error {
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return w.objects.Start(ctx) })
	running.Go(func() error { return w.storage.Start(ctx) })
	running.Go(func() error { return w.namespaces.Start(ctx) })
	return running.Wait()
}

func (w *Watches) follows(kind schema.GroupKind) bool {
	return slices.Contains(w.options.Tools, autogroup.ToolOf(kind.Group))
}

func (w *Watches) served(kind schema.GroupKind) bool {
	catalog := w.options.Discovery.Catalog()
	if catalog == nil {
		return false
	}
	_, served := catalog.Kind(kind)
	return served
}

// scopeOf must be given a namespace that is watched.
func (w *Watches) scopeOf(namespace string) string {
	if w.options.Scopes[0] == metav1.NamespaceAll {
		return metav1.NamespaceAll
	}
	return namespace
}

// All returns every source that is known, and has each kind watched that is followed and served.
func (w *Watches) All() (all []v1alpha1.ObjectRef) {
	for _, namespace := range w.options.Scopes {
		for _, kind := range inventory.SourceKinds() {
			if w.follows(kind) && w.served(kind) {
				for _, found := range w.objects.Get(scope{kind, namespace}).informer.List() {
					all = append(all, found.Inventory.Source)
				}
			}
		}
		if w.follows(inventory.HelmKind()) {
			for _, driver := range w.drivers(namespace) {
				all = append(all, driver.releases()...)
			}
		}
	}
	return all
}

// Source implements autogroup.Reader. It never waits.
func (w *Watches) Source(ref v1alpha1.ObjectRef) (*autogroup.Source, error) {
	kind, name := kinds.KeyOf(ref).GroupKind, types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}
	if !slices.Contains(w.options.Scopes, w.scopeOf(ref.Namespace)) {
		return nil, nil // A HelmRelease may name any namespace.
	}
	if kind == inventory.HelmKind() {
		_, history, err := w.history(name)
		return sourceOf(history), err
	}
	if !w.served(kind) {
		// Discovery can lag, and a group that is deleted by mistake loses its annotations.
		if w.options.Discovery.Catalog().Resolve(ref, "").Reason == v1alpha1.ReasonAPIUnavailable ||
			w.options.Discovery.MayBeDefined(schema.GroupResource{Group: kind.Group, Resource: strings.ToLower(kind.Kind) + "s"}) {
			return nil, autogroup.ErrSyncing
		}
		return nil, nil
	}
	found, exists, state := w.objects.Get(scope{kind, w.scopeOf(ref.Namespace)}).informer.Get(name)
	if !exists {
		return nil, doubt(state, false)
	}
	return &found.Source, doubt(state, true)
}

// doubt is why an answer from a store cannot be believed. That something is
// gone takes more than that it is there, since a group is then deleted.
func doubt(state informer.State, exists bool) error {
	switch {
	case state.Phase == informer.Failing:
		return fmt.Errorf("cannot watch the group's source: %w", state.Err)
	case state.Phase == informer.Syncing || !exists && !state.Fresh():
		return autogroup.ErrSyncing
	default:
		return nil
	}
}

// run is Informer.Run, for a handler that hears of each object that has come, gone or changed.
func run[T informer.Object](ctx context.Context, options *Options, into *informer.Informer[T], config informer.Config[T], replace func(old, now *T)) {
	config.OnState, config.OnResume, config.AnnounceFirst = options.OnState, options.OnState, true
	config.Handler = cache.ResourceEventHandlerFuncs{
		AddFunc: func(obj any) { replace(nil, new(obj.(T))) },
		UpdateFunc: func(old, obj any) {
			if !reflect.DeepEqual(old, obj) {
				replace(new(old.(T)), new(obj.(T)))
			}
		},
		DeleteFunc: func(obj any) { replace(new(informer.Last[T](obj)), nil) },
	}
	into.Run(ctx, config)
}
