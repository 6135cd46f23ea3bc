package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func TestPluginNeedsNothingInstalled(t *testing.T) {
	t.Parallel()
	w := ownCluster(t, localcluster.Options{})
	dir := w.TempDir()
	w.succeed("cp config/samples/shop.yaml " + dir + " && echo '{namespace: $NS, resources: [shop.yaml]}' >" + dir + "/kustomization.yaml && kubectl apply -k " + dir)
	w.expectExit(2, "kubectl rg wait -k "+dir+" --timeout 0", "2/4 ready", "Deployment/web in "+w.ns)
	w.succeed("kubectl -n $NS scale deployment/web --replicas 1")
	w.rollOutWeb()
	w.setStatus(w.awaitObject("batch/v1", "Job", "migrate"), localcluster.JobComplete)
	w.expectExit(0, "kubectl rg wait -n $NS -k "+dir+" deploy/web svc/web", "is ready (4/4 ready)", "deployment/web is ready", "service/web is ready")
	w.expectExit(0, "kubectl rg wait -n $NS -f "+dir+" -o markdown", "### ✓ `"+dir[:20], "Ready, 4/4 ready")

	w.expectExit(1, "kubectl rg status -n $NS", "no ResourceGroup CRD", "kubectl rg status helm/NAME")
	w.expectExit(3, "kubectl rg wait -n $NS shop", "no ResourceGroup CRD", "-f FILE")
	w.expectExit(3, "kubectl rg wait -n $NS deploymnet/web", `"deploymnet" is not a type`)

	output, exit := w.background("kubectl rg wait -n $NS --for=delete --timeout 90s -k " + dir)
	w.eventually(patience, func() string { return lacks(output(), "0/4 gone") })
	w.succeed("kubectl delete --cascade=background -k " + dir)
	if code := exit(); code != 0 {
		t.Errorf("exit %d:\n%s", code, output())
	}
}

func TestFluxAndArgoCDBringTheirInventories(t *testing.T) {
	t.Parallel()
	w := ownCluster(t, localcluster.Options{})
	w.defineSources("Kustomization", "HelmRelease", "Application")
	w.succeed(w.helm(4) + "install" + chart)
	const ready = `observedGeneration: 1, conditions: [{type: Ready, status: "True", observedGeneration: 1}]`
	w.apply(`{apiVersion: helm.toolkit.fluxcd.io/v1, kind: HelmRelease, metadata: {name: shop}, status: {%s, history: [{name: shop, chartName: shop, chartVersion: 1.2.0}]}}`, ready)
	w.apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, status: {%s, lastAppliedRevision: "main@sha1:abc", inventory: {entries: [
		{id: $NS_apps_kustomize.toolkit.fluxcd.io_Kustomization}, {id: $NS_shop_helm.toolkit.fluxcd.io_HelmRelease}, {id: _system__basic-user_rbac.authorization.k8s.io_ClusterRole}]}}}`, ready)
	const application = `{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: %s}, spec: {destination: {name: %s}},
		status: {sync: {status: Synced, revision: abc}, resources: [{group: apps, kind: Deployment, namespace: $NS, name: web, status: Synced}]}}`
	w.apply(application, "near", "in-cluster")
	w.apply(application, "far", "production")

	w.expectExit(0, "kubectl rg status -n $NS kustomization/apps", "kustomization/apps  InProgress  2/3 ready  main@sha1:abc", "HelmRelease/shop", "Deployment/web")
	w.expectExit(2, "kubectl rg wait -n $NS app/near --timeout 0", "Deployment/web")
	w.rollOutWeb()
	w.expectExit(0, "kubectl rg wait -n $NS kus/apps app/near", "kustomization/apps is ready (3/3 ready; main@sha1:abc)", "application/near is ready")
	w.expectExit(3, "kubectl rg wait -n $NS app/far", "it deploys to another cluster")
	w.expectExit(1, "kubectl rg status -n $NS", "kubectl rg status -n "+w.ns+" helm/shop", " kustomization/apps\n")
}

func TestGroupsWithNoOperatorAreJudgedLive(t *testing.T) {
	w := newWorld(t)
	w.configMap("a")
	w.group("good", "ConfigMap/a")
	w.expectExit(0, "kubectl rg wait $NS/good", w.ns+"/good is ready", "No operator has reported")
	w.expectExit(0, "kubectl rg wait -A -l test="+w.label)
	w.expectExit(3, "kubectl rg wait -A -l test=nobodys", "no ResourceGroup is selected")

	// What create has marked stays ignored while it is absent, and is never the culprit.
	w.succeed(`kubectl rg create marked -n $NS --label test=` + w.label + ` -f - <<< '{"kind":"List","items":[{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"b"}},
		{"apiVersion":"v1","kind":"Secret","metadata":{"name":"optional","annotations":{"rgstatus.dev/ignore":"true"}}}]}' | kubectl apply -f -`)
	w.expectExit(2, "kubectl rg wait -n $NS marked --timeout 0 -o json 2>/dev/null", `"ignored": true`, "0/1 ready; ConfigMap/b")
	w.operator()
	w.configMap("b")
	w.await("marked", "Ready=True AllCurrent 1/1", "Secret/optional NotFound", "Ignored=True", "Warning=True IgnoredNotReady")
	w.expectExit(0, "kubectl rg status -n $NS marked", "- Secret/optional", "ignored; NotFound")

	output, exit := w.background("kubectl rg wait -n $NS good --for=delete --timeout 90s")
	w.eventually(patience, func() string { return lacks(output(), "0/1 gone") })
	w.succeed("kubectl -n $NS delete rg/good && kubectl -n $NS delete configmap/a")
	if code := exit(); code != 0 {
		t.Errorf("exit %d:\n%s", code, output())
	}
}

