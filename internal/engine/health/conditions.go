package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// The conventions that read status.conditions.

func (s subject) stalledOrReconciling() Verdict {
	switch stalled, reconciling := s.condition("stalled"), s.condition("reconciling"); {
	case stalled.IsTrue():
		return s.explain(stalled, v1alpha1.Failed)
	case reconciling.IsTrue() && reconciling.reason() == "ProgressingWithRetry" && s.condition("ready").isFinal():
		// Controllers that are built on Flux's runtime keep retrying after a failure.
		return s.explain(s.condition("ready"), v1alpha1.Failed)
	case reconciling.IsTrue():
		return s.explain(reconciling, v1alpha1.InProgress)
	default:
		return Verdict{}
	}
}

// failureCondition finds a true condition whose type reads as a failure.
func (s subject) failureCondition() Verdict {
	for _, c := range s.conditions {
		switch {
		case c.tone != bad || !c.IsTrue() || len(c.name) > 1 && s.readyOverrides(c):
		case toneOf(c.reason()) == busy && hasWord(c.reason(), isChange):
			// Degraded is often true until the first Pods are up.
			return s.explain(c, v1alpha1.InProgress)
		default:
			return s.explain(c, v1alpha1.Failed)
		}
	}
	return Verdict{}
}

// readyOverrides reports whether Ready=True shows that a failure condition is a side issue, or is stale.
func (s subject) readyOverrides(failure condition) bool {
	ready := s.condition("ready")
	aboutTheSpec := slices.ContainsFunc(failure.name, func(word string) bool {
		return slices.Contains([]string{"reconcile", "reconciliation", "sync", "apply", "update", "upgrade", "spec", "config", "configuration", "invalid", "terminal"}, word)
	})
	return ready.IsTrue() && (!aboutTheSpec || failure.Time("lastTransitionTime").Before(ready.Time("lastTransitionTime")))
}

// isMain reports whether a condition describes the whole object.
func (c condition) isMain() bool {
	return slices.Contains([]string{
		"ready", "available", "healthy", "succeeded", "synced", "reconciled", "accepted", "admitted", "programmed", "resolved refs", "valid",
	}, strings.Join(c.name, " "))
}

// mainCondition finds a main condition that is not True. Of several, a failure wins, and then Ready.
func (s subject) mainCondition() Verdict {
	var open condition
	for _, c := range s.conditions {
		switch {
		case !c.isMain() || c.IsTrue() || !c.IsFalse() && s.isReady():
		case c.isFinal():
			return s.explain(c, v1alpha1.Failed)
		case open.Map == nil || c.name[0] == "ready":
			open = c
		}
	}
	if open.Map == nil {
		return Verdict{}
	}
	return s.explain(open, v1alpha1.InProgress)
}

// isFinal reports whether a main condition is false, and will stay so until someone acts.
func (c condition) isFinal() bool {
	switch severity := c.Text("severity"); {
	case !c.IsFalse() || severity == "Info":
		return false
	case toneOf(c.reason()) == bad || severity == "Error":
		return true
	case c.name[0] == "succeeded":
		return !hasWord(c.reason(), func(word string) bool { return isChange(word) || word == "running" || word == "started" })
	default:
		// These types report a decision, and not progress.
		return slices.Contains([]string{"accepted", "admitted", "resolved", "valid"}, c.name[0]) && toneOfName(words(c.reason())) != busy
	}
}

func (s subject) ready() Verdict {
	if s.isReady() {
		return Current()
	}
	return Verdict{}
}

// otherConditions finds any other condition that is unhealthy.
func (s subject) otherConditions() Verdict {
	var verdict Verdict
	for _, c := range s.conditions {
		switch {
		case len(s.conditions) == 1 && c.tone == neutral && c.IsFalse() && toneOf(c.reason()) == busy && !s.reportsHealthy():
			// It is the only condition that the controller reports.
			return ofCondition(c.Map, v1alpha1.InProgress)
		case !c.unhealthy() || s.isMinor(c):
		case toneOf(c.reason()) == bad && (c.IsTrue() || c.IsFalse()):
			return s.explain(c, v1alpha1.Failed)
		case verdict.Status == "":
			verdict = s.explain(c, v1alpha1.InProgress)
		}
	}
	return verdict
}

// isMinor reports whether the rest of the status shows that an unhealthy condition does not matter.
func (s subject) isMinor(c condition) bool {
	about := last(c.name)
	switch {
	case slices.ContainsFunc(c.name, isHistory) && s.reportsHealthy():
		return true
	case c.IsTrue():
		return false
	case s.hasGoodPhase() && !slices.Contains([]string{"ready", "healthy", "available", "succeeded", "progressing"}, about):
		// With a good phase, only conditions about health or progress count.
		return true
	case c.IsFalse():
		return about == "running" && s.hasEnded()
	default:
		return s.reportsHealthy() && about != "progressing"
	}
}

// unhealthy reports whether a condition, taken by itself, indicates a problem.
func (c condition) unhealthy() bool {
	switch reason := c.reason(); {
	case c.IsTrue() && c.tone == busy:
		// A Deployment keeps Progressing true once it is done, with a good reason.
		return toneOfName(words(reason)) != good && last(c.name) != "warning"
	case c.IsTrue() && slices.Equal(c.name, []string{"running"}):
		// Operators that are built on Ansible change the reason once they are done.
		return reason == "Running" && hasWord(c.Text("message"), func(word string) bool { return strings.HasPrefix(word, "reconcil") })
	case c.IsTrue():
		return c.tone == bad
	case c.tone == good:
		return !isOptional(reason) || c.isMain()
	case c.IsFalse():
		return (c.tone == neutral || c.tone == busy && len(c.name) == 1) && toneOf(reason) == bad
	default:
		return slices.Equal(c.name, []string{"progressing"}) && c.Text("status") == "Unknown" && !hasWord(reason, isStop)
	}
}

// explain takes the verdict's text from the most informative condition, which may not be the one that decided it.
func (s subject) explain(decider condition, status v1alpha1.Status) Verdict {
	best := decider
	for _, c := range s.conditions {
		if c.unhealthy() && !slices.ContainsFunc(c.name, isHistory) && c.detail() > best.detail() {
			best = c
		}
	}
	return ofCondition(best.Map, status)
}

// detail ranks how informative a condition is. A failure beats a wait, and one about a component beats a summary.
func (c condition) detail() (rank int) {
	if c.Map == nil {
		return -1
	}
	if c.Text("message") != "" {
		rank += 2
	}
	if c.tone == bad || toneOf(c.reason()) == bad {
		rank += 3
	}
	vague := !slices.ContainsFunc(words(c.reason()), func(word string) bool { return toneOfWord(word) == neutral && !isNegation(word) })
	if summary := c.isMain() || c.tone == busy && c.IsTrue(); !summary || !vague {
		rank++
	}
	return rank
}

func ofCondition(c fields.Map, status v1alpha1.Status) Verdict {
	reason := c.Text("reason")
	if reason == "" && c.IsTrue() {
		reason = c.Text("type")
	}
	return New(status, reason, cmp.Or(c.Text("message"), c.Text("type")+" is "+cmp.Or(c.Text("status"), "unset")))
}
