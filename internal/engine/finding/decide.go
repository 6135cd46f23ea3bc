package finding

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

// Case is all that is known of one member.
type Case struct {
	// Own is what the member says of itself. A failure in it is one more finding.
	Own      health.Verdict
	Findings []Finding
	// IsUnread is whether the objects that would show its findings cannot be read yet.
	IsUnread bool
	// Applied is when its spec last changed, and Reported when its status did.
	Applied, Reported time.Time
	// Siblings sums up the members that it may depend on.
	Siblings Input
	// Prerequisites sums up what may be all that a failure of its own is waiting for.
	Prerequisites Input
	// Corrected is when another member last changed that may hold a part of its spec.
	Corrected time.Time
	// AwaitsRevision is whether a change that is being applied has not reached it yet, and the verdict is to be about that change.
	AwaitsRevision bool
}

// Memory is what a member's entry keeps of the last verdict.
type Memory struct {
	Status          v1alpha1.Status
	Reason, Message string
	// Since is when the member got that status.
	Since time.Time
	// Warning is the reason of its warning.
	Warning string
	Failing Failing
	// Cause is what was last wrong with the workloads that a custom resource owns.
	Cause Cause
}

// Cause is what is remembered of a finding.
type Cause struct {
	Reason, Message string
	// Since is when the entry began to have one.
	Since time.Time
}

// Failing dates a failure whose own times are reset by each retry. It is zero if there is none.
type Failing struct {
	Since   time.Time
	Attempt string
	IsFinal bool
}

// Policy is how a caller wants failures to be judged.
type Policy struct {
	// FailAfter is the grace period, or health.Never.
	FailAfter time.Duration
	// RollsBack is for a caller that undoes a revision when it fails. A member then fails only by that revision's fault.
	RollsBack bool
}

// Decision is a member's verdict, what to remember of it, and when it will change just because time has passed.
type Decision struct {
	Verdict health.Verdict
	Failing Failing
	Next    time.Time
}

type decider struct {
	Case
	Policy
	instant.Clock
	before  Memory
	failing Failing
}

// Decide is the only way to Failed, for every kind and every source.
func Decide(c Case, before Memory, policy Policy, now time.Time) Decision {
	d := decider{Case: c, Policy: policy, Clock: instant.Clock{Now: now}, before: before}
	if c.Own.Basis != health.ByDefault {
		d.Findings = nil // A user's rule and plain kstatus have the last word, so the findings only explain.
	}
	verdict := c.Own
	own, isRemembered := d.ownFailure()
	switch {
	case own.Found():
		verdict.Status, verdict.Reason, verdict.Message, verdict.Since = v1alpha1.InProgress, own.Reason, own.Message, own.Since
	case verdict.Status == v1alpha1.Current && d.has(BlocksReady):
		verdict.Status = v1alpha1.InProgress
	case verdict.Status == v1alpha1.InProgress && d.has(Excuses):
		verdict.Status, verdict.Reason, verdict.Message = v1alpha1.Current, "", ""
	}
	if verdict.Status == v1alpha1.Current {
		return Decision{Verdict: verdict, Next: d.Next}
	}
	hasFailed := own.Found() && !d.has(Reprieves) && d.fails(own)
	for _, f := range d.Findings {
		if f.Effect == MayFail || f.Effect == BlocksReady {
			hasFailed = d.fails(d.withContext(f)) || hasFailed
		}
	}
	if hasFailed {
		verdict.Status = v1alpha1.Failed
	}
	if root := Root(c.Findings...); root.Found() && !isRemembered {
		verdict.Reason, verdict.Message = root.Reason, root.Message
	}
	if c.IsUnread {
		d.keepWhatWasKnown(&verdict)
	}
	return Decision{verdict, d.failing, d.Next}
}

func (d *decider) has(effect Effect) bool {
	return slices.ContainsFunc(d.Findings, func(f Finding) bool { return f.Effect == effect })
}

// fails reports whether a finding fails its member.
func (d *decider) fails(f Finding) bool {
	if d.AwaitsRevision || d.RollsBack && f.IsBeyondRollback {
		return false
	}
	if f.Outlook == Final {
		return true
	}
	// Rule 5: it has lasted for the grace period.
	due := f.Since.Add(max(d.FailAfter, f.Patience))
	return f.IsHopeless() && d.FailAfter != health.Never && !f.Since.IsZero() && !d.Before(due)
}

// IsHopeless reports whether a finding is final, or lacks only the grace period to fail its member.
func (f Finding) IsHopeless() bool {
	switch {
	case f.Outlook != NeedsChange: // Rule 1: time alone will not mend it.
		return f.Outlook == Final
	case f.AwaitsRetry(): // Rule 2: the attempt that showed it began after the last change to its inputs.
		return false
	case slices.ContainsFunc(f.Inputs, func(in Input) bool { return in.IsOnItsWay }): // Rule 3: none of them is on its way.
		return false
	default: // Rule 4: no retry is left that could mend it.
		return !f.HasRetryLeft
	}
}

