package tools

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/argocd"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

func readerOf(objs []*unstructured.Unstructured) inventory.Reader {
	return inventory.Reader{Records: func(storage inventory.Storage, source v1alpha1.ObjectRef) (records []*inventory.Record, _ error) {
		for _, obj := range objs {
			if obj.GetKind() == storage.Kind.Kind && storage.Tool.Decode(obj).Source == source {
				records = append(records, storage.Tool.Decode(obj))
			}
		}
		return records, nil
	}}
}

// read returns the inventory of the first object's source, in a cluster that has just these objects.
func read(objs ...*unstructured.Unstructured) *inventory.Inventory {
	reader := readerOf(objs)
	tool := Storage()[slices.IndexFunc(Storage(), func(s inventory.Storage) bool { return s.Kind.Kind == objs[0].GetKind() })].Tool
	inv, _ := reader.Read(Storage(), tool.Decode(objs[0]).Source)
	return inv
}

func describe(inv *inventory.Inventory) string {
	return fmt.Sprintf("%s %s [%s]", inv.State.Status, text.Join(" ", inv.State.Reason, inv.State.WarningReason), member.FormatRefs(inv.Members))
}

func objectOf(t *testing.T, apiVersion, kind, root string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	if err := utilyaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {namespace: ns, name: it, generation: 2}, %s}", apiVersion, kind, root), obj); err != nil {
		t.Fatalf("%s: %v", root, err)
	}
	return obj
}

func expect(t *testing.T, apiVersion, kind string, cases map[string]string) {
	t.Helper()
	for root, want := range cases {
		obj := objectOf(t, apiVersion, kind, root)
		if got := describe(read(obj)); got != want {
			t.Errorf("%s\n got %s\nwant %s", root, got, want)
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
		"spec: {destination: {server: 'https://kubernetes.default.svc.cluster.local:443'}}":                                              "InProgress NoStatus []",
		"spec: {" + manual + "}": "InProgress NoStatus []",
	})
}

func storedRelease(t *testing.T, content string) *unstructured.Unstructured {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := io.WriteString(writer, content); errors.Join(err, writer.Close()) != nil {
		t.Fatal(err)
	}
	return storedAs(base64.StdEncoding.EncodeToString(packed.Bytes()))
}

