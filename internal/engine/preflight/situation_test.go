package preflight_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/preflight"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
)

const (
	web = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1, template: {spec: {containers: [
		{name: app, resources: {limits: {cpu: "4"}}}]}}}}`
	needsLogin = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [
		{name: app, envFrom: [secretRef: {name: login}]}]}}}}`
	cronJob = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: web}, spec: {jobTemplate: {spec: {template: {spec: {containers: [
		{name: app, envFrom: [secretRef: {name: login}]}]}}}}}}`
	rollout = `{apiVersion: x.test/v1, kind: Widget, metadata: {name: web}, spec: {selector: {}, template: {metadata: {labels: {app: a}},
		spec: {containers: [{name: app, envFrom: [secretRef: {name: login}]}]}}}}`
	fleet = `{apiVersion: x.test/v1, kind: Widget, metadata: {name: web}, spec: {workerSpecs: [template: {
		spec: {containers: [{name: app, envFrom: [secretRef: {name: login}]}]}}]}}`
	wrapper = `{apiVersion: x.test/v1, kind: Widget, metadata: {name: web}, spec: {template: {kind: Pod,
		spec: {containers: [{name: app, envFrom: [secretRef: {name: login}]}]}}}}`
	login       = `{apiVersion: v1, kind: Secret, metadata: {name: login}}`
	namespace   = `{apiVersion: v1, kind: Namespace, metadata: {name: ns}}`
	certificate = `{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c}, spec: {secretName: login}}`
	claim       = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: web}, spec: {storageClassName: fast}}`
	class       = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: p}`
	smallNode   = `{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: "2"}}}`
	largeNode   = `{apiVersion: v1, kind: Node, metadata: {name: b}, status: {allocatable: {cpu: "8"}}}`
	autoscaler  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status}}`
	controller  = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: controller}, spec: {template: {
		metadata: {labels: {app: controller}}, spec: {containers: [name: app]}}}}`
	database = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, template: {spec: {containers: [name: app]}},
		volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: fast, resources: {requests: {storage: 8Gi}}}}]}}`
	role         = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: `
	mayCreate    = role + `[{resources: [secrets], verbs: [create]}]}`
	mayPatchPods = role + `[{resources: [pods], verbs: [patch]}]}`
	widget       = `{apiVersion: x.test/v2, kind: Widget, metadata: {name: web}}`
	widgetCRD    = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.x.test},
		spec: {group: x.test, names: {kind: Widget}, versions: [name: v1]}}`
	overQuota = "exceeded quota: q, requested: cpu=4, used: cpu=4, limited: cpu=6"
)

