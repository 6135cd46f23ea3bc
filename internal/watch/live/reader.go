package live

import (
	"cmp"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

// reader is the tenancy.Reader of one group.
type reader struct {
	*Snapshot
	// group has its stored status until the walk has ended.
	group *Group
	// entries indexes the stored status, and is built on first use.
	entries map[identity.GKNN]v1alpha1.ResourceStatus
}

// newReader also gives the group the maps that a walk fills.
func newReader(s *Snapshot, group *Group) *reader {
	group.Children = map[identity.GKNN]*Group{}
	group.Rollouts = map[identity.GKNN]*workload.Rollout{}
	group.FromOperator, group.Forbidden, group.PodsUnseen = sets.New[identity.GKNN](), sets.New[identity.GKNN](), sets.New[identity.GKNN]()
	return &reader{Snapshot: s, group: group}
}

func (r *reader) Catalog() *kinds.Catalog { return r.cluster.catalog.Load() }

func (r *reader) Member(kind kinds.Kind, key identity.GKNN) member.State {
	if len(content.IsPathSegmentName(key.Namespace)) > 0 {
		return member.Absent(key) // No request could name it.
	}
	if child := r.group.Children[key]; child != nil {
		return child.asMember()
	}
	basis := rollup.BasisOf(&r.group.Status, kind.GroupKind)
	resource := kind.Resource.GroupResource()
	record, found, watch := r.readMember(kind, key, basis == health.ByKstatus)
	isAPIDown := apierrors.IsServiceUnavailable(watch.Err) && apigroup.MayBeCustom(kind.Group)
	if apierrors.IsNotFound(watch.Err) || isAPIDown {
		// The kind's API is gone or down. That is a problem of the member, and not of the connection.
		r.rediscover()
		return member.WatchFailed(resource, watch.Err)
	}
	switch err := r.requireFresh(watch); {
	case apierrors.IsForbidden(err):
		return r.fromOperator(key)
	case err != nil:
		return r.unreadState(resource, watch)
	case !found:
		return r.cluster.memory.removals.Absent(key)
	}
	state := record.State()
	lacksRule := r.cluster.rules.forbidden && basis == health.ByUserRule
	// A rule cannot override a deletion or an unobserved generation.
	holdsWithoutRule := state.Status == v1alpha1.Terminating || state.Reason == v1alpha1.ReasonGenerationNotObserved
	if lacksRule && !holdsWithoutRule {
		return r.fromOperator(key)
	}
	return r.requireMemberApplied(key, state)
}

// unreadState is the state of a member whose store cannot be trusted.
func (r *reader) unreadState(resource schema.GroupResource, watch informer.State) member.State {
	if err := cmp.Or(watch.Interruption, watch.Err); err != nil {
		r.recordErr(err)
		return member.WatchFailed(resource, err)
	}
	return member.Syncing(resource)
}

func (r *reader) Subgroup(name types.NamespacedName) member.State {
	key := kinds.GroupKey(name)
	switch stored, err := r.Stored(name); {
	case apierrors.IsForbidden(err):
		return r.fromOperator(key)
	case errors.Is(err, ErrNotRead):
		return member.Syncing(kinds.ResourceGroupResource().GroupResource())
	case err != nil:
		return member.WatchFailed(kinds.ResourceGroupResource().GroupResource(), err)
	case stored == nil:
		return member.Absent(key)
	default:
		r.group.Children[key], _ = r.Judge(stored) // The kinds are known by now.
		return r.group.Children[key].asMember()
	}
}

func (r *reader) SubgroupsOf(name types.NamespacedName) []types.NamespacedName {
	if stored, _ := r.Stored(name); stored != nil {
		return kinds.Subgroups(stored)
	}
	return nil
}

func (r *reader) prefetch(namespace string, feeds ...lookup.Feed) {
	for _, feed := range feeds {
		r.findRelated(feed, namespace, "")
	}
}

// fromOperator returns the state that the operator stored for a member that the user cannot judge.
func (r *reader) fromOperator(key identity.GKNN) member.State {
	entry, reported := r.storedEntry(key)
	// Ready covers the members whose entries are left out.
	ready := r.group.Stored != nil && rollup.VerdictOfGroup(r.group.ResourceGroup).Status == v1alpha1.Current
	switch {
	case !reported && !ready:
		r.group.Forbidden.Insert(key)
		return member.Placeholder(v1alpha1.Unknown, v1alpha1.ReasonForbidden, "you may not read it")
	case !reported:
		entry.Status = v1alpha1.Current
	}
	r.group.FromOperator.Insert(key)
	explanation := rollup.Explanation(entry)
	state := member.Placeholder(entry.Status, explanation.Reason, explanation.Message)
	isReadyWithoutMember := ready && !rollup.IsDone(entry)
	state.Ignored = rollup.IsIgnored(entry) || isReadyWithoutMember
	warning := v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionWarning)
	state.WarningReason, state.WarningMessage = warning.Reason, warning.Message
	return state
}

// secondOpinion gives a workload whose Pods the user may not read its stored status, unless the stored status is Current.
func (r *reader) secondOpinion(m *member.Member) {
	entry, _ := r.storedEntry(m.Key)
	stored := rollup.MemoryOf(&entry)
	isPresentFailure := stored.Status == v1alpha1.Failed && !stored.Since.Before(m.Applied())
	switch {
	case m.Status == v1alpha1.Terminating:
	case stored.Status == v1alpha1.InProgress || isPresentFailure:
		m.Verdict = member.Placeholder(stored.Status, stored.Reason, stored.Message).Verdict
		m.Inquiry.Findings = nil
		r.group.FromOperator.Insert(m.Key)
	case m.Status == v1alpha1.Current && (m.Workload() != nil || m.Owned().HasServers):
		r.group.PodsUnseen.Insert(m.Key)
	}
}

// storedEntry returns a member's stored entry, if the status is about the group's current spec.
func (r *reader) storedEntry(key identity.GKNN) (v1alpha1.ResourceStatus, bool) {
	if r.entries == nil && r.group.Status.ObservedGeneration == r.group.Generation {
		r.entries = map[identity.GKNN]v1alpha1.ResourceStatus{}
		for _, entry := range r.group.Status.Entries() {
			r.entries[r.Catalog().Resolve(entry.ObjectRef, r.group.Namespace).Key] = entry
		}
	}
	entry, reported := r.entries[key]
	return entry, reported
}
