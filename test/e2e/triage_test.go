package e2e

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

const viewRules = `{apiGroups: ["", apps, batch, networking.k8s.io], verbs: [get, list, watch], resources: [pods, events, services, configmaps,
	persistentvolumeclaims, replicationcontrollers, deployments, replicasets, statefulsets, daemonsets, controllerrevisions, jobs, cronjobs, ingresses]}`

func TestWorkloadsOfANamespaceAreTriagedWithNoName(t *testing.T) {
	w := newWorld(t)
	w.expectExit(0, "kubectl rg status -n $NS --workloads", "no workloads in "+w.ns)
	w.expectExit(3, "kubectl rg wait -n $NS --workloads", "no workloads in "+w.ns)
	fine := w.deployment("fine", localcluster.Available(1, 1))
	w.expectExit(0, "kubectl rg wait -n $NS --workloads", "1/1 ready")

	for i := range 3 {
		name := fmt.Sprint("web", i)
		w.pod(name+"-1-aaaaa", w.replicaSet(name+"-1", w.deployment(name, localcluster.Unavailable(1)), 1), "", waiting("CreateContainerConfigError", `secret "db" not found`))
	}
	w.crd("Widget", "v1", "Namespaced", "")
	for name, status := range map[string]string{"honest": "False", "silent": "True"} {
		owner := w.widget("v1", name, fmt.Sprintf(`{conditions: [{type: Ready, status: %q, reason: Starting}]}`, status))
		w.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: of-%s, labels: {team: data}, ownerReferences: %s}, spec: {%s}, status: %s}`,
			name, localcluster.OwnedBy(owner), podTemplate, localcluster.Unavailable(1))
	}

	out := w.expectExit(0, "kubectl rg status -n $NS --workloads", "1/6 ready", "Deployment/web0 and 2 more", "Deployment/web2", "Widget/honest", "Widget/silent", "Deployment/of-silent: ")
	if strings.Count(out, `secret "db" not found`) != 1 || strings.Contains(out, "of-honest") || strings.Contains(out, "ReplicaSet/") {
		t.Errorf("something is said twice:\n%s", out)
	}
	w.expectExit(0, "kubectl rg status -n $NS --workloads -l team=data", "0/2 ready")
	w.expectExit(0, "kubectl rg status -n $NS --workloads -o json | tr -d ' \n'", `"blames":{`, `"kind":"Secret","namespace":"`+w.ns+`","name":"db"`)
	w.expectExit(0, "kubectl rg status -A --workloads -l team=data", "Widget/honest in "+w.ns)
	// Whoever may not read a custom resource sees what it owns.
	viewer := w.user(viewRules)
	w.expectExit(0, "kubectl rg status -n $NS --workloads"+viewer, "1/6 ready", "Deployment/of-honest", "Deployment/web0 and 2 more")
	w.expectExit(1, "kubectl rg status -A --workloads"+viewer, "forbidden")

	// Neither of these owners would say that what it owns is broken.
	w.pod("of-widget", w.widget("v1", "blank", "{}"), "team: b", waiting("ErrImagePull", "not found"))
	w.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: of-fine, labels: {team: b}, ownerReferences: %s}, spec: {%s}, status: %s}`,
		localcluster.OwnedBy(fine), podTemplate, localcluster.Unavailable(1))
	w.apply(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: lost, labels: {team: b}},
		spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gone}}}`)
	w.expectExit(0, "kubectl rg status -n $NS --workloads -l team=b", "Widget/blank", "pod/of-widget", "Deployment/of-fine", "Deployment/gone does not exist")
}

func TestWhatChangedIsShownWithoutItsValues(t *testing.T) {
	w := newWorld(t)
	helm, err := w.cluster.Helm(4)
	w.must(err)
	w.succeed(helm + " -n $NS install shop test/e2e/testdata/chart --set fillers=2 && " + helm + " -n $NS upgrade shop test/e2e/testdata/chart --set fillers=1,image=web:2")
	web := w.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, status: %s}`, localcluster.Unavailable(2))
	var newest *unstructured.Unstructured
	for i, token := range []string{"first-secret", "second-secret"} {
		selector, _ := json.Marshal(fields.Map(web.Object).Child("spec").Child("selector").Child("matchLabels")) // It was JSON a moment ago.
		newest = w.apply(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-%d, labels: %s, ownerReferences: %s, annotations: {deployment.kubernetes.io/revision: "%[1]d"}},
			spec: {selector: {matchLabels: %[2]s}, template: {metadata: {labels: %[2]s}, spec: {containers: [{name: app, image: web, env: [{name: TOKEN, value: %[4]s}]}]}}}}`,
			i+1, selector, localcluster.OwnedBy(web), token)
	}
	w.pod("web-2-aaaaa", newest, "", crashing("containerStatuses", "app", "exitCode: 1", 1))
	out := w.expectExit(0, "kubectl rg status -n $NS helm/shop --tail 0", "env TOKEN of container app has changed", "since revision 1: changed Deployment/web; removed Secret/filler-1")
	if out += w.succeed("kubectl rg status -n $NS helm/shop -o json --tail 0"); strings.Contains(out, "-secret") {
		t.Errorf("a value is shown:\n%s", out)
	}

	other := w.namespace()
	w.succeed(helm + " -n " + other + " install shop test/e2e/testdata/chart")
	w.expectExit(0, "kubectl rg status -n $NS Release/shop "+other+"/helm/shop --tail 0", "helm/shop  InProgress", other+"/helm/shop")
	w.expectExit(1, "kubectl rg status -n $NS shop", "did you mean helm/shop?")
	w.expectExit(3, "kubectl rg wait -n $NS helm/shpo", "did you mean helm/shop?")
	w.expectExit(1, "kubectl rg status -n $NS deploy wbe web --tail 0", `no Deployment "wbe"`, "did you mean deployment/web?", "Deployment/web")
	var k9s struct {
		Plugins map[string]struct{ Args []string }
	}
	w.must(yaml.Unmarshal([]byte(w.succeed("cat config/k9s/plugins.yaml")), &k9s))
	for _, row := range [][3]string{{"deployments", "apps", "web"}, {"secrets", "", "login"}, {"helm", "", "shop"}} {
		fill := strings.NewReplacer("$CONTEXT", "local", "$NAMESPACE", w.ns, "$RESOURCE_NAME", row[0], "$RESOURCE_GROUP", row[1], "$NAME", row[2])
		w.expectExit(0, fill.Replace(strings.Join(k9s.Plugins["rg-status"].Args[3:], " "))+" --tail 0", "/"+row[2]+"  ")
	}
	for args, want := range map[string]string{"status -n $NS deploy/w": "deploy/web", "status -n $NS statefuls": "statefulset/", "status -n ''": w.ns, "wait --context ''": "local", "wait -o ''": "markdown"} {
		w.expectExit(0, "kubectl rg __complete "+args, want+"\n")
	}
}

func TestStuckDeletionNamesWhatItWaitsFor(t *testing.T) {
	w := newWorld(t)
	w.operator()
	claim := w.apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	w.apply(`{apiVersion: v1, kind: Pod, metadata: {name: reader}, spec: {nodeName: n1, containers: [{name: app, image: web}], volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]}}`)
	w.delete(claim)
	w.group("app", "PersistentVolumeClaim/data")
	w.await("app", "kubernetes.io/pvc-protection", "Pod reader uses it")
	out := w.expectExit(2, "kubectl rg wait -n $NS pvc/data --for=delete --timeout 1s", "kubernetes.io/pvc-protection; Pod reader uses it")
	if !regexp.MustCompile(`Terminating +\d+[sm] `).MatchString(out) {
		t.Errorf("it does not say for how long:\n%s", out)
	}
}

func TestEveryEndOfAWaitHasOutput(t *testing.T) {
	w := newWorld(t)
	w.deployment("web", localcluster.Unavailable(1))
	w.apply(`{apiVersion: v1, kind: Service, metadata: {name: lonely}, spec: {selector: {app: none}, ports: [{port: 80}]}}`)
	type result struct {
		Result   string
		ExitCode int
		Done     bool
	}
	for args, want := range map[string]result{
		"svc/lonely": {"Passed", 0, true}, "svc/lonely --strict": {"Failed", 1, false}, "deploy/web --timeout 0": {"TimedOut", 2, false},
		"helm/none deploy/web": {"Unknown", 3, false}, "deploy/web --context none": {"Unknown", 3, false},
	} {
		var got []result
		out := w.expectExit(want.ExitCode, "kubectl rg wait -n $NS -o json 2>/dev/null "+args)
		if err := json.Unmarshal([]byte(out), &got); err != nil || len(got) != strings.Count(args, "/") || got[0] != want {
			t.Errorf("%s: %v in %s", args, err, out)
		}
	}
	w.expectExit(3, "kubectl rg wait -n $NS -o markdown helm/none 2>/dev/null", "Could not tell", `no Helm release "none"`)

	log := w.TempDir() + "/log"
	w.expectExit(143, fmt.Sprintf("kubectl-rg wait -n $NS deploy/web >%s & until grep -qs LessAvailable %[1]s; do sleep 0.1; done; kill $!; wait $!; code=$?; cat %[1]s; exit $code", log),
		"Interrupted:", "… Deployment/web")
	output, _ := w.background("kubectl-rg status -n $NS deploy/web -w")
	w.eventually(patience, func() string { return lacks(output(), " UTC\ndeployment/web") })
}

func TestStatusTrustsAStoredVerdictOnlyWhileTheOperatorRuns(t *testing.T) {
	w := autoWorld(t)
	op := w.operator("--leader-elect", "--leader-election-namespace=resourcegroup-system")
	member := w.configMap("a")
	for _, name := range numbered("g%d", 11) {
		w.await(w.group(name, "ConfigMap/a").Name, "Ready=True")
	}
	w.patch(w.get("g0"), `{"metadata":{"labels":{"one":"true"}}}`)
	restricted := " --as-group=system:serviceaccounts" + w.user(`{apiGroups: [kpt.dev], resources: [resourcegroups], verbs: [list, watch]}`)
	w.expectExit(0, "kubectl rg status -n $NS --problems"+restricted, "11 ready")
	w.expectExit(0, "kubectl rg status -n $NS --problems"+strings.TrimPrefix(restricted, " --as-group=system:serviceaccounts"), "11 unknown")

	op.Stop(syscall.SIGTERM)
	w.delete(member)
	for _, selector := range []string{"", " -l one"} {
		w.expectExit(0, "kubectl rg status -n $NS --problems"+selector, "ConfigMap/a  NotFound", "1 in progress")
		w.expectExit(0, "kubectl rg status -n $NS --problems"+selector+restricted, "no sign that the operator is running", "1 unknown")
	}
}
