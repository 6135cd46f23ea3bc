package inventory

import (
	"cmp"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// ErrNotRead means that something is still being read. The Reader's owner tries again once it has been.
var ErrNotRead = errors.New("it has not been read yet")

// ErrTooSlow means that a source has taken too long to read.
var ErrTooSlow = errors.New("cannot read it")

// ErrHidden is the error for a source in another namespace, whether or not it exists.
var ErrHidden = errors.New("it does not exist, or is hidden from groups of other namespaces")

// Reader reads the sources of every tool. The plugin and the operator differ only in how they fetch objects.
type Reader struct {
	// Records returns the records of one source, in any order. With an error, it may return what was last seen.
	Records func(Storage, v1alpha1.ObjectRef) ([]*Record, error)
	// Open reads the body of a record that has none.
	Open func(Storage, *Record) (Body, error)
	// Preferred is a kind of storage to try before the others.
	Preferred schema.GroupKind
	// ForWait also reads what only a wait needs: the objects that a source takes values from.
	ForWait bool
	// Sees, if set, reports whether a source that gives some consent may be read.
	Sees func(source v1alpha1.ObjectRef, consent member.Consent) (bool, error)
}

// History has the records of one source, newest first.
type History struct {
	Storage Storage
	Records []*Record
}

// Exists is false for a source that has no record, or has been removed.
func (h History) Exists() bool { return len(h.Records) > 0 && !h.Records[0].Deleted }

// Find returns a source's history from the first storage that has any. With an error, the result may be incomplete.
func (r Reader) Find(storages []Storage, source v1alpha1.ObjectRef) (History, error) {
	if r.Sees == nil {
		return r.find(storages, source)
	}
	switch needsNoConsent, err := r.Sees(source, member.Consent{}); {
	case err != nil:
		return History{}, err
	case needsNoConsent:
		return r.find(storages, source)
	}
	history, err := r.find(storages, source)
	if err != nil && !errors.Is(err, ErrTooSlow) {
		return History{}, err
	}
	// Any other error would show that the source exists.
	consent, err := r.ConsentOf(history)
	if errors.Is(err, ErrNotRead) {
		return History{}, err
	}
	if seen, err := r.Sees(source, consent); !seen {
		return History{}, cmp.Or(err, ErrHidden)
	}
	return history, nil
}

// FindObject is Find for a source that is an API object itself. It returns the body, or nil if the object does not exist.
func (r Reader) FindObject(tool Tool, source v1alpha1.ObjectRef) (Body, error) {
	history, err := r.Find([]Storage{ObjectStorage(tool, identity.Of(source).GroupKind)}, source)
	if !history.Exists() {
		return nil, err
	}
	return history.Records[0].Body, err
}

// ConsentOf returns the consent of a source's newest record, or zero if there is no record.
func (r Reader) ConsentOf(history History) (member.Consent, error) {
	if len(history.Records) == 0 {
		return member.Consent{}, nil
	}
	body, err := r.BodyOf(history, 0)
	if err != nil {
		return member.Consent{}, err
	}
	return body.Consent(), nil
}

func (r Reader) find(storages []Storage, source v1alpha1.ObjectRef) (_ History, failure error) {
	storages = slices.DeleteFunc(slices.Clone(storages), func(s Storage) bool { return s.Source != identity.Of(source).GroupKind })
	if at := slices.IndexFunc(storages, func(s Storage) bool { return s.Kind == r.Preferred }); at > 0 {
		storages[0], storages[at] = storages[at], storages[0]
	}
	for _, storage := range storages {
		records, err := r.Records(storage, source)
		history := History{storage, slices.SortedFunc(slices.Values(records), newestFirst)}
		switch {
		case history.Exists() || errors.Is(err, ErrNotRead):
			return history, err
		case len(records) > 0:
			// The source may have been installed again in a storage that cannot be read.
			return history, cmp.Or(failure, err)
		}
		failure = cmp.Or(failure, err)
	}
	return History{}, failure
}

func newestFirst(a, b *Record) int { return cmp.Compare(b.Sequence, a.Sequence) }

// Read returns a source's inventory, or nil if it has no record. With an error, it may return what was last seen.
func (r Reader) Read(storages []Storage, source v1alpha1.ObjectRef) (*Inventory, error) {
	history, findErr := r.Find(storages, source)
	mayLackRecords := findErr != nil && !history.Storage.IsObject()
	if len(history.Records) == 0 || mayLackRecords {
		return nil, findErr
	}
	body, err := r.BodyOf(history, 0)
	if err != nil {
		return nil, err
	}
	inv, err := body.Resolve(history, r)
	return inv, cmp.Or(findErr, err)
}

// Changes compares a source with its last revision that succeeded. It returns nil if there is none, or the tool keeps no earlier ones.
func (r Reader) Changes(storages []Storage, source v1alpha1.ObjectRef) (*Changes, error) {
	history, err := r.Find(storages, source)
	if err != nil || len(history.Records) < 2 {
		return nil, err
	}
	body, err := r.BodyOf(history, 0)
	if revisioned, ok := body.(Revisioned); ok {
		return revisioned.Changes(history, r)
	}
	return nil, err
}

// BodyOf returns the body of a history's i'th record.
func (r Reader) BodyOf(history History, i int) (Body, error) {
	if body := history.Records[i].Body; body != nil {
		return body, nil
	}
	return r.Open(history.Storage, history.Records[i])
}

// OptedOut reports whether a source has opted out of a generated group. A rollback takes its labels from an older
// record, and so loses the opt-out, although nobody has removed it.
func (r Reader) OptedOut(history History) (bool, error) {
	at := slices.IndexFunc(history.Records, func(record *Record) bool { return record.OptedOut || record.optedIn })
	if at <= 0 || history.Records[at].optedIn {
		return at == 0 && history.Records[0].OptedOut, nil
	}
	body, err := r.BodyOf(history, at-1)
	if err != nil {
		return false, err
	}
	inv, err := body.Resolve(History{history.Storage, history.Records[at-1:]}, r)
	return err == nil && inv.Rollback, err
}

// ReasonFor is the reason of a source that cannot be read.
func ReasonFor(err error) string {
	switch {
	case errors.Is(err, ErrNotRead):
		return v1alpha1.ReasonSyncing
	case errors.Is(err, ErrTooSlow):
		return v1alpha1.ReasonTooSlow
	case errors.Is(err, ErrHidden):
		return v1alpha1.ReasonCrossNamespaceRef
	case apierrors.IsForbidden(err):
		return v1alpha1.ReasonForbidden
	default:
		return v1alpha1.ReasonWatchFailed
	}
}
