// Package report turns groups into the trees that the plugin shows.
package report

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/live"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// Report is a group or a member as the plugin shows it, and its JSON. All its text is printable.
type Report struct {
	v1alpha1.ObjectRef
	Status  v1alpha1.Status `json:"status"`
	Reason  string          `json:"reason,omitempty"`
	Message string          `json:"message,omitempty"`
	Since   metav1.Time     `json:"since,omitzero"`
	// Next is the command to run next.
	Next string `json:"next,omitempty"`
	// Done is whether it is all that it should be.
	Done bool `json:"done"`
	// Count is set on a group that has a status.
	Count   *rollup.Count `json:"count,omitempty"`
	Members []Report      `json:"members,omitempty"`

	Ignored  bool           `json:"ignored,omitempty"`
	Warning  *Warning       `json:"warning,omitempty"`
	Rollout  *cause.Rollout `json:"rollout,omitempty"`
	Restarts *Restarts      `json:"restarts,omitempty"`
	Log      *Log           `json:"log,omitempty"`
	// Notes say how a group's verdict was come by, where that is not the usual way.
	Notes []string `json:"notes,omitempty"`

	// place is where its cause can be seen.
	place          cause.Place
	placeNamespace string
	nextWithoutLog string
}

// Warning is something wrong that does not affect readiness.
type Warning struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// recentRestart is how long a restart is worth a mention.
const recentRestart = time.Hour

// Restarts are those of a ready workload whose last was recent.
type Restarts struct {
	Count int         `json:"count"`
	Last  metav1.Time `json:"last"`
	Cause string      `json:"cause"`
}

// NeedsAttention reports whether it is not done, or has a warning.
func (r Report) NeedsAttention() bool { return !r.Done || r.Warning != nil }

func line(s string) string { return text.Line(s, health.MaxMessage) }

func warningIn(conditions []v1alpha1.Condition) *Warning {
	if c := v1alpha1.FindCondition(conditions, v1alpha1.ConditionWarning); c.IsTrue() {
		return &Warning{Reason: line(c.Reason), Message: line(c.Message)}
	}
	return nil
}

// Builder turns groups into reports.
type Builder struct {
	// Subgroup returns a group, or nil if it cannot be shown.
	Subgroup func(types.NamespacedName) *live.Group
	// All opens healthy subgroups too.
	All bool
	// Context is the --context that suggested commands must repeat.
	Context string
	Now     time.Time
}

// Build reports on a group and those below it.
func (b Builder) Build(group *live.Group) Report {
	return b.open(group, sets.New[types.NamespacedName]())
}

// open opens each group once only, which ends a cycle, and keeps a lattice of
// groups from becoming a huge tree.
func (b Builder) open(group *live.Group, opened sets.Set[types.NamespacedName]) Report {
	opened.Insert(types.NamespacedName{Namespace: group.Namespace, Name: group.Name})
	verdict, ready := rollup.VerdictOfGroup(group.ResourceGroup), rollup.Ready(&group.Status)
	out := Report{
		ObjectRef: v1alpha1.GroupRef{Namespace: group.Namespace, Name: group.Name}.ObjectRef(),
		Status:    verdict.Status, Reason: verdict.Reason, Message: verdict.Message, Since: ready.LastTransitionTime,
		Done: verdict.Status == v1alpha1.Current, Warning: warningIn(group.Status.Conditions),
	}
	switch {
	case verdict.Status == v1alpha1.Failed:
		out.Since = rollup.Stalled(&group.Status).LastTransitionTime
	case verdict.Reason == v1alpha1.ReasonNotReported:
		out.Status, out.Since, out.Next = v1alpha1.Unknown, metav1.Time{}, b.CheckOperator()
		out.Message = "the operator has not reported on this group"
		if len(group.Status.Conditions) > 0 {
			out.Message += " since it last changed"
		}
		return out
	case verdict.Reason == v1alpha1.ReasonStatusDisabled, verdict.Reason == v1alpha1.ReasonApplyUnfinished && ready.Reason != verdict.Reason:
		out.Since = metav1.Time{}
		return out
	}

	out.Count = &group.Count
	listed := sets.New[v1alpha1.ObjectRef]()
	for i, entry := range group.Status.Entries() {
		if listed.Has(entry.ObjectRef) {
			continue
		}
		listed.Insert(entry.ObjectRef)
		m := b.member(group, entry, opened)
		if group.Members != nil {
			b.addFindings(&m, &group.Members[i], group.Rollouts[group.Members[i].Key])
		}
		out.Members = append(out.Members, m)
	}
	slices.SortStableFunc(out.Members, Compare)
	return out
}

