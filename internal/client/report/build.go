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
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// recentRestart is how long a restart is worth a mention.
const recentRestart = time.Hour

// Builder turns groups into reports.
type Builder struct {
	// Stored, if set, returns a subgroup that has not been judged live, or nil if it cannot be shown.
	Stored func(types.NamespacedName) *v1alpha1.ResourceGroup
	// All expands healthy subgroups too.
	All bool
	// Opened, if set, holds the groups that are shown elsewhere. Each group that is expanded is added to it.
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

// open expands each group only once. That stops at a cycle, and keeps shared subgroups from making the tree huge.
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
	if group.Inventory != nil {
		out.source = group.Inventory.Source
	}
	if verdict.Reason == v1alpha1.ReasonStatusDisabled || verdict.Reason == v1alpha1.ReasonNotReported ||
		verdict.Reason == v1alpha1.ReasonApplyUnfinished && ready.Reason != verdict.Reason {
		return out
	}
	// Transition times are meaningful only if an operator has stored them.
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
		var child *live.Group
		if group.Members != nil {
			judged := &group.Members[i]
			child = group.Children[judged.Key]
			// The objects' own times are the same however the member is reached.
			if since := sinceOf(judged); !m.Done && !since.IsZero() || !remembered {
				m.Since = metav1.NewTime(since)
			}
			b.addFindings(&m, judged, group)
		}
		if m.NeedsAttention() || b.All {
			b.openChild(&m, cmp.Or(child, b.storedChild(group, entry)), opened)
		}
		out.Members = append(out.Members, m)
	}
	slices.SortStableFunc(out.Members, Compare)
	return out
}

// sinceOf is when a member's problem began, or zero.
func sinceOf(m *member.Member) time.Time {
	since := cmp.Or(m.Cause().Since, m.Since)
	if m.Status == v1alpha1.Terminating && !m.Since.IsZero() {
		return m.Since
	}
	if _, running := m.Running(); running != nil {
		since = cmp.Or(since, running.Started())
	}
	_, unreadySince := m.Pods().Unready()
	since = cmp.Or(since, unreadySince)
	if m.Status == v1alpha1.Current {
		return time.Time{}
	} else if since.IsZero() && m.Exists && m.Changed.Unix() > 0 && !m.IsSource && m.Key.GroupKind != kinds.ResourceGroupKind() {
		return m.Changed
	}
	return since
}

func (b *Builder) ofEntry(group *live.Group, entry v1alpha1.ResourceStatus) Report {
	explanation := rollup.Explanation(entry)
	out := Report{
		ObjectRef: printable(entry.ObjectRef), Status: v1alpha1.Status(text.Line(string(entry.Status), health.MaxReason)),
		Reason: line(explanation.Reason), Message: line(explanation.Message), Since: explanation.LastTransitionTime,
		Done: rollup.IsDone(entry), Warning: warningIn(entry.Conditions),
	}
	// An older operator does not set the Ignored condition.
	out.Ignored = rollup.IsIgnored(entry) || !out.Done && rollup.Ready(&group.Status).IsTrue()
	if out.NeedsAttention() {
		out.Next = b.next(out, group)
	}
	return out
}

func (b *Builder) storedChild(group *live.Group, entry v1alpha1.ResourceStatus) *live.Group {
	// A group on a cycle, or one that the user may not read, has not been judged either.
	if b.Stored == nil || group.Members != nil || !kinds.IsGroup(entry.ObjectRef) {
		return nil
	}
	if stored := b.Stored(types.NamespacedName{Namespace: cmp.Or(entry.Namespace, group.Namespace), Name: entry.Name}); stored != nil {
		return live.AsStored(stored)
	}
	return nil
}

func (b *Builder) openChild(m *Report, group *live.Group, opened sets.Set[v1alpha1.ObjectRef]) {
	if group == nil {
		return
	}
	if opened.Has(group.Ref) {
		m.Next = "" // Its own tree shows the next command.
	} else if child := b.open(group, opened); child.Count != nil {
		m.Count, m.Members, m.Revision, m.source, m.Next = child.Count, child.Members, child.Revision, child.source, ""
	}
}

// addFindings adds what is known only when the group is judged live.
func (b *Builder) addFindings(r *Report, m *member.Member, group *live.Group) {
	r.Rollout, r.locationNamespace, r.template = group.Rollouts[m.Key], m.PodNamespace(), m.Template()
	if group.Inventory != nil {
		_, r.isHook = group.Inventory.Hooks[m.Key.Ref()]
	}
	r.isCustom = m.Custom != nil
	if !r.Done {
		r.cause, r.run = m.Cause(), latestRun(m)
		r.location, r.Blames, r.Details = r.cause.Location, printable(r.cause.Blames.Ref()), lines(r.cause.Details)
		if worthComparing(m, r.Rollout, sinceOf(m)) {
			r.compared = m.Subject()
		}
		pod, running := m.Running()
		if running != nil && (r.Reason == v1alpha1.ReasonJobRunning || r.Reason == v1alpha1.ReasonHookRunning) {
			// Only its log can say what it is doing.
			r.location = finding.Location{Kind: "pod", Name: pod.Name, Container: running.Name, OnlyInLog: true}
		}
	} else if m.Warning != nil {
		r.location = m.Warning.Location
	}
	if r.location.ClusterScoped {
		r.Next = b.show(r.location, "")
	} else if r.location.Name != "" {
		r.Next = b.show(r.location, m.PodNamespace())
		r.nextWithoutLog = b.show(finding.Location{Kind: r.location.Kind, Name: r.location.Name}, m.PodNamespace())
	}
	isJob := m.Key.GroupKind == schema.GroupKind{Group: "batch", Kind: "Job"}
	switch {
	case isJob && r.Status == v1alpha1.Failed && (!m.Exists || health.Expired(m.Expires, b.Now)):
		// Its TTL has removed it and its Pods, or is about to.
		r.Next = b.kubectl(m.Key.Namespace, "get", "events", "--field-selector", "involvedObject.name="+r.Name)
		r.nextWithoutLog = r.Next
	case !m.Exists && !m.IsSource && (isJob && r.Done || r.Reason == v1alpha1.ReasonNotApplied):
		r.Next = "" // There is nothing to look at.
	case isJob && r.Reason == v1alpha1.ReasonNotFound && m.Removed == nil && group.Stored != nil:
		r.Message += "; if a TTL removed it before it was seen to finish, its outcome is unknown"
	case r.Done:
		r.Restarts = b.recentRestarts(m.Pods())
	}
}

// recentRestarts returns nil if there are none.
func (b *Builder) recentRestarts(pods workload.Pods) (recent *Restarts) {
	latest, count := b.Now.Add(-recentRestart), pods.Restarts()
	for _, c := range pods.Containers() {
		last := c.LastFailure()
		if last == nil || count == 0 || !last.FinishedAt.After(latest) {
			continue
		}
		how := fmt.Sprintf("exit code %d in %s", last.ExitCode, c)
		if last.Reason == "OOMKilled" {
			how = c.String() + " was OOMKilled"
		}
		recent, latest = &Restarts{Count: count, Last: last.FinishedAt, Cause: line(how)}, last.FinishedAt.Time
	}
	return recent
}
