// Package healthrules keeps users' HealthRules compiled.
package healthrules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/watchdog"
)

var errNotListed = errors.New("their first listing has not finished")

// Watcher has the rules that are in the cluster.
type Watcher struct {
	source   informer.Source
	watchdog *watchdog.Watchdog
	changed  func()
	informer informer.Informer[*rulesv1alpha1.HealthRule]
	compiled atomic.Pointer[health.Rules]
}

// Source yields the HealthRules that client serves.
func Source(client rest.Interface) informer.Source {
	return informer.Typed(client, rulesv1alpha1.Resource, "", fields.Everything())
}

// New returns a Watcher that, once started, calls changed whenever Rules may answer differently.
func New(source informer.Source, dog *watchdog.Watchdog, changed func()) *Watcher {
	return &Watcher{source: source, watchdog: dog, changed: changed}
}

// Rules returns the rules as they were last read, or why they have not been. If they are forbidden or have no CRD, it
// returns only the built-in rules, and no error.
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
		w.informer.Run(informer.WithLogger(ctx, rulesv1alpha1.Kind+"."+rulesv1alpha1.Group, ""), informer.Config[*rulesv1alpha1.HealthRule]{
			Source: w.source,
			Transform: func(obj runtime.Object) *rulesv1alpha1.HealthRule {
				// The rest of the metadata is sent back with each status: see groupclient.Client.WriteStatus.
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
			w.compile()
			w.changed()
		}
	}
}

// compile replaces the compiled rules, unless the store is syncing or has failed in a way that may pass.
func (w *Watcher) compile() {
	state := w.informer.State()
	isUnavailable := apierrors.IsForbidden(state.Err) || apierrors.IsNotFound(state.Err)
	if state.Phase == informer.Ready || isUnavailable {
		done := w.watchdog.Track(watchdog.Task{Work: watchdog.Watch})
		w.compiled.Store(health.NewRules(w.informer.List()))
		done()
	}
}

// Stale returns copies of the HealthRules whose status is out of date, with the status corrected.
func (w *Watcher) Stale(catalog *kinds.Catalog) []*rulesv1alpha1.HealthRule {
	compiled := w.compiled.Load()
	if compiled == nil || catalog == nil {
		return nil
	}
	var stale []*rulesv1alpha1.HealthRule
	for _, rule := range w.informer.List() {
		ready, known := compiled.Ready[rule.Name]
		if !known || ready.ObservedGeneration != rule.Generation {
			continue // The rule has changed since it was compiled, so another round is coming.
		}
		if reason, message := explainUnused(rule, compiled, catalog); reason != "" && ready.Status == metav1.ConditionTrue {
			ready.Status, ready.Reason, ready.Message = metav1.ConditionFalse, reason, message
		}
		rule = rule.DeepCopy()
		rule.Status.ObservedGeneration = rule.Generation
		if meta.SetStatusCondition(&rule.Status.Conditions, ready) {
			stale = append(stale, rule)
		}
	}
	return stale
}

// explainUnused returns why a valid rule applies to no object in this cluster, or "" if it is in use.
func explainUnused(rule *rulesv1alpha1.HealthRule, compiled *health.Rules, catalog *kinds.Catalog) (reason, message string) {
	group := apigroup.Of(cmp.Or(rule.Spec.Group, rule.Spec.APIVersion))
	if strings.TrimSpace(rule.Spec.Kind) == "" {
		if catalog.HasGroup(group) {
			return "", ""
		}
		return rulesv1alpha1.ReasonKindNotFound, fmt.Sprintf("no kind is in API group %q; install its CRDs, or correct the group", group)
	}
	resolved := catalog.Resolve(v1alpha1.ObjectRef{Group: group, Kind: rule.Spec.Kind, Name: rule.Name}, "")
	if resolved.Reason == v1alpha1.ReasonKindNotFound {
		return rulesv1alpha1.ReasonKindNotFound, resolved.Message
	}
	if kind, served := catalog.Kind(resolved.Key.GroupKind); served {
		if used := compiled.For(kind.GroupKind, kind.Resource.Resource); used != nil && used.Source.Name != rule.Name {
			return rulesv1alpha1.ReasonDuplicate, used.DuplicateMessage()
		}
	}
	return "", ""
}
