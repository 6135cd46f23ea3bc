package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// wish is what a spec says about running at all.
type wish int

const (
	unsaid wish = iota
	toRun
	toStop
)

// wish reads the likes of suspend: true, running: false, runStrategy: Halted and replicas: 0.
func (s subject) wish() (said wish) {
	if replicas, set := s.spec.Number("replicas"); set && replicas == 0 {
		return toStop
	}
	for _, key := range s.spec.Keys() {
		value := s.spec.Text(key)
		if value == "" {
			continue
		}
		name := words(key)
		aboutRunning := isStateWord(last(name)) || slices.Contains([]string{"running", "runStrategy", "online", "enabled"}, key)
		switch {
		case len(name) == 1 && isStop(name[0]) && value == "true", aboutRunning && (value == "false" || says(value, isStop)):
			return toStop
		case aboutRunning && key != "enabled" && slices.Contains([]string{"true", "running", "always", "on", "started"}, strings.ToLower(value)):
			said = toRun
		}
	}
	return said
}

// stopped compares a status that says so with what the spec asks for.
func (s subject) stopped() Verdict {
	at := slices.IndexFunc(s.phases, func(p phase) bool { return p.main && says(p.value, isStop) })
	// A controller that is told to pause its own work says nothing of the object's health.
	isOff := func(word string) bool { return isStop(word) && word != "paused" }
	byCondition := slices.ContainsFunc(s.conditions, func(c condition) bool {
		return c.IsTrue() && len(c.name) == 1 && isOff(c.name[0]) || c.isMain() && c.IsFalse() && says(c.reason(), isOff)
	})
	replicas, scaled := s.spec.Number("replicas")
	empty := scaled && replicas == 0 && s.status.Count("replicas") == 0 && len(s.conditions) > 0 && !slices.ContainsFunc(s.conditions, func(c condition) bool {
		return c.troubled() && (toneOf(c.reason()) == bad || !slices.Contains([]string{"ready", "available"}, last(c.name)))
	})
	if at < 0 && !byCondition && !empty || s.sortOfKind() == ends {
		return Verdict{}
	}
	switch wish := s.wish(); {
	case wish == toStop && (at >= 0 || !slices.ContainsFunc(s.conditions, func(c condition) bool { return c.isMain() && c.isFinal() })):
		return New(v1alpha1.Current, "", "")
	case wish == toRun && at >= 0:
		return cmp.Or(s.mainCondition(), s.explainPhase(s.phases[at], v1alpha1.InProgress))
	default:
		return Verdict{}
	}
}