func TestTargetThatReadsInTwoWaysNamesBothSpellings(t *testing.T) {
	w := newWorld(t).in("service")
	w.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: service}}`)
	w.group("web")
	w.expectExit(3, "kubectl rg wait service/web", "write `service.v1/web` or `-n service web`")
	w.expectExit(1, "kubectl rg status service.v1/web", `no Service "web"`)
}

func TestListingPutsTheWorstFirstAndTakesFewRequests(t *testing.T) {
	w := newWorld(t)
	w.operator()
	w.job("migrate", "", localcluster.JobFailed)
	w.group("a-fine")
	w.group("z-broken", "Job/migrate")
	const chain = 40
	for i := range chain {
		w.group(fmt.Sprint("link-", i), fmt.Sprint("Group/link-", i+1))
	}
	w.await("z-broken", "Stalled=True")
	w.await("a-fine", "Ready=True")

	link, through := w.link()
	out := w.expectExit(0, "kubectl rg status -n $NS"+through, "42 groups: 1 failed, 40 in progress, 1 ready\n")
	if !strings.HasPrefix(out, "z-broken") || strings.Count(out, "NotFound  ") != 1 || link.count()-link.count("/leases") > 20 {
		t.Errorf("after %d requests:\n%s", link.count(), out)
	}
	if out := w.expectExit(0, "kubectl rg status -n $NS --problems", "42 groups"); strings.Contains(out, "a-fine") {
		t.Errorf("with --problems:\n%s", out)
	}
}

func TestWaitOutlastsASlowAndFlakyServer(t *testing.T) {
	w := worldIn(t, shared)
	const members = 3000
	var manifests strings.Builder
	for i := range members {
		fmt.Fprintf(&manifests, "{apiVersion: v1, kind: ConfigMap, metadata: {name: m%d}}\n---\n", i)
	}
	file := filepath.Join(w.TempDir(), "all.yaml")
	w.must(os.WriteFile(file, []byte(manifests.String()), 0o600))
	w.inBulk(members, func(i int) error {
		return w.cluster.Client.Create(w.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: w.ns, Name: fmt.Sprint("m", i)}})
	})

	t.Parallel() // What is left is a minute of waiting for slow answers.
	for as, most := range map[string]int{"": 30, w.user(`{apiGroups: [""], resources: [configmaps], verbs: [get]}`): members + 30} {
		link, through := w.link()
		var requests atomic.Int32
		link.inject(func(rw http.ResponseWriter, r *http.Request) bool {
			delay("", 60*time.Millisecond)(rw, r)
			n := requests.Add(1)
			return (n == 1 || n%1000 == 4) && refuse("", apierrors.NewTooManyRequests("later", 1))(rw, r)
		})
		w.expectExit(0, "kubectl rg wait -n $NS --timeout 0 -f "+file+through+as, "3000/3000 ready")
		if n := link.count(); n > most {
			t.Errorf("%d requests%s", n, as)
		}
	}
	w.expectExit(3, "kubectl rg wait --timeout 0 -f "+file+" --server http://"+localcluster.FreeAddress(), "unable to read from the cluster", "connection refused")
}

func TestWhatIsNamedOrAppliedCountsWhateverItsMarks(t *testing.T) {
	w := newWorld(t)
	web := w.deployment("web", "{}")
	w.patch(web, `{"metadata":{"annotations":{"rgstatus.dev/ignore":"true"}}}`)
	w.setStatus(web, localcluster.DeadlineExceeded(web.GetGeneration()))
	w.expectExit(1, "kubectl rg wait -n $NS deploy/web")
	w.job("migrate", "", localcluster.JobFailed)
	w.expectExit(1, `kubectl rg wait -n $NS -f - <<< '{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}}'`, "Job/migrate")

	// Manifests that hold a group of their own name are no cycle.
	w.group("shop")
	w.expectExit(0, "cd "+w.TempDir()+" && kubectl -n $NS get rg shop -o yaml >shop && kubectl rg wait -n $NS -f shop")
}

func TestPollingDoesNotPassOnMembersFromBeforeTheApply(t *testing.T) {
	w := newWorld(t)
	w.deployment("web", localcluster.Available(1, 1))
	poller := w.user(`{apiGroups: [apps], resources: [deployments], verbs: [get]}, {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}`)
	output, exit := w.background("kubectl rg wait -n $NS deploy/web configmap/last --timeout 10s" + poller)
	w.eventually(patience, func() string { return lacks(output(), "deployment/web: ready") })
	w.succeed("kubectl -n $NS set image deployment/web app=web:2")
	w.configMap("last")
	if code := exit(); code != 2 {
		t.Errorf("exit %d:\n%s", code, output())
	}
}
