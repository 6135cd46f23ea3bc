package await

import (
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// stabilityWindow is an unbroken series of snapshots in which everything was done.
type stabilityWindow struct {
	// stableFor is how long it must last.
	stableFor time.Duration

	// first is the snapshot that opened the window, or nil. restarts is the container restart count in the last snapshot.
	first    *live.Snapshot
	restarts int
	// anyRead is whether any read has succeeded, and fromStart whether the window opened with the first one.
	anyRead, fromStart bool
}

// end closes the window. A failed read must call it too, since nothing is known about that time.
func (w *stabilityWindow) end() { w.first = nil }

// extend adds a snapshot, and marks a state that is done but must not pass yet.
func (w *stabilityWindow) extend(s *live.Snapshot, state *State) {
	defer func() { w.anyRead, w.restarts = true, state.Restarts }()
	if !state.Done() {
		w.end()
		return
	}
	if w.first == nil || state.Restarts > w.restarts {
		w.first, w.fromStart = s, !w.anyRead
	}
	if stable := w.first.Now.Add(w.stableFor); s.Now.Before(stable) {
		state.unstable = true
		s.RecheckAt(stable)
	}
	// A tool may have applied and reported between two polls of the members, so wait for a later poll.
	state.Provisional = state.Provisional || !w.fromStart && !s.ReadAfter(w.first)
}
