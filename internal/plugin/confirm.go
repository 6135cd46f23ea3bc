package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/discovery"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

const (
	// parallelReads bounds the requests in flight.
	parallelReads = 16
	// maxFollowed bounds the members that one check starts watching. A wait needs
	// all of them ready, so any few are enough to wake it.
	maxFollowed = 5
	// maxNamed bounds the members that a note names.
	maxNamed = 5
)

// confirmer computes groups' statuses from their live members, with the
// operator's own code. It lasts for one check.
type confirmer struct {
	cluster *cluster
	catalog *kinds.Catalog
	// rules is nil if the user may not read HealthRules.
	rules  *health.Rules
	traits map[schema.GroupKind]health.Traits
	// groups has each group with its live status, and nil while that is being computed.
	groups   map[types.NamespacedName]*v1alpha1.ResourceGroup
	blockers []followed
	deadline time.Time

	mu sync.Mutex // guards relied
	// relied names the members for which the operator's word was taken.
	relied sets.Set[string]
}

func newConfirmer(c *cluster) *confirmer {
	return &confirmer{
		cluster: c, relied: sets.New[string](),
		traits: map[schema.GroupKind]health.Traits{}, groups: map[types.NamespacedName]*v1alpha1.ResourceGroup{},
	}
}

func (c *confirmer) prepare(ctx context.Context) (err error) {
	if c.catalog != nil {
		return nil
	}
	if c.catalog, err = discovery.Discover(ctx, c.cluster.clients.Discovery, nil); err != nil {
		return err
	}
	var list rulesv1alpha1.HealthRuleList
	switch err := c.cluster.clients.Rules.Get().Resource(rulesv1alpha1.Resource).Do(ctx).Into(&list); {
	case apierrors.IsForbidden(err):
		return nil
	case err != nil && !apierrors.IsNotFound(err):
		return fmt.Errorf("reading HealthRules: %w", err)
	}
	all := make([]*rulesv1alpha1.HealthRule, len(list.Items))
	for i := range list.Items {
		all[i] = &list.Items[i]
	}
	c.rules = health.NewRules(all)
	return nil
}

func (c *confirmer) confirmed(key types.NamespacedName) *v1alpha1.ResourceGroup { return c.groups[key] }

// confirm returns a copy of a group with the status that it should have now.
func (c *confirmer) confirm(ctx context.Context, group *v1alpha1.ResourceGroup) (*v1alpha1.ResourceGroup, error) {
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	key := types.NamespacedName{Namespace: group.Namespace, Name: group.Name}
	c.groups[key] = nil
	members, err := c.readMembers(ctx, group)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	for i := range members {
		m := &members[i]
		m.Verdict = m.At(now)
		// The operator's explanation may be the deeper one.
		m.CausePending = m.Subject.Kind != ""
		c.deadline = m.Sooner(c.deadline)
		if kind, served := c.catalog.Kind(m.Key.GroupKind); served && m.Status != v1alpha1.Current && !m.Ignored {
			c.blockers = append(c.blockers, followed{resource: kind.Resource, namespace: m.Key.Namespace, name: m.Key.Name})
		}
	}
	live := *group
	live.Status = rollup.Compute(group, members, now).Status
	c.groups[key] = &live
	return &live, nil
}

func (c *confirmer) readMembers(ctx context.Context, group *v1alpha1.ResourceGroup) ([]member.Member, error) {
	refs := group.Spec.Refs()
	members := make([]member.Member, len(refs))
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	var failure error
	for i := 0; i < len(refs) && failure == nil; i++ {
		m := &members[i]
		*m = c.catalog.Resolve(refs[i], group.Namespace)
		kind, _ := c.catalog.Kind(m.Key.GroupKind)
		switch {
		case m.Status != "":
		case m.Key.GroupKind == kinds.ResourceGroupKind():
			m.State, failure = c.readSubgroup(ctx, m.Key)
			failure = c.orRely(failure, group, refs[i], m)
		default:
			var judge health.Judge
			judge, failure = c.judge(ctx, kind, rollup.BasisOf(&group.Status, kind.GroupKind))
			reads.Go(func() error { return c.orRely(c.read(ctx, kind, judge, &group.Status, m), group, refs[i], m) })
		}
	}
	return members, cmp.Or(reads.Wait(), failure)
}

