package change

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
)

func revision(t *testing.T, number, available int, template string) Revision {
	t.Helper()
	obj := &unstructured.Unstructured{}
	manifest := fmt.Sprintf(`{kind: ReplicaSet, metadata: {annotations: {deployment.kubernetes.io/revision: "%d"}}, spec: {template: %s}, status: {availableReplicas: %d}}`, number, template, available)
	if err := utilyaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "\t", " ")), &obj.Object); err != nil {
		t.Fatal(err)
	}
	return RevisionOf(obj)
}

func container(fields string) string { return "{spec: {containers: [{name: app, " + fields + "}]}}" }

func TestOnlyPlainSettingsShowTheirValues(t *testing.T) {
	for template, want := range map[string]string{
		container(`image: "shop:$V"`):                                                            "image of container app: shop:SECRET1 → shop:SECRET2",
		container(`env: [{name: TOKEN, value: $V}, {name: SAME, value: a}]`):                     "env TOKEN of container app has changed",
		container(`env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: $V}}}]`):                 "env TOKEN.valueFrom.secretKeyRef.name of container app: SECRET1 → SECRET2",
		container(`args: [--port=80, --password, $V]`):                                           "args of container app has changed, in --password",
		container(`command: [mysql, -p$V]`):                                                      "command of container app has changed",
		container(`livenessProbe: {exec: {command: [$V]}}`):                                      "livenessProbe.exec.command of container app has changed",
		container(`livenessProbe: {httpGet: {path: "/x?token=$V"}}`):                             "livenessProbe.httpGet.path of container app has changed",
		container(`livenessProbe: {httpGet: {httpHeaders: [{name: Authorization, value: $V}]}}`): "livenessProbe.httpGet.httpHeaders of container app has changed",
		`{metadata: {labels: {pod-template-hash: $V}, annotations: {config: $V}}}`:               "annotations.config has changed",
	} {
		got := SinceLastGood([]Revision{revision(t, 1, 0, strings.ReplaceAll(template, "$V", "SECRET1")), revision(t, 2, 0, strings.ReplaceAll(template, "$V", "SECRET2"))}, "", finding.Finding{})
		if len(got) != 1 || got[0] != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestVariableThatIsEmptiedIsNotRemoved(t *testing.T) {
	got := SinceLastGood([]Revision{revision(t, 1, 0, container("env: [{name: A, value: x}]")), revision(t, 2, 0, container("env: [{name: A}]"))}, "", finding.Finding{})
	if len(got) != 1 || !strings.HasSuffix(got[0], "has changed") {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsAddedShowsNoSecret(t *testing.T) {
	after := `{spec: {initContainers: [{name: seed, args: [SECRET]}], containers: [{name: app, args: [SECRET], env: [{name: A, value: SECRET}]}]}, metadata: {annotations: {a: SECRET}}}`
	for _, order := range [][2]int{{1, 2}, {2, 1}} {
		got := SinceLastGood([]Revision{revision(t, order[0], 0, container("")), revision(t, order[1], 0, after)}, "", finding.Finding{})
		if len(got) != 4 || strings.Contains(fmt.Sprint(got), "SECRET") {
			t.Errorf("got %q", got)
		}
	}
}

func TestTheLineThatTheCausePointsToComesFirstOfFive(t *testing.T) {
	const fields = `env: [{name: A, value: "$N"}, {name: B, value: "$N"}], image: "shop:$N", args: ["$N"], workingDir: /$N, readinessProbe: {httpGet: {port: 800$N}}, resources: {limits: {memory: $N0Mi}}`
	revisions := []Revision{revision(t, 1, 1, container(strings.ReplaceAll(fields, "$N", "1"))), revision(t, 2, 0, container("")), revision(t, 3, 0, container(strings.ReplaceAll(fields, "$N", "3")))}
	for message, want := range map[string]string{
		"container app fails its readiness probe (GET / on port 8003)": "8001 → 8003",
		"container app was OOMKilled at its memory limit of 30Mi":      "10Mi → 30Mi",
		"shop:3 for container app: not found":                          "shop:1 → shop:3",
	} {
		if got := SinceLastGood(revisions, "", finding.Finding{Message: message}); len(got) != 5 || !strings.HasSuffix(got[0], want) || !strings.HasPrefix(got[4], "3 more") {
			t.Errorf("%s: got %q", message, got)
		}
	}
}

// The API server does not validate the data of a ControllerRevision.
func TestTemplateOfTheWrongShapeHasNoChanges(t *testing.T) {
	for _, template := range []string{"{spec: [$V]}", "{spec: $V}", "{metadata: [$V]}"} {
		before, after := strings.ReplaceAll(template, "$V", "a"), strings.ReplaceAll(template, "$V", "b")
		if got := SinceLastGood([]Revision{revision(t, 1, 0, before), revision(t, 2, 0, after)}, "", finding.Finding{}); len(got) != 0 {
			t.Errorf("%s: got %q", template, got)
		}
	}
}
