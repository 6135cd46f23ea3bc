package live

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer/informertest"
)

func tableOf(server *informertest.Server) *table[*metav1.ObjectMeta] {
	return new(tables[string, *metav1.ObjectMeta]).getOrAdd("", "", informer.NewSignal(), func() informer.Config[*metav1.ObjectMeta] {
		return informer.Config[*metav1.ObjectMeta]{Source: server.Source(), Transform: informer.IdentityOnly}
	})
}

// read asks for names as Cluster.Read would, and describes what comes of each.
func read(t *testing.T, objects *table[*metav1.ObjectMeta], names ...string) string {
	var answers []string
	for range 4 {
		answers = nil
		for _, name := range names {
			_, found, state := objects.get(name)
			answers = append(answers, fmt.Sprint(state.Phase, ":", found))
		}
		objects.launch(t.Context())
		informertest.After(time.Second)
	}
	return strings.Join(answers, " ")
}

func TestFewObjectsAreWatchedByNameAndManyTogether(t *testing.T) {
	for names, wantWatches := range map[string]int{"a b": 2, "a b c d e": 1} {
		synctest.Test(t, func(t *testing.T) {
			server := informertest.NewServer(informertest.Named("a"))
			if got := read(t, tableOf(server), strings.Fields(names)...); !strings.HasPrefix(got, "ready:true ready:false") || server.Count("watch") != wantWatches {
				t.Errorf("%s: %s, with %d watches", names, got, server.Count("watch"))
			}
		})
	}
}

func TestTableMakesDoWithTheRightsThatThereAre(t *testing.T) {
	for forbidden, want := range map[string]string{
		"watch":            "ready:true ready:true ready:false",
		"watch,list":       "ready:true ready:true ready:false",
		"watch,list,get b": "ready:true failing:false ready:false",
	} {
		synctest.Test(t, func(t *testing.T) {
			server := informertest.NewServer(informertest.Named("a"), informertest.Named("b"))
			server.Refuse(informertest.Forbidden(), strings.Split(forbidden, ",")...)
			objects := tableOf(server)
			if got := read(t, objects, "a", "b", "c"); got != want {
				t.Errorf("without %s: %s", forbidden, got)
			}
			server.Put(informertest.Named("c"))
			if got := read(t, objects, "c"); got != "ready:true" {
				t.Errorf("without %s, after a change: %s", forbidden, got)
			}
		})
	}
}

func TestGetThatFailsIsRepeatedAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := informertest.NewServer(informertest.Named("a"), informertest.Named("b"))
		server.Refuse(apierrors.NewTooManyRequests("later", 1), "get b")
		time.AfterFunc(50*time.Millisecond, func() { server.Refuse(nil, "get b") })
		_, err := server.Source().GetEach([]string{"a", "b"}, &sync.Map{}).List(t.Context(), metav1.ListOptions{})
		if a, b := server.Count("get a"), server.Count("get b"); err != nil || a != 1 || b != 2 {
			t.Errorf("%v, after %d and %d requests", err, a, b)
		}
	})
}
