package health

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

func rulesOf(specs ...rulesv1alpha1.HealthRuleSpec) *Rules {
	var all []*rulesv1alpha1.HealthRule
	for i, spec := range specs {
		all = append(all, &rulesv1alpha1.HealthRule{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("r", i)}, Spec: spec})
	}
	return NewRules(all)
}

func TestUserRules(t *testing.T) {
	rules := rulesOf(
		rulesv1alpha1.HealthRuleSpec{Group: "x.test", Current: "true"},
		rulesv1alpha1.HealthRuleSpec{
			APIVersion: "x.test/v1", Kind: "Widget",
			InProgress: "status.?busy.orValue(false)", Failed: "status.n < 0.5", Current: "status.n == 1", Message: "'n is ' + string(status.n)",
		},
		rulesv1alpha1.HealthRuleSpec{Group: "x.test", Kind: "Extended", Current: `sets.contains([1], [1]) && base64.encode(b'a').lowerAscii() == 'yq==' && type(kind) == string`},
		rulesv1alpha1.HealthRuleSpec{Group: "x.test", Kind: "Costly", Current: "status.l.all(a, status.l.all(b, status.l.all(c, a == c)))"},
		rulesv1alpha1.HealthRuleSpec{Group: "x.test", Kind: "Mistyped", Current: "status.n"},
		rulesv1alpha1.HealthRuleSpec{Group: "cert-manager.io", Current: "true"},
		rulesv1alpha1.HealthRuleSpec{APIVersion: "v1", Current: "data.k == 'v'"},
	)
	expect(t, rules, Traits{}, map[string]string{
		"x.test/v1 Widget status: {'n': 1}":                                     "Current (HealthRule/r1)",
		"x.test/v1 Widget status: {'n': 0}":                                     "Failed n is 0",
		"x.test/v1 Widget status: {'n': 0, busy: true}":                         "InProgress",
		"x.test/v1 Widget status: {'n': 2}":                                     "InProgress n is 2",
		"x.test/v1 Widget status: {'n': 1, observedGeneration: 1}":              "InProgress LatestGenerationNotObserved",
		"x.test/v1 Widget status: {m: 1}":                                       "Unknown spec.failed: no such key: n",
		"x.test/v1 Widget":                                                      "InProgress NoStatus",
		"x.test/v1 Other status: {phase: Failed}":                               "Current (HealthRule/r0)",
		"x.test/v1 Extended":                                                    "Current (HealthRule/r2)",
		"x.test/v1 Mistyped status: {'n': 1}":                                   "Unknown gives int, not bool",
		"x.test/v1 Costly status: {l: [" + strings.Repeat("1,", 200) + "]}":     "Unknown cost limit exceeded",
		"x.test/v1 Other metadata: {deletionTimestamp: '2026-01-01T12:00:00Z'}": "Terminating",
		"cert-manager.io/v1 Certificate":                                        "Current (HealthRule/r5)",
		"v1 ConfigMap data: {k: w}":                                             "InProgress (HealthRule/r6)",
		"v1 Secret data: {k: w}":                                                "Current (kstatus)",
	})
}

func TestRulesThatAreNotUsedSayWhy(t *testing.T) {
	good := rulesv1alpha1.HealthRuleSpec{Group: "x.test", Kind: "Widget", Current: "true"}
	for want, spec := range map[string]rulesv1alpha1.HealthRuleSpec{
		"CompileError spec.failed: 2:4: Syntax error":  {Group: "y.test", Current: "true", Failed: "a &&\n b )"},
		"CompileError spec.current: 1:7: undeclared":   {Group: "y.test", Current: "a.nope()"},
		"CompileError spec.current: 1:1: gives string": {Group: "y.test", Current: "'yes'"},
		"CompileError spec.current is required":        {Group: "y.test"},
		"Duplicate HealthRule/r0":                      {APIVersion: "x.test/v2", Kind: "widget", Current: "false"},
		"InvalidTarget no rule may read Secrets":       {APIVersion: "v1", Kind: "Secret", Current: "true"},
		"InvalidTarget the rule names no objects":      {Current: "true"},
		"InvalidTarget spec.group and spec.apiVersion": {Group: "a", APIVersion: "b/v1", Current: "true"},
	} {
		rules := rulesOf(good, spec)
		if ready := rules.Ready["r1"]; ready.Status != metav1.ConditionFalse || !strings.HasPrefix(ready.Reason+" "+ready.Message, want) || len(rules.own) != 1 {
			t.Errorf("got %+v, want %s", ready, want)
		}
	}
}

