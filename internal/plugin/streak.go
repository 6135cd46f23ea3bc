package plugin

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
)

// streak is an unbroken run of looks at which all was done.
type streak struct {
	// stableFor is how long it must last.
	stableFor time.Duration

	// first began it, and is nil between streaks. restarts is the count of container restarts at the last look.
	first    *live.Snapshot
	restarts int
	// looked is whether any look has succeeded, and fromStart whether the streak began with that one.
	looked, fromStart bool
}

// end is for a look that has failed. What was not seen cannot be said to have held.
func (k *streak) end() { k.first = nil }

// extend takes in a look, and marks a standing that is done but must not pass yet.
func (k *streak) extend(s *live.Snapshot, now *standing) {
	defer func() { k.looked, k.restarts = true, now.restarts }()
	if !now.done() {
		k.end()
		return
	}
	if k.first == nil || now.restarts > k.restarts {
		k.first, k.fromStart = s, !k.looked
	}
	if stable := k.first.Now.Add(k.stableFor); s.Now.Before(stable) {
		now.unstable = true
		s.Expire(stable)
	}
	// A tool may have applied and reported between two polls of the members.
	now.provisional = now.provisional || !k.fromStart && !s.Postdates(k.first)
}
