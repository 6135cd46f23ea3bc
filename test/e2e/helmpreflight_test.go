package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// shopChart has a Secret, a Deployment that reads one, and perhaps a hook that does.
func shopChart() map[string]string {
	return map[string]string{
		"values.yaml":           "{secret: login, reads: login, replicas: 1}",
		"templates/secret.yaml": `{apiVersion: v1, kind: Secret, metadata: {name: {{ .Values.secret }} }, stringData: {a: hunter2}}`,
		"templates/web.yaml": strings.Replace(workload("envFrom: [{secretRef: {name: {{ .Values.reads }} }}], {{ .Values.extra }}", ""),
			"spec: {", "spec: {replicas: {{ .Values.replicas }}, ", 1),
		"templates/migrate.yaml": `{{ if .Values.hook }}{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: {{ .Values.hook }} }},
			spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, envFrom: [{secretRef: {name: login}}]}]}}}}{{ end }}`,
		// Helm's own list of APIs has the older version.
		"templates/budget.yaml": `{apiVersion: policy/{{ if .Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget" }}v1{{ else }}v1beta1{{ end }},
			kind: PodDisruptionBudget, metadata: {name: web}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}`,
		"templates/check.yaml": `{{ if .Values.password }}{{ fail (print "too short: " .Values.password) }}{{ end }}`,
	}
}

// expectOnlyDryRuns checks the requests that have gone through a proxy.
func (w *world) expectOnlyDryRuns(link *proxy) {
	w.Helper()
	for _, method := range []string{"POST ", "PUT ", "PATCH ", "DELETE "} {
		if all, dry := link.count(method), link.count(method, "dryRun=All"); all != dry {
			w.Errorf("%d of %d requests with %swere no dry runs", all-dry, all, method)
		}
	}
}

func TestHelmPreflightKnowsTheRelease(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, major int) {
		link, through := w.link()
		shop := " shop " + w.chartOf(shopChart())
		check := w.helmPlugin(helm) + "preflight" + shop + through + atomicFlag(major)

		w.expectExit(0, check+" --rg-strict", "helm/shop: nothing found in 3 objects")
		w.expectExit(1, check+" --set hook=pre-install", "shop/templates/migrate.yaml: will block: Job/migrate", "Secret login", "only after this hook")
		w.expectExit(0, check+" --set hook=pre-install --no-hooks")
		w.expectExit(0, check+" --set hook=post-install")

		w.succeed(helm + "install" + shop)
		w.expectExit(0, check+" --set hook=pre-upgrade,secret=new,reads=new")
		w.expectExit(1, check+" --set secret=new", "shop/templates/web.yaml: will block: Deployment/web", "Secret login, which this upgrade removes")
		// A hook that has failed is left over, and this policy does not delete it first.
		w.apply(`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: b}]}}}}`)
		w.expectExit(0, check+" --set hook=pre-upgrade")
		w.expectExit(1, check+` --set 'hook=pre-upgrade\, helm.sh/hook-delete-policy: hook-succeeded'`, "will block: Job/migrate")
		w.succeed("kubectl -n $NS annotate secret login helm.sh/resource-policy=keep")
		w.expectExit(0, check+" --set secret=new")

		// Each of these is a fault only under server-side apply, and Helm must agree.
		w.succeed("kubectl -n $NS scale deployment web --replicas 4")
		code := map[int]int{3: 0, 4: 1}[major]
		out := w.expectExit(code, check)
		if major == 4 {
			w.contains(out, "shop/templates/web.yaml: will block", `.spec.replicas is held by "kubectl" with subresource "scale"`)
			w.expectExit(0, check+" --force-conflicts")
		}
		const misspelt = " --set replicas=4,extra='imagePulPolicy: Always'"
		w.expectExit(code, check+misspelt, "imagePulPolicy")
		w.expectOnlyDryRuns(link)
		w.expectHistory("deployed")
		w.expectExit(code, helm+"upgrade"+shop+misspelt)
		w.expectExit(code, helm+"upgrade"+shop)
	})
}

