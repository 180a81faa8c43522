package eval

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/memory"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// expression is an HCL expression in which references, calls and loops have
// been replaced by this package's nodes. HCL wants every variable's value
// beforehand; these nodes fetch just the attribute that is used, when it is used.
type expression struct {
	hclsyntax.Expression
	// height is how deeply it is nested.
	height int
	// steps is what one evaluation counts for, without the turns of its loops.
	steps int
	// varies is true if it can differ between the instances of its block.
	varies bool
	// parts are where the elements of a list or object in a JSON file are written.
	parts map[string]*layout
}

// compiler rewrites the expressions of one block.
type compiler struct {
	m      *module
	report func(...*hcl.Diagnostic)
	// lenient leaves undeclared references to be explained by a Why.
	lenient bool
	// These say which of the names count, each and self are in scope.
	hasCount, hasForEach, hasSelf bool
	// generated counts the enclosing dynamic blocks.
	generated int
	// bound holds the names of the enclosing iterators and for expressions.
	bound []string
	// boundUses are the references to such names so far.
	boundUses []*reference
	// outermost is the lowest index in bound that has been used since it was
	// reset, or perInstance.
	outermost int
	// depth is the nesting of the expression being rewritten, and height its maximum so far.
	depth, height int
	// steps is as in expression, so far.
	steps int
}

// The values of compiler.outermost that are not an index.
const (
	// perInstance means that count, each or self has been used.
	perInstance = -1
	// invariant means that no bound name has been used.
	invariant = math.MaxInt
)

func (d declarer) compiler() *compiler {
	return &compiler{m: d.m, report: d.report, lenient: d.root.options.Lenient}
}

// compile returns nil for nil. It takes e apart.
func (c *compiler) compile(e hclsyntax.Expression) *expression {
	if e == nil {
		return nil
	}
	compiled := &expression{}
	if isJSON(e.Range().Filename) {
		compiled.parts = layoutOf(e)
	}
	c.outermost, c.height, c.steps = invariant, 0, 0
	compiled.Expression = c.rewrite(e)
	compiled.height, compiled.steps, compiled.varies = c.height, c.steps, c.outermost != invariant
	return compiled
}

// constant evaluates an expression that may refer to nothing and call nothing.
func constant(e hclsyntax.Expression) (cty.Value, hcl.Diagnostics) {
	ev := &evaluation{root: &Root{heapBefore: memory.Live()}}
	v, diags := ev.render(e, nil)
	if ev.halted() {
		return cty.DynamicVal, hcl.Diagnostics{ev.stopped}
	}
	return v, diags
}

// render evaluates an expression outside any module, such as a template, with
// the given variables and no others.
func (ev *evaluation) render(e hclsyntax.Expression, variables map[string]cty.Value) (cty.Value, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	collect := func(problems ...*hcl.Diagnostic) { diags = append(diags, problems...) }
	c := &compiler{bound: slices.Collect(maps.Keys(variables)), report: collect}
	compiled := c.rewrite(e)
	ev.spend(c.steps, e.Range())
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	s := ev.newScope(nil, instanceKey{})
	s.ctx = s.ctx.NewChild()
	s.ctx.Variables = variables
	return s.try(compiled)
}

// rewrite returns e with this package's nodes in place of HCL's.
func (c *compiler) rewrite(e hclsyntax.Expression) hclsyntax.Expression {
	if c.depth >= model.MaxNesting {
		c.report(nestingError(e.StartRange()))
		return c.invalid(e.StartRange(), "it is nested too deeply")
	}
	outer, stepsBefore := c.outermost, c.steps
	c.outermost = invariant
	c.depth++
	c.height = max(c.height, c.depth)
	e = c.replace(e)
	c.depth--
	// The names that e binds itself are not in bound any more.
	if usesOnlyOwnNames := c.outermost >= len(c.bound); usesOnlyOwnNames {
		c.outermost = invariant
		if isRepeated := c.hasCount || c.hasForEach || len(c.bound) > 0; isRepeated && isWorthSharing(e) {
			e = &shared{Expression: e, steps: c.steps - stepsBefore}
			c.steps = stepsBefore
		}
	}
	c.outermost = min(outer, c.outermost)
	switch e.(type) {
	case *hclsyntax.LiteralValueExpr:
		c.steps = stepsBefore + 1
	case *functionCall, *weighed, *hclsyntax.BinaryOpExpr, *choice:
		c.steps += operationSteps
	default:
		c.steps++
	}
	return e
}