func storedAs(data string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{Object: map[string]any{"kind": "ConfigMap", "data": map[string]any{"release": data}}}
	obj.SetNamespace("ns")
	obj.SetName("sh.helm.release.v1.it.v0")
	obj.SetLabels(map[string]string{"name": "it"})
	return obj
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
		"Current  [ns/Pod/a, ns/Pod/b, ns/Pod/c, ns/ConfigMap/d] ": deployed("spec: {x: &name a}\napiVersion: v1\nkind: Pod\nmetadata: {name: *name}\n" +
			"--- # indented\n  apiVersion: v1\n  kind: Pod\n  metadata: {name: b}\n" +
			"---\r\napiVersion: v1\r\n'kind': Pod\r\nmetadata:\r\n  annotations: {a: \"x\r\ny: z\"}\r\n  name: c\r\n" +
			"---\napiVersion: v1\ndata:\n  table: " + strings.Repeat("1,", 50_000) + "\nkind: ConfigMap\nmetadata:\n  name: d"),
		"Unknown EmptyInventory [] it lists no objects":                                                      deployed(""),
		"Unknown UnreadableInventory [] cannot read revision 0: its manifest cannot be read":                 deployed("SECRET"),
		"Unknown UnreadableInventory [] cannot read revision 0: it is damaged":                               storedRelease(t, `{"manifest": SECRET}`),
		"Unknown UnreadableInventory [] cannot read revision 0: it is not what Helm writes":                  storedAs("SECRET"),
		"Unknown InventoryTooLarge [] cannot read revision 0: it lists more than the limit of 20000 objects": deployed(strings.Repeat("---\n{apiVersion: v1, kind: Pod, metadata: {name: a}}\n", 20_001)),
		"Unknown InventoryTooLarge [] cannot read revision 0: it inflates to more than the limit of 32 MiB":  storedRelease(t, strings.Repeat(" ", helm.MaxRelease+1)),
	} {
		inv := read(obj)
		if got := describe(inv) + " " + inv.State.Message; got != want || (inv.Unusable == nil) != (inv.State.Status == v1alpha1.Current) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHelmsHistoryIsReadInOneWay(t *testing.T) {
	revision := func(kind, object string, number int, status, description, pod string) *unstructured.Unstructured {
		obj := storedRelease(t, fmt.Sprintf(`{"info":{"status":%q,"description":%q},"manifest":"{apiVersion: v1, kind: Pod, metadata: {name: %s}}"}`, status, description, pod))
		if obj.SetKind(kind); kind == "Secret" {
			obj.Object["data"] = map[string]any{"release": base64.StdEncoding.EncodeToString([]byte(fields.Map(obj.Object).Child("data").Text("release")))}
		}
		obj.SetName(fmt.Sprint(object, number))
		obj.SetLabels(map[string]string{"name": "it", "version": fmt.Sprint(number), "status": status})
		return obj
	}
	const helms = "sh.helm.release.v1.it.v"
	nine := revision("Secret", helms, 9, "deployed", "", "old")
	for why, c := range map[string]struct {
		other  *unstructured.Unstructured
		driver string
		want   string
	}{
		"10 is newer than 9":                     {revision("Secret", helms, 10, "pending-upgrade", "", "new"), "", "InProgress ReleasePending [ns/Pod/new]"},
		"a look-alike with Helm's labels":        {revision("Secret", "backup-", 10, "failed", "", "new"), "", "Current  [ns/Pod/old]"},
		"a failed early hook applied nothing":    {revision("Secret", helms, 10, "failed", "pre-upgrade hooks failed", "new"), "", "Failed ReleaseFailed [ns/Pod/old]"},
		"Secrets come first":                     {revision("ConfigMap", helms, 10, "deployed", "", "new"), "", "Current  [ns/Pod/old]"},
		"unless the user has chosen ConfigMaps":  {revision("ConfigMap", helms, 1, "deployed", "", "new"), "configmaps", "Current  [ns/Pod/new]"},
		"an uninstalled one still lists members": {revision("Secret", helms, 10, "uninstalled", "", "new"), "", "NotFound NotFound [ns/Pod/new]"},
	} {
		reader := readerOf([]*unstructured.Unstructured{nine, c.other})
		reader.Preferred = helm.DriverKind(c.driver)
		if inv, err := reader.Read(Storage(), helm.Ref("ns", "it")); err != nil || describe(inv) != c.want {
			t.Errorf("%s: got %s, %v", why, describe(inv), err)
		}
	}
}

func TestSourceInAPlainGroupHasTheVerdictOfItsOwnGroup(t *testing.T) {
	const applied = "lastAppliedRevision: a, inventory: {entries: [{id: ns_web__Service}]}, "
	for object, want := range map[string]v1alpha1.Status{
		"kustomize.toolkit.fluxcd.io/v1 Kustomization status: {" + applied + "observedGeneration: 2, conditions: [{type: Ready, status: Unknown}]}":                                 v1alpha1.Current,
		"kustomize.toolkit.fluxcd.io/v1 Kustomization spec: {suspend: true}, status: {" + applied + "observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}":           v1alpha1.Current,
		"kustomize.toolkit.fluxcd.io/v1 Kustomization status: {conditions: [{type: Ready, status: 'False', reason: DependencyNotReady}]}":                                           v1alpha1.InProgress,
		"helm.toolkit.fluxcd.io/v2 HelmRelease status: {conditions: [{type: Reconciling, status: 'True'}, {type: Ready, status: 'False', reason: UpgradeFailed}]}":                  v1alpha1.Failed,
		"helm.toolkit.fluxcd.io/v2 HelmRelease status: {observedGeneration: -1, conditions: [{type: Ready, status: 'False', reason: ValuesError, observedGeneration: 2}]}":          v1alpha1.Failed,
		"helm.toolkit.fluxcd.io/v2 HelmRelease status: {conditions: [{type: Ready, status: 'False', reason: SourceNotReady}]}":                                                      v1alpha1.InProgress,
		"source.toolkit.fluxcd.io/v1 HelmRepository spec: {type: oci}":                                                                                                              v1alpha1.Current,
		"source.toolkit.fluxcd.io/v1 GitRepository status: {conditions: [{type: Ready, status: 'False', reason: GitOperationFailed}]}":                                              v1alpha1.Failed,
		"argoproj.io/v1alpha1 Application spec: {destination: {name: in-cluster}}, status: {health: {status: Healthy}, sync: {status: OutOfSync}, operationState: {phase: Failed}}": v1alpha1.Failed,
		"argoproj.io/v1alpha1 Application spec: {destination: {name: in-cluster}}, operation: {sync: {}}, status: {health: {status: Healthy}, sync: {status: Synced}}":              v1alpha1.InProgress,
	} {
		words := strings.SplitN(object, " ", 3)
		obj := objectOf(t, words[0], words[1], words[2])
		kind := obj.GroupVersionKind().GroupKind()
		if plain, _ := (health.Judge{Reporter: Reporter(kind)}).Verdict(obj); plain.Status != want || IsSourceObject(kind) && read(obj).State.Status != want {
			t.Errorf("%s: as a plain member it is %s, want %s", object, plain.Status, want)
		}
	}
}

func TestApplicationInAPlainGroupAlsoGoesByItsHealth(t *testing.T) {
	obj := objectOf(t, "argoproj.io/v1alpha1", "Application", "status: {sync: {status: Synced}, health: {status: Degraded}}")
	if verdict, _ := (health.Judge{Reporter: argocd.Tool{}}).Verdict(obj); verdict.Status != v1alpha1.Failed {
		t.Errorf("got %+v", verdict)
	}
}
