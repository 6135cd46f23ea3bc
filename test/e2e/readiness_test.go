package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/cli-utils/pkg/kstatus/polling"
	"sigs.k8s.io/cli-utils/pkg/kstatus/polling/clusterreader"
	"sigs.k8s.io/cli-utils/pkg/kstatus/polling/engine"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/cli-utils/pkg/object"

	"github.com/resourcegroup-operator/resourcegroup-operator/readiness"
	"github.com/resourcegroup-operator/resourcegroup-operator/readiness/statusreader"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

func TestPackageReadinessDoesNotPassOnMembersFromBeforeTheApply(t *testing.T) {
	w := newWorld(t)
	w.deployment("web", localcluster.Available(1, 1))
	poller := w.user(`{apiGroups: [apps], resources: [deployments], verbs: [get]}, {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}`)
	config := rest.CopyConfig(w.cluster.Config)
	config.Impersonate.UserName = strings.TrimPrefix(poller, " --as=")
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	defer cancel()

	// The watch delivers the ConfigMap well before the next poll shows that the Deployment has changed.
	apply := sync.OnceFunc(func() {
		w.succeed("kubectl -n $NS set image deployment/web app=web:2")
		w.configMap("last")
	})
	objects := []readiness.Object{w.ref("Deployment/web@" + w.ns), w.ref("ConfigMap/last@" + w.ns)}
	result, err := readiness.Wait(ctx, config, objects, readiness.Options{Progress: func(r readiness.Result) {
		apply()
		if len(r.Problems) == 1 && r.Problems[0].Object.Name == "web" {
			cancel()
		}
	}})
	if result.Status != readiness.InProgress || !errors.Is(err, context.Canceled) {
		t.Errorf("got %s and %v:\n%s", result.Status, err, result)
	}
}

func TestStatusReaderFailsAHopelessRolloutInThePollerOfCliUtils(t *testing.T) {
	w := newWorld(t)
	web := w.apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, annotations: {rgstatus.dev/fail-after: 1s}}, spec: {%s}, status: {observedGeneration: 1, replicas: 1}}`, podTemplate)
	w.pod("db-0", web, "app: a", waiting("ErrImagePull", "manifest unknown"))
	mapper := w.cluster.Client.RESTMapper()
	poller := polling.NewStatusPoller(w.cluster.Client, mapper, polling.Options{
		CustomStatusReaders: []engine.StatusReader{statusreader.New(mapper)}, ClusterReaderFactory: engine.ClusterReaderFactoryFunc(clusterreader.NewDirectClusterReader),
	})
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	defer cancel()
	for e := range poller.Poll(ctx, object.ObjMetadataSet{object.UnstructuredToObjMetadata(web)}, polling.PollOptions{PollInterval: 200 * time.Millisecond}) {
		if w.must(e.Error); e.Resource.Status == status.FailedStatus {
			w.contains(e.Resource.Message, "ImagePullBackOff", "manifest unknown")
			return
		}
	}
	t.Error("it never failed")
}

func TestStatusReaderSeesACustomResourcesWorkloadsIfThePollerCanListThem(t *testing.T) {
	w := newWorld(t)
	widget, _ := w.widgetOverStatefulSet("{observedGeneration: 1, replicas: 1}")
	ids, mapper := object.ObjMetadataSet{object.UnstructuredToObjMetadata(widget)}, w.cluster.Client.RESTMapper()
	cache, err := clusterreader.NewCachingClusterReader(w.cluster.Client, mapper, ids)
	w.must(err)
	w.must(cache.Sync(w.Context()))
	for cluster, want := range map[engine.ClusterReader]string{
		&clusterreader.DirectClusterReader{Reader: w.cluster.Client}: "InProgress LessReady, StatefulSet/db", cache: "Current",
	} {
		got, err := statusreader.New(mapper).ReadStatus(w.Context(), cluster, ids[0])
		w.must(errors.Join(err, got.Error))
		w.contains(fmt.Sprint(got.Status, " ", got.Message), want)
	}
}

func TestStatusReaderExcusesTheCrashesThatWaitExcuses(t *testing.T) {
	w := newWorld(t)
	api := w.apply(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: api, annotations: {rgstatus.dev/fail-after: 1s}},
		spec: {%s}, status: {observedGeneration: 1, replicas: 1}}`, podTemplate)
	exit := fmt.Sprintf("exitCode: 1, startedAt: %[1]s, finishedAt: %[1]s", time.Now().UTC().Format(time.RFC3339))
	w.apply(`{apiVersion: v1, kind: Pod, metadata: {name: api-0, labels: {app: a}, ownerReferences: %s},
		spec: {containers: [{name: app, image: api, env: [{name: DATABASE, value: "store:5432"}]}]}, status: %s}`,
		localcluster.OwnedBy(api), crashing("containerStatuses", "app", exit, 9))

	// verdict is that of the first object, in the second round of a new poller.
	verdict := func(objects ...*unstructured.Unstructured) (said string) {
		reader := statusreader.New(w.cluster.Client.RESTMapper())
		for _, obj := range append(objects, objects[0]) {
			got, err := reader.ReadStatus(w.Context(), &clusterreader.DirectClusterReader{Reader: w.cluster.Client}, object.UnstructuredToObjMetadata(obj))
			w.must(errors.Join(err, got.Error))
			said = fmt.Sprint(got.Status, " ", got.Message)
		}
		return said
	}
	w.eventually(patience, func() string { return lacks(verdict(api), "Failed CrashLoopBackOff") })
	w.contains(verdict(api, w.job("migrate", "", "{}")), "InProgress CrashLoopBackOff")

	w.apply(`{apiVersion: v1, kind: Service, metadata: {name: store}, spec: {selector: {app: store}, ports: [{port: 5432}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: store, labels: {app: store}}, spec: {containers: [{name: app, image: store}]}}`)
	w.contains(verdict(api), "InProgress CrashLoopBackOff", "store")
}
