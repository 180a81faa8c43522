package funcs

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

func isSet(v cty.Value) bool { return v.Type().IsSetType() }

// productSize returns the size of setproduct's result: each tuple and its elements.
// If any argument is a set the result is one too, and has a lower limit.
func productSize(args []cty.Value) float64 {
	elements := 1.0
	for _, arg := range args {
		elements *= count(arg)
	}
	if elements > model.MaxCompoundSet && slices.ContainsFunc(args, isSet) {
		return model.MaxSize + 1
	}
	return elements * float64(1+len(args))
}

// Factors turns the arguments of setproduct into sorted lists without repeats.
// setproduct then returns a list, which is much cheaper to build than a set, with
// the set's elements in the set's order. That suits a caller that only loops over
// it. Factors returns args itself if none is a set, or if they cannot be turned.
func Factors(args []cty.Value) []cty.Value {
	if !slices.ContainsFunc(args, isSet) {
		return args
	}
	factors := make([]cty.Value, len(args))
	for i, arg := range args {
		arg, marks := arg.UnmarkDeep()
		isKnownSequence := model.IsSequence(arg.Type()) && !arg.IsNull() && arg.IsWhollyKnown()
		if !isKnownSequence || count(arg) == 0 || count(arg) > model.MaxCompoundSet {
			return args
		}
		list, err := Convert(arg, cty.List(cty.DynamicPseudoType))
		if err != nil {
			return args
		}
		// A set orders tuples by their first elements, then their second, and
		// not as it would order those elements on their own.
		elements := list.AsValueSlice()
		for j, element := range elements {
			elements[j] = cty.TupleVal([]cty.Value{element})
		}
		elements = cty.SetVal(elements).AsValueSlice()
		for j, element := range elements {
			elements[j] = element.Index(cty.Zero)
		}
		factors[i] = cty.ListVal(elements).WithMarks(marks)
	}
	return factors
}
