package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// recentRestart is how long a restart is worth a mention.
const recentRestart = time.Hour

// Builder turns groups into reports.
type Builder struct {
	// Stored returns a subgroup that has not been judged live, or nil if it cannot be shown.
	Stored func(types.NamespacedName) *v1alpha1.ResourceGroup
	// All opens healthy subgroups too.
	All bool
	// Opened, if set, has the groups that are shown elsewhere, and gains each one that is opened.
	Opened sets.Set[v1alpha1.ObjectRef]
	// Context is the --context that suggested commands must repeat.
	Context string
	Now     time.Time
}

// Build reports on a group and those below it.
func (b *Builder) Build(group *live.Group, title string) Report {
	opened := b.Opened
	if opened == nil {
		opened = sets.New[v1alpha1.ObjectRef]()
	}
	out := b.open(group, opened)
	out.Target, out.Notes = title, b.provenance(group, out.Status)
	return out
}

// open opens each group once only, which ends a cycle, and keeps a lattice of
// groups from becoming a huge tree.
func (b *Builder) open(group *live.Group, opened sets.Set[v1alpha1.ObjectRef]) Report {
	opened.Insert(group.Ref)
	verdict, ready := rollup.VerdictOfGroup(group.ResourceGroup), rollup.Ready(&group.Status)
	out := Report{
		ObjectRef: printable(group.Ref), Status: verdict.Status, Reason: verdict.Reason, Message: verdict.Message,
		Done: verdict.Status == v1alpha1.Current, Warning: warningIn(group.Status.Conditions),
	}
	if _, generated := autogroup.SourceOf(group.ResourceGroup); generated && group.Spec.Descriptor != nil {
		out.Revision = line(group.Spec.Descriptor.Revision)
	} else if group.Inventory != nil {
		out.Revision = group.Inventory.Revision
	}
	if verdict.Reason == v1alpha1.ReasonStatusDisabled || verdict.Reason == v1alpha1.ReasonNotReported ||
		verdict.Reason == v1alpha1.ReasonApplyUnfinished && ready.Reason != verdict.Reason {
		return out
	}
	// Only an operator has been there to see when things changed.
	remembered := group.Stored != nil && len(group.Stored.Status.Conditions) > 0
	out.Count = &group.Count
	if remembered && verdict.Status == v1alpha1.Failed {
		out.Since = rollup.Stalled(&group.Status).LastTransitionTime
	} else if remembered {
		out.Since = ready.LastTransitionTime
	}

	listed := sets.New[v1alpha1.ObjectRef]()
	for i, entry := range group.Status.Entries() {
		if listed.Has(entry.ObjectRef) {
			continue
		}
		listed.Insert(entry.ObjectRef)
		m := b.ofEntry(group, entry)
		var below *live.Group
		if group.Members != nil {
			judged := &group.Members[i]
			below = group.Below[judged.Key]
			if !remembered {
				m.Since = metav1.NewTime(judged.Cause().Since)
			}
			b.addFindings(&m, judged, group)
		}
		if m.NeedsAttention() || b.All {
			b.openBelow(&m, cmp.Or(below, b.storedBelow(group, entry)), opened)
		}
		out.Members = append(out.Members, m)
	}
	slices.SortStableFunc(out.Members, Compare)
	return out
}

func (b *Builder) ofEntry(group *live.Group, entry v1alpha1.ResourceStatus) Report {
	explanation := rollup.Explanation(entry)
	out := Report{
		ObjectRef: printable(entry.ObjectRef), Status: v1alpha1.Status(text.Line(string(entry.Status), health.MaxReason)),
		Reason: line(explanation.Reason), Message: line(explanation.Message), Since: explanation.LastTransitionTime,
		Done: rollup.Done(entry), Warning: warningIn(entry.Conditions),
	}
	// Earlier releases did not mark the entry.
	out.Ignored = rollup.Ignored(entry) || !out.Done && rollup.Ready(&group.Status).IsTrue()
	if out.NeedsAttention() {
		out.Next = b.next(out, group)
	}
	return out
}

func (b *Builder) storedBelow(group *live.Group, entry v1alpha1.ResourceStatus) *live.Group {
	// A group on a cycle, or one that the user may not read, has not been judged either.
	if group.Members != nil || !kinds.IsGroup(entry.ObjectRef) {
		return nil
	}
	if stored := b.Stored(types.NamespacedName{Namespace: cmp.Or(entry.Namespace, group.Namespace), Name: entry.Name}); stored != nil {
		return live.AsStored(stored)
	}
	return nil
}

func (b *Builder) openBelow(m *Report, group *live.Group, opened sets.Set[v1alpha1.ObjectRef]) {
	if group == nil {
		return
	}
	if opened.Has(group.Ref) {
		m.Next = "" // Its own tree has that.
	} else if below := b.open(group, opened); below.Count != nil {
		m.Count, m.Members, m.Revision, m.Next = below.Count, below.Members, below.Revision, ""
	}
}

// addFindings adds what only a live look can tell.
func (b *Builder) addFindings(r *Report, m *member.Member, group *live.Group) {
	r.Rollout, r.placeNamespace = group.Rollouts[m.Key], m.Key.Namespace
	if !r.Done {
		r.place = m.Cause().Place
	} else if m.Warning != nil {
		r.place = m.Warning.Place
	}
	if r.place.Name != "" {
		r.Next = b.show(r.place, m.Key.Namespace)
		r.nextWithoutLog = b.show(cause.Place{Kind: r.place.Kind, Name: r.place.Name}, m.Key.Namespace)
	}
	isJob := m.Key.GroupKind == schema.GroupKind{Group: "batch", Kind: "Job"}
	switch {
	case isJob && r.Status == v1alpha1.Failed && (!m.Exists || health.Expired(m.Expires, b.Now)):
		// Its TTL has taken it and its Pods, or is about to.
		r.Next = b.kubectl(m.Key.Namespace, "get", "events", "--field-selector", "involvedObject.name="+r.Name)
		r.nextWithoutLog = r.Next
	case isJob && r.Reason == v1alpha1.ReasonNotFound && m.Removed == nil && group.Stored != nil:
		r.Message += "; if a TTL removed it before anyone looked, there is no telling how it ended"
	case r.Done && m.Finding != nil && m.Finding.Pods.Restarts > 0 && b.Now.Sub(m.Finding.Pods.Restarted) < recentRestart:
		pods := m.Finding.Pods
		r.Restarts = &Restarts{Count: pods.Restarts, Last: metav1.NewTime(pods.Restarted), Cause: line(pods.LastExit)}
	}
}

// BuildDeletion reports on the members of a group that should be gone, and are not.
func (b *Builder) BuildDeletion(group *live.Group, ref v1alpha1.ObjectRef, title string) Report {
	out := Report{ObjectRef: printable(ref), Target: title, Status: v1alpha1.NotFound, Done: true}
	for i, entry := range group.Status.Entries() {
		if m := group.Members[i]; m.Status != v1alpha1.NotFound {
			left := b.ofEntry(group, entry)
			left.Done, left.Ignored, left.Warning, left.Since = false, false, nil, (metav1.Time{})
			if m.Exists && m.Status != v1alpha1.Terminating {
				left.Reason, left.Message, left.Next = "", "still exists, and is not being deleted", ""
			}
			out.Status, out.Done, out.Members = v1alpha1.Terminating, false, append(out.Members, left)
		}
	}
	out.Message = fmt.Sprintf("%d/%d gone", len(group.Members)-len(out.Members), len(group.Members))
	return out
}
