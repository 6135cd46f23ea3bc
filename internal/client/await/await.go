// Package await follows a cluster until a goal is reached, and says how the wait has ended.
package await

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/client/report"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// RetryTimeout is how long a failing request is retried, if no other timeout applies.
const RetryTimeout = 10 * time.Second

// State is how far a goal is at one time.
type State struct {
	Reports  []report.Report
	Restarts int
	// Provisional is whether a verdict waits a moment to be confirmed. It is accepted if the wait times out.
	Provisional bool
	// Unreadable is whether some member cannot be judged, and Undecidable whether no operator could judge it either.
	Unreadable, Undecidable bool
	// Unusable is whether some target does not exist, or cannot be read.
	Unusable bool

	// unstable is whether all is ready, but not yet for StableFor.
	unstable bool
}

// Done reports whether every report is.
func (s State) Done() bool {
	return !slices.ContainsFunc(s.Reports, func(r report.Report) bool { return !r.Done })
}

func (s State) failed() bool {
	return slices.ContainsFunc(s.Reports, func(r report.Report) bool { return r.Status == v1alpha1.Failed })
}

// Goal evaluates one snapshot. Its result for a snapshot that is not complete is dropped.
type Goal func(*live.Snapshot) (State, error)

// Wait is one wait in one cluster.
type Wait struct {
	Cluster            *live.Cluster
	Goal               Goal
	Timeout, StableFor time.Duration
	FailFast, Strict   bool
	// Show is called with each state that does not end the wait, and Retrying with each read that has failed.
	Show     func(State)
	Retrying func(error)
}

// errUnreachable marks a wait that ended while the cluster could not be read.
var errUnreachable = errors.New("unable to read from the cluster")

// Until returns the first state that over accepts. If the timeout passes or ctx ends first, it returns the last one that was read.
func (w Wait) Until(ctx context.Context, over func(State) bool) (last State, isOver bool, _ error) {
	waiting, cancel := context.WithTimeout(ctx, w.Timeout)
	defer cancel()
	// Until one read has succeeded, allow at least RetryTimeout, so that a timeout of zero checks once.
	trying, cancel := context.WithTimeout(ctx, max(w.Timeout, RetryTimeout))
	defer cancel()
	var unreachable error
	window := stabilityWindow{stableFor: w.StableFor}
	for reading, pausing := ctx, trying; ; {
		var state State
		var err error
		snapshot := w.Cluster.Read(reading, func(s *live.Snapshot) { state, err = w.Goal(s) })
		switch {
		case reading.Err() != nil: // Ignore a read that the timeout cut short.
		case err != nil && !errors.Is(err, live.ErrNotRead):
			return last, false, err
		case snapshot.TransientErr != nil:
			unreachable = fmt.Errorf("%w: %w", errUnreachable, snapshot.TransientErr)
			window.end()
			w.Retrying(snapshot.TransientErr)
		default:
			window.extend(snapshot, &state)
			if over(state) {
				return state, true, nil
			}
			last, unreachable, reading, pausing = state, nil, waiting, waiting
			w.Show(state)
		}
		if !w.Cluster.Await(pausing, snapshot) {
			return last, false, unreachable
		}
	}
}
