package controllers

import (
	"errors"
	"fmt"
	"math"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	ctrlhandler "sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/lease"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/metrics"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/pacing"
)

// eventBuffer lets informers run a little ahead of the queue.
const eventBuffer = 1024

// Setup adds the pipeline to a manager:
//
//	informers → EnqueueEventToChannel → resource map → channel source → Reconcile
func Setup(mgr manager.Manager, options Options) error {
	clients, err := informer.NewClients(mgr.GetConfig())
	if err != nil {
		return err
	}
	recorder, err := groups.NewRecorder(mgr.GetConfig())
	if err != nil {
		return err
	}
	r := &groupReconciler{client: groups.NewClient(clients), settings: options.settings(), clock: time.Now, tracker: newTracker(), recorder: recorder}
	channel, rulesChanged := make(chan event.GenericEvent, eventBuffer), make(trigger, 1)
	if options.Lease.Name != "" {
		r.lease, err = lease.New(mgr.GetConfig(), clients, options.Lease, options.Ordinal, func() {
			r.leaseChanged()
			rulesChanged.pull()
		})
		if err != nil {
			return err
		}
	}
	selection := options.selection()
	selection.Share = r.lease.Share
	r.view = newView(clients, options, selection, channel, rulesChanged.pull)
	r.view.groups.OnState = r.wakeTracked
	r.metrics = metrics.New(r.view.members.Phases)

	if r.lease != nil {
		err = mgr.Add(r.lease)
	}
	if r.view.rules != nil {
		rules := &ruleReconciler{client: clients.Rules, rules: r.view.rules, catalog: r.view.discovery.Catalog, lease: r.lease}
		err = errors.Join(err, addController(mgr, "healthrule", rules, 1, source.Channel(rulesChanged, &ctrlhandler.EnqueueRequestForObject{})))
	}
	if len(options.AutoGroups) > 0 {
		r.sources = newSourceReconciler(newSourceView(clients, options, r.view), options.AutoGroups, selection, r)
		err = errors.Join(err, mgr.Add(r.sources.view), addController(mgr, "autogroup", r.sources, sourceWorkers, sourceEvents{r.sources.view, r.view}))
	}
	return errors.Join(err,
		ctrlmetrics.Registry.Register(r.metrics),
		r.view.addTo(mgr),
		mgr.Add(r.recorder),
		mgr.AddReadyzCheck("groups", r.view.groups.Check),
		addController(mgr, "resourcegroup", r, options.Concurrency, source.Channel(channel, r.memberEvents()), groupEvents{r}),
	)
}

func addController(mgr manager.Manager, name string, reconciler reconcile.Reconciler, workers int, sources ...source.Source) error {
	c, err := controller.New(name, mgr, controller.Options{
		Reconciler:              reconciler,
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](pacing.FirstBackoff, pacing.LastBackoff),
		// An outage at start-up is waited out. Readiness shows it meanwhile.
		CacheSyncTimeout: math.MaxInt64,
	})
	if err != nil {
		return fmt.Errorf("creating the %s controller: %w", name, err)
	}
	for _, s := range sources {
		err = errors.Join(err, c.Watch(s))
	}
	return err
}
