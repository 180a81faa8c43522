package funcs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/ctymarks"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"slipway/internal/tf/model"
)

// long is the length from which the library's quadratic work shows.
const long = 16

// maxSet is how many elements a set may hold. cty sorts one whenever it is read.
const maxSet = 100_000

// Convert is convert.Convert, but quicker for a long tuple or object whose
// elements have one type. The library compares each element with every other.
func Convert(v cty.Value, want cty.Type) (cty.Value, error) {
	from, marks := v.Unmark()
	toSequence := from.Type().IsTupleType() && (want.IsListType() || want.IsSetType())
	toMap := from.Type().IsObjectType() && want.IsMapType()
	if !toSequence && !toMap {
		return convert.Convert(v, want)
	}
	if !HasElements(from) || from.LengthInt() < long {
		return convert.Convert(v, want)
	}
	if want.IsSetType() && from.LengthInt() > maxSet {
		return cty.NilVal, ErrTooLarge
	}
	var list []cty.Value
	byKey := map[string]cty.Value{}
	for key, element := range from.Elements() {
		element, err := Convert(element, want.ElementType())
		list = append(list, element)
		if err != nil || element.Type() == cty.DynamicPseudoType || !element.Type().Equals(list[0].Type()) {
			return convert.Convert(v, want)
		}
		if toMap {
			byKey[key.AsString()] = element
		}
	}
	switch {
	case want.IsListType():
		return cty.ListVal(list).WithMarks(marks), nil
	case want.IsSetType():
		return cty.SetVal(list).WithMarks(marks), nil
	}
	return cty.MapVal(byKey).WithMarks(marks), nil
}

// mayBeMapping reports whether v, which has no marks, is or may prove to be a map or an object.
func mayBeMapping(v cty.Value) bool {
	return !v.IsNull() && (model.IsMapping(v.Type()) || v.Type() == cty.DynamicPseudoType)
}

// HasElements reports whether v, which has no marks, is a known collection and not null.
func HasElements(v cty.Value) bool { return v.IsKnown() && !v.IsNull() && v.CanIterateElements() }

// to returns tolist or one of its kin. Marks stay on the elements that have them.
func to(want cty.Type) function.Function {
	return raw(func(args []cty.Value) (cty.Value, error) {
		v, err := Convert(args[0], want)
		if errors.Is(err, ErrTooLarge) {
			return cty.NilVal, err
		}
		if err != nil {
			have := args[0].Type().FriendlyName()
			return cty.NilVal, function.NewArgErrorf(0, "cannot convert this %s to %s", have, want.FriendlyNameForConstraint())
		}
		return v, nil
	}, nil, anything("v"))
}

func identity(change func(cty.Value) cty.Value) function.Function {
	return raw(func(args []cty.Value) (cty.Value, error) { return change(args[0]), nil }, nil, anything("value"))
}

func sensitive(v cty.Value) cty.Value { return v.Mark(model.Sensitive) }

func nonsensitive(v cty.Value) cty.Value {
	v, _ = v.WrangleMarksDeep(func(mark any, path cty.Path) (ctymarks.WrangleAction, error) {
		if mark == model.Sensitive && len(path) == 0 {
			return ctymarks.WrangleDrop, nil
		}
		return ctymarks.WrangleKeep, nil
	})
	return v
}

func isSensitive() function.Function {
	return identity(func(v cty.Value) cty.Value {
		if !v.IsKnown() && !v.HasMark(model.Sensitive) {
			return cty.UnknownVal(cty.Bool)
		}
		return cty.BoolVal(v.HasMark(model.Sensitive))
	})
}

