package fields

import (
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"slipway/internal/tf/model"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// A scalar is one string, number or flag that has been read.
type scalar struct {
	// api is the value for the API's field, and today how it is written today.
	api   reflect.Value
	today cty.Value
	// oldSpelling is true if it was written in a way that Terraform no longer takes.
	// A number or a flag in quotes is not: Terraform converts it, and a module's
	// map(any) quotes it.
	oldSpelling bool
}

var (
	errNotInEnum = errors.New("one of")
	errDropped   = errors.New("one of today's values")
)

// parse reads a known value of the argument, or one element of its list or
// map. The error completes "X must be ...". A string that is refused is still
// returned.
func (a *argument) parse(v cty.Value) (scalar, error) {
	switch a.kind {
	case aBool:
		on, ok := truth(v)
		if !ok {
			return scalar{}, errors.New("true or false")
		}
		_, refused := convert.Convert(v, cty.Bool)
		return scalar{api: reflect.ValueOf(on != a.is(inverted)), today: cty.BoolVal(on), oldSpelling: refused != nil}, nil
	case anInteger, aNumber:
		number, ok := model.ToNumber(v)
		if !ok {
			return scalar{}, errors.New("a number")
		}
		value, err := a.number(number.AsBigFloat())
		return scalar{api: value, today: number}, err
	}
	converted, err := convert.Convert(v, cty.String)
	if err != nil {
		return scalar{}, errors.New("a string")
	}
	written := converted.AsString()
	s, err := a.canonical(written)
	result := scalar{api: reflect.ValueOf(s), today: converted}
	if a.enum != nil && s != written {
		result.today, result.oldSpelling = cty.StringVal(s), true
	}
	if a.flagWords != nil {
		result.api = reflect.ValueOf(s == a.flagWords[1])
	}
	return result, err
}

// truth reads a flag in any of the forms that Terraform 0.11 took.
func truth(v cty.Value) (on, ok bool) {
	if v.Type() == cty.Bool {
		return v.True(), true
	}
	s, err := convert.Convert(v, cty.String)
	if err != nil {
		return false, false
	}
	word := strings.ToLower(s.AsString())
	on = word == "true" || word == "1"
	return on, on || word == "false" || word == "0"
}

func (a *argument) number(n *big.Float) (reflect.Value, error) {
	if a.kind == aNumber {
		f, _ := n.Float64()
		if f < 0 || f > 1 {
			return reflect.Value{}, errors.New("a fraction from 0 to 1")
		}
		return reflect.ValueOf(f), nil
	}
	i, accuracy := n.Int64()
	if accuracy != big.Exact {
		return reflect.Value{}, errors.New("a whole number")
	}
	if i < a.least && (i != 0 || a.is(required)) {
		return reflect.ValueOf(i), fmt.Errorf("at least %d", a.least)
	}
	return reflect.ValueOf(i), nil
}

// canonical checks a string, and returns it as GKE spells it.
func (a *argument) canonical(s string) (string, error) {
	switch {
	case s == "" && a.is(nonEmpty):
		return s, errors.New("some text")
	case s == "" && (a.enum == nil || !a.is(required)):
		return s, nil
	case a.clean != nil:
		cleaned, err := a.clean(s)
		if err != nil {
			return s, err
		}
		return cleaned, nil
	case a.enum == nil:
		return s, nil
	}
	if i := slices.IndexFunc(a.enum, func(value string) bool { return strings.EqualFold(value, s) }); i >= 0 {
		return a.enum[i], nil
	}
	today, wasValid := a.synonyms[strings.ToUpper(s)]
	if today != "" {
		return today, nil
	}
	if wasValid {
		return "", fmt.Errorf("%w %s", errDropped, strings.Join(a.enum, ", "))
	}
	return s, fmt.Errorf("%w %s", errNotInEnum, strings.Join(a.enum, ", "))
}
