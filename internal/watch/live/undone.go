package live

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/change"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// revisionScope is the ReplicaSets or the ControllerRevisions that match a label selector.
type revisionScope struct{ kind, namespace, selector string }

func revisionsOf(w workload.Workload, namespace string) revisionScope {
	return revisionScope{w.Spec().RevisionKind, namespace, w.Spec().Label}
}

func (c *Cluster) revisionSource(at revisionScope) informer.Source {
	resource, _ := meta.UnsafeGuessKindToResource(schema.ParseGroupKind(at.kind).WithVersion("v1"))
	return c.clients.Source(resource, at.namespace, true).WithLabelSelector(at.selector)
}

// holdUndoneMembers calls holdUndone for each member, if the group's inventory has the manifests.
func (r *reader) holdUndoneMembers(members []member.Member) {
	inv := r.group.Inventory
	if inv == nil || len(inv.Specs) == 0 {
		return
	}
	for i, ref := range r.group.Spec.Refs() {
		r.holdUndone(&members[i], inv.Specs[ref])
	}
}

// holdUndone keeps a workload from being ready if it has been rolled back from its manifest, even to the same images.
func (s *Snapshot) holdUndone(m *member.Member, manifest *member.Spec) {
	w := m.Workload()
	if m.Status != v1alpha1.Current || manifest.Template() == nil || w == nil {
		return
	}
	// Whole revisions are large, so they are read only for the rare workload that may have been undone.
	if !workload.MayHaveGoneBack(s.search(m.Key.Namespace), w) {
		return
	}
	c, at := s.cluster, revisionsOf(w, m.Key.Namespace)
	revisions, state := c.tables.revisions.getOrAdd(at, at.namespace, c.changed, func() informer.Config[change.Revision] {
		return informer.Config[change.Revision]{
			Source:    c.revisionSource(at),
			Transform: func(obj runtime.Object) change.Revision { return change.RevisionOf(obj.(*unstructured.Unstructured)) },
		}
	}).all()
	revisions = slices.DeleteFunc(revisions, func(r change.Revision) bool { return r.Owner != w.Identity().UID })
	if s.requireFresh(state) == nil && change.IsUndone(revisions, manifest.Template()) {
		m.Verdict = health.InProgress(v1alpha1.ReasonNotApplied, "it has been rolled back from the Pod template that the manifest has")
	}
}
