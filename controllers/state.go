package controllers

import (
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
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
	// ahead is the group as we last wrote or fetched it, until the cache has caught up.
	ahead *groups.Record
	// ignoredWrite is whether the server took that write without changing the group,
	// as it does when the CRD lacks a field. It then stands in for the stored status.
	ignoredWrite bool
	// cleared is whether a disabled group's status has been seen empty.
	cleared bool

	// measures are of the latest roll-up.
	measures metrics.Group
	// wokenAt is the first member event that the stored status does not show yet.
	wokenAt time.Time
	// heldForApplier is whether the write that is wanted has been counted as held.
	heldForApplier bool
	events         *rate.Limiter
}

func newGroupState(uid types.UID) *groupState {
	return &groupState{uid: uid, events: rate.NewLimiter(rate.Every(eventEvery), eventBurst)}
}

// newest returns the latest that is known of a group. To wait for the cache to
// show our own write would freeze the status whenever the watch on groups is down.
func (s *groupState) newest(cached *groups.Record) *groups.Record {
	if s.ahead != nil {
		order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, s.ahead.ResourceVersion)
		if err == nil && (order < 0 || order == 0 && s.ignoredWrite) {
			return s.ahead
		}
	}
	s.ahead = nil
	return cached
}

// desired is the status that a group should have.
func (s *groupState) desired(group *groups.Record, seen observe.Observation, now time.Time) *v1alpha1.ResourceGroupStatus {
	if group.Disabled() {
		empty := &v1alpha1.ResourceGroupStatus{}
		if s.cleared = s.cleared || rollup.Diff(&group.Status, empty) == rollup.Unchanged; s.cleared {
			return &group.Status
		}
		return empty
	}
	s.cleared = false
	limit, _ := s.sizeLimit.At(now)
	report := rollup.Compute(group.ResourceGroup, seen.Members, now)
	status, size := rollup.Fit(report.Status, group.Status, limit-group.BaseSize, now)
	s.measures = metrics.Group{
		Ready:   rollup.Ready(&status).IsTrue(),
		Stalled: rollup.Stalled(&status).IsTrue(),
		Members: report.Counts,
		Bytes:   group.BaseSize + size,
	}
	return &status
}

func (s *groupState) wrote(before, after *groups.Record, now time.Time) {
	s.ownVersion, s.ahead, s.ignoredWrite = after.ResourceVersion, after, after.ResourceVersion == before.ResourceVersion
	s.cleared, s.wokenAt, s.heldForApplier = after.Disabled(), time.Time{}, false
	s.pacing = s.pacing.Wrote(now)
}
