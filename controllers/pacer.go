package controllers

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

const (
	// minSpacing is the least time between two writes to a group. It grows by as
	// much again with each membersPerSpacing members.
	minSpacing        = time.Second
	membersPerSpacing = 2500
	// messageDelay is added to the spacing when only messages have changed.
	messageDelay = 4 * time.Second
	// syncHold bounds the wait for a kind's first listing, and badNewsHold
	// bounds it while the group says Ready and is known not to be.
	syncHold    = 30 * time.Second
	badNewsHold = 2 * time.Second
	// Failed writes are retried after firstBackoff, doubling to lastBackoff.
	firstBackoff = 250 * time.Millisecond
	lastBackoff  = 5 * time.Second
)

// pacer decides when a group's status may be written. It reads no clock.
type pacer struct {
	applier applierGuard

	spacing   time.Duration
	lastWrite time.Time
	// retryAt and backoff follow failed writes.
	retryAt time.Time
	backoff time.Duration
	// syncingSince is when a member's kind began its first listing, or zero.
	syncingSince time.Time
	// heldSince is when the stored status was first found wanting, or zero.
	heldSince time.Time
	// yielded is whether the write that is wanted has waited for an applier.
	yielded bool
}

func newPacer() pacer {
	return pacer{applier: applierGuard{quiet: drawQuiet()}}
}

// notice takes in a pass's observation. wrote is the version of our last write.
func (p *pacer) notice(group *groups.Record, seen observation, wrote string, now time.Time) {
	p.spacing = minSpacing + minSpacing*time.Duration(len(seen.members))/membersPerSpacing
	p.applier.notice(group, seen, wrote, now)
	if !seen.syncing {
		p.syncingSince = time.Time{}
	} else if p.syncingSince.IsZero() {
		p.syncingSince = now
	}
}

// earliest is the time before which nothing is written, whatever has changed.
// Until then a pass need not even roll up.
func (p *pacer) earliest() time.Time {
	if p.applier.finished {
		// Right after an apply is the safest time: the next may start soon.
		return p.retryAt
	}
	return latest(p.retryAt, p.lastWrite.Add(p.spacing))
}

// priority ranks the group's next timed pass.
func (p *pacer) priority(now time.Time) int {
	if now.Before(p.earliest()) {
		return priorityBusy
	}
	return priorityTimer
}

// due returns when to write status in place of stored, or zero if they are the same.
func (p *pacer) due(stored, status *v1alpha1.ResourceGroupStatus, now time.Time) time.Time {
	change := rollup.Diff(stored, status)
	if change == rollup.Unchanged {
		p.heldSince, p.yielded, p.backoff = time.Time{}, false, 0
		return time.Time{}
	}
	if p.heldSince.IsZero() {
		p.heldSince = now
	}
	at := latest(now, p.applier.safeAt(p.heldSince))
	p.yielded = p.yielded || at.After(now)
	if change == rollup.MessagesChanged {
		at = latest(at, p.lastWrite.Add(p.spacing+messageDelay))
	}
	if !p.syncingSince.IsZero() {
		at = latest(at, p.syncedAt(stored, status))
	}
	if limit := p.heldSince.Add(maxHold); at.After(limit) {
		return limit
	}
	return at
}

// syncedAt is when to stop waiting for a first listing.
func (p *pacer) syncedAt(stored, status *v1alpha1.ResourceGroupStatus) time.Time {
	if readiness(stored) == metav1.ConditionTrue && readiness(status) == metav1.ConditionFalse {
		return p.syncingSince.Add(badNewsHold)
	}
	return p.syncingSince.Add(syncHold)
}

func (p *pacer) wrote(now time.Time) {
	p.lastWrite, p.heldSince, p.retryAt, p.backoff = now, time.Time{}, time.Time{}, 0
	p.yielded, p.applier.finished = false, false
}

// failed backs off. The queue's own back-off would not do: any event cuts it short.
func (p *pacer) failed(now time.Time) {
	p.backoff = min(max(2*p.backoff, firstBackoff), lastBackoff)
	p.retryAt = now.Add(p.backoff)
}

func readiness(status *v1alpha1.ResourceGroupStatus) metav1.ConditionStatus {
	return v1alpha1.FindCondition(status.Conditions, v1alpha1.ConditionReady).Status
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
