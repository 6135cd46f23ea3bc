package e2e

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

const (
	widgetIsReady = `{observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`
	setIsReady    = `{observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1, currentReplicas: 1, updatedReplicas: 1}`
)

// widgetOverStatefulSet makes Widget/shop, which says that it is ready, and owns StatefulSet/db through a Gadget.
func (w *world) widgetOverStatefulSet(status string) (widget, set *unstructured.Unstructured) {
	w.Helper()
	w.crd("Widget", "v1", "Namespaced", "subresources: {status: {}}")
	w.crd("Gadget", "v1", "Namespaced", "")
	widget = w.widget("v1", "shop", widgetIsReady)
	gadget := w.apply(`{apiVersion: $NS.test/v1, kind: Gadget, metadata: {name: shop, ownerReferences: %s}}`, localcluster.OwnedBy(widget))
	return widget, w.apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, ownerReferences: %s}, spec: {%s}, status: %s}`,
		localcluster.OwnedBy(gadget), podTemplate, status)
}

func TestCustomResourceFailsByItsWorkloadAndNeedsNoPodsAtRest(t *testing.T) {
	w := newWorld(t)
	_, set := w.widgetOverStatefulSet(setIsReady)
	op := w.operator("--min-uptime=0s")
	w.group("app", "Widget/shop")
	w.await("app", "Ready=True")
	w.eventually(patience, func() string {
		return unless(op.watches("/pods")+op.watches("/events") == 0 && op.watches("/statefulsets") == 1, "not at rest")
	})

	w.pod("db-0", set, "app: a", waiting("ErrImagePull", "manifest unknown"))
	w.setStatus(set, "{readyReplicas: 0, availableReplicas: 0}")
	w.await("app", "Widget/shop Failed Stalled=True ImagePullBackOff StatefulSet/db: web:3 for container app: manifest unknown")
	for _, target := range []string{"app", "widget.$NS.test/shop", "--workloads"} {
		out := w.expectExit(1, "kubectl rg wait -n $NS "+target, "Widget/shop", "manifest unknown", "next: kubectl -n "+w.ns+" describe pod/db-0")
		if strings.Count(out, "next:") != 1 {
			t.Errorf("the StatefulSet is shown beside its owner:\n%s", out)
		}
	}

	op.expectQuietRestart("app", "/statefulsets", "Widget/shop")

	// Someone who may read only the resource gets the operator's word.
	blind := w.user(fmt.Sprintf(`{apiGroups: [kpt.dev, %s.test], resources: ["*"], verbs: [get, list, watch]}`, w.ns))
	w.expectExit(1, "kubectl rg wait -n $NS app"+blind, "manifest unknown", "Relying on the operator for Widget/shop")
}

func TestClusterScopedResourceFailsByItsWorkload(t *testing.T) {
	w := newWorld(t)
	w.crd("Widget", "v1", "Cluster", "subresources: {status: {}}")
	w.crd("Gadget", "v1", "Cluster", "")
	widget := w.widget("v1", "shop", widgetIsReady)
	gadget := w.apply(`{apiVersion: $NS.test/v1, kind: Gadget, metadata: {name: shop, ownerReferences: %s}}`, localcluster.OwnedBy(widget))
	set := w.apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, ownerReferences: %s}, spec: {%s}, status: %s}`,
		localcluster.OwnedBy(gadget), podTemplate, setIsReady)
	w.operator("--min-uptime=0s")
	w.group("app", "Widget/shop")
	w.await("app", "Ready=True")

	w.pod("db-0", set, "app: a", waiting("ErrImagePull", "manifest unknown"))
	w.setStatus(set, "{readyReplicas: 0, availableReplicas: 0}")
	w.await("app", "Widget/shop Failed Stalled=True ImagePullBackOff StatefulSet/db")
	w.expectExit(1, "kubectl rg wait -n $NS widget.$NS.test/shop", "manifest unknown", "next: kubectl -n "+w.ns+" describe pod/db-0")

	blind := w.user(`{apiGroups: [kpt.dev], resources: ["*"], verbs: [get, list, watch]}`)
	w.succeed("kubectl create clusterrole $NS --verb=get,list,watch --resource=widgets.$NS.test && " +
		"kubectl create clusterrolebinding $NS --clusterrole=$NS --group=system:authenticated")
	w.expectExit(1, "kubectl rg wait -n $NS app"+blind, "manifest unknown", "Relying on the operator for Widget/shop")
}

