package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

// The conventions that read status.conditions.

func (s subject) stalledOrReconciling() Verdict {
	if c := s.status.Condition("Stalled"); c.IsTrue() {
		return ofCondition(c, v1alpha1.Failed)
	}
	if c := s.status.Condition("Reconciling"); c.IsTrue() {
		return ofCondition(c, v1alpha1.InProgress)
	}
	return Verdict{}
}

// failureCondition finds a true condition whose type reads as a failure. Beside
// Ready=True only a plain one counts: "Degraded", and not "LastBackupFailed".
func (s subject) failureCondition() Verdict {
	ready := s.status.Condition("Ready").IsTrue()
	for _, c := range s.status.List("conditions") {
		name := c.Text("type")
		if c.IsTrue() && toneOfType(name) == bad && (!ready || len(words(name)) == 1) && s.status.Condition(name).IsTrue() {
			return ofCondition(c, v1alpha1.Failed)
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
		c := s.status.Condition(name)
		if c == nil || c.IsTrue() || name != "Ready" && !c.IsFalse() && s.status.Condition("Ready").IsTrue() {
			continue
		}
		if c.IsFalse() && isFinal(c) {
			return ofCondition(c, v1alpha1.Failed)
		}
		verdict = cmp.Or(verdict, ofCondition(c, v1alpha1.InProgress))
	}
	return verdict
}

// isFinal reports whether a false condition will stay so until someone acts.
func isFinal(c node.Node) bool {
	reason := toneOf(c.Text("reason"))
	isRuling := slices.Contains([]string{"Succeeded", "Accepted", "Admitted", "ResolvedRefs", "Valid"}, c.Text("type"))
	return reason == bad || c.Text("severity") == "Error" || isRuling && toneOfType(c.Text("reason")) != busy
}

func (s subject) ready() Verdict {
	if s.status.Condition("Ready").IsTrue() {
		return New(v1alpha1.Current, "", "")
	}
	return Verdict{}
}

// otherConditions finds one that is false for a bad reason, a good type that is
// false, or a busy type that is true.
func (s subject) otherConditions() Verdict {
	for _, c := range s.status.List("conditions") {
		name, reason := c.Text("type"), c.Text("reason")
		c = s.status.Condition(name)
		switch t := toneOfType(name); {
		case (name == "Progressing" || t == neutral && !s.reassures()) && c.IsFalse() && toneOf(reason) == bad:
			return ofCondition(c, v1alpha1.Failed)
		case t == good && c.IsFalse() && !s.reassures():
			return ofCondition(c, statusFor(reason))
		case t == busy && c.IsTrue() && toneOfType(reason) != good && !strings.HasSuffix(name, "Warning"):
			// A Deployment keeps Progressing true once it is done, with a good reason.
			return ofCondition(c, statusFor(reason))
		}
	}
	return Verdict{}
}

// ofCondition makes a verdict of a condition.
func ofCondition(c node.Node, status v1alpha1.Status) Verdict {
	reason := c.Text("reason")
	if reason == "" && c.IsTrue() {
		reason = c.Text("type")
	}
	return New(status, reason, cmp.Or(c.Text("message"), c.Text("type")+" is "+cmp.Or(c.Text("status"), "unset")))
}
