package planfile

import (
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/jsonvalue"
)

// wasShown reports whether every value that differs between before and after is
// the same in approved, or is covered by the approved plan's mask of unknowns.
func wasShown(before, after, approved cty.Value, unknown *jsonvalue.Mask) bool {
	switch {
	case unknown.Whole():
		return true
	case !after.IsKnown():
		return false // It was too large to read.
	case same(before, after) || same(approved, after):
		return true
	case after.IsNull():
		return isZero(approved)
	case after.Type().IsObjectType():
		return membersWereShown(members(before), members(after), members(approved), unknown)
	case after.Type().IsTupleType():
		return elementsWereShown(elements(before), elements(after), elements(approved), unknown)
	}
	// Providers turn null into a type's zero value and back.
	return isZero(after) && isZero(approved)
}

func membersWereShown(before, after, approved map[string]cty.Value, unknown *jsonvalue.Mask) bool {
	for name, value := range after {
		if !wasShown(before[name], value, approved[name], unknown.Part(name)) {
			return false
		}
	}
	for name, value := range approved {
		if _, kept := after[name]; !kept && !isZero(value) {
			return false
		}
	}
	return true
}

func elementsWereShown(before, after, approved []cty.Value, unknown *jsonvalue.Mask) bool {
	at := func(list []cty.Value, index int) cty.Value {
		if index < len(list) {
			return list[index]
		}
		return cty.NilVal
	}
	for index, value := range after {
		if !wasShown(at(before, index), value, at(approved, index), unknown.Element(index)) {
			return false
		}
	}
	return at(approved, len(after)).IsNull()
}

// same reports whether two values are equal. An absent value equals null.
func same(a, b cty.Value) bool {
	if a.IsNull() || b.IsNull() {
		return a.IsNull() == b.IsNull()
	}
	return a.RawEquals(b)
}

// members returns the attributes of an object, and nil for anything else.
func members(v cty.Value) map[string]cty.Value {
	if v.IsNull() || !v.Type().IsObjectType() {
		return nil
	}
	return v.AsValueMap()
}

// elements returns the elements of a tuple, and nil for anything else.
func elements(v cty.Value) []cty.Value {
	if v.IsNull() || !v.Type().IsTupleType() {
		return nil
	}
	return v.AsValueSlice()
}

// isZero reports whether v is absent, null, empty, false or 0.
func isZero(v cty.Value) bool {
	switch {
	case v.IsNull():
		return true
	case !v.IsKnown():
		return false
	case v.CanIterateElements():
		return v.LengthInt() == 0
	}
	return v.RawEquals(cty.StringVal("")) || v.RawEquals(cty.False) || v.RawEquals(cty.Zero)
}
