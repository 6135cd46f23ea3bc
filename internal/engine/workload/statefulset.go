package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// StatefulSetKind is the kind of a StatefulSet.
const StatefulSetKind = "StatefulSet.apps"

func init() { kinds[StatefulSetKind] = kind{lifetime: LongRunning, read: readStatefulSet} }

type statefulSet struct {
	*base
	updateRevision string
}

func readStatefulSet(b *base, obj *unstructured.Unstructured) Workload {
	spec, status := fields.SpecAndStatus(obj.Object)
	b.spec.WaitsForBrokenPods = spec.Text("podManagementPolicy") != string(appsv1.ParallelPodManagement)
	b.progress.LacksPods = status.Count("replicas") < spec.Count("replicas")
	b.progress.StableRevision = status.Text("currentRevision")
	b.readUpdateStrategy(obj, status.Count("replicas")-status.Count("updatedReplicas"))
	b.readAvailability(obj, status.Count("readyReplicas"), spec.Count("replicas"))
	if b.template != nil {
		// Each claim replaces the volume of its name.
		replaced := sets.New[string]()
		for _, claim := range spec.List("volumeClaimTemplates") {
			replaced.Insert(claim.Child("metadata").Text("name"))
		}
		b.template.Needs = slices.DeleteFunc(b.template.Needs, func(n wiring.Need) bool { return n.Volume != "" && replaced.Has(n.Volume) })
	}
	return statefulSet{b, status.Text("updateRevision")}
}

func (s statefulSet) Pods(c Cluster, of Revisions) []*Pod {
	return selectPods(c.PodsOf(s.identity.UID), of, func(p *Pod) bool {
		return s.updateRevision == "" || p.revision == "" || p.revision == s.updateRevision
	})
}
