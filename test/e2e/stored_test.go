//go:build !race

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func TestObjectsOfEarlierReleasesOpenWhole(t *testing.T) {
	t.Parallel()
	// Its HealthRule is for a built-in kind, and so would bear on other tests.
	w := ownCluster(t, localcluster.Options{})
	w.install("config/default")
	stored, err := os.ReadFile("testdata/stored/541c734.yaml")
	w.must(err)
	w.apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}}`)
	w.apply("%s", strings.ReplaceAll(string(stored), "namespace stored", "namespace $NS"))
	w.succeed("kubectl -n $NS label rg --all test=" + w.label)

	op := w.operator()
	op.settle("Job/migrate", "ResourceQuota/q")
	w.expectExit(0, "kubectl rg wait -n $NS ready", "ready is ready (2/2 ready)")
	w.expectExit(2, "kubectl rg wait -n $NS waiting --timeout 4s", "ConfigMap/absent")
	if n := op.writes("ready") + op.writes("waiting") + op.count("PUT", "healthrules"); n > 0 {
		t.Errorf("%d writes to what was right", n)
	}
}

func TestGeneratedGroupsOfEarlierReleasesOpenWhole(t *testing.T) {
	w := autoWorld(t)
	w.succeed("kubectl create namespace stored")
	w = w.in("stored")
	w.defineSources("Kustomization", "Application")
	w.storedSources()
	stored, err := os.ReadFile("testdata/stored/704eb16.yaml")
	w.must(err)
	w.apply("%s", stored)

	op := w.autoOperator()
	op.settle()
	w.expectExit(0, "kubectl rg wait -n $NS helm-shop flux-apps", "helm-shop is ready", "flux-apps is ready")
	w.expectExit(2, "kubectl rg wait -n $NS argocd-site --timeout 1s", "ConfigMap/absent")
	if n := op.groupWrites(); n > 0 {
		t.Errorf("%d writes to what was right", n)
	}

	// They are still the operator's to keep.
	w.succeed("kubectl -n $NS delete kustomization/apps application/site")
	w.awaitGroups("helm-shop")
}

func TestFailureThatAnEarlierReleaseRememberedStillCounts(t *testing.T) {
	w := autoWorld(t)
	w.defineSources("Kustomization")
	// Flux has tried again since, so only the group knows when the failure began.
	w.apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
		status: {observedGeneration: 1, lastAttemptedRevision: "main@sha1:1", %s}}`, fluxReady("False", "ReconciliationFailed"))
	stored, err := os.ReadFile("testdata/stored/94d3a78.yaml")
	w.must(err)
	w.apply("%s", stored)

	op := w.operator("--watch-label-selector=")
	op.settle("Kustomization/apps")
	w.expectExit(1, "kubectl rg wait -n $NS failing --timeout 0", "ReconciliationFailed")
	if n := op.writes("failing"); n > 0 {
		t.Errorf("%d writes to what was right", n)
	}
}

// storedSources are those of which 704eb16 generated the groups in testdata/stored.
func (w *world) storedSources() {
	w.Helper()
	w.configMap("a")
	w.forgeShop()
	w.apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, status: {observedGeneration: 1, %s,
		lastAppliedRevision: "main@sha1:1", lastAttemptedRevision: "main@sha1:1", inventory: {entries: [{id: $NS_a__ConfigMap, v: v1}]}}}`, fluxReady("True", "ReconciliationSucceeded"))
	w.apply(`{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: site}, spec: {destination: {name: in-cluster}},
		status: {sync: {status: Synced, revision: abc}, resources: [{kind: ConfigMap, namespace: $NS, name: absent, status: Synced}]}}`)
}
