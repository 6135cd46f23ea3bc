package controllers

import (
	"time"

	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/metrics"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// groupState is what is remembered of a group between passes. All of it can be
// lost: a restart costs at most a held write. The queue hands a group to one
// worker at a time, so it needs no lock.
type groupState struct {
	uid   types.UID
	pacer pacer
	// spent is a resource version that the server has moved on from.
	spent string
	// wrote is the resource version that our last write made.
	wrote string
	// pruned is a status that the server took without changing the group, as it
	// does when the CRD lacks a field. It stands in for the stored one.
	pruned *v1alpha1.ResourceGroupStatus
	// sizeLimit starts at what etcd takes by default, and falls if the server refuses that.
	sizeLimit int
	// cleared is whether a disabled group's status has been seen empty.
	cleared bool

	// measures are of the latest roll-up.
	measures metrics.Group
	// wokenAt is the first member event that the stored status does not show yet.
	wokenAt time.Time
	events  *rate.Limiter
}

func newGroupState(uid types.UID) *groupState {
	return &groupState{uid: uid, pacer: newPacer(), sizeLimit: rollup.MaxSize, events: rate.NewLimiter(rate.Every(eventEvery), eventBurst)}
}

// awaitsEcho reports whether the cache has yet to see our own last write.
func (s *groupState) awaitsEcho(group *groups.Record) bool {
	return group.ResourceVersion == s.spent
}

// plan returns the status to write now. If there is none, it returns when to
// look again, or zero if the stored status is right.
func (s *groupState) plan(group *groups.Record, seen observation, now time.Time) (*v1alpha1.ResourceGroupStatus, time.Time) {
	s.pacer.notice(group, seen, s.wrote, now)
	if at := s.pacer.earliest(); now.Before(at) {
		return nil, at
	}
	stored := s.stored(group)
	status := s.desired(group, stored, seen, now)
	at := s.pacer.due(stored, &status, now)
	if at.IsZero() {
		s.wokenAt = time.Time{}
	}
	if at.IsZero() || now.Before(at) {
		return nil, at
	}
	return &status, now
}

func (s *groupState) stored(group *groups.Record) *v1alpha1.ResourceGroupStatus {
	if s.pruned != nil && group.ResourceVersion == s.wrote {
		return s.pruned
	}
	return &group.Status
}

// desired is the status that a group should have.
func (s *groupState) desired(group *groups.Record, stored *v1alpha1.ResourceGroupStatus, seen observation, now time.Time) v1alpha1.ResourceGroupStatus {
	if group.Disabled() {
		s.cleared = s.cleared || rollup.Diff(stored, &v1alpha1.ResourceGroupStatus{}) == rollup.Unchanged
		if s.cleared {
			return *stored
		}
		return v1alpha1.ResourceGroupStatus{}
	}
	s.cleared = false
	current := *group.ResourceGroup
	current.Status = *stored
	report := rollup.Compute(&current, seen.members, now)
	status, size := rollup.Fit(report.Status, *stored, s.sizeLimit-group.BaseSize, now)
	s.measures = metrics.Group{
		Ready:   readiness(&status) == metav1.ConditionTrue,
		Stalled: v1alpha1.FindCondition(status.Conditions, v1alpha1.ConditionStalled).IsTrue(),
		Members: report.Counts,
		Bytes:   group.BaseSize + size,
	}
	return status
}

func (s *groupState) written(group *groups.Record, version string, status v1alpha1.ResourceGroupStatus, now time.Time) {
	s.wrote, s.spent, s.pruned = version, group.ResourceVersion, nil
	if version == group.ResourceVersion {
		s.spent, s.pruned = "", &status
	}
	s.cleared, s.wokenAt = group.Disabled(), time.Time{}
	s.pacer.wrote(now)
}

func (s *groupState) tooLarge(group *groups.Record, status v1alpha1.ResourceGroupStatus, now time.Time) {
	s.sizeLimit = group.BaseSize + rollup.Size(status)/2
	s.pacer.failed(now)
}
