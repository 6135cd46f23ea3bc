// Package change says how a workload's Pod template differs from those of its earlier revisions. It shows no value that may be a secret.
package change

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Revision is a ReplicaSet or a ControllerRevision.
type Revision struct {
	Owner           types.UID
	namespace, name string
	created         time.Time
	// isReused is whether a ReplicaSet says that it has had another number before.
	isReused bool
	// hash is the label that a ControllerRevision shares with its Pods.
	hash      string
	number    int64
	isServing bool
	template  fields.Map
}

// RevisionOf reads either kind.
func RevisionOf(obj *unstructured.Unstructured) Revision {
	root := fields.Map(obj.Object)
	r := Revision{
		namespace: obj.GetNamespace(), name: obj.GetName(), created: obj.GetCreationTimestamp().Time,
		hash: obj.GetLabels()[appsv1.ControllerRevisionHashLabelKey], number: root.Count("revision"),
		template: root.Child("data").Child("spec").Child("template"),
	}
	if owner := metav1.GetControllerOf(obj); owner != nil {
		r.Owner = owner.UID
	}
	if obj.GetKind() == "ReplicaSet" {
		r.number = int64(workload.RevisionOf(obj)) // One with no number sorts as the oldest.
		r.isReused = obj.GetAnnotations()["deployment.kubernetes.io/revision-history"] != ""
		r.template, r.isServing = root.Child("spec").Child("template"), root.Child("status").Count("availableReplicas") > 0
	}
	return r
}

// GetNamespace returns the object's namespace.
func (r Revision) GetNamespace() string { return r.namespace }

// GetName returns the object's name.
func (r Revision) GetName() string { return r.name }

func newestFirst(revisions []Revision) []Revision {
	return slices.SortedFunc(slices.Values(revisions), func(a, b Revision) int { return cmp.Compare(b.number, a.number) })
}

// SinceLastGood compares a workload's newest revision with the last one that was ready, or else with the one before.
// good is the name or the hash of a revision that is known to have been ready, or "".
func SinceLastGood(revisions []Revision, good string, why finding.Finding) []string {
	if len(revisions) < 2 {
		return nil
	}
	revisions = newestFirst(revisions)
	at := slices.IndexFunc(revisions[1:], func(r Revision) bool {
		isKnownGood := good != "" && slices.Contains([]string{r.name, r.hash}, good)
		return r.isServing || isKnownGood
	})
	return describe(revisions[1+max(at, 0)].template, revisions[0].template, why)
}
