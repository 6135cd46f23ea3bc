package health

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	celast "github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// costLimit bounds one evaluation, in CEL's units: about one for each step.
const costLimit = 250_000

// Rule is a compiled HealthRule.
type Rule struct {
	// Source is what the rule was made of. Rules with equal sources judge alike.
	Source  Source
	builtIn bool
	// checks are tried in order.
	checks  []check
	message cel.Program
}

// Source identifies a rule and its text.
type Source struct {
	Name string
	Spec rulesv1alpha1.HealthRuleSpec
}

type check struct {
	field   string
	status  v1alpha1.Status
	program cel.Program
}

func (r *Rule) String() string {
	if r.builtIn {
		return "built-in: " + r.Source.Name
	}
	return "HealthRule/" + r.Source.Name
}

func compile(source Source) (*Rule, error) {
	spec := source.Spec
	if strings.TrimSpace(spec.Current) == "" {
		return nil, errors.New("spec.current is required")
	}
	env, err := cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		ext.Strings(), ext.Sets(), ext.Encoders())
	if err != nil {
		return nil, fmt.Errorf("preparing CEL: %w", err)
	}
	rule := &Rule{Source: source}
	for _, e := range []struct {
		field, text string
		status      v1alpha1.Status
	}{
		{"inProgress", spec.InProgress, v1alpha1.InProgress}, {"failed", spec.Failed, v1alpha1.Failed}, {"current", spec.Current, v1alpha1.Current},
	} {
		if strings.TrimSpace(e.text) == "" {
			continue
		}
		program, err := compileExpression(env, e.text, cel.BoolType)
		if err != nil {
			return nil, fmt.Errorf("spec.%s: %w", e.field, err)
		}
		rule.checks = append(rule.checks, check{e.field, e.status, program})
	}
	if strings.TrimSpace(spec.Message) != "" {
		if rule.message, err = compileExpression(env, spec.Message, cel.StringType); err != nil {
			return nil, fmt.Errorf("spec.message: %w", err)
		}
	}
	return rule, nil
}

// compileExpression takes each unknown name for a top-level field of the object,
// so that functions and the type of the result can still be checked.
func compileExpression(env *cel.Env, expression string, want *cel.Type) (cel.Program, error) {
	parsed, issues := env.Parse(expression)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	typeNames := []string{"bool", "bytes", "double", "int", "list", "map", "null_type", "optional_type", "string", "type", "uint"}
	var fields []cel.EnvOption
	celast.PreOrderVisit(parsed.NativeRep().Expr(), celast.NewExprVisitor(func(e celast.Expr) {
		if e.Kind() == celast.IdentKind && !slices.Contains(typeNames, e.AsIdent()) {
			fields = append(fields, cel.Variable(e.AsIdent(), cel.DynType))
		}
	}))
	env, err := env.Extend(fields...)
	if err != nil {
		return nil, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, firstIssue(issues)
	}
	if got := checked.OutputType(); !got.IsExactType(want) && !got.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("1:1: gives %s, not %s", got, want)
	}
	return env.Program(checked, cel.CostLimit(costLimit))
}

func firstIssue(issues *cel.Issues) error {
	issue := issues.Errors()[0]
	return fmt.Errorf("%d:%d: %s", issue.Location.Line(), issue.Location.Column()+1, issue.Message)
}

func (r *Rule) evaluate(obj *unstructured.Unstructured) Verdict {
	s := subjectOf(obj, Traits{})
	lag := s.behind(s.status)
	if r.builtIn {
		lag = s.lagging()
	}
	if lag.Status != "" {
		return lag
	}
	for _, c := range r.checks {
		holds, err := run[bool](c.program, obj)
		switch {
		case err != nil && len(s.status) == 0:
			return noStatus()
		case err != nil:
			return New(v1alpha1.Unknown, v1alpha1.ReasonRuleError, fmt.Sprintf("%s: spec.%s: %v", r, c.field, err))
		case holds:
			return r.explain(obj, c.status, c.field+" is true")
		}
	}
	return r.explain(obj, v1alpha1.InProgress, "current is false")
}

// explain words a verdict by the rule's message, else as a convention would,
// else by naming the expression that decided.
func (r *Rule) explain(obj *unstructured.Unstructured, status v1alpha1.Status, decided string) Verdict {
	if status == v1alpha1.Current {
		return New(status, "", "")
	}
	// What Ready says comes first, as it is meant for people.
	s := subjectOf(obj, Traits{HasStatus: true})
	words := s.mainCondition()
	if words.Status == "" {
		words, _, _ = byConvention(obj, s.traits)
	}
	reason, message := cmp.Or(words.Reason, v1alpha1.ReasonRuleMatched), cmp.Or(words.Message, fmt.Sprintf("%s: %s", r, decided))
	if r.message != nil {
		// A message that cannot be made must not cost the verdict.
		if own, err := run[string](r.message, obj); err == nil && own != "" {
			message = own
		}
	}
	return New(status, reason, message)
}

func run[T bool | string](program cel.Program, obj *unstructured.Unstructured) (result T, err error) {
	value, _, err := program.Eval(obj.Object)
	if err != nil {
		return result, err
	}
	result, ok := value.Value().(T)
	if !ok {
		return result, fmt.Errorf("gives %s, not %T", value.Type().TypeName(), result)
	}
	return result, nil
}
