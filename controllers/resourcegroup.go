// Package controllers holds the reconcilers, and wires them to their informers.
package controllers

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/lease"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/metrics"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/pacing"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
)

// groupReconciler keeps the status of each ResourceGroup true. It reads from
// informers only, and never waits for one.
type groupReconciler struct {
	view     *view
	settings observe.Settings
	clock    func() time.Time
	client   *groups.Client
	lease    *lease.Lease
	tracker  *tracker
	metrics  *metrics.Metrics
	recorder *groups.Recorder
	// sources is nil unless groups are generated.
	sources *sourceReconciler
	// queue is set once there is one to fill.
	queue atomic.Pointer[queue]
}

// Reconcile observes a group's members, rolls them up, and writes the result if
// it differs and may be written now. An event uses up the pending requeue, so
// every pass returns the next time that it needs.
func (r *groupReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, now := request.NamespacedName, r.clock()
	group := r.view.groups.Ours(key)
	if group == nil {
		r.release(key)
		return reconcile.Result{}, nil
	}
	inv, judge := r.sources.follow(group.ResourceGroup)
	if !judge {
		return reconcile.Result{}, nil
	}
	settings := r.settings
	settings.Inventory = inv
	state := r.tracker.of(group)

	seen := r.view.observe(group, settings, now)
	decision := r.decide(group, state, seen, now)
	// A standby does all but write, so that it knows what is left to do when it takes over.
	r.tracker.setBehind(key, decision.Write != nil)
	if !r.lease.Held() {
		r.metrics.Forget(key)
		state.announcer = nil
		return requeue(now, priorityTimer, decision.Until, seen.Deadline), nil
	}
	r.measure(group, state, seen.Syncing && decision.Write == nil)
	var err error
	if decision.Write != nil {
		decision, err = r.write(ctx, group, state, *decision.Write)
	} else if decision.Why == pacing.Unchanged {
		decision.Until = r.announce(group, state, &group.Status)
	}
	if err != nil {
		return reconcile.Result{Priority: new(priorityBusy)}, err
	}
	_, limitEnds := state.sizeLimit.At(now)
	return requeue(now, priorityAfter(decision), decision.Until, seen.Deadline, limitEnds), nil
}

func (r *groupReconciler) decide(group *groups.Record, state *groupState, seen observe.Observation, now time.Time) (decision pacing.Decision) {
	state.pacing, decision = pacing.Decide(state.pacing, pacing.Input{
		Group: group.ResourceGroup, OwnVersion: state.ownVersion, Observation: seen, Dice: rand.Float64(),
		Desired: func() *v1alpha1.ResourceGroupStatus { return state.desired(group, seen, now) },
	}, now)
	switch {
	case decision.Why == pacing.Unchanged:
		state.wokenAt, state.heldForApplier = time.Time{}, false
	case decision.Why == pacing.Applier && !state.heldForApplier && r.lease.Held():
		state.heldForApplier = true
		r.metrics.Held.Inc()
	}
	return decision
}

// write stores a status. After the failures that are routine it returns when to try again.
func (r *groupReconciler) write(ctx context.Context, group *groups.Record, state *groupState, status v1alpha1.ResourceGroupStatus) (retry pacing.Decision, err error) {
	version, err := r.client.WriteStatus(ctx, group.ResourceGroup, status)
	now := r.clock()
	if err == nil {
		r.metrics.Wrote(metrics.Success)
		if !state.wokenAt.IsZero() {
			r.metrics.Latency.Observe(now.Sub(state.wokenAt).Seconds())
		}
		state.wrote(r.view.groups.Wrote(group, version, status), now)
		ctrllog.FromContext(ctx).V(1).Info("Wrote the status")
		return pacing.Decision{Until: r.announce(group, state, &status)}, nil
	}
	state.pacing, retry = state.pacing.Failed(now)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, context.Canceled):
		r.metrics.Wrote(metrics.Conflict)
		r.view.groups.Conflicted(ctx, client.ObjectKeyFromObject(group))
	case groups.IsTooLarge(err):
		r.metrics.Wrote(metrics.TooLarge)
		state.sizeLimit = pacing.LowerSizeLimit(group.BaseSize, rollup.Size(status), now)
		ctrllog.FromContext(ctx).Info("The server refused the status for its size; cutting it down", "size", rollup.Size(status))
	default:
		r.metrics.Wrote(metrics.Error)
		return retry, err
	}
	return retry, nil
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
	r.view.release(key)
	r.tracker.forget(key)
	r.metrics.Forget(key)
}

// requeue asks for a pass at the first of the times that are set, if any is.
func requeue(now time.Time, priority int, times ...time.Time) reconcile.Result {
	first := instant.Earliest(times...)
	if first.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(first.Sub(now), time.Millisecond), Priority: &priority}
}
