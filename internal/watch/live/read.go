package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
)

const (
	// retryEvery is how often to take a new snapshot while something cannot be read.
	retryEvery = time.Second
	// listedEvery is the longest time between checks of whether the listings have ended.
	listedEvery = 20 * time.Millisecond
	// maxSilence is how long Read waits without a byte from the server.
	maxSilence = 15 * time.Second
)

// Read calls read with new snapshots until everything that it requests has been read or has failed, and returns the
// last snapshot. Read has no time limit as long as the server keeps responding.
func (c *Cluster) Read(ctx context.Context, read func(*Snapshot)) *Snapshot {
	began := time.Now()
	for {
		s := c.takeSnapshot(read)
		began = began.Add(time.Since(s.taken)) // Our own work is no wait for the server.
		c.launch()
		switch {
		case s.pending.kinds:
			if err := c.discover(ctx); err != nil {
				s.recordErr(err)
				return s
			}
		case !s.pending.objects:
			c.remember(s)
			return s
		case min(c.clock.silence(), time.Since(began)) > maxSilence:
			s.recordErr(errors.New("the API server does not answer"))
			return s
		case !c.Await(ctx, s):
			s.recordErr(context.Cause(ctx))
			return s
		}
	}
}

func (c *Cluster) takeSnapshot(read func(*Snapshot)) *Snapshot {
	s := &Snapshot{cluster: c, Now: c.clock.now(), taken: time.Now(), judged: map[identity.GKNN]*Group{}}
	s.gate = c.memory.gate.Look(s.Source, s.Now)
	for _, set := range c.tables.all() {
		set.markUnread()
	}
	c.reading.Lock()
	read(s)
	c.reading.Unlock()
	return s
}

// remember keeps the statuses of a complete snapshot, as the operator does by storing them.
func (c *Cluster) remember(s *Snapshot) {
	if s.Complete() && len(s.judged) > 0 {
		c.memory.statuses = map[identity.GKNN]*v1alpha1.ResourceGroupStatus{}
		for key, group := range s.judged {
			c.memory.statuses[key] = &group.Status
		}
	}
}

// Await returns when a snapshot may be out of date, and reports whether ctx is still active.
func (c *Cluster) Await(ctx context.Context, s *Snapshot) bool {
	if s.TransientErr != nil || s.pending.objects {
		s.RecheckAt(s.Now.Add(retryEvery))
	}
	var due <-chan time.Time
	if !s.deadline.IsZero() {
		due = time.After(s.deadline.Sub(c.clock.now()))
	}
	pause := 4 * time.Since(s.taken)
	if s.pending.objects {
		// A snapshot during which a listing ends looks up only some of what the next will, and the rest must be listed again.
		haveListed := func(context.Context) (bool, error) { return !c.isListing(s), nil }
		_ = wait.PollUntilContextTimeout(ctx, min(pause/16, listedEvery), pause, true, haveListed)
	} else {
		// However often members change, spend at most a fifth of the time on snapshots.
		time.Sleep(min(pause, retryEvery/4))
	}
	select {
	case <-c.changed:
	case <-due:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// isListing reports whether something that a snapshot has asked for is still being listed.
func (c *Cluster) isListing(s *Snapshot) bool {
	return slices.ContainsFunc(c.tables.all(), tableSet.isListing) || slices.ContainsFunc(s.pending.lookups, func(q query) bool {
		_, _, state := c.related.Find(q.feed, q.namespace, q.key)
		return state.IsListing()
	})
}
