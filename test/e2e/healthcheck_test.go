package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	}
	return table
}

// healthChecks returns what Flux and Argo CD make of the group shop: the result of kstatus, and that of our script.
func (w *world) healthChecks() string {
	w.Helper()
	group := w.awaitObject(v1alpha1.GroupVersion.String(), v1alpha1.Kind, "shop")
	flux, err := kstatus.Compute(group)
	w.must(err)

	var patch corev1.ConfigMap
	content, err := os.ReadFile(filepath.Join(w.cluster.Root, "config/gitops/argocd-cm.yaml"))
	w.must(errors.Join(err, yaml.Unmarshal(content, &patch)))
	state := lua.NewState()
	defer state.Close()
	state.SetGlobal("obj", toLua(state, group.Object))
	w.must(state.DoString(patch.Data["resource.customizations.health.kpt.dev_ResourceGroup"]))
	argo := state.ToTable(-1)
	return fmt.Sprint(flux.Status, " ", argo.RawGetString("status"), " ", argo.RawGetString("message"))
}

func TestFluxAndArgoCDCanWaitForAGroup(t *testing.T) {
	w := newWorld(t)
	deploy := func(image string) {
		manifest := w.file("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {" + strings.Replace(podTemplate, "web:1", image, 1) + "}}")
		w.succeed("kubectl rg create shop --append --label test=" + w.label + " -f " + manifest + " | kubectl -n $NS apply -f -")
	}
	expect := func(want ...string) {
		t.Helper()
		w.eventually(patience, func() string { return lacks(w.healthChecks(), want...) })
	}
	// The operator is stopped during each apply, which makes it as slow as it can be.
	deploy("web:1")
	w.contains(w.healthChecks(), "InProgress Progressing")
	op := w.operator()
	web := w.awaitObject("apps/v1", "Deployment", "web")
	w.setStatus(web, localcluster.DeadlineExceeded(1))
	expect("Failed Degraded", "Deployment/web", "ProgressDeadlineExceeded")

	op.Stop(syscall.SIGTERM)
	deploy("web:1")
	w.contains(w.healthChecks(), "Failed Degraded")
	deploy("web:2")
	w.contains(w.healthChecks(), "InProgress Progressing")
	op = w.operator()
	w.setStatus(web, localcluster.Available(2, 1))
	expect("Current Healthy")

	op.Stop(syscall.SIGTERM)
	deploy("web:3")
	w.contains(w.healthChecks(), "InProgress Progressing")
	w.operator()
	w.succeed("kubectl -n $NS annotate rg/shop configsync.gke.io/status=disabled")
	expect("Current Healthy")
}
