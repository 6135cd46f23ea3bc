package informer

import (
	"context"
	"sync"
	"time"
)

// sweepEvery is the interval between checks for unused watches. A watch that is unused twice in a row is stopped.
const sweepEvery = 5 * time.Second

// Runner is a watch that runs until its context ends.
type Runner interface{ Run(context.Context) }

// Pool runs a watch for each key that is asked for, for as long as it is used.
type Pool[K comparable, W Runner] struct {
	create func(K) W
	used   func(K, W) bool
	added  Signal

	mu      sync.RWMutex // guards watches, and the stop and unused of each watch
	watches map[K]*pooled[W]
}

type pooled[W Runner] struct {
	watch  W
	stop   context.CancelFunc
	unused bool
}

// NewPool returns a Pool that runs nothing until it is started.
func NewPool[K comparable, W Runner](create func(K) W, used func(K, W) bool) *Pool[K, W] {
	return &Pool[K, W]{create: create, used: used, added: NewSignal(), watches: map[K]*pooled[W]{}}
}

// Get returns a key's watch without waiting for it. The key must count as used already, or the next sweeps may stop the watch.
func (p *Pool[K, W]) Get(key K) W {
	p.mu.RLock()
	found := p.watches[key]
	p.mu.RUnlock()
	if found != nil {
		return found.watch
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.watches[key] == nil {
		p.watches[key] = &pooled[W]{watch: p.create(key)}
		p.added.Raise()
	}
	return p.watches[key].watch
}

// All returns the watches, in no order.
func (p *Pool[K, W]) All() []W {
	p.mu.RLock()
	defer p.mu.RUnlock()
	all := make([]W, 0, len(p.watches))
	for _, each := range p.watches {
		all = append(all, each.watch)
	}
	return all
}

// Start runs the watches until ctx ends.
func (p *Pool[K, W]) Start(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	sweep := time.NewTicker(sweepEvery)
	defer sweep.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-p.added:
			p.launch(ctx, &running)
		case <-sweep.C:
			p.sweep()
		}
	}
}

func (p *Pool[K, W]) launch(ctx context.Context, running *sync.WaitGroup) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, each := range p.watches {
		if each.stop == nil {
			own, stop := context.WithCancel(ctx)
			each.stop = stop
			running.Go(func() { each.watch.Run(own) })
		}
	}
}

func (p *Pool[K, W]) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, each := range p.watches {
		wasUnused := each.unused
		each.unused = !p.used(key, each.watch)
		if each.unused && wasUnused && each.stop != nil {
			each.stop()
			delete(p.watches, key)
		}
	}
}
