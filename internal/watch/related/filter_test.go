package related

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer/informertest"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// wideWatch is a cluster-wide watch on Events, which are looked up by the UID that they are about.
type wideWatch struct {
	*testing.T
	*informertest.Server
	watches *Watches
	readers resourcemap.Map
	woken   chan event.GenericEvent
}

var eventKind = lookup.Warnings

func inWideWatch(t *testing.T, test func(*wideWatch), objects ...runtime.Object) {
	inWideWatchWith(t, Options{}, test, objects...)
}

func inWideWatchWith(t *testing.T, options Options, test func(*wideWatch), objects ...runtime.Object) {
	synctest.Test(t, func(t *testing.T) {
		w := &wideWatch{T: t, Server: informertest.NewServer(objects...), woken: make(chan event.GenericEvent, 100)}
		options.Sources = func(lookup.Feed, string) informer.Source { return w.Source() }
		options.Events = handler.EnqueueEventToChannel{Map: &w.readers, Channel: w.woken}
		options.ClusterWide = func(needed int, _ bool) bool { return needed > 0 }
		w.watches = New(options)
		go func() { _ = w.watches.Start(t.Context()) }()
		w.expect("ours", lookup.Pending)
		informertest.After(time.Second)
		test(w)
	})
}

// expect looks up as a group of that name would.
func (w *wideWatch) expect(about types.UID, want lookup.State, names ...string) {
	w.Helper()
	w.readers.Add(types.NamespacedName{Name: string(about)}, Interest(eventKind, "ns", lookup.ByOwner(about)))
	if found, got, _ := w.watches.Find(eventKind, "ns", lookup.ByOwner(about)); got != want || !slices.Equal(namesOf(found), names) {
		w.Fatalf("about %s: lookup state %d with %q", about, got, namesOf(found))
	}
}

func (w *wideWatch) expectKept(names ...string) {
	w.Helper()
	if s, _ := w.watches.pool.Get(eventKind).Serving("ns"); !slices.Equal(namesOf(s.informer.List()), names) {
		w.Fatalf("it keeps %q", namesOf(s.informer.List()))
	}
}

func (w *wideWatch) expectWoken(after time.Duration, groups ...string) {
	w.Helper()
	informertest.After(after)
	woken := sets.New[string]()
	for len(w.woken) > 0 {
		woken.Insert((<-w.woken).Object.GetName())
	}
	if !woken.Equal(sets.New(groups...)) {
		w.Fatalf("it woke %q", sets.List(woken))
	}
}

func namesOf(objects []*lookup.Object) (names []string) {
	for _, obj := range objects {
		names = append(names, obj.GetName())
	}
	slices.Sort(names)
	return names
}

func TestClusterWideWatchKeepsOnlyWhatIsLookedUp(t *testing.T) {
	inWideWatch(t, func(w *wideWatch) {
		w.Put(warning("b", "ours"))
		w.Put(warning("y", "theirs"))
		w.expectWoken(0, "ours")
		w.expect("ours", lookup.Done, "a", "b")
		w.expectKept("a", "b")

		// What was dropped is never mistaken for absent.
		w.expect("theirs", lookup.Pending)
		w.expectWoken(time.Second, "theirs")
		w.expect("theirs", lookup.Done, "x", "y")

		w.readers.Set(types.NamespacedName{Name: "theirs"}, nil)
		w.expectWoken(2 * forgetEvery)
		w.expectKept("a", "b")
		w.expect("theirs", lookup.Pending)

		w.Put(warning("a", "someone else"))
		w.expectWoken(time.Second, "ours", "theirs")
		w.expectKept("b", "x", "y")
		if lists, watches := w.Count("list"), w.Count("watch"); lists != 3 || watches != 1 {
			t.Errorf("%d lists and %d watches", lists, watches)
		}
	}, warning("a", "ours"), warning("x", "theirs"))
}

func TestWholeNamespacesAreListedOnceEach(t *testing.T) {
	elsewhere := warning("y", "other")
	elsewhere.Namespace = "elsewhere"
	inWideWatchWith(t, Options{WholeNamespaces: true}, func(w *wideWatch) {
		w.expect("theirs", lookup.Done, "x")
		w.expectKept("a", "x")
		w.expectWoken(0, "ours")

		w.readers.Add(types.NamespacedName{Name: "ours"}, Interest(eventKind, "elsewhere", lookup.ByOwner("other")))
		if _, state, _ := w.watches.Find(eventKind, "elsewhere", lookup.ByOwner("other")); state != lookup.Pending {
			t.Errorf("a namespace that was dropped has the lookup state %d", state)
		}
		w.expectWoken(time.Second, "ours", "theirs")
		w.expectKept("a", "x", "y")

		w.readers.Set(types.NamespacedName{Name: "ours"}, nil)
		w.expectWoken(2 * forgetEvery)
		w.expectKept("a", "x")
	}, warning("a", "ours"), warning("x", "theirs"), elsewhere)
}

func TestBackfillDoesNotUndoWhatTheWatchHasSeen(t *testing.T) {
	inWideWatch(t, func(w *wideWatch) {
		w.Slow(2 * time.Second)
		w.expect("theirs", lookup.Pending)
		informertest.After(time.Second)
		w.Delete("deleted")
		w.Put(warning("moved", "someone else"))
		w.Put(warning("added", "theirs"))
		informertest.After(2 * time.Second)
		w.expect("theirs", lookup.Done, "added", "unchanged")
	}, warning("deleted", "theirs"), warning("moved", "theirs"), warning("unchanged", "theirs"))
}

func TestBackfillLeavesStoredObjectsAlone(t *testing.T) {
	inWideWatch(t, func(w *wideWatch) {
		before, _, _ := w.watches.Find(eventKind, "ns", lookup.ByOwner("ours"))
		w.expectWoken(0, "ours")
		w.expect("theirs", lookup.Pending)
		w.expectWoken(time.Second, "theirs")
		if after, _, _ := w.watches.Find(eventKind, "ns", lookup.ByOwner("ours")); len(after) != 1 || after[0] != before[0] {
			t.Error("the stored Event was reduced again")
		}
	}, warning("a", "ours"), warning("x", "theirs"))
}

func TestFailingBackfillHoldsUpOnlyItsOwnLookups(t *testing.T) {
	inWideWatch(t, func(w *wideWatch) {
		w.Refuse(apierrors.NewServiceUnavailable("down"), "list")
		w.expect("theirs", lookup.Pending)
		w.expectWoken(informer.MaxStaleness-time.Second, "ours")
		w.expect("theirs", lookup.Pending)
		w.expectWoken(3*time.Second, "theirs")
		w.expect("theirs", lookup.Forbidden)
		w.expect("ours", lookup.Done)

		w.Refuse(nil, "list")
		w.expectWoken(2*backfillRetry, "theirs")
		w.expect("theirs", lookup.Done, "x")
	}, warning("x", "theirs"))
}

func TestKeyThatIsFirstLookedUpDuringARelistIsBackfilled(t *testing.T) {
	inWideWatch(t, func(w *wideWatch) {
		w.Slow(2 * time.Second)
		w.Refuse(apierrors.NewServiceUnavailable("down"), "watch")
		informertest.After(time.Second)
		w.Refuse(nil, "watch")
		w.expect("theirs", lookup.Pending)
		informertest.After(2 * time.Second)
		w.expect("ours", lookup.Done)
		w.expect("theirs", lookup.Pending)
		informertest.After(2 * time.Second)
		w.expect("theirs", lookup.Done, "x")
	}, warning("x", "theirs"))
}
