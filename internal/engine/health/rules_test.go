package health

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
		rulesv1alpha1.HealthRuleSpec{Group: "x.test", Kind: "Backups", Current: "false"},
		rulesv1alpha1.HealthRuleSpec{Group: "x.test", Kind: "Backup", Current: "true"},
	)
	expect(t, rules, Traits{}, map[string]string{
		"x.test/v1 Widget status: {'n': 1}":                                                         "Current (HealthRule/r1)",
		"x.test/v1 Widget status: {'n': 0}":                                                         "Failed n is 0",
		"x.test/v1 Widget status: {'n': 0, busy: true}":                                             "InProgress",
		"x.test/v1 Widget status: {'n': 2}":                                                         "InProgress n is 2",
		"x.test/v1 Widget status: {'n': 1, observedGeneration: 1}":                                  "InProgress LatestGenerationNotObserved",
		"x.test/v1 Widget status: {'n': 1, observedGeneration: 1, conditions: [Ready=False/Why@2]}": "InProgress Why",
		"x.test/v1 Widget status: {'n': 1, observedGeneration: 1, conditions: [Ready=True@2]}":      "Current",
		"x.test/v1 Widget status: {busy: true}":                                                     "InProgress (HealthRule/r1: spec.message: no such key: n)",
		"x.test/v1 Backup":                                                                          "InProgress (HealthRule/r7)",
		"x.test/v1 Widget status: {m: 1}":                                                           "Unknown spec.failed: no such key: n",
		"x.test/v1 Widget":                                                                          "InProgress NoStatus",
		"x.test/v1 Other status: {phase: Failed}":                                                   "Current (HealthRule/r0)",
		"x.test/v1 Extended":                                                                        "Current (HealthRule/r2)",
		"x.test/v1 Mistyped status: {'n': 1}":                                                       "Unknown gives int, not bool",
		"x.test/v1 Costly status: {l: [" + strings.Repeat("1,", 200) + "]}":                         "Unknown cost limit exceeded",
		"x.test/v1 Other metadata: {deletionTimestamp: '2026-01-01T12:00:00Z'}":                     "Terminating",
		"cert-manager.io/v1 Certificate":                                                            "Current (HealthRule/r5)",
		"v1 ConfigMap data: {k: w}":                                                                 "InProgress (HealthRule/r6)",
		"v1 Secret data: {k: w}":                                                                    "Current (kstatus)",
	})
}

func TestRuleThatWouldOutgrowItsObjectIsAnError(t *testing.T) {
	grown := func(seed, step string, times int) string {
		return "[" + seed + "]" + strings.Repeat(".map(v, "+step+")", times)
	}
	tree, many := grown("dyn(1)", "dyn([v, v])", 40), grown("[spec.text]", "v + v", 14)
	obj := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "x.test/v1", "kind": "Widget", "spec": map[string]any{"text": strings.Repeat("x", 40_000)}, "status": map[string]any{"n": int64(1)},
	}}
	judge := func(expression string) Verdict {
		rule, err := compile(RuleSource{Spec: rulesv1alpha1.HealthRuleSpec{Current: expression}})
		if err != nil {
			t.Fatalf("%s: %v", expression, err)
		}
		return rule.judge(objectOf(obj))
	}
	for _, expression := range []string{
		"spec.text.replace('x', spec.text) == '' || true", "spec.text.replace('', spec.text) == ''",
		grown("[1]", "v + v", 32) + ".size() == 0", grown("spec.text", "v + v", 32) + ".size() == 0", grown("spec.text", "base64.encode(bytes(v))", 60) + ".size() == 0",
		tree + " == " + tree, tree + ".exists(t, optional.of(t) != optional.of(t))", tree + ".exists(t, t in [t])", tree + ".exists(t, sets.contains([t], [t]))",
		"'%s'.format(" + tree + ") == ''", "json.encode(" + tree + ") == ''",
		many + "[0].join() == ''", "spec.text.split('').join(spec.text) == ''", many + "[0].map(s, bytes(s)).size() == 0",
		"(spec.text + spec.text).indexOf(spec.text + 'y') == 0", "(spec.text + spec.text).lastIndexOf(spec.text + 'y') == 0",
		"spec.text.matches('" + strings.Repeat("x{1000}", 30) + "y')", "matches(spec.text, spec.text + 'y')",
	} {
		if got := judge(expression); got.Reason != v1alpha1.ReasonRuleError || !strings.Contains(got.Message, "cost limit exceeded") {
			t.Errorf("%s: %s, %s", expression, got.Status, got.Message)
		}
	}
	for _, expression := range []string{
		"spec.text.replace('x', 'yy').size() == 80000 && spec.text.replace('x', spec.text, 1).indexOf('y') == -1",
		"spec == spec && spec != status && spec.text.matches('^x{1,50}x+$') && 'n' in status && 1 in [2, 1]",
		"'%s-%d'.format([kind, status.n]) == ['Widget', '1'].join('-') && sets.intersects([1, 2], [2]) && json.encode([1]) == '[1]'",
		"spec.text.substring(0, 5000).split('').map(c, c + c).filter(c, c == 'xx').size() == 5000",
		"status.?n.optMap(n, n + 1).optFlatMap(n, optional.of(n * status.?n.optMap(m, m + 2).value())) == optional.of(6) && !status.?none.optMap(n, n).hasValue()",
		"status.n.matches('a') || status.n in status.n || true",
	} {
		if got := judge(expression); got.Status != v1alpha1.Current {
			t.Errorf("%s: %s, %s", expression, got.Status, got.Message)
		}
	}
}

