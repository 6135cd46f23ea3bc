// Package controllers holds the reconcilers, and decides when they write.
package controllers

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/lease"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/metrics"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watches"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// groupReconciler keeps the status of each ResourceGroup true. It reads from
// informers only, and never waits for one.
type groupReconciler struct {
	groups   *groups.Cache
	client   *groups.Client
	members  *resourcemap.Map
	watches  *watches.Watches
	lease    *lease.Lease
	tenancy  tenancy
	tracker  *tracker
	metrics  *metrics.Metrics
	recorder *groups.Recorder
}

// Reconcile observes a group's members, rolls them up, and writes the result if
// it differs and may be written now. An event uses up the pending requeue, so
// every pass returns the next time that it needs.
func (r *groupReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, now := request.NamespacedName, time.Now()
	group, _ := r.groups.Get(key)
	if group == nil || !group.Ours || !r.lease.Held() {
		r.release(key)
		return reconcile.Result{}, nil
	}
	state := r.tracker.of(group)
	if state.awaitsEcho(group) {
		return reconcile.Result{}, nil // The echo is an event.
	}

	seen := r.observe(group, now)
	held := state.pacer.yielded
	status, next := state.plan(group, seen, now)
	if state.pacer.yielded && !held {
		r.metrics.Held.Inc()
	}
	r.measure(group, state, seen.syncing && status == nil)
	if status == nil {
		return requeue(now, state.pacer.priority(now), next, seen.deadline), nil
	}
	switch retry, err := r.write(ctx, group, state, *status); {
	case err != nil:
		return reconcile.Result{Priority: new(priorityBusy)}, err
	case retry:
		return requeue(now, priorityBusy, state.pacer.earliest()), nil
	default:
		return requeue(now, priorityTimer, seen.deadline), nil
	}
}

// write stores a status. It asks for a retry after the failures that are routine.
func (r *groupReconciler) write(ctx context.Context, group *groups.Record, state *groupState, status v1alpha1.ResourceGroupStatus) (retry bool, err error) {
	version, err := r.client.WriteStatus(ctx, group.ResourceGroup, status)
	now := time.Now()
	switch {
	case err == nil:
		r.metrics.Wrote(metrics.Success)
		if !state.wokenAt.IsZero() {
			r.metrics.Latency.Observe(now.Sub(state.wokenAt).Seconds())
		}
		state.written(group, version, status, now)
		r.announce(group, state, &status)
		ctrllog.FromContext(ctx).V(1).Info("Wrote the status")
		return false, nil
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, context.Canceled):
		// The cache is behind, and the event that brings it up to date is on its way.
		r.metrics.Wrote(metrics.Conflict)
		state.pacer.failed(now)
		return true, nil
	case groups.IsTooLarge(err):
		r.metrics.Wrote(metrics.TooLarge)
		state.tooLarge(group, status, now)
		ctrllog.FromContext(ctx).Info("The server refused the status for its size; cutting it down", "limit", state.sizeLimit)
		return true, nil
	default:
		r.metrics.Wrote(metrics.Error)
		state.pacer.failed(now)
		return false, err
	}
}

// measure publishes a group's metrics. Like its status, they do not show a first listing.
func (r *groupReconciler) measure(group *groups.Record, state *groupState, syncing bool) {
	if key := client.ObjectKeyFromObject(group); group.Disabled() {
		r.metrics.Forget(key)
	} else if !syncing {
		r.metrics.Set(key, state.measures)
	}
}

// release forgets a group that is gone, or that this replica does not keep.
func (r *groupReconciler) release(key types.NamespacedName) {
	r.releaseMembers(key)
	r.tracker.forget(key)
	r.metrics.Forget(key)
}

// requeue asks for a pass at the first of the times that are set, if any is.
func requeue(now time.Time, priority int, times ...time.Time) reconcile.Result {
	times = slices.DeleteFunc(times, time.Time.IsZero)
	if len(times) == 0 {
		return reconcile.Result{}
	}
	first := slices.MinFunc(times, time.Time.Compare)
	return reconcile.Result{RequeueAfter: max(first.Sub(now), time.Millisecond), Priority: &priority}
}
