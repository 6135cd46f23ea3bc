package live

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// maxByName is how many objects of a table are watched by name. Beyond that, one listing of the namespace is cheaper.
const maxByName = 2

// allNames stands for every name of a table.
const allNames = ""

// access is a way to read objects, best first. A table falls back to the next when one is forbidden.
type access int

const (
	watching access = iota
	listing
	getting
)

// table has the objects of one resource in one namespace that have been asked for. It is not safe for concurrent use.
type table[T informer.Object] struct {
	config    informer.Config[T]
	namespace string
	access    access
	// informers are by name, or under allNames.
	informers map[string]*tableInformer[T]
	// wanted has the names that have been asked for since the last launch, and have no informer.
	wanted sets.Set[string]
}

// tableInformer is an informer for some of a table's names.
type tableInformer[T informer.Object] struct {
	informer.Informer[T]
	access access
	stop   context.CancelFunc
	// read is whether the latest snapshot has asked for the informer.
	read bool
	// forbidden has the error of each name that may not be read one by one.
	forbidden sync.Map
}

// tables has a table for each key that has been asked for. Its zero value is ready to use.
type tables[K comparable, T informer.Object] map[K]*table[T]

// getOrAdd returns a key's table. A new table raises changed at each change, unless its config has a handler that does.
func (ts *tables[K, T]) getOrAdd(key K, namespace string, changed informer.Signal, configure func() informer.Config[T]) *table[T] {
	if *ts == nil {
		*ts = tables[K, T]{}
	}
	if (*ts)[key] == nil {
		config := configure()
		config.OnState, config.OnResume = changed.Raise, changed.Raise
		config.OnError = func(error) { changed.Raise() }
		if config.Handler == nil {
			config.Handler = informer.OnChange(changed.Raise)
		}
		(*ts)[key] = &table[T]{config: config, namespace: namespace, informers: map[string]*tableInformer[T]{}, wanted: sets.New[string]()}
	}
	return (*ts)[key]
}

// tableSet is tables of any type.
type tableSet interface {
	launch(context.Context)
	isListing() bool
	markUnread()
	closeUnread()
}

func (ts *tables[K, T]) isListing() bool {
	for _, t := range *ts {
		for _, inf := range t.informers {
			if inf.read && inf.State().IsListing() {
				return true
			}
		}
	}
	return false
}

func (ts *tables[K, T]) markUnread() {
	for _, t := range *ts {
		for _, inf := range t.informers {
			inf.read = false
		}
	}
}

func (ts *tables[K, T]) closeUnread() {
	for key, t := range *ts {
		for name, inf := range t.informers {
			if !inf.read {
				inf.stop()
				delete(t.informers, name)
			}
		}
		if len(t.informers) == 0 {
			delete(*ts, key)
		}
	}
}

func (ts *tables[K, T]) close(key K) {
	for _, inf := range (*ts)[key].informers {
		inf.stop()
	}
	delete(*ts, key)
}

func (ts *tables[K, T]) launch(ctx context.Context) {
	for _, t := range *ts {
		t.launch(ctx)
	}
}

// get never blocks. A name that was not requested before is Syncing until launch has started reading it.
func (t *table[T]) get(name string) (obj T, found bool, state informer.State) {
	inf := t.informerFor(name)
	if inf == nil {
		return obj, false, informer.State{Phase: informer.Syncing}
	}
	if err, refused := inf.forbidden.Load(name); refused {
		return obj, false, informer.State{Phase: informer.Failing, Err: err.(error)}
	}
	return inf.Get(types.NamespacedName{Namespace: t.namespace, Name: name})
}

// getFromAll is like get, but reads every object of the table.
func (t *table[T]) getFromAll(key types.NamespacedName) (obj T, found bool, state informer.State) {
	if inf := t.informerFor(allNames); inf != nil {
		return inf.Get(key)
	}
	return obj, false, informer.State{Phase: informer.Syncing}
}

// all is like get, for every object.
func (t *table[T]) all() ([]T, informer.State) {
	if inf := t.informerFor(allNames); inf != nil {
		state := inf.State()
		return inf.List(), state
	}
	return nil, informer.State{Phase: informer.Syncing}
}

// informerFor returns the informer that has a name. If there is none, it returns nil, and the next launch starts an informer.
func (t *table[T]) informerFor(name string) *tableInformer[T] {
	inf := cmp.Or(t.informers[allNames], t.informers[name])
	if inf != nil && inf.mustFallBack(name) {
		inf.stop()
		maps.DeleteFunc(t.informers, func(_ string, other *tableInformer[T]) bool { return other == inf })
		t.access = max(t.access, inf.access+1)
		inf = nil
	}
	if inf == nil {
		t.wanted.Insert(name)
	} else {
		inf.read = true
	}
	return inf
}

// mustFallBack reports whether the informer's access is forbidden, and a lesser access could read a name.
func (inf *tableInformer[T]) mustFallBack(name string) bool {
	if !apierrors.IsForbidden(inf.State().Err) {
		return false
	}
	canGetInstead := inf.access == listing && name != allNames
	return inf.access == watching || canGetInstead
}

// launch starts reading what has been asked for since the last call, until ctx ends.
func (t *table[T]) launch(ctx context.Context) {
	names := sets.List(t.wanted)
	clear(t.wanted)
	if len(names) == 0 {
		return
	}
	source := t.config.Source
	mayList := t.access < getting
	isListingCheaper := mayList && len(names)+len(t.informers) > maxByName
	switch {
	case slices.Contains(names, allNames) || isListingCheaper:
		for _, narrower := range t.informers {
			narrower.stop()
		}
		clear(t.informers)
		t.start(ctx, &tableInformer[T]{access: min(t.access, listing)}, source, allNames)
	case mayList:
		for _, name := range names {
			t.start(ctx, &tableInformer[T]{access: t.access}, source.WithName(name), name)
		}
	default:
		inf := &tableInformer[T]{access: getting}
		t.start(ctx, inf, source.GetEach(names, &inf.forbidden), names...)
	}
}

func (t *table[T]) start(ctx context.Context, inf *tableInformer[T], source informer.Source, names ...string) {
	config := t.config
	config.Source = source
	if inf.access != watching {
		config.Source.Watch = nil
	}
	ctx, inf.stop = context.WithCancel(ctx)
	inf.read = true
	go inf.Run(ctx, config)
	for _, name := range names {
		t.informers[name] = inf
	}
}
