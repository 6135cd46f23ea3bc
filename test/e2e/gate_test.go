package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// These tests hold wait to exit 0 only when what was asked for is what runs.

func (w *world) file(content string) string {
	w.Helper()
	path := filepath.Join(w.TempDir(), "app.yaml")
	w.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// revision stores one of the release shop, with the labels that Helm gives it.
func (w *world) revision(number int, status, description, manifest string) {
	w.Helper()
	w.forgeRevision("shop", number, status, fmt.Sprintf(`{"info":{"status":%q,"description":%q},"manifest":%q}`, status, description, manifest))
}

func TestWaitDoesNotPassOnAChangeThatIsHeldBack(t *testing.T) {
	w := autoWorld(t)
	w.defineSources("Kustomization", "HelmRelease", "Application", "GitRepository")
	w.autoOperator()
	w.configMap("a")
	const once = "kubectl rg wait -n $NS --timeout 0 "

	const application = `{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: %s}, spec: {destination: {name: in-cluster}},
		status: {health: {status: Healthy}, sync: {status: OutOfSync, revision: b}, resources: [{kind: ConfigMap, namespace: $NS, name: a, status: %s}, %s]}}`
	w.apply(application, "manual", "OutOfSync", "")
	w.apply(application, "extra", "Synced", "{kind: ConfigMap, namespace: $NS, name: old, status: OutOfSync, requiresPruning: true}")
	w.awaitGenerated("argocd-manual", "Ready=True", "OutOfSync")
	w.expectExit(2, once+"application/manual", "NotApplied", "sync it")
	w.expectExit(2, once+"argocd-manual", "NotApplied")
	w.expectExit(0, once+"application/extra -o json", "OutOfSync")

	repository := w.apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: git}, status: {artifact: {revision: a}}}`)
	apps := w.apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}, spec: {sourceRef: {kind: GitRepository, name: git}},
		status: {observedGeneration: 1, %s, lastAppliedRevision: a, inventory: {entries: [{id: $NS_a__ConfigMap}]}}}`, fluxReady("True", "ReconciliationSucceeded"))
	w.patch(apps, `{"spec":{"suspend":true}}`)
	w.expectExit(0, once+"kustomization/apps -o json", "Suspended")
	w.expectExit(2, once+"kustomization/apps"+w.user(`{apiGroups: ["", kustomize.toolkit.fluxcd.io, kpt.dev], resources: ["*"], verbs: [list, watch]}`), "only GitRepository/git can tell")
	w.setStatus(repository, "{artifact: {revision: b}}")
	w.expectExit(2, once+"kustomization/apps", "yet to apply b of GitRepository/git")
	w.setStatus(repository, "{artifact: {revision: a}}")
	w.patch(apps, `{"spec":{"path":"new"}}`)
	w.expectExit(2, once+"kustomization/apps", "its spec has changed")
	w.awaitGenerated("flux-apps", "Ready=True", "Suspended")
}

func TestWaitDoesNotPassOnTheRollbackOfWhatItWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.configMap("a")
	const manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
	w.revision(1, "deployed", "", manifest)
	w.revision(2, "pending-upgrade", "", manifest)
	output, exit := w.background("kubectl rg wait -n $NS helm/shop --timeout 90s")
	w.eventually(patience, func() string { return lacks(output(), "pending-upgrade") })
	// Helm marks the upgrade as failed only for a moment, which a wait can miss.
	w.revision(3, "deployed", "Rollback to 1", manifest)
	if code := exit(); code != 1 || !strings.Contains(output(), "RolledBack") {
		t.Errorf("exit %d:\n%s", code, output())
	}
	w.expectExit(0, "kubectl rg wait -n $NS helm/shop")
}

func TestWaitOnFilesNoticesARefusedApply(t *testing.T) {
	w := newWorld(t)
	w.deployment("web", localcluster.Available(1, 1))
	manifest := "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {" + podTemplate + "}}"
	const once = "kubectl rg wait -n $NS --timeout 0 -f "
	w.expectExit(0, once+w.file(manifest))
	w.expectExit(0, once+w.file(strings.Replace(manifest, "web:1", "registry.test/web:1", 1)))
	w.expectExit(2, once+w.file(strings.Replace(manifest, "web:1", "web:2", 1)), "NotApplied", "web:1", "web:2")
	moved := w.file(strings.ReplaceAll(manifest, "app: a", "app: b"))
	w.expectExit(2, "kubectl apply -n $NS -f "+moved+"; "+once+moved, "field is immutable", `its selector is "app=a"`)
}

func TestWaitForDeletionLooksForWhatIsLeft(t *testing.T) {
	w := newWorld(t)
	const gone = "kubectl rg wait -n $NS --for=delete "
	marked := func(name, release, more string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, finalizers: [example.com/hold], labels: {app.kubernetes.io/managed-by: Helm},
			annotations: {meta.helm.sh/release-name: %s, meta.helm.sh/release-namespace: $NS, %s}}}`, name, release, more)
	}
	stuck := w.apply("%s", marked("stuck", "shop", ""))
	w.apply("%s", marked("kept", "shop", "helm.sh/resource-policy: keep"))
	w.apply("%s", marked("other", "other", ""))
	w.delete(stuck)
	for _, target := range []string{"helm/typo", "typo", "-l no=such"} {
		w.expectExit(3, gone+target, "start the wait before")
	}
	output, exit := w.background(gone + "helm/shop --timeout 90s")
	w.eventually(patience, func() string { return lacks(output(), "0/1 gone", "ConfigMap/stuck") })
	w.patch(stuck, `{"metadata":{"finalizers":null}}`)
	if code := exit(); code != 0 {
		t.Errorf("exit %d:\n%s", code, output())
	}

	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: %s-x, labels: {pod-template-hash: abc},
		ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s, uid: gone}]}, spec: {containers: [{name: a, image: a}]}}`
	running := w.apply(pod, "web-abc")
	w.apply(pod, "web-admin-abc")
	file := w.file("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}")
	w.expectExit(2, gone+"--timeout 0 -f "+file, "1/2 gone", "Pod/web-abc-x")
	w.delete(running)
	w.expectExit(0, gone+"-f "+file)
}

