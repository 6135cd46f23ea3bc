package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
)

// defineSources installs CRDs in the place of Flux's and Argo CD's own.
func (w *world) defineSources(names ...string) {
	w.Helper()
	gitRepository := inventory.Storage{Kind: schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: "GitRepository"}}
	for _, storage := range append(slices.Clone(tools.Storage()), gitRepository) {
		if kind := storage.Kind; slices.Contains(names, kind.Kind) {
			w.apply(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[1]ss.%[3]s}, spec: {group: %[3]s, scope: Namespaced,
				names: {kind: %[2]s, plural: %[1]ss, shortNames: [%[5]s]}, versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, %[4]s}]}}`,
				strings.Replace(strings.ToLower(kind.Kind), "ory", "orie", 1), kind.Kind, kind.Group, anySchema, strings.ToLower(kind.Kind[:3]))
		}
	}
}

func fluxReady(status, reason string) string {
	return fmt.Sprintf(`conditions: [{type: Ready, status: %q, reason: %s, observedGeneration: 1, lastTransitionTime: %q}]`, status, reason, time.Now().UTC().Format(time.RFC3339))
}

func TestGroupsOfFlux(t *testing.T) {
	w := autoWorld(t)
	op := w.autoOperator()
	w.succeed(w.helm(3) + "install" + chart)
	w.awaitGroups("helm-shop")

	w.defineSources("Kustomization", "HelmRelease", "ResourceSet", "GitRepository")
	repository := w.apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: git}, status: {artifact: {revision: v1}}}`)
	done := fluxReady("True", "ReconciliationSucceeded")
	w.configMap("a")
	w.apply(`{apiVersion: helm.toolkit.fluxcd.io/v1, kind: HelmRelease, metadata: {name: shop},
		status: {observedGeneration: 1, %s, history: [{name: shop, chartName: shop, chartVersion: 1.2.0, status: deployed}]}}`, done)
	set := w.apply(`{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, metadata: {name: set}, status: {%s, lastAppliedRevision: "sha256:1", inventory: {entries: [{id: $NS_a__ConfigMap, v: v1}]}}}`, done)
	apps := w.apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, labels: {kustomize.toolkit.fluxcd.io/name: apps}},
		spec: {sourceRef: {kind: GitRepository, name: git}}, status: {observedGeneration: 1, %s, lastAppliedRevision: v1, lastAttemptedRevision: v1, inventory: {entries: [{id: $NS_apps_kustomize.toolkit.fluxcd.io_Kustomization, v: v1},
		{id: $NS_shop_helm.toolkit.fluxcd.io_HelmRelease, v: v2}, {id: $NS_set_fluxcd.controlplane.io_ResourceSet, v: v1}]}}}`, done)
	w.awaitGroups("flux-apps", "flux-set", "flux-shop")
	w.await("flux-apps", "2/3 ready; ResourceGroup/flux-shop", "Deployment/web")
	w.expectExit(0, "kubectl rg status -n $NS flux-apps", "ResourceGroup/flux-shop", "Deployment/web")
	w.rollOutWeb()
	if group := w.await("flux-apps", "Ready=True"); len(group.Spec.Subgroups) != 2 || len(group.Labels) != 1 || group.Spec.Descriptor.Revision != "v1" {
		t.Errorf("got %+v", group)
	}

	w.expectExit(0, "kubectl rg history -n $NS kustomization/apps", "REVISION", "so far   Ready")
	w.expectExit(1, "kubectl rg history -n $NS helmrelease/apps", `no ResourceGroup for "helmrelease/apps"`)

	// quietly lets the operator see each status, none of which may cause a write.
	quietly := func(obj *unstructured.Unstructured, statuses ...string) {
		t.Helper()
		op.settle()
		before := op.groupWrites()
		for _, status := range statuses {
			w.setStatus(obj, "{"+status+"}")
			op.settle()
		}
		if n := op.groupWrites() - before; n > 0 {
			t.Errorf("%d writes for %v", n, statuses)
		}
	}
	again := fluxReady("Unknown", "Progressing")
	broken := func(try int) string {
		return strings.Replace(fluxReady("False", "BuildFailed"), "reason:", fmt.Sprintf("message: 'kustomize build failed in /tmp/kustomization-%d', reason:", try), 1)
	}
	quietly(apps, again, fluxReady("False", "DependencyNotReady"), done)
	quietly(set, again, done)
	w.setStatus(apps, "{"+broken(1)+"}")
	w.await("flux-apps", "Stalled=True", "Kustomization/apps Failed Stalled=True BuildFailed")
	quietly(apps, again, broken(2))
	w.expectExit(1, "kubectl rg wait -n $NS kustomization/apps --revision v1", "BuildFailed")
	w.expectExit(2, "kubectl rg wait -n $NS flux-apps --revision v2 --timeout 1s", "has not tried v2")
	w.expectExit(3, "kubectl rg wait -n $NS helm/shop --revision v2", "--revision needs")
	w.setStatus(repository, "{artifact: {revision: v2}}")
	w.await("flux-apps", "Stalled=False", "yet to apply v2 of GitRepository/git")
	w.setStatus(apps, "{lastAttemptedRevision: v2, "+again+"}")
	w.await("flux-apps", "Stalled=False", "Kustomization/apps InProgress")

	w.patch(set, `{"metadata":{"annotations":{"rgstatus.dev/auto-group":"false"}}}`)
	w.await("flux-apps", "ResourceSet/set Current")
	op.Stop(syscall.SIGTERM)
	op.expectNoErrors()
	if n := op.count("fluxcd") - op.count("GET", "fluxcd"); n > 0 {
		t.Errorf("%d writes to a source", n)
	}
	w.succeed("kubectl delete crd helmreleases.helm.toolkit.fluxcd.io")
	w.autoOperator()
	w.awaitGroups("flux-apps", "helm-shop")
}

func TestGroupsOfArgoCDUnderTheCRDOfKptWithTenancy(t *testing.T) {
	w := autoWorld(t)
	w.succeed("kubectl replace -f - <<'EOF'\n" + strings.ReplaceAll(narrowCRD(), "\t", " ") + "\nEOF")
	w.defineSources("Application")
	tenant := w.in(w.namespace())
	op := w.autoOperator("--no-cross-namespace-refs", "--trusted-namespaces="+w.ns)
	tenant.configMap("a")
	const application = `{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: %s, labels: {app.kubernetes.io/instance: root}}, spec: {destination: {name: %s}},
		status: {sync: {status: Synced, revision: abc}, resources: [%s]}}`
	child := `{group: argoproj.io, kind: Application, namespace: ` + w.ns + `, name: shop, status: Synced}`
	shop := w.apply(application, "shop", "in-cluster", `{kind: ConfigMap, namespace: `+tenant.ns+`, name: a, status: Synced}`)
	w.apply(application, "root", "in-cluster", child)
	w.apply(application, "far", "production", child)
	tenant.apply(application, "spy", "in-cluster", child)
	w.awaitGenerated("argocd-root", "Ready=True", "ResourceGroup/argocd-shop Current")
	w.awaitGenerated("argocd-far", "Ready=Unknown", "OtherCluster, it deploys to another cluster")
	tenant.awaitGenerated("argocd-spy", "Application/shop Unknown Reconciling=True CrossNamespaceRef")

	op.settle()
	before := op.groupWrites()
	w.patch(shop, `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`)
	w.setStatus(shop, `{reconciledAt: "2026-01-01T00:00:00Z"}`)
	op.settle()
	if n := op.groupWrites() - before; n > 0 {
		t.Errorf("%d writes for a refresh", n)
	}

	w.setStatus(shop, `{sync: {status: Unknown}, resources: null, conditions: [{type: ComparisonError, message: no such branch}]}`)
	w.await("argocd-shop", "Ready=Unknown", "ComparisonError, no such branch", "ConfigMap/a Current")
	w.await("argocd-root", "Ready=Unknown")
	w.delete(shop)
	w.awaitGroups("argocd-far", "argocd-root")
	w.await("argocd-root", "Application/shop NotFound")
	op.expectNoErrors()
}

// narrowCRD has what kpt's CRD has: no subgroups, no columns, and a required
// observedGeneration. It also lacks sourceHash, to show that any pruned field is survived.
func narrowCRD() string {
	object := func(required string, root ...string) string {
		for i, field := range root {
			if !strings.Contains(field, ":") {
				root[i] += ": {type: string}"
			}
		}
		return fmt.Sprintf("{type: object, required: [%s], properties: {%s}}", required, strings.Join(root, ", "))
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
