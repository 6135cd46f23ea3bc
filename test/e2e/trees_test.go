package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// These tests hold wait to the right attempt in a tree of Flux or Argo CD objects. The scenarios have the rules, and these have
// what only a server shows: managed fields, permissions, and watches that begin during a wait.

const appliedByApps = "kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: $NS"

// fluxApplied is the status of a Kustomization that has just applied a commit, whose manifests have a digest.
func fluxApplied(commit, digest string) string {
	return fmt.Sprintf(`{observedGeneration: 1, %s, lastAppliedRevision: %[2]q, lastAttemptedRevision: %[2]q,
		history: [{digest: %s, metadata: {revision: %[2]q}, lastReconciledStatus: ReconciliationSucceeded, lastReconciled: %[4]q}]}`,
		fluxReady("True", "ReconciliationSucceeded"), "main@sha1:"+commit, digest, time.Now().UTC().Format(time.RFC3339))
}

// kustomization is the format of one that follows the repository "git". It takes a name, labels, more of the spec, and one member.
const kustomization = `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, labels: {%s}},
	spec: {sourceRef: {kind: GitRepository, name: git}, %s}, status: {inventory: {entries: [%s]}}}`

func TestCommitBindsAChildKustomization(t *testing.T) {
	w := autoWorld(t)
	w.defineSources("Kustomization")
	w.deployment("web", "{}")
	apps := w.apply(kustomization, "apps", "", "", "id: $NS_child_kustomize.toolkit.fluxcd.io_Kustomization")
	child := w.apply(kustomization, "child", appliedByApps, "", "id: $NS_web_apps_Deployment")
	w.setStatus(apps, fluxApplied("bbbbbbb", "same"))
	w.setStatus(child, fluxApplied("aaaaaaa", "old"))

	output, exit := w.background("kubectl rg wait -n $NS kustomization/apps --revision bbbbbbb --timeout 90s")
	w.awaitOutput(output, "Kustomization/child", "has not tried bbbbbbb")
	w.setStatus(child, fluxApplied("bbbbbbb", "broken"))
	w.awaitOutput(output, "Deployment/web")
	w.setStatus(child, fluxApplied("ccccccc", "mended"))
	w.expectEnd(output, exit, 3, "overtaken by main@sha1:ccccccc")
}

func TestBranchIsRefusedAsARevision(t *testing.T) {
	w := autoWorld(t)
	w.defineSources("Kustomization", "GitRepository", "Application")
	w.apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: git}, spec: {url: "https://git.test/a", ref: {branch: release-1}}}`)
	w.setStatus(w.apply(kustomization, "shop", "", "", "id: $NS_a__ConfigMap"), fluxApplied("aaaaaaa", "old"))
	const branch, tag = "{repoURL: a, targetRevision: release-1}", "{repoURL: a, targetRevision: v1}"
	w.apply(`{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: shop}, spec: {source: %s, destination: {name: in-cluster}},
		status: {history: [{source: %s, revision: aaaaaaa}, {source: %[2]s, revision: aaaaaaa}, {source: %[1]s, revision: aaaaaaa}, {source: %[1]s, revision: bbbbbbb}]}}`,
		branch, tag)
	for _, target := range []string{"kustomization/shop", "application/shop"} {
		w.expectExit(3, "kubectl rg wait -n $NS --timeout 30s --revision release-1 "+target, "pass the commit")
		if out, _ := w.shell("kubectl rg wait -n $NS --timeout 0 --revision v1 " + target); strings.Contains(out, "pass the commit") {
			t.Errorf("a tag is refused:\n%s", out)
		}
	}
}

func TestWaitForValuesThatFluxHasYetToRead(t *testing.T) {
	w := autoWorld(t)
	w.defineSources("Kustomization")
	w.configMap("a")
	values := w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: values}, stringData: {tag: good}}`)
	apps := w.apply(kustomization, "apps", "", "postBuild: {substituteFrom: [{kind: Secret, name: values}]}", "id: $NS_a__ConfigMap")
	w.setStatus(apps, fluxApplied("aaaaaaa", "old"))
	const wait = "kubectl rg wait -n $NS kustomization/apps "
	w.expectExit(0, wait)
	// A change within the second of the spec counts as read with it.
	time.Sleep(time.Until(apps.GetCreationTimestamp().Add(time.Second)))

	w.patch(values, `{"metadata":{"labels":{"team":"a"}}}`)
	w.expectExit(0, wait+"--timeout 0")
	w.patch(values, `{"stringData":{"tag":"bad"}}`)
	w.expectExit(2, wait+"--timeout 0", "may have read Secret/values before it changed")
	noSecrets := w.user(`{apiGroups: ["", kustomize.toolkit.fluxcd.io, kpt.dev], resources: [configmaps, kustomizations, resourcegroups], verbs: [list, watch]}`)
	w.expectExit(0, wait+noSecrets, "You may not read Secret/values")

	output, exit := w.background(wait + "--timeout 90s")
	w.eventually(patience, func() string {
		w.setStatus(apps, fluxApplied("aaaaaaa", "new"))
		return lacks(output(), "is ready")
	})
	w.expectEnd(output, exit, 0)
}

