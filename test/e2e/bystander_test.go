//go:build !race

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// turnsWithin is how soon a group must follow its member, whatever another tenant does. So these tests do not run beside others.
const turnsWithin = 5 * time.Second

// bystander is a tenant whose group must not go stale. Its members are of the kinds that the other tenant abuses.
type bystander struct {
	*world
	broken bool
}

func (w *world) bystander() *bystander {
	b := &bystander{world: w.in(w.namespace())}
	b.applyWidget(readyStatus)
	b.apply(service, "web", "web")
	b.apply(`{apiVersion: kpt.dev/v1alpha1, kind: ResourceGroup, metadata: {name: app}, spec: {resources: [
		{group: shared.test, kind: Widget, namespace: $NS, name: a}, {group: "", kind: Service, namespace: $NS, name: web}]}}`)
	return b
}

const service = `{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {clusterIP: None, selector: {app: %s}, ports: [{port: 80}]}}`

func (b *bystander) applyWidget(status string) {
	b.apply(`{apiVersion: shared.test/v1, kind: Widget, metadata: {name: a}, status: %s}`, status)
}

// turns breaks its member or mends it, and expects the group to follow.
func (b *bystander) turns() {
	b.Helper()
	status, want := readyStatus, "Ready=True"
	if b.broken = !b.broken; b.broken {
		status, want = `{conditions: [{type: Ready, status: "False", reason: Broken}]}`, "Ready=False"
	}
	began := time.Now()
	b.applyWidget(status)
	b.awaitWithin(turnsWithin, "app", want)
	b.Logf("the bystander turned in %s", time.Since(began).Round(10*time.Millisecond))
}

