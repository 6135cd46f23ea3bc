package tools

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

func numbered(t *testing.T, number int, status, rest string) *unstructured.Unstructured {
	obj := storedRelease(t, fmt.Sprintf(`{"info":{"status":%q,"description":"Upgrade \"it\" failed: context canceled"},%s}`, status, rest))
	obj.SetName(fmt.Sprint("sh.helm.release.v1.it.v", number))
	obj.SetLabels(map[string]string{"name": "it", "version": fmt.Sprint(number), "status": status})
	return obj
}

func hookAt(event, phase string) string {
	return fmt.Sprintf(`"hooks":[{"kind":"Job","events":[%q],"last_run":{"phase":%q},"manifest":"{apiVersion: batch/v1, kind: Job, metadata: {name: hook}}"}]`, event, phase)
}

func TestChartNeedsNoManifestIfItHasHooksOrCRDs(t *testing.T) {
	for content, want := range map[string]string{
		hookAt("post-install", "Succeeded"):          "Current  []",
		`"chart":{"files":[{"name":"crds/a.yaml"}]}`: "Current  []",
		`"chart":{"files":[{"name":"README.md"}]}`:   "Unknown EmptyInventory []",
		hookAt("test", ""):                           "Unknown EmptyInventory []",
	} {
		if got := describe(read(numbered(t, 1, "deployed", content))); got != want {
			t.Errorf("%s: got %s, want %s", content, got, want)
		}
	}
}

func TestCancelInAnEarlyHookHasAppliedNothing(t *testing.T) {
	const manifest = `"manifest":"{apiVersion: v1, kind: Pod, metadata: {name: %s}}"`
	for event, want := range map[string]string{"pre-upgrade": "old", "post-upgrade": "new"} {
		cancelled := numbered(t, 2, "failed", fmt.Sprintf(manifest, "new")+","+hookAt(event, "Unknown"))
		got := describe(read(cancelled, numbered(t, 1, "deployed", fmt.Sprintf(manifest, "old"))))
		if got != "Failed ReleaseFailed [ns/Pod/"+want+", ns/Job.batch/hook]" {
			t.Errorf("%s: got %s", event, got)
		}
	}
}

func TestWhatARevisionTouches(t *testing.T) {
	release := func(number int, status, image, setting string) *unstructured.Unstructured {
		return numbered(t, number, status, fmt.Sprintf(`"manifest":%q`, fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {image: %s}}\n---\n"+
			"{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: %s}}", image, setting)))
	}
	of := func(objs ...*unstructured.Unstructured) []*unstructured.Unstructured { return objs }
	good, reads := release(1, "deployed", "a", "x"), &wiring.Template{Needs: []wiring.Need{{Kind: "ConfigMap", Name: "settings"}}}
	for name, c := range map[string]struct {
		history []*unstructured.Unstructured
		wired   *wiring.Template
		want    bool
	}{
		"its own manifest":                {history: of(good, release(2, "pending-upgrade", "b", "x")), want: true},
		"only another object":             {history: of(good, release(2, "pending-upgrade", "a", "y"))},
		"an object that it reads":         {history: of(good, release(2, "pending-upgrade", "a", "y")), wired: reads, want: true},
		"a second try of a failed change": {history: of(good, release(2, "failed", "b", "x"), release(3, "pending-upgrade", "b", "x")), want: true},
		"the revert of a failed change":   {history: of(good, release(2, "failed", "b", "x"), release(3, "pending-upgrade", "a", "x")), want: true},
		"nothing has succeeded yet":       {history: of(release(1, "failed", "a", "x"), release(2, "pending-upgrade", "a", "x")), want: true},
	} {
		changes, err := readerOf(c.history).Changes(Storage(), helm.Ref("ns", "it"))
		if got := changes.Affects(v1alpha1.ObjectRef{Kind: "Pod", Namespace: "ns", Name: "web"}, c.wired); err != nil || got != c.want {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}
