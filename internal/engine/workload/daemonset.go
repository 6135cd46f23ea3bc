package workload

import (
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

func init() { kinds["DaemonSet.apps"] = kind{lifetime: LongRunning, read: readDaemonSet} }

type daemonSet struct {
	*base
	// generation is that of its template.
	generation string
}

func readDaemonSet(b *base, obj *unstructured.Unstructured) Workload {
	_, status := fields.SpecAndStatus(obj.Object)
	scheduled, wanted := status.Count("currentNumberScheduled"), status.Count("desiredNumberScheduled")
	b.progress.LacksPods = scheduled < wanted
	b.readUpdateStrategy(obj, scheduled-status.Count("updatedNumberScheduled"))
	b.readAvailability(obj, status.Count("numberReady"), wanted)
	return daemonSet{b, obj.GetAnnotations()[appsv1.DeprecatedTemplateGeneration]}
}

func (d daemonSet) Pods(c Cluster, of Revisions) []*Pod {
	newest := sync.OnceValue(func() Workload { return newestRevision(c, d) })
	return selectPods(c.PodsOf(d.identity.UID), of, func(p *Pod) bool {
		if d.generation == "" || p.generation == "" || p.generation == d.generation {
			return true
		}
		// A rollback is a new generation, which takes over the Pods of an earlier one.
		return newest() != nil && newest().Identity().Hash == p.revision
	})
}
