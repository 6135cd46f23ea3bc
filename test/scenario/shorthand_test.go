package scenario

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
)

// home is the namespace of an object whose name has none.
const home = "ns"

// apiVersions has the kinds that scenarios may use. Those with a star are cluster-scoped.
var apiVersions = map[string]string{
	"v1": "ConfigMap Event LimitRange Namespace* Node* PersistentVolume* PersistentVolumeClaim Pod ReplicationController " +
		"ResourceQuota Secret Service ServiceAccount",
	"admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration* ValidatingWebhookConfiguration*",
	"apiextensions.k8s.io/v1":         "CustomResourceDefinition*",
	"apps/v1":                         "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet",
	"argoproj.io/v1alpha1":            "Application ApplicationSet AppProject Rollout",
	"autoscaling/v2":                  "HorizontalPodAutoscaler",
	"batch/v1":                        "CronJob Job",
	"discovery.k8s.io/v1":             "EndpointSlice",
	"gateway.networking.k8s.io/v1":    "Gateway HTTPRoute",
	"helm.toolkit.fluxcd.io/v2":       "HelmRelease",
	"keda.sh/v1alpha1":                "ScaledObject",
	"kpt.dev/v1alpha1":                "ResourceGroup",
	"kustomize.toolkit.fluxcd.io/v1":  "Kustomization",
	"metrics.k8s.io/v1beta1":          "PodMetrics",
	"networking.k8s.io/v1":            "Ingress IngressClass* NetworkPolicy",
	"policy/v1":                       "PodDisruptionBudget",
	"rbac.authorization.k8s.io/v1":    "ClusterRole* Role RoleBinding",
	"rgstatus.dev/v1alpha1":           "HealthRule*",
	"source.toolkit.fluxcd.io/v1":     "GitRepository HelmChart HelmRepository OCIRepository",
	"storage.k8s.io/v1":               "StorageClass*",
	"x.test/v1":                       "Backup Gadget Platform* Widget Workflow",
}

var catalog = sync.OnceValue(func() *kinds.Catalog {
	var groups []*metav1.APIGroup
	var lists []*metav1.APIResourceList
	for apiVersion, names := range apiVersions {
		list := &metav1.APIResourceList{GroupVersion: apiVersion}
		for name := range strings.FieldsSeq(names) {
			kind, clusterScoped := strings.CutSuffix(name, "*")
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Kind: kind, Name: strings.ToLower(kind) + "s", Namespaced: !clusterScoped, Verbs: []string{"list", "watch"},
			})
		}
		preferred := metav1.GroupVersionForDiscovery{GroupVersion: apiVersion, Version: path.Base(apiVersion)}
		groups = append(groups, &metav1.APIGroup{Name: apigroup.Of(apiVersion), PreferredVersion: preferred})
		lists = append(lists, list)
	}
	return kinds.NewCatalog(groups, lists, nil, nil)
})

// refOf reads "Kind/name" or "namespace/Kind/name". A Release is one of Helm's.
func refOf(name string) (v1alpha1.ObjectRef, error) {
	parts := strings.Split(name, "/")
	if len(parts) == 2 {
		parts = slices.Insert(parts, 0, home)
	}
	if len(parts) == 3 && parts[1] == helm.Kind().Kind {
		return helm.Ref(parts[0], parts[2]), nil
	}
	for kind := range catalog().All() {
		if len(parts) == 3 && kind.Kind == parts[1] {
			ref := v1alpha1.ObjectRef{Group: kind.Group, Kind: kind.Kind, Name: parts[2]}
			if kind.Namespaced {
				ref.Namespace = parts[0]
			}
			return ref, nil
		}
	}
	return v1alpha1.ObjectRef{}, fmt.Errorf("%q is not Kind/name of a kind in apiVersions", name)
}

// named returns an object that has only its identity.
func named(name string) *unstructured.Unstructured {
	ref, err := refOf(name)
	if err != nil {
		panic(err)
	}
	kind, _ := catalog().Kind(identity.Of(ref).GroupKind)
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(kind.Resource.GroupVersion().WithKind(ref.Kind))
	obj.SetNamespace(ref.Namespace)
	obj.SetName(ref.Name)
	obj.SetUID(uidOf(name))
	return obj
}

// expand makes an object of what a scenario has written. doc.go lists the shorthands.
func expand(name string, written fields.Map) *unstructured.Unstructured {
	if strings.HasPrefix(name, helm.Kind().Kind+"/") {
		return helmRevision(name, written)
	}
	obj := named(name)
	obj.Object = runtime.DeepCopyJSON(merge(obj.Object, written))
	take := func(key string) fields.Map {
		defer delete(obj.Object, key)
		return fields.Map{key: obj.Object[key]}
	}
	put := func(value any, path ...string) {
		if err := unstructured.SetNestedField(obj.Object, value, path...); err != nil {
			panic(err)
		}
	}
	for short, field := range map[string]string{
		"labels": "labels", "annotations": "annotations", "generation": "generation", "created": "creationTimestamp", "deleted": "deletionTimestamp",
	} {
		if value := take(short)[short]; value != nil {
			put(value, "metadata", field)
		}
	}
	if owner := take("owner").Text("owner"); owner != "" {
		put([]any{referenceTo(owner)}, "metadata", "ownerReferences")
	}
	if about := take("about").Text("about"); about != "" {
		put(involvedObject(about), "involvedObject")
		put(cmp.Or(written.Text("type"), corev1.EventTypeWarning), "type")
	}
	if container := take("container").Child("container"); container != nil {
		put([]any{merge(fields.Map{"name": "app"}, container)}, append(podSpecPath(obj.GetKind()), "containers")...)
	}
	if status := take("app").Child("app"); status != nil {
		put([]any{merge(fields.Map{"name": "app"}, status)}, "status", "containerStatuses")
	}
	if conditions := take("conditions").Child("conditions"); conditions != nil {
		var list []any
		for _, conditionType := range conditions.Keys() {
			list = append(list, conditions[conditionType])
		}
		put(list, "status", "conditions")
	}
	if certificate := take("certificate").Child("certificate"); certificate != nil {
		put(string(corev1.SecretTypeTLS), "type")
		put(selfSigned(certificate.Text("host"), certificate.Time("expires")), "data", corev1.TLSCertKey)
	}
	applied, reported, scaled := take("applied").Time("applied"), take("reported").Time("reported"), take("scaled").Time("scaled")
	if applied.IsZero() && obj.Object["data"] != nil {
		applied = cmp.Or(obj.GetCreationTimestamp().Time, noon.AddDate(-1, 0, 0))
	}
	addWrite(obj, "applier", "", applied, contentOf(obj))
	addWrite(obj, "controller", "status", reported, fields.Map{"status": map[string]any{}})
	addLabelWrite(obj, take("labelled").Time("labelled"))
	addWrite(obj, "autoscaler", "scale", scaled, fields.Map{"spec": map[string]any{"replicas": nil}})
	return obj
}

