// Package report turns groups into the trees that the plugin shows.
package report

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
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

	// Target is set at the top: it is how a command line would name it.
	Target   string         `json:"target,omitempty"`
	Revision string         `json:"revision,omitempty"`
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

// Restarts are those of a ready workload whose last was recent.
type Restarts struct {
	Count int         `json:"count"`
	Last  metav1.Time `json:"last"`
	Cause string      `json:"cause"`
}

// NeedsAttention reports whether it is not done, or has a warning.
func (r Report) NeedsAttention() bool { return !r.Done || r.Warning != nil }

// Title is what to call it at the top of a tree.
func (r Report) Title() string { return cmp.Or(r.Target, r.Name) }

// Unread stands in for what could not be read.
func Unread(err error) Report { return Report{Status: v1alpha1.Unknown, Message: line(err.Error())} }

// Fingerprint differs between reports that say different things. Times are left
// out, since with no operator to remember them they move at every look.
func Fingerprint(reports []Report) string {
	var all strings.Builder
	for r := range All(reports) {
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
	return rollup.Name(kinds.KeyOf(ref), groupNamespace)
}

// All yields each report, and then those below it.
func All(reports []Report) iter.Seq[*Report] {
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
