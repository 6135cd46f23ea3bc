//go:build dist

package e2e

import (
	"fmt"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"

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
	outside("kubectl apply -f install.yaml && until kubectl get resourcegroups; do sleep 0.1; done")

	archives, err := filepath.Glob(filepath.Join(dir, "*.tar.gz"))
	w.must(err)
	stamp := strings.Split(filepath.Base(archives[0]), "_")[1]
	w.contains(outside("resourcegroup-operator --version && kubectl rg version"), "resourcegroup-operator "+stamp+"\n", "kubectl-rg "+stamp+"\n")

	config, err := w.cluster.AsOperator(t.Context())
	w.must(err)
	_, err = w.cluster.StartOperator(filepath.Join(dir, "resourcegroup-operator"), config, w.deployedFlags("resourcegroup-operator")...)
	w.must(err)
	w.contains(outside("kubectl create configmap settings --dry-run=client -o yaml | kubectl rg create app -f - --append | kubectl apply -f - && "+
		"kubectl rg wait app --timeout 90s"), "app is ready (1/1 ready)")
}
