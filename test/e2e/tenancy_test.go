package e2e

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func TestNoCrossNamespaceRefsTellsATenantNothing(t *testing.T) {
	w := newWorld(t)
	other := w.in(w.namespace())
	op := w.operator("--no-cross-namespace-refs", "--trusted-namespaces="+other.ns)
	w.configMap("mine")
	other.apply(`{apiVersion: v1, kind: Secret, metadata: {name: there}}`)
	other.group("there")
	w.group("app", "ConfigMap/mine", "Secret/there@"+other.ns, "Secret/absent@"+other.ns,
		"ClusterRole/view", "ClusterRole/absent@"+w.ns, "Group/there@"+other.ns, "Group/absent@"+other.ns)

	entries := w.await("app", "Ready=Unknown", "ConfigMap/mine Current", "Secret/there Unknown Reconciling=True CrossNamespaceRef").Status.Entries()
	for _, entry := range entries[2:] {
		if diff := gocmp.Diff(entries[1], entry, cmpopts.IgnoreTypes(v1alpha1.ObjectRef{})); diff != "" {
			t.Errorf("%s gets another answer:\n%s", entry.Name, diff)
		}
	}
	if n := op.count("/secrets") + op.count("/clusterroles"); n > 0 {
		t.Errorf("%d requests for refused kinds", n)
	}

	other.group("trusted", "ConfigMap/mine@"+w.ns, "ClusterRole/view")
	other.await("trusted", "Ready=True")
}

