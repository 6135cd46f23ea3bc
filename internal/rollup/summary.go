package rollup

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/resourcemap"
)

// obstacle ranks what keeps a member from being done, mildest first.
type obstacle int

const (
	noObstacle obstacle = iota
	unreported
	unseen
	terminating
	inProgress
	notFound
	notApplied
	failedUnapplied
	failed
	onCycle
)

func obstacleOf(m member.Member, entry v1alpha1.ResourceStatus) obstacle {
	switch {
	case Done(entry):
		return noObstacle
	case !m.Exists && m.Reason == v1alpha1.ReasonSubgroupCycle:
		return onCycle
	case entry.Status == v1alpha1.Failed:
		return failed
	case m.Status == v1alpha1.Failed:
		return failedUnapplied
	case entry.Actuation == v1alpha1.ActuationFailed || entry.Actuation == v1alpha1.ActuationSkipped && !m.MutationIgnored:
		return notApplied
	case m.Status == v1alpha1.NotFound && entry.Actuation != v1alpha1.ActuationPending:
		return notFound
	case m.Status == v1alpha1.InProgress:
		return inProgress
	case m.Status == v1alpha1.Terminating:
		return terminating
	case m.Status == v1alpha1.Unknown:
		return unseen
	default:
		return unreported
	}
}

// summary gathers the members into the group's three conditions.
type summary struct {
	groupNamespace string
	seen           map[resourcemap.GKNN]obstacle
	counts         map[v1alpha1.Status]int

	total, blocked   int
	pending, waiting bool
	worst            obstacle
	// culprit has the worst obstacle. Among equals it explains most, and then comes first in the spec.
	culprit member.Member
	cause   v1alpha1.Condition

	// warned counts the members with a warning, and firstWarning is about the first of them.
	warned       int
	firstWarning v1alpha1.Condition
}

func newSummary(groupNamespace string, members int) *summary {
	return &summary{groupNamespace: groupNamespace, seen: make(map[resourcemap.GKNN]obstacle, members), counts: map[v1alpha1.Status]int{}}
}

func (s *summary) add(m member.Member, entry v1alpha1.ResourceStatus) {
	s.waiting = s.waiting || m.Waiting
	before, twice := s.seen[m.Key]
	if !twice {
		s.counts[entry.Status]++
		s.addWarning(m.Key, v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionWarning))
	}
	if m.Ignored {
		s.seen[m.Key] = noObstacle
		return
	}
	// Two spellings of one member may differ in what the applier wrote. The worse counts.
	o := obstacleOf(m, entry)
	s.seen[m.Key] = max(before, o)
	if !twice {
		s.total++
	}
	if o != noObstacle && before == noObstacle {
		s.blocked++
	}
	s.pending = s.pending || o != noObstacle && entry.Actuation == v1alpha1.ActuationPending
	if explanation := Explanation(entry); o > s.worst || o == s.worst && weight(m, explanation) > weight(s.culprit, s.cause) {
		s.worst, s.culprit, s.cause = o, m, explanation
	}
}

func (s *summary) addWarning(key resourcemap.GKNN, c v1alpha1.Condition) {
	if !c.IsTrue() {
		return
	}
	s.warned++
	if s.warned == 1 {
		s.firstWarning = Warning(c.Reason, Name(key, s.groupNamespace)+": "+c.Message)
	}
}

func (s *summary) warning() []v1alpha1.Condition {
	if s.warned == 0 {
		return nil
	}
	return []v1alpha1.Condition{Warning(s.firstWarning.Reason, andMore(s.firstWarning.Message, s.warned-1))}
}

// andMore ends a message with a count of what it leaves out, and keeps it to its limit.
func andMore(message string, others int) string {
	var more string
	if others > 0 {
		more = fmt.Sprintf(" (+%d more)", others)
	}
	return text.Line(message, MaxReadyMessage-len(more)) + more
}

func (s *summary) conditions() []v1alpha1.Condition {
	reason, message := s.reason(), s.message()
	reconciling := v1alpha1.Condition{Type: v1alpha1.ConditionReconciling, Status: metav1.ConditionFalse, Reason: reason}
	stalled := v1alpha1.Condition{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionFalse, Reason: reason}
	ready := v1alpha1.Condition{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason, Message: message}
	switch {
	case s.worst == noObstacle:
		ready.Status = metav1.ConditionTrue
	case s.worst >= failed:
		stalled.Status, stalled.Message = metav1.ConditionTrue, message
	default:
		reconciling.Status, reconciling.Message = metav1.ConditionTrue, message
	}
	if reason == v1alpha1.ReasonComponentUnknown {
		ready.Status = metav1.ConditionUnknown
	}
	return []v1alpha1.Condition{reconciling, stalled, ready}
}

func (s *summary) reason() string {
	switch {
	case s.worst == noObstacle:
		return v1alpha1.ReasonAllCurrent
	case s.worst == onCycle:
		return v1alpha1.ReasonSubgroupCycle
	case s.worst == failed:
		return v1alpha1.ReasonComponentFailed
	case s.pending:
		return v1alpha1.ReasonApplyUnfinished
	case s.worst == notFound:
		return v1alpha1.ReasonComponentNotFound
	case s.worst == inProgress:
		return v1alpha1.ReasonComponentInProgress
	case s.worst == terminating:
		return v1alpha1.ReasonComponentTerminating
	case s.worst == unseen:
		return v1alpha1.ReasonComponentUnknown
	default:
		return v1alpha1.ReasonComponentNotApplied
	}
}

func (s *summary) count() Count { return Count{Ready: s.total - s.blocked, Total: s.total} }

func (s *summary) message() string {
	message := s.count().String()
	switch {
	case s.worst == noObstacle:
		return message
	case s.pending && s.waiting:
		message += "; the last apply has not finished"
	case s.pending:
		message += "; the last apply did not finish"
	}
	return andMore(message+"; "+Name(s.culprit.Key, s.groupNamespace)+": "+Cause(s.cause), s.blocked-1)
}

// maxName leaves room for the cause beside the longest of names.
const maxName = 100

// Name is how a group in groupNamespace calls a member.
func Name(key resourcemap.GKNN, groupNamespace string) string {
	name := key.Kind + "/" + key.Name
	if key.Namespace != "" && key.Namespace != groupNamespace {
		name += " in " + key.Namespace
	}
	return text.Line(name, maxName)
}

// Cause puts an entry's explanation in one line.
func Cause(explanation v1alpha1.Condition) string {
	if explanation.Message == noDetail {
		return explanation.Reason
	}
	return text.Join(", ", explanation.Reason, explanation.Message)
}