func TestWaitForDeletionLeavesWhatTheToolKeeps(t *testing.T) {
	w := autoWorld(t)
	w.defineSources("Kustomization", "Application")
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, labels: {%s},
		annotations: {kustomize.toolkit.fluxcd.io/prune: disabled, argocd.argoproj.io/sync-options: Delete=false}}}`, appliedByApps)
	sources := map[string]string{
		"kustomization/apps": fmt.Sprintf(kustomization, "apps", "", "prune: true", "{id: $NS_kept__ConfigMap}, {id: $NS_a__ConfigMap}"),
		"application/shop": `{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: shop, finalizers: [resources-finalizer.argocd.argoproj.io]},
			spec: {destination: {name: in-cluster}}, status: {sync: {status: Synced}, resources: [
			{kind: ConfigMap, namespace: $NS, name: kept, status: Synced}, {kind: ConfigMap, namespace: $NS, name: a, status: Synced}]}}`,
	}
	for target, manifest := range sources {
		member, source := w.configMap("a"), w.apply("%s", manifest)
		output, exit := w.background("kubectl rg wait -n $NS --for=delete --timeout 90s " + target)
		w.awaitOutput(output, "0/2 gone")
		w.delete(source)
		w.succeed(`kubectl -n $NS patch --type=merge -p '{"metadata":{"finalizers":null}}' ` + target + " || true")
		w.awaitOutput(output, "1/2 gone", "ConfigMap/a")
		w.delete(member)
		w.expectEnd(output, exit, 0)
	}
}

func TestGroupIsNotAtAFixThatWaitsBehindASync(t *testing.T) {
	w := autoWorld(t)
	w.defineSources("Application")
	w.autoOperator()
	w.configMap("a")
	shop := w.apply(`{apiVersion: argoproj.io/v1, kind: Application, metadata: {name: shop}, spec: {destination: {name: in-cluster}, syncPolicy: {automated: {}}},
		status: {reconciledAt: "2026-01-01T00:05:00Z", sync: {status: OutOfSync, revision: fix}, resources: [{kind: ConfigMap, namespace: $NS, name: a, status: OutOfSync}],
		operationState: {phase: Running, startedAt: "2026-01-01T00:00:00Z", operation: {initiatedBy: {automated: true}}, syncResult: {revision: bad}}}}`)
	if group := w.awaitGenerated("argocd-shop", "the older bad is in the way"); group.Spec.Descriptor.Revision != "bad" {
		t.Errorf("it is at %q", group.Spec.Descriptor.Revision)
	}
	w.setStatus(shop, "{operationState: {syncResult: {revision: fix}}}")
	w.eventually(patience, func() string { return lacks(w.get("argocd-shop").Spec.Descriptor.Revision, "fix") })
}
