package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/localcluster"
)

// narrowCRD has what kpt's CRD has: no subgroups, no columns, and a required
// observedGeneration. It also lacks sourceHash, to show that any pruned field is survived.
func narrowCRD() string {
	object := func(required string, fields ...string) string {
		for i, field := range fields {
			if !strings.Contains(field, ":") {
				fields[i] += ": {type: string}"
			}
		}
		return fmt.Sprintf("{type: object, required: [%s], properties: {%s}}", required, strings.Join(fields, ", "))
	}
	array := func(name, items string) string { return name + ": {type: array, items: " + items + "}" }
	conditions := array("conditions", object("type, status", "type", "status", "reason", "message", "lastTransitionTime: {type: string, format: date-time}"))
	spec := object("", array("resources", object("group, kind, namespace, name", "group", "kind", "namespace", "name")))
	status := object("observedGeneration", "observedGeneration: {type: integer, format: int64, default: 0}", conditions,
		array("resourceStatuses", object("group, kind, namespace, name, status", "group", "kind", "namespace", "name", "status", "strategy", "actuation", "reconcile", conditions)))
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: resourcegroups.kpt.dev},
		spec: {group: kpt.dev, scope: Namespaced, names: {kind: ResourceGroup, plural: resourcegroups}, versions: [{name: v1alpha1,
		served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: ` + object("", "spec: "+spec, "status: "+status) + `}}]}}`
}

func TestInstallOverTheCRDOfKpt(t *testing.T) {
	t.Parallel()
	w := ownCluster(t, localcluster.Options{})
	out, code := w.shell("resourcegroup-operator")
	if want := "resourcegroup-operator: the ResourceGroup CRD is not installed; run `kubectl apply -k config/crd`\n"; out != want || code != 1 {
		t.Errorf("without the CRD: exit %d, %q", code, out)
	}

	w.succeed("kubectl apply -f - <<'EOF'\n" + strings.ReplaceAll(narrowCRD(), "\t", " ") + "\nEOF\nkubectl apply -k config/manager")
	w.install("config/rbac")
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {configmanagement.gke.io/token: "0123456789"}}}`)
	w.deployment("web", localcluster.DeadlineExceeded(1))
	w.group("db")
	op := w.operator()
	w.await("db", "Ready=True")
	w.group("app", "ConfigMap/a", "Deployment/web", "ResourceGroup/db")
	verdict := []string{"Stalled=True ComponentFailed 2/3 ready", "Deployment/web Failed Stalled=True", "ResourceGroup/db Current"}
	w.await("app", verdict...)
	op.settle()
	op.settle()
	if writes := op.writes("app"); writes > 2 {
		t.Errorf("%d writes, where one more than needed shows that a field is pruned", writes)
	}

	if out := w.install("config/default"); strings.Contains(out, "Warning") {
		t.Errorf("installing warned:\n%s", out)
	}
	w.await("app", verdict...)
	w.eventually(patience, func() string {
		out, _ := w.shell("rm -rf $KUBECACHEDIR; kubectl -n $NS get rg app")
		return lacks(out, "READY", "ComponentFailed")
	})
}

func TestRolesGrantWhatTheySay(t *testing.T) {
	w := newWorld(t)
	w.succeed("kubectl -n $NS create rolebinding v --clusterrole=resourcegroup-viewer --user=viewer && " +
		"kubectl -n $NS create rolebinding e --clusterrole=resourcegroup-editor --user=editor")
	const operator = "system:serviceaccount:resourcegroup-system:resourcegroup-operator"
	for _, c := range []struct{ user, action, want string }{
		{operator, "watch secrets", "yes"},
		{operator, "update resourcegroups --subresource=status", "yes"},
		{operator, "update resourcegroups", "no"},
		{operator, "create configmaps", "no"},
		{operator, "get pods --subresource=exec", "no"},
		{operator, "update leases", "no"},
		{"viewer", "list resourcegroups", "yes"},
		{"viewer", "create resourcegroups", "no"},
		{"editor", "update resourcegroups --subresource=status", "yes"},
	} {
		w.eventually(patience, func() string {
			out, _ := w.shell("kubectl -n $NS auth can-i " + c.action + " --as=" + c.user)
			return unless(strings.HasPrefix(out, c.want), "can %s %s: %s", c.user, c.action, out)
		})
	}
	aggregated := w.succeed("kubectl get clusterroles --show-labels | grep ^resourcegroup | grep aggregate-to")
	if !strings.HasPrefix(aggregated, "resourcegroup-viewer") || strings.Count(aggregated, "\n") != 1 {
		t.Errorf("only the viewer should aggregate:\n%s", aggregated)
	}
}

func TestBadStartGetsOneClearLine(t *testing.T) {
	w := newWorld(t)
	nowhere, err := w.cluster.WriteKubeconfig(&rest.Config{Host: "https://" + localcluster.FreeAddress(), BearerToken: "none"})
	w.must(err)
	for command, want := range map[string]string{
		"resourcegroup-operator --no-such":                                          "not defined: -no-such; see --help",
		"resourcegroup-operator --concurrency=0":                                    "--concurrency must be at least 1",
		"resourcegroup-operator --log-level=loud":                                   "use debug, info, warn or error",
		"resourcegroup-operator --kubeconfig=/no/such":                              "check --kubeconfig",
		"resourcegroup-operator --kubeconfig=" + nowhere:                            "cannot reach the API server",
		"env -u KUBERNETES_SERVICE_HOST KUBECONFIG=/no/such resourcegroup-operator": "found no kubeconfig; pass --kubeconfig",
	} {
		if out, code := w.shell(command); code == 0 || strings.Count(out, "\n") != 1 || !strings.Contains(out, want) {
			t.Errorf("%s: exit %d:\n%s", command, code, out)
		}
	}
	w.contains(w.succeed("resourcegroup-operator --metrics-addr=0 --enable-leader-election --version"), "resourcegroup-operator devel")
}
