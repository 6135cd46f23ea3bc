package e2e

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func (w *world) job(name, spec, status string) *unstructured.Unstructured {
	w.Helper()
	return w.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, status: %s,
		spec: {%s template: {spec: {restartPolicy: Never, containers: [{name: app, image: "web:1"}]}}}}`, name, status, spec)
}

const jobRunning = `{"startTime": "2026-01-01T00:00:00Z", "active": 1}`

func TestPlainKstatusTurnsCorrectionsOff(t *testing.T) {
	w := newWorld(t)
	w.job("migrate", "", jobRunning)
	w.group("app", "Job/migrate")
	strict := w.operator()
	w.await("app", "Job/migrate InProgress Reconciling=True JobRunning")
	strict.Stop(syscall.SIGTERM)
	w.operator("--health=kstatus")
	w.await("app", "Ready=True", "CustomHealth=True PlainKstatus")
	w.succeed("kubectl rg wait -n $NS app")
}

func TestJobRemovedByItsTTLStaysCurrentAcrossARestart(t *testing.T) {
	w := newWorld(t)
	op := w.operator()
	members := []string{"Job/expired", "Job/instant", "Job/early", "Job/plain"}
	expired := w.job("expired", "ttlSecondsAfterFinished: 60,", localcluster.JobComplete)
	early := w.job("early", "ttlSecondsAfterFinished: 2000000000,", localcluster.JobComplete)
	plain := w.job("plain", "", localcluster.JobComplete)
	instant := w.job("instant", "ttlSecondsAfterFinished: 0,", jobRunning)
	w.group("app", members...)
	w.await("app", "3/4 ready")

	w.setStatus(instant, localcluster.JobComplete)
	for _, job := range []client.Object{instant, expired, early, plain} {
		w.delete(job)
	}
	w.await("app", "Job/expired Current", "Job/instant Current", "Job/early NotFound", "Job/plain NotFound")
	op.Stop(syscall.SIGKILL)
	op = w.operator()
	op.settle(members...)
	op.expectWrites("app", 0)

	// The next run is cut short, and what the one before did no longer counts.
	w.delete(w.job("expired", "ttlSecondsAfterFinished: 60,", jobRunning))
	w.await("app", "Job/expired NotFound")
}

func TestVerdictsChangeByTheClockAlone(t *testing.T) {
	w := newWorld(t)
	w.operator()
	w.crd("Widget", "v1", "Namespaced", "subresources: {status: {}}")
	w.crd("Gadget", "v1", "Namespaced", `additionalPrinterColumns: [{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]`)
	w.apply("{apiVersion: $NS.test/v1, kind: Gadget, metadata: {name: b}}\n---\n{apiVersion: $NS.test/v1, kind: Widget, metadata: {name: a}}")
	w.group("app", "Widget/a", "Gadget/b")
	w.await("app", "Widget/a InProgress")
	w.await("app", "Widget/a Current", "Gadget/b InProgress Reconciling=True NoStatus")
}

func TestAutoscalerWithoutMetricsLeavesAGroupReady(t *testing.T) {
	w := newWorld(t)
	w.operator()
	w.deployment("a", localcluster.Available(1, 1))
	w.apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: blind}, spec: {maxReplicas: 2,
		scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, metrics: [{type: Resource, resource: {name: cpu, target: {type: AverageValue, averageValue: 1}}}]}}`)
	w.group("app", "HorizontalPodAutoscaler/blind", "Deployment/a")
	w.await("app", "Ready=True", "blind Current Warning=True AutoscalerInactive", "metrics.k8s.io")
	w.expectExit(0, "kubectl rg wait -n $NS app", "warning:", "metrics.k8s.io")
	w.expectExit(1, "kubectl rg wait -n $NS app --strict")
}

func (w *world) rule(suffix, spec string) *unstructured.Unstructured {
	w.Helper()
	return w.apply(`{apiVersion: rgstatus.dev/v1alpha1, kind: HealthRule, metadata: {name: $NS-%s}, spec: {%s}}`, suffix, spec)
}

func (w *world) awaitRule(suffix string, want ...string) {
	w.Helper()
	w.eventually(patience, func() string { return lacks(w.succeed("kubectl get healthrule $NS-"+suffix), want...) })
}

func TestHealthRulesTakeEffectWithoutARestart(t *testing.T) {
	w := newWorld(t)
	w.operator()
	w.crd("Widget", "v1", "Namespaced", "")
	w.widget("v1", "a", "{level: 1}")
	w.group("app", "Widget/a")
	w.await("app", "Ready=True")

	rule := w.rule("a", `apiVersion: $NS.test/v1, kind: Widget, current: "status.level > 2", message: "'level ' + string(status.level)"`)
	w.await("app", "Widget/a InProgress Reconciling=True RuleMatched level 1", "CustomHealth=True HealthRule Widget."+w.ns)
	w.awaitRule("a", "True", "Compiled")
	w.patch(rule, `{"spec":{"failed":"status.level == 1"}}`)
	w.await("app", "Widget/a Failed")

	twin := w.rule("b", `group: $NS.test, kind: Widget, current: "status.missing"`)
	w.awaitRule("b", "False", "Duplicate")
	w.patch(rule, `{"spec":{"failed":"status.level ="}}`)
	w.awaitRule("a", "False", "CompileError", "spec.failed: 1:14")
	w.await("app", "Widget/a Unknown Reconciling=True RuleError", "no such key: missing")

	w.delete(twin)
	w.await("app", "Ready=True")
}

func TestRuleForAPluralWaitsForItsKindAndFollowsTheClock(t *testing.T) {
	w := newWorld(t)
	op := w.operator()
	w.rule("a", `group: $NS.test, kind: Widgets, failed: "now > timestamp(status.good)", current: "true", message: "'good until ' + status.good"`)
	w.awaitRule("a", "False", "KindNotFound")
	w.crd("Widget", "v1", "Namespaced", "")
	w.awaitRule("a", "True", "Compiled")
	widget := w.widget("v1", "a", `{good: "2999-01-01T00:00:00Z"}`)
	w.group("app", "Widget/a")
	w.await("app", "Ready=True", "CustomHealth=True")

	w.patch(widget, fmt.Sprintf(`{"status":{"good":%q}}`, time.Now().Add(3*time.Second).UTC().Format(time.RFC3339)))
	w.await("app", "Widget/a Failed Stalled=True RuleMatched good until")
	w.expectExit(1, "kubectl rg wait -n $NS app", "good until")
	op.expectNoErrors()
}
