package live

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/change"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// The methods of this file read once, for a report that is about to be shown. They block.

// Usage sums up what all the Pods of the cluster have taken of their nodes.
func (c *Cluster) Usage(ctx context.Context) (*scheduling.Usage, error) {
	usage := &scheduling.Usage{}
	running := fields.ParseSelectorOrDie("status.phase!=Succeeded,status.phase!=Failed,spec.nodeName!=")
	pods := informer.Typed(c.clients.Core, "pods", metav1.NamespaceAll, running)
	return usage, eachListed(ctx, pods, func(obj runtime.Object) { usage.Add(obj.(*corev1.Pod)) })
}

// Revisions returns the ReplicaSets of a Deployment, or the ControllerRevisions of another workload.
func (c *Cluster) Revisions(ctx context.Context, namespace string, w workload.Workload) (revisions []change.Revision, err error) {
	err = eachListed(ctx, c.revisionSource(revisionsOf(w, namespace)), func(obj runtime.Object) {
		if revision := change.RevisionOf(obj.(*unstructured.Unstructured)); revision.Owner == w.Identity().UID {
			revisions = append(revisions, revision)
		}
	})
	return revisions, err
}

// Changes compares a source with its last revision that succeeded. It returns nil if it cannot. It is not safe for concurrent use.
func (c *Cluster) Changes(ctx context.Context, source v1alpha1.ObjectRef) (changes *inventory.Changes) {
	c.Read(ctx, func(s *Snapshot) { changes, _ = s.Changes(source) })
	return changes
}

func eachListed(ctx context.Context, source informer.Source, visit func(runtime.Object)) error {
	pages := pager.New(source.List)
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
		visit(obj)
		return nil
	})
}