func TestGroupSeesAnotherNamespaceOnlyByConsent(t *testing.T) {
	w := newWorld(t)
	other, platform := w.in(w.namespace()), w.in(w.namespace())
	w.operator("--trusted-namespaces=" + platform.ns)
	other.apply(`{apiVersion: v1, kind: Pod, metadata: {name: there}, spec: {containers: [{name: a, image: a}]},
		status: {phase: Failed, containerStatuses: [{name: a, image: a, imageID: a, ready: false, restartCount: 0, state: {terminated: {exitCode: 1, message: PASSWORD}}}]}}`)
	other.apply(`{apiVersion: v1, kind: Secret, metadata: {name: synced, annotations: {config.k8s.io/owning-inventory: $NS_repo-sync}}}`)
	other.group("there")
	spy := w.draft("spy", "Pod/there@"+other.ns, "Pod/absent@"+other.ns, "Secret/synced@"+other.ns, "Pod/there@nowhere", "Group/there@"+other.ns, "Group/absent@"+other.ns)
	spy.Labels[v1alpha1.LabelInventoryID] = other.ns + "_repo-sync"
	w.create(spy)
	entries := w.await("spy", "absent NotFound Reconciling=True CrossNamespaceRef", "rgstatus.dev/allow-groups-from="+w.ns).Status.Entries()
	for _, entry := range entries {
		if diff := gocmp.Diff(entries[0], entry, cmpopts.IgnoreTypes(v1alpha1.ObjectRef{}, metav1.Time{})); diff != "" {
			t.Errorf("%s gets another answer:\n%s", entry.Name, diff)
		}
	}
	w.expectExit(0, "kubectl rg status -n $NS spy", "the group may not see a member in another namespace")
	platform.group("trusted", "Pod/there@"+other.ns)
	platform.await("trusted", "PASSWORD")

	for name, annotation := range map[string]string{
		"kpt": "config.k8s.io/owning-inventory: 4f2a-1700000000", "helm": "meta.helm.sh/release-namespace: " + w.ns, "ours": "rgstatus.dev/allow-groups-from: 'a, " + w.ns + "'",
	} {
		other.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {%s}}}`, name, annotation)
		group := w.draft(name, "ConfigMap/"+name+"@"+other.ns)
		if name == "kpt" {
			group.Labels[v1alpha1.LabelInventoryID] = "4f2a-1700000000"
		}
		w.await(w.create(group).Name, "Ready=True")
	}

	w.succeed("kubectl annotate namespace " + other.ns + " rgstatus.dev/allow-groups-from=$NS")
	w.await("spy", "PASSWORD", "does not exist in namespace "+other.ns)
	w.succeed("kubectl annotate namespace " + other.ns + " rgstatus.dev/allow-groups-from-")
	w.eventually(patience, func() string {
		return unless(!strings.Contains(render(w.get("spy")), "PASSWORD"), "consent cannot be taken back")
	})
}

func TestGeneratedGroupSeesWhatItsToolHasApplied(t *testing.T) {
	w := autoWorld(t)
	other := w.in(w.namespace())
	w.defineSources("Kustomization", "HelmRelease", "Application")
	w.autoOperator()
	// crashes makes a Deployment with some marks. Nothing marks its ReplicaSet or its Pod.
	crashes := func(name, marks string) {
		deployment := other.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, %s}, spec: {%s}, status: %s}`, name, marks, podTemplate, localcluster.Unavailable(1))
		other.pod(name+"-1-a", other.replicaSet(name+"-1", deployment, 1), "", crashing("containerStatuses", "app", "exitCode: 1, message: said by "+name, 3))
	}
	applied := "observedGeneration: 1, " + fluxReady("True", "ReconciliationSucceeded")

	byFlux := "labels: {kustomize.toolkit.fluxcd.io/namespace: " + w.ns + "}"
	crashes("flux", byFlux)
	other.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: flux, %s}}`, byFlux)
	other.apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: child, %s}, status: {observedGeneration: 1, %s}}`,
		byFlux, fluxReady("False", "BuildFailed"))
	w.apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, status: {%s, inventory: {entries: [{id: %s_flux_apps_Deployment},
		{id: _flux_rbac.authorization.k8s.io_ClusterRole}, {id: _view_rbac.authorization.k8s.io_ClusterRole}, {id: %[2]s_child_kustomize.toolkit.fluxcd.io_Kustomization}]}}}`, applied, other.ns)
	w.awaitGenerated("flux-apps", "said by flux", "ClusterRole/flux Current\n", "ClusterRole/view NotFound", "ResourceGroup/flux-child Failed", "BuildFailed")

	byRelease := "labels: {helm.toolkit.fluxcd.io/namespace: " + w.ns + "}"
	crashes("release", byRelease)
	other.forge("shop", deployedWith("{apiVersion: apps/v1, kind: Deployment, metadata: {name: release, "+byRelease+"}}"))
	w.apply(`{apiVersion: helm.toolkit.fluxcd.io/v1, kind: HelmRelease, metadata: {name: shop}, spec: {releaseName: shop, storageNamespace: %s},
		status: {%s, storageNamespace: %[1]s, history: [{name: shop, version: 1, status: deployed}]}}`, other.ns, applied)
	w.awaitGenerated("flux-shop", "said by release")
	other.awaitGroups("flux-child")

	for name, id := range map[string]string{"own": w.ns + "_own", "central": "central"} {
		crashes(name, fmt.Sprintf(`annotations: {argocd.argoproj.io/tracking-id: "%s:apps/Deployment:%s/%s"}`, id, other.ns, name))
		w.apply(`{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: %s}, spec: {destination: {name: in-cluster}},
			status: {sync: {status: Synced}, resources: [{group: apps, kind: Deployment, namespace: %s, name: %[1]s, status: Synced}]}}`, name, other.ns)
		w.awaitGenerated("argocd-"+name, "said by "+name)
	}
}

func TestPackageKeepsItsMembersWhenItsIDIsCopied(t *testing.T) {
	w := newWorld(t)
	there, spy := w.in(w.namespace()), w.in(w.namespace())
	op := w.operator()
	id := fmt.Sprintf("%x-1700000000", sha1.Sum([]byte(w.ns+":package"))) // So kpt makes it.
	there.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {config.k8s.io/owning-inventory: %s}}}`, id)
	for _, in := range []*world{w, spy} {
		group := in.draft("package", "ConfigMap/a@"+there.ns)
		group.Labels[v1alpha1.LabelInventoryID] = id
		in.create(group)
	}
	spy.await("package", "ConfigMap/a NotFound Reconciling=True CrossNamespaceRef")
	op.settle()
	w.await("package", "Ready=True")
}

// deployedFlags are the arguments of an installed Deployment.
func (w *world) deployedFlags(name string) []string {
	w.Helper()
	var deployment appsv1.Deployment
	w.must(w.cluster.Client.Get(w.Context(), client.ObjectKey{Namespace: "resourcegroup-system", Name: name}, &deployment))
	return append(deployment.Spec.Template.Spec.Containers[0].Args, "--leader-election-namespace="+deployment.Namespace)
}

