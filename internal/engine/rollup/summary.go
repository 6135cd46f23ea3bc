package rollup

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// severity ranks what keeps a member from being done, mildest first.
type severity int

const (
	notBlocking severity = iota
	unreported
	unreadable
	terminating
	inProgress
	notFound
	notApplied
	heldBack
	superseded
	failedUnapplied
	failed
	onCycle
)

func severityOf(m *member.Member, entry v1alpha1.ResourceStatus) severity {
	switch {
	case IsDone(entry):
		return notBlocking
	case !m.Exists && m.Reason == v1alpha1.ReasonSubgroupCycle:
		return onCycle
	case entry.Status == v1alpha1.Failed:
		return failed
	case m.Status == v1alpha1.Failed:
		return failedUnapplied
	case m.IsHeldBack && m.Status == v1alpha1.InProgress:
		return heldBack
	case m.IsHeldBack && m.Status == v1alpha1.Unknown:
		return superseded
	case entry.Actuation == v1alpha1.ActuationFailed, entry.Actuation == v1alpha1.ActuationSkipped && !m.MutationIgnored:
		return notApplied
	case m.Status == v1alpha1.NotFound && entry.Actuation != v1alpha1.ActuationPending:
		return notFound
	case m.Status == v1alpha1.InProgress:
		return inProgress
	case m.Status == v1alpha1.Terminating:
		return terminating
	case m.Status == v1alpha1.Unknown:
		return unreadable
	default:
		return unreported
	}
}

// summary gathers the members into the group's three conditions.
type summary struct {
	groupNamespace string
	seen           map[identity.GKNN]severity
	counts         map[v1alpha1.Status]int
	total, blocked int

	// isApplyPending is whether a blocking member has yet to be applied, and isApplierWaiting whether kstatus would wait for any member.
	isApplyPending, isApplierWaiting bool
	worst                            severity
	// blamed is the member with the highest severity. Ties go to the higher rank, and then to the first in the spec.
	blamed identity.GKNN
	rank   check.Rank
	cause  v1alpha1.Condition

	// warned counts the members with a warning, and firstWarning is about the first of them.
	warned       int
	firstWarning v1alpha1.Condition
}

func newSummary(groupNamespace string, members int) *summary {
	return &summary{groupNamespace: groupNamespace, seen: make(map[identity.GKNN]severity, members), counts: map[v1alpha1.Status]int{}}
}

func (s *summary) add(m *member.Member, entry v1alpha1.ResourceStatus) {
	s.isApplierWaiting = s.isApplierWaiting || m.BlocksApplier
	before, isRepeated := s.seen[m.Key]
	if !isRepeated {
		s.counts[entry.Status]++
		s.addWarning(m.Key, v1alpha1.FindCondition(entry.Conditions, v1alpha1.ConditionWarning))
	}
	if m.Ignored {
		s.seen[m.Key] = notBlocking
		return
	}
	// Two references to one member may have different applier fields. The worse severity counts.
	level := severityOf(m, entry)
	s.seen[m.Key] = max(before, level)
	if !isRepeated {
		s.total++
	}
	if level == notBlocking {
		return
	}
	if before == notBlocking {
		s.blocked++
	}
	s.isApplyPending = s.isApplyPending || entry.Actuation == v1alpha1.ActuationPending
	if level < s.worst {
		return
	}
	explanation := Explanation(entry)
	rank := check.RankOf(explanation.Reason)
	if m.IsDownstream() {
		rank = check.RankSymptom
	}
	if level > s.worst || rank > s.rank {
		s.worst, s.rank, s.blamed, s.cause = level, rank, m.Key, explanation
	}
}

func (s *summary) addWarning(key identity.GKNN, c v1alpha1.Condition) {
	if !c.IsTrue() {
		return
	}
	s.warned++
	if s.warned == 1 {
		s.firstWarning = Warning(c.Reason, Name(key, s.groupNamespace)+": "+c.Message)
	}
}

// andMore ends a message with a count of what it leaves out, and keeps it to its limit.
func andMore(message string, others int) string {
	var more string
	if others > 0 {
		more = fmt.Sprintf(" (+%d more)", others)
	}
	return text.Line(message, maxReadyMessage-len(more)) + more
}

func (s *summary) conditions() []v1alpha1.Condition {
	reason, message := s.reason(), s.message()
	condition := func(conditionType string, isTrue bool) v1alpha1.Condition {
		if isTrue {
			return holds(conditionType, reason, message)
		}
		return v1alpha1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: reason}
	}
	isReady, isStalled := s.worst == notBlocking, s.worst >= failed
	ready := condition(v1alpha1.ConditionReady, isReady)
	ready.Message = message
	if reason == v1alpha1.ReasonComponentUnknown {
		ready.Status = metav1.ConditionUnknown
	}
	return []v1alpha1.Condition{
		condition(v1alpha1.ConditionReconciling, !isReady && !isStalled), condition(v1alpha1.ConditionStalled, isStalled), ready,
	}
}

func (s *summary) reason() string {
	if s.isApplyPending && s.worst < failed {
		return v1alpha1.ReasonApplyUnfinished
	}
	return [...]string{
		notBlocking:     v1alpha1.ReasonAllCurrent,
		unreported:      v1alpha1.ReasonComponentNotApplied,
		unreadable:      v1alpha1.ReasonComponentUnknown,
		terminating:     v1alpha1.ReasonComponentTerminating,
		inProgress:      v1alpha1.ReasonComponentInProgress,
		notFound:        v1alpha1.ReasonComponentNotFound,
		notApplied:      v1alpha1.ReasonComponentNotApplied,
		heldBack:        v1alpha1.ReasonComponentInProgress,
		superseded:      v1alpha1.ReasonComponentUnknown,
		failedUnapplied: v1alpha1.ReasonComponentNotApplied,
		failed:          v1alpha1.ReasonComponentFailed,
		onCycle:         v1alpha1.ReasonSubgroupCycle,
	}[s.worst]
}

func (s *summary) count() Count { return Count{Ready: s.total - s.blocked, Total: s.total} }

func (s *summary) message() string {
	message := s.count().String()
	switch {
	case s.worst == notBlocking && s.warned > 0:
		return andMore(message+"; warning: "+s.firstWarning.Message, s.warned-1)
	case s.worst == notBlocking:
		return message
	case s.isApplyPending && s.isApplierWaiting:
		message += "; the last apply has not finished"
	case s.isApplyPending:
		message += "; the last apply did not finish"
	}
	return andMore(message+"; "+Name(s.blamed, s.groupNamespace)+": "+Cause(s.cause), s.blocked-1)
}

// maxName leaves room for the cause beside the longest of names.
const maxName = 100

// Name is how the messages of a group in groupNamespace refer to a member.
func Name(key identity.GKNN, groupNamespace string) string {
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
