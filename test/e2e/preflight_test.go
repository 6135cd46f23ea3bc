package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// preflight returns the command that checks some manifests.
func (w *world) preflight(manifests ...string) string {
	w.Helper()
	file := filepath.Join(w.TempDir(), "app.yaml")
	w.must(os.WriteFile(file, []byte(strings.NewReplacer("$NS", w.ns, "\t", "  ").Replace(strings.Join(manifests, "\n---\n"))), 0o600))
	return "kubectl rg preflight -n $NS -f " + file
}

func workload(container, pod string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: web,
		%s}], %s}}}}`, container, pod)
}

func TestPreflightTellsWhatBlocksFromWhatWarns(t *testing.T) {
	w := newWorld(t)
	const settings = "# The settings.\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: env}\ndata: {regoin: eu}"
	missingKey := w.preflight(settings, workload("env: [{name: A, valueFrom: {configMapKeyRef: {name: env, key: region}}}]", ""))
	w.expectExit(1, missingKey, "app.yaml:9: will block: Deployment/web", "region", "regoin")
	w.expectExit(1, missingKey+" --offline --kubeconfig /none", "app.yaml:9: will block")
	w.expectExit(1, missingKey+" -o json | tr -d ' \n'", `"result":"Failed","exitCode":1`, `"severity":"Blocks","reason":"ReferenceNotFound"`, `"line":9`)

	missingSecret := w.preflight(workload("envFrom: [{secretRef: {name: login}}]", ""))
	w.expectExit(1, missingSecret, "Secret login")
	w.expectExit(0, missingSecret+" --offline", "nothing found")
	w.expectExit(0, missingSecret+w.user(`{apiGroups: [apps], resources: [deployments], verbs: [get]}`), "you may not list: ", "Secret", "checks left out")
	w.expectExit(3, missingSecret+" --server https://127.0.0.1:1 -o markdown 2>/dev/null", "could not check")

	w.expectExit(1, w.preflight(`{apiVersion: v1, kind: configmap, metadata: {name: a}}`)+" --offline", "must be spelt ConfigMap")

	wrongPort := w.preflight(workload("ports: [{containerPort: 8080}]", ""), `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`)
	w.expectExit(0, wrongPort, "warning: Service/web", "8080")
	w.expectExit(1, wrongPort+" --strict --offline", "warning: Service/web")

	w.expectExit(1, w.preflight(`{apiVersion: none.test/v1, kind: Gadget, metadata: {name: a}}`, `{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: b}}`,
		workload("imagePulPolicy: Always", "")), `no kind "Gadget"`, "use batch/v1", "app.yaml:7: will block", "imagePulPolicy")
	if left := w.succeed("kubectl -n $NS get deployments,services,configmaps,pods -o name"); left != "" {
		t.Errorf("it has created %s", left)
	}
}

func TestPreflightCountsWhatTheFilesCreate(t *testing.T) {
	w := newWorld(t)
	inNew := func(manifest string) string {
		return strings.Replace(manifest, "metadata: {", "metadata: {namespace: $NS-new, ", 1)
	}
	const (
		namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: $NS-new}}`
		crd       = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: certificates.cert-manager.io}, spec: {group: cert-manager.io, scope: Namespaced,
			names: {kind: Certificate, plural: certificates}, versions: [{name: v1, served: true, storage: true, ` + anySchema + `}]}}`
		certificate = `{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c}, spec: {secretName: tls}}`
		class       = `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: $NS}, value: 1}`
		role        = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [{apiGroups: [""], resources: [secrets], verbs: [create]}]}`
		hook        = `{apiVersion: batch/v1, kind: Job, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: %s}]}}}}`
	)
	needsTLS, prioritised := workload("envFrom: [{secretRef: {name: tls}}]", ""), workload("", "priorityClassName: $NS")
	w.apply(hook, "old")
	for _, c := range []struct{ without, with []string }{
		{[]string{inNew(workload("", ""))}, []string{namespace}},
		{[]string{certificate}, []string{crd}},
		{[]string{needsTLS}, []string{crd, certificate}},
		{[]string{needsTLS}, []string{role, fmt.Sprintf(hook, "new")}},
		{[]string{prioritised}, []string{class}},
	} {
		w.expectExit(1, w.preflight(c.without...), "will block")
		w.expectExit(0, w.preflight(append(c.without, c.with...)...)+" --strict", "nothing found")
	}
	w.expectExit(1, w.preflight(namespace, inNew(workload("ports: [{containerPort: 70000}]", ""))), "70000")
}

