package live

import (
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer/informertest"
)

func TestIncompleteSnapshotIsRepeatedOnceTheListingsEnd(t *testing.T) {
	const snapshot = time.Second
	for listing, want := range map[time.Duration]time.Duration{
		40 * time.Millisecond: 40 * time.Millisecond,
		3 * time.Second:       3 * time.Second,
		// One that hangs must not hold up all else.
		time.Minute: 4 * snapshot,
	} {
		synctest.Test(t, func(t *testing.T) {
			server := informertest.NewServer(informertest.Named("a"))
			server.Slow(listing)
			c := &Cluster{changed: informer.NewSignal(), clock: &serverClock{}}
			s := &Snapshot{cluster: c, Now: time.Now(), taken: time.Now()}
			_, state := c.tables.leases.getOrAdd("", "", c.changed, func() informer.Config[lease] {
				return informer.Config[lease]{Source: server.Source(), Transform: func(runtime.Object) lease { return lease{name: "a"} }}
			}).all()
			_ = s.requireFresh(state)
			time.Sleep(snapshot)
			c.tables.leases.launch(t.Context())
			c.changed.Raise()

			began := time.Now()
			c.Await(t.Context(), s)
			if waited := time.Since(began); waited < want || waited > want+listedEvery {
				t.Errorf("with a listing of %s it waited %s, and not %s", listing, waited, want)
			}
		})
	}
}
