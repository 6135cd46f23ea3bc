package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// The conventions that read status.conditions.

func (s subject) stalledOrReconciling() Verdict {
	if c := s.status.condition("Stalled"); c.isTrue() {
		return c.explains(v1alpha1.Failed)
	}
	if c := s.status.condition("Reconciling"); c.isTrue() {
		return c.explains(v1alpha1.InProgress)
	}
	return Verdict{}
}

// failureCondition finds a true condition whose type reads as a failure. Beside
// Ready=True only a plain one counts: "Degraded", and not "LastBackupFailed".
func (s subject) failureCondition() Verdict {
	ready := s.status.condition("Ready").isTrue()
	for _, c := range s.status.list("conditions") {
		name := c.text("type")
		if c.isTrue() && toneOfType(name) == bad && (!ready || len(words(name)) == 1) && s.status.condition(name).isTrue() {
			return c.explains(v1alpha1.Failed)
		}
	}
	return Verdict{}
}

// mainCondition finds one that speaks for the whole object and does not hold.
// Of several, a failure wins.
func (s subject) mainCondition() Verdict {
	var verdict Verdict
	for _, name := range []string{
		"Ready", "Available", "Healthy", "Succeeded", "Synced", "Reconciled", "Accepted", "Admitted", "Programmed", "ResolvedRefs", "Valid",
	} {
		c := s.status.condition(name)
		if c == nil || c.isTrue() || name != "Ready" && !c.isFalse() && s.status.condition("Ready").isTrue() {
			continue
		}
		if c.isFalse() && isFinal(c) {
			return c.explains(v1alpha1.Failed)
		}
		verdict = cmp.Or(verdict, c.explains(v1alpha1.InProgress))
	}
	return verdict
}

// isFinal reports whether a false condition will stay so until someone acts.
func isFinal(c node) bool {
	reason := toneOf(c.text("reason"))
	isRuling := slices.Contains([]string{"Succeeded", "Accepted", "Admitted", "ResolvedRefs", "Valid"}, c.text("type"))
	return reason == bad || c.text("severity") == "Error" || isRuling && toneOfType(c.text("reason")) != busy
}

func (s subject) ready() Verdict {
	if s.status.condition("Ready").isTrue() {
		return New(v1alpha1.Current, "", "")
	}
	return Verdict{}
}

// otherConditions finds one that is false for a bad reason, a good type that is
// false, or a busy type that is true.
func (s subject) otherConditions() Verdict {
	for _, c := range s.status.list("conditions") {
		name, reason := c.text("type"), c.text("reason")
		c = s.status.condition(name)
		switch t := toneOfType(name); {
		case (name == "Progressing" || t == neutral && !s.reassures()) && c.isFalse() && toneOf(reason) == bad:
			return c.explains(v1alpha1.Failed)
		case t == good && c.isFalse() && !s.reassures():
			return c.explains(statusFor(reason))
		case t == busy && c.isTrue() && toneOfType(reason) != good && !strings.HasSuffix(name, "Warning"):
			// A Deployment keeps Progressing true once it is done, with a good reason.
			return c.explains(statusFor(reason))
		}
	}
	return Verdict{}
}