func TestPreflightRefusesOnlyWhatEveryApplierWouldAndQuotesNoSecret(t *testing.T) {
	w := newWorld(t)
	w.expectExit(0, w.preflight(workload(`env: [{name: A, value: a}, {name: A, value: b}]`, "")), "nothing found")
	w.apply("%s", workload("livenessProbe: {tcpSocket: {port: 80}}", ""))
	w.expectExit(0, w.preflight(workload("livenessProbe: {httpGet: {port: 80}}", "")), "nothing found")

	const job = `{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a, args: [%s]}]}}}}`
	w.apply(job, "old-hunter2")
	if out := w.expectExit(1, w.preflight(fmt.Sprintf(job, "new-hunter2")), "spec.template", "immutable"); strings.Contains(out, "hunter2") {
		t.Errorf("a value is shown:\n%s", out)
	}

	w.succeed("kubectl label namespace $NS pod-security.kubernetes.io/enforce=baseline")
	w.eventually(patience, func() string {
		out, _ := w.shell(w.preflight(workload("", "hostPID: true")))
		return lacks(out, "will block", "hostPID=true")
	})
	w.expectExit(1, w.preflight(workload("resources: {limits: {cpu: 2}}", ""), `{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {requests.cpu: 1}}}`)+" --offline", "requests.cpu 2", "allows 1")
}

func TestPreflightNeedsNoRightToWrite(t *testing.T) {
	w := newWorld(t)
	link, through := w.link()
	viewer := w.user(viewRules) + through
	manifests := []string{workload("envFrom: [{configMapRef: {name: env-0}}]", "")}
	w.expectExit(1, w.preflight(manifests...)+viewer, "will block: Deployment/web", "ConfigMap env-0")
	const many = 200
	for i := range many {
		manifests = append(manifests, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: env-%d}}`, i))
	}
	out := w.expectExit(0, w.preflight(manifests...)+viewer+" --strict", "you may not write these: ConfigMap, Deployment")
	if tried := link.count("PATCH", "/configmaps/"); strings.Count(out, "may not write") != 1 || strings.Contains(out, "env-") || tried > many/2 {
		t.Errorf("after %d dry runs:\n%s", tried, out)
	}
	w.expectExit(1, w.preflight(`{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: b}}`)+viewer, "use batch/v1")

	// The role view may get its own namespace, and list none.
	w.succeed("kubectl label namespace $NS pod-security.kubernetes.io/enforce=baseline")
	w.expectExit(1, w.preflight(workload("", "hostPID: true"))+w.user(`{apiGroups: [""], resources: [namespaces], verbs: [get]}`), "host namespaces")
}

func TestPreflightKeepsTheRefusalsThatTheFilesDoNotMend(t *testing.T) {
	w := newWorld(t)
	const (
		namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: $NS, labels: {%s}}}`
		limits    = `{apiVersion: v1, kind: LimitRange, metadata: {name: caps}, spec: {limits: [{type: Container, max: {cpu: %d}}]}}`
	)
	w.succeed("kubectl label namespace $NS pod-security.kubernetes.io/enforce=baseline")
	w.apply(limits, 2)
	hostPID, large := workload("", "hostPID: true"), workload("resources: {limits: {cpu: 3}}", "")
	w.eventually(patience, func() string {
		insecure, _ := w.shell(w.preflight(hostPID, fmt.Sprintf(namespace, "")))
		tooLarge, _ := w.shell(w.preflight(large, fmt.Sprintf(limits, 2)))
		return lacks(insecure+tooLarge, "hostPID=true", "maximum cpu usage per Container is 2")
	})
	w.expectExit(0, w.preflight(hostPID, fmt.Sprintf(namespace, "pod-security.kubernetes.io/enforce: privileged")), "could not check")
	w.expectExit(0, w.preflight(large, fmt.Sprintf(limits, 3)), "could not check")

	w.apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: small}, spec: {hard: {pods: 2}}, status: {hard: {pods: 2}, used: {pods: 0}}}`)
	w.expectExit(1, w.preflight(strings.Replace(workload("", ""), "spec: {", "spec: {replicas: 3, ", 1)), "3 Pods need pods 3", "small allows 2")
}

func TestOperatorWarnsOfAKeyThatHasGoneWithoutReadingASecret(t *testing.T) {
	w := newWorld(t)
	op := w.operator()
	secret := w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {user: YQ==, password: YQ==}}`)
	w.setStatus(w.apply("%s", workload("env: [{name: A, valueFrom: {secretKeyRef: {name: login, key: password}}}]", "")), localcluster.Available(1, 1))
	w.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: web}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lease}}`)
	w.group("app", "Deployment/web", "Secret/login")
	w.await("app", "Ready=True AllCurrent 2/2 ready\n")
	w.patch(secret, `{"data":{"password":null}}`)
	w.await("app", "Ready=True", "Warning=True ReferenceNotFound")
	w.expectExit(0, "kubectl get rg -n $NS", "warning: Deployment/web", "password")
	w.expectExit(0, "kubectl rg status -n $NS --problems", "warning: a new Pod needs the key password")
	w.expectExit(1, "kubectl rg wait -n $NS rolebinding/web --strict", "Role lease")
	if n := op.count("GET", "/pods"); n > 0 {
		t.Errorf("%d requests for Pods", n)
	}
}
