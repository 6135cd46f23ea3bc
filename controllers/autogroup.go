package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/lease"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/pacing"
)

// sourceReconciler keeps a group for each source. It owns the group's spec, and
// leaves its status to the groupReconciler, to which it passes on what the source says.
type sourceReconciler struct {
	view     *sourceView
	settings autogroup.Settings
	clock    func() time.Time
	client   *groups.Client
	lease    *lease.Lease

	mu    sync.Mutex // guards the maps
	leads map[v1alpha1.ObjectRef]*autogroup.Lead
	// failingSince has the sources whose last pass met an error.
	failingSince map[v1alpha1.ObjectRef]time.Time
}

// sourceWorkers bounds the Helm releases that are inflated at once.
const sourceWorkers = 2

func newSourceReconciler(view *sourceView, tools []string, selection groups.Selection, beside *groupReconciler) *sourceReconciler {
	return &sourceReconciler{
		view: view, clock: beside.clock, client: beside.client, lease: beside.lease,
		settings: autogroup.Settings{Tools: tools, Tenancy: beside.settings.Tenancy, Keeps: selection.Keeps},
		leads:    map[v1alpha1.ObjectRef]*autogroup.Lead{}, failingSince: map[v1alpha1.ObjectRef]time.Time{},
	}
}

// Reconcile plans for one source. A standby plans too, so that it has read each release when it takes over.
func (r *sourceReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	source, _ := autogroup.Parse(request.Namespace, request.Name)
	if share, _ := r.lease.Share(); !share.Has(source.Namespace) {
		r.view.interests.Set(request.NamespacedName, nil)
		r.publish(source, nil, false)
		return reconcile.Result{}, nil
	}
	// A request that fails gets as long as a lost watch does, before the group says so.
	failingFor := r.failingFor(source)
	patient := failingFor < informer.Grace

	plan, readErr := r.view.plan(ctx, source, r.settings, patient)
	var writeErr error
	if r.lease.Held() {
		writeErr = r.carryOut(ctx, source, plan)
	}
	if writeErr != nil && !patient && plan.Lead != nil {
		plan.Lead = plan.Lead.Unwritten(writeErr)
	}
	err := errors.Join(readErr, writeErr)
	r.publish(source, plan.Lead, err != nil)
	if errors.Is(err, context.Canceled) || readErr == nil && isRace(writeErr) {
		// A status write may have come first, and that brings no pass.
		return reconcile.Result{RequeueAfter: min(max(failingFor, pacing.FirstBackoff), pacing.LastBackoff)}, nil
	}
	return reconcile.Result{}, err
}

var errBehind = errors.New("the watch on a source is behind the server")

func isRace(err error) bool {
	return errors.Is(err, errBehind) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

func (r *sourceReconciler) carryOut(ctx context.Context, source v1alpha1.ObjectRef, plan autogroup.Plan) error {
	// What users have added to a group goes with it, so the server has the last word.
	if plan.Unwanted {
		grounds, err := r.view.Ask(ctx, source)
		if err != nil {
			return fmt.Errorf("checking that %s is to have no group: %w", autogroup.Spell(source), err)
		}
		if r.settings.Wants(source, grounds) {
			return errBehind
		}
	}
	for _, group := range plan.Delete {
		if err := r.client.Delete(ctx, group); err != nil {
			return fmt.Errorf("deleting the group %s: %w", group.Name, err)
		}
	}
	if plan.Write == nil {
		return nil
	}
	return r.client.WriteSpec(ctx, plan.Write)
}

func (r *sourceReconciler) failingFor(source v1alpha1.ObjectRef) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.clock()
	return now.Sub(cmp.Or(r.failingSince[source], now))
}

// publish wakes a source's group if there is news for it.
func (r *sourceReconciler) publish(source v1alpha1.ObjectRef, lead *autogroup.Lead, failing bool) {
	r.mu.Lock()
	old := r.leads[source]
	if lead != nil {
		r.leads[source] = lead
	} else {
		delete(r.leads, source)
	}
	if failing {
		r.failingSince[source] = cmp.Or(r.failingSince[source], r.clock())
	} else {
		delete(r.failingSince, source)
	}
	r.mu.Unlock()
	if lead != nil && !reflect.DeepEqual(old, lead) {
		r.view.groups.Wake(types.NamespacedName{Namespace: source.Namespace, Name: lead.Group})
	}
}

// follow is autogroup.Follow. A nil reconciler follows no source.
func (r *sourceReconciler) follow(group *v1alpha1.ResourceGroup) (_ *inventory.Inventory, judge bool) {
	if r == nil {
		return autogroup.Follow(group, nil, nil)
	}
	return autogroup.Follow(group, r.settings.Tools, func(source v1alpha1.ObjectRef) *autogroup.Lead {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.leads[source]
	})
}
