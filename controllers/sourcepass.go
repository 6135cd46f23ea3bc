package controllers

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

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
		plan = autogroup.Plan{Lead: plan.Lead}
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
	p.unsure = p.unsure || watch.Phase == informer.Syncing
	if record == nil {
		return nil
	}
	// A group that has only just become ours is still a summary.
	p.unsure = p.unsure || !record.Ours && p.keeps(record.ResourceGroup)
	return record.ResourceGroup
}