// AwaitsRetry reports whether an input has changed since the attempt that showed a finding began. The next may be minutes away.
func (f Finding) AwaitsRetry() bool {
	return !f.LastAttempt.IsZero() && slices.ContainsFunc(f.Inputs, func(in Input) bool { return !in.Changed.Before(f.LastAttempt) })
}

// WithSiblings adds the other members as an input, if they could mend the finding.
func (f Finding) WithSiblings(siblings Input) Finding {
	if f.MayNeedSibling {
		f.Inputs = append(slices.Clip(f.Inputs), siblings)
	}
	return f
}

// withContext adds to a check's finding what the check could not know: its history, and the changes that restart its grace period.
func (d *decider) withContext(f Finding) Finding {
	if f.Recurs {
		f.Since = instant.Latest(instant.Earliest(f.Since, d.before.Failing.Since, d.Now), d.Applied).Truncate(time.Second)
		d.failing = cmp.Or(d.failing, Failing{Since: f.Since, Attempt: f.Attempt})
	}
	if !d.isSettled() {
		f = f.WithSiblings(d.Siblings)
	}
	if f.Since.IsZero() {
		return f
	}
	f.Since = instant.Latest(f.Since, d.Applied, d.corrected())
	for _, in := range f.Inputs {
		if f.LastAttempt.IsZero() {
			f.Since = instant.Latest(f.Since, in.Changed)
		}
	}
	return f
}

// isSettled reports whether other members no longer count as inputs. That they are is a guess, which may delay a failure but does not
// end one. A deploy, though, may bring what was missing.
func (d *decider) isSettled() bool {
	return d.before.Status == v1alpha1.Failed && !d.Applied.After(d.before.Since) && !d.RollsBack
}

func (d *decider) corrected() time.Time {
	if d.isSettled() {
		return time.Time{}
	}
	return d.Corrected
}

// ownFailure returns the failure that the member reports, or that it reported before the retry which is now running.
func (d *decider) ownFailure() (f Finding, isRemembered bool) {
	attempt, before := d.Own.Attempt, d.before
	continues := !before.Failing.Since.IsZero() && strings.HasPrefix(attempt.ID, before.Failing.Attempt)
	mayBeRetrying := continues && d.mayBeRetryingUnannounced()
	isRetrying := attempt.Running || mayBeRetrying
	isRemembered = continues && isRetrying && cmp.Or(attempt.OnlyReason, before.Reason) == before.Reason
	switch {
	case isRemembered:
		f, d.failing = Finding{Reason: cmp.Or(before.Reason, v1alpha1.ReasonNotReady), Message: before.Message}, before.Failing
	case d.Own.Status != v1alpha1.Failed:
		return Finding{}, false
	case d.Own.IsFinal && attempt.ID == "":
		return Finding{Reason: d.Own.Reason, Message: d.Own.Message, Outlook: Final}, false
	case d.Prerequisites.IsOnItsWay && !d.isSettled():
		// The failure is not dated, so that its grace period begins when the wait is over.
		return Finding{Reason: d.Own.Reason, Message: d.Own.Message, Since: d.Own.Since}, false
	default:
		f = Finding{Reason: d.Own.Reason, Message: d.Own.Message}
		d.failing = Failing{Since: d.ownFailureSince(continues), Attempt: attempt.ID, IsFinal: d.Own.IsFinal}
	}
	f.Since, f.Outlook = instant.Latest(d.failing.Since, d.corrected()), NeedsChange
	if d.failing.IsFinal {
		f.Outlook = Final
	}
	// A retry may delay a failure, but does not end one.
	if hadFailed := continues && before.Status == v1alpha1.Failed; !hadFailed {
		f.HasRetryLeft, f.Patience = isRetrying || attempt.HasRetryLeft, attempt.Patience
	}
	return f, isRemembered
}

func (d *decider) ownFailureSince(continues bool) time.Time {
	since, before := instant.Latest(cmp.Or(d.Own.Since, d.Now), d.Prerequisites.Changed), d.before
	// Older releases let a rule or a convention fail a member with no grace period, and did not date that.
	isUndated := before.Status == v1alpha1.Failed && before.Failing.Since.IsZero() && d.Own.Attempt.IsUnannounced
	if continues {
		since = instant.Earliest(since, before.Failing.Since)
	} else if isUndated && !d.RollsBack {
		since = instant.Earliest(since, before.Since.Add(-max(d.FailAfter, 0)))
	}
	return since.Truncate(time.Second)
}

// unannouncedRetry is how long a controller that we do not know may hide a failure while it tries again.
const unannouncedRetry = 3 * time.Second

func (d *decider) mayBeRetryingUnannounced() bool {
	return d.Own.Status == v1alpha1.InProgress && d.Own.Attempt.IsUnannounced && d.Before(d.Reported.Add(unannouncedRetry))
}

// keepWhatWasKnown keeps a restart from replacing a cause by the member's own words.
func (d *decider) keepWhatWasKnown(verdict *health.Verdict) {
	d.failing = cmp.Or(d.failing, d.before.Failing)
	if verdict.Status == d.before.Status && d.before.Reason != "" && verdict.Reason != v1alpha1.ReasonSyncing {
		verdict.Reason, verdict.Message = d.before.Reason, d.before.Message
	}
}
