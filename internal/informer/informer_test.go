package informer

import (
	"context"
	"errors"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// server is a source whose objects and failures a test sets.
type server struct {
	mu      sync.Mutex
	names   []string
	err     error
	watcher *watch.RaceFreeFakeWatcher
	events  []string
}

func (s *server) set(err error, names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err, s.names = err, names
	if s.watcher != nil {
		s.watcher.Stop()
	}
}

// list serves one object a page.
func (s *server) list(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	page := &metav1.PartialObjectMetadataList{}
	if i := len(options.Continue); i < len(s.names) {
		page.Items = []metav1.PartialObjectMetadata{{ObjectMeta: metav1.ObjectMeta{Name: s.names[i]}}}
		page.Continue = options.Continue + "."
	}
	return page, s.err
}

func (s *server) watch(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if options.SendInitialEvents != nil {
		return nil, apierrors.NewTooManyRequests("a Reflector would sleep on this", 1)
	}
	s.watcher = watch.NewRaceFreeFake()
	return s.watcher, s.err
}

func (s *server) note(event string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, event)
}

// start returns a function that lets time pass, and checks the phase and the events since.
func (s *server) start(t *testing.T) func(time.Duration, Phase, ...string) {
	i := &Informer[metav1.Object]{}
	go i.Run(t.Context(), Config[metav1.Object]{
		Source:  Source{List: s.list, Watch: s.watch},
		Shrink:  func(obj runtime.Object) metav1.Object { return obj.(metav1.Object) },
		OnState: func() { s.note("state") },
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { s.note("add " + obj.(metav1.Object).GetName()) },
			DeleteFunc: func(obj any) { s.note("delete " + Last[metav1.Object](obj).GetName()) },
		},
	})
	return func(pause time.Duration, phase Phase, events ...string) {
		t.Helper()
		time.Sleep(pause)
		synctest.Wait()
		s.mu.Lock()
		defer s.mu.Unlock()
		if got := i.State().Phase; got != phase || !slices.Equal(s.events, events) {
			t.Fatalf("%s with %q, want %s with %q", got, s.events, phase, events)
		}
		s.events = nil
	}
}

func TestOutageShowsAfterGraceAndHealsQuicklyHoweverLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{names: []string{"a", "b"}}
		after := s.start(t)
		after(time.Minute, Ready, "state")
		s.set(syscall.ECONNREFUSED)
		after(Grace-time.Second, Ready)
		after(time.Second, Failing, "state")
		after(time.Hour, Failing)
		s.set(nil, "b", "c")
		after(4*time.Second, Ready, "delete a", "add c", "state")
	})
}

func TestShortOutageNeverShows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{}
		after := s.start(t)
		after(time.Minute, Ready, "state")
		s.set(apierrors.NewServiceUnavailable("restarting"))
		after(3*time.Second, Ready)
		s.set(nil)
		after(time.Minute, Ready)
	})
}

func TestErrorInsideTheStreamIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{names: []string{"a"}}
		after := s.start(t)
		after(time.Minute, Ready, "state")
		s.names = nil
		s.watcher.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
		after(time.Second, Ready, "delete a")
	})
}

func TestFirstSyncShowsARefusalAtOnceAndAHiccupLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := &server{err: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))}
		refused.start(t)(0, Failing, "state")

		after := (&server{err: apierrors.NewTooManyRequests("later", 1)}).start(t)
		after(Grace-time.Second, Syncing)
		after(time.Second, Failing, "state")
	})
}
