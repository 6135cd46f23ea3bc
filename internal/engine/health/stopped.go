package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// runIntent is whether the spec asks for the object to run or to be stopped.
type runIntent int

const (
	intentUnset runIntent = iota
	intentRun
	intentStop
)

// runIntent reads the likes of suspend: true, running: false, runStrategy: Halted and replicas: 0.
func (s subject) runIntent() (intent runIntent) {
	if replicas, set := s.spec.Number("replicas"); set && replicas == 0 {
		return intentStop
	}
	for _, key := range s.spec.Keys() {
		value := s.spec.Text(key)
		if value == "" {
			continue
		}
		name := words(key)
		aboutRunning := isStateWord(last(name)) || slices.Contains([]string{"running", "runStrategy", "online", "enabled"}, key)
		switch {
		case len(name) == 1 && isStop(name[0]) && value == "true", aboutRunning && (value == "false" || hasWord(value, isStop)):
			return intentStop
		case aboutRunning && key != "enabled" && slices.Contains([]string{"true", "running", "always", "on", "started"}, strings.ToLower(value)):
			intent = intentRun
		}
	}
	return intent
}

// stopped checks a status that says "stopped" against what the spec asks for.
func (s subject) stopped() Verdict {
	at := slices.IndexFunc(s.phases, func(p phase) bool { return p.main && hasWord(p.value, isStop) })
	// "Paused" usually means that reconciliation is paused, which says nothing about the object's health.
	isOff := func(word string) bool { return isStop(word) && word != "paused" }
	byCondition := slices.ContainsFunc(s.conditions, func(c condition) bool {
		return c.IsTrue() && len(c.name) == 1 && isOff(c.name[0]) || c.isMain() && c.IsFalse() && hasWord(c.reason(), isOff)
	})
	replicas, scaled := s.spec.Number("replicas")
	empty := scaled && replicas == 0 && s.status.Count("replicas") == 0 && len(s.conditions) > 0 && !slices.ContainsFunc(s.conditions, func(c condition) bool {
		return c.unhealthy() && (toneOf(c.reason()) == bad || !slices.Contains([]string{"ready", "available"}, last(c.name)))
	})
	if at < 0 && !byCondition && !empty || s.lifecycle() == runsToCompletion {
		return Verdict{}
	}
	switch intent := s.runIntent(); {
	case intent == intentStop && (at >= 0 || !slices.ContainsFunc(s.conditions, func(c condition) bool { return c.isMain() && c.isFinal() })):
		return Current()
	case intent == intentRun && at >= 0:
		return cmp.Or(s.mainCondition(), s.explainPhase(s.phases[at], v1alpha1.InProgress))
	default:
		return Verdict{}
	}
}
