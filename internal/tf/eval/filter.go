package eval

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// A fleet often picks each cluster's pools out of one list of them all:
//
//	[for p in local.pools : p.name if p.cluster == each.key]
//
// Such a loop indexes its collection once, and then visits only the elements
// that can pass. HCL still evaluates the whole condition for those.

// usage is what an expression takes from the blocks and loops around it.
type usage struct {
	// outermost is as in compiler.
	outermost int
	bound     []*reference
}

// rewriteUsing rewrites e in place, and returns what it uses.
func (c *compiler) rewriteUsing(e *hclsyntax.Expression) usage {
	outer, before := c.outermost, len(c.boundUses)
	c.outermost = invariant
	c.rewriteAll(e)
	used := usage{c.outermost, c.boundUses[before:]}
	c.outermost = min(outer, c.outermost)
	return used
}

// filter is an equality that a loop's condition requires. item differs only
// from one element to the next, and wanted is the same for them all.
type filter struct{ item, wanted hclsyntax.Expression }

// filterIn returns the filter in a condition of e, or nil. The names of e are
// bound from the index first on.
func filterIn(condition hclsyntax.Expression, e *hclsyntax.ForExpr, first int) *filter {
	switch condition := condition.(type) {
	case *hclsyntax.BinaryOpExpr:
		if condition.Op == hclsyntax.OpLogicalAnd {
			return cmp.Or(filterIn(condition.LHS, e, first), filterIn(condition.RHS, e, first))
		}
	case *equality:
		sides := [2]hclsyntax.Expression{condition.LHS, condition.RHS}
		ofLoop := func(use *reference) bool { return use.name == e.KeyVar || use.name == e.ValVar }
		for i, item := range condition.uses {
			usesOnlyElement := item.outermost >= first && item.outermost != invariant
			otherUsesElement := slices.ContainsFunc(condition.uses[1-i].bound, ofLoop)
			if condition.Op == hclsyntax.OpEqual && usesOnlyElement && !otherUsesElement {
				return &filter{item: sides[i], wanted: sides[1-i]}
			}
		}
	}
	return nil
}

// filterIndex holds a collection's elements by the text of a filter's item.
type filterIndex struct {
	typ    cty.Type
	byItem map[string][]keyed
	// marked has the marks that the loop would gather from all the elements.
	marked cty.Value
}

type keyed struct{ key, value cty.Value }

// indexName tells apart the indexes that a module keeps. argument is set for
// a collection that it passes to every instance of a module that it calls.
type indexName struct {
	loop     *loop
	argument *argument
}

// candidates returns the part of the loop's collection that can pass its
// filter, and reports false if only a visit to every element can tell.
func (e *loop) candidates(ctx *hcl.EvalContext) (cty.Value, bool) {
	s := scopeOf(ctx)
	if e.filter == nil || s.module == nil || s.ev.trace != nil {
		return cty.NilVal, false
	}
	holder, name := s.module, indexName{loop: e}
	if a := e.sharedArgument(holder); a != nil {
		holder, name.argument = holder.from.module, a
	}
	index, built := holder.indexes[name]
	if !built {
		index = e.index(ctx)
		holder.indexes[name] = index
	}
	if index == nil {
		return cty.NilVal, false
	}
	wanted, ok := textOf(e.filter.wanted, ctx)
	if !ok {
		return cty.NilVal, false
	}
	plain, _ := wanted.Unmark()
	return index.collect(index.byItem[plain.AsString()]).WithSameMarks(index.marked, wanted), true
}

// sharedArgument returns the argument of m's call that the loop ranges over,
// if that and the filter's item are the same in all the call's instances.
func (e *loop) sharedArgument(m *moduleInstance) *argument {
	collection, item := fixedPath(e.CollExpr), fixedPath(e.filter.item)
	overVariable, byElement := collection != nil && collection.kind == variableRoot, item != nil && item.kind == boundRoot
	if m.from == nil || !overVariable || !byElement {
		return nil
	}
	if a := m.call().arguments[collection.name]; a != nil && !a.expr.varies {
		return a
	}
	return nil
}

// fixedPath returns e if it is a reference with no computed index.
func fixedPath(e hclsyntax.Expression) *reference {
	computed := func(s step) bool {
		_, literal := s.key.(*hclsyntax.LiteralValueExpr)
		return s.key != nil && !literal
	}
	if ref, ok := e.(*reference); ok && !slices.ContainsFunc(ref.steps, computed) {
		return ref
	}
	return nil
}

// index groups the elements of the loop's collection by the filter's item. It
// returns nil if the collection is short, or unless every item is known text.
func (e *loop) index(ctx *hcl.EvalContext) *filterIndex {
	whole, diags := e.CollExpr.Value(ctx)
	collection, marks := whole.Unmark()
	index := &filterIndex{typ: collection.Type(), byItem: map[string][]keyed{}}
	if len(diags) > 0 || !funcs.HasElements(collection) || collection.LengthInt() <= maxOrigins {
		return nil
	}
	// A part of a list would have other indexes.
	if isList := index.typ.IsListType() || index.typ.IsTupleType(); isList && e.KeyVar != "" {
		return nil
	}
	gathered := []cty.ValueMarks{marks}
	for key, value := range collection.Elements() {
		turn := ctx.NewChild()
		turn.Variables = map[string]cty.Value{e.KeyVar: key, e.ValVar: value}
		item, ok := textOf(e.filter.item, turn)
		if !ok {
			return nil
		}
		item, marks = item.Unmark()
		gathered = append(gathered, marks)
		index.byItem[item.AsString()] = append(index.byItem[item.AsString()], keyed{key, value})
	}
	scopeOf(ctx).ev.spend(collection.LengthInt()*e.stepsPerTurn, e.SrcRange)
	index.marked = withFewOrigins(cty.EmptyTupleVal.WithMarks(gathered...))
	return index
}

// textOf returns the value of e, and whether that is a known string.
func textOf(e hclsyntax.Expression, ctx *hcl.EvalContext) (cty.Value, bool) {
	v, diags := e.Value(ctx)
	plain, _ := v.Unmark()
	return v, len(diags) == 0 && funcs.PlainText(plain)
}

// collect returns a collection in which a loop finds the elements as they were.
func (x *filterIndex) collect(elements []keyed) cty.Value {
	if model.IsMapping(x.typ) {
		byKey := make(map[string]cty.Value, len(elements))
		for _, element := range elements {
			byKey[element.key.AsString()] = element.value
		}
		return cty.ObjectVal(byKey)
	}
	values := make([]cty.Value, len(elements))
	for i, element := range elements {
		values[i] = element.value
	}
	if x.typ.IsSetType() && len(values) > 0 {
		return cty.SetVal(values)
	}
	return cty.TupleVal(values)
}
