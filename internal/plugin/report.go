package plugin

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

const checkOperator = "kubectl get pods -A -l app.kubernetes.io/name=resourcegroup-operator"

// report is a group or a member as the plugin shows it, and status's JSON. All
// its text is printable.
type report struct {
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
	Count   *count   `json:"count,omitempty"`
	Members []report `json:"members,omitempty"`
}

type count struct {
	Ready int `json:"ready"`
	Total int `json:"total"`
}

// reporter turns groups into reports.
type reporter struct {
	// subgroup returns a group, or nil if it cannot be shown.
	subgroup func(types.NamespacedName) *v1alpha1.ResourceGroup
	// all opens healthy subgroups too.
	all bool
	// context is the --context that suggested commands must repeat.
	context string
}

func (r reporter) report(group *v1alpha1.ResourceGroup) report {
	return r.open(group, sets.New[types.NamespacedName]())
}

// open reports on a group and those below it. Each is opened once only, which
// ends a cycle, and keeps a lattice of groups from becoming a huge tree.
func (r reporter) open(group *v1alpha1.ResourceGroup, opened sets.Set[types.NamespacedName]) report {
	opened.Insert(types.NamespacedName{Namespace: group.Namespace, Name: group.Name})
	verdict, ready := rollup.VerdictOfGroup(group), v1alpha1.FindCondition(group.Status.Conditions, v1alpha1.ConditionReady)
	out := report{
		ObjectRef: v1alpha1.GroupRef{Namespace: group.Namespace, Name: group.Name}.ObjectRef(),
		Status:    verdict.Status, Reason: verdict.Reason, Message: verdict.Message, Since: ready.LastTransitionTime,
		Done: verdict.Status == v1alpha1.Current,
	}
	switch {
	case verdict.Status == v1alpha1.Failed:
		out.Since = v1alpha1.FindCondition(group.Status.Conditions, v1alpha1.ConditionStalled).LastTransitionTime
	case verdict.Reason == v1alpha1.ReasonNotReported:
		out.Status, out.Since, out.Next = v1alpha1.Unknown, metav1.Time{}, r.inContext(checkOperator)
		out.Message = "the operator has not reported on this group"
		if len(group.Status.Conditions) > 0 {
			out.Message += " since it last changed"
		}
		return out
	case verdict.Reason == v1alpha1.ReasonStatusDisabled, verdict.Reason == v1alpha1.ReasonApplyUnfinished && ready.Reason != verdict.Reason:
		out.Since = metav1.Time{}
		return out
	}

	out.Count = &count{}
	listed := sets.New[v1alpha1.ObjectRef]()
	for _, entry := range group.Status.Entries() {
		if listed.Has(entry.ObjectRef) {
			continue
		}
		listed.Insert(entry.ObjectRef)
		m := r.member(group, entry, opened)
		out.Members = append(out.Members, m)
		out.Count.Total++
		if m.Done {
			out.Count.Ready++
		}
	}
	// The operator's own count knows of members that are ignored or left out.
	_, _ = fmt.Sscanf(ready.Message, "%d/%d ready", &out.Count.Ready, &out.Count.Total)
	slices.SortStableFunc(out.Members, func(a, b report) int { return cmp.Compare(a.urgency(), b.urgency()) })
	return out
}

func (r reporter) member(group *v1alpha1.ResourceGroup, entry v1alpha1.ResourceStatus, opened sets.Set[types.NamespacedName]) report {
	explanation := rollup.Explanation(entry)
	line := func(s string) string { return text.Line(s, health.MaxMessage) }
	out := report{
		ObjectRef: v1alpha1.ObjectRef{Group: line(entry.Group), Kind: line(entry.Kind), Namespace: line(entry.Namespace), Name: line(entry.Name)},
		Status:    v1alpha1.Status(text.Line(string(entry.Status), health.MaxReason)),
		Reason:    line(explanation.Reason), Message: line(explanation.Message), Since: explanation.LastTransitionTime,
		Done: rollup.Done(entry),
	}
	if !out.Done {
		out.Next = r.inContext(nextCommand(out, group))
	}
	key := types.NamespacedName{Namespace: cmp.Or(entry.Namespace, group.Namespace), Name: entry.Name}
	if !kinds.IsGroup(entry.ObjectRef) || opened.Has(key) || out.Done && !r.all {
		return out
	}
	if subgroup := r.subgroup(key); subgroup != nil {
		if below := r.open(subgroup, opened); below.Count != nil {
			out.Count, out.Members, out.Next = below.Count, below.Members, ""
		}
	}
	return out
}

func (r report) urgency() int {
	if r.Done {
		return math.MaxInt
	}
	return slices.Index([]v1alpha1.Status{v1alpha1.Failed, v1alpha1.NotFound, v1alpha1.InProgress, v1alpha1.Terminating, v1alpha1.Unknown}, r.Status)
}

func (r reporter) inContext(command string) string {
	if r.context == "" {
		return command
	}
	return strings.Replace(command, "kubectl", "kubectl --context "+quote(r.context), 1)
}

// nextCommand is what someone would run to learn more about a member.
func nextCommand(m report, group *v1alpha1.ResourceGroup) string {
	kubectl := "kubectl -n " + quote(cmp.Or(m.Namespace, group.Namespace))
	resource := strings.ToLower(m.Kind)
	if apiGroup := text.APIGroup(m.Group); kinds.MayBeCustom(apiGroup) {
		resource += "." + apiGroup
	}
	object := quote(strings.TrimLeft(resource, "-") + "/" + m.Name)
	switch m.Reason {
	case v1alpha1.ReasonKindNotFound:
		return "kubectl api-resources"
	case v1alpha1.ReasonInvalidReference, v1alpha1.ReasonNotWatchable, v1alpha1.ReasonSubgroupCycle,
		v1alpha1.ReasonCrossNamespaceRef, v1alpha1.ReasonNamespaceNotWatched:
		return "kubectl -n " + quote(group.Namespace) + " edit " + quote("resourcegroup/"+group.Name)
	case v1alpha1.ReasonAPIUnavailable:
		return "kubectl get apiservices"
	case v1alpha1.ReasonForbidden, v1alpha1.ReasonWatchFailed, v1alpha1.ReasonSyncing:
		return "kubectl -n resourcegroup-system logs deployment/resourcegroup-operator"
	case v1alpha1.ReasonRuleError:
		return "kubectl get healthrules"
	case v1alpha1.ReasonNotFound:
		return kubectl + " get " + quote(strings.TrimLeft(resource, "-"))
	case v1alpha1.ReasonCrashLoopBackOff:
		return kubectl + " logs " + object + " --all-containers"
	case v1alpha1.ReasonContainerFailed, v1alpha1.ReasonJobRunning, batchv1.JobReasonBackoffLimitExceeded:
		return kubectl + " logs " + object
	default:
		return kubectl + " describe " + object
	}
}

var shellSafe = regexp.MustCompile(`^[A-Za-z0-9_./:@-]+$`)

// quote makes a word of a POSIX shell.
func quote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