func TestTypesThatDoubleAtEachStepStillCompile(t *testing.T) {
	unified := "true"
	for i := 40; i > 0; i-- {
		unified = fmt.Sprintf("[].all(a%d, a%d == {a%[1]d: a%[1]d} && %[3]s)", i, i-1, unified)
	}
	for _, expression := range []string{
		"[1]" + strings.Repeat(".map(l, {l: l})", 40) + ".size() > 0",
		"optional.of(1)" + strings.Repeat(".optMap(l, {l: l})", 40) + ".hasValue()",
		unified,
	} {
		if _, err := compile(RuleSource{Spec: rulesv1alpha1.HealthRuleSpec{Current: expression}}); err != nil {
			t.Errorf("%.40s: %v", expression, err)
		}
	}
}

func TestRulesThatAreNotUsedSayWhy(t *testing.T) {
	good := rulesv1alpha1.HealthRuleSpec{Group: "x.test", Kind: "Widget", Current: "true"}
	for want, spec := range map[string]rulesv1alpha1.HealthRuleSpec{
		"CompileError spec.failed: 2:4: Syntax error":   {Group: "y.test", Current: "true", Failed: "a &&\n b )"},
		"CompileError spec.current: 1:7: undeclared":    {Group: "y.test", Current: "a.nope()"},
		"CompileError spec.current: 1:1: gives string":  {Group: "y.test", Current: "'yes'"},
		"CompileError spec.current: it is over the":     {Group: "y.test", Current: strings.Repeat("a || ", 4000) + "a"},
		"CompileError spec.current is required":         {Group: "y.test"},
		"Duplicate HealthRule/r0":                       {APIVersion: "x.test/v2", Kind: "widget", Current: "false"},
		"InvalidTarget no rule may read Secrets":        {APIVersion: "v1", Kind: "Secret", Current: "true"},
		"InvalidTarget no rule may read Secret":         {APIVersion: "v1", Kind: "secrets", Current: "true"},
		"CompileError spec.message: it may not use now": {Group: "y.test", Current: "true", Message: "string(now)"},
		"InvalidTarget the rule names no objects":       {Current: "true"},
		"InvalidTarget spec.group and spec.apiVersion":  {Group: "a", APIVersion: "b/v1", Current: "true"},
	} {
		rules := rulesOf(good, spec)
		if ready := rules.Ready["r1"]; ready.Status != metav1.ConditionFalse || !strings.HasPrefix(ready.Reason+" "+ready.Message, want) || len(rules.own) != 1 {
			t.Errorf("got %+v, want %s", ready, want)
		}
	}
}

func TestBuiltInRulesCompileAndWaitForAStatus(t *testing.T) {
	for at, compiled := range builtIn() {
		verdict, _ := Judge{Rule: compiled()}.Verdict(parse(t, at.group+"/v1 Any"))
		if verdict.Status != v1alpha1.InProgress {
			t.Errorf("%v with no status: %+v", at, verdict)
		}
	}
}

func TestBuiltInRuleThatMeetsAnOddShapeLeavesItToTheConventions(t *testing.T) {
	for at, compiled := range builtIn() {
		for _, status := range []string{"a: 1", "conditions: [{type: Ready}]", "conditions: [{status: 'True'}]", "parents: [{conditions: [{}]}]"} {
			if verdict, _ := (Judge{Rule: compiled()}).Verdict(parse(t, at.group+"/v1 Any status: {"+status+"}")); verdict.Status == v1alpha1.Unknown {
				t.Errorf("%v with %s: %+v", at, status, verdict)
			}
		}
	}
}

func TestRuleThatReadsTheTimeSaysWhenToAskAgain(t *testing.T) {
	rule := rulesOf(rulesv1alpha1.HealthRuleSpec{Group: "x.test", Failed: "now - timestamp(status.last) >= duration('26h')", Current: "true"}).own[target{group: "x.test"}]
	verdict, _ := Judge{Rule: rule}.Verdict(parse(t, "x.test/v1 Widget status: {last: '2026-01-01T12:00:00Z'}"))
	due := noon.Add(26 * time.Hour)
	for now, want := range map[time.Time]struct {
		status v1alpha1.Status
		until  time.Time
	}{
		noon:                               {v1alpha1.Current, noon.Add(lookAhead)},
		due.Add(-17500 * time.Millisecond): {v1alpha1.Current, due},
		due:                                {v1alpha1.Failed, due.Add(lookAhead)},
	} {
		if got := verdict.At(now); got.Status != want.status || !got.Deadline.Equal(want.until) || got.Basis != ByUserRule {
			t.Errorf("at %s: %+v", now, got)
		}
	}
}

