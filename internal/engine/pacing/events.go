package pacing

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

const (
	// A group may have eventBurst Events in a row, and then one each eventEvery.
	eventBurst = 10
	eventEvery = 15 * time.Second
	// minCauseAge is how long a cause must last to get an Event. A healthy rollout passes through many.
	minCauseAge = 30 * time.Second
)

// EventSummary is what a group's Events are about.
type EventSummary struct {
	Ready   metav1.ConditionStatus
	Stalled bool
	// Cause is the reason of the member that is most to blame.
	Cause string
	// Revision is the group's, if it has one.
	Revision string
	// Reason and Message are Ready's. A change to only these gets no Event.
	Reason, Message string
}

// SummaryOf summarizes a status. The cause is not stored in it, so it comes from the roll-up.
func SummaryOf(status *v1alpha1.ResourceGroupStatus, cause, revision string) EventSummary {
	ready := rollup.Ready(status)
	return EventSummary{
		Ready: ready.Status, Reason: ready.Reason, Message: ready.Message,
		Stalled: rollup.Stalled(status).IsTrue(), Cause: cause, Revision: revision,
	}
}

func (s EventSummary) sameState(other EventSummary) bool {
	return s.Ready == other.Ready && s.Stalled == other.Stalled && s.Revision == other.Revision
}

// EventLimiter decides when a group gets an Event.
type EventLimiter struct {
	// sent is what the last Event said, and warned whether it was a Warning.
	sent   EventSummary
	warned bool
	// current has held since currentSince, and its Ready and Stalled values since stateSince.
	current                  EventSummary
	currentSince, stateSince time.Time
	// fault is the last fault of the current state, which began at faultSince. It is zero once it has had an Event.
	fault      EventSummary
	faultSince time.Time
	// bucketFullAt is when the token bucket will be full again.
	bucketFullAt time.Time
}

// EventDecision is to send an Event now, or to ask again at a time, or neither.
type EventDecision struct {
	// At is the time of the Event to send, or zero. A change of state that had to wait keeps its own time.
	At      time.Time
	About   EventSummary
	Warning bool
	Until   time.Time
}

// NewEventLimiter returns a limiter that treats summary as already sent, as after a restart.
func NewEventLimiter(summary EventSummary) EventLimiter {
	return EventLimiter{sent: summary, warned: true, current: summary}
}

// Next decides whether a stored status gets an Event, and returns the limiter's new state.
func (l EventLimiter) Next(summary EventSummary, now time.Time) (EventLimiter, EventDecision) {
	isNewState, isFault := !summary.sameState(l.current), check.IsFault(summary.Cause)
	if isNewState {
		fault := l.fault
		healed := summary.Ready == metav1.ConditionTrue && summary.Revision == l.current.Revision
		l.fault = EventSummary{}
		// A short fault is not worth an Event if it heals. But it may be why a tool has given up, or has rolled back.
		isReplaced := fault.Cause != "" && fault.Cause != summary.Cause
		if isReplaced && !healed && !l.nextToken().After(now) {
			return l.send(fault, true, now), EventDecision{At: l.faultSince, About: fault, Warning: true, Until: now}
		}
		l.stateSince = now
	}
	if isNewState || summary.Cause != l.current.Cause {
		l.currentSince = now
		if isFault {
			l.fault, l.faultSince = summary, now
		}
	}
	l.current = summary
	settled := l.currentSince.Add(minCauseAge)
	isLastingFault := isFault && !now.Before(settled)
	warning := summary.Stalled || summary.Ready == metav1.ConditionUnknown || isLastingFault
	due, at := now, l.stateSince
	switch {
	case !summary.sameState(l.sent):
	case summary.Cause != l.sent.Cause, isFault && !l.warned:
		due, at = settled, now
	default:
		return l, EventDecision{}
	}
	due = instant.Latest(due, l.nextToken())
	if due.After(now) {
		return l, EventDecision{Until: due}
	}
	decision := EventDecision{At: at, About: summary, Warning: warning}
	if isFault && !warning {
		decision.Until = settled
	}
	return l.send(summary, warning, now), decision
}

func (l EventLimiter) nextToken() time.Time {
	return l.bucketFullAt.Add(-(eventBurst - 1) * eventEvery)
}

func (l EventLimiter) send(summary EventSummary, warning bool, now time.Time) EventLimiter {
	l.sent, l.warned, l.bucketFullAt = summary, warning, instant.Latest(l.bucketFullAt, now).Add(eventEvery)
	if summary.Cause == l.fault.Cause {
		l.fault = EventSummary{}
	}
	return l
}
