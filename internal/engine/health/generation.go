package health

import (
	"cmp"
	"fmt"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

// staleGeneration is the verdict on a status or a condition that is about an older spec.
func (s subject) staleGeneration(n fields.Map) Verdict {
	if observed, numeric := n.Number("observedGeneration"); numeric && s.generation > 0 && observed < s.generation {
		return InProgress(v1alpha1.ReasonGenerationNotObserved,
			fmt.Sprintf("generation is %d, but its controller has seen only %d", s.generation, observed))
	}
	return Verdict{}
}

// staleCondition checks Ready or, if there is none, the other conditions that describe the whole object.
func (s subject) staleCondition() (verdict Verdict) {
	for _, name := range []string{"ready", "available", "accepted", "programmed", "valid", "succeeded"} {
		// A controller that does not track generations may still write a zero.
		if c := s.condition(name); c.Count("observedGeneration") > 0 {
			verdict = cmp.Or(verdict, s.staleGeneration(c.Map))
		}
		if s.condition("ready").Map != nil {
			break
		}
	}
	return verdict
}

func (s subject) isOfCurrentGeneration(c condition) bool {
	return s.generation > 0 && c.Count("observedGeneration") >= s.generation
}

// staleStatus is the verdict on a status that is about an older spec. Ready's own generation takes precedence.
func (s subject) staleStatus() Verdict {
	if ready := s.condition("ready"); ready.IsTrue() && s.isOfCurrentGeneration(ready) {
		return Verdict{}
	}
	return s.staleGeneration(s.status)
}

// judgeCurrentConditions judges by the conditions of the current generation when the rest of the status is stale: many
// controllers advance observedGeneration only after a success. The result can be Failed or InProgress, but never Current.
func (s subject) judgeCurrentConditions(lag Verdict, judge func(subject) Verdict) Verdict {
	var present []any
	for _, c := range s.conditions {
		if s.isOfCurrentGeneration(c) {
			present = append(present, map[string]any(c.Map))
		}
	}
	narrowed := s.with(fields.Map{"conditions": present})
	if !narrowed.hasCondition(condition.isUnhealthy) {
		return lag
	}
	if verdict := judge(narrowed); verdict.IsUnready() {
		return verdict
	}
	return lag
}