func TestBuiltInRules(t *testing.T) {
	expect(t, &Rules{}, Traits{}, map[string]string{
		"cert-manager.io/v1 Certificate status: {conditions: [Ready=True, Issuing=True]}":                                                                  "Current",
		"cert-manager.io/v1 Certificate status: {conditions: [Ready=False/DoesNotExist, Issuing=True]}":                                                    "InProgress DoesNotExist",
		"cert-manager.io/v1 Certificate status: {conditions: [Ready=False/DoesNotExist, Issuing=False/Failed]}":                                            "Failed",
		"gateway.networking.k8s.io/v1 Gateway status: {conditions: [Accepted=True, Programmed=True]}":                                                      "Current",
		"gateway.networking.k8s.io/v1 Gateway status: {listeners: [{conditions: [ResolvedRefs=False]}]}":                                                   "Failed",
		"gateway.networking.k8s.io/v1 HTTPRoute status: {parents: []}":                                                                                     "InProgress",
		"gateway.networking.k8s.io/v1 GRPCRoute status: {parents: [{conditions: [Accepted=True]}]}":                                                        "Current",
		"pkg.crossplane.io/v1 Provider status: {conditions: [Installed=True]}":                                                                             "InProgress",
		"pkg.crossplane.io/v1 Function status: {conditions: [Installed=True, Healthy=True]}":                                                               "Current",
		"sql.cnrm.cloud.google.com/v1 SQLInstance status: {conditions: [Ready=False/UpdateFailed]}":                                                        "Failed (convention",
		"argoproj.io/v1 Workflow status: {phase: Running}":                                                                                                 "InProgress phase is Running",
		"argoproj.io/v1 Workflow status: {phase: Error, message: no template}":                                                                             "Failed phase is Error: no template",
		"argoproj.io/v1 Rollout status: {phase: Paused}":                                                                                                   "InProgress",
		"argoproj.io/v1 Rollout status: {phase: Healthy, observedGeneration: '2'}":                                                                         "Current",
		"cluster.x-k8s.io/v1 Cluster status: {phase: Provisioning, conditions: [Ready=True]}":                                                              "InProgress",
		"cluster.x-k8s.io/v1 MachineHealthCheck status: {currentHealthy: 1, expectedMachines: 3}":                                                          "InProgress 1 of 3",
		"external-secrets.io/v1 ClusterExternalSecret status: {conditions: [Ready=True, PartiallyReady=True]}":                                             "Failed",
		"keda.sh/v1 ScaledObject status: {conditions: [Ready=True, Fallback=True]}":                                                                        "Failed",
		"keda.sh/v1 ScaledJob status: {conditions: [Ready=True, Active=False]}":                                                                            "Current",
		"kafka.strimzi.io/v1 KafkaTopic status: {conditions: [NotReady=True/KafkaException]}":                                                              "Failed KafkaException",
		"postgresql.cnpg.io/v1 Cluster status: {phase: Failing over}":                                                                                      "InProgress Failing over",
		"monitoring.coreos.com/v1 Alertmanager status: {conditions: [Available=Degraded, Reconciled=True]}":                                                "InProgress",
		"cert-manager.io/v1 Certificate status: {conditions: [Ready=False/DoesNotExist, {type: Issuing, status: 'False', message: denied}]}":               "Failed denied",
		"gateway.networking.k8s.io/v1 HTTPRoute status: {parents: [{conditions: [Accepted=True, PartiallyInvalid=True/Why]}]}":                             "Failed Why",
		"pkg.crossplane.io/v1 Provider status: {conditions: [{type: Healthy, status: 'False', reason: UnhealthyPackageRevision, message: '\"Unknown\"'}]}": "InProgress",
		"keda.sh/v1 ScaledObject status: {conditions: [Ready=False/HPAMetricsUnavailable]}":                                                                "InProgress HPAMetricsUnavailable",
		"keda.sh/v1 ScaledObject status: {conditions: [Ready=False/ScaledObjectCheckFailed]}":                                                              "Failed ScaledObjectCheckFailed",
		"keda.sh/v1 ScaledObject status: {conditions: [Ready=True, HPAActive=False]}":                                                                      "InProgress",
		"monitoring.coreos.com/v1 Prometheus status: {replicas: 2, updatedReplicas: 0, conditions: [Available=True]}":                                      "InProgress Updated: 0/2",
		"gloo.solo.io/v1 Upstream status: {state: 2, reason: no host}":                                                                                     "Failed no host",
		"gateway.solo.io/v1 Gateway status: {statuses: {a: {state: Accepted}}}":                                                                            "Current",
		"operators.coreos.com/v1 Subscription status: {installedCSV: a, conditions: [InstallPlanPending=True/RequiresApproval]}":                           "Current",
		"operators.coreos.com/v1 Subscription status: {conditions: [InstallPlanPending=True/RequiresApproval]}":                                            "InProgress RequiresApproval",
		"promoter.argoproj.io/v1 CommitStatus status: {phase: failure, conditions: [Ready=True]}":                                                          "Current",
		"serving.knative.dev/v1 Service status: {conditions: [Ready=False/RevisionMissing]}":                                                               "Failed RevisionMissing",
	})
}
