//go:build dist

package e2e

import (
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"syscall"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/localcluster"
)

// TestRelease needs dist/, which `make test-dist` builds first.
func TestRelease(t *testing.T) {
	w := ownCluster(t, localcluster.Options{})
	dir := t.TempDir()
	outside := func(script string) string {
		return w.succeed(fmt.Sprintf("cd %q && PATH=$PWD:$PATH && %s", dir, script))
	}
	w.succeed(fmt.Sprintf("cp dist/* %q", dir))
	outside(fmt.Sprintf("{ sha256sum -c checksums.txt || shasum -a 256 -c checksums.txt; } && tar -xzf *_%s_%s.tar.gz", goruntime.GOOS, goruntime.GOARCH))

	archives, err := filepath.Glob(filepath.Join(dir, "*.tar.gz"))
	w.must(err)
	stamp := strings.Split(filepath.Base(archives[0]), "_")[1]
	w.contains(outside("resourcegroup-operator --version && kubectl rg version"), "resourcegroup-operator "+stamp+"\n", "kubectl-rg "+stamp+"\n")

	var krew struct {
		Spec struct {
			Platforms []struct{ URI, SHA256, Bin string }
		}
	}
	w.must(yaml.Unmarshal([]byte(outside("cat rg.yaml")), &krew))
	if len(krew.Spec.Platforms) != len(archives) {
		t.Errorf("the krew manifest has %+v, for %v", krew.Spec.Platforms, archives)
	}
	for _, platform := range krew.Spec.Platforms {
		w.contains(outside("cat checksums.txt; tar -tzf "+platform.URI), platform.SHA256+"  "+platform.URI, "\n"+platform.Bin+"\n")
	}

	w.succeed(fmt.Sprintf("cp -R config %q", dir))
	// Each way must bring its own rights.
	for i, install := range [][2]string{
		{w.helm(4) + "install operator *.tgz -n resourcegroup-system --create-namespace", w.helm(4) + "uninstall operator -n resourcegroup-system"},
		{"kubectl apply -f install.yaml", "kubectl delete clusterrolebinding resourcegroup-operator"},
		{"kubectl apply -k config/default", "true"},
	} {
		outside(install[0] + " && until kubectl get resourcegroups; do sleep 0.1; done")
		config, err := w.cluster.AsOperator(t.Context())
		w.must(err)
		operator, err := w.cluster.StartOperator(filepath.Join(dir, "resourcegroup-operator"), config, w.deployedFlags("resourcegroup-operator")...)
		w.must(err)
		w.contains(outside(fmt.Sprintf("kubectl create configmap settings --dry-run=client -o yaml | kubectl rg create app%d -f - --append | kubectl apply -f - && "+
			"kubectl wait --for=condition=Ready rg/app%[1]d --timeout 90s && kubectl rg wait app%[1]d", i)), "is ready (1/1 ready)")
		operator.Stop(syscall.SIGTERM)
		outside(install[1])
	}
}
