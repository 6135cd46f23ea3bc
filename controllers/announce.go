package controllers

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// A group may have eventBurst Events in a row, and then one each eventEvery.
const (
	eventBurst = 10
	eventEvery = time.Minute
)

// announce sends an Event if a write that has succeeded changed Ready or Stalled.
func (r *groupReconciler) announce(group *groups.Record, state *groupState, status *v1alpha1.ResourceGroupStatus) {
	ready, stalled := rollup.Ready(status), rollup.Stalled(status)
	changed := func(c v1alpha1.Condition) bool {
		return c.Status != v1alpha1.FindCondition(group.Status.Conditions, c.Type).Status
	}
	if group.Disabled() || !changed(ready) && !changed(stalled) || !state.events.Allow() {
		return
	}
	severity := corev1.EventTypeNormal
	if stalled.IsTrue() || ready.Status == metav1.ConditionUnknown || !ready.IsTrue() && rollup.Ready(&group.Status).IsTrue() {
		severity = corev1.EventTypeWarning
	}
	// Ready's message is well within the 1 kB that a note may have.
	r.recorder.Record(group.ResourceGroup, severity, ready.Reason, ready.Message)
}
