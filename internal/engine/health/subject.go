package health

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// subject is an object, or a part of its status, as the conventions read it.
type subject struct {
	kind         string
	spec, status fields.Map
	generation   int64
	// specChanged is zero for a part.
	created, specChanged time.Time
	traits               Traits

	// These are read from the status, and leave out fields about the past.
	fields     []field
	phases     []phase
	conditions []condition
}

// field is a key of the status.
type field struct {
	key  string
	name words
}

// condition is the latest of its type.
type condition struct {
	fields.Map
	name words
	// tone is what it means for the condition to be true.
	tone tone
}

func (c condition) reason() string { return c.Text("reason") }

func (c condition) reasonTone() tone { return toneOf(c.reason()) }

func subjectOf(o object, traits Traits) subject {
	s := subject{kind: o.GetKind(), spec: o.spec, generation: o.GetGeneration(), traits: traits}
	s.created, s.specChanged = o.created(), SpecChanged(o.Unstructured)
	return s.with(o.status)
}

// with returns the subject with another status.
func (s subject) with(status fields.Map) subject {
	s.status, s.fields = status, nil
	for _, key := range status.Keys() {
		// Keep lastOperation, since it led to the current state.
		name := wordsOf(key)
		isPast := name.has(isHistory) && key != "lastOperation"
		if len(name) > 0 && !isPast {
			s.fields = append(s.fields, field{key, name})
		}
	}
	s.phases = s.readPhases()
	s.conditions = s.readConditions()
	return s
}

func (s subject) readConditions() (conditions []condition) {
	all, seen := s.status.List("conditions"), sets.New[string]()
	if s.logsPhases(all) {
		all = all[len(all)-1:]
	}
	for _, c := range slices.Backward(all) {
		if conditionType := c.Text("type"); !seen.Has(conditionType) {
			seen.Insert(conditionType)
			name := wordsOf(conditionType[strings.LastIndex(conditionType, "/")+1:])
			conditions = append(conditions, condition{c, name, toneOfName(name)})
		}
	}
	slices.Reverse(conditions)
	return conditions
}

// logsPhases detects a controller that appends a condition for each phase that it enters, and never resets the earlier ones.
func (s subject) logsPhases(conditions []fields.Map) bool {
	if len(conditions) < 2 || slices.ContainsFunc(conditions, func(c fields.Map) bool { return !c.IsTrue() }) {
		return false
	}
	latest := conditions[len(conditions)-1]
	isLatest := func(p phase) bool { return strings.EqualFold(p.value, latest.Text("type")) }
	isEarlier := func(c fields.Map) bool { return transitionTime(c).Before(transitionTime(latest)) }
	return s.hasMainPhase(isLatest) && slices.ContainsFunc(conditions, isEarlier)
}

// condition finds a condition by its one-word type, in lower case. Its Map is nil if there is none.
func (s subject) condition(name string) condition {
	for _, c := range s.conditions {
		if c.name.sole() == name {
			return c
		}
	}
	return condition{}
}

func (s subject) hasCondition(is func(condition) bool) bool {
	return slices.ContainsFunc(s.conditions, is)
}

// isAnyTrue takes one-word types of conditions.
func (s subject) isAnyTrue(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return s.condition(name).IsTrue() })
}

func (s subject) isReady() bool { return s.isAnyTrue("ready") }

func (s subject) hasMainPhase(is func(phase) bool) bool {
	return slices.ContainsFunc(s.phases, func(p phase) bool { return p.isMain && is(p) })
}

func (s subject) hasGoodPhase() bool {
	return s.hasMainPhase(func(p phase) bool { return p.tone == good })
}

// reportsHealthy reports whether any field or condition that describes the whole object says that it is healthy.
func (s subject) reportsHealthy() bool {
	return s.hasGoodPhase() || s.status.Text("ready") == "true" || s.isAnyTrue("ready", "available", "healthy", "succeeded")
}
