package health

import (
	"cmp"
	"fmt"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// withGrace dates a failure that a convention or a rule has found, which gives it the grace period unless it is final.
func withGrace(o object, verdict Verdict) Verdict {
	if verdict.timed != nil || !verdict.IsUnready() {
		return verdict
	}
	s := subjectOf(o, Traits{})
	if verdict.Status == v1alpha1.Failed && s.hasGivenUp() {
		verdict.IsFinal = true
		return verdict
	}
	// With no status subresource, each report is a new generation and a write like any other.
	verdict.Attempt = Attempt{IsUnannounced: true}
	if !wiring.LastWrite(o.Unstructured, "status").IsZero() {
		verdict.Attempt.ID = fmt.Sprintf("generation %d;", o.GetGeneration())
	}
	if verdict.Status == v1alpha1.Failed {
		// A write after the report may be the fix.
		changed := instant.Latest(LastReport(o.Unstructured), wiring.LastChange(o.Unstructured))
		verdict.Since = cmp.Or(changed, o.created()).UTC()
	} else if !verdict.IsBehind {
		verdict.Since = s.unreadySince()
	}
	return verdict
}

// hasGivenUp reports whether a failure is that of a run which has ended, or of a rollout which has been aborted.
func (s subject) hasGivenUp() bool {
	isAbort := func(c condition) bool {
		reason := wordsOf(c.reason())
		return reason.last() == "aborted" && isOneOf(reason[0], "rollout", "update", "upgrade") && !s.isLeftOver(c)
	}
	cycle := s.lifecycle()
	hasEnded := (cycle != longRunning && s.hasEnded()) || (cycle == runsToCompletion && s.isAnyTrue("failed"))
	return hasEnded || s.hasCondition(isAbort)
}

// unreadySince is when the first of the main conditions that are not true became so, or zero.
func (s subject) unreadySince() (since time.Time) {
	for _, c := range s.conditions {
		if c.isMain() && !c.IsTrue() {
			since = instant.Earliest(since, transitionTime(c.Map))
		}
	}
	return since.UTC()
}
