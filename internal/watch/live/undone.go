package live

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/change"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// revisionScope is the ReplicaSets or the ControllerRevisions that match a label selector.
type revisionScope struct{ resource, namespace, selector string }

func (c *Cluster) revisionSource(at revisionScope) informer.Source {
	return c.clients.Source(appsv1.SchemeGroupVersion.WithResource(at.resource), at.namespace, true).WithLabelSelector(at.selector)
}

// holdUndone keeps a workload from being ready if it has been rolled back from its manifest. Their images may be the same.
func (s *Snapshot) holdUndone(m *member.Member, manifest *member.Spec) {
	subject := m.Subject()
	if m.Status != v1alpha1.Current || manifest.Template() == nil || subject == nil {
		return
	}
	// Whole revisions are large, so they are read only for the rare workload that may have been undone.
	if !subject.MayHaveGoneBack(cause.Query{Finder: s, Namespace: m.Key.Namespace}) {
		return
	}
	c, at := s.cluster, revisionScope{namespace: m.Key.Namespace}
	at.resource, at.selector = subject.RevisionQuery()
	revisions, state := c.revisions.of(at, at.namespace, c.changed, func() informer.Config[change.Revision] {
		return informer.Config[change.Revision]{
			Source:    c.revisionSource(at),
			Transform: func(obj runtime.Object) change.Revision { return change.RevisionOf(obj.(*unstructured.Unstructured)) },
		}
	}).all()
	revisions = slices.DeleteFunc(revisions, func(r change.Revision) bool { return r.Owner != subject.UID() })
	if s.check(state) == nil && change.IsUndone(revisions, manifest.Template()) {
		m.Verdict = health.New(v1alpha1.InProgress, v1alpha1.ReasonNotApplied, "it has been rolled back from the Pod template that the manifest has")
	}
}
