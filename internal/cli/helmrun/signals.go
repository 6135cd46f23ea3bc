package helmrun

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
)

// signals keeps the program alive through any signal that it can catch, since an undo may be under way.
type signals struct {
	received chan os.Signal
	// underNohup is whether the program was started with SIGHUP ignored.
	underNohup bool
}

// listen returns a context that the first SIGINT, SIGTERM or SIGHUP ends.
func (s *signals) listen(parent context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	s.received, s.underNohup = make(chan os.Signal, 1), signal.Ignored(syscall.SIGHUP)
	signal.Notify(s.received, os.Interrupt, syscall.SIGTERM)
	s.catchHangup()
	// A write to a pipe that has gone is then only an error.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case received := <-s.received:
			cancel(exit.Interruption{Signal: received.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	if os.Getenv("HELM_PLUGIN_NAME") != "" {
		go whenParentEnds(ctx, func() { cancel(exit.Interruption{Signal: syscall.SIGTERM}) })
	}
	return ctx, func() { cancel(nil) }
}

func (s *signals) catchHangup() {
	if !s.underNohup {
		signal.Notify(s.received, syscall.SIGHUP)
	}
}

// ignoreHangup makes the processes that are started before restore is called ignore SIGHUP, of which Helm would die at once.
func (s *signals) ignoreHangup() (restore func()) {
	signal.Ignore(syscall.SIGHUP)
	return s.catchHangup
}

// untilNextSignal returns a context that only a signal from now on ends.
func untilNextSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.WithoutCancel(ctx), os.Interrupt, syscall.SIGTERM)
}

// whenParentEnds is for `helm rg`. The Helm that has started the plugin passes no signal on to it, but just dies.
func whenParentEnds(ctx context.Context, then func()) {
	parent := os.Getppid()
	hasEnded := func(context.Context) (bool, error) { return os.Getppid() != parent, nil }
	if wait.PollUntilContextCancel(ctx, 100*time.Millisecond, false, hasEnded) == nil {
		then()
	}
}
