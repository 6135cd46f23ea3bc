package live

import (
	"cmp"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/clues"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// reader is the observe.Reader of one group.
type reader struct {
	*Snapshot
	// group has its stored status until the walk has ended.
	group *Group
	// entries indexes that, once it is needed.
	entries map[resourcemap.GKNN]v1alpha1.ResourceStatus
}

func (r *reader) Catalog() *kinds.Catalog { return r.cluster.catalog.Load() }

func (r *reader) Member(kind kinds.Kind, key resourcemap.GKNN) member.State {
	if len(content.IsPathSegmentName(key.Namespace)) > 0 {
		return member.Absent(key) // No request could name it.
	}
	if below := r.nested(kind, key); below != nil {
		r.group.Below[key] = below
		return below.asMember()
	}
	r.cluster.memberEvents.Map.Add(types.NamespacedName{}, key)
	basis, resource := rollup.BasisOf(&r.group.Status, kind.GroupKind), kind.Resource.GroupResource()
	record, found, watch := r.cluster.memberTable(memberScope{kind, key.Namespace, basis == health.ByKstatus}).get(key.Name)
	if apierrors.IsNotFound(watch.Err) || apierrors.IsServiceUnavailable(watch.Err) && apigroup.MayBeCustom(kind.Group) {
		// The kind's API is gone or down. That is news about the member, and not about our connection.
		r.rediscover()
		return member.Unwatched(resource, watch.Err)
	}
	switch err := r.check(watch); {
	case apierrors.IsForbidden(err):
		return r.rely(key)
	case err != nil:
		return r.unsynced(resource, watch)
	case !found:
		return r.cluster.removals.Absent(key)
	}
	// No rule overrides a deletion, or a spec that has not been seen.
	state := record.State()
	if r.cluster.rulesHidden && basis == health.ByUserRule && state.Status != v1alpha1.Terminating && state.Reason != v1alpha1.ReasonGenerationNotObserved {
		return r.rely(key)
	}
	return state
}

func (r *reader) unsynced(resource schema.GroupResource, watch informer.State) member.State {
	if err := cmp.Or(watch.Interruption, watch.Err); err != nil {
		r.trouble(err)
		return member.Unwatched(resource, err)
	}
	return member.Listing(resource)
}

func (r *reader) Subgroup(name types.NamespacedName) member.State {
	key := kinds.GroupKey(name)
	switch stored, err := r.Stored(name); {
	case apierrors.IsForbidden(err):
		return r.rely(key)
	case errors.Is(err, ErrNotRead):
		return member.Listing(kinds.ResourceGroupResource().GroupResource())
	case err != nil:
		return member.Unwatched(kinds.ResourceGroupResource().GroupResource(), err)
	case stored == nil:
		return member.Absent(key)
	default:
		r.group.Below[key], _ = r.Judge(stored) // The kinds are known by now.
		return r.group.Below[key].asMember()
	}
}

// nested judges a source that another lists by its own inventory. It returns nil
// for one that must be judged as a plain object: it leads back, or has no inventory to go by.
func (r *reader) nested(kind kinds.Kind, key resourcemap.GKNN) *Group {
	if r.group.Stored != nil || r.group.Inventory.Source.Kind == "" || !inventory.IsSource(kind.GroupKind) {
		return nil
	}
	if known := r.judged[key]; known != nil {
		if known.Members == nil {
			return nil
		}
		return known
	}
	inv, _ := r.Source(kind, key.Namespace, key.Name) // Reading it as an object meets the same error.
	if inv == nil || inv.State.Reason == v1alpha1.ReasonOtherCluster {
		return nil
	}
	group, _ := r.JudgeInventory(inv.Source, inv) // The kinds are known by now.
	return group
}

func (r *reader) Links(name types.NamespacedName) []types.NamespacedName {
	if stored, _ := r.Stored(name); stored != nil {
		return kinds.Subgroups(stored)
	}
	return nil
}

func (r *reader) Find(kind schema.GroupKind, namespace string, key cause.Key) ([]*cause.Clue, cause.Sight) {
	r.cluster.clueEvents.Map.Add(types.NamespacedName{}, clues.Interest(kind, namespace, key))
	found, sight := r.cluster.clues.Find(kind, namespace, key)
	if sight == cause.Pending && r.check(r.cluster.clues.State(kind, namespace)) == nil {
		r.incomplete = true // It has synced between the two calls.
	}
	return found, sight
}

func (r *reader) prefetch(namespace string, kinds ...string) {
	for _, name := range kinds {
		kind := schema.ParseGroupKind(name)
		r.cluster.clueEvents.Map.Add(types.NamespacedName{}, clues.Interest(kind, namespace, ""))
		r.cluster.clues.State(kind, namespace)
	}
}

// rely takes the operator's word for a member that the user cannot judge.
func (r *reader) rely(key resourcemap.GKNN) member.State {
	entry, reported := r.entry(key)
	// Ready covers the members whose entries are left out.
	ready := r.group.Stored != nil && rollup.VerdictOfGroup(r.group.ResourceGroup).Status == v1alpha1.Current
	switch {
	case !reported && !ready:
		r.group.Unread.Insert(key)
		return member.Unseen(v1alpha1.Unknown, v1alpha1.ReasonForbidden, "you may not read it")
	case !reported:
		entry.Status = v1alpha1.Current
	}
	r.group.Relied.Insert(key)
	explanation, warning := rollup.Explanation(entry), v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionWarning)
	state := member.Unseen(entry.Status, explanation.Reason, explanation.Message)
	state.Ignored, state.WarningReason, state.WarningMessage = rollup.Ignored(entry) || ready && !rollup.Done(entry), warning.Reason, warning.Message
	return state
}

// relyForPods takes the operator's word against a workload whose Pods the user may not read.
func (r *reader) relyForPods(m *member.Member) {
	entry, reported := r.entry(m.Key)
	explanation := rollup.Explanation(entry)
	// A failure from before the last apply is no failure of that apply.
	if reported && (entry.Status == v1alpha1.InProgress || entry.Status == v1alpha1.Failed && !explanation.LastTransitionTime.Time.Before(m.Subject().Applied)) {
		m.Status, m.Reason, m.Message = entry.Status, explanation.Reason, explanation.Message
		r.group.Relied.Insert(m.Key)
	}
}

// entry returns what the operator has said of a member, under the group's present spec.
func (r *reader) entry(key resourcemap.GKNN) (v1alpha1.ResourceStatus, bool) {
	if r.entries == nil && r.group.Status.ObservedGeneration == r.group.Generation {
		r.entries = map[resourcemap.GKNN]v1alpha1.ResourceStatus{}
		for _, entry := range r.group.Status.Entries() {
			r.entries[r.Catalog().Resolve(entry.ObjectRef, r.group.Namespace).Key] = entry
		}
	}
	entry, reported := r.entries[key]
	return entry, reported
}
