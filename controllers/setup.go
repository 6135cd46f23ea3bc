package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	ctrlhandler "sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/lease"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/metrics"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/pacing"
)

// eventBuffer lets informers run a little ahead of the queue.
const eventBuffer = 1024

// Options configure the controllers.
type Options struct {
	// Concurrency is how many groups are reconciled at once.
	Concurrency int
	// AdoptConfigSync takes the groups of Config Sync's own controller too.
	AdoptConfigSync bool
	// Namespaces limits groups and members to those named. Empty means all.
	Namespaces []string
	// Shard picks this operator's groups by label. Nil means all.
	Shard labels.Selector
	// NoCrossNamespaceRefs keeps groups outside TrustedNamespaces to their own namespace.
	NoCrossNamespaceRefs bool
	TrustedNamespaces    []string
	// PlainKstatus turns off every health rule, correction and convention.
	PlainKstatus bool
	// FailAfter is how long a hopeless cause must last before a workload is Failed. Nil means 30 s, and a negative one never.
	FailAfter *time.Duration
	// MinUptime is how long a container with no readiness probe must run before it counts as ready. Nil means 5 s.
	MinUptime *time.Duration
	// AutoGroups has the tools for whose applications groups are generated: helm, flux or argocd.
	AutoGroups []string
	// Lease, if it has a name, must be held in order to write.
	Lease types.NamespacedName
	// Ordinal, if set, makes this one of the shards that divide the namespaces among themselves. It needs a Lease.
	Ordinal *int
	// MaxScopedNamespaces is the most namespaces in which a kind is watched one by one. Nil means DefaultMaxScopedNamespaces.
	MaxScopedNamespaces *int
}

// DefaultMaxScopedNamespaces is explained in docs/performance.md.
const DefaultMaxScopedNamespaces = 100

func (o Options) maxScoped() int {
	return *cmp.Or(o.MaxScopedNamespaces, new(DefaultMaxScopedNamespaces))
}

func (o Options) selection() groups.Selection {
	selection := groups.Selection{Namespaces: o.Namespaces, Shard: o.Shard, AdoptConfigSync: o.AdoptConfigSync}
	if o.Shard == nil {
		selection.Shard = labels.Everything()
	}
	return selection
}

func (o Options) settings() observe.Settings {
	timing := health.DefaultTiming()
	if o.FailAfter != nil {
		timing.FailAfter = max(*o.FailAfter, health.Never)
	}
	if o.MinUptime != nil {
		timing.MinUptime = *o.MinUptime
	}
	return observe.Settings{Timing: timing, Tenancy: observe.Tenancy{Watched: o.Namespaces, Confined: o.NoCrossNamespaceRefs, Trusted: o.TrustedNamespaces}}
}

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
	channel, rulesChanged := make(chan event.GenericEvent, eventBuffer), make(trigger, 1)
	r := &groupReconciler{
		client:   groups.NewClient(clients),
		settings: options.settings(),
		clock:    time.Now,
		tracker:  newTracker(),
		recorder: recorder,
	}
	selection := options.selection()
	selection.Share = func() (lease.Share, error) { return r.lease.Share() }
	r.view = newView(clients, options, selection, channel, rulesChanged.pull)
	r.view.groups.OnState = r.wakeTracked
	r.metrics = metrics.New(r.view.members.Phases)
	if options.Lease.Name != "" {
		changed := func() {
			r.leaseChanged()
			rulesChanged.pull()
		}
		if r.lease, err = lease.New(mgr.GetConfig(), clients, options.Lease, options.Ordinal, changed); err != nil {
			return err
		}
		err = mgr.Add(r.lease)
	}
	if r.view.rules != nil {
		rules := &ruleReconciler{client: clients.Rules, rules: r.view.rules, catalog: r.view.discovery.Catalog, lease: r.lease}
		err = errors.Join(err, addController(mgr, "healthrule", rules, 1, source.Channel(rulesChanged, &ctrlhandler.EnqueueRequestForObject{})))
	}
	if len(options.AutoGroups) > 0 {
		r.sources = newSourceReconciler(newSourceView(clients, options, r.view), options.AutoGroups, selection, r)
		events := sourceEvents{groupEvents{r}, r.sources.view}
		err = errors.Join(err, mgr.Add(r.sources.view), addController(mgr, "autogroup", r.sources, sourceWorkers, events))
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

// WaitForSync holds back the workers until references can be resolved.
func (s groupEvents) WaitForSync(ctx context.Context) error {
	// The only error is that ctx has ended, which is no fault.
	_ = wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) {
		return s.view.groups.Synced() && s.view.discovery.Catalog() != nil && (s.view.namespaces == nil || s.view.namespaces.Listed()), nil
	})
	return nil
}