func isWorthSharing(e hclsyntax.Expression) bool {
	switch e.(type) {
	case *functionCall, *loop, *hclsyntax.SplatExpr, *choice:
		return true
	}
	return false
}

// invalid stands in for an expression whose error has been reported.
func (c *compiler) invalid(at hcl.Range, why string) hclsyntax.Expression {
	return &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal.Mark(&origin{why: why, failed: !c.lenient}), SrcRange: at}
}

// rewriteAll rewrites expressions in place and reports whether all are literals.
func (c *compiler) rewriteAll(list ...*hclsyntax.Expression) bool {
	literal := true
	for _, e := range list {
		if *e != nil {
			*e = c.rewrite(*e)
			_, ok := (*e).(*hclsyntax.LiteralValueExpr)
			literal = literal && ok
		}
	}
	return literal
}

// pointers returns the addresses of the elements of list, for rewriteAll.
func pointers(list []hclsyntax.Expression) []*hclsyntax.Expression {
	all := make([]*hclsyntax.Expression, len(list))
	for i := range list {
		all[i] = &list[i]
	}
	return all
}

// folded returns the value of e if its operands are literals, and otherwise e.
func folded(e hclsyntax.Expression, literal bool) hclsyntax.Expression {
	if literal {
		if v, diags := e.Value(nil); len(diags) == 0 && v.IsKnown() {
			return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: e.Range()}
		}
	}
	return e
}

// replace is rewrite for each kind of expression.
func (c *compiler) replace(e hclsyntax.Expression) hclsyntax.Expression {
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		if e.Val.Type() == cty.Number && model.Size(e.Val) > model.MaxSize {
			c.report(limitError(e.SrcRange, "This number is out of range."))
			return c.invalid(e.SrcRange, "a number is out of range")
		}
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr:
		return c.path(e)
	case *hclsyntax.ParenthesesExpr:
		return c.rewrite(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return c.rewrite(e.Wrapped)
	case *hclsyntax.TemplateExpr:
		if c.rewriteAll(pointers(e.Parts)...) {
			return folded(e, true)
		}
		return &template{e}
	case *hclsyntax.TemplateJoinExpr:
		c.rewriteAll(&e.Tuple)
	case *hclsyntax.TupleConsExpr:
		return folded(e, c.rewriteAll(pointers(e.Exprs)...))
	case *hclsyntax.ObjectConsExpr:
		literal := true
		for i := range e.Items {
			literal = c.rewriteAll(&e.Items[i].KeyExpr, &e.Items[i].ValueExpr) && literal
		}
		return folded(e, literal)
	case *hclsyntax.ObjectConsKeyExpr:
		return c.objectKey(e)
	case *hclsyntax.UnaryOpExpr:
		return &weighed{folded(e, c.rewriteAll(&e.Val))}
	case *hclsyntax.BinaryOpExpr:
		return c.binaryOperation(e)
	case *hclsyntax.ConditionalExpr:
		c.rewriteAll(&e.Condition, &e.TrueResult, &e.FalseResult)
		return &choice{e}
	case *hclsyntax.FunctionCallExpr:
		return c.call(e)
	case *hclsyntax.ForExpr:
		return c.loop(e)
	case *hclsyntax.SplatExpr:
		c.splat(e)
	case *hclsyntax.AnonSymbolExpr:
		c.use(splatItem)
	}
	return e
}

func (c *compiler) objectKey(e *hclsyntax.ObjectConsKeyExpr) hclsyntax.Expression {
	if e.ForceNonLiteral {
		return c.rewrite(e.Wrapped) // It is in parentheses.
	}
	if name := hcl.ExprAsKeyword(e.Wrapped); name != "" {
		return &hclsyntax.LiteralValueExpr{Val: cty.StringVal(name), SrcRange: e.Range()}
	}
	if _, isDotted := e.Wrapped.(*hclsyntax.ScopeTraversalExpr); isDotted {
		return e // HCL will explain that a.b is ambiguous as a key.
	}
	return c.rewrite(e.Wrapped)
}

