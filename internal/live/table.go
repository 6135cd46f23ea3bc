package live

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
)

const (
	// maxByName is how many objects of a table are watched one by one. Beyond
	// that, one listing of the namespace is cheaper.
	maxByName = 2
	// parallelGets bounds the requests in flight for a table that may not be listed.
	parallelGets = 16
)

// access is a way to read objects, best first. A table takes the next when one is forbidden.
type access int

const (
	watching access = iota
	listing
	getting
)

// table has the objects of one resource in one namespace that have been asked for.
// One goroutine uses it.
type table[T informer.Object] struct {
	config    informer.Config[T]
	namespace string
	access    access
	// feeds are by name, and "" stands for all.
	feeds  map[string]*feed[T]
	wanted sets.Set[string]
}

// feed is an informer for some of a table's names.
type feed[T informer.Object] struct {
	informer.Informer[T]
	access access
	stop   context.CancelFunc
	// forbidden has the error of each name that may not be read one by one.
	forbidden sync.Map
}

// tables has a table for each key that has been asked for. Its zero value is empty and ready.
type tables[K comparable, T informer.Object] map[K]*table[T]

// of returns a key's table. A new one raises changed at each change, unless its config has a handler that does.
func (ts *tables[K, T]) of(key K, namespace string, changed informer.Signal, configure func() informer.Config[T]) *table[T] {
	if *ts == nil {
		*ts = tables[K, T]{}
	}
	if (*ts)[key] == nil {
		config := configure()
		config.OnState, config.OnResume, config.OnError = changed.Raise, changed.Raise, func(error) { changed.Raise() }
		if config.Handler == nil {
			config.Handler = informer.OnChange(changed.Raise)
		}
		(*ts)[key] = &table[T]{config: config, namespace: namespace, feeds: map[string]*feed[T]{}, wanted: sets.New[string]()}
	}
	return (*ts)[key]
}

func (ts *tables[K, T]) launch(ctx context.Context) {
	for _, t := range *ts {
		t.launch(ctx)
	}
}

// get never waits. What has not been asked for before is Syncing, and launch starts on it.
func (t *table[T]) get(name string) (obj T, found bool, state informer.State) {
	f := t.feed(name)
	if f == nil {
		return obj, false, informer.State{Phase: informer.Syncing}
	}
	if err, refused := f.forbidden.Load(name); refused {
		return obj, false, informer.State{Phase: informer.Failing, Err: err.(error)}
	}
	return f.Get(types.NamespacedName{Namespace: t.namespace, Name: name})
}

// all is get for every object.
func (t *table[T]) all() ([]T, informer.State) {
	if f := t.feed(""); f != nil {
		state := f.State()
		return f.List(), state
	}
	return nil, informer.State{Phase: informer.Syncing}
}

func (t *table[T]) feed(name string) *feed[T] {
	f := cmp.Or(t.feeds[""], t.feeds[name])
	if f != nil && apierrors.IsForbidden(f.State().Err) && (f.access == watching || f.access == listing && name != "") {
		f.stop()
		maps.DeleteFunc(t.feeds, func(_ string, other *feed[T]) bool { return other == f })
		t.access, f = max(t.access, f.access+1), nil
	}
	if f == nil {
		t.wanted.Insert(name)
	}
	return f
}

// launch starts reading what has been asked for since the last call, until ctx ends.
func (t *table[T]) launch(ctx context.Context) {
	names := sets.List(t.wanted)
	clear(t.wanted)
	switch source := t.config.Source; {
	case len(names) == 0:
	case names[0] == "" || t.access < getting && len(names)+len(t.feeds) > maxByName:
		for _, narrower := range t.feeds {
			narrower.stop()
		}
		clear(t.feeds)
		t.start(ctx, &feed[T]{access: min(t.access, listing)}, source, "")
	case t.access < getting:
		for _, name := range names {
			t.start(ctx, &feed[T]{access: t.access}, source.Named(name), name)
		}
	default:
		f := &feed[T]{access: getting}
		t.start(ctx, f, informer.Source{List: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			return f.getEach(ctx, source, names)
		}}, names...)
	}
}

func (t *table[T]) start(ctx context.Context, f *feed[T], source informer.Source, names ...string) {
	config := t.config
	config.Source = source
	if f.access != watching {
		config.Source.Watch = nil
	}
	ctx, f.stop = context.WithCancel(ctx)
	go f.Run(ctx, config)
	for _, name := range names {
		t.feeds[name] = f
	}
}

// getEach makes a list out of single requests. One that fails is repeated alone,
// since among thousands some always will.
func (f *feed[T]) getEach(ctx context.Context, source informer.Source, names []string) (runtime.Object, error) {
	found := make([]runtime.Object, len(names))
	gets, ctx := errgroup.WithContext(ctx)
	gets.SetLimit(parallelGets)
	for i, name := range names {
		if _, refused := f.forbidden.Load(name); refused {
			continue // Asking again and again would only fill an audit log.
		}
		gets.Go(func() error {
			return retry.OnError(wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Steps: 4}, func(error) bool { return ctx.Err() == nil }, func() error {
				obj, err := source.Get(ctx, name)
				switch {
				case apierrors.IsForbidden(err):
					f.forbidden.Store(name, err)
				case err == nil:
					found[i] = obj
				case !apierrors.IsNotFound(err):
					return err
				}
				return nil
			})
		})
	}
	err := gets.Wait()
	return &metainternal.List{Items: slices.DeleteFunc(found, func(obj runtime.Object) bool { return obj == nil })}, err
}
