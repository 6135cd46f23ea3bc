package health

import (
	"github.com/google/cel-go/cel"
	celast "github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
)

// This file bounds the time that CEL takes to compile an expression.

// maxExpression bounds the text of one expression, in bytes. CEL's checker takes time with the square of that.
const maxExpression = 8 << 10

// untypeVariables wraps what each macro binds a variable to in dyn(). Otherwise each `.map(x, {x: x})` doubles
// the size of a type, and CEL's checker has no limit. Most are dyn anyway, since an object's fields have no type.
func untypeVariables(parsed *celast.AST) {
	factory, lastID := celast.NewExprFactory(), celast.MaxID(parsed)
	untyped := func(e celast.Expr) celast.Expr {
		lastID++
		return factory.NewCall(lastID, overloads.TypeConvertDyn, e)
	}
	celast.PostOrderVisit(parsed.Expr(), celast.NewExprVisitor(func(e celast.Expr) {
		if e.Kind() != celast.ComprehensionKind {
			return
		}
		c := e.AsComprehension()
		start := c.AccuInit()
		// optMap binds the user's variable as the accumulator.
		if c.AccuVar() != factory.AccuIdentName() {
			start = untyped(start)
		}
		e.SetKindCase(factory.NewComprehension(e.ID(), untyped(c.IterRange()), c.IterVar(),
			c.AccuVar(), start, c.LoopCondition(), c.LoopStep(), c.Result()))
	}))
}

// bindOptionalTargets makes optMap and optFlatMap put their target in a variable.
// CEL's own macros copy the target, so each in a chain doubles the expression.
func bindOptionalTargets(env *cel.Env) (*cel.Env, error) {
	var macros []cel.Macro
	for _, own := range env.Macros() {
		if !isOneOf(own.Function(), "optMap", "optFlatMap") {
			continue
		}
		expand := func(f cel.MacroExprFactory, target celast.Expr, args []celast.Expr) (celast.Expr, *cel.Error) {
			const name = "@target"
			body, err := own.Expander()(f, f.NewIdent(name), args)
			if err != nil {
				return nil, err
			}
			return f.NewComprehension(f.NewList(), "#unused", name, target, f.NewLiteral(types.False), f.NewIdent(name), body), nil
		}
		macros = append(macros, cel.ReceiverMacro(own.Function(), own.ArgCount(), expand))
	}
	return cel.Macros(macros...)(env)
}
