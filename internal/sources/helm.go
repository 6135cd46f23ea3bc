package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
)

// storage is the informer of one of Helm's drivers. It has only metadata.
type storage struct {
	options  *Options
	at       scope
	informer informer.Informer[revision]

	mu     sync.Mutex // guards byName, and each release in it
	byName map[types.NamespacedName]*release
}

type revision struct {
	inventory.Revision
	optedOut bool
}

func shrinkRevision(obj runtime.Object) revision {
	return revision{inventory.RevisionOf(obj.(metav1.Object)), autogroup.OptsOut(obj.(metav1.Object))}
}

func newestFirst(a, b revision) int { return cmp.Compare(b.Number, a.Number) }

// sourceOf returns nil for a release that is gone.
func sourceOf(history []revision) *autogroup.Source {
	if len(history) == 0 || history[0].Status == "uninstalled" {
		return nil
	}
	return &autogroup.Source{OptedOut: history[0].optedOut}
}

type release struct {
	// revisions are newest first. The slice is replaced, and never changed.
	revisions []revision
	// read has the revisions that were last needed.
	read []*inventory.Release
}

func newStorage(options *Options, at scope) *storage {
	return &storage{options: options, at: at, byName: map[types.NamespacedName]*release{}}
}

// drivers are in the order in which Helm's users choose them.
func (w *Watches) drivers(namespace string) []*storage {
	return []*storage{
		w.storage.Get(scope{schema.GroupKind{Kind: "Secret"}, namespace}),
		w.storage.Get(scope{schema.GroupKind{Kind: "ConfigMap"}, namespace}),
	}
}

func (s *storage) source(namespace string, whole bool) informer.Source {
	return s.options.Clients.Source(corev1.SchemeGroupVersion.WithResource(strings.ToLower(s.at.kind.Kind)+"s"), namespace, whole)
}

func (s *storage) Run(ctx context.Context) {
	run(informer.Logging(ctx, s.at.kind.Kind, s.at.namespace), s.options, &s.informer, informer.Config[revision]{
		Source: s.source(s.at.namespace, false).Labelled(inventory.HelmSelector("")),
		Shrink: shrinkRevision,
	}, func(old, now *revision) {
		// An edit of the labels may move a revision from one release to another.
		for _, name := range slices.Compact([]types.NamespacedName{cmp.Or(old, now).release(), cmp.Or(now, old).release()}) {
			if name.Name != "" {
				s.replace(name, cmp.Or(old, now).Object, now)
				s.options.OnChange(inventory.HelmRef(name.Namespace, name.Name))
			}
		}
	})
}

// release has no name for an object that merely has Helm's label.
func (r *revision) release() types.NamespacedName {
	if !strings.HasPrefix(r.Object, "sh.helm.release.v1.") {
		return types.NamespacedName{}
	}
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Release}
}

// replace takes an object out of a release, and puts now in if it belongs there.
func (s *storage) replace(name types.NamespacedName, object string, now *revision) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := cmp.Or(s.byName[name], &release{})
	r.revisions = slices.DeleteFunc(slices.Clone(r.revisions), func(other revision) bool { return other.Object == object })
	if now != nil && now.release() == name {
		at, _ := slices.BinarySearchFunc(r.revisions, *now, newestFirst)
		r.revisions = slices.Insert(r.revisions, at, *now)
	}
	s.byName[name] = r
	if len(r.revisions) == 0 {
		delete(s.byName, name)
	}
}

func (s *storage) releases() (all []v1alpha1.ObjectRef) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.byName {
		all = append(all, inventory.HelmRef(name.Namespace, name.Name))
	}
	return all
}

func (s *storage) get(name types.NamespacedName) release {
	s.mu.Lock()
	defer s.mu.Unlock()
	return *cmp.Or(s.byName[name], &release{})
}

func (s *storage) keep(name types.NamespacedName, read []*inventory.Release) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.byName[name]; r != nil {
		r.read = read
	}
}

// history returns a release's revisions, newest first, from the first driver that has any.
func (w *Watches) history(name types.NamespacedName) (_ *storage, _ []revision, err error) {
	for _, driver := range w.drivers(w.scopeOf(name.Namespace)) {
		// In this order, a listing that is under way cannot pass for a whole one.
		state := driver.informer.State()
		if revisions := driver.get(name).revisions; len(revisions) > 0 {
			// The driver before it may yet turn out to have the release.
			if errors.Is(err, autogroup.ErrSyncing) || revisions[0].Status == "uninstalled" && err != nil {
				return driver, revisions, err
			}
			return driver, revisions, doubt(state, true)
		}
		err = cmp.Or(err, doubt(state, false))
	}
	return nil, nil, err
}

// Release reads a Helm release, or returns nil if there is none. It asks the server only for a revision that has changed.
func (w *Watches) Release(ctx context.Context, name types.NamespacedName) (*inventory.Inventory, error) {
	driver, revisions, err := w.history(name)
	if driver == nil || err != nil {
		return nil, err
	}
	history := make(inventory.History, len(revisions))
	for i, r := range revisions {
		history[i] = r.Revision
	}
	before := driver.get(name).read
	var read []*inventory.Release
	defer func() { driver.keep(name, read) }()
	return history.Inventory(func(wanted inventory.Revision) (*inventory.Release, error) {
		at := slices.IndexFunc(before, func(r *inventory.Release) bool { return r.Object == wanted.Object && r.Version == wanted.Version })
		if at >= 0 {
			read = append(read, before[at])
			return before[at], nil
		}
		fetched, err := driver.fetch(ctx, wanted)
		if err == nil {
			read = append(read, fetched)
		}
		return fetched, err
	})
}

func (s *storage) fetch(ctx context.Context, wanted inventory.Revision) (*inventory.Release, error) {
	ctx, cancel := context.WithTimeout(ctx, informer.Grace)
	defer cancel()
	obj, err := s.source(wanted.Namespace, true).Get(ctx, wanted.Object)
	switch {
	case apierrors.IsNotFound(err): // The watch is about to say so.
		return nil, autogroup.ErrSyncing
	case err != nil:
		return nil, fmt.Errorf("cannot read revision %d: %w", wanted.Number, err)
	default:
		return inventory.ReadRelease(obj.(*unstructured.Unstructured)), nil
	}
}
