package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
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
	return statefulSet{b, status.Text("updateRevision")}
}

func (s statefulSet) Pods(c Cluster, of Revisions) []*Pod {
	return selectPods(c.PodsOf(s.identity.UID), of, func(p *Pod) bool {
		return s.updateRevision == "" || p.revision == "" || p.revision == s.updateRevision
	})
}
