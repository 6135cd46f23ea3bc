package health

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/node"
)

// behind is the verdict on a status or a condition that is about an older spec.
func (s subject) behind(n node.Node) Verdict {
	if observed, numeric := n.Number("observedGeneration"); numeric && s.generation > 0 && observed < s.generation {
		return New(v1alpha1.InProgress, v1alpha1.ReasonGenerationNotObserved,
			fmt.Sprintf("generation is %d, but its controller has seen only %d", s.generation, observed))
	}
	return Verdict{}
}

// conditionBehind goes by Ready, or where there is none, by the others that speak for the whole object.
func (s subject) conditionBehind() (verdict Verdict) {
	for _, name := range []string{"ready", "available", "accepted", "programmed", "valid", "succeeded"} {
		// A controller that does not track generations may still write a zero.
		if c := s.condition(name); c.Count("observedGeneration") > 0 {
			verdict = cmp.Or(verdict, s.behind(c.Node))
		}
		if s.condition("ready").Node != nil {
			break
		}
	}
	return verdict
}

func (s subject) isPresent(c condition) bool {
	return s.generation > 0 && c.Count("observedGeneration") >= s.generation
}

// lagging is the verdict on a status that is about an older spec. Ready's own word beats the status's.
func (s subject) lagging() Verdict {
	if ready := s.condition("ready"); ready.IsTrue() && s.isPresent(ready) {
		return Verdict{}
	}
	return s.behind(s.status)
}

// despite lets the conditions that are about the present spec decide, where the rest
// of the status lags: many controllers move observedGeneration only after a success.
// They may say what is wrong, and never that all is well.
func (s subject) despite(lag Verdict, judge func(subject) Verdict) Verdict {
	var present []any
	for _, c := range s.conditions {
		if s.isPresent(c) {
			present = append(present, map[string]any(c.Node))
		}
	}
	narrowed := s.with(node.Node{"conditions": present})
	if !slices.ContainsFunc(narrowed.conditions, condition.troubled) {
		return lag
	}
	if verdict := judge(narrowed); verdict.Status == v1alpha1.Failed || verdict.Status == v1alpha1.InProgress {
		return verdict
	}
	return lag
}
