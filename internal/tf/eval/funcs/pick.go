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
	if len(args) == 0 {
		return cty.NilVal, false
	}
	collection, marks := args[0].Unmark()
	if !HasElements(collection) {
		return cty.NilVal, false
	}
	isList := collection.Type().IsListType() || collection.Type().IsTupleType()
	picked := cty.NilVal
	switch {
	case name == "length" && len(args) == 1 && !isSet(collection):
		picked = cty.NumberIntVal(int64(collection.LengthInt()))
	case name == "lookup" && len(args) > 1 && PlainText(args[1]):
		picked, _ = lookUp(args) // On an error it is NilVal, and the call through cty reports that.
	case isList && len(args) == 2 && !args[1].IsMarked():
		picked = pickFromList(name, collection, args[1])
	}
	if picked == cty.NilVal {
		return cty.NilVal, false
	}
	return picked.WithMarks(marks), true
}

// pickFromList answers element, index or contains. It returns cty.NilVal if it cannot.
func pickFromList(name string, list, arg cty.Value) cty.Value {
	switch name {
	case "element":
		if i, ok := (&model.Value{Cty: arg}).Int(); ok && i >= 0 && list.LengthInt() > 0 {
			return list.Index(cty.NumberIntVal(i % int64(list.LengthInt())))
		}
	case "index":
		return position(list, arg)
	case "contains":
		if position(list, arg) != cty.NilVal {
			return cty.True
		}
	}
	return cty.NilVal
}

// position returns where a string is in a list, if only plain strings come
// before it. Otherwise it returns cty.NilVal.
func position(list, wanted cty.Value) cty.Value {
	if !PlainText(wanted) {
		return cty.NilVal
	}
	for i, v := range list.Elements() {
		if !PlainText(v) {
			break
		}
		if v.AsString() == wanted.AsString() {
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

// AsCollection returns one branch of a conditional as the list or map that HCL would
// make of it, in quadratic time, if it is long, the other branch has a different
// length, and the elements of both have one type. Anything else is returned as it is.
func AsCollection(v, other cty.Value) cty.Value {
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
