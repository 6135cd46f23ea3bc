package controllers

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/pacing"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// announce sends the Event, if any, that a status calls for once it is stored, and returns when to ask again.
func (r *groupReconciler) announce(group *groups.Record, state *groupState, stored *v1alpha1.ResourceGroupStatus) time.Time {
	news := pacing.NewsOf(stored, state.measures.Cause)
	if state.announcer == nil {
		// What was stored before has had its Event, from us or from another replica.
		state.announcer = new(pacing.Told(pacing.NewsOf(&group.Status, news.Cause)))
	}
	if group.Disabled() {
		state.announcer = nil
		return time.Time{}
	}
	var decision pacing.Announcement
	*state.announcer, decision = state.announcer.Announce(news, r.clock())
	if !decision.At.IsZero() {
		severity, ready := corev1.EventTypeNormal, rollup.Ready(stored)
		if decision.Warning {
			severity = corev1.EventTypeWarning
		}
		// Ready's message is well within the 1 kB that a note may have.
		r.recorder.Record(group.ResourceGroup, decision.At, severity, ready.Reason, ready.Message)
	}
	return decision.Until
}