func length() function.Function {
	return raw(func(args []cty.Value) (cty.Value, error) {
		v, marks := args[0].Unmark()
		switch typ := v.Type(); {
		case v.IsNull():
			return cty.NilVal, function.NewArgErrorf(0, "it is null")
		case typ == cty.String:
			return stdlib.Strlen(args[0])
		case typ == cty.DynamicPseudoType:
			return cty.UnknownVal(cty.Number).WithMarks(marks), nil
		case typ.IsObjectType():
			return cty.NumberIntVal(int64(len(typ.AttributeTypes()))).WithMarks(marks), nil
		case model.IsSequence(typ) || typ.IsMapType():
			return v.Length().WithMarks(marks), nil
		}
		return cty.NilVal, function.NewArgErrorf(0, "a string, a list, a set or a map is required")
	}, nil, anything("value"))
}

// lookup, unlike the library's, allows a null default or none.
func lookup() function.Function {
	fallback := anything("default")
	return raw(lookUp, &fallback, anything("map"), function.Parameter{Name: "key", Type: cty.String})
}

func lookUp(args []cty.Value) (cty.Value, error) {
	in, marks := args[0].Unmark()
	key, typ := args[1], in.Type()
	switch {
	case len(args) > 3:
		return cty.NilVal, errors.New("it takes two or three arguments")
	case !mayBeMapping(in):
		return cty.NilVal, function.NewArgErrorf(0, "a map or an object is required")
	case !in.IsKnown():
		return cty.DynamicVal.WithMarks(marks), nil
	case typ.IsObjectType() && typ.HasAttribute(key.AsString()):
		return in.GetAttr(key.AsString()).WithMarks(marks), nil
	case typ.IsMapType() && in.HasIndex(key).True():
		return in.Index(key).WithMarks(marks), nil
	case len(args) == 2:
		return cty.NilVal, fmt.Errorf("there is no key %q and no default", key.AsString())
	case typ.IsObjectType():
		return args[2].WithMarks(marks), nil
	}
	v, err := convert.Convert(args[2], typ.ElementType())
	if err != nil {
		return cty.NilVal, function.NewArgErrorf(2, "the default must have the same type as the map's elements")
	}
	return v.WithMarks(marks), nil
}

// distinct uses a hash table where the library compares every pair.
func distinct() function.Function {
	return raw(func(args []cty.Value) (cty.Value, error) {
		if args[0].LengthInt() < long || !args[0].IsWhollyKnown() {
			return stdlib.Distinct(args[0])
		}
		seen := cty.NewValueSet(args[0].Type().ElementType())
		return cty.ListVal(slices.DeleteFunc(args[0].AsValueSlice(), func(v cty.Value) bool {
			defer seen.Add(v)
			return seen.Has(v)
		})), nil
	}, nil, function.Parameter{Name: "list", Type: cty.List(cty.DynamicPseudoType)})
}

// allOrAny returns anytrue if one true element decides, and alltrue if one false does.
func allOrAny(decisive bool) function.Function {
	return raw(func(args []cty.Value) (cty.Value, error) {
		result := cty.BoolVal(!decisive)
		for _, v := range args[0].Elements() {
			if !v.IsKnown() {
				result = cty.UnknownVal(cty.Bool)
			} else if (!v.IsNull() && v.True()) == decisive {
				return cty.BoolVal(decisive), nil
			}
		}
		return result, nil
	}, nil, function.Parameter{Name: "list", Type: cty.List(cty.Bool)})
}

func index() function.Function {
	return define(cty.Number, func(args []cty.Value) (cty.Value, error) {
		if typ := args[0].Type(); !typ.IsListType() && !typ.IsTupleType() {
			return cty.NilVal, function.NewArgErrorf(0, "a list is required")
		}
		for i, v := range args[0].Elements() {
			if v.Equals(args[1]).True() {
				return i, nil
			}
		}
		return cty.NilVal, errors.New("the list has no such item")
	}, cty.DynamicPseudoType, cty.DynamicPseudoType)
}

