package health

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	celast "github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/ext"

	rulesv1alpha1 "github.com/resourcegroup-operator/resourcegroup-operator/api/rules/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// Rule is a compiled HealthRule.
type Rule struct {
	// Source is what the rule was compiled from. Rules with equal sources give the same verdicts.
	Source  RuleSource
	builtIn bool
	// checks are tried in order.
	checks  []check
	message cel.Program
	// readsTime is whether a check uses nowVariable.
	readsTime bool
	// rank is lower for an older rule.
	rank int
}

// RuleSource identifies a rule and its text.
type RuleSource struct {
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

// DuplicateMessage returns the status message for a newer rule that targets the same objects.
func (r *Rule) DuplicateMessage() string {
	return r.String() + " is for the same objects, and is used instead"
}

func compile(source RuleSource) (*Rule, error) {
	spec := source.Spec
	if strings.TrimSpace(spec.Current) == "" {
		return nil, errors.New("spec.current is required")
	}
	env, err := cel.NewEnv(cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.DefaultUTCTimeZone(true),
		ext.Strings(), ext.Sets(), ext.Encoders(), bindOptionalTargets)
	if err != nil {
		return nil, fmt.Errorf("preparing CEL: %w", err)
	}
	rule := &Rule{Source: source}
	for _, e := range []struct {
		field, text string
		status      v1alpha1.Status
	}{
		{"inProgress", spec.InProgress, v1alpha1.InProgress},
		{"failed", spec.Failed, v1alpha1.Failed},
		{"current", spec.Current, v1alpha1.Current},
	} {
		if strings.TrimSpace(e.text) == "" {
			continue
		}
		program, readsTime, err := compileExpression(env, e.text, cel.BoolType)
		if err != nil {
			return nil, fmt.Errorf("spec.%s: %w", e.field, err)
		}
		rule.checks = append(rule.checks, check{e.field, e.status, program})
		rule.readsTime = rule.readsTime || readsTime
	}
	if strings.TrimSpace(spec.Message) == "" {
		return rule, nil
	}
	message, readsTime, err := compileExpression(env, spec.Message, cel.StringType)
	if err != nil {
		return nil, fmt.Errorf("spec.message: %w", err)
	}
	if readsTime {
		return nil, errors.New("spec.message: it may not use now, since each change to it would be a write; show the object's own time")
	}
	rule.message = message
	return rule, nil
}

var isTypeName = anyOf("bool bytes double int list map null_type optional_type string type uint")

// nowVariable is the name of the time in an expression.
const nowVariable = "now"

// compileExpression declares each unknown name as a top-level field of the object, so that functions and the type of
// the result can still be checked.
func compileExpression(env *cel.Env, expression string, want *cel.Type) (_ cel.Program, readsTime bool, _ error) {
	if len(expression) > maxExpression {
		return nil, false, fmt.Errorf("it is over the limit of %d KiB", maxExpression>>10)
	}
	parsed, issues := env.Parse(expression)
	if issues.Err() != nil {
		return nil, false, firstIssue(issues)
	}
	untypeVariables(parsed.NativeRep())
	var variables []cel.EnvOption
	celast.PreOrderVisit(parsed.NativeRep().Expr(), celast.NewExprVisitor(func(e celast.Expr) {
		switch {
		case e.Kind() != celast.IdentKind || isTypeName(e.AsIdent()):
		case e.AsIdent() == nowVariable:
			variables, readsTime = append(variables, cel.Variable(nowVariable, cel.TimestampType)), true
		default:
			variables = append(variables, cel.Variable(e.AsIdent(), cel.DynType))
		}
	}))
	env, err := env.Extend(variables...)
	if err != nil {
		return nil, false, err
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil {
		return nil, false, firstIssue(issues)
	}
	if got := checked.OutputType(); !got.IsExactType(want) && !got.IsExactType(cel.DynType) {
		return nil, false, fmt.Errorf("1:1: gives %s, not %s", got, want)
	}
	program, err := env.Program(checked,
		cel.CostLimit(costLimit), cel.CostTracking(costEstimator{}), cel.CustomDecoratorV2(checkCostFirst(env)))
	return program, readsTime, err
}

func firstIssue(issues *cel.Issues) error {
	issue := issues.Errors()[0]
	return fmt.Errorf("%d:%d: %s", issue.Location.Line(), issue.Location.Column()+1, issue.Message)
}
