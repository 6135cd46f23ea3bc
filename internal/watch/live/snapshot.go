package live

import (
	"cmp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/gate"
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
	// catalog is set once it has been asked for, and the HealthRules have been read.
	catalog *kinds.Catalog
	judged  map[identity.GKNN]*Group
	gate    *gate.Look
	// membersRead and relatedRead are the interests that the snapshot has registered.
	membersRead, relatedRead []identity.GKNN
	// sourcesRead counts the generated groups whose source the snapshot has read.
	sourcesRead int
	pending     pending

	// taken is when the snapshot began, by the local clock.
	taken time.Time
	// polledAt is when the oldest polled, as opposed to watched, data was read, by the local clock.
	polledAt time.Time
	// deadline is when the answers may change just because time has passed, or zero.
	deadline time.Time
}

// pending is what a snapshot has asked for, and has yet to get.
type pending struct {
	// kinds is whether discovery must run.
	kinds bool
	// objects is whether some object is still being read.
	objects bool
	// lookups has the lookups of related objects that wait for a listing.
	lookups []query
}

// ErrNotRead means that a snapshot is incomplete or has a TransientErr.
var ErrNotRead = inventory.ErrNotRead

// Complete reports whether all that has been asked for so far has been read.
func (s *Snapshot) Complete() bool {
	return !s.pending.objects && !s.pending.kinds && s.TransientErr == nil
}

// ReadAfter reports whether all that the snapshot holds was read after an earlier snapshot was taken.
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

// requireFresh returns nil if a store can be trusted, and the store's error if that error is permanent. Otherwise it returns
// ErrNotRead, and the snapshot is no longer Complete.
func (s *Snapshot) requireFresh(state informer.State) error {
	switch err := cmp.Or(state.Interruption, state.Err); {
	case state.Fresh():
		s.polledAt = instant.Earliest(s.polledAt, state.PolledAt)
		return nil
	case isPermanent(state.Err):
		return state.Err
	case err == nil:
		s.pending.objects = true
	default:
		s.recordErr(err)
	}
	return ErrNotRead
}

func isPermanent(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsBadRequest(err)
}

// Find implements lookup.Finder.
func (s *Snapshot) Find(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State) {
	found, state, watch := s.findRelated(feed, namespace, key)
	if state == lookup.Pending {
		_ = s.requireFresh(watch) // The snapshot records why.
	}
	return found, state
}

func (s *Snapshot) findRelated(feed lookup.Feed, namespace string, key lookup.Key) ([]*lookup.Object, lookup.State, informer.State) {
	interest := related.Interest(feed, namespace, key)
	s.cluster.relatedEvents.Map.Add(types.NamespacedName{}, interest)
	s.relatedRead = append(s.relatedRead, interest)
	found, state, watch := s.cluster.related.Find(feed, namespace, key)
	if watch.IsListing() {
		s.pending.lookups = append(s.pending.lookups, query{feed, namespace, key})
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
