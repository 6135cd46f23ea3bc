// Package finding has the one type for what is wrong with a member, and the one function that makes a verdict of it.
package finding

import (
	"cmp"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

// Finding is one thing that is wrong: a cause, a warning, or what preflight reports.
type Finding struct {
	// Message has no counters, and names only a Pod that someone must deal with, so it stays the same while the problem lasts.
	Reason, Message string
	Effect          Effect
	// Rank is that of the check which has the reason.
	Rank int

	Outlook Outlook
	// Since is when it began, or a little later. LastAttempt is when the attempt that showed it began, if attempts can be seen.
	Since, LastAttempt time.Time
	// Inputs are what could mend it. With MayNeedSibling, so could any member that it may depend on.
	Inputs         []Input
	MayNeedSibling bool
	// HasRetryLeft is whether whoever is in charge will try again, and that may mend it.
	HasRetryLeft bool
	// Patience is the least grace period.
	Patience time.Duration
	// Recurs is whether the objects show only its latest occurrence, so that how long it has lasted must be remembered.
	Recurs bool
	// Attempt is remembered with it. No failure that the member reports itself continues one of another attempt.
	Attempt string
	// IsBeyondRollback is whether the previous revision has it too.
	IsBeyondRollback bool

	Evidence
	// Elaborate, if set, adds what is costly to find out. It is called only for the finding that explains a member.
	Elaborate func(Finding) Finding
}

// Effect is what a finding does to its member's verdict.
type Effect uint8

const (
	// MayFail explains a member that says it is not ready, and fails it by the rules of Decide.
	MayFail Effect = iota
	// BlocksReady does the same to a member that says it is ready.
	BlocksReady
	// Explains changes no status.
	Explains
	// Reprieves sets aside the failure that a member reports itself.
	Reprieves
	// Excuses makes a member Current that says it is in progress.
	Excuses
	// Warns is shown beside the verdict.
	Warns
)

// Outlook is what will become of a finding if nobody acts.
type Outlook uint8

const (
	// MayHeal is for a fault that time may mend, and for any that we do not know.
	MayHeal Outlook = iota
	// Progressing is no fault, but work that takes time.
	Progressing
	// Ended is for a Pod or a run that is over.
	Ended
	// NeedsChange is for a fault that time alone will not mend.
	NeedsChange
	// Final is for a failure that nothing can mend.
	Final
)

// Input is something that could mend a finding, such as a Secret, a Service or another member.
type Input struct {
	// Changed is when its spec or data last changed, or when it came up.
	Changed    time.Time
	IsOnItsWay bool
}

// And sums up two inputs.
func (in Input) And(other Input) Input {
	return Input{instant.Latest(in.Changed, other.Changed), in.IsOnItsWay || other.IsOnItsWay}
}

// Evidence leads a user to a finding. No verdict depends on it.
type Evidence struct {
	Location Location
	// Blames is the object at fault, if that holds up whatever depends on it in the same way.
	Blames identity.GKNN
	// Workload, if set, is the one that it is about, among those that the member owns.
	Workload workload.Workload
	// Details are too long for a status, or change too often.
	Details  []string
	Shortage *scheduling.Shortage
	// Storage names the claims of the container at fault, for a log that speaks of a full disk.
	Storage string
	// Value is the word in the member's manifest that is at fault, or "".
	Value string
}

// Location is where a user can look to confirm a finding.
type Location struct {
	// Kind is in lower case. The object is in the member's namespace, unless it is ClusterScoped.
	Kind, Name    string
	ClusterScoped bool
	// Field, if set, is the JSONPath of details that kubectl describe does not show.
	Field string
	// Container is the one whose log may show more. Previous selects the log of its previous run.
	Container string
	Previous  bool
	// OnlyInLog is whether only that log can say what is wrong.
	OnlyInLog bool
	// TerminationMessage may be an excerpt of the log, so it is never written to a status.
	TerminationMessage string
}

// Found is false for the zero Finding, and for any other that explains nothing.
func (f Finding) Found() bool { return f.Reason != "" }

// IsLive reports whether it is about something that has not ended.
func (f Finding) IsLive() bool { return f.Found() && f.Outlook != Ended }

// IsFault reports whether it is live, and more than work that takes time.
func (f Finding) IsFault() bool { return f.IsLive() && f.Outlook != Progressing }

func (f Finding) String() string { return text.Join(", ", f.Reason, f.Message) }

// WithMessage returns the finding with another message.
func (f Finding) WithMessage(message string) Finding {
	f.Message = text.Line(message, health.MaxMessage)
	return f
}

// And adds a clause, which may be empty. The message is cut to make room for it.
func (f Finding) And(clause string) Finding {
	clause = text.Line(clause, health.MaxMessage*3/4)
	if clause == "" {
		return f
	}
	return f.WithMessage(text.Join("; ", text.Line(strings.TrimSuffix(f.Message, "."), health.MaxMessage-len(clause)-2), clause))
}

// Root returns the finding that explains most, whatever their order. It is zero if none explains anything.
func Root(findings ...Finding) (root Finding) {
	for _, f := range findings {
		if f.Found() && compare(&f, &root) > 0 {
			root = f
		}
	}
	return root
}

// compare breaks a tie by the oldest hopeless finding, or by the one that ended last.
func compare(a, b *Finding) int {
	byTrait := func(has func(Finding) bool) int {
		if has(*a) == has(*b) {
			return 0
		} else if has(*a) {
			return 1
		}
		return -1
	}
	byRank, byAge := cmp.Compare(a.Rank, b.Rank), 0
	if a.IsHopeless() {
		byAge = b.Since.Compare(a.Since)
	} else if a.Outlook == Ended {
		byRank, byAge = 0, a.Since.Compare(b.Since)
	}
	return cmp.Or(byTrait(Finding.Found), byTrait(Finding.IsLive), byTrait(Finding.IsHopeless), byRank, byTrait(Finding.IsFault), byAge,
		cmp.Compare(b.Reason, a.Reason), cmp.Compare(b.Message, a.Message), cmp.Compare(b.Location.Name, a.Location.Name))
}
