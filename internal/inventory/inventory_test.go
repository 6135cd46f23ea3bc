package inventory

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

func describe(inv *Inventory) string {
	return fmt.Sprintf("%s %s [%s]", inv.State.Status, text.Join(" ", inv.State.Reason, inv.State.WarningReason), member.SpellList(inv.Members))
}

func objectOf(t *testing.T, apiVersion, kind, fields string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := utilyaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {namespace: ns, name: it, generation: 2}, %s}", apiVersion, kind, fields), obj); err != nil {
		t.Fatalf("%s: %v", fields, err)
	}
	return obj
}

func expect(t *testing.T, apiVersion, kind string, cases map[string]string) {
	t.Helper()
	for fields, want := range cases {
		obj := objectOf(t, apiVersion, kind, fields)
		if got := describe(Of(obj)); got != want {
			t.Errorf("%s\n got %s\nwant %s", fields, got, want)
		}
	}
}

func TestFlux(t *testing.T) {
	status := func(observed int, ready, reason, rest string) string {
		return fmt.Sprintf("status: {observedGeneration: %d, conditions: [{type: Ready, status: '%s', reason: %s, observedGeneration: 2}], %s}", observed, ready, reason, rest)
	}
	const one = "lastAppliedRevision: a, inventory: {entries: [{id: ns_web__Service}]}"
	expect(t, "kustomize.toolkit.fluxcd.io/v1", "Kustomization", map[string]string{
		status(2, "True", "Done", "inventory: {entries: [{id: _a__b_c_rbac.authorization.k8s.io_ClusterRole}, {id: ns_a_b_x.test_Widget}]}"): "Current  [ClusterRole.rbac.authorization.k8s.io/a:b_c, ns/Widget.x.test/a_b]",
		status(-1, "False", "BuildFailed", one):                                                                            "Failed BuildFailed [ns/Service/web]",
		status(-1, "False", "BuildFailed", ""):                                                                             "Failed BuildFailed []",
		status(-1, "False", "ArtifactFailed, message: Source artifact not found", ""):                                      "InProgress ArtifactFailed []",
		status(1, "False", "DependencyNotReady", one):                                                                      "InProgress DependencyNotReady [ns/Service/web]",
		status(2, "Unknown", "Progressing", one+", lastAttemptedRevision: a"):                                              "Current  [ns/Service/web]",
		status(2, "Unknown", "Progressing", one+", lastAttemptedRevision: b"):                                              "InProgress Progressing [ns/Service/web]",
		status(1, "Unknown", "Progressing", one+", lastAttemptedRevision: a"):                                              "InProgress Progressing [ns/Service/web]",
		"spec: {suspend: true}, status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}], " + one + "}": "Current Suspended [ns/Service/web]",
		"spec: {suspend: true}":                                        "InProgress Suspended Suspended []",
		status(2, "True", "Done", ""):                                  "Unknown EmptyInventory []",
		status(2, "True", "Done", "inventory: {entries: [{id: web}]}"): "Unknown UnreadableInventory []",
		"spec: {kubeConfig: {}}, " + status(2, "True", "Done", one):    "Unknown OtherCluster []",
		"status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True', observedGeneration: 1}], " + one + "}": "InProgress LatestGenerationNotObserved [ns/Service/web]",
	})
}