func TestOverlays(t *testing.T) {
	t.Parallel()
	elsewhere := ownCluster(t, localcluster.Options{})
	w := elsewhere.in(metav1.NamespaceDefault)

	// config/namespaced, under exactly its own rights, and with a second namespace added as it says.
	w.install("config/namespaced")
	second := w.in(w.namespace())
	second.succeed("sed 's/namespace: default/namespace: $NS/' config/namespaced/roles.yaml | kubectl apply -f -")
	op := w.operator(append(w.deployedFlags("resourcegroup-operator"), "--watch-namespaces="+second.ns)...)
	second.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {rgstatus.dev/allow-groups-from: default}}}`)
	elsewhere.group("unwatched")
	w.group("app", "ConfigMap/a@"+second.ns, "ConfigMap/b@"+elsewhere.ns, "ClusterRole/view", "Widget/late")
	w.await("app", "ConfigMap/a Current", "ConfigMap/b Unknown Reconciling=True NamespaceNotWatched", "ClusterRole/view Unknown", "KindNotFound")
	w.crd("Widget", "v1", "Namespaced", "")
	w.widget("v1", "late", readyStatus)
	w.awaitWithin(recovery, "app", "Widget/late Current")
	if status := render(elsewhere.get("unwatched")); status != "" {
		t.Errorf("a group outside the namespaces got %s", status)
	}
	op.expectNoErrors()
	op.Stop(syscall.SIGTERM)

	// config/sharded: a subgroup in the other shard rolls up, and a group moves over.
	w.install("config/sharded")
	shardA := w.operator(w.deployedFlags("resourcegroup-operator")...)
	shardB := w.operator(w.deployedFlags("resourcegroup-operator-b")...)
	child := w.draft("child", "Secret/s")
	child.Labels["shard"] = "b"
	w.create(child)
	w.group("parent", "Group/child")
	w.await("parent", "Ready=False", "Secret/s: NotFound")
	secret := w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: s}}`)
	w.await("parent", "Ready=True")
	shardA.expectWrites("child", 0)
	shardB.expectWrites("parent", 0)

	before := shardB.writes("child")
	w.patch(child, `{"metadata":{"labels":{"shard":null}}}`)
	shardA.settle("Secret/s")
	shardA.expectWrites("child", 0)
	w.delete(secret)
	w.await("child", "Secret/s NotFound")
	shardA.expectWrites("child", 1)
	shardB.expectWrites("child", before)
}

func TestStandbyTakesOverAndRewritesNothing(t *testing.T) {
	w := newWorld(t)
	flags := []string{"--leader-elect", "--leader-election-namespace=resourcegroup-system"}
	leader := w.operator(flags...)
	w.configMap("a")
	w.group("right", "ConfigMap/a")
	w.await("right", "Ready=True")
	standby := w.operator(flags...)
	standby.awaitProbe("/readyz", http.StatusOK)
	leader.settle()
	w.eventually(patience, func() string { return unless(standby.watches("/configmaps") > 0, "the standby watches no member") })
	if strings.Contains(standby.metrics(), "resourcegroup_ready{") {
		t.Error("the standby has series for groups")
	}
	if n := standby.count("PUT", "/status"); n > 0 {
		t.Errorf("the standby made %d writes", n)
	}

	leader.Stop(syscall.SIGTERM)
	w.group("new")
	w.awaitWithin(5*time.Second, "new", "Ready=True")
	standby.settle("ConfigMap/a")
	standby.expectWrites("right", 0)
}

func TestSecretDataGoesNowhere(t *testing.T) {
	w := newWorld(t)
	const marker = "MARKER-4f9c1e"
	w.succeed(`kubectl -n $NS apply -f - <<< '{"apiVersion":"v1","kind":"Secret","metadata":{"name":"s","finalizers":["example.com/hold"]},"stringData":{"k":"` + marker + `"}}'`)
	w.contains(w.succeed("kubectl -n $NS get secret s -o jsonpath={.metadata.annotations}"), marker)
	op := w.operator("--log-level=debug")
	w.group("app", "Secret/s")
	w.await("app", "Ready=True")
	w.succeed("kubectl -n $NS delete secret s --wait=false")
	w.await("app", "Secret/s Terminating")

	for location, held := range map[string]string{
		"status or Events": w.succeed("kubectl -n $NS get rg,events -o yaml"),
		"log":              op.Log(),
		"metrics":          op.metrics(),
	} {
		if strings.Contains(held, marker) || strings.Contains(held, base64.StdEncoding.EncodeToString([]byte(marker))) {
			t.Errorf("the marker is in the %s:\n%s", location, held)
		}
	}
	// Anyone can write an owner reference, with any kind.
	w.apply(`{apiVersion: v1, kind: Pod, metadata: {name: owned, ownerReferences: [{apiVersion: v1, kind: TLSSecret, name: s, uid: a, controller: true}]},
		spec: {containers: [{name: app, image: a}]}, status: %s}`, waiting("ErrImagePull", "manifest unknown"))
	w.crd("Widget", "v1", "Namespaced", "")
	w.pod("broken", w.widget("v1", "a", `{conditions: [{type: Ready, status: "False"}]}`), "", waiting("ErrImagePull", "manifest unknown"))
	w.await(w.group("owner", "Widget/a").Name, "ImagePullBackOff")
	op.settle("Widget/a")
	if all, bare := op.count("/secrets"), op.count("/secrets", "as=PartialObjectMetadata"); all == 0 || bare != all {
		t.Errorf("of %d requests for Secrets, %d asked for metadata only", all, bare)
	}
}
