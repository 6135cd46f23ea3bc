package command

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/exit"
)

// lastReads is how long an interrupted command may still read logs. CI systems kill it a few seconds after they have asked.
const lastReads = 2 * time.Second

// untilSignal returns a context that ends at SIGINT or SIGTERM, and calls giveUp a moment later. A second signal ends the program.
func untilSignal(parent context.Context, giveUp func()) context.Context {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		select {
		case received := <-signals:
			cancel(exit.Interruption{Signal: received.(syscall.Signal)})
			time.AfterFunc(lastReads, giveUp)
		case <-parent.Done():
			cancel(nil)
		}
	}()
	return ctx
}
