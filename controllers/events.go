package controllers

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	ctrlhandler "sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
)

// What fills the queue of the groupReconciler.

// memberEvents queues the group that a GenericEvent names.
func (r *groupReconciler) memberEvents() ctrlhandler.EventHandler {
	var ranks prioritizer
	return ctrlhandler.Funcs{GenericFunc: func(_ context.Context, e event.GenericEvent, q queue) {
		group, now := client.ObjectKeyFromObject(e.Object), r.clock()
		r.tracker.wake(group, now)
		enqueue(q, group, ranks.priority(group, e.Object.(*handler.Wakeup).Fanout, now))
	}}
}

// groupEvents is the source of changes to the groups themselves.
type groupEvents struct{ *groupReconciler }

func (groupEvents) String() string { return "group cache" }

func (s groupEvents) Start(_ context.Context, q queue) error {
	s.queue.Store(&q)
	s.view.groups.Subscribe(func(group types.NamespacedName) { enqueue(q, group, priorityGroup) })
	return nil
}

func (s groupEvents) WaitForSync(ctx context.Context) error { return s.view.awaitSync(ctx) }

// leaseChanged has each group reconciled, or released if it is now another shard's. Those that need a write go first.
func (r *groupReconciler) leaseChanged() {
	r.view.groups.Replan()
	if q := r.queue.Load(); q != nil {
		for _, key := range r.tracker.allBehind() {
			enqueue(*q, key, priorityMember)
		}
	}
	r.view.groups.WakeAll()
	r.wakeTracked(metav1.NamespaceAll)
}

// wakeTracked wakes the groups of a namespace that have been kept so far, some of which may be gone, and every source.
func (r *groupReconciler) wakeTracked(namespace string) {
	for _, key := range r.tracker.all() {
		if namespace == metav1.NamespaceAll || namespace == key.Namespace {
			r.view.groups.Wake(key)
		}
	}
	if r.sources != nil {
		r.sources.view.wakeAll()
	}
}
