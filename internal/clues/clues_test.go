package clues

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer/informertest"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

func warning(name string, about types.UID) *corev1.Event {
	return &corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}, InvolvedObject: corev1.ObjectReference{UID: about}}
}

func TestCluesWakeOnlyThoseWhoReadThemAndAreNeverStale(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, kind := informertest.NewServer(warning("first", "ours")), schema.GroupKind{Kind: "Event"}
		woken, readers := make(chan event.GenericEvent, 100), &resourcemap.Map{}
		readers.Add(types.NamespacedName{Name: "app"}, Interest(kind, "ns", cause.About("ours")))
		w := New(func(schema.GroupKind, string) informer.Source { return server.Source() }, handler.EnqueueEventToChannel{Map: readers, Channel: woken})
		expect := func(after time.Duration, sight cause.Sight, clues, wakeups int) {
			t.Helper()
			informertest.After(after)
			if found, got := w.Find(kind, "ns", cause.About("ours")); got != sight || len(found) != clues || len(woken) != wakeups {
				t.Fatalf("sight %d of %d clues, after %d wake-ups", got, len(found), len(woken))
			}
		}
		expect(0, cause.Pending, 0, 0)
		go func() { _ = w.Start(t.Context()) }()
		expect(time.Second, cause.Seen, 1, 1)
		server.Put(warning("unrelated", "theirs"))
		expect(0, cause.Seen, 1, 1)
		server.Put(warning("second", "ours"))
		expect(0, cause.Seen, 2, 2)

		server.Refuse(apierrors.NewServiceUnavailable("down"), "watch", "list")
		server.Delete("first")
		expect(time.Second, cause.Pending, 0, 2)
		server.Refuse(nil, "watch", "list")
		expect(4*time.Second, cause.Seen, 1, 3)

		server.Refuse(informertest.Forbidden(), "watch", "list")
		expect(informer.Grace+time.Second, cause.Hidden, 0, 4)
	})
}