func TestHelmPreflightAgreesWithHelmOnFieldsThatMayNotChange(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, major int) {
		w.crd("Widget", "v1", "Namespaced", "")
		link, through := w.link()
		shop := " shop " + w.chartOf(map[string]string{
			"values.yaml":           "{policy: 'podManagementPolicy: Parallel,', size: 'size: 1'}",
			"templates/db.yaml":     `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: { {{ .Values.policy }} ` + podTemplate + `}}`,
			"templates/widget.yaml": `{apiVersion: $NS.test/v1, kind: Widget, metadata: {name: a}, spec: { {{ .Values.size }} }}`,
			"templates/data.yaml": `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
				spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`,
		}) + map[int]string{4: " --server-side=false"}[major]
		w.succeed(helm + "install" + shop)
		w.succeed(`kubectl -n $NS patch pvc data -p '{"spec":{"volumeName":"a"}}'`)
		for _, c := range []struct {
			flags, blocked string
			code           int
		}{
			{" --set size=", "", 0},
			{" --set policy=", "will block: StatefulSet/db", 1},
			{map[int]string{3: " --force", 4: " --force-replace"}[major], "will block: PersistentVolumeClaim/data", 1},
		} {
			w.expectExit(c.code, w.helmPlugin(helm)+"preflight"+shop+through+c.flags, c.blocked)
			w.expectExit(c.code, helm+"upgrade"+shop+c.flags)
		}
		w.expectOnlyDryRuns(link)
	})
}

func TestHelmPreflightSaysWhyHelmWouldRefuseAndKeepsValuesOutOfItsFiles(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, _ int) {
		rg, shop, summary := w.standIn(helm), " shop "+w.chartOf(shopChart()), filepath.Join(w.TempDir(), "summary")
		check := strings.Replace(rg, " -n $NS ", " preflight upgrade --install -n $NS ", 1)
		w.expectExit(1, check+shop+" --set password=hunter3 --rg-json "+summary, "shop/templates/check.yaml:1: will block", "too short")
		if written := w.expectExit(0, "cat "+summary, `"HelmRefuses"`); strings.Contains(written, "hunter") {
			w.Errorf("a value is shown:\n%s", written)
		}
		w.expectExit(3, check+"shop /no/such/chart", "/no/such/chart")
		w.expectExit(3, check+"--set", "needs an argument")
		w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: login}}`)
		w.expectExit(1, check+shop, "does not belong to this release")
	})
}

func TestHelmPreflightAgreesWithHelmOnAChartThatHasItsOwnNamespace(t *testing.T) {
	withEachHelm(t, func(w *world, helm string, major int) {
		own := " shop " + w.chartOf(map[string]string{
			"templates/namespace.yaml": `{apiVersion: v1, kind: Namespace, metadata: {name: {{ .Release.Namespace }} }}`,
			"templates/settings.yaml":  `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`,
		}) + " -n $NS-new"
		for _, c := range []struct {
			flag string
			code int
		}{{"", 1}, {" --create-namespace", map[int]int{3: 1, 4: 0}[major]}} {
			w.expectExit(c.code, w.helmPlugin(helm)+"preflight"+own+c.flag)
			w.expectExit(c.code, helm+"upgrade --install"+own+c.flag)
		}
	})
}

func TestHelmPreflightRendersWhereHelmsDryRunCannot(t *testing.T) {
	t.Parallel()
	for _, major := range []int{localcluster.OldestHelm, 3, 4} {
		t.Run(fmt.Sprint("helm", major), func(t *testing.T) {
			w := newWorld(t)
			link, through := w.link()
			check := func(files map[string]string) string {
				return strings.Replace(w.standIn(w.helm(major)), " -n $NS ", " preflight -n $NS ", 1) + "shop " + w.chartOf(files) + through
			}
			viewer := strings.Replace(w.user(viewRules), "--as", "--kube-as-user", 1)
			w.expectExit(0, check(shopChart())+viewer+" --rg-strict", "nothing found in 3 objects", "may not read all that Helm's dry run does")
			w.expectExit(3, check(shopChart())+viewer+" --reuse-values", "cannot render the chart")

			const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.$NS.test}, spec: {group: $NS.test,
				scope: Namespaced, names: {kind: Gadget, plural: gadgets}, versions: [{name: v1, served: true, storage: true, ` + anySchema + `}]}}`
			withGadget := func(crdFile string) map[string]string {
				files := shopChart()
				files["templates/gadget.yaml"], files[crdFile] = `{apiVersion: $NS.test/v1, kind: Gadget, metadata: {name: a}}`, crd
				return files
			}
			w.expectExit(0, check(withGadget("crds/gadgets.yaml"))+" --rg-strict", "nothing found in 4 objects")
			w.expectExit(1, check(withGadget("crds/gadgets.yaml"))+" --set hook=pre-install", "shop/templates/migrate.yaml: will block")
			w.expectExit(1, check(withGadget("crds/gadgets.yaml"))+" --skip-crds", "shop/templates/gadget.yaml: will block")
			w.expectExit(1, check(withGadget("templates/crd.yaml")), "shop/templates/gadget.yaml: will block", "needs its CRD before")
			w.expectOnlyDryRuns(link)
		})
	}
}
