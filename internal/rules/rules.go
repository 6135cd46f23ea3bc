// Package rules keeps users' HealthRules compiled.
package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
)

var errNotListed = errors.New("their first listing has not finished")

// Watcher has the rules that are in the cluster.
type Watcher struct {
	source   informer.Source
	changed  func()
	informer informer.Informer[*rulesv1alpha1.HealthRule]
	compiled atomic.Pointer[health.Rules]
}

// Source yields the HealthRules that client serves.
func Source(client rest.Interface) informer.Source {
	return informer.Typed(client, rulesv1alpha1.Resource, "", fields.Everything())
}

// New returns a Watcher that, once started, calls changed whenever Rules may answer differently.
func New(source informer.Source, changed func()) *Watcher {
	return &Watcher{source: source, changed: changed}
}

// Rules returns the rules as they were last read, or why they have not been.
// Where they may not be read, or have no CRD, there are none, and that is no error.
func (w *Watcher) Rules() (*health.Rules, error) {
	if compiled := w.compiled.Load(); compiled != nil {
		return compiled, nil
	}
	return nil, fmt.Errorf("cannot read the HealthRules yet: %w", cmp.Or(w.informer.State().Err, errNotListed))
}

// Start runs until ctx ends.
func (w *Watcher) Start(ctx context.Context) error {
	dirty := informer.NewSignal()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		w.informer.Run(informer.Logging(ctx, rulesv1alpha1.Kind+"."+rulesv1alpha1.Group, ""), informer.Config[*rulesv1alpha1.HealthRule]{
			Source: w.source,
			Shrink: func(obj runtime.Object) *rulesv1alpha1.HealthRule {
				// The rest of the metadata goes back with each status: see groups.Client.WriteStatus.
				rule := obj.(*rulesv1alpha1.HealthRule)
				rule.ManagedFields = nil
				return rule
			},
			Handler: informer.OnChange(dirty.Raise),
			OnState: dirty.Raise,
		})
	})
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-dirty:
			if state := w.informer.State(); state.Phase == informer.Ready || apierrors.IsForbidden(state.Err) || apierrors.IsNotFound(state.Err) {
				w.compiled.Store(health.NewRules(w.informer.List()))
			}
			w.changed()
		}
	}
}

// Stale returns the HealthRules whose status is wrong, with the right one.
func (w *Watcher) Stale() []*rulesv1alpha1.HealthRule {
	compiled := w.compiled.Load()
	if compiled == nil {
		return nil
	}
	var stale []*rulesv1alpha1.HealthRule
	for _, rule := range w.informer.List() {
		// If the rule has changed since it was compiled, another round is coming.
		if ready, known := compiled.Ready[rule.Name]; known && ready.ObservedGeneration == rule.Generation {
			rule = rule.DeepCopy()
			rule.Status.ObservedGeneration = rule.Generation
			if meta.SetStatusCondition(&rule.Status.Conditions, ready) {
				stale = append(stale, rule)
			}
		}
	}
	return stale
}
