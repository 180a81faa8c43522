package eval

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// The nodes in this file leave the meaning of each construct to HCL. They add
// limits, and keep origins from being lost or from spreading.

func literal(v cty.Value, of hclsyntax.Expression) hclsyntax.Expression {
	return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: of.Range()}
}

// evaluated is an expression whose outcome is already in hand.
type evaluated struct {
	hclsyntax.Expression
	value cty.Value
	diags hcl.Diagnostics
}

func evaluate(e hclsyntax.Expression, ctx *hcl.EvalContext) *evaluated {
	v, diags := e.Value(ctx)
	return &evaluated{e, v, diags}
}

func (e *evaluated) Value(*hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return e.value, e.diags[:len(e.diags):len(e.diags)]
}

// shared is the same for every instance or turn of a loop, and is evaluated
// once for each instance of its module.
type shared struct {
	hclsyntax.Expression
	// steps is as in expression.
	steps int
}

func (e *shared) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	s := scopeOf(ctx)
	if s.module == nil || s.ev.trace != nil {
		s.ev.spend(e.steps, e.Range())
		return e.Expression.Value(ctx)
	}
	if s.module.shared[e] == nil {
		s.ev.spend(e.steps, e.Range())
		turns := s.ev.turns
		s.ev.turns = 0
		s.module.shared[e] = evaluate(e.Expression, ctx)
		s.ev.turns = turns
	}
	return s.module.shared[e].Value(ctx)
}

// weighed holds its result to the limit on size.
type weighed struct{ hclsyntax.Expression }

func (e *weighed) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := e.Expression.Value(ctx)
	if _, ok := scopeOf(ctx).ev.weigh(v, e.Range()); !ok {
		return cty.DynamicVal, nil
	}
	return v, diags
}

// operand is a side of an arithmetic operation. Text can spell a number too
// large to compute with.
type operand struct{ hclsyntax.Expression }

func (e *operand) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	v, diags := e.Expression.Value(ctx)
	if v.Type() == cty.String {
		if number, err := convert.Convert(v, cty.Number); err == nil {
			return (&weighed{literal(number, e)}).Value(ctx)
		}
	}
	return v, diags
}

// equality is == or !=. It compares plain text itself, since that is the
// inner step of every filter and a call through cty costs far more.
type equality struct {
	*hclsyntax.BinaryOpExpr
	// uses has what each side uses.
	uses [2]usage
}

func (e *equality) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	left, leftDiags := e.LHS.Value(ctx)
	right, rightDiags := e.RHS.Value(ctx)
	if funcs.PlainText(left) && funcs.PlainText(right) && len(leftDiags)+len(rightDiags) == 0 {
		return cty.BoolVal((left.AsString() == right.AsString()) == (e.Op == hclsyntax.OpEqual)), nil
	}
	ev := scopeOf(ctx).ev
	ev.spend(operationSteps, e.SrcRange)
	if _, ok := ev.weigh(left, e.SrcRange); !ok {
		return cty.DynamicVal, nil
	}
	op := *e.BinaryOpExpr
	op.LHS, op.RHS = &evaluated{e.LHS, left, leftDiags}, &evaluated{e.RHS, right, rightDiags}
	return op.Value(ctx)
}

// template is a string with interpolations. Its parts are weighed before they
// are joined.
type template struct{ *hclsyntax.TemplateExpr }

func (e *template) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	joined := hclsyntax.TemplateExpr{SrcRange: e.SrcRange, Parts: make([]hclsyntax.Expression, len(e.Parts))}
	ev, total := scopeOf(ctx).ev, 0
	for i, part := range e.Parts {
		outcome := evaluate(part, ctx)
		size, _ := ev.weigh(outcome.value, e.SrcRange)
		total += size
		if total > model.MaxSize {
			ev.stop(sizeError(e.SrcRange))
		}
		if ev.halted() {
			return cty.DynamicVal, nil
		}
		joined.Parts[i] = outcome
	}
	return joined.Value(ctx)
}

// choice is a conditional. The branch not taken has a say in the type of the
// result, but is none of its origins.
type choice struct{ *hclsyntax.ConditionalExpr }

func (e *choice) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	test, yes, no := evaluate(e.Condition, ctx), evaluate(e.TrueResult, ctx), evaluate(e.FalseResult, ctx)
	if outcome, ok := asBool(test.value); ok && outcome {
		no.value = withOrigins(no.value, nil)
	} else if ok {
		yes.value = withOrigins(yes.value, nil)
	}
	yes.value, no.value = funcs.AsCollection(yes.value, no.value), funcs.AsCollection(no.value, yes.value)
	v, diags := (&hclsyntax.ConditionalExpr{Condition: test, TrueResult: yes, FalseResult: no, SrcRange: e.SrcRange}).Value(ctx)
	if !v.IsKnown() {
		v = v.WithSameMarks(test.value)
	}
	return v, diags
}

// asBool returns v as a bool, and whether it is known to be one.
func asBool(v cty.Value) (value, ok bool) {
	v, _ = v.Unmark()
	v, err := convert.Convert(v, cty.Bool)
	if err != nil || !v.IsKnown() || v.IsNull() {
		return false, false
	}
	return v.True(), true
}

// functionCall is a call of anything but try and can.
type functionCall struct {
	*hclsyntax.FunctionCallExpr
	// rangedOver is true if a loop takes the values of the result, and no more.
	rangedOver bool
}

