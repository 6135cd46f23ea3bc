package controllers

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/metrics"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/pacing"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// groupState is what is remembered of a group between passes. All of it can be
// lost: a restart costs at most a held write. The queue hands a group to one
// worker at a time, so it needs no lock.
type groupState struct {
	uid       types.UID
	pacing    pacing.State
	sizeLimit pacing.SizeLimit
	// ownVersion is the resource version that our last write made.
	ownVersion string
	// cleared is whether a disabled group's status has been seen empty.
	cleared bool

	// measures are of the latest roll-up.
	measures metrics.Group
	// wokenAt is the first member event that the stored status does not show yet.
	wokenAt time.Time
	// heldForApplier is whether the write that is wanted has been counted as held.
	heldForApplier bool
	// announcer is nil until this replica has led the group.
	announcer *pacing.Announcer
}

// desired is the status that a group should have.
func (s *groupState) desired(group *groups.Record, seen observe.Observation, now time.Time) *v1alpha1.ResourceGroupStatus {
	if group.Disabled() {
		empty := &v1alpha1.ResourceGroupStatus{}
		s.cleared = s.cleared || rollup.Diff(&group.Status, empty) == rollup.Unchanged
		if s.cleared {
			return &group.Status
		}
		return empty
	}
	s.cleared = false
	limit, _ := s.sizeLimit.At(now)
	report := rollup.Compute(group.ResourceGroup, seen.Members, now, seen.Notes...)
	status, size := rollup.Fit(report.Status, group.Status, limit-group.BaseSize, now)
	s.measures = metrics.Group{
		Ready:    rollup.Ready(&status).IsTrue(),
		Stalled:  rollup.Stalled(&status).IsTrue(),
		Reason:   rollup.Ready(&status).Reason,
		Cause:    report.Cause,
		Since:    instant.Latest(rollup.Ready(&status).LastTransitionTime.Time, rollup.Stalled(&status).LastTransitionTime.Time),
		Warnings: report.Warnings,
		Members:  report.Counts,
		Bytes:    group.BaseSize + size,
	}
	if source, generated := autogroup.SourceOf(group.ResourceGroup); generated {
		s.measures.Source = autogroup.ToolOf(source.Group)
	}
	return &status
}

func (s *groupState) wrote(after *groups.Record, now time.Time) {
	s.ownVersion = after.ResourceVersion
	s.cleared, s.wokenAt, s.heldForApplier = after.Disabled(), time.Time{}, false
	s.pacing = s.pacing.Wrote(now)
}
