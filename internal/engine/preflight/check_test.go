package preflight_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	quota       = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.cpu: "3"}}}`
	widget      = `{apiVersion: x.test/v2, kind: Widget, metadata: {name: web}}`
	widgetCRD   = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.x.test},
		spec: {group: x.test, names: {kind: Widget}, versions: [name: v1]}}`
	overQuota = "exceeded quota: q, requested: cpu=4, used: cpu=4, limited: cpu=6"
)

func refused(message string) error {
	return apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "", errors.New(message))
}

func TestWhatPreflightSaysOfTheFirstObject(t *testing.T) {
	for name, c := range map[string]struct {
		files, cluster []string
		dryRun         *preflight.DryRun
		offline        bool
		want           string
	}{
		"a missing Secret":             {files: []string{needsLogin}, want: "Blocks ReferenceNotFound"},
		"blocks only runs":             {files: []string{cronJob}, want: "Warning ReferenceNotFound"},
		"is in the cluster":            {files: []string{needsLogin}, cluster: []string{login}},
		"is in the files":              {files: []string{needsLogin, login}},
		"will be created":              {files: []string{needsLogin, certificate}},
		"cannot be known offline":      {files: []string{needsLogin}, offline: true},
		"a custom resource's template": {files: []string{rollout, widgetCRD}, want: "Blocks ReferenceNotFound"},
		"one that may be added to":     {files: []string{fleet, widgetCRD}, want: "Warning ReferenceNotFound"},
		"one that has what it needs":   {files: []string{fleet, widgetCRD, login}},
		"a manifest for elsewhere":     {files: []string{wrapper, widgetCRD}},
		"a missing class":              {files: []string{claim}, want: "Blocks FailedBinding"},
		"a class in the files":         {files: []string{claim, class}},
		"a claim that exists":          {files: []string{claim}, cluster: []string{claim}},
		"no node is large enough":      {files: []string{web}, cluster: []string{smallNode}, want: "Blocks Unschedulable"},
		"one is":                       {files: []string{web}, cluster: []string{smallNode, largeNode}},
		"one may be added":             {files: []string{web}, cluster: []string{smallNode, autoscaler}, want: "Warning Unschedulable"},
		"a quota in the files":         {files: []string{web, quota}, offline: true, want: "Blocks Refused"},
		"an unknown kind":              {files: []string{widget}, want: "Blocks KindNotFound"},
		"a version its CRD lacks":      {files: []string{widget, widgetCRD}, offline: true, want: "Blocks KindNotFound"},
		"a missing namespace":          {files: []string{web}, dryRun: &preflight.DryRun{NoNamespace: true}, want: "Blocks NamespaceNotFound"},
		"a namespace in the files":     {files: []string{web, namespace}, dryRun: &preflight.DryRun{NoNamespace: true}},
		"the server refuses it":        {files: []string{web}, dryRun: &preflight.DryRun{Err: refused("no")}, want: "Blocks Refused"},
		"the server does not reply":    {files: []string{web}, dryRun: &preflight.DryRun{Err: errors.New("EOF")}, want: "Unchecked NoDryRun"},
		"the files mend a refusal":     {files: []string{web, login}, dryRun: &preflight.DryRun{Err: refused(`secret "login" not found`)}},
		"a quota refuses its Pods":     {files: []string{web}, dryRun: &preflight.DryRun{PodErr: refused(overQuota)}, want: "Blocks Refused"},
		"its old Pods make way": {
			files: []string{web}, dryRun: &preflight.DryRun{PodErr: refused(overQuota), Exists: true, Changed: true}},
		"its old Pods do not": {
			files: []string{web}, dryRun: &preflight.DryRun{PodErr: refused(overQuota), Exists: true, Changed: true, Surges: true},
			want: "Blocks Refused"},
	} {
		var manifests preflight.Manifests
		for _, obj := range decode(t, c.files) {
			if err := manifests.Add(&document.Object{Unstructured: obj}); err != nil {
				t.Fatal(err)
			}
		}
		var cluster preflight.Cluster
		if !c.offline {
			cluster = clusterWith(decode(t, c.cluster))
		}
		manifests.Resolve(cluster.Catalog, "ns")
		manifests.Objects[0].DryRun = c.dryRun
		var got []string
		for _, f := range manifests.Check(cluster).Findings {
			if f.Name == "web" {
				got = append(got, fmt.Sprint(f.Severity, " ", f.Reason))
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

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
func clusterWith(objects []unstructured.Unstructured) preflight.Cluster {
	var groups []*metav1.APIGroup
	var lists []*metav1.APIResourceList
	for version, names := range map[string]string{
		"v1": "Secret PersistentVolumeClaim Namespace", "apps/v1": "Deployment", "batch/v1": "CronJob", "storage.k8s.io/v1": "StorageClass",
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
		isOther := func(obj unstructured.Unstructured) bool { return obj.GetKind() != kind.Kind }
		return slices.DeleteFunc(slices.Clone(objects), isOther), lookup.Done
	})
	return preflight.Cluster{Catalog: kinds.NewCatalog(groups, lists, nil, nil), Finder: finder}
}