func podSpecPath(kind string) []string {
	switch kind {
	case "Pod":
		return []string{"spec"}
	case "CronJob":
		return []string{"spec", "jobTemplate", "spec", "template", "spec"}
	default:
		return []string{"spec", "template", "spec"}
	}
}

func referenceTo(name string) map[string]any {
	obj := named(name)
	return map[string]any{"apiVersion": obj.GetAPIVersion(), "kind": obj.GetKind(), "name": obj.GetName(), "uid": string(uidOf(name))}
}

// involvedObject reads "Kind/name [container]".
func involvedObject(about string) map[string]any {
	name, container, _ := strings.Cut(about, " ")
	involved := referenceTo(name)
	if container != "" {
		involved["fieldPath"] = "spec.containers{" + container + "}"
	}
	return involved
}

// contentOf returns the parts of an object that an applier writes.
func contentOf(obj *unstructured.Unstructured) fields.Map {
	content := fields.Map{"metadata": map[string]any{"labels": fields.Map(obj.Object).Child("metadata")["labels"]}}
	if data := obj.Object["data"]; data != nil {
		content["data"] = data
	} else {
		content["spec"] = merge(fields.Map{"defaulted": true}, fields.Map(obj.Object).Child("spec"))
	}
	return content
}

// addWrite records in the managed fields, as an API server does, that a manager has written some fields. It does nothing for a zero time.
func addWrite(obj *unstructured.Unstructured, manager, subresource string, at time.Time, written fields.Map) {
	if at.IsZero() {
		return
	}
	metadata := fields.Map(obj.Object).Child("metadata")
	entries, _ := metadata["managedFields"].([]any)
	metadata["managedFields"] = append(slices.Clip(entries), map[string]any{
		"manager": manager, "subresource": subresource, "time": at.Format(time.RFC3339), "fieldsV1": fieldSet(written),
	})
}

// addLabelWrite records a write by a manager that owns only a label and an annotation.
func addLabelWrite(obj *unstructured.Unstructured, at time.Time) {
	written := map[string]any{"labels": map[string]any{foreignKey: nil}, "annotations": map[string]any{foreignKey: nil}}
	addWrite(obj, "labeller", "", at, fields.Map{"metadata": written})
}

const foreignKey = "example.com/seen"

func fieldSet(written fields.Map) map[string]any {
	set := map[string]any{}
	for key := range written {
		set["f:"+key] = fieldSet(written.Child(key))
	}
	return set
}

func selfSigned(host string, expires time.Time) string {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{DNSNames: []string{host}, NotAfter: expires}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		panic(err)
	}
	return base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
}

// helmRevision encodes "Release/shop.v2" as Helm stores it. The revision began at noon.
func helmRevision(name string, written fields.Map) *unstructured.Unstructured {
	manifestOf := func(name string) string {
		encoded, _ := named(name).MarshalJSON() // It has only text.
		return "---\n" + string(encoded)
	}
	var manifest strings.Builder
	for object := range strings.FieldsSeq(written.Text("objects")) {
		manifest.WriteString(manifestOf(object))
	}
	var hooks []fields.Map
	for object, run := range written.Child("hooks").Strings() {
		event, phase, _ := strings.Cut(run, " ")
		hooks = append(hooks, fields.Map{
			"kind": named(object).GetKind(), "manifest": manifestOf(object), "events": []string{event},
			"last_run": fields.Map{"phase": phase, "started_at": noon.Add(700 * time.Millisecond)},
		})
	}
	info := fields.Map{"status": written["status"], "description": written["description"], "last_deployed": noon.Add(500 * time.Millisecond)}
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	err := json.NewEncoder(compressed).Encode(fields.Map{"info": info, "manifest": manifest.String(), "hooks": hooks})
	if err := errors.Join(err, compressed.Close()); err != nil {
		panic(err)
	}
	release, version, _ := strings.Cut(path.Base(name), ".v")
	obj := named("ConfigMap/sh.helm.release.v1." + path.Base(name))
	obj.SetLabels(map[string]string{"owner": "helm", "name": release, "version": version, "status": written.Text("status")})
	obj.Object["data"] = map[string]any{"release": base64.StdEncoding.EncodeToString(packed.Bytes())}
	return obj
}

func uidOf(name string) types.UID { return types.UID(uuid.NewSHA1(uuid.Nil, []byte(name)).String()) }
