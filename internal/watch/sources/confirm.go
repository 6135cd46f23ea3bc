package sources

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/pager"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/tools"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// Confirm rereads from the server whatever makes a source ineligible for a group. These watches can lag behind the
// watch on groups, so a group can be newer than what they show.
func (w *Watches) Confirm(ctx context.Context, source v1alpha1.ObjectRef) (e autogroup.Eligibility, err error) {
	ctx, cancel := context.WithTimeout(ctx, informer.MaxStaleness)
	defer cancel()
	reader := w.Reader(ctx)
	reader.Records = func(storage inventory.Storage, source v1alpha1.ObjectRef) ([]*inventory.Record, error) {
		return w.listRecords(ctx, storage, source)
	}
	if w.mayComeBack(tools.StorageOf(identity.Of(source).GroupKind)) {
		return e, informer.ErrNotServed
	}
	e.History, err = reader.Find(tools.Storage(), source)
	if !e.History.Exists() || err != nil {
		return e, err
	}
	e.OptedOut, err = reader.OptedOut(e.History)
	if err != nil {
		return e, err
	}
	if namespace, _ := w.Namespace(source.Namespace); namespace.OptedOut {
		found, err := w.options.Clients.NamespaceSource().Get(ctx, source.Namespace)
		if err != nil {
			return e, err
		}
		e.NamespaceOptedOut = newNamespace(found).OptedOut
	}
	managers, _ := w.ManagedBy(source)
	for _, manager := range managers {
		history, err := reader.Find(tools.Storage(), manager)
		if err != nil {
			return e, err
		}
		if history.Exists() && slices.Contains(history.Records[0].Manages, source) {
			e.ManagedBy = append(e.ManagedBy, manager)
		}
	}
	err = e.ReadConsent(reader)
	return e, err
}

// unservedGrace is how long a kind must be missing from discovery before its sources count as deleted, where its CRD cannot be watched.
const unservedGrace = 10 * time.Minute

// mayComeBack reports whether a storage's kind is not served, perhaps only for a moment.
func (w *Watches) mayComeBack(storage inventory.Storage) bool {
	if w.isServed(storage) {
		return false
	}
	since, _ := w.unservedSince.LoadOrStore(storage.Kind, time.Now())
	return !w.options.Discovery.IsUndefined(guessResource(storage)) && time.Since(since.(time.Time)) < unservedGrace
}

// guessResource names the resource of a storage that discovery does not have.
func guessResource(storage inventory.Storage) schema.GroupResource {
	plural, _ := meta.UnsafeGuessKindToResource(storage.Kind.WithVersion(""))
	return plural.GroupResource()
}

// listRecords uses LIST even for a single object, since the operator may lack the get permission.
func (w *Watches) listRecords(ctx context.Context, storage inventory.Storage, source v1alpha1.ObjectRef) ([]*inventory.Record, error) {
	kind, served := w.options.kind(storage)
	// The name is from a group's annotation, so it may be one that no source can have.
	isImpossibleName := !storage.IsObject() && len(content.IsLabelValue(source.Name)) > 0
	if !served || isImpossibleName {
		return nil, nil
	}
	config := Config(w.options.Clients, storage, kind.Resource, source.Namespace, source.Name)
	if storage.IsObject() {
		config.Source = config.Source.WithName(source.Name)
	}
	var records []*inventory.Record
	err := pager.New(config.Source.List).EachListItem(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
		if record := config.Transform(obj); record.Source == source {
			records = append(records, record)
		}
		return nil
	})
	return records, err
}