func one() function.Function {
	return raw(func(args []cty.Value) (cty.Value, error) {
		list, marks := args[0].Unmark()
		lengthUnknown := isSet(list) && !list.IsNull() && !list.Length().IsKnown()
		switch {
		case !list.IsKnown() || lengthUnknown:
			return cty.DynamicVal.WithMarks(marks), nil
		case list.IsNull() || !model.IsSequence(list.Type()) || list.LengthInt() > 1:
			return cty.NilVal, function.NewArgErrorf(0, "a list or a set with at most one element is required")
		case list.LengthInt() == 1:
			return list.AsValueSlice()[0].WithMarks(marks), nil
		case list.Type().IsTupleType():
			return cty.NullVal(cty.DynamicPseudoType).WithMarks(marks), nil
		}
		return cty.NullVal(list.Type().ElementType()).WithMarks(marks), nil
	}, nil, anything("list"))
}

func total() function.Function {
	return define(cty.Number, func(args []cty.Value) (cty.Value, error) {
		numbers, err := Convert(args[0], cty.List(cty.Number))
		if err != nil || numbers.LengthInt() == 0 || slices.ContainsFunc(numbers.AsValueSlice(), cty.Value.IsNull) {
			return cty.NilVal, function.NewArgErrorf(0, "a list of one or more numbers is required")
		}
		sum := cty.Zero
		for _, n := range numbers.Elements() {
			sum = sum.Add(n)
		}
		return sum, nil
	}, cty.DynamicPseudoType)
}

func matchKeys() function.Function {
	anyList := cty.List(cty.DynamicPseudoType)
	return define(anyList, func(args []cty.Value) (cty.Value, error) {
		typ, _ := convert.UnifyUnsafe([]cty.Type{args[1].Type(), args[2].Type()})
		if typ == cty.NilType || args[0].LengthInt() != args[1].LengthInt() {
			return cty.NilVal, errors.New("there must be as many keys as values, of the same type as those searched for")
		}
		keys, errKeys := convert.Convert(args[1], typ)
		wanted, errWanted := convert.Convert(args[2], cty.Set(typ.ElementType()))
		if err := errors.Join(errKeys, errWanted); err != nil {
			return cty.NilVal, err
		}
		var found []cty.Value
		for i, key := range keys.Elements() {
			if wanted.HasElement(key).True() {
				found = append(found, args[0].Index(i))
			}
		}
		if found == nil {
			return cty.ListValEmpty(args[0].Type().ElementType()), nil
		}
		return cty.ListVal(found), nil
	}, anyList, anyList, anyList)
}

func transpose() function.Function {
	typ := cty.Map(cty.List(cty.String))
	return define(typ, func(args []cty.Value) (cty.Value, error) {
		keys := map[string][]cty.Value{}
		for key, list := range args[0].Elements() {
			if list.IsNull() || slices.ContainsFunc(list.AsValueSlice(), cty.Value.IsNull) {
				return cty.NilVal, function.NewArgErrorf(0, "it must hold no null")
			}
			for _, v := range list.Elements() {
				keys[v.AsString()] = append(keys[v.AsString()], key)
			}
		}
		if len(keys) == 0 {
			return cty.MapValEmpty(typ.ElementType()), nil
		}
		lists := make(map[string]cty.Value, len(keys))
		for name, list := range keys {
			lists[name] = cty.ListVal(list)
		}
		return cty.MapVal(lists), nil
	}, typ)
}

// oldList is Terraform 0.11's list().
func oldList() function.Function {
	items := anything("items")
	return raw(func(args []cty.Value) (cty.Value, error) { return cty.TupleVal(args), nil }, &items)
}

// oldMap is Terraform 0.11's map().
func oldMap() function.Function {
	items := anything("items")
	return raw(func(args []cty.Value) (cty.Value, error) {
		if len(args)%2 != 0 {
			return cty.NilVal, errors.New("it takes pairs of a key and a value")
		}
		var keys, values []cty.Value
		for pair := range slices.Chunk(args, 2) {
			keys, values = append(keys, pair[0]), append(values, pair[1])
		}
		names, err := convert.Convert(cty.TupleVal(keys), cty.List(cty.String))
		if err != nil {
			return cty.NilVal, errors.New("its keys must be strings")
		}
		return stdlib.Zipmap(names, cty.TupleVal(values))
	}, &items)
}
