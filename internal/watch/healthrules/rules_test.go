package healthrules

import (
	"fmt"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer/informertest"
)

func widgetRule() *rulesv1alpha1.HealthRule {
	return &rulesv1alpha1.HealthRule{
		ObjectMeta: metav1.ObjectMeta{Name: "a", Generation: 1, Annotations: map[string]string{"theirs": "kept"}},
		Spec:       rulesv1alpha1.HealthRuleSpec{Group: "x.test", Current: "false"},
	}
}

func start(t *testing.T, server *informertest.Server) *Watcher {
	w := New(server.Source(), nil, func() {})
	go func() { _ = w.Start(t.Context()) }()
	informertest.After(time.Minute)
	return w
}

func describe(w *Watcher) string {
	rules, err := w.Rules()
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint("rule: ", rules.For(schema.GroupKind{Group: "x.test", Kind: "Widget"}, "widgets") != nil)
}

func TestMayNotReadDiffersFromCouldNotReadYet(t *testing.T) {
	for refusal, want := range map[error]string{
		informertest.Forbidden():                          "rule: false",
		apierrors.NewNotFound(schema.GroupResource{}, ""): "rule: false",
		apierrors.NewServiceUnavailable("down"):           "cannot read the HealthRules yet: down",
		apierrors.NewUnauthorized("expired"):              "cannot read the HealthRules yet: expired",
		syscall.ECONNREFUSED:                              "cannot read the HealthRules yet: connection refused",
	} {
		synctest.Test(t, func(t *testing.T) {
			server := informertest.NewServer(widgetRule())
			server.Refuse(refusal, "list")
			w := start(t, server)
			if got := describe(w); got != want {
				t.Errorf("%v: got %q", refusal, got)
			}
			server.Refuse(nil, "list")
			informertest.After(time.Minute)
			server.Refuse(refusal, "list", "watch")
			informertest.After(time.Minute)
			if got := describe(w); got != "rule: true" {
				t.Errorf("%v, once the rules have been read: got %q", refusal, got)
			}
		})
	}
}

func TestRuleIsStaleUntilItsStatusIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := informertest.NewServer(widgetRule())
		w := start(t, server)
		stale := w.Stale(widgetCatalog())
		if len(stale) != 1 || stale[0].Status.Conditions[0].Reason != rulesv1alpha1.ReasonCompiled || stale[0].Annotations["theirs"] != "kept" {
			t.Fatalf("got %+v", stale)
		}
		server.Put(stale[0])
		informertest.After(0)
		if stale := w.Stale(widgetCatalog()); len(stale) > 0 {
			t.Errorf("after the write: %+v", stale)
		}
	})
}

func widgetCatalog() *kinds.Catalog {
	version := metav1.GroupVersionForDiscovery{GroupVersion: "x.test/v1", Version: "v1"}
	return kinds.NewCatalog([]*metav1.APIGroup{{Name: "x.test", PreferredVersion: version}},
		[]*metav1.APIResourceList{{GroupVersion: "x.test/v1", APIResources: []metav1.APIResource{{Name: "widgets", Kind: "Widget"}}}}, nil, nil)
}

func TestRuleThatJudgesNothingSaysWhy(t *testing.T) {
	older := &rulesv1alpha1.HealthRule{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: rulesv1alpha1.HealthRuleSpec{Group: "x.test", Kind: "Widgets", Current: "true"}}
	for target, want := range map[schema.GroupKind]string{
		{Group: "x.test"}:                 " ",
		{Group: "y.test"}:                 `KindNotFound no kind is in API group "y.test"; install its CRDs, or correct the group`,
		{Group: "y.test", Kind: "Widget"}: `KindNotFound no kind "Widget" in API group "y.test"; set group to "x.test"`,
		{Group: "x.test", Kind: "Widget"}: "Duplicate HealthRule/a is for the same objects, and is used instead",
	} {
		rule := &rulesv1alpha1.HealthRule{ObjectMeta: metav1.ObjectMeta{Name: "b"}, Spec: rulesv1alpha1.HealthRuleSpec{Group: target.Group, Kind: target.Kind, Current: "true"}}
		if reason, message := explainUnused(rule, health.NewRules([]*rulesv1alpha1.HealthRule{older, rule}), widgetCatalog()); reason+" "+message != want {
			t.Errorf("%v: %s %s", target, reason, message)
		}
	}
}