func TestBuiltInRulesCompileAndWaitForAStatus(t *testing.T) {
	for at, compiled := range builtIn() {
		verdict, _ := Judge{Rule: compiled()}.Verdict(object(t, at.group+"/v1 Any spec: {}"))
		if verdict.Status != v1alpha1.InProgress {
			t.Errorf("%v with no status: %+v", at, verdict)
		}
	}
}

func TestBuiltInRules(t *testing.T) {
	expect(t, &Rules{}, Traits{}, map[string]string{
		"cert-manager.io/v1 Certificate status: {conditions: [Ready=True, Issuing=True]}":                           "Current",
		"cert-manager.io/v1 Certificate status: {conditions: [Ready=False/DoesNotExist, Issuing=True]}":             "InProgress DoesNotExist",
		"cert-manager.io/v1 Certificate status: {conditions: [Ready=False/DoesNotExist, Issuing=False/Failed]}":     "Failed",
		"gateway.networking.k8s.io/v1 Gateway status: {conditions: [Accepted=True, Programmed=True]}":               "Current",
		"gateway.networking.k8s.io/v1 Gateway status: {listeners: [{conditions: [ResolvedRefs=False]}]}":            "Failed",
		"gateway.networking.k8s.io/v1 HTTPRoute status: {parents: []}":                                              "InProgress",
		"gateway.networking.k8s.io/v1 GRPCRoute status: {parents: [{conditions: [Accepted=True]}]}":                 "Current",
		"pkg.crossplane.io/v1 Provider status: {conditions: [Installed=True]}":                                      "InProgress",
		"pkg.crossplane.io/v1 Function status: {conditions: [Installed=True, Healthy=True]}":                        "Current",
		"sql.cnrm.cloud.google.com/v1 SQLInstance status: {conditions: [Ready=False/UpdateFailed]}":                 "Failed (convention",
		"argoproj.io/v1 Workflow status: {phase: Running}":                                                          "InProgress phase is Running",
		"argoproj.io/v1 Workflow status: {phase: Error, message: no template}":                                      "Failed phase is Error: no template",
		"argoproj.io/v1 Rollout status: {phase: Paused}":                                                            "InProgress",
		"argoproj.io/v1 Rollout status: {phase: Healthy, observedGeneration: '2'}":                                  "Current",
		"helm.toolkit.fluxcd.io/v2 HelmRelease status: {conditions: [Reconciling=True, Ready=False/UpgradeFailed]}": "Failed UpgradeFailed",
		"kustomize.toolkit.fluxcd.io/v1 Kustomization status: {conditions: [Ready=False/DependencyNotReady]}":       "InProgress",
		"source.toolkit.fluxcd.io/v1 HelmRepository spec: {type: oci}":                                              "Current",
		"cluster.x-k8s.io/v1 Cluster status: {phase: Provisioning, conditions: [Ready=True]}":                       "InProgress",
		"cluster.x-k8s.io/v1 MachineHealthCheck status: {currentHealthy: 1, expectedMachines: 3}":                   "InProgress 1 of 3",
		"external-secrets.io/v1 ClusterExternalSecret status: {conditions: [Ready=True, PartiallyReady=True]}":      "Failed",
		"keda.sh/v1 ScaledObject status: {conditions: [Ready=True, Fallback=True]}":                                 "Failed",
		"keda.sh/v1 ScaledJob status: {conditions: [Ready=True, Active=False]}":                                     "Current",
		"kafka.strimzi.io/v1 KafkaTopic status: {conditions: [NotReady=True/KafkaException]}":                       "Failed KafkaException",
		"postgresql.cnpg.io/v1 Cluster status: {phase: Failing over}":                                               "InProgress Failing over",
		"monitoring.coreos.com/v1 Alertmanager status: {conditions: [Available=Degraded, Reconciled=True]}":         "InProgress",
		"serving.knative.dev/v1 Service status: {conditions: [Ready=False/RevisionMissing]}":                        "Failed RevisionMissing",
	})
}
