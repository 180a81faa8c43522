package eval

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// body evaluates the content of a block, expanding dynamic blocks. convert is
// called for each argument that is not a constant, and for an unknown for_each.
func (s *scope) body(b *body, convert func(*argument, cty.Value) *model.Value) *model.Value {
	s.ev.spend(len(b.arguments)+len(b.blocks), b.at)
	if s.ev.halted() {
		return &model.Value{Range: b.at, Cty: cty.DynamicVal}
	}
	args := make(map[string]*model.Value, len(b.arguments))
	for _, a := range b.arguments {
		if a.constant != nil {
			args[a.name] = a.constant
		} else {
			args[a.name] = convert(a, s.eval(a.expr))
		}
	}
	for _, nested := range b.blocks {
		items := s.blocks(nested, convert)
		if earlier := args[nested.name]; earlier != nil {
			earlier.Items = append(earlier.Items, items...)
		} else if len(items) > 0 {
			args[nested.name] = &model.Value{Range: nested.body.at, Items: items}
		}
	}
	// A dynamic block that is unknown, and alone, stands for all the blocks of its type.
	for _, nested := range b.blocks {
		if all := args[nested.name]; all != nil && len(all.Items) == 1 && all.Items[0].Unknown() {
			args[nested.name] = all.Items[0]
		}
	}
	return &model.Value{Range: b.at, Args: args}
}

// blocks returns a nested block, or those that a dynamic block generates. If
// they are not known, it returns one unknown.
func (s *scope) blocks(nested *nestedBlock, convert func(*argument, cty.Value) *model.Value) []*model.Value {
	if nested.forEach == nil {
		return []*model.Value{s.body(nested.body, convert)}
	}
	v := s.eval(nested.forEach)
	collection, marks := v.Unmark()
	if problem := dynamicForEachProblem(collection); problem != "" {
		v = s.ev.fail(errorAt(nested.forEach.Range(), "Invalid for_each", "%s", problem))
	}
	if !v.IsKnown() || (collection.Type().IsSetType() && !collection.IsWhollyKnown()) {
		whole := &argument{name: nested.name, at: nested.body.at, expr: nested.forEach}
		return []*model.Value{convert(whole, cty.DynamicVal.WithSameMarks(v))}
	}
	s.ev.dynamicBlocks += collection.LengthInt()
	if s.ev.dynamicBlocks > maxDynamicBlocks {
		s.ev.stop(limitError(nested.body.at, "Dynamic blocks may generate %d blocks in all.", maxDynamicBlocks))
	}
	var items []*model.Value
	for key, value := range collection.Elements() {
		if s.ev.halted() {
			break
		}
		iterator := cty.ObjectVal(map[string]cty.Value{"key": key, "value": value}).WithMarks(marks)
		items = append(items, s.binding(nested.iterator, iterator).body(nested.body, convert))
	}
	return items
}

// dynamicForEachProblem says what is wrong with a dynamic block's for_each, or returns "".
func dynamicForEachProblem(collection cty.Value) string {
	switch {
	case !collection.IsKnown():
		return ""
	case collection.IsNull():
		return "It is null, but must be a list, a set or a map. For no blocks, use []."
	case !collection.CanIterateElements():
		return "It is a " + collection.Type().FriendlyName() + ", but must be a list, a set or a map."
	}
	return ""
}

// value returns what other packages see of the argument when its value is v.
func (a *argument) value(v cty.Value) *model.Value {
	return (&layout{a.at, a.expr.parts}).value(v)
}

// layout is where an element of a list or object is written, and its own elements.
type layout struct {
	at    hcl.Range
	parts map[string]*layout
}

// layoutOf returns the layout of the elements of e, by key or index.
func layoutOf(e hclsyntax.Expression) map[string]*layout {
	var parts map[string]*layout
	switch e := e.(type) {
	case *hclsyntax.TupleConsExpr:
		parts = make(map[string]*layout, len(e.Exprs))
		for i, item := range e.Exprs {
			parts[strconv.Itoa(i)] = &layout{item.Range(), layoutOf(item)}
		}
	case *hclsyntax.ObjectConsExpr:
		parts = make(map[string]*layout, len(e.Items))
		for _, item := range e.Items {
			if key, ok := constantString(item.KeyExpr); ok {
				parts[key] = &layout{hcl.RangeBetween(item.KeyExpr.Range(), item.ValueExpr.Range()), layoutOf(item.ValueExpr)}
			}
		}
	}
	return parts
}

func (l *layout) value(v cty.Value) *model.Value {
	value := expose(v, l.at)
	collection, marks := v.Unmark()
	if len(l.parts) == 0 || !funcs.HasElements(collection) {
		return value
	}
	value.Parts = make(map[string]*model.Value, len(l.parts))
	for key, element := range collection.Elements() {
		name, _ := (&model.Value{Cty: key}).Text()
		if part := l.parts[name]; part != nil {
			value.Parts[name] = part.value(element.WithMarks(marks))
		}
	}
	return value
}
