package related

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer/informertest"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

func warning(name string, about types.UID) *corev1.Event {
	return &corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}, InvolvedObject: corev1.ObjectReference{UID: about}}
}

func TestRelatedObjectsQueueOnlyTheirReadersAndAreNeverStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, kind := informertest.NewServer(warning("first", "ours")), lookup.Warnings
		woken, readers := make(chan event.GenericEvent, 100), &resourcemap.Map{}
		readers.Add(types.NamespacedName{Name: "app"}, Interest(kind, "ns", lookup.ByOwner("ours")))
		w := New(Options{
			Sources: func(lookup.Feed, string) informer.Source { return server.Source() },
			Events:  handler.EnqueueEventToChannel{Map: readers, Channel: woken},
		})
		expect := func(after time.Duration, want lookup.State, objects, wakeups int) {
			t.Helper()
			informertest.After(after)
			if found, got, _ := w.Find(kind, "ns", lookup.ByOwner("ours")); got != want || len(found) != objects || len(woken) != wakeups {
				t.Fatalf("lookup state %d with %d objects, after %d wake-ups", got, len(found), len(woken))
			}
		}
		expect(0, lookup.Pending, 0, 0)
		go func() { _ = w.Start(t.Context()) }()
		expect(time.Second, lookup.Done, 1, 1)
		server.Put(warning("unrelated", "theirs"))
		expect(0, lookup.Done, 1, 1)
		server.Put(warning("second", "ours"))
		expect(0, lookup.Done, 2, 2)

		server.Refuse(apierrors.NewServiceUnavailable("down"), "watch", "list")
		server.Delete("first")
		expect(time.Second, lookup.Pending, 0, 2)
		server.Refuse(nil, "watch", "list")
		expect(4*time.Second, lookup.Done, 1, 3)

		// Unlike Pods, Events are not waited for for ever.
		server.Refuse(apierrors.NewServiceUnavailable("down"), "watch", "list")
		expect(informer.MaxStaleness+time.Second, lookup.Forbidden, 0, 4)
	})
}
