// Package report turns groups into the trees that the plugin shows. All their text is printable.
package report

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Report is a target or a member. `status` and `wait` print an array with one for each target, and `status -w` a new array on each
// change. `--rg-json` adds a second if the rollback has failed. A release has the group `helm.sh` and the kind `Release`, and files
// have the kind `Manifests`.
type Report struct {
	v1alpha1.ObjectRef
	Status v1alpha1.Status `json:"status"`
	// Reason, Message and Since say why it is not done, and since when. Next is the command that shows more.
	Reason  string      `json:"reason,omitempty"`
	Message string      `json:"message,omitempty"`
	Since   metav1.Time `json:"since,omitzero"`
	Next    string      `json:"next,omitempty"`
	// Done is whether it is ready or, if it should be deleted, gone. With `--strict`, a target with a warning is not.
	Done bool `json:"done"`
	// Count and Members are set on a target or a subgroup. A healthy subgroup's members are listed only with `--all`.
	Count   *rollup.Count `json:"count,omitempty"`
	Members []Report      `json:"members,omitempty"`

	// Target is a target's name on a command line, and Context its cluster if there are several.
	Target   string            `json:"target,omitempty"`
	Context  string            `json:"context,omitempty"`
	Revision string            `json:"revision,omitempty"`
	Ignored  bool              `json:"ignored,omitempty"`
	Warning  *Warning          `json:"warning,omitempty"`
	Rollout  *workload.Rollout `json:"rollout,omitempty"`
	Restarts *Restarts         `json:"restarts,omitempty"`
	Log      *Log              `json:"log,omitempty"`
	// Blames is the object at fault, which may hold up other members too. Details say more of the cause.
	Blames  v1alpha1.ObjectRef `json:"blames,omitzero"`
	Details []string           `json:"details,omitempty"`
	// Changed is how a workload's Pod template, and Objects how a release, differs from its last good revision.
	Changed []string           `json:"changed,omitempty"`
	Objects *inventory.Changes `json:"objects,omitempty"`
	// Predates is whether a member was already broken before its release's revision, which did not touch it.
	Predates bool `json:"predatesRevision,omitempty"`
	// Notes say how a target's verdict was reached, if that was not the usual way.
	Notes []string `json:"notes,omitempty"`

	// Result and ExitCode, on each target, are those of a whole `wait` or `helm-rg`. The result is `Passed`, `Failed`, `TimedOut`,
	// `Unknown`, `UndoFailed` or `Interrupted`. Time is when `status -w` saw this state.
	Result   string      `json:"result,omitempty"`
	ExitCode *int        `json:"exitCode,omitempty"`
	Time     metav1.Time `json:"time,omitzero"`
	// Undone is whether `helm-rg` has rolled the release back, or uninstalled it, since.
	Undone bool `json:"undone,omitempty"`
	// Unusable is set on a target that does not exist or cannot be read.
	Unusable bool `json:"-"`

	cause            finding.Finding
	isHook, isCustom bool
	template         *wiring.Template
	// compared is a workload, and source a source, to compare with its last good revision.
	compared workload.Workload
	source   v1alpha1.ObjectRef
	// location is where its cause can be seen.
	location          finding.Location
	locationNamespace string
	nextWithoutLog    string
	run               containerRun
}

// Warning is something wrong that does not affect readiness.
type Warning struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Restarts describes the container restarts of a ready workload that has restarted recently.
type Restarts struct {
	Count int         `json:"count"`
	Last  metav1.Time `json:"last"`
	Cause string      `json:"cause"`
}

// NeedsAttention reports whether it is not done, or has a warning.
func (r Report) NeedsAttention() bool { return !r.Done || r.Warning != nil }

// Title is its name at the top of a tree.
func (r Report) Title() string { return text.Join(": ", r.Context, cmp.Or(r.Target, r.Name)) }

// ReleaseTitle names a Helm release as a command line does.
func ReleaseTitle(release v1alpha1.ObjectRef) string {
	return "helm/" + text.Line(release.Name, health.MaxReason)
}

// Unread returns the report to show when nothing could be read.
func Unread(err error) Report { return Report{Status: v1alpha1.Unknown, Message: line(err.Error())} }

// Unusable returns the report of a target that cannot be judged.
func Unusable(ref v1alpha1.ObjectRef, title string, status v1alpha1.Status, message string) Report {
	return Report{ObjectRef: printable(ref), Target: title, Status: status, Message: text.Line(message, 4*health.MaxMessage), Unusable: true}
}

// CauseKey is equal for members that have the same cause.
type CauseKey struct {
	blames                     v1alpha1.ObjectRef
	namespace, reason, message string
}

// CauseKey returns false for a member whose cause is its own, however like another's it reads.
func (r Report) CauseKey() (_ CauseKey, mayBeShared bool) {
	switch {
	case r.Done || r.Ignored || r.Predates || r.Count != nil || r.Warning != nil:
		return CauseKey{}, false
	case r.Blames.Name != "":
		return CauseKey{blames: r.Blames}, true
	default:
		isAboutAll := slices.Contains([]string{v1alpha1.ReasonKindNotFound, v1alpha1.ReasonAPIUnavailable, v1alpha1.ReasonNotApplied}, r.Reason)
		return CauseKey{namespace: r.Namespace, reason: r.Reason, message: r.Message}, isAboutAll || check.Of(r.Reason).IsShared
	}
}

// Fingerprint differs between reports that say different things. Times are left out, since without an operator to store
// them they change in every snapshot.
func Fingerprint(reports []Report) string {
	var all strings.Builder
	for r := range everyReport(reports) {
		fmt.Fprintln(&all, r.ObjectRef, r.Status, r.Reason, r.Message, r.Count, r.Warning, r.Rollout, r.Restarts, r.Revision, r.Notes)
	}
	return all.String()
}

func printable(ref v1alpha1.ObjectRef) v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: line(ref.Group), Kind: line(ref.Kind), Namespace: line(ref.Namespace), Name: line(ref.Name)}
}

func line(s string) string { return text.Line(s, health.MaxMessage) }

func warningIn(conditions []v1alpha1.Condition) *Warning {
	if c := v1alpha1.FindCondition(conditions, v1alpha1.ConditionWarning); c.IsTrue() {
		return &Warning{Reason: line(c.Reason), Message: line(c.Message)}
	}
	return nil
}

// Compare orders reports worst first, and, within one status, a cause before a symptom.
func Compare(a, b Report) int {
	return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), cmp.Compare(check.RankOf(b.Reason), check.RankOf(a.Reason)))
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

// Name is how the messages of a group in groupNamespace refer to a member.
func Name(ref v1alpha1.ObjectRef, groupNamespace string) string {
	return rollup.Name(identity.Of(ref), groupNamespace)
}

// everyReport yields each report, and then those below it.
func everyReport(reports []Report) iter.Seq[*Report] {
	return func(yield func(*Report) bool) { walk(reports, yield) }
}

func walk(reports []Report, yield func(*Report) bool) bool {
	for i := range reports {
		if !yield(&reports[i]) || !walk(reports[i].Members, yield) {
			return false
		}
	}
	return true
}
