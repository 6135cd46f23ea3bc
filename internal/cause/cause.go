// Package cause finds the deepest reason why an object is not ready, among its
// Pods, their Events and what they need, and says whether that can heal. It is pure.
package cause

import (
	"cmp"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// Rank orders causes by how much they explain, least first.
type Rank int

// The ranks. None is the rank of the zero Cause.
const (
	None Rank = iota
	// ended is about a Pod that is no more, so every live cause beats it.
	ended
	starting
	probeFailing
	awaitingRetry
	reported
	unschedulable
	crashing
	cannotStart
)

// Outlook is what will become of a cause if nobody acts.
type Outlook int

// The outlooks, best first.
const (
	MayHeal Outlook = iota
	// Doubtful is a crash that has not been repeated often enough to tell.
	Doubtful
	Hopeless
)

const maxMessage = 512

// Cause is one explanation. Its text has no Pod names and no counters, so that
// it stays the same for as long as the trouble does.
type Cause struct {
	Rank    Rank
	Reason  string
	Message string
	Outlook Outlook
	// Since is when it began, or a little later.
	Since time.Time
	// Excusable is whether it may be the fault of something else that is not up yet.
	Excusable bool
	// Tried is when a crashing container's last failed run began, and zero for other causes.
	Tried time.Time
	Place Place

	// need is the object that the cause blames, if any.
	need need
}

// Place is where someone can see a cause for themselves.
type Place struct {
	// Kind is in lower case, and in the member's namespace.
	Kind, Name string
	// Field, if set, is the JSONPath that shows what describing the object would not.
	Field string
	// Container is the one whose log may tell more. Previous picks the run before the present one.
	Container string
	Previous  bool
	// InLog is whether only that log can say what is wrong.
	InLog bool
	// LastWords is a termination message that may be part of the log, and so stays out of a status.
	LastWords string
}

func newCause(rank Rank, reason, message string) Cause {
	return Cause{Rank: rank, Reason: reason, Message: text.Line(message, maxMessage)}
}

// Found reports whether there is a cause.
func (c Cause) Found() bool { return c.Rank != None }

// Healing reports whether the cause has been mended, and only the retry is to come.
func (c Cause) Healing() bool { return c.Rank == awaitingRetry }

// Live reports whether a cause is trouble that goes on: not a Pod that has ended, and not one that is only starting.
func (c Cause) Live() bool { return c.Rank > starting }

// Past reports whether a cause is about a Pod or a Job that has ended.
func (c Cause) Past() bool { return c.Rank == ended }

// String puts the cause in one line.
func (c Cause) String() string { return text.Join(", ", c.Reason, c.Message) }

// Compare orders causes by how much they explain, least first.
func Compare(a, b Cause) int {
	return cmp.Or(cmp.Compare(a.Outlook, b.Outlook), cmp.Compare(a.Rank, b.Rank))
}

// deeper returns the better of two causes, whichever order they come in. Of two
// that are alike it takes the first to be hopeless, or the last to have ended.
func deeper(a, b Cause) Cause {
	var age int
	if a.Outlook == Hopeless {
		age = b.Since.Compare(a.Since)
	} else if a.Rank == ended {
		age = a.Since.Compare(b.Since)
	}
	if cmp.Or(Compare(a, b), age, cmp.Compare(b.Reason, a.Reason), cmp.Compare(b.Message, a.Message), cmp.Compare(b.Place.Name, a.Place.Name)) >= 0 {
		return a
	}
	return b
}
