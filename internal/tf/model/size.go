package model

import "github.com/zclconf/go-cty/cty"

// The limits on one value.
const (
	// MaxNesting is how deeply blocks, expressions and values may be nested.
	MaxNesting = 500
	// MaxSize is the largest Size that a value may have.
	MaxSize = 1_000_000
	// MaxCompoundSet is how many lists or objects a set may hold. cty sorts a set
	// whenever it is read, and encodes such elements anew for each comparison.
	MaxCompoundSet = 20_000
	// BytesPerElement is how much text counts as one element.
	BytesPerElement = 16

	// maxExponent is the largest binary exponent of a number.
	maxExponent = 4096
)

// Size counts the elements of v at every depth, and 16 bytes of text as one.
// It stops counting soon after MaxSize.
func Size(v cty.Value) int { return size(v, MaxSize, 0) }

func size(v cty.Value, room, depth int) int {
	if v.IsMarked() {
		v, _ = v.Unmark()
	}
	const tooLarge = MaxSize + 1
	switch typ := v.Type(); {
	case depth > MaxNesting:
		return tooLarge
	case !v.IsKnown() || v.IsNull():
		return 1
	case typ == cty.String:
		return 1 + len(v.AsString())/BytesPerElement
	case typ == cty.Number && outOfRange(v):
		return tooLarge
	case typ.IsSetType() && typ.ElementType().IsPrimitiveType():
		// Going through a set sorts it, and its elements were measured on their way in.
		return 1 + v.LengthInt()
	case typ.IsSetType() && v.LengthInt() > MaxCompoundSet:
		return tooLarge
	case v.CanIterateElements():
		return collectionSize(v, room, depth)
	}
	return 1
}

func collectionSize(v cty.Value, room, depth int) int {
	total := 1
	add := func(element cty.Value) bool {
		total += size(element, room-total, depth+1)
		return total <= room
	}
	if v.Type().IsObjectType() {
		// Elements would sort the names first.
		for name := range v.Type().AttributeTypes() {
			if !add(v.GetAttr(name)) {
				break
			}
		}
		return total
	}
	for _, element := range v.Elements() {
		if !add(element) {
			break
		}
	}
	return total
}

func outOfRange(number cty.Value) bool {
	exponent := number.AsBigFloat().MantExp(nil)
	return exponent > maxExponent || exponent < -maxExponent
}

// Size counts the blocks, arguments and elements in v, at every depth. Long
// text counts as several.
func (v *Value) Size() int {
	if v == nil {
		return 0
	}
	if v.leaf() {
		return Size(v.Cty)
	}
	size := 1
	for _, arg := range v.Args {
		size += arg.Size()
		if size > MaxSize {
			return size
		}
	}
	for _, item := range v.Items {
		size += item.Size()
		if size > MaxSize {
			break
		}
	}
	return size
}