func TestJobThatItsTTLHasRemovedIsJudgedByItsEvents(t *testing.T) {
	w := autoWorld(t)
	w.autoOperator()
	event := func(uid, reason string, ago time.Duration) {
		w.apply(`{apiVersion: v1, kind: Event, metadata: {name: migrate.%s}, involvedObject: {kind: Job, namespace: $NS, name: migrate, uid: %[1]s},
			reason: %s, message: It ended, lastTimestamp: %q, firstTimestamp: %[3]q}`, uid, reason, time.Now().Add(-ago).UTC().Format(time.RFC3339))
	}
	w.revision(1, "deployed", "", "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {ttlSecondsAfterFinished: 0}}")
	const wait = "kubectl rg wait -n $NS helm/shop"
	w.awaitGenerated("helm-shop", "Ready=True", "OutcomeUnknown")
	w.expectExit(0, wait+" -o json", "OutcomeUnknown")

	event("first", "Completed", time.Minute)
	w.expectExit(0, wait+" --strict")
	event("second", "BackoffLimitExceeded", 0)
	w.expectExit(1, wait, "BackoffLimitExceeded", "get events")
	w.await("helm-shop", "Stalled=True", "BackoffLimitExceeded")

	// The group remembers, once the Events have expired.
	w.succeed("kubectl -n $NS delete events migrate.first migrate.second")
	w.expectExit(1, "kubectl rg wait -n $NS helm-shop", "BackoffLimitExceeded")
}

func TestWaitForACommitOutlastsAShortFailureAndSeesALaterCommit(t *testing.T) {
	w := autoWorld(t)
	w.defineSources("Kustomization")
	w.configMap("a")
	const first, second, third = "main@sha1:1111111111", "main@sha1:2222222222", "main@sha1:3333333333"
	apps := w.apply(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps}}`)
	report := func(revision, conditions string) {
		if strings.Contains(conditions, "Succeeded") {
			conditions += ", lastAppliedRevision: " + strconv.Quote(revision)
		}
		w.setStatus(apps, fmt.Sprintf("{observedGeneration: 1, lastAttemptedRevision: %q, inventory: {entries: [{id: %s_a__ConfigMap}]}, %s}", revision, w.ns, conditions))
	}
	await := func(flags, progress string, then func(), code int, want string) {
		t.Helper()
		output, exit := w.background("kubectl rg wait -n $NS kustomization/apps --timeout 90s " + flags)
		w.eventually(patience, func() string { return lacks(output(), progress) })
		if then(); exit() != code || !strings.Contains(output(), want) {
			t.Errorf("%s: exit %d:\n%s", flags, exit(), output())
		}
	}
	report(first, fluxReady("True", "ReconciliationSucceeded"))
	await("--revision 2222222", "has not tried", func() { report(second, fluxReady("True", "ReconciliationSucceeded")) }, 0, second)

	report(second, fluxReady("False", "BuildFailed"))
	await("--fail-after 1m", "BuildFailed", func() { report(second, fluxReady("True", "ReconciliationSucceeded")) }, 0, "is ready")
	report(second, fluxReady("False", "BuildFailed"))
	await("--fail-after 1m --revision 2222222", "BuildFailed", func() { report(third, fluxReady("True", "ReconciliationSucceeded")) }, 3, "overtaken by "+third)

	// Each retry resets the time in the condition, so only the wait itself knows how long it has been failing.
	report(third, fluxReady("False", "ArtifactFailed"))
	output, exit := w.background("kubectl rg wait -n $NS kustomization/apps --timeout 90s --fail-after 4s")
	// It must see the failure first: by itself, this retry looks like a routine run of a commit that is applied.
	w.eventually(patience, func() string { return lacks(output(), "ArtifactFailed") })
	w.eventually(patience, func() string {
		report(third, fluxReady("Unknown", "Progressing"))
		report(third, fluxReady("False", "ArtifactFailed"))
		return lacks(output(), "Failed:")
	})
	if exit() != 1 {
		t.Error(output())
	}
}

func TestWordOfADeadOperatorIsNoPass(t *testing.T) {
	w := autoWorld(t)
	op := w.operator("--leader-elect", "--leader-election-namespace=resourcegroup-system")
	secret := w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: s}}`)
	w.deployment("web", localcluster.Available(1, 1))
	w.group("app", "Secret/s")
	w.await("app", "Ready=True")
	pipeline := " --as-group=system:serviceaccounts" + w.user(`{apiGroups: [kpt.dev, apps], resources: [resourcegroups, deployments], verbs: [list, watch]}`)
	w.expectExit(0, "kubectl rg wait -n $NS app deploy/web"+pipeline, "Relying on the operator", "You may not list the Pods")
	op.Stop(syscall.SIGKILL)
	w.delete(secret)
	w.expectExit(3, "kubectl rg wait -n $NS app"+pipeline, "no sign that the operator is running")
}
