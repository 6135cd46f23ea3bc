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
	switch stalled, reconciling := s.condition("stalled"), s.condition("reconciling"); {
	case stalled.IsTrue():
		return s.explain(stalled, v1alpha1.Failed)
	case reconciling.IsTrue() && reconciling.reason() == "ProgressingWithRetry" && s.condition("ready").isFinal():
		// Controllers that are built on Flux's runtime go on trying what has failed.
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
		case c.tone != bad || !c.IsTrue() || len(c.name) > 1 && s.outweighs(c):
		case toneOf(c.reason()) == busy && says(c.reason(), isChange):
			// Degraded is often true until the first Pods are up.
			return s.explain(c, v1alpha1.InProgress)
		default:
			return s.explain(c, v1alpha1.Failed)
		}
	}
	return Verdict{}
}

// outweighs reports whether Ready=True leaves a failure as a side issue, or as one that was never taken back.
func (s subject) outweighs(failure condition) bool {
	ready := s.condition("ready")
	aboutTheSpec := slices.ContainsFunc(failure.name, func(word string) bool {
		return slices.Contains([]string{"reconcile", "reconciliation", "sync", "apply", "update", "upgrade", "spec", "config", "configuration", "invalid", "terminal"}, word)
	})
	return ready.IsTrue() && (!aboutTheSpec || failure.Time("lastTransitionTime").Before(ready.Time("lastTransitionTime")))
}

// isMain reports whether a condition speaks for the whole object.
func (c condition) isMain() bool {
	return slices.Contains([]string{
		"ready", "available", "healthy", "succeeded", "synced", "reconciled", "accepted", "admitted", "programmed", "resolved refs", "valid",
	}, strings.Join(c.name, " "))
}

// mainCondition finds one that does not hold. Of several, a failure wins, and then Ready.
func (s subject) mainCondition() Verdict {
	var open condition
	for _, c := range s.conditions {
		switch {
		case !c.isMain() || c.IsTrue() || !c.IsFalse() && s.isReady():
		case c.isFinal():
			return s.explain(c, v1alpha1.Failed)
		case open.Node == nil || c.name[0] == "ready":
			open = c
		}
	}
	if open.Node == nil {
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
		return !says(c.reason(), func(word string) bool { return isChange(word) || word == "running" || word == "started" })
	default:
		// These are rulings.
		return slices.Contains([]string{"accepted", "admitted", "resolved", "valid"}, c.name[0]) && toneOfName(words(c.reason())) != busy
	}
}

func (s subject) ready() Verdict {
	if s.isReady() {
		return New(v1alpha1.Current, "", "")
	}
	return Verdict{}
}

// otherConditions finds any that is troubled.
func (s subject) otherConditions() Verdict {
	var verdict Verdict
	for _, c := range s.conditions {
		switch {
		case len(s.conditions) == 1 && c.tone == neutral && c.IsFalse() && toneOf(c.reason()) == busy && !s.affirms():
			// It is all that the controller has to say.
			return ofCondition(c.Node, v1alpha1.InProgress)
		case !c.troubled() || s.overrules(c):
		case toneOf(c.reason()) == bad && (c.IsTrue() || c.IsFalse()):
			return s.explain(c, v1alpha1.Failed)
		case verdict.Status == "":
			verdict = s.explain(c, v1alpha1.InProgress)
		}
	}
	return verdict
}

// overrules reports whether the rest of the status takes the weight off a troubled condition.
func (s subject) overrules(c condition) bool {
	about := last(c.name)
	switch {
	case slices.ContainsFunc(c.name, isHistory) && s.affirms():
		return true
	case c.IsTrue():
		return false
	case s.reassures() && !slices.Contains([]string{"ready", "healthy", "available", "succeeded", "progressing"}, about):
		// Beside a good phase it must be about health, or about work.
		return true
	case c.IsFalse():
		return about == "running" && s.hasEnded()
	default:
		return s.affirms() && about != "progressing"
	}
}

// troubled reports whether a condition, taken by itself, speaks against the object.
func (c condition) troubled() bool {
	switch reason := c.reason(); {
	case c.IsTrue() && c.tone == busy:
		// A Deployment keeps Progressing true once it is done, with a good reason.
		return toneOfName(words(reason)) != good && last(c.name) != "warning"
	case c.IsTrue() && slices.Equal(c.name, []string{"running"}):
		// Operators that are built on Ansible change the reason once they are done.
		return reason == "Running" && says(c.Text("message"), func(word string) bool { return strings.HasPrefix(word, "reconcil") })
	case c.IsTrue():
		return c.tone == bad
	case c.tone == good:
		return !isOptional(reason) || c.isMain()
	case c.IsFalse():
		return (c.tone == neutral || c.tone == busy && len(c.name) == 1) && toneOf(reason) == bad
	default:
		return slices.Equal(c.name, []string{"progressing"}) && c.Text("status") == "Unknown" && !says(reason, isStop)
	}
}

// explain words a verdict by the condition that says most, which may not be the one that decided.
func (s subject) explain(decider condition, status v1alpha1.Status) Verdict {
	best := decider
	for _, c := range s.conditions {
		if c.troubled() && !slices.ContainsFunc(c.name, isHistory) && c.detail() > best.detail() {
			best = c
		}
	}
	return ofCondition(best.Node, status)
}

// detail ranks a condition as a cause. A failure says more than a wait, and one about a part more than a summary.
func (c condition) detail() (rank int) {
	if c.Node == nil {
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

// ofCondition makes a verdict of a condition.
func ofCondition(c node.Node, status v1alpha1.Status) Verdict {
	reason := c.Text("reason")
	if reason == "" && c.IsTrue() {
		reason = c.Text("type")
	}
	return New(status, reason, cmp.Or(c.Text("message"), c.Text("type")+" is "+cmp.Or(c.Text("status"), "unset")))
}
