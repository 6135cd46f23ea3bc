package live

import (
	"cmp"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Snapshot is one look at a cluster. No method waits: see Cluster.Look.
type Snapshot struct {
	// Now is by the cluster's clock.
	Now time.Time
	// Trouble is why something could not be read, if trying again may help.
	Trouble error

	cluster *Cluster
	taken   time.Time
	judged  map[resourcemap.GKNN]*Group
	// incomplete is whether something that was asked for is still being read.
	incomplete, needsKinds bool
	// polledAt is when the oldest of what is polled, and not watched, was read. It is by our own clock.
	polledAt time.Time
	// deadline is when the clock alone may change the answers, or zero.
	deadline time.Time
}

// ErrNotRead means that a snapshot is incomplete or has Trouble.
var ErrNotRead = errors.New("it has not been read yet")

// Complete reports whether all that has been asked for so far has been read.
func (s *Snapshot) Complete() bool { return !s.incomplete && !s.needsKinds && s.Trouble == nil }

// Postdates reports whether all that the snapshot holds was read after an earlier one was taken.
// If not, Cluster.Await returns when that may have changed.
func (s *Snapshot) Postdates(earlier *Snapshot) bool {
	if s.polledAt.IsZero() || s.polledAt.After(earlier.taken) {
		return true
	}
	s.Expire(s.Now.Add(retryEvery / 4))
	return false
}

// Expire makes Cluster.Await return at a time at the latest. Zero is never.
func (s *Snapshot) Expire(at time.Time) { s.deadline = instant.Earliest(s.deadline, at) }

func (s *Snapshot) trouble(err error) { s.Trouble = cmp.Or(s.Trouble, err) }

// check returns nil if a store can be believed, and ErrNotRead unless waiting cannot help.
func (s *Snapshot) check(state informer.State) error {
	switch err := cmp.Or(state.Interruption, state.Err); {
	case state.Fresh():
		s.polledAt = instant.Earliest(s.polledAt, state.PolledAt)
		return nil
	case isLasting(state.Err):
		return state.Err
	case err == nil:
		s.incomplete = true
	default:
		s.trouble(err)
	}
	return ErrNotRead
}

func isLasting(err error) bool {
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
		if listed := t.feeds[""]; listed != nil {
			if group, found, state := listed.Get(key); found && state.Fresh() {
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

// Catalog returns the served kinds, or ErrNotRead.
func (s *Snapshot) Catalog() (*kinds.Catalog, error) {
	if catalog := s.cluster.catalog.Load(); catalog != nil {
		return catalog, nil
	}
	s.needsKinds = true
	return nil, ErrNotRead
}

func (s *Snapshot) rediscover() {
	s.needsKinds = s.needsKinds || !s.Now.Before(s.cluster.rediscoverAt)
	s.Expire(s.cluster.rediscoverAt)
}
