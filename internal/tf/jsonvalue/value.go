package jsonvalue

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"
)

// maxDigits is the length of the longest number that is read exactly.
// Terraform's own numbers have at most 155 digits.
const maxDigits = 200

// Read reads the next value. The parts of it that unknown covers are unknown,
// whether or not the JSON has them.
func Read(d *jsontext.Decoder, unknown *Mask, budget *Budget) (cty.Value, error) {
	if err := budget.Spend(1); err != nil {
		return cty.DynamicVal, err
	}
	if unknown.Whole() {
		return cty.DynamicVal, d.SkipValue()
	}
	switch d.PeekKind() {
	case '{':
		return readObject(d, unknown, budget)
	case '[':
		return readTuple(d, unknown, budget)
	}
	token, err := d.ReadToken()
	switch token.Kind() {
	case '"':
		return cty.StringVal(token.String()), err
	case 't', 'f':
		return cty.BoolVal(token.Bool()), err
	case '0':
		return number(token.String()), err
	}
	return cty.NullVal(cty.DynamicPseudoType), err
}

// Decode is Read for a part of a document that has been read already. What is
// absent is null. What is past the limits is unknown.
func Decode(raw []byte, unknown *Mask) cty.Value {
	if len(raw) == 0 {
		raw = []byte("null")
	}
	d := Open(raw)
	value, err := Read(d, unknown, NewBudget(d))
	if err != nil {
		return cty.DynamicVal
	}
	return value
}

func readObject(d *jsontext.Decoder, unknown *Mask, budget *Budget) (cty.Value, error) {
	attributes := map[string]cty.Value{}
	for name := range unknown.WholeParts() {
		attributes[name] = cty.DynamicVal
	}
	err := Members(d, func(name string) (err error) {
		attributes[name], err = Read(d, unknown.Part(name), budget)
		return err
	})
	return cty.ObjectVal(attributes), err
}

func readTuple(d *jsontext.Decoder, unknown *Mask, budget *Budget) (cty.Value, error) {
	var elements []cty.Value
	err := Elements(d, func(index int) error {
		element, err := Read(d, unknown.Element(index), budget)
		elements = append(elements, element)
		return err
	})
	return cty.TupleVal(elements), err
}

// number returns a JSON number. One too large for a float64 is unknown,
// since printing it could take minutes.
func number(literal string) cty.Value {
	if whole, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return cty.NumberIntVal(whole)
	}
	approximate, err := strconv.ParseFloat(literal, 64)
	if err != nil {
		return cty.DynamicVal
	}
	// A number such as 1e-999999999 rounds to 0, and is as slow to print as a huge one.
	if approximate == 0 || len(literal) > maxDigits {
		return cty.NumberFloatVal(approximate)
	}
	return cty.MustParseNumberVal(literal)
}
