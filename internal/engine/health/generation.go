package health

import (
	"cmp"
	"fmt"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

const generationDoc = "`observedGeneration`, on the status or on Ready, is behind the object's generation. That gives InProgress. Some " +
	"controllers advance it only after a success, so a condition with the present generation still decides, and one with " +
	"none counts against the object if it has changed since the spec did. An older error is only quoted. A string is read " +
	"if it is a number."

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

// judgeCurrentConditions judges by the conditions that are about the present spec when the rest of the status is stale: many
// controllers advance observedGeneration only after a success. The result can be Failed or InProgress, but never Current.
func (s subject) judgeCurrentConditions(lag Verdict, judge func(subject) Verdict) Verdict {
	var present []any
	for _, c := range s.conditions {
		if s.isOfCurrentGeneration(c) || s.hasChangedSinceSpec(c) {
			present = append(present, map[string]any(c.Map))
		}
	}
	if narrowed := s.with(fields.Map{"conditions": present}); narrowed.hasCondition(condition.isUnhealthy) {
		if verdict := judge(narrowed); verdict.IsUnready() {
			verdict.IsBehind = true
			return verdict
		}
	}
	// A condition that goes from one error to another keeps its time.
	for _, c := range s.conditions {
		if c.Count("observedGeneration") == 0 && c.isUnhealthy() && c.reasonTone() == bad {
			said := text.Join(", ", c.reason(), c.Text("message"))
			lag.Message = text.Line(lag.Message+"; its last error, which may be about an earlier spec, is "+said, MaxMessage)
			break
		}
	}
	lag.IsBehind = true
	return lag
}

// hasChangedSinceSpec is for a condition that has no generation of its own. It needs the time at which the spec was changed.
func (s subject) hasChangedSinceSpec(c condition) bool {
	isDated := s.specChanged.After(s.created) && !transitionTime(c.Map).IsZero()
	return c.Count("observedGeneration") == 0 && isDated && !s.isLeftOver(c)
}
