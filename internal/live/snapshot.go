package live

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/observe"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Snapshot is one look at a cluster. No method waits: see Cluster.Look.
type Snapshot struct {
	Now time.Time
	// Trouble is why something could not be read, if trying again may help.
	Trouble error

	cluster *Cluster
	judged  map[types.NamespacedName]*Group
	// incomplete is whether something that was asked for is still being read.
	incomplete, needsKinds bool
	// deadline is when the clock alone may change the answers, or zero.
	deadline time.Time
}

// Group is a group with the status that its live members give it.
type Group struct {
	*v1alpha1.ResourceGroup
	// Members has one item for each reference in the spec.
	Members []member.Member
	Count   rollup.Count
	// Relied and Unread have the members that the user may not judge: with the operator's word for them, and without.
	Relied, Unread []resourcemap.GKNN
	// Rollouts has what the workloads that are not ready are changing.
	Rollouts map[resourcemap.GKNN]*cause.Rollout
}

// AsStored is a group as the operator has judged it. It has no Members.
func AsStored(stored *v1alpha1.ResourceGroup) *Group {
	return &Group{ResourceGroup: stored, Count: rollup.StoredCount(stored)}
}

// ErrNotRead means that a snapshot is incomplete or has Trouble.
var ErrNotRead = errors.New("it has not been read yet")

// Expire makes Cluster.Await return at a time at the latest. Zero is never.
func (s *Snapshot) Expire(at time.Time) { s.deadline = health.Sooner(s.deadline, at) }

func (s *Snapshot) trouble(err error) { s.Trouble = cmp.Or(s.Trouble, err) }

// check returns nil if a store can be believed, and ErrNotRead unless waiting cannot help.
func (s *Snapshot) check(state informer.State) error {
	switch err := cmp.Or(state.Interruption, state.Err); {
	case state.Fresh():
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
	group, _, state := s.cluster.groupTable(groupScope{namespace: key.Namespace}).get(key.Name)
	if err := s.check(state); err != nil {
		return nil, explainNotFound(err)
	}
	return group, nil
}

// AllStored returns the groups of a namespace, or of all for "", that match a label selector.
func (s *Snapshot) AllStored(namespace, selector string) ([]*v1alpha1.ResourceGroup, error) {
	all, state := s.cluster.groupTable(groupScope{namespace, selector}).all()
	if err := s.check(state); err != nil {
		return nil, explainNotFound(err)
	}
	slices.SortFunc(all, func(a, b *v1alpha1.ResourceGroup) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all, nil
}

// Judge rolls up a group from its live members. Its stored status serves as memory,
// and stands in for what the user may not read.
func (s *Snapshot) Judge(stored *v1alpha1.ResourceGroup) *Group {
	key := types.NamespacedName{Namespace: stored.Namespace, Name: stored.Name}
	if s.judged[key] != nil {
		return s.judged[key]
	}
	group := &Group{ResourceGroup: new(*stored)}
	if s.cluster.catalog.Load() == nil {
		s.needsKinds = true
		return group
	}
	s.judged[key] = group
	r := &reader{Snapshot: s, stored: stored}
	timing, _ := rollup.TimingOf(&stored.Status).Amended(s.cluster.options.FailAfter, s.cluster.options.MinUptime) // The flags have been checked.
	seen := observe.Group(stored, r, observe.Settings{Timing: timing, Thorough: true}, s.Now)
	s.Expire(seen.Deadline)
	if slices.ContainsFunc(seen.Members, hasUnknownKind) {
		s.rediscover()
	}
	group.Rollouts = map[resourcemap.GKNN]*cause.Rollout{}
	for i := range seen.Members {
		switch m := &seen.Members[i]; {
		case m.Finding == nil:
		case m.Finding.Sight == cause.Hidden:
			r.relyForPods(m)
		case m.Status != v1alpha1.Current && m.Subject().IsWorkload():
			group.Rollouts[m.Key] = m.Subject().Rollout(cause.Question{Clues: r, Namespace: m.Key.Namespace})
		}
	}
	report := rollup.Compute(stored, seen.Members, s.Now, seen.Notes...)
	group.Status, group.Count, group.Members, group.Relied, group.Unread = report.Status, report.Count, seen.Members, r.relied, r.unread
	return group
}

func hasUnknownKind(m member.Member) bool {
	return !m.Exists && (m.Reason == v1alpha1.ReasonKindNotFound || m.Reason == v1alpha1.ReasonAPIUnavailable)
}

func (s *Snapshot) rediscover() {
	s.needsKinds = s.needsKinds || !s.Now.Before(s.cluster.rediscoverAt)
	s.Expire(s.cluster.rediscoverAt)
}

// Judged returns a group that Judge has been through, or nil.
func (s *Snapshot) Judged(key types.NamespacedName) *Group { return s.judged[key] }

// AllJudged yields every group that Judge has been through, subgroups included.
func (s *Snapshot) AllJudged() iter.Seq[*Group] { return maps.Values(s.judged) }