func (b Builder) member(group *live.Group, entry v1alpha1.ResourceStatus, opened sets.Set[types.NamespacedName]) Report {
	explanation := rollup.Explanation(entry)
	out := Report{
		ObjectRef: v1alpha1.ObjectRef{Group: line(entry.Group), Kind: line(entry.Kind), Namespace: line(entry.Namespace), Name: line(entry.Name)},
		Status:    v1alpha1.Status(text.Line(string(entry.Status), health.MaxReason)),
		Reason:    line(explanation.Reason), Message: line(explanation.Message), Since: explanation.LastTransitionTime,
		Done: rollup.Done(entry), Warning: warningIn(entry.Conditions),
	}
	// Earlier releases did not mark the entry.
	out.Ignored = rollup.Ignored(entry) || !out.Done && rollup.Ready(&group.Status).IsTrue()
	if out.NeedsAttention() {
		out.Next = b.inContext(nextCommand(out, group.ResourceGroup))
	}
	key := types.NamespacedName{Namespace: cmp.Or(entry.Namespace, group.Namespace), Name: entry.Name}
	if !kinds.IsGroup(entry.ObjectRef) || opened.Has(key) || !out.NeedsAttention() && !b.All {
		return out
	}
	if subgroup := b.Subgroup(key); subgroup != nil {
		if below := b.open(subgroup, opened); below.Count != nil {
			out.Count, out.Members, out.Next = below.Count, below.Members, ""
		}
	}
	return out
}

// addFindings adds what only a live look can tell.
func (b Builder) addFindings(r *Report, m *member.Member, rollout *cause.Rollout) {
	r.Rollout, r.placeNamespace = rollout, m.Key.Namespace
	if !r.Done {
		r.place = m.Cause().Place
	} else if m.Warning != nil {
		r.place = m.Warning.Place
	}
	if r.place.Name != "" {
		r.Next = b.inContext(showCommand(r.place, m.Key.Namespace))
		r.nextWithoutLog = b.inContext(showCommand(cause.Place{Kind: r.place.Kind, Name: r.place.Name}, m.Key.Namespace))
	}
	if r.Done && m.Finding != nil {
		if pods := m.Finding.Pods; pods.Restarts > 0 && b.Now.Sub(pods.Restarted) < recentRestart {
			r.Restarts = &Restarts{Count: pods.Restarts, Last: metav1.NewTime(pods.Restarted), Cause: line(pods.LastExit)}
		}
	}
}

// Compare orders reports worst first, and of two in one state a cause before a symptom.
func Compare(a, b Report) int {
	return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), cmp.Compare(rollup.Weight(b.Reason), rollup.Weight(a.Reason)))
}

func (r Report) urgency() int {
	order := []v1alpha1.Status{v1alpha1.Failed, v1alpha1.NotFound, v1alpha1.InProgress, v1alpha1.Terminating, v1alpha1.Unknown}
	switch {
	case !r.Done && !r.Ignored:
		return slices.Index(order, r.Status)
	case r.NeedsAttention():
		return len(order)
	default:
		return len(order) + 1
	}
}

// Name is how a group in groupNamespace calls a member.
func Name(ref v1alpha1.ObjectRef, groupNamespace string) string {
	return rollup.Name(resourcemap.GKNN{GroupKind: schema.GroupKind{Kind: ref.Kind}, Namespace: ref.Namespace, Name: ref.Name}, groupNamespace)
}
