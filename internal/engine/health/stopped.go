package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// stopped checks a status that says "stopped" against what the spec asks for.
func (s subject) stopped() Verdict {
	at := slices.IndexFunc(s.phases, func(p phase) bool { return p.isMain && p.isStopped() })
	byPhase := at >= 0
	isStopped := byPhase || s.hasCondition(condition.isStopped) || s.isScaledToZero()
	if !isStopped || s.lifecycle() == runsToCompletion {
		return Verdict{}
	}
	hasFailed := !byPhase && s.hasCondition(func(c condition) bool { return c.isMain() && c.isFinal() })
	switch wantsRun, wantsStop := s.readIntent(); {
	case wantsStop && !hasFailed:
		return Current()
	case wantsRun && byPhase:
		return cmp.Or(s.mainCondition(), s.explainPhase(s.phases[at], v1alpha1.InProgress))
	default:
		return Verdict{}
	}
}

func (c condition) isStopped() bool {
	// "Paused" usually means that reconciliation is paused, which says nothing about the object's health.
	isOff := func(word string) bool { return isStop(word) && word != "paused" }
	if c.IsTrue() {
		return isOff(c.name.sole())
	}
	return c.IsFalse() && c.isMain() && hasWord(c.reason(), isOff)
}

// isScaledToZero reports whether no replica is wanted or left, and the conditions report nothing worse than that.
func (s subject) isScaledToZero() bool {
	isWorse := func(c condition) bool {
		isExpected := isOneOf(c.name.last(), "ready", "available") && c.reasonTone() != bad
		return c.isUnhealthy() && !isExpected
	}
	isEmpty := s.wantsNoReplicas() && s.status.Count("replicas") == 0
	return isEmpty && len(s.conditions) > 0 && !s.hasCondition(isWorse)
}

func (s subject) wantsNoReplicas() bool {
	replicas, set := s.spec.Number("replicas")
	return set && replicas == 0
}

// readIntent reads the likes of suspend: true, running: false, runStrategy: Halted and replicas: 0.
func (s subject) readIntent() (wantsRun, wantsStop bool) {
	if s.wantsNoReplicas() {
		return false, true
	}
	for _, key := range s.spec.Keys() {
		name, value := wordsOf(key), s.spec.Text(key)
		isSwitch := isStateWord(name.last()) || isOneOf(key, "running", "runStrategy", "online", "enabled")
		switch {
		case isStop(name.sole()) && value == "true":
			return false, true
		case !isSwitch:
		case value == "false" || hasWord(value, isStop):
			return false, true
		case key != "enabled" && isOneOf(strings.ToLower(value), "true", "running", "always", "on", "started"):
			wantsRun = true
		}
	}
	return wantsRun, false
}
