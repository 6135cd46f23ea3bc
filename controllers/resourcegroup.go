// Package controllers holds the reconcilers, and wires them to their informers.
package controllers

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/pacing"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/groupcache"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/metrics"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/groupclient"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/throttle"
)

// groupReconciler keeps the status of each ResourceGroup up to date. It reads from informers only, and never waits for one.
type groupReconciler struct {
	cluster  cluster
	settings observe.Settings
	clock    func() time.Time
	// leading reports whether this replica may write.
	leading   func() bool
	sendEvent func(*v1alpha1.ResourceGroup, pacing.EventDecision)
	tracker   *tracker
	metrics   *metrics.Metrics
	backlog   backlog
	// resume queues up to n groups of the backlog.
	resume                  func(n int)
	throttleLog, refusalLog rate.Sometimes
	// sources is nil unless groups are generated.
	sources *sourceReconciler
	// spareMembers has those of finished passes, which would otherwise be a fifth of all garbage.
	spareMembers sync.Pool
}

// cluster is what Reconcile reads and writes. The implementation is caches.
type cluster interface {
	// managed returns nil for a group that is gone, or that another operator reconciles.
	managed(types.NamespacedName) *groupcache.Record
	observe(*groupcache.Record, observe.Settings, time.Time) observe.Observation
	release(types.NamespacedName)
	// writeStatus returns the group as it is after the write.
	writeStatus(context.Context, *groupcache.Record, v1alpha1.ResourceGroupStatus) (*groupcache.Record, error)
}

// Reconcile observes a group's members, rolls them up, and writes the result if it differs and may be written now. An
// event replaces any pending requeue, so every pass returns its next deadline again.
func (r *groupReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, now := request.NamespacedName, r.clock()
	r.backlog.remove(key)
	group := r.cluster.managed(key)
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
	if spare, exists := r.spareMembers.Get().(*[]member.Member); exists {
		settings.Buffer = *spare
	}
	state := r.tracker.of(group)

	seen := r.cluster.observe(group, settings, now)
	decision := r.decide(group, state, seen, now)
	r.spareMembers.Put(new(seen.Members))
	seen.Members = nil // A write takes long, and many may be under way.
	// A standby does everything except write, so that it knows what is left to do when it takes over.
	if !r.leading() {
		if decision.Write != nil {
			r.backlog.add(group)
		}
		r.metrics.Forget(key)
		state.eventLimiter = nil
		return requeue(now, priorityTimer, decision.Until, seen.Deadline), nil
	}
	r.publishMetrics(group, state, seen.Syncing && decision.Write == nil)
	var err error
	if decision.Write != nil {
		decision, err = r.write(ctx, group, state, *decision.Write)
	} else if decision.Reason == pacing.Unchanged {
		decision.Until = r.recordEvent(group, state, &group.Status)
	}
	if err != nil {
		return reconcile.Result{Priority: new(priorityBusy)}, err
	}
	_, limitEnds := state.sizeLimit.At(now)
	return requeue(now, readyFirst(priorityAfter(decision), group.SaysReady() && decision.Reason != pacing.Unchanged), decision.Until, seen.Deadline, limitEnds), nil
}

func (r *groupReconciler) decide(group *groupcache.Record, state *groupState, seen observe.Observation, now time.Time) (decision pacing.Decision) {
	state.pacing, decision = pacing.Decide(state.pacing, pacing.Input{
		Group: group.ResourceGroup, OwnVersion: state.ownVersion, Observation: seen, Jitter: rand.Float64(),
		Desired: func() *v1alpha1.ResourceGroupStatus { return state.desired(group, seen, now) },
	}, now)
	switch {
	case decision.Reason == pacing.Unchanged:
		state.wokenAt, state.heldForApplier = time.Time{}, false
	case decision.Reason == pacing.Applier && !state.heldForApplier && r.leading():
		state.heldForApplier = true
		r.metrics.Held.Inc()
	}
	return decision
}

// write stores a status. After a routine failure, such as a conflict, it returns no error, and a retry time unless the group is in the backlog.
func (r *groupReconciler) write(ctx context.Context, group *groupcache.Record, state *groupState, status v1alpha1.ResourceGroupStatus) (retry pacing.Decision, err error) {
	written, err := r.cluster.writeStatus(ctx, group, status)
	now := r.clock()
	if err == nil {
		r.metrics.Wrote(metrics.Success)
		if !state.wokenAt.IsZero() {
			r.metrics.Latency.Observe(now.Sub(state.wokenAt).Seconds())
		}
		state.wrote(written, now)
		r.backlog.succeeded(group.Namespace)
		r.resume(resumedPerWrite)
		ctrllog.FromContext(ctx).V(1).Info("Wrote the status")
		return pacing.Decision{Until: r.recordEvent(group, state, &status)}, nil
	}
	if throttle.IsRefusal(err) {
		r.metrics.Wrote(metrics.Error)
		// An overload has a line of its own.
		if singledOut := r.backlog.refused(group); singledOut || !apierrors.IsTooManyRequests(err) {
			r.refusalLog.Do(func() { ctrllog.FromContext(ctx).Info("The API server refuses status writes; retrying", "cause", err) })
		}
		ctrllog.FromContext(ctx).V(1).Info("The write has to wait", "cause", err)
		return retry, nil
	}
	state.pacing, retry = state.pacing.Failed(now)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, context.Canceled):
		r.metrics.Wrote(metrics.Conflict)
	case groupclient.IsTooLarge(err):
		r.metrics.Wrote(metrics.TooLarge)
		state.sizeLimit = pacing.LowerSizeLimit(group.BaseSize, rollup.Size(status), now)
		ctrllog.FromContext(ctx).Info("The server refused the status for its size; cutting it down", "size", rollup.Size(status))
	default:
		r.metrics.Wrote(metrics.Error)
		return retry, err
	}
	return retry, nil
}

// throttled is called for each request that an overloaded server has refused.
func (r *groupReconciler) throttled() {
	r.metrics.Throttled.Inc()
	r.throttleLog.Do(func() { ctrllog.Log.Info("The API server is refusing requests with 429; slowing down") })
}

// publishMetrics, like the status, keeps the old values while a first list is in progress.
func (r *groupReconciler) publishMetrics(group *groupcache.Record, state *groupState, syncing bool) {
	if key := client.ObjectKeyFromObject(group); group.Disabled() {
		r.metrics.Forget(key)
	} else if !syncing {
		r.metrics.Set(key, state.gauges)
	}
}

// release forgets a group that is gone, or that this replica does not manage.
func (r *groupReconciler) release(key types.NamespacedName) {
	r.cluster.release(key)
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
