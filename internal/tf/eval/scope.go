package eval

import (
	"reflect"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/tf/model"
)

// scope is where an expression is evaluated: a module's instance, and perhaps
// an instance of a block in it.
type scope struct {
	ev     *evaluation
	module *moduleInstance
	key    instanceKey
	self   member
	ctx    *hcl.EvalContext
}

// scopeName is the variable through which the nodes of an expression find
// their scope. No file can spell it.
const scopeName = " scope"

var scopeType = sync.OnceValue(func() cty.Type { return cty.Capsule("scope", reflect.TypeFor[scope]()) })

func (ev *evaluation) newScope(m *moduleInstance, key instanceKey) *scope {
	s := &scope{ev: ev, module: m, key: key}
	s.ctx = &hcl.EvalContext{Functions: ev.functions, Variables: map[string]cty.Value{scopeName: cty.CapsuleVal(scopeType(), s)}}
	return s
}

func scopeOf(ctx *hcl.EvalContext) *scope {
	for ctx.Parent() != nil {
		ctx = ctx.Parent()
	}
	return ctx.Variables[scopeName].EncapsulatedValue().(*scope)
}

// binding returns a scope that also has a dynamic block's iterator.
func (s *scope) binding(name string, v cty.Value) *scope {
	inner := *s
	inner.ctx = s.ctx.NewChild()
	inner.ctx.Variables = map[string]cty.Value{name: v}
	return &inner
}

// try evaluates e. cty panics at some operands, such as infinities.
func (s *scope) try(e hclsyntax.Expression) (v cty.Value, diags hcl.Diagnostics) {
	defer func() {
		if cause := recover(); cause != nil {
			if s.ev.resolving {
				panic(cause) // Not the file's fault.
			}
			v, diags = cty.DynamicVal, hcl.Diagnostics{errorAt(e.Range(), "Invalid expression", "It cannot be evaluated: %v.", cause)}
		}
	}()
	return e.Value(s.ctx)
}

// eval returns the value of e. An error makes it an unknown that carries the
// error, so that what is computed from it has no errors of its own.
func (s *scope) eval(e *expression) cty.Value {
	ev := s.ev
	if literal, ok := e.Expression.(*hclsyntax.LiteralValueExpr); ok {
		return literal.Val
	}
	// The expression that refers to this one may be in a loop, or being traced.
	trace, turns, chain := ev.trace, ev.turns, ev.chain
	defer func() { ev.trace, ev.turns, ev.chain = trace, turns, chain }()
	ev.trace, ev.turns = nil, 0
	ev.extendChain(e.height, e.Range())
	ev.spend(e.steps, e.Range())
	if ev.halted() {
		return cty.DynamicVal
	}

	v, diags := s.try(e.Expression)
	if diags.HasErrors() {
		return ev.fail(s.presentable(e, diags)...)
	}
	switch e.Expression.(type) {
	case *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr, *choice:
		if _, ok := ev.weigh(v, e.Range()); !ok {
			return cty.DynamicVal
		}
	}
	if !v.IsKnown() && !slices.ContainsFunc(originsOf(v.Marks()), func(o *origin) bool { return o.why != "" }) {
		// Some operations drop the marks of an unknown operand.
		seen := s.retrace(e)
		v = v.WithMarks(seen.unknown)
	}
	return v
}

// extendChain accounts for one more link in a chain of references, whose
// expression is nested to some height.
func (ev *evaluation) extendChain(height int, at hcl.Range) {
	const perLink = 4
	ev.chain += perLink + height
	if ev.chain > maxChain {
		ev.stop(limitError(at, "This is at the end of too long a chain of references."))
	}
}

// trace is what an expression touched on its way to an error or an unknown.
type trace struct {
	sensitive bool
	// unknown holds the marks of the first value that explains an unknown.
	unknown cty.ValueMarks
}

// retrace evaluates e again to see what it touches, which is too costly to
// record every time. What it refers to is not evaluated again.
func (s *scope) retrace(e *expression) *trace {
	seen := &trace{}
	s.ev.trace = seen
	_, _ = s.try(e.Expression) // The caller has the errors.
	s.ev.trace = nil
	return seen
}

// addToTrace adds a value to the trace, if one is being taken.
func (ev *evaluation) addToTrace(v cty.Value) {
	t := ev.trace
	if t == nil {
		return
	}
	if _, ok := ev.weigh(v, hcl.Range{}); !ok || !v.ContainsMarked() {
		return
	}
	_, marks := v.UnmarkDeep()
	t.sensitive = t.sensitive || marks.Has(model.Sensitive)
	if origins := originsOf(marks); t.unknown == nil && len(origins) > 0 && origins[0].why != "" {
		t.unknown = cty.NewValueMarks(origins[0])
	}
}

// presentable returns the errors of e as they may be shown.
func (s *scope) presentable(e *expression, diags hcl.Diagnostics) hcl.Diagnostics {
	diags = diags[:min(len(diags), 5)]
	shown := withoutContext(diags)
	if s.retrace(e).sensitive {
		return withoutDetails(shown)
	}
	for i, d := range diags {
		if absent, ok := d.Extra.(absentKey); ok {
			shown[i].Detail += absent.suggestion()
		}
	}
	return shown
}

// fail records an error and returns the unknown that stands in for the value.
func (ev *evaluation) fail(diags ...*hcl.Diagnostic) cty.Value {
	if isLimitError(diags[0]) {
		ev.stop(diags[0])
	}
	p := &problem{diags: diags}
	ev.problems = append(ev.problems, p)
	// An error has been evaluated twice, and worded.
	ev.spend(10*operationSteps, diag.Range(diags[0]))
	return cty.DynamicVal.Mark(&origin{why: sentence(diags[0]), failed: !ev.root.options.Lenient, problem: p})
}

// expose returns what other packages see of v, and notes that any error in it
// has spoilt something that matters.
func expose(v cty.Value, at hcl.Range) *model.Value {
	value, origins := describe(v, at)
	for _, o := range origins {
		if o.problem != nil {
			o.problem.elsewhere = true
		}
	}
	if value.Why == "" && !value.Cty.IsWhollyKnown() {
		value.Why = "it depends on a value that is not known yet"
	}
	return value
}
