//go:build !race

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func TestUndeployKeepsEveryGroup(t *testing.T) {
	t.Parallel()
	w := ownCluster(t, localcluster.Options{})
	w.succeed("make deploy IMG=localhost:5000/operator:1")
	w.install("config/crd")
	w.contains(w.succeed("kubectl get deployments -A -o wide"), "localhost:5000/operator:1")
	w.group("inventory")

	w.contains(w.succeed("! make deploy IMG= && ! make undeploy OVERLAY="), "set IMG", "set OVERLAY")
	w.succeed("make undeploy IMG=")
	if left := w.succeed("kubectl get deployments,clusterroles -A -o name"); strings.Contains(left, "resourcegroup") {
		t.Errorf("left behind:\n%s", left)
	}
	w.contains(w.succeed("kubectl get crds -o jsonpath='{range .items[*]}{.metadata.name}/{.metadata.deletionTimestamp} {end}'"),
		"resourcegroups.kpt.dev/ ", "healthrules.rgstatus.dev/ ")
	w.get("inventory")
}

func TestOptionalManifests(t *testing.T) {
	w := newWorld(t)
	if kept := w.succeed("kubectl kustomize config/keep-crd"); strings.Contains(kept, "- resourcegroups.kpt.dev") || !strings.Contains(kept, "- healthrules.rgstatus.dev") {
		t.Errorf("config/keep-crd:\n%s", kept)
	}
	w.contains(w.succeed("kubectl apply --dry-run=server -k config/network-policy"), "networkpolicy.networking.k8s.io/resourcegroup-operator-metrics")
	w.contains(w.succeed("kubectl kustomize config/prometheus"), "kind: Service\n", "kind: ServiceMonitor", "kind: PrometheusRule")
}

func TestOverlayThatMovesTheOperatorMovesItsFlowSchema(t *testing.T) {
	w := newWorld(t)
	moved := w.succeed(fmt.Sprintf(`cp -R config %q && cd %[1]q &&
		echo '{namespace: platform, resources: [config/default]}' > kustomization.yaml && kubectl kustomize .`, w.TempDir()))
	_, flowSchema, _ := strings.Cut(moved, "kind: FlowSchema")
	flowSchema, _, _ = strings.Cut(flowSchema, "---")
	if w.contains(flowSchema, "namespace: platform"); strings.Contains(flowSchema, "resourcegroup-system") {
		t.Errorf("the old namespace is left:\n%s", flowSchema)
	}
}

func TestInstallFromAGitURL(t *testing.T) {
	w := newWorld(t)
	w.contains(w.succeed(fmt.Sprintf(`cp -R config %q && cd %[1]q && git init -q && git add . &&
		git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm config &&
		kubectl apply --dry-run=server -k "file://$PWD//config/default"`, w.TempDir())), "deployment.apps/resourcegroup-operator")
}
