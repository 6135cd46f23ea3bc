package watches

import (
	"context"
	"sync"
)

// lifetime is the running part of a watch. Watches.mu guards it.
type lifetime struct {
	cancel context.CancelFunc
	unused bool
}

// restart stops what was running, and runs run in its place.
func (l *lifetime) restart(ctx context.Context, running *sync.WaitGroup, run func(context.Context)) {
	l.stop()
	ctx, l.cancel = context.WithCancel(ctx)
	running.Go(func() { run(ctx) })
}

func (l *lifetime) stop() {
	if l.cancel != nil {
		l.cancel()
	}
}

// retire stops the watch, and says so, when it is unused for the second time in a row.
func (l *lifetime) retire(used bool) bool {
	expired := l.unused && !used
	l.unused = !used
	if expired {
		l.stop()
	}
	return expired
}