func (c *compiler) binaryOperation(e *hclsyntax.BinaryOpExpr) hclsyntax.Expression {
	uses := [2]usage{c.rewriteUsing(&e.LHS), c.rewriteUsing(&e.RHS)}
	if e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual {
		return &equality{e, uses}
	}
	if e.Op.Type == cty.Number {
		e.LHS, e.RHS = &operand{e.LHS}, &operand{e.RHS}
		return &weighed{e}
	}
	return e
}

func (c *compiler) splat(e *hclsyntax.SplatExpr) {
	c.rewriteAll(&e.Source)
	// The item is bound like a loop's variable, but has no name.
	c.bound = append(c.bound, splatItem)
	c.rewriteAll(&e.Each)
	c.bound = c.bound[:len(c.bound)-1]

	// In block[*].name, only that attribute of each instance is needed.
	source, isReference := e.Source.(*reference)
	if !isReference || len(source.steps) > 0 {
		return
	}
	if each, ok := e.Each.(*reference); ok && each.base == e.Item {
		source.splatAttribute = each.steps[0].name
	}
}

const splatItem = "*"

// use notes a use of a bound name, and reports whether name is one.
func (c *compiler) use(name string) bool {
	for i, bound := range slices.Backward(c.bound) {
		if bound == name {
			c.outermost = min(c.outermost, i)
			return true
		}
	}
	return false
}

func (c *compiler) loop(e *hclsyntax.ForExpr) hclsyntax.Expression {
	collection := c.rewriteUsing(&e.CollExpr)
	firstName, firstUse, stepsBefore := len(c.bound), len(c.boundUses), c.steps
	c.bound = append(c.bound, e.KeyVar, e.ValVar)
	c.rewriteAll(&e.CondExpr)
	compiled := &loop{ForExpr: e, stepsPerTurn: 1 + c.steps - stepsBefore}
	c.steps = stepsBefore
	c.rewriteAll(&e.KeyExpr, &e.ValExpr)
	compiled.stepsPerElement, c.steps = c.steps-stepsBefore, stepsBefore
	c.bound = c.bound[:firstName]

	source := e.CollExpr
	if once, ok := source.(*shared); ok {
		source = once.Expression
	}
	if call, ok := source.(*functionCall); ok {
		call.rangedOver = e.KeyVar == ""
	} else if ref := wholeResource(source); ref != nil {
		ref.loopAttributes = attributesTaken(c.boundUses[firstUse:], e.ValVar)
	}
	if collection.outermost == invariant {
		compiled.filter = filterIn(e.CondExpr, e, firstName)
	}
	return compiled
}

func (c *compiler) call(e *hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	e.Name = strings.TrimPrefix(e.Name, "core::")
	c.rewriteAll(pointers(e.Args)...)
	isTry, isCan := e.Name == "try" && len(e.Args) > 0, e.Name == "can" && len(e.Args) == 1
	switch {
	case strings.HasPrefix(e.Name, "provider::"):
		return &hclsyntax.LiteralValueExpr{Val: unknownBecause("only its provider can run " + e.Name), SrcRange: e.Range()}
	case !funcs.Exists(e.Name):
		return c.undeclared("", errorAt(e.NameRange, "Call to unknown function",
			"There is no function named %q.%s", e.Name, cmp.Or(c.m, &module{}).suggest(e.Name, funcs.Names())))
	case (isTry || isCan) && !e.ExpandFinal:
		return &attempt{e}
	}
	return &functionCall{FunctionCallExpr: e}
}

// undeclared reports a name that means nothing, and returns its stand-in. As
// in Terraform, that is no error in a dynamic block that generates nothing.
func (c *compiler) undeclared(name string, d *hcl.Diagnostic) hclsyntax.Expression {
	ref := &reference{Expression: c.invalid(*d.Subject, sentence(d)), kind: invalidRoot}
	switch {
	case c.lenient, c.m != nil && c.m.unparsed.mayDeclare(name):
	case c.generated > 0:
		ref.problem = d
	default:
		c.report(d)
	}
	return ref
}
