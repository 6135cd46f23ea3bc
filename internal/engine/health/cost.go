package health

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/functions"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// costLimit bounds one evaluation, in CEL's units: about one for each step.
const costLimit = 250_000

// The number of bytes that cost one unit.
const (
	bytesWritten  = 10
	bytesCompared = 100
)

// expensiveFunctions can do far more work than the size of their arguments suggests, or may traverse a list that refers
// to the same nested list many times.
var expensiveFunctions = []string{
	operators.Equals, operators.NotEquals, operators.In, "sets.contains", "sets.equivalent", "sets.intersects",
	"replace", "join", "format", "json.encode", "indexOf", "lastIndexOf", "matches",
}

// checkCostFirst rejects an expensive call before it runs. CEL checks its limit only after a call has returned.
func checkCostFirst(env *cel.Env) interpreter.InterpretableDecoratorV2 {
	return func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		call, isCall := step.(interpreter.InterpretableCall)
		if !isCall || !slices.Contains(expensiveFunctions, call.Function()) {
			return step, nil
		}
		implementation, err := implementationOf(env, call.Function())
		// With an empty overload ID, only costEstimator prices the call.
		return interpreter.NewCall(call.ID(), call.Function(), "", call.Args(), func(args ...ref.Val) ref.Val {
			if callCost(call.Function(), args) > costLimit {
				// This is how CEL ends an evaluation. An error would be absorbed by || and exists.
				message := "operation cancelled: cost limit exceeded by " + strings.Trim(call.Function(), "_@")
				panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: message})
			}
			return implementation(args...)
		}), err
	}
}

func implementationOf(env *cel.Env, name string) (functions.FunctionOp, error) {
	if name == operators.Equals || name == operators.NotEquals {
		return func(args ...ref.Val) ref.Val {
			isEqual := types.Equal(args[0], args[1]) == types.True
			return types.Bool(isEqual == (name == operators.Equals))
		}, nil
	}
	bindings, err := env.Functions()[name].Bindings()
	// The binding that has the function's own name picks among its overloads.
	at := slices.IndexFunc(bindings, func(b *functions.Overload) bool { return b.Operator == name })
	if err != nil || at < 0 {
		return nil, fmt.Errorf("CEL has no implementation of %s: %w", name, err)
	}
	return func(args ...ref.Val) ref.Val {
		switch b := bindings[at]; {
		case !args[0].Type().HasTrait(b.OperandTrait):
			return types.NewErr("no such overload: %s", name)
		case len(args) == 1 && b.Unary != nil:
			return b.Unary(args[0])
		case len(args) == 2 && b.Binary != nil:
			return b.Binary(args[0], args[1])
		default:
			return b.Function(args...)
		}
	}, nil
}

// costEstimator prices a call by its arguments' values. CEL's own estimator uses declared types, and an object's fields have none.
type costEstimator struct{}

// CallCost implements interpreter.ActualCostEstimator.
func (costEstimator) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	return new(uint64(1 + callCost(function, args)))
}

func callCost(function string, args []ref.Val) int {
	switch function {
	case operators.Equals, operators.NotEquals:
		if length(args[0]) != length(args[1]) {
			return 0
		}
		return deepSize(bytesCompared, args...) / 2
	case operators.In:
		if _, isList := args[1].(traits.Lister); isList {
			return length(args[1]) * deepSize(bytesCompared, args[0])
		}
	case "sets.contains", "sets.equivalent", "sets.intersects":
		return length(args[0]) * deepSize(bytesCompared, args[1])
	case operators.Add:
		if _, growsInPlace := args[0].(traits.MutableLister); growsInPlace {
			return length(args[1])
		} else if _, isList := args[0].(traits.Lister); isList {
			return length(args[0]) + length(args[1])
		}
	case "unwrapOpt", "optional.unwrap":
		return length(args[0])
	case "replace":
		times := strings.Count(textOf(args[0]), textOf(args[1]))
		if most, limited := args[len(args)-1].(types.Int); limited && most >= 0 {
			times = min(times, int(most))
		}
		return (length(args[0]) + times*length(args[2])) / bytesWritten
	case "join":
		return deepSize(bytesWritten, args[0]) + length(args[0])*len(textOf(args[len(args)-1]))/bytesWritten
	case "format", "json.encode":
		// A clause of six bytes can ask for a hundred digits.
		return deepSize(bytesWritten, args...) + 10*strings.Count(textOf(args[0]), "%.")
	case "indexOf", "lastIndexOf":
		return length(args[0]) * (1 + length(args[1])) / bytesCompared
	case "matches":
		return countStates(textOf(args[1])) * (1 + length(args[0])/bytesCompared)
	}
	total := 0
	for _, arg := range args {
		if arg.Type() == types.StringType || arg.Type() == types.BytesType {
			total += length(arg)
		}
	}
	return total / bytesWritten
}

func textOf(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}

// length counts the bytes of text, and the items of a list or a map.
func length(value ref.Val) int {
	switch value := value.(type) {
	case types.String:
		return len(value)
	case traits.Sizer:
		size, _ := value.Size().(types.Int)
		return int(size)
	default:
		return 0
	}
}

// deepSize returns the recursive size of values in cost units. It stops counting once that is well over the limit.
func deepSize(bytesPerUnit int, values ...ref.Val) (weight int) {
	var add func(ref.Val)
	add = func(value ref.Val) {
		weight++
		switch value := value.(type) {
		case *types.Optional:
			if value.HasValue() {
				add(value.GetValue())
			}
		case traits.Iterable:
			mapper, isMap := value.(traits.Mapper)
			for items := value.Iterator(); weight <= 2*costLimit+1 && items.HasNext() == types.True; {
				item := items.Next()
				add(item)
				if isMap {
					add(mapper.Get(item))
				}
			}
		case types.Double:
			weight += 310 / bytesPerUnit // The length of the longest double in decimal.
		default:
			weight += length(value) / bytesPerUnit
		}
	}
	for _, value := range values {
		add(value)
	}
	return weight
}

// countStates estimates the states of a regular expression, without compiling it.
func countStates(pattern string) int {
	const maxPattern = 4096
	if len(pattern) > maxPattern {
		return costLimit + 1
	}
	var count func(*syntax.Regexp) int
	count = func(re *syntax.Regexp) int {
		total := 1
		if re.Op == syntax.OpLiteral {
			total = len(re.Rune)
		}
		for _, sub := range re.Sub {
			total += count(sub) * max(1, re.Min, re.Max)
		}
		return total
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return len(pattern) // The call itself will report the error.
	}
	return count(parsed)
}
