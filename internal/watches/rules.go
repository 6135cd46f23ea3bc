package watches

import (
	"context"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
)

// ruleWatch keeps users' HealthRules compiled.
type ruleWatch struct {
	informer informer.Informer[*rulesv1alpha1.HealthRule]
	// compiled is nil until the first listing has ended. If that fails, there are no rules.
	compiled atomic.Pointer[health.Rules]
}

// run calls changed after each change to the rules, until ctx ends.
func (r *ruleWatch) run(ctx context.Context, client rest.Interface, changed func()) {
	dirty := newSignal()
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		r.informer.Run(scope{kind: schema.GroupKind{Group: rulesv1alpha1.Group, Kind: rulesv1alpha1.Kind}}.logging(ctx), informer.Config[*rulesv1alpha1.HealthRule]{
			Source: informer.Typed(client, rulesv1alpha1.Resource, "", fields.Everything()),
			Shrink: func(obj runtime.Object) *rulesv1alpha1.HealthRule {
				rule := obj.(*rulesv1alpha1.HealthRule)
				rule.ManagedFields, rule.Annotations = nil, nil
				return rule
			},
			Handler: informer.OnChange(dirty.raise),
			OnState: dirty.raise,
		})
	})
	for {
		select {
		case <-ctx.Done():
			return
		case <-dirty:
			r.compiled.Store(health.NewRules(r.informer.List()))
			changed()
		}
	}
}

// StaleRules returns the HealthRules whose status is wrong, with the right one.
func (w *Watches) StaleRules() []*rulesv1alpha1.HealthRule {
	compiled := w.rules.compiled.Load()
	if compiled == nil {
		return nil
	}
	var stale []*rulesv1alpha1.HealthRule
	for _, rule := range w.rules.informer.List() {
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
