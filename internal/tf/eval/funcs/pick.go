package funcs

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"slipway/internal/tf/model"
)

// Pick answers the everyday calls that look at a small part of a collection,
// and reports false for any other. A call through cty walks the whole of each
// argument, and a fleet makes one call on the whole fleet for each instance.
func Pick(name string, args []cty.Value) (cty.Value, bool) {
	if len(args) == 0 || len(args) > 3 {
		return cty.NilVal, false
	}
	in, marks := args[0].Unmark()
	typ := in.Type()
	if !in.IsKnown() || in.IsNull() || !model.IsSequence(typ) && !model.IsMapping(typ) {
		return cty.NilVal, false
	}
	var v cty.Value
	var err error
	switch second := (&model.Value{Cty: args[min(1, len(args)-1)]}); {
	case name == "length" && len(args) == 1 && !typ.IsSetType():
		v = cty.NumberIntVal(int64(in.LengthInt()))
	case len(args) == 1 || second.Cty.IsMarked() || second.Absent() || second.Unknown():
	case name == "lookup" && second.Cty.Type() == cty.String:
		v, err = lookUp(args)
	case len(args) == 3 || !typ.IsListType() && !typ.IsTupleType():
	case name == "element":
		if i, ok := second.Int(); ok && i >= 0 && in.LengthInt() > 0 {
			v = in.Index(cty.NumberIntVal(i % int64(in.LengthInt())))
		}
	case (name == "index" || name == "contains") && second.Cty.Type() == cty.String:
		if v = position(in, second.Cty.AsString()); v != cty.NilVal && name == "contains" {
			v = cty.True
		}
	}
	if v == cty.NilVal || err != nil {
		return cty.NilVal, false
	}
	return v.WithMarks(marks), true
}

// position returns where text is in a list, if only plain strings come first.
func position(list cty.Value, text string) cty.Value {
	for i, v := range list.Elements() {
		if !PlainText(v) {
			break
		}
		if v.AsString() == text {
			return i
		}
	}
	return cty.NilVal
}

// Prepare converts a long tuple to the list or set that f wants as its i'th
// argument, and reports whether it did. HCL would take quadratic time.
func Prepare(f function.Function, i int, arg cty.Value) (cty.Value, bool) {
	if typ := arg.Type(); !typ.IsTupleType() || typ.Length() < long {
		return cty.NilVal, false
	}
	param := f.VarParam()
	if params := f.Params(); i < len(params) {
		param = &params[i]
	}
	if param == nil || !param.Type.IsCollectionType() {
		return cty.NilVal, false
	}
	v, err := Convert(arg, param.Type)
	return v, err == nil
}

// PlainText reports whether v is a known string with no marks.
func PlainText(v cty.Value) bool {
	return v.Type() == cty.String && !v.IsMarked() && v.IsKnown() && !v.IsNull()
}

// Against returns one branch of a conditional as the list or map that HCL would
// make of it, in quadratic time, if it is long, the other branch has a different
// length, and the elements of both have one type. Anything else is returned as it is.
func Against(v, other cty.Value) cty.Value {
	var own, others []cty.Type
	collection := cty.List
	switch typ, otherType := v.Type(), other.Type(); {
	case typ.IsTupleType() && otherType.IsTupleType():
		own, others = typ.TupleElementTypes(), otherType.TupleElementTypes()
	case typ.IsObjectType() && otherType.IsObjectType():
		own, others = slices.Collect(maps.Values(typ.AttributeTypes())), slices.Collect(maps.Values(otherType.AttributeTypes()))
		collection = cty.Map
	}
	if len(own) < long || len(own) == len(others) || own[0].HasDynamicTypes() ||
		slices.ContainsFunc(slices.Concat(own, others), func(t cty.Type) bool { return !t.Equals(own[0]) }) {
		return v
	}
	if converted, err := Convert(v, collection(own[0])); err == nil {
		return converted
	}
	return v
}
