package controllers

import (
	"context"
	"errors"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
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
	groupEvents
	sources *sourceView
}

func (sourceEvents) String() string { return "sources" }

func (e sourceEvents) Start(_ context.Context, q queue) error {
	e.sources.queue.Store(&q)
	e.sources.wakeAll()
	return nil
}

// plan leaves a source's request interested in exactly what the plan has read.
// If it is patient, a release that cannot be read counts as not read yet.
func (s *sourceView) plan(ctx context.Context, source v1alpha1.ObjectRef, settings autogroup.Settings, patient bool) (autogroup.Plan, error) {
	var failure error
	reader := &sourcePass{sourceView: s, request: requestFor(source), keeps: settings.Keeps, release: func(name types.NamespacedName) (*inventory.Inventory, error) {
		inv, err := s.Release(ctx, name)
		if err != nil && !errors.Is(err, autogroup.ErrSyncing) {
			failure = err
			if patient && !apierrors.IsForbidden(err) {
				return nil, autogroup.ErrSyncing
			}
		}
		return inv, err
	}}
	plan, err := autogroup.Decide(source, reader, settings)
	if reader.unsure {
		plan.Write, plan.Delete = nil, nil
	}
	if found, _ := s.Source(source); found == nil {
		reader.read = nil // Its own events, and its group's, need no interest.
	}
	s.interests.Set(reader.request, reader.read)
	return plan, errors.Join(failure, err)
}

// sourcePass is the autogroup.Reader of one plan. It registers its interest in each thing before it reads it.
type sourcePass struct {
	*sourceView
	request types.NamespacedName
	read    []resourcemap.GKNN
	release func(types.NamespacedName) (*inventory.Inventory, error)
	keeps   func(*v1alpha1.ResourceGroup) bool
	// unsure is whether some group has yet to be read.
	unsure bool
}

func (p *sourcePass) register(key resourcemap.GKNN) {
	p.interests.Add(p.request, key)
	p.read = append(p.read, key)
}

func (p *sourcePass) Catalog() *kinds.Catalog { return p.discovery.Catalog() }

func (p *sourcePass) Source(ref v1alpha1.ObjectRef) (*autogroup.Source, error) {
	p.register(kinds.KeyOf(ref))
	return p.Watches.Source(ref)
}

func (p *sourcePass) Release(name types.NamespacedName) (*inventory.Inventory, error) {
	p.register(kinds.KeyOf(inventory.HelmRef(name.Namespace, name.Name)))
	return p.release(name)
}

func (p *sourcePass) Group(name types.NamespacedName) *v1alpha1.ResourceGroup {
	p.register(kinds.GroupKey(name))
	record, watch := p.groups.Find(name)
	// A group that has only just become ours is still a summary.
	p.unsure = p.unsure || watch.Phase == informer.Syncing || record != nil && !record.Ours && p.keeps(record.ResourceGroup)
	if record != nil {
		return record.ResourceGroup
	}
	return nil
}
