// Package statusreader gives the verdicts of `kubectl rg` to tools that wait with cli-utils. It is apart from package
// readiness, so that only its own users link cli-utils' poller.
package statusreader

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cli-utils/pkg/kstatus/polling/engine"
	"sigs.k8s.io/cli-utils/pkg/kstatus/polling/event"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/cli-utils/pkg/object"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
)

// New returns a StatusReader for every kind. It judges each object by itself, what it runs and the other objects that it has
// lately been asked about, without HealthRules. A verdict can change just because time has passed, so use it with the poller,
// and with clusterreader.NewDirectClusterReader.
func New(mapper meta.RESTMapper) engine.StatusReader { return &statusReader{mapper: mapper} }

type statusReader struct {
	mapper meta.RESTMapper
	polled polled

	mu sync.Mutex // guards the fields below
	// shared spares each custom resource its own lists of every kind of workload.
	shared      *related.Listings
	sharedUntil time.Time
}

// shareFor is far less than a custom resource waits for its workloads to follow a change.
const shareFor = time.Second

func (*statusReader) Supports(schema.GroupKind) bool { return true }

func (r *statusReader) ReadStatus(ctx context.Context, cluster engine.ClusterReader, id object.ObjMetadata) (*event.ResourceStatus, error) {
	obj := &unstructured.Unstructured{}
	mapping, err := r.mapper.RESTMapping(id.GroupKind)
	if err == nil {
		obj.SetGroupVersionKind(mapping.GroupVersionKind)
		err = cluster.Get(ctx, types.NamespacedName{Namespace: id.Namespace, Name: id.Name}, obj)
	}
	switch {
	case err == nil:
		return r.ReadStatusForObject(ctx, cluster, obj)
	case apierrors.IsNotFound(err):
		r.polled.forget(id)
		return &event.ResourceStatus{Identifier: id, Status: status.NotFoundStatus, Message: "does not exist"}, nil
	default:
		return &event.ResourceStatus{Identifier: id, Status: status.UnknownStatus, Error: err}, ctx.Err()
	}
}

func (r *statusReader) ReadStatusForObject(ctx context.Context, cluster engine.ClusterReader, obj *unstructured.Unstructured) (*event.ResourceStatus, error) {
	id, now := object.UnstructuredToObjMetadata(obj), time.Now()
	ref := identity.GKNN{GroupKind: id.GroupKind, Namespace: id.Namespace, Name: id.Name}.Ref()
	group := &v1alpha1.ResourceGroup{Spec: v1alpha1.ResourceGroupSpec{Resources: []v1alpha1.ObjectRef{ref}}}
	previous, reader := r.polled.statusOf(id), newReader(ctx, cluster, r.mapper, obj)
	if apigroup.MayBeCustom(id.GroupKind.Group) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if now.After(r.sharedUntil) {
			r.shared, r.sharedUntil = reader.all, now.Add(shareFor)
		}
		reader.all = r.shared
	}
	seen := observe.Group(group, reader, observe.Settings{
		Timing: health.DefaultTiming(), Access: check.Running | check.RestingPods, RollsBack: true, IsNamespaced: r.isNamespaced,
		Previous: previous, Others: func() []member.Member { return r.polled.besides(id, now) },
	}, now)
	group.Status = *previous
	m := seen.Members[0]
	r.polled.remember(id, poll{m, rollup.Compute(group, seen.Members, now).Status, now})
	message := text.Join(", ", m.Reason, m.Message)
	return &event.ResourceStatus{Identifier: id, Status: status.Status(m.Status), Resource: obj, Message: message}, ctx.Err()
}

func (r *statusReader) isNamespaced(kind schema.GroupKind) bool {
	mapping, err := r.mapper.RESTMapping(kind)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace
}