func backup(claim string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: web}, spec: {template: {spec: {containers: [{name: a, volumeMounts: [name: v]}],
		volumes: [{name: v, persistentVolumeClaim: {claimName: ` + claim + `}}]}}}}`
}

func quota(hard, used string) string {
	return `{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {` + hard + `}}, status: {used: {` + used + `}}}`
}

func limitRange(item string) string {
	return `{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, ` + item + `}]}}`
}

func refused(message string) error {
	return apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "", errors.New(message))
}

// situation is some files, and the cluster that they are to be applied to.
type situation struct {
	files, cluster []string
	// dryRun is that of the first object. With admitted, that has its Pod as it is written.
	dryRun            *preflight.DryRun
	admitted, offline bool
	release           *preflight.Release
	forbidden         string
	// want is about the object web. omitted is a part of what could not be checked.
	want, omitted string
}

func expect(t *testing.T, situations map[string]situation) {
	t.Helper()
	for name, s := range situations {
		var got, omitted []string
		for _, f := range s.check(t).Findings {
			if f.Name == "web" {
				got = append(got, fmt.Sprint(f.Severity, " ", f.Reason, " ", f.Message))
			} else if f.Severity == preflight.Unchecked {
				omitted = append(omitted, f.Message)
			}
		}
		beginning, part, _ := strings.Cut(s.want, " | ")
		all := strings.Join(got, "\n")
		if len(got) != min(len(s.want), 1) || !strings.HasPrefix(all, beginning) || !strings.Contains(all, part) {
			t.Errorf("%s: got %q, want %q", name, got, s.want)
		}
		if !strings.Contains(strings.Join(omitted, "\n"), s.omitted) {
			t.Errorf("%s: it could not check %q, want %q", name, omitted, s.omitted)
		}
	}
}

func (s situation) check(t *testing.T) preflight.Result {
	t.Helper()
	manifests := preflight.Manifests{Release: s.release}
	for _, obj := range decode(t, s.files) {
		if err := manifests.Add(&document.Object{Unstructured: obj}); err != nil {
			t.Fatal(err)
		}
	}
	var cluster preflight.Cluster
	if !s.offline {
		cluster = clusterWith(decode(t, s.cluster), s.forbidden)
		manifests.Namespaces = map[string]*preflight.Namespace{"ns": namespaceWith(t, s.cluster)}
	}
	manifests.Resolve(cluster.Catalog, "ns")
	first := manifests.Objects[0]
	first.DryRun = s.dryRun
	if pod, _ := first.Pod(); s.admitted {
		pod.Spec.Containers[0].Resources.Requests = pod.Spec.Containers[0].Resources.Limits
		first.DryRun = &preflight.DryRun{Pod: pod}
	}
	return manifests.Check(cluster)
}

func namespaceWith(t *testing.T, manifests []string) *preflight.Namespace {
	t.Helper()
	namespace := &preflight.Namespace{Quotas: ofKind[corev1.ResourceQuota](t, manifests), LimitRanges: ofKind[corev1.LimitRange](t, manifests)}
	for _, live := range ofKind[corev1.Namespace](t, manifests) {
		namespace.Metadata = live.ObjectMeta
	}
	namespace.CountPods(func(each func(*corev1.Pod)) error {
		for _, pod := range ofKind[corev1.Pod](t, manifests) {
			each(&pod)
		}
		return nil
	})
	return namespace
}

func ofKind[T any](t *testing.T, manifests []string) (found []T) {
	t.Helper()
	for _, obj := range decode(t, manifests) {
		if obj.GetKind() == reflect.TypeFor[T]().Name() {
			found = append(found, *new(T))
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &found[len(found)-1]); err != nil {
				t.Fatal(err)
			}
		}
	}
	return found
}

func of(manifests ...string) []string { return manifests }

func decode(t *testing.T, manifests []string) []unstructured.Unstructured {
	t.Helper()
	objects := make([]unstructured.Unstructured, len(manifests))
	for i, manifest := range manifests {
		if err := yaml.Unmarshal([]byte(strings.ReplaceAll(manifest, "\t", " ")), &objects[i]); err != nil {
			t.Fatal(err)
		}
	}
	return objects
}

// clusterWith serves the kinds of these tests, and has some objects in every namespace.
func clusterWith(objects []unstructured.Unstructured, forbidden string) preflight.Cluster {
	var groups []*metav1.APIGroup
	var lists []*metav1.APIResourceList
	for version, names := range map[string]string{
		"v1": "Secret Service PersistentVolumeClaim Namespace", "apps/v1": "Deployment", "batch/v1": "CronJob Job",
		"storage.k8s.io/v1": "StorageClass",
	} {
		list := &metav1.APIResourceList{GroupVersion: version}
		for kind := range strings.FieldsSeq(names) {
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Kind: kind, Name: strings.ToLower(kind) + "s", Namespaced: kind != "Namespace" && kind != "StorageClass",
			})
		}
		preferred := metav1.GroupVersionForDiscovery{GroupVersion: version, Version: "v1"}
		groups, lists = append(groups, &metav1.APIGroup{Name: apigroup.Of(version), PreferredVersion: preferred}), append(lists, list)
	}
	finder := related.NewListings(func(kind schema.GroupKind, _ string) ([]unstructured.Unstructured, lookup.State) {
		if kind.Kind == forbidden {
			return nil, lookup.Forbidden
		}
		isOther := func(obj unstructured.Unstructured) bool { return obj.GetKind() != kind.Kind }
		return slices.DeleteFunc(slices.Clone(objects), isOther), lookup.Done
	})
	return preflight.Cluster{Catalog: kinds.NewCatalog(groups, lists, nil, nil), Finder: finder}
}