func sharedKindWorld(t *testing.T) *world {
	w := ownCluster(t, localcluster.Options{})
	w.install("config/auto-groups")
	w.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.shared.test}, spec: {group: shared.test, scope: Namespaced,
		names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true, storage: true, %s}]}}`, anySchema)
	return w
}

func (w *world) groupOfWidget(name string) {
	w.apply(`{apiVersion: kpt.dev/v1alpha1, kind: ResourceGroup, metadata: {name: %s}, spec: {resources: [{group: shared.test, kind: Widget, namespace: $NS, name: %[1]s}]}}`, name)
}

func TestNoTenantHoldsUpAnother(t *testing.T) {
	top := sharedKindWorld(t)
	// With cluster-wide watches, the tenants share every informer.
	op := top.autoOperator("--max-scoped-namespaces=0")
	for name, abuse := range map[string]func(*world, *bystander, *operator){
		"quantity": writeEndlessQuantity, "keys": nameMissingKeys, "releases": forgeLongNames, "policies": applyManyPolicies, "writes": refuseOwnWrites,
	} {
		t.Run(name, func(t *testing.T) {
			w := worldIn(t, top.cluster)
			b := w.bystander()
			b.await("app", "Ready=True")
			abuse(w, b, op)
			b.turns()
		})
	}
	op.expectUnderTheCap()

	b := top.bystander()
	top.rule("huge", fmt.Sprintf("apiVersion: v1, kind: Pod, current: %q", "[1]"+strings.Repeat(".map(l,{l:l})", 28)+".size()>0"))
	b.turns()
	op.Stop(syscall.SIGTERM)
	op = top.autoOperator()
	op.awaitProbe("/readyz", http.StatusOK)
	b.turns()
	top.apply(`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}`)
	top.await(top.group("ruled", "Pod/a").Name, "CustomHealth=True")
	b.turns()
	op.expectUnderTheCap()
}

func writeEndlessQuantity(w *world, b *bystander, _ *operator) {
	w.apply(`{apiVersion: shared.test/v1, kind: Widget, metadata: {name: endless}, spec: {template: {metadata: {labels: {a: b}},
		spec: {containers: [{name: a, resources: {requests: {cpu: "1e-999999999"}}}]}}}}`)
	b.turns()
	w.groupOfWidget("endless")
	w.await("endless", "Widget/endless Unknown Reconciling=True OverLimit", "requests.cpu")
}

func nameMissingKeys(w *world, b *bystander, _ *operator) {
	const long = "a-setting-with-a-name-of-the-usual-length-"
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {%s}}`, strings.Join(numbered(long+"%d: a", 3000), ","))
	env := numbered("{name: V%[1]d, valueFrom: {configMapKeyRef: {name: settings, key: "+long+"x%[1]d}}}", 3000)
	w.apply(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "@daily",
		jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, env: [%s]}]}}}}}}`, strings.Join(env, ","))
	for _, name := range numbered("g%d", 4) {
		w.apply(`{apiVersion: kpt.dev/v1alpha1, kind: ResourceGroup, metadata: {name: %s}, spec: {resources: [
			{group: batch, kind: CronJob, namespace: $NS, name: nightly}, {group: "", kind: ConfigMap, namespace: $NS, name: settings}]}}`, name)
	}
	b.turns()
	w.await("g3", "ReferenceNotFound a new Pod needs the key")
}

func forgeLongNames(w *world, b *bystander, _ *operator) {
	const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}}"
	small := strings.Join(numbered(configMap, 10_000), "\n---\n")
	w.forge("namespace", fmt.Sprintf(`{"info":{"status":"deployed"},"namespace":%q,"manifest":%q}`, strings.Repeat("n", 100_000), small))
	names := numbered("name%d", 10)
	for _, name := range names {
		w.forge(name, deployedWith(strings.Replace(configMap, "%d", strings.Repeat("n", 3<<20), 1)))
	}
	b.turns()
	for _, name := range append(names, "namespace") {
		w.awaitGenerated("helm-"+name, "InventoryTooLarge", "limit of 1024 characters")
	}
}

// servicesBehindPolicies has three objects for each service. No policy admits the last one's port.
func servicesBehindPolicies(n int) string {
	services := numbered(`{apiVersion: v1, kind: Service, metadata: {name: s%[1]d}, spec: {clusterIP: None, selector: {app: s%[1]d}, ports: [{port: 80}]}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: s%[1]d}, spec: {selector: {matchLabels: {app: s%[1]d}},
  template: {metadata: {labels: {app: s%[1]d}}, spec: {containers: [{name: a, image: a, ports: [{containerPort: 80}]}]}}}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: s%[1]d}, spec: {podSelector: {matchLabels: {app: s%[1]d}}, ingress: [{ports: [{port: 80}]}]}}`, n)
	services[n-1] = strings.Replace(services[n-1], "ingress: [{ports: [{port: 80", "ingress: [{ports: [{port: 81", 1)
	return strings.Join(services, "\n---\n")
}

func applyManyPolicies(w *world, b *bystander, _ *operator) {
	manifests := w.file(servicesBehindPolicies(300))
	w.succeed("kubectl -n $NS create -f " + manifests)
	for _, name := range numbered("g%d", 4) {
		w.succeed("kubectl rg create " + name + " -n $NS -f " + manifests + " | kubectl -n $NS create -f -")
	}
	b.turns()
	w.await("g3", "BlockedByPolicy NetworkPolicy s299")

	w.capped(0, "kubectl rg preflight --offline -f "+w.file(servicesBehindPolicies(1666)), "4998 objects")
	containers := strings.Replace(workload("", ""), "containers: [", "containers: ["+strings.Repeat("{},", 1_170_000), 1)
	w.capped(3, "kubectl rg preflight --offline -f "+w.file(containers), "over the limit")
}

func refuseOwnWrites(w *world, b *bystander, op *operator) {
	defer op.inject(nil)
	for i, refusal := range []*apierrors.StatusError{apierrors.NewServiceUnavailable("a webhook is down"), apierrors.NewTooManyRequests("a webhook says no", 1)} {
		op.inject(func(rw http.ResponseWriter, r *http.Request) bool {
			return strings.Contains(r.URL.Path, "/namespaces/"+w.ns+"/") && refuse("/status", refusal)(rw, r)
		})
		before := op.count("PUT", "/namespaces/"+w.ns+"/")
		for _, name := range numbered(fmt.Sprint("g", i, "-%d"), 20) {
			w.group(name)
		}
		w.eventually(patience, func() string {
			return unless(op.count("PUT", "/namespaces/"+w.ns+"/") > before, "no write has been refused")
		})
		b.turns()
		b.turns()
	}
	w.eventually(patience, func() string { return lacks(op.Log(), "refuses status writes", w.ns, "a webhook is down") })
	op.inject(nil)
	w.awaitWithin(recovery, "g1-19", "Ready=True")
}

// buildWithHangs returns an operator in which some functions never return if a condition holds. hangs has a file, a function's first line, and the condition.
func (w *world) buildWithHangs(hangs ...[3]string) string {
	w.Helper()
	dir, replaced := w.TempDir(), map[string]string{}
	for i, hang := range hangs {
		source, err := os.ReadFile(filepath.Join("../..", hang[0]))
		w.must(err)
		w.contains(string(source), hang[1])
		replaced[hang[0]] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		patched := strings.Replace(string(source), hang[1], hang[1]+" if "+hang[2]+" { for range 1 << 33 {}; select {} };", 1)
		w.must(os.WriteFile(replaced[hang[0]], []byte(patched), 0o600))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	w.must(err)
	w.succeed(fmt.Sprintf("go build -overlay %s -o %s/operator .", w.file(string(overlay)), dir))
	return dir + "/operator"
}

func TestWorkThatHangsMakesOnlyItsOwnGroupsUnknown(t *testing.T) {
	w := sharedKindWorld(t)
	b := w.bystander()
	w.program = w.buildWithHangs(
		[3]string{"internal/engine/check/selector.go", "checkSelector(selector []string) {", `strings.Join(selector, "") == "app=hang"`},
		[3]string{"internal/engine/wiring/wiring.go", "func Of(obj *unstructured.Unstructured) Wiring {", `obj.GetLabels()["hang"] != ""`})
	op := w.autoOperator("--max-scoped-namespaces=0")

	// There are more of these groups than workers.
	walked, groups := w.in(w.namespace()), numbered("g%d", 12)
	walked.apply(service, "web", "web")
	for _, name := range groups {
		walked.await(walked.group(name, "Service/web").Name, "Ready=True")
	}
	w.apply(`{apiVersion: shared.test/v1, kind: Widget, metadata: {name: decoded}, status: %s}`, readyStatus)
	w.groupOfWidget("decoded")
	w.await("decoded", "Ready=True")

	walked.apply(service, "web", "hang")
	b.turns()
	w.succeed("kubectl -n $NS label widgets.shared.test/decoded hang=yes")
	b.turns()
	for _, name := range groups {
		walked.await(name, "Ready=Unknown", "Service/web Unknown Reconciling=True TooSlow")
	}
	w.await("decoded", "Ready=Unknown", "Widget/decoded Unknown Reconciling=True TooSlow")
	b.turns()
	w.contains(op.Log(), "Work has overrun", `"name":"decoded"`)
	w.eventually(patience, func() string {
		walks, decodes := op.metric(`resourcegroup_overruns{work="walk"}`), op.metric(`resourcegroup_overruns{work="decode"}`)
		return unless(walks >= 8 && decodes == 1, "%v walks and %v decodes have overrun", walks, decodes)
	})
	op.expectUnderTheCap()

	t.Parallel() // What is left is a wait.
	op.awaitProbe("/healthz", http.StatusInternalServerError)
	op.awaitProbe("/readyz", http.StatusOK)
}