func TestArgoCD(t *testing.T) {
	const manual, automated = "destination: {server: 'https://kubernetes.default.svc'}", "destination: {name: in-cluster}, syncPolicy: {automated: {}}"
	app := func(spec, sync, rest string) string {
		return fmt.Sprintf(`spec: {%s}, status: {sync: {status: %s, revision: b}, %s resources: [{kind: Service, name: web, status: Synced},
  {kind: Pod, name: hook, hook: true, status: Synced}, {kind: Pod, name: child}, {kind: Secret, name: old, status: OutOfSync, requiresPruning: true}]}`, spec, sync, rest)
	}
	operation := func(phase, revision string) string {
		return fmt.Sprintf("operationState: {phase: %s, syncResult: {revision: %s}},", phase, revision)
	}
	expect(t, "argoproj.io/v1alpha1", "Application", map[string]string{
		app(manual, "Synced", ""):                                "Current  [Service/web]",
		app(manual, "OutOfSync", operation("Succeeded", "a")):    "Current OutOfSync [Service/web]",
		app(automated, "OutOfSync", operation("Succeeded", "a")): "Current OutOfSync [Service/web]",
		app(manual+", source: {repoURL: r, helm: {values: new}}", "Synced, comparedTo: {source: {repoURL: r, helm: {values: old}}}", ""): "InProgress LatestGenerationNotObserved [Service/web]",
		app(manual+", source: {repoURL: r, helm: {parameters: []}}", "Synced, comparedTo: {source: {repoURL: r}}", ""):                   "Current  [Service/web]",
		app(strings.Replace(automated, "{}", "{prune: true}", 1), "OutOfSync", operation("Succeeded", "a")):                              "InProgress OutOfSync [Service/web]",
		app(manual+", sourceHydrator: {}", "Synced, comparedTo: {source: {repoURL: r}}", ""):                                             "Current  [Service/web]",
		app(automated, "OutOfSync", operation("Running", "b")):                                                                           "InProgress SyncRunning [Service/web]",
		app(automated, "Synced", operation("Failed", "b")):                                                                               "Failed SyncFailed [Service/web]",
		app(automated, "Synced", operation("Failed", "a")):                                                                               "Current  [Service/web]",
		app(manual, "Unknown", "conditions: [{type: ComparisonError}],"):                                                                 "Unknown ComparisonError [Service/web, Secret/old]",
		app("destination: {server: 'https://example.com'}", "Synced", ""):                                                                "Unknown OtherCluster []",
		"spec: {" + manual + "}, status: {sync: {status: Synced}}":                                                                       "Unknown EmptyInventory []",
		"spec: {" + manual + "}": "InProgress NoStatus []",
	})
}

func storedRelease(t *testing.T, content string) *unstructured.Unstructured {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := io.WriteString(writer, content); errors.Join(err, writer.Close()) != nil {
		t.Fatal(err)
	}
	return &unstructured.Unstructured{Object: map[string]any{"kind": "ConfigMap", "data": map[string]any{"release": base64.StdEncoding.EncodeToString(packed.Bytes())}}}
}

func inventoryOf(obj *unstructured.Unstructured) *Inventory {
	inv, _ := History{{}}.Inventory(func(Revision) (*Release, error) { return ReadRelease(obj), nil })
	return inv
}

// The end-to-end tests read what real Helm writes. These are releases that it would not write, or rarely.
func TestOddHelmReleasesAreNeverReadyAndNeverQuoted(t *testing.T) {
	deployed := func(manifest string) *unstructured.Unstructured {
		return storedRelease(t, fmt.Sprintf(`{"namespace":"ns","info":{"status":"deployed"},"hooks":[{"events":["post-install"],"last_run":{"completed_at":""}}],"manifest":%q}`, manifest))
	}
	for want, obj := range map[string]*unstructured.Unstructured{
		"Current  [ns/Pod/a, other/Pod/b] ": deployed(`---
# empty
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Pod, metadata: {name: a}}, {apiVersion: v1, kind: Pod, metadata: {namespace: other, name: b}}]}
---
{apiVersion: v1, kind: Pod, metadata: {generateName: c-}}`),
		"Unknown EmptyInventory [] it lists no objects":                                                      deployed(""),
		"Unknown UnreadableInventory [] cannot read revision 0: its manifest cannot be read":                 deployed("SECRET"),
		"Unknown UnreadableInventory [] cannot read revision 0: it is damaged":                               storedRelease(t, `{"manifest": SECRET}`),
		"Unknown UnreadableInventory [] cannot read revision 0: it is not what Helm writes":                  {Object: map[string]any{"data": map[string]any{"release": "SECRET"}}},
		"Unknown InventoryTooLarge [] cannot read revision 0: it lists more than the limit of 20000 objects": deployed(strings.Repeat("---\n{apiVersion: v1, kind: Pod, metadata: {name: a}}\n", MaxMembers+1)),
		"Unknown InventoryTooLarge [] cannot read revision 0: it inflates to more than the limit of 32 MiB":  storedRelease(t, strings.Repeat(" ", MaxRelease+1)),
	} {
		inv := inventoryOf(obj)
		if got := describe(inv) + " " + inv.State.Message; got != want || (inv.Unusable == nil) != (inv.State.Status == v1alpha1.Current) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHelmReleaseIsNoBetterThanTheReleaseThatItNames(t *testing.T) {
	inv := &Inventory{State: member.Unseen(v1alpha1.Current, "", "")}
	if got := describe(inv.Through(inventoryOf(storedRelease(t, `{"info":{"status":"failed"}}`)), nil)); got != "Failed ReleaseFailed []" {
		t.Error(got)
	}
}
