package e2e

import (
	"fmt"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func TestEachClusterIsJudgedApart(t *testing.T) {
	w := newWorld(t)
	// Contexts of different namespaces stand for clusters.
	broken, config := w.in(w.namespace()), w.TempDir()+"/config"
	w.job("migrate", "", localcluster.JobComplete)
	broken.job("migrate", "", localcluster.JobFailed)
	w.succeed(fmt.Sprintf(`cp $KUBECONFIG %s && export KUBECONFIG=%[1]s && kubectl config set-cluster down --server https://127.0.0.1:1 &&
		kubectl config set-context eu --cluster local --user local --namespace $NS && kubectl config set-context us --cluster local --user local --namespace %s &&
		kubectl config set-context asia --cluster down --user local`, config, broken.ns))
	flags := " job/migrate --kubeconfig " + config + " --context eu"
	w.expectExit(0, "kubectl rg wait"+flags+" --context local -n $NS", "✓ eu: job/migrate is ready", "✓ local: job/migrate is ready")
	w.expectExit(3, "kubectl rg wait"+flags+" --context none", "error: none: ", "eu: job/migrate  Ready")
	w.expectExit(1, "kubectl rg wait"+flags+" --context none --context us", "eu: job/migrate  Ready", "us: job/migrate  Failed", "kubectl --context us -n")
	w.expectExit(1, "kubectl rg status"+flags+" --context asia --context us", "error: asia: ", "eu: job/migrate  Ready", "us: job/migrate  Failed")
	w.expectExit(0, "kubectl rg status"+flags+" --context us -o json", `"context": "eu"`, `"context": "us"`)
	w.expectExit(1, "kubectl rg history"+flags+" --context us", "only wait and status")
}
