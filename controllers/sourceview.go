package controllers

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/sources"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// sourceView is what the sourceReconciler watches, and the source of its requests.
// A request has a source's namespace, and its kind and name as autogroup.Spell writes them.
type sourceView struct {
	*sources.Watches
	groups    *groups.Cache
	discovery *discovery.Watcher
	// interests says which requests a change to a source or to a group brings.
	interests resourcemap.Map
	// queue is set once there is one to fill.
	queue atomic.Pointer[queue]
}

func newSourceView(clients *informer.Clients, options Options, v *view) *sourceView {
	s := &sourceView{groups: v.groups, discovery: v.discovery}
	s.Watches = sources.New(sources.Options{
		Clients: clients, Discovery: v.discovery, Tools: options.AutoGroups, Scopes: options.selection().Scopes(),
		OnChange: s.sourceChanged, OnState: s.wakeAll,
	})
	v.groups.OnEdit, v.groups.AlsoWanted, v.onDiscovery = s.groupEdited, &s.interests, s.wakeAll
	return s
}

func (s *sourceView) wake(requests ...types.NamespacedName) {
	if q := s.queue.Load(); q != nil {
		for _, request := range requests {
			(*q).Add(reconcile.Request{NamespacedName: request})
		}
	}
}

func requestFor(source v1alpha1.ObjectRef) types.NamespacedName {
	return types.NamespacedName{Namespace: source.Namespace, Name: autogroup.Spell(source)}
}

func (s *sourceView) sourceChanged(source v1alpha1.ObjectRef) {
	s.wake(append(s.interests.Groups(kinds.KeyOf(source)), requestFor(source))...)
}

func (s *sourceView) groupEdited(group *v1alpha1.ResourceGroup) {
	s.wake(s.interests.Groups(kinds.GroupKey(client.ObjectKeyFromObject(group)))...)
	// Its source may have gone while nobody looked.
	if source, generated := autogroup.SourceOf(group); generated {
		s.wake(requestFor(source))
	}
}

func (s *sourceView) wakeAll() {
	for _, source := range s.All() {
		s.wake(requestFor(source))
	}
	for _, group := range s.groups.All() {
		s.groupEdited(group.ResourceGroup)
	}
}

// sourceEvents is a sourceView as a controller's source.
type sourceEvents struct {
	sources *sourceView
	view    *view
}

func (sourceEvents) String() string { return "sources" }

func (e sourceEvents) Start(_ context.Context, q queue) error {
	e.sources.queue.Store(&q)
	e.sources.wakeAll()
	return nil
}

func (e sourceEvents) WaitForSync(ctx context.Context) error { return e.view.awaitSync(ctx) }
