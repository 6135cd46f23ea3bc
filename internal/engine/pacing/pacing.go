// Package pacing decides when a group's status may be written. docs/architecture.md explains the rules.
package pacing

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

const (
	// MinSpacing is the least time between two writes to a group. It grows by MinSpacing for every membersPerSpacing members.
	MinSpacing        = time.Second
	membersPerSpacing = 2500
	// messageDelay is added to the spacing when only messages have changed.
	messageDelay = 4 * time.Second
	// syncHold bounds the wait for a listing, and notReadyHold bounds it while the group says Ready and is known not to be.
	syncHold     = 30 * time.Second
	notReadyHold = 2 * time.Second
	// revisionHold is how long the members of one apply may be seen after their group.
	revisionHold = time.Second
	// maxHold bounds every hold, since an interrupted applier never finishes.
	maxHold = time.Minute
)

// Failed writes are retried after FirstBackoff, doubling to LastBackoff.
const (
	FirstBackoff = 250 * time.Millisecond
	LastBackoff  = 5 * time.Second
)

// State is what one decision passes on to the next. A new group's is the zero value.
type State struct {
	applier applier

	// specSeenAt is when this generation of the group was first seen.
	generation int64
	specSeenAt time.Time

	lastWrite      time.Time
	hasJustWritten bool
	// retryAt and backoff follow failed writes.
	retryAt time.Time
	backoff time.Duration
	// syncingSince is when a verdict began to wait for a listing, or zero.
	syncingSince time.Time
	// wantedSince is when the stored status was first found to be wrong, or zero.
	wantedSince time.Time
}

// Input is what one pass has seen.
type Input struct {
	// Group has the stored status.
	Group *v1alpha1.ResourceGroup
	// OwnVersion is the resource version that our last write made.
	OwnVersion  string
	Observation observe.Observation
	// Desired computes the up-to-date status. It is costly, and is not called if no write could follow.
	Desired func() *v1alpha1.ResourceGroupStatus
	// Jitter is a random number from 0 up to 1.
	Jitter float64
}

// Reason is the reason for a decision.
type Reason string

// The reasons.
const (
	Unchanged    Reason = "the stored status is right"
	Due          Reason = "the write is due"
	Spacing      Reason = "the last write was too recent"
	Backoff      Reason = "the last write failed"
	OnlyMessages Reason = "only messages have changed"
	Applier      Reason = "an applier may be at work"
	NewRevision  Reason = "the rest of a new revision may still be on its way"
	Listing      Reason = "a listing has not finished"
)

// Decision is to write now, or to decide again at a time, or neither.
type Decision struct {
	// Write is the status to write now, or nil.
	Write *v1alpha1.ResourceGroupStatus
	// Until is zero unless a write is held.
	Until  time.Time
	Reason Reason
}

// orLater returns the hold that lasts longer.
func (d Decision) orLater(until time.Time, why Reason) Decision {
	if until.After(d.Until) {
		return Decision{Until: until, Reason: why}
	}
	return d
}

// Decide decides whether to write after a pass. The caller reports the result of a write with Wrote or Failed.
func Decide(s State, in Input, now time.Time) (State, Decision) {
	s.applier = s.applier.observe(in, now)
	if s.generation != in.Group.Generation {
		s.generation, s.specSeenAt = in.Group.Generation, now
	}
	if !in.Observation.Syncing {
		s.syncingSince = time.Time{}
	} else if s.syncingSince.IsZero() {
		s.syncingSince = now
	}

	spacing := MinSpacing + MinSpacing*time.Duration(len(in.Observation.Members))/membersPerSpacing
	hold := Decision{Until: now}.orLater(s.retryAt, Backoff)
	// Right after an apply is the safest time to write: the next may start soon.
	if !s.applier.finished {
		hold = hold.orLater(s.lastWrite.Add(spacing), Spacing)
	}
	// The first pass after a write is mostly its echo. To find that nothing has changed saves another pass when the hold ends.
	mayBeEcho := s.hasJustWritten
	s.hasJustWritten = false
	if hold.Until.After(now) && !mayBeEcho {
		return s, hold
	}

	// During a listing only a stored Ready can make a write urgent, so no other status is worth a roll-up.
	stored, wantedSince := &in.Group.Status, cmp.Or(s.wantedSince, now)
	listingEnds := instant.Earliest(s.syncingSince.Add(syncHold), wantedSince.Add(maxHold))
	if in.Observation.Syncing && !rollup.Ready(stored).IsTrue() && listingEnds.After(now) {
		s.wantedSince = wantedSince
		return s, Decision{Until: listingEnds, Reason: Listing}
	}

	desired := in.Desired()
	change := rollup.Diff(stored, desired)
	if change == rollup.Unchanged {
		s.wantedSince, s.backoff = time.Time{}, 0
		return s, Decision{Reason: Unchanged}
	}
	s.wantedSince = wantedSince
	hold = hold.orLater(s.applier.safeAt(s.wantedSince), Applier)
	if change == rollup.MessagesChanged {
		hold = hold.orLater(s.lastWrite.Add(spacing+messageDelay), OnlyMessages)
	}
	// A tool that waits for the group must not get the old members' verdict under the new generation.
	_, generated := in.Group.Labels[v1alpha1.LabelSource]
	if !generated && in.Group.Spec.Revision() != "" && stored.ObservedGeneration != in.Group.Generation {
		hold = hold.orLater(s.specSeenAt.Add(revisionHold), NewRevision)
	}
	if in.Observation.Syncing {
		hold = hold.orLater(s.syncingSince.Add(listingHold(stored, desired)), Listing)
	}
	if limit := s.wantedSince.Add(maxHold); hold.Until.After(limit) {
		hold.Until = limit
	}
	if hold.Until.After(now) {
		return s, hold
	}
	return s, Decision{Write: desired, Reason: Due}
}

func listingHold(stored, desired *v1alpha1.ResourceGroupStatus) time.Duration {
	if rollup.Ready(stored).IsTrue() && rollup.Ready(desired).Status == metav1.ConditionFalse {
		return notReadyHold
	}
	return syncHold
}

// Wrote is the state after a write that succeeded.
func (s State) Wrote(now time.Time) State {
	s.lastWrite, s.wantedSince, s.retryAt, s.backoff = now, time.Time{}, time.Time{}, 0
	s.applier.finished, s.hasJustWritten = false, true
	return s
}

// Failed is the state after a write that failed, and when to try again. The
// queue's own back-off would not do: any event cuts it short.
func (s State) Failed(now time.Time) (State, Decision) {
	s.backoff = min(max(2*s.backoff, FirstBackoff), LastBackoff)
	s.retryAt = now.Add(s.backoff)
	return s, Decision{Until: s.retryAt, Reason: Backoff}
}
