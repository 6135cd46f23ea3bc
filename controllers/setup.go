package controllers

import (
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	ctrlhandler "sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/pacing"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/fairqueue"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/lease"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/metrics"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/groupclient"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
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
	dog := &watchdog.Watchdog{}
	clients.Watchdog = dog
	recorder, err := groupclient.NewRecorder(mgr.GetConfig(), clients)
	if err != nil {
		return err
	}
	r := &groupReconciler{
		settings: observe.Settings{Timing: options.Timing, Tenancy: options.Tenancy, Access: check.AtRest},
		clock:    time.Now, tracker: newTracker(), sendEvent: recorder.Record, throttleLog: rate.Sometimes{Interval: time.Minute}, refusalLog: rate.Sometimes{Interval: time.Minute},
	}
	groups, channel, rulesChanged := &groupEvents{groupReconciler: r}, make(chan event.GenericEvent, eventBuffer), make(trigger, 1)
	r.resume = groups.resumeBacklog
	clients.Throttle.OnThrottled, clients.Throttle.FailFast = r.throttled, true
	var held *lease.Lease
	if options.Lease.Name != "" {
		held, err = lease.New(mgr.GetConfig(), clients, options.Lease, options.Shard, func() {
			groups.leaseChanged()
			rulesChanged.fire()
		})
		if err != nil {
			return err
		}
		err = mgr.Add(held)
	}
	selection := options.selection()
	selection.Share = held.Share
	kindsChanged := make(trigger, 1)
	c := newCaches(clients, options, selection, channel, rulesChanged.fire, kindsChanged.fire)
	definitions := &crdReconciler{client: clients.Dynamic, catalog: c.discovery.Catalog}
	groups.caches, c.groups.OnState = c, groups.wakeTracked
	r.cluster, r.leading, r.metrics = c, held.Held, metrics.New(c.members.Phases, dog.Overruns)

	if c.rules != nil {
		rules := &ruleReconciler{client: clients.Rules, rules: c.rules, catalog: c.discovery.Catalog, lease: held}
		err = errors.Join(err, addController(mgr, dog, "healthrule", rules, 1, source.Channel(rulesChanged, &ctrlhandler.EnqueueRequestForObject{})))
	}
	if len(options.AutoGroups) > 0 {
		r.sources = &sourceReconciler{
			caches: newSourceCaches(clients, options, c), client: groupclient.NewClient(clients), lease: held, watchdog: dog,
			settings: autogroup.Settings{Tools: options.AutoGroups, Tenancy: options.Tenancy, Manages: selection.Manages},
			desired:  map[v1alpha1.ObjectRef]*autogroup.DesiredGroup{}, failingSince: map[v1alpha1.ObjectRef]time.Time{},
		}
		err = errors.Join(err, mgr.Add(r.sources.caches), addController(mgr, dog, "autogroup", r.sources, sourceWorkers, sourceEvents{r.sources.caches, c}))
	}
	return errors.Join(err,
		ctrlmetrics.Registry.Register(r.metrics),
		c.addTo(mgr),
		mgr.Add(recorder),
		mgr.AddReadyzCheck("groups", c.groups.Check),
		mgr.AddHealthzCheck("progress", dog.Check),
		addController(mgr, dog, "crd", definitions, 1, source.Channel(kindsChanged, &ctrlhandler.EnqueueRequestForObject{})),
		addController(mgr, dog, "resourcegroup", r, options.Concurrency, source.Channel(channel, groups.memberEvents()), groups),
	)
}

func addController(mgr manager.Manager, dog *watchdog.Watchdog, name string, reconciler reconcile.Reconciler, concurrency int, sources ...source.Source) error {
	c, err := controller.New(name, mgr, controller.Options{
		Reconciler:              reconciler,
		MaxConcurrentReconciles: fairqueue.Workers(concurrency),
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) queue {
			inner := priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.Log, o.RateLimiter = mgr.GetLogger(), limiter })
			return fairqueue.New(inner, concurrency, dog)
		},
		RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](pacing.FirstBackoff, pacing.LastBackoff),
		// Wait out an outage at startup. The readiness probe reports it meanwhile.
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