func TestErrorOfACustomResourceWaitsForASubgroup(t *testing.T) {
	w := newWorld(t)
	w.crd("Widget", "v1", "Namespaced", "")
	w.widget("v1", "shop", `{conditions: [{type: Stalled, status: "True"}]}`)
	op := w.operator()
	w.group("db", "ConfigMap/db")
	w.await("db", "Ready=False")
	w.group("app", "Widget/shop", "Group/db")
	w.await("app", "Widget/shop InProgress")
	op.settle()
	w.await("app", "Widget/shop InProgress")

	w.configMap("db")
	w.await("app", "Widget/shop Failed")
}

func TestWorkloadThatAppearsLaterIsSeenThroughTheClusterWideWatch(t *testing.T) {
	w := newWorld(t)
	w.crd("Widget", "v1", "Namespaced", "")
	widget := w.widget("v1", "shop", "{}")
	op := w.operator("--max-scoped-namespaces=0")
	w.group("app", "Widget/shop")
	w.await("app", "Ready=True")
	w.eventually(patience, func() string { return unless(op.watches("/pods") == 0, "not at rest") })

	w.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, ownerReferences: %s}, spec: {%s}, status: %s}`,
		localcluster.OwnedBy(widget), podTemplate, localcluster.Unavailable(1))
	w.await("app", "Widget/shop InProgress Reconciling=True LessAvailable Deployment/web")
	if n := op.count("GET /apis/apps/v1/namespaces/", "/deployments"); n > 0 {
		t.Errorf("%d requests for the Deployments of one namespace", n)
	}
}

func TestCanaryIsReportedAsADeploymentWouldBe(t *testing.T) {
	w := newWorld(t)
	w.crd("Widget", "v1", "Namespaced", "subresources: {status: {}}")
	widget := w.widget("v1", "shop", "{phase: Progressing}")
	revision := func(number, ready int) *unstructured.Unstructured {
		return w.apply(`{apiVersion: apps/v1, kind: ReplicaSet, spec: {%s}, status: {observedGeneration: 1, replicas: 1, readyReplicas: %d, availableReplicas: %[2]d},
			metadata: {name: shop-%d, ownerReferences: %s, annotations: {rollout.argoproj.io/revision: "%[3]d"}}}`,
			strings.Replace(podTemplate, "web:1", fmt.Sprint("web:", number), 1), ready, number, localcluster.OwnedBy(widget))
	}
	w.apply(`{apiVersion: v1, kind: Pod, metadata: {name: shop-2-aaaaa, labels: {app: a}, ownerReferences: %s}, spec: {containers: [{name: app, image: "web:2"}]},
		status: {phase: Running, conditions: [{type: Ready, status: "True"}]}}`, localcluster.OwnedBy(revision(2, 1)))
	w.pod("shop-3-aaaaa", revision(3, 0), "app: a", waiting("ErrImagePull", "manifest unknown"))
	w.expectExit(1, "kubectl rg wait -n $NS widget.$NS.test/shop", "ImagePullBackOff",
		"rollout: web:2 → ", "1 old Pod is still ready", "changed: image of container app: web:2 → web:3")
}

func TestPluginSaysWhenItGuesses(t *testing.T) {
	w := newWorld(t)
	w.crd("Widget", "v1", "Namespaced", "")
	w.widget("v1", "odd", "{phase: Blue}")
	w.widget("v1", "plain", "{phase: Running}")
	w.expectExit(0, "kubectl rg wait -n $NS widget.$NS.test/odd widget.$NS.test/plain", "which a HealthRule can correct: Widget/odd.")
}
