// Package helm reads the releases of Helm 3 and 4, from the Secrets or ConfigMaps that store their revisions.
package helm

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// Tool implements inventory.Tool.
type Tool struct {
	// Detailed also reads what only a wait needs: the specs in the manifest, and every hook that has run.
	Detailed bool
}

// Kind is the kind of a release among a group's members. No API serves it.
func Kind() schema.GroupKind { return schema.GroupKind{Group: "helm.sh", Kind: "Release"} }

// Ref is how a group lists a release.
func Ref(namespace, name string) v1alpha1.ObjectRef {
	return identity.GKNN{GroupKind: Kind(), Namespace: namespace, Name: name}.Ref()
}

// DriverKind returns the kind of object that Helm uses for a value of $HELM_DRIVER.
func DriverKind(driver string) schema.GroupKind {
	if strings.HasPrefix(driver, "configmap") {
		return schema.GroupKind{Kind: "ConfigMap"}
	}
	return schema.GroupKind{Kind: "Secret"}
}

// Name implements inventory.Tool.
func (Tool) Name() string { return "helm" }

// Storage implements inventory.Tool.
func (t Tool) Storage() (storages []inventory.Storage) {
	for _, driver := range []string{"secret", "configmap"} {
		storage := inventory.Storage{Tool: t, Kind: DriverKind(driver), Source: Kind(), Selector: "owner=helm", NameLabel: "name"}
		storages = append(storages, storage)
	}
	return storages
}

// Decode implements inventory.Tool.
func (t Tool) Decode(obj metav1.Object) *inventory.Record {
	objLabels := obj.GetLabels()
	record := inventory.NewRecord(Ref(obj.GetNamespace(), objLabels["name"]), obj, nil)
	if !strings.HasPrefix(obj.GetName(), "sh.helm.release.v1.") {
		record.Source.Name = "" // The object has Helm's label, but is not a release.
	}
	record.Sequence, _ = strconv.Atoi(objLabels["version"]) // Without a version it sorts as the oldest.
	record.Version, record.Phase, record.Deleted = obj.GetResourceVersion(), objLabels["status"], objLabels["status"] == "uninstalled"
	record.Created, record.DeployID = obj.GetCreationTimestamp().Time, objLabels[v1alpha1.LabelDeployID]
	if full, isFull := obj.(*unstructured.Unstructured); isFull {
		record.Body = readRevision(full, record, t.Detailed)
	}
	return record
}

// LeftoverQueries implements inventory.Tool.
func (Tool) LeftoverQueries(release v1alpha1.ObjectRef) []inventory.LeftoverQuery {
	return []inventory.LeftoverQuery{{
		Selector: labels.Set{managedBy: "Helm"},
		Matches: func(obj metav1.Object) bool {
			marks := obj.GetAnnotations()
			name, namespace := marks[releaseName], marks[releaseNamespace]
			return name == release.Name && namespace == release.Namespace && member.KeptBy(obj)&member.Helm == 0
		},
	}, {
		// Helm does not mark Pods, but nearly every chart does.
		Kind: schema.GroupKind{Kind: "Pod"}, Selector: labels.Set{"app.kubernetes.io/instance": release.Name},
		Matches: func(pod metav1.Object) bool {
			return pod.GetNamespace() == release.Namespace && pod.GetDeletionTimestamp() != nil
		},
	}}
}

const (
	resourcePolicy   = "helm.sh/resource-policy"
	managedBy        = "app.kubernetes.io/managed-by"
	releaseName      = "meta.helm.sh/release-name"
	releaseNamespace = "meta.helm.sh/release-namespace"
)

// Mark adds what Helm does to each object of a release. It leaves alone a map that the API server would refuse.
func Mark(obj *unstructured.Unstructured, namespace, release string) {
	_ = unstructured.SetNestedField(obj.Object, "Helm", "metadata", "labels", managedBy)
	_ = unstructured.SetNestedField(obj.Object, release, "metadata", "annotations", releaseName)
	_ = unstructured.SetNestedField(obj.Object, namespace, "metadata", "annotations", releaseNamespace)
}

// IsHook reports whether an object was created as a hook. A chart may have an ordinary object of the same name.
func IsHook(obj metav1.Object) bool { return obj.GetAnnotations()["helm.sh/hook"] != "" }
