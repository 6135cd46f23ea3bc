package live

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/healthrules"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// rediscoverEvery is how often discovery repeats while a member's kind is unknown.
const rediscoverEvery = 3 * time.Second

// Catalog returns the served kinds, or ErrNotRead while they or the HealthRules are unread.
func (s *Snapshot) Catalog() (*kinds.Catalog, error) {
	if s.catalog != nil {
		return s.catalog, nil
	}
	catalog := s.cluster.catalog.Load()
	if catalog == nil {
		s.pending.kinds = true
		return nil, ErrNotRead
	}
	if !s.readRules(catalog) {
		return nil, ErrNotRead
	}
	s.catalog = catalog
	return catalog, nil
}

// rediscover asks for discovery to run again, as soon as the catalog is old enough.
func (s *Snapshot) rediscover() {
	if !s.Now.Before(s.cluster.rediscoverAt) {
		s.pending.kinds = true
	}
	s.RecheckAt(s.cluster.rediscoverAt)
}

// discover reads the served kinds.
func (c *Cluster) discover(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, maxSilence)
	defer cancel()
	// Set this after a failure too, so that discovery is not retried at once.
	defer func() { c.rediscoverAt = c.clock.now().Add(rediscoverEvery) }()
	catalog, err := discovery.Discover(ctx, c.clients.Discovery, c.catalog.Load())
	if err != nil {
		return err
	}
	c.catalog.Store(catalog)
	return nil
}

// userRules are the cluster's HealthRules, as they were last read.
type userRules struct {
	// compiled is nil until the rules have been read once.
	compiled     *health.Rules
	compiledFrom sets.Set[*rulesv1alpha1.HealthRule]
	// forbidden is whether the user may not read the rules.
	forbidden bool
}

func (c *Cluster) ruleTable() *table[*rulesv1alpha1.HealthRule] {
	return c.tables.rules.getOrAdd(struct{}{}, "", c.changed, func() informer.Config[*rulesv1alpha1.HealthRule] {
		return informer.Config[*rulesv1alpha1.HealthRule]{
			Source:    healthrules.Source(c.clients.Rules),
			Transform: func(obj runtime.Object) *rulesv1alpha1.HealthRule { return obj.(*rulesv1alpha1.HealthRule) },
		}
	})
}

// readRules brings the rules up to date, and reports whether they have ever been read.
func (s *Snapshot) readRules(catalog *kinds.Catalog) bool {
	c, rules := s.cluster, &s.cluster.rules
	var all []*rulesv1alpha1.HealthRule
	_, served := catalog.Kind(schema.GroupKind{Group: rulesv1alpha1.Group, Kind: rulesv1alpha1.Kind})
	if served && !rules.forbidden {
		var state informer.State
		all, state = c.ruleTable().all()
		switch err := s.requireFresh(state); {
		case apierrors.IsForbidden(err):
			rules.forbidden, all = true, nil
			c.tables.rules.close(struct{}{}) // Retrying would only fill the audit log.
		case apierrors.IsNotFound(err):
			all = nil
		case errors.Is(err, ErrNotRead):
			return rules.compiled != nil
		case err != nil:
			s.recordErr(fmt.Errorf("reading HealthRules: %w", err))
			return rules.compiled != nil
		}
	}
	if now := sets.New(all...); rules.compiled == nil || !now.Equal(rules.compiledFrom) {
		rules.compiled, rules.compiledFrom = health.NewRules(all), now
	}
	return true
}