func (e *functionCall) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ev := scopeOf(ctx).ev
	args := make([]cty.Value, len(e.Args))
	var diags hcl.Diagnostics
	for i, arg := range e.Args {
		v, problems := arg.Value(ctx)
		args[i], diags = v, append(diags, problems...)
	}
	if diags.HasErrors() || ev.halted() {
		return cty.DynamicVal, diags
	}
	if ev.functions == nil {
		return cty.DynamicVal, hcl.Diagnostics{errorAt(e.Range(), "Function calls not allowed", "Only a constant can be used here.")}
	}
	if e.Name == "lookup" && len(args) > 1 && openOrigin(args[0]) != nil {
		return step{key: literal(args[1], e.Args[1]), at: e.Range()}.from(args[0], ctx)
	}
	if v, ok := funcs.Pick(e.Name, args); ok && !e.ExpandFinal {
		ev.addToTrace(v)
		return v, nil
	}
	v, diags := e.callThroughHCL(args, ctx)
	if slices.ContainsFunc(diags, resultTooLarge) {
		ev.stop(sizeError(e.Range()))
	}
	if _, ok := ev.weigh(v, e.Range()); !ok {
		return cty.DynamicVal, nil
	}
	if !v.IsKnown() {
		v = v.WithSameMarks(args...)
		if funcs.Impure(e.Name) {
			v = v.Mark(&origin{why: e.Name + "() gives a new value on every run"})
		}
	}
	ev.addToTrace(v)
	return withFewOrigins(v), diags
}

// callThroughHCL calls the function with arguments that have been evaluated,
// having put them in the form that is cheapest for it.
func (e *functionCall) callThroughHCL(args []cty.Value, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ev := scopeOf(ctx).ev
	if e.Name == "setproduct" && e.rangedOver && !e.ExpandFinal {
		args = funcs.Factors(args)
	}
	call := *e.FunctionCallExpr
	call.Args = make([]hclsyntax.Expression, len(args))
	for i, arg := range args {
		// cty walks the whole of each argument.
		if _, ok := ev.weigh(arg, e.Range()); !ok {
			return cty.DynamicVal, nil
		}
		if prepared, ok := funcs.Prepare(ev.functions[e.Name], i, arg); ok && !e.ExpandFinal {
			arg = prepared
		}
		call.Args[i] = literal(arg, e.Args[i])
	}
	return call.Value(ctx)
}

func resultTooLarge(d *hcl.Diagnostic) bool {
	extra, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](d)
	return ok && errors.Is(extra.FunctionCallError(), funcs.ErrTooLarge)
}

// attempt is try or can. HCL's own drop the marks of what is unknown.
type attempt struct{ *hclsyntax.FunctionCallExpr }

func (e *attempt) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	var last hcl.Diagnostics
	for _, arg := range e.Args {
		v, diags := arg.Value(ctx)
		if diags.HasErrors() {
			last = diags
			scopeOf(ctx).ev.spend(operationSteps, e.Range())
			continue
		}
		if mayYetFail(arg, v) {
			_, marks := v.UnmarkDeep()
			return withFewOrigins(cty.DynamicVal.WithMarks(marks)), nil
		}
		if e.Name == "can" {
			return cty.True, nil
		}
		return v, nil
	}
	if e.Name == "can" {
		return cty.False, nil
	}
	return cty.DynamicVal, hcl.Diagnostics{errorAt(e.Range(), "No argument of try succeeded", "The last one failed with: %s", last[0].Detail)}
}

// mayYetFail reports whether e could fail once the unknown parts of its value v
// are known. An expression that merely fetches a value cannot fail on its parts.
func mayYetFail(e hclsyntax.Expression, v cty.Value) bool {
	if ref, ok := e.(*reference); ok && ref.kind != expressionRoot {
		return !v.IsKnown()
	}
	return !v.IsWhollyKnown()
}

// loop is a for expression.
type loop struct {
	*hclsyntax.ForExpr
	// filter is nil unless an index can narrow the collection.
	filter *filter
	// stepsPerTurn counts the condition, and stepsPerElement the key and the value.
	stepsPerTurn, stepsPerElement int
}

func (e *loop) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ev := scopeOf(ctx).ev
	var collection *evaluated
	if candidates, narrowed := e.candidates(ctx); narrowed {
		collection = &evaluated{Expression: e.CollExpr, value: candidates}
	} else {
		collection = evaluate(e.CollExpr, ctx)
	}
	turns := 1
	if v, _ := collection.value.Unmark(); funcs.HasElements(v) {
		turns = max(1, v.LengthInt())
	}
	ev.spend(turns*e.stepsPerTurn, e.SrcRange)
	// Nested loops are refused as soon as their product is plain to see.
	outer := ev.turns
	ev.turns = max(outer, 1) * turns
	defer func() { ev.turns = outer }()
	if ev.turns > maxSteps {
		ev.stop(stepsError(e.SrcRange))
	}
	if ev.halted() {
		return cty.DynamicVal, nil
	}
	run := *e.ForExpr
	run.CollExpr, run.ValExpr = collection, &element{Expression: e.ValExpr, steps: e.stepsPerElement}
	v, diags := run.Value(ctx)
	if !v.IsKnown() {
		v = v.WithSameMarks(collection.value)
	}
	return withFewOrigins(v), diags
}

// element is what one run of a loop yields at each turn.
type element struct {
	hclsyntax.Expression
	steps int
	// total is the size of what has been yielded so far.
	total int
}

func (e *element) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	ev := scopeOf(ctx).ev
	ev.spend(e.steps, e.Range())
	if ev.halted() {
		return cty.DynamicVal, nil
	}
	v, diags := e.Expression.Value(ctx)
	size, _ := ev.weigh(v, e.Range())
	e.total += size
	if e.total > model.MaxSize {
		ev.stop(sizeError(e.Range()))
	}
	return v, diags
}
