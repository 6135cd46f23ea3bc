package report

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// Transition is a period that a group has spent in one state. `history` prints an array of them, oldest first.
type Transition struct {
	Time metav1.Time `json:"time"`
	// Seconds is how long it lasted, or has so far if it is the last.
	Seconds int64           `json:"seconds"`
	Status  v1alpha1.Status `json:"status"`
	Warning bool            `json:"warning"`
	Reason  string          `json:"reason"`
	Message string          `json:"message"`
	// Revision is the group's, if it has one.
	Revision string `json:"revision,omitempty"`
	// UntilDeleted marks the last state of a group that is gone. Nothing records when that was, so Seconds is 0.
	UntilDeleted bool `json:"untilDeleted,omitempty"`
}

// History turns a group's Events, oldest first, into transitions. The group may be nil. Its status adds the current
// state if the Event for that has expired, or is still to come.
func History(events []corev1.Event, group *v1alpha1.ResourceGroup, now time.Time) (history []Transition) {
	add := func(at time.Time, warning bool, reason, message, revision string) {
		if n := len(history); n > 0 {
			at = instant.Latest(at, history[n-1].Time.Time)
			history[n-1].Seconds = int64(at.Sub(history[n-1].Time.Time).Seconds())
		}
		history = append(history, Transition{metav1.NewTime(at), max(int64(now.Sub(at).Seconds()), 0), statusFor(reason), warning, line(reason), line(message), line(revision), false})
	}
	for _, e := range events {
		add(e.EventTime.Time, e.Type == corev1.EventTypeWarning, e.Reason, e.Message, e.Annotations[v1alpha1.AnnotationRevision])
	}
	if group == nil {
		return history
	}
	ready, stalled := rollup.Ready(&group.Status), rollup.Stalled(&group.Status)
	if ready.Type != "" && (len(history) == 0 || history[len(history)-1].Status != statusFor(ready.Reason)) {
		add(instant.Latest(ready.LastTransitionTime.Time, stalled.LastTransitionTime.Time), stalled.IsTrue(), ready.Reason, ready.Message, group.Spec.Revision())
	}
	return history
}

// EndWithDeletion marks the history of a group that no longer exists.
func EndWithDeletion(history []Transition) {
	last := &history[len(history)-1]
	last.Seconds, last.UntilDeleted = 0, true
}

// Outcome is a state, and how long the group was in progress before it.
type Outcome struct {
	Transition
	After time.Duration
}

// Outcomes folds the steps of each rollout into the state that it has led to. A rollout that had a fault and has not failed keeps a row.
func Outcomes(history []Transition) (outcomes []Outcome) {
	for _, next := range history {
		if len(outcomes) == 0 {
			outcomes = append(outcomes, Outcome{Transition: next})
			continue
		}
		last := &outcomes[len(outcomes)-1]
		isStep := last.Status == v1alpha1.InProgress && last.Revision == next.Revision
		switch {
		case last.Status == next.Status && last.Revision == next.Revision:
			last.Seconds, last.UntilDeleted = last.Seconds+next.Seconds, next.UntilDeleted
			if next.Warning || !last.Warning {
				last.Warning, last.Reason, last.Message = next.Warning, next.Reason, next.Message
			}
		case isStep && (!last.Warning || next.Status == v1alpha1.Failed):
			*last = Outcome{next, time.Duration(last.Seconds) * time.Second}
		default:
			outcomes = append(outcomes, Outcome{Transition: next})
		}
	}
	return outcomes
}

func statusFor(reason string) v1alpha1.Status {
	switch reason {
	case v1alpha1.ReasonAllCurrent:
		return v1alpha1.Current
	case v1alpha1.ReasonComponentFailed, v1alpha1.ReasonSubgroupCycle:
		return v1alpha1.Failed
	case v1alpha1.ReasonComponentUnknown:
		return v1alpha1.Unknown
	default:
		return v1alpha1.InProgress
	}
}
