//go:build dist

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	goruntime "runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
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

	w.contains(outside("grep -o 'pkg:golang/[^\"]*' *.spdx.json && cat checksums.txt"), "pkg:golang/k8s.io/client-go@v", ".spdx.json\n")

	standIn := "PATH=" + filepath.Dir(w.succeed("hack/tool.sh helm-4 2>/dev/null")) + ":$PATH helm-rg "
	w.contains(outside(standIn+"version && "+standIn+"--help"), "version.BuildInfo", "--rg-strict")
	w.contains(outside("kubectl_complete-rg wait -o ''"), "markdown")
	krew := strings.TrimSpace(w.succeed("go tool -modfile=hack/krew/go.mod -n krew"))
	// krew insists on an index, which an empty repository satisfies.
	w.contains(outside(fmt.Sprintf("export KREW_ROOT=$PWD/krew KREW_NO_UPGRADE_CHECK=1 && git init -q krew/index/default && "+
		"%q install --manifest=rg.yaml --archive=%q && krew/bin/kubectl-rg version", krew, archives[0])), "kubectl-rg "+stamp)

	w.succeed(fmt.Sprintf("cp -R config %q", dir))
	// Each way must bring its own rights.
	for i, install := range [][2]string{
		{w.helm(4) + "install operator *.tgz -n resourcegroup-system --create-namespace", w.helm(4) + "uninstall operator -n resourcegroup-system"},
		{"kubectl apply -f install.yaml", "kubectl delete clusterrolebinding resourcegroup-operator"},
		{"kubectl apply -k config/default", "true"},
	} {
		outside(install[0] + " && until kubectl auth can-i list pods --as system:serviceaccount:resourcegroup-system:resourcegroup-operator; do sleep 0.1; done")
		config, err := w.cluster.AsOperator(t.Context())
		w.must(err)
		operator, err := w.cluster.StartOperator(filepath.Join(dir, "resourcegroup-operator"), config, w.deployedFlags("resourcegroup-operator")...)
		w.must(err)
		outside("until kubectl get resourcegroups; do sleep 0.1; done")
		w.contains(outside(fmt.Sprintf("kubectl create configmap settings --dry-run=client -o yaml | kubectl rg create app%d -f - --append | kubectl apply -f - && "+
			"kubectl wait --for=condition=Ready rg/app%[1]d --timeout 90s && kubectl rg wait app%[1]d", i)), "is ready (1/1 ready)")
		operator.Stop(syscall.SIGTERM)
		outside(install[1])
	}
}

func TestReleaseAndCheckoutInstallAsHelmPlugins(t *testing.T) {
	w := worldIn(t, shared)
	archives, err := filepath.Glob(filepath.Join(w.cluster.Root, "dist", "*.tar.gz"))
	w.must(err)
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(archives[0]))))
	defer server.Close()
	checkout := filepath.Join(t.TempDir(), "rg.git")
	w.succeed(fmt.Sprintf(`mkdir %[1]q && git ls-files -z --cached --others --exclude-standard | tar -c --null -T - | tar -x -C %[1]q && cd %[1]q &&
		git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm test`, checkout))

	for _, major := range []int{localcluster.OldestHelm, 3, 4} {
		for _, source := range []string{server.URL + "/" + filepath.Base(archives[0]), "file://" + checkout, checkout} {
			// Helm installs some sources here, whatever HELM_PLUGINS says.
			helm := regexp.MustCompile(`HELM_DATA_HOME=\S+`).ReplaceAllLiteralString(w.helm(major), "HELM_DATA_HOME="+t.TempDir())
			install := helm + "plugin install " + source
			if major == 4 {
				install += " --verify=false"
			}
			w.succeed(install)
			w.expectExit(2, helm+"rg upgrade --install"+chart+" --timeout 1s", "STATUS: deployed", "… Deployment/web")
			w.succeed(helm + "plugin uninstall rg")
		}
	}
}

// The package must be of use without the internal ones, which a test inside the module cannot show.
func TestReleaseOfThePackageWorksInAnotherModule(t *testing.T) {
	w := worldIn(t, shared)
	dir := t.TempDir()
	w.must(os.WriteFile(filepath.Join(dir, "main.go"), []byte(`package main

import (
	"context"
	"fmt"
	"os"

	"github.com/resourcegroup-operator/resourcegroup-operator/readiness"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	config, _ := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	result, err := readiness.Check(context.Background(), config, []readiness.Object{{Kind: "ConfigMap", Namespace: "default", Name: "none"}}, readiness.Options{})
	fmt.Println(result.Status, result.Problems[0].Reason, err)
}
`), 0o600))
	w.contains(w.succeed(fmt.Sprintf(`module=$(go list -m) && root=$PWD && cp go.mod go.sum %q && cd %[1]q &&
		go mod edit -module=example.com/tool -require=$module@v0.0.0 -replace=$module=$root && go run .`, dir)), "InProgress NotFound <nil>")
}
