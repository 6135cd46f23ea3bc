package health

import (
	"cmp"
	"fmt"
	"maps"
	"sort"
	"time"

	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// lookAhead is how far ahead the verdict of a rule that reads the time is worked out.
const lookAhead = time.Minute

// timedObject keeps the full object, since its verdict depends on the time of evaluation.
type timedObject struct {
	rule *Rule
	obj  *unstructured.Unstructured
}

func (r *Rule) judge(obj *unstructured.Unstructured) Verdict {
	if !r.timed {
		return r.evaluate(obj, time.Time{})
	}
	// Copy the wrapper, since a pointer to a list item would keep the whole page in memory.
	return Verdict{Status: v1alpha1.InProgress, timed: &timedObject{r, &unstructured.Unstructured{Object: obj.Object}}}
}

// at returns the verdict at a time. Its deadline is the first whole second at which the status differs, or the end of lookAhead.
func (t *timedObject) at(now time.Time) Verdict {
	verdict, second := t.rule.evaluate(t.obj, now), now.Truncate(time.Second)
	differs := func(after time.Duration) bool {
		return t.rule.evaluate(t.obj, second.Add(after)).Status != verdict.Status
	}
	lasts := lookAhead
	if differs(lasts) {
		lasts = time.Second * time.Duration(1+sort.Search(int(lookAhead/time.Second), func(i int) bool { return differs(time.Second * time.Duration(i+1)) }))
	}
	return withGrace(t.obj, verdict).until(second.Add(lasts), verdict.Status)
}

func (r *Rule) evaluate(obj *unstructured.Unstructured, now time.Time) Verdict {
	variables := maps.Clone(obj.Object)
	if r.timed {
		variables[nowVariable] = now
	}
	if r.builtIn && variables["spec"] == nil {
		variables["spec"] = map[string]any{}
	}
	s := subjectOf(obj, Traits{HasStatus: true})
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
		return New(status, "", "")
	}
	// Prefer the main condition, whose message is meant for people.
	words := s.mainCondition()
	if words.Status == "" {
		words, _ = s.byConvention()
	}
	reason, message := cmp.Or(words.Reason, v1alpha1.ReasonRuleMatched), cmp.Or(words.Message, fmt.Sprintf("%s: %s", r, decided))
	if r.message != nil {
		// An error in the message expression must not change the status.
		own, err := run[string](r.message, variables)
		message = cmp.Or(own, message)
		if err != nil && !r.builtIn {
			message = fmt.Sprintf("%s (%s: spec.message: %v)", text.Line(message, MaxMessage/2), r, err)
		}
	}
	return New(status, reason, message)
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