func (c *confirmer) judge(ctx context.Context, kind kinds.Kind, basis health.Basis) (health.Judge, error) {
	traits, known := c.traits[kind.GroupKind]
	if !known {
		var err error
		if traits, err = discovery.Traits(ctx, c.cluster.clients.Dynamic, kind); err != nil {
			return health.Judge{}, err
		}
		c.traits[kind.GroupKind] = traits
	}
	return health.Judge{Plain: basis == health.ByKstatus, Rule: cmp.Or(c.rules, &health.Rules{}).For(kind.GroupKind), Traits: traits}, nil
}

// errHiddenRule means that the operator judges a member by a rule that this user may not read.
var errHiddenRule = errors.New("the rule is hidden")

func (c *confirmer) read(ctx context.Context, kind kinds.Kind, judge health.Judge, stored *v1alpha1.ResourceGroupStatus, m *member.Member) error {
	obj, err := c.cluster.clients.Get(ctx, kind.Resource, m.Key.Namespace, m.Key.Name, judge.NeedsWhole(kind.GroupKind))
	switch {
	case apierrors.IsNotFound(err):
		m.State = member.Absent(m.Key)
		return nil
	case apierrors.IsServiceUnavailable(err) && kinds.MayBeCustom(kind.Group):
		m.State = member.Unwatched(kind.Resource.GroupResource(), err)
		return nil
	case err != nil:
		return err
	}
	m.State = member.Of(obj, judge)
	// No rule overrides a deletion, or a spec that has not been seen.
	if c.rules == nil && rollup.BasisOf(stored, kind.GroupKind) == health.ByUserRule &&
		m.Status != v1alpha1.Terminating && m.Reason != v1alpha1.ReasonGenerationNotObserved {
		return errHiddenRule
	}
	return nil
}

func (c *confirmer) readSubgroup(ctx context.Context, key resourcemap.GKNN) (member.State, error) {
	name := types.NamespacedName{Namespace: key.Namespace, Name: key.Name}
	live, visited := c.groups[name]
	if visited && live == nil {
		return rollup.Cycle(), nil
	}
	if !visited {
		group, err := c.cluster.group(ctx, name)
		if apierrors.IsNotFound(err) {
			return member.Absent(key), nil
		}
		if err == nil {
			live, err = c.confirm(ctx, group)
		}
		if err != nil {
			return member.State{}, err
		}
	}
	return member.Seen(live, rollup.VerdictOfGroup(live)), nil
}

// orRely takes the operator's word for a member if err says that the user cannot judge it.
func (c *confirmer) orRely(err error, group *v1alpha1.ResourceGroup, ref v1alpha1.ObjectRef, m *member.Member) error {
	if !apierrors.IsForbidden(err) && !errors.Is(err, errHiddenRule) {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.relied.Insert(rollup.Name(m.Key, c.cluster.namespace))

	// Ready covers members whose entries are left out, and those that are ignored.
	if rollup.VerdictOfGroup(group).Status == v1alpha1.Current {
		m.State = member.Unseen(v1alpha1.Current, "", "")
		return nil
	}
	m.State = member.Unseen(v1alpha1.Unknown, v1alpha1.ReasonNotReported, "the operator has not reported on it")
	for _, entry := range group.Status.Entries() {
		if entry.ObjectRef == ref && group.Status.ObservedGeneration == group.Generation {
			explanation := rollup.Explanation(entry)
			m.State = member.Unseen(entry.Status, explanation.Reason, explanation.Message)
		}
	}
	return nil
}

// followBlockers watches members that are not ready, as the operator may not be there to say when they are.
func (c *confirmer) followBlockers(ctx context.Context) {
	for _, blocker := range c.blockers[:min(len(c.blockers), maxFollowed)] {
		c.cluster.follow(ctx, blocker)
	}
}

func (c *confirmer) notes() []string {
	names := sets.List(c.relied)
	if len(names) == 0 {
		return nil
	}
	if more := len(names) - maxNamed; more > 0 {
		names = append(names[:maxNamed], fmt.Sprintf("and %d more", more))
	}
	return []string{"Relying on the operator for " + strings.Join(names, ", ") + ": you may not read the object, or its HealthRule."}
}
