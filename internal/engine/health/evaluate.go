package health

import (
	"cmp"
	"fmt"
	"maps"
	"sort"
	"time"

	"github.com/google/cel-go/cel"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// lookAhead is how far ahead the verdict of a rule that reads the time is worked out.
const lookAhead = time.Minute

// timedObject keeps the full object, since its verdict depends on the time of evaluation.
type timedObject struct {
	rule *Rule
	obj  object
}

func (r *Rule) judge(o object) Verdict {
	if !r.readsTime {
		return r.evaluate(o, time.Time{})
	}
	// Copy the object, since a pointer to a list item would keep the whole page in memory.
	return Verdict{Status: v1alpha1.InProgress, timed: &timedObject{r, o.with(nil)}}
}

// at returns the verdict at a time. Its deadline is the first whole second at which the status differs, or the end of lookAhead.
func (t *timedObject) at(now time.Time) Verdict {
	verdict, second := t.rule.evaluate(t.obj, now), now.Truncate(time.Second)
	differs := func(after time.Duration) bool {
		return t.rule.evaluate(t.obj, second.Add(after)).Status != verdict.Status
	}
	lasts := lookAhead
	if differs(lasts) {
		endOfSecond := func(i int) time.Duration { return time.Duration(i+1) * time.Second }
		lasts = endOfSecond(sort.Search(int(lookAhead/time.Second), func(i int) bool { return differs(endOfSecond(i)) }))
	}
	return withGrace(t.obj, verdict).until(second.Add(lasts), verdict.Status)
}

func (r *Rule) evaluate(o object, now time.Time) Verdict {
	variables := maps.Clone(o.Object)
	if r.readsTime {
		variables[nowVariable] = now
	}
	if r.builtIn && variables["spec"] == nil {
		variables["spec"] = map[string]any{}
	}
	s := subjectOf(o, Traits{HasStatus: true})
	lag := s.staleStatus()
	if r.builtIn {
		lag = cmp.Or(lag, s.staleCondition())
	}
	if lag.Status == "" {
		return r.check(s, variables)
	}
	return s.judgeCurrentConditions(lag, func(present subject) Verdict {
		variables["status"] = map[string]any(present.status)
		if verdict := r.check(present, variables); verdict.Status != v1alpha1.Unknown {
			return verdict
		}
		return present.explain(condition{}, v1alpha1.InProgress)
	})
}

func (r *Rule) check(s subject, variables map[string]any) Verdict {
	for _, c := range r.checks {
		holds, err := run[bool](c.program, variables)
		switch {
		case err != nil && len(s.status) == 0:
			return noStatus()
		case err != nil:
			return New(v1alpha1.Unknown, v1alpha1.ReasonRuleError, fmt.Sprintf("%s: spec.%s: %v", r, c.field, err))
		case holds:
			return r.explain(s, variables, c.status, c.field+" is true")
		}
	}
	return r.explain(s, variables, v1alpha1.InProgress, "current is false")
}

// explain takes the verdict's text from the rule's message, else from the conventions, else names the deciding expression.
func (r *Rule) explain(s subject, variables map[string]any, status v1alpha1.Status, decided string) Verdict {
	if status == v1alpha1.Current {
		return Current()
	}
	// Prefer the main condition, whose message is meant for people.
	found := s.mainCondition()
	if found.Status == "" {
		found, _ = s.byConvention()
	}
	message := cmp.Or(found.Message, r.String()+": "+decided)
	if r.message != nil {
		// An error in the message expression must not change the status.
		own, err := run[string](r.message, variables)
		message = cmp.Or(own, message)
		if err != nil && !r.builtIn {
			message = fmt.Sprintf("%s (%s: spec.message: %v)", text.Line(message, MaxMessage/2), r, err)
		}
	}
	return New(status, cmp.Or(found.Reason, v1alpha1.ReasonRuleMatched), message)
}

func run[T bool | string](program cel.Program, variables map[string]any) (result T, err error) {
	value, _, err := program.Eval(variables)
	if err != nil {
		return result, err
	}
	result, ok := value.Value().(T)
	if !ok {
		return result, fmt.Errorf("gives %s, not %T", value.Type().TypeName(), result)
	}
	return result, nil
}
