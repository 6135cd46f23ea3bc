package report

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
)

// Transition is a period that a group has spent in one state.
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
}

// History turns a group's Events, oldest first, into transitions. The group may be nil. Its status adds the current
// state if the Event for that has expired, or is still to come.
func History(events []corev1.Event, group *v1alpha1.ResourceGroup, now time.Time) (history []Transition) {
	add := func(at time.Time, warning bool, reason, message, revision string) {
		if n := len(history); n > 0 {
			at = instant.Latest(at, history[n-1].Time.Time)
			history[n-1].Seconds = int64(at.Sub(history[n-1].Time.Time).Seconds())
		}
		history = append(history, Transition{metav1.NewTime(at), max(int64(now.Sub(at).Seconds()), 0), statusFor(reason), warning, line(reason), line(message), line(revision)})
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
