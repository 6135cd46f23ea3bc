package health

import (
	"cmp"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// The conventions that read status.conditions.

func (s subject) stalledOrReconciling() Verdict {
	stalled, reconciling, ready := s.condition("stalled"), s.condition("reconciling"), s.condition("ready")
	switch {
	case stalled.IsTrue():
		return s.explain(stalled, v1alpha1.Failed)
	case reconciling.IsTrue() && reconciling.reason() == "ProgressingWithRetry" && ready.isFinal():
		// Controllers that are built on Flux's runtime keep retrying after a failure.
		return s.explain(ready, v1alpha1.Failed)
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
		case c.tone != bad || !c.IsTrue() || s.readyOverrides(c):
		case c.reasonTone() == busy && hasWord(c.reason(), isChange):
			// Degraded is often true until the first Pods are up.
			return s.explain(c, v1alpha1.InProgress)
		default:
			return s.explain(c, v1alpha1.Failed)
		}
	}
	return Verdict{}
}

var isAboutSpec = anyOf("reconcile reconciliation sync apply update upgrade spec config configuration invalid terminal")

// readyOverrides reports whether Ready=True shows that a failure of a part, such as BackupFailed, is a side issue or is stale.
func (s subject) readyOverrides(failure condition) bool {
	ready := s.condition("ready")
	if len(failure.name) == 1 || !ready.IsTrue() {
		return false
	}
	return !failure.name.has(isAboutSpec) || transitionTime(failure.Map).Before(transitionTime(ready.Map))
}

// isMain reports whether a condition describes the whole object.
func (c condition) isMain() bool {
	return isOneOf(strings.Join(c.name, " "), "ready", "available", "healthy", "succeeded", "synced", "reconciled",
		"accepted", "admitted", "programmed", "resolved refs", "valid")
}

// mainCondition finds a main condition that is not True. Of several, a failure wins, and then Ready.
func (s subject) mainCondition() Verdict {
	var open condition
	for _, c := range s.conditions {
		switch {
		case !c.isMain() || c.IsTrue():
		case !c.IsFalse() && s.isReady():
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
	case c.reasonTone() == bad || severity == "Error":
		return true
	case c.name[0] == "succeeded":
		return !hasWord(c.reason(), func(word string) bool { return isChange(word) || isOneOf(word, "running", "started") })
	default:
		// These types report a decision, and not progress.
		return isOneOf(c.name[0], "accepted", "admitted", "resolved", "valid") && toneOfName(wordsOf(c.reason())) != busy
	}
}

func (s subject) ready() Verdict {
	if s.isReady() {
		return Current()
	}
	return Verdict{}
}

// otherConditions finds any other condition that is unhealthy.
func (s subject) otherConditions() (verdict Verdict) {
	for _, c := range s.conditions {
		// A type that says nothing about health still counts if the controller reports no other.
		isOnlySignal := len(s.conditions) == 1 && c.tone == neutral && !s.reportsHealthy()
		isKnown := c.IsTrue() || c.IsFalse()
		switch {
		case isOnlySignal && c.IsFalse() && c.reasonTone() == busy:
			return ofCondition(c.Map, v1alpha1.InProgress)
		case !c.isUnhealthy() || s.isMinor(c):
		case isKnown && c.reasonTone() == bad:
			return s.explain(c, v1alpha1.Failed)
		case verdict.Status == "":
			verdict = s.explain(c, v1alpha1.InProgress)
		}
	}
	return verdict
}

// isMinor reports whether the rest of the status shows that an unhealthy condition does not matter.
func (s subject) isMinor(c condition) bool {
	about := c.name.last()
	switch {
	case c.name.has(isHistory) && s.reportsHealthy():
		return true
	case c.IsTrue():
		return false
	case s.hasGoodPhase() && !isOneOf(about, "ready", "healthy", "available", "succeeded", "progressing"):
		// With a good phase, only conditions about health or progress count.
		return true
	case c.IsFalse():
		return about == "running" && s.hasEnded()
	default:
		return s.reportsHealthy() && about != "progressing"
	}
}

// isUnhealthy reports whether a condition, taken by itself, indicates a problem.
func (c condition) isUnhealthy() bool {
	switch reason := c.reason(); {
	case c.IsTrue() && c.tone == busy:
		// A Deployment keeps Progressing true once it is done, with a good reason.
		return toneOfName(wordsOf(reason)) != good && c.name.last() != "warning"
	case c.IsTrue() && c.name.sole() == "running":
		// Operators that are built on Ansible change the reason once they are done.
		return reason == "Running" && hasWord(c.Text("message"), func(word string) bool { return strings.HasPrefix(word, "reconcil") })
	case c.IsTrue():
		return c.tone == bad
	case c.tone == good:
		return !isOptional(wordsOf(reason)) || c.isMain()
	case c.IsFalse():
		isActivity := c.tone == busy && len(c.name) == 1
		goesByReason := isActivity || c.tone == neutral
		return goesByReason && toneOf(reason) == bad
	default:
		return c.name.sole() == "progressing" && c.Text("status") == "Unknown" && !hasWord(reason, isStop)
	}
}

// explain takes the verdict's text from the most informative condition, which may not be the decider.
func (s subject) explain(decider condition, status v1alpha1.Status) Verdict {
	best := decider
	for _, c := range s.conditions {
		isFresher := c.detail() == best.detail() && s.isLeftOver(best) && !s.isLeftOver(c)
		isBetter := c.detail() > best.detail() || isFresher
		if c.isUnhealthy() && !c.name.has(isHistory) && isBetter {
			best = c
		}
	}
	return ofCondition(best.Map, status)
}

// detail ranks how informative a condition is. A failure beats a wait, and a condition about a component beats a summary.
func (c condition) detail() (rank int) {
	if c.Map == nil {
		return -1
	}
	if c.Text("message") != "" {
		rank += 2
	}
	if c.tone == bad || c.reasonTone() == bad {
		rank += 3
	}
	isUnderWay := c.tone == busy && c.IsTrue()
	isSummary := c.isMain() || isUnderWay
	isSpecific := func(word string) bool { return toneOfWord(word) == neutral && !isNegation(word) }
	if !isSummary || wordsOf(c.reason()).has(isSpecific) {
		rank++
	}
	return rank
}

func ofCondition(c fields.Map, status v1alpha1.Status) Verdict {
	reason := c.Text("reason")
	if reason == "" && c.IsTrue() {
		reason = c.Text("type")
	} else if c.IsFalse() && toneOf(reason) == good {
		reason = v1alpha1.ReasonNotReady // Some controllers give a condition the same reason whatever its status.
	}
	return New(status, reason, cmp.Or(c.Text("message"), c.Text("type")+" is "+cmp.Or(c.Text("status"), "unset")))
}
