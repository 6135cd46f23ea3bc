package controllers

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// plan runs autogroup.Decide, and sets the request's interests to exactly what that has read. If tolerateErrors is set,
// a record that cannot be fetched counts as not read yet.
func (s *sourceCaches) plan(ctx context.Context, source v1alpha1.ObjectRef, settings autogroup.Settings, tolerateErrors bool) (autogroup.Plan, error) {
	reader := &sourceReader{sourceCaches: s, request: requestFor(source), manages: settings.Manages, watched: s.Reader(ctx), tolerateErrors: tolerateErrors}
	plan, err := autogroup.Decide(source, reader, settings)
	if reader.unsure {
		plan = autogroup.Plan{Desired: plan.Desired}
	}
	if !reader.foundAny {
		reader.read = nil // Events about the source or its group trigger a request without any interest.
	}
	s.interests.Set(reader.request, reader.read)
	return plan, errors.Join(reader.failure, err)
}

// sourceReader is the autogroup.Reader of one plan. It registers its interest in each thing before it reads it.
type sourceReader struct {
	*sourceCaches
	request        types.NamespacedName
	read           []identity.GKNN
	manages        func(*v1alpha1.ResourceGroup) bool
	watched        inventory.Reader
	tolerateErrors bool
	// failure is the error of a fetch.
	failure error
	// foundAny is whether any record was found or may yet be, and unsure whether some group has yet to be read.
	foundAny, unsure bool
}

func (r *sourceReader) register(key identity.GKNN) {
	r.interests.Add(r.request, key)
	r.read = append(r.read, key)
}

func (r *sourceReader) Catalog() *kinds.Catalog { return r.discovery.Catalog() }

func (r *sourceReader) Sources() inventory.Reader {
	return inventory.Reader{Records: r.records, Open: r.open}
}

func (r *sourceReader) records(storage inventory.Storage, source v1alpha1.ObjectRef) ([]*inventory.Record, error) {
	r.register(identity.Of(source))
	records, err := r.watched.Records(storage, source)
	r.foundAny = r.foundAny || len(records) > 0 || err != nil
	return records, err
}

func (r *sourceReader) open(storage inventory.Storage, record *inventory.Record) (inventory.Body, error) {
	body, err := r.watched.Open(storage, record)
	if err != nil && !errors.Is(err, inventory.ErrNotRead) {
		r.failure = err
		if r.tolerateErrors && !apierrors.IsForbidden(err) {
			return nil, inventory.ErrNotRead
		}
	}
	return body, err
}

func (r *sourceReader) Group(name types.NamespacedName) *v1alpha1.ResourceGroup {
	r.register(kinds.GroupKey(name))
	record, watch := r.groups.Find(name)
	r.unsure = r.unsure || watch.Phase == informer.Syncing
	if record == nil {
		return nil
	}
	// A group that has only just become managed is still a summary.
	r.unsure = r.unsure || !record.Managed && r.manages(record.ResourceGroup)
	return record.ResourceGroup
}

func (r *sourceReader) OwnSpec(name types.NamespacedName) *v1alpha1.ResourceGroupSpec {
	if record, _ := r.groups.Find(name); record != nil {
		return record.OwnSpec
	}
	return nil
}
