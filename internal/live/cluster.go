// Package live judges groups with the user's own rights, by the operator's own
// walk. It reads only the namespaces that members are in, and polls where it may not watch.
package live

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/event"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/handler"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/clues"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rules"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watches"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

const (
	// retryEvery is how often to look again while something cannot be read.
	retryEvery = time.Second
	// rediscoverEvery is how often discovery repeats while a member's kind is unknown.
	rediscoverEvery = 3 * time.Second
	// maxSilence is how long a look waits without a byte from the server.
	maxSilence = 15 * time.Second
)

// Options configure a Cluster.
type Options struct {
	// FailAfter and MinUptime, if set, stand in for the operator's flags.
	FailAfter, MinUptime string
	// HelmDriver is $HELM_DRIVER. It says where to look first.
	HelmDriver string
}

// Cluster keeps up with all that has been looked at. One goroutine uses it.
type Cluster struct {
	clients *informer.Clients
	options Options
	changed informer.Signal

	// catalog is read by the informers of clues too.
	catalog atomic.Pointer[kinds.Catalog]
	// rediscoverAt is when the catalog is too old to say that a kind is unknown.
	rediscoverAt time.Time
	rules        *health.Rules
	// rulesHidden is whether the user may not read HealthRules.
	rulesHidden bool

	members   tables[memberScope, watches.Record]
	groups    tables[selection, *v1alpha1.ResourceGroup]
	sources   tables[selection, source]
	revisions tables[selection, inventory.Revision]
	releases  tables[selection, *inventory.Release]
	// launch starts on what has been asked for.
	launch   func()
	contact  *contact
	removals watches.Removals
	clues    *clues.Watches
	// The events of what has been read come through the operator's pipeline, as if for one group.
	memberEvents, clueEvents handler.EnqueueEventToChannel
}

type memberScope struct {
	kind      kinds.Kind
	namespace string
	plain     bool
}

// selection is some objects of a resource: those that match a label selector, or the one with a name.
type selection struct {
	resource                  schema.GroupVersionResource
	namespace, selector, name string
}

// Open returns a Cluster that works until ctx ends. It makes no request yet.
func Open(ctx context.Context, config *rest.Config, options Options) (*Cluster, error) {
	config, contact := rest.CopyConfig(config), &contact{}
	config.Wrap(contact.wrap)
	clients, err := informer.NewClients(config)
	if err != nil {
		return nil, err
	}
	events := make(chan event.GenericEvent)
	c := &Cluster{
		clients: clients, options: options, contact: contact, changed: informer.NewSignal(),
		memberEvents: handler.EnqueueEventToChannel{Map: &resourcemap.Map{}, Channel: events, Done: ctx.Done()},
		clueEvents:   handler.EnqueueEventToChannel{Map: &resourcemap.Map{}, Channel: events},
	}
	c.removals.Clock = contact.now
	c.launch = func() {
		c.members.launch(ctx)
		c.groups.launch(ctx)
		c.sources.launch(ctx)
		c.revisions.launch(ctx)
		c.releases.launch(ctx)
	}
	c.clues = clues.New(clues.From(clients, c.catalog.Load), c.clueEvents)
	go func() { _ = c.clues.Start(ctx) }() // It only ever ends with ctx.
	go func() {
		for ctx.Err() == nil {
			select {
			case <-events:
				c.changed.Raise()
			case <-ctx.Done():
			}
		}
	}()
	return c, nil
}

// Look calls look until all that it asks for has been read, or cannot be for now,
// and returns that last snapshot. It goes on for as long as the server keeps answering.
func (c *Cluster) Look(ctx context.Context, look func(*Snapshot)) *Snapshot {
	for began := time.Now(); ; {
		s := &Snapshot{cluster: c, Now: c.contact.now(), taken: time.Now(), judged: map[resourcemap.GKNN]*Group{}}
		look(s)
		c.launch()
		switch {
		case s.needsKinds:
			if err := c.learnKinds(ctx); err != nil {
				s.trouble(err)
				return s
			}
		case !s.incomplete:
			return s
		case min(c.contact.silence(), time.Since(began)) > maxSilence:
			s.trouble(errors.New("the API server does not answer"))
			return s
		case !c.Await(ctx, s):
			s.trouble(context.Cause(ctx))
			return s
		}
	}
}

// Await returns when a snapshot may be out of date, and reports whether ctx still lasts.
func (c *Cluster) Await(ctx context.Context, s *Snapshot) bool {
	if s.Trouble != nil || s.incomplete {
		s.Expire(s.Now.Add(retryEvery))
	}
	var due <-chan time.Time
	if !s.deadline.IsZero() {
		due = time.After(s.deadline.Sub(c.contact.now()))
	}
	// However the members churn, at most a fifth of the time goes into looking at them.
	time.Sleep(min(4*time.Since(s.taken), retryEvery/4))
	select {
	case <-c.changed:
	case <-due:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// learnKinds reads what the server serves, and by which rules that is judged.
func (c *Cluster) learnKinds(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	// A failure must not be followed by another try at once either.
	defer func() { c.rediscoverAt = c.contact.now().Add(rediscoverEvery) }()
	catalog, err := discovery.Discover(ctx, c.clients.Discovery, c.catalog.Load())
	if err != nil {
		return err
	}
	if _, served := catalog.Kind(schema.GroupKind{Group: rulesv1alpha1.Group, Kind: rulesv1alpha1.Kind}); !served {
		c.rules = &health.Rules{}
	}
	if c.rules == nil {
		list, err := rules.Source(c.clients.Rules).List(ctx, metav1.ListOptions{})
		var all []*rulesv1alpha1.HealthRule
		c.rulesHidden = apierrors.IsForbidden(err)
		switch {
		case err == nil:
			for _, rule := range list.(*rulesv1alpha1.HealthRuleList).Items {
				all = append(all, &rule)
			}
		case !c.rulesHidden && !apierrors.IsNotFound(err):
			return fmt.Errorf("reading HealthRules: %w", err)
		}
		c.rules = health.NewRules(all)
	}
	c.catalog.Store(catalog)
	return nil
}

func (c *Cluster) memberTable(at memberScope) *table[watches.Record] {
	return c.members.of(at, at.namespace, c.changed, func() informer.Config[watches.Record] {
		plan := watches.Plan{Kind: at.kind, Judge: health.Judge{Plain: at.plain, Rule: c.rules.For(at.kind.GroupKind, at.kind.Resource.Resource)}}
		config, events := plan.Config(c.clients, at.namespace), c.memberEvents
		events.Kind = at.kind.GroupKind
		config.Handler = c.removals.Handler(events)
		return config
	})
}

func (c *Cluster) groupTable(namespace, selector string) *table[*v1alpha1.ResourceGroup] {
	return c.groups.of(selection{namespace: namespace, selector: selector}, namespace, c.changed, func() informer.Config[*v1alpha1.ResourceGroup] {
		return informer.Config[*v1alpha1.ResourceGroup]{
			Source: groups.NewClient(c.clients).Source(namespace).Labelled(selector),
			Shrink: func(obj runtime.Object) *v1alpha1.ResourceGroup { return obj.(*v1alpha1.ResourceGroup) },
		}
	})
}
