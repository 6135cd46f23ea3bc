package live

import (
	"cmp"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/related"
)

// Snapshot is a view of the cluster at one time. No method blocks: see Cluster.Read.
type Snapshot struct {
	// Now is by the cluster's clock.
	Now time.Time
	// TransientErr is why something could not be read, if trying again may help.
	TransientErr error

	cluster *Cluster
	taken   time.Time
	judged  map[identity.GKNN]*Group
	// catalog is set once it has been asked for, and the HealthRules have been read.
	catalog *kinds.Catalog
	// These are the interests that it has registered, and the number of generated groups whose source it has read.
	membersRead, relatedRead []identity.GKNN
	sourcesRead              int
	// listing has the lookups that wait for a listing.
	listing []query
	// incomplete is whether something that was asked for is still being read.
	incomplete, needsKinds bool
	// polledAt is when the oldest polled, as opposed to watched, data was read, by the local clock.
	polledAt time.Time
	// deadline is when the answers may change just because time has passed, or zero.
	deadline time.Time
}

// ErrNotRead means that a snapshot is incomplete or has a TransientErr.
var ErrNotRead = inventory.ErrNotRead

// Complete reports whether all that has been asked for so far has been read.
func (s *Snapshot) Complete() bool { return !s.incomplete && !s.needsKinds && s.TransientErr == nil }

// ReadAfter reports whether all that the snapshot holds was read after an earlier one was taken.
// If not, Cluster.Await returns when that may have changed.
func (s *Snapshot) ReadAfter(earlier *Snapshot) bool {
	if s.polledAt.IsZero() || s.polledAt.After(earlier.taken) {
		return true
	}
	s.RecheckAt(s.Now.Add(retryEvery / 4))
	return false
}

// RecheckAt makes Cluster.Await return no later than a time. The zero time is ignored.
func (s *Snapshot) RecheckAt(at time.Time) { s.deadline = instant.Earliest(s.deadline, at) }

func (s *Snapshot) recordErr(err error) { s.TransientErr = cmp.Or(s.TransientErr, err) }

// check returns nil if a store can be trusted, its error if that is permanent, and otherwise ErrNotRead.
func (s *Snapshot) check(state informer.State) error {
	switch err := cmp.Or(state.Interruption, state.Err); {
	case state.Fresh():
		s.polledAt = instant.Earliest(s.polledAt, state.PolledAt)
		return nil
	case isPermanent(state.Err):
		return state.Err
	case err == nil:
		s.incomplete = true
	default:
		s.recordErr(err)
	}
	return ErrNotRead
}

func isPermanent(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsBadRequest(err)
}

// ErrNoCRD means that the cluster does not serve ResourceGroups.
var ErrNoCRD = errors.New("this cluster has no ResourceGroup CRD")

func explainNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return ErrNoCRD
	}
	return err
}

// Stored returns a group as it is stored, or nil if there is none.
func (s *Snapshot) Stored(key types.NamespacedName) (*v1alpha1.ResourceGroup, error) {
	// What has been listed already need not be read again.
	for _, t := range s.cluster.groups {
		if listed := t.informers[""]; listed != nil {
			if group, found, state := listed.Get(key); found && state.Fresh() {
				listed.read = true
				return group, nil
			}
		}
	}
	group, _, state := s.cluster.groupTable(key.Namespace, "").get(key.Name)
	if err := s.check(state); err != nil {
		return nil, explainNotFound(err)
	}
	return group, nil
}

// AllStored returns the groups of a namespace, or of all for "", that match a label selector.
func (s *Snapshot) AllStored(namespace, selector string) ([]*v1alpha1.ResourceGroup, error) {
	all, state := s.cluster.groupTable(namespace, selector).all()
	if err := s.check(state); err != nil {
		return nil, explainNotFound(err)
	}
	slices.SortFunc(all, func(a, b *v1alpha1.ResourceGroup) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

// Catalog returns the served kinds, or ErrNotRead while they or the HealthRules are unread.
func (s *Snapshot) Catalog() (*kinds.Catalog, error) {
	if s.catalog == nil {
		catalog := s.cluster.catalog.Load()
		s.needsKinds = s.needsKinds || catalog == nil
		if catalog == nil || !s.readRules(catalog) {
			return nil, ErrNotRead
		}
		s.catalog = catalog
	}
	return s.catalog, nil
}

// Find implements lookup.Finder.
func (s *Snapshot) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	found, state, watch := s.findRelated(feed, namespace, key)
	if state == lookup.Pending {
		_ = s.check(watch) // It records why.
	}
	return found, state
}

func (s *Snapshot) findRelated(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State, informer.State) {
	interest := related.Interest(feed, namespace, key)
	s.cluster.relatedEvents.Map.Add(types.NamespacedName{}, interest)
	s.relatedRead = append(s.relatedRead, interest)
	found, state, watch := s.cluster.related.Find(feed, namespace, key)
	if watch.IsListing() {
		s.listing = append(s.listing, query{feed, namespace, key})
	}
	return found, state, watch
}

// query has the arguments of a lookup.
type query struct {
	feed      lookup.Feed
	namespace string
	key       lookup.Key
}

// search makes lookups in a namespace.
func (s *Snapshot) search(namespace string) *lookup.Search {
	return &lookup.Search{Finder: s, Namespace: namespace}
}

func (s *Snapshot) rediscover() {
	s.needsKinds = s.needsKinds || !s.Now.Before(s.cluster.rediscoverAt)
	s.RecheckAt(s.cluster.rediscoverAt)
}
