package jsonvalue

import (
	"iter"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Mask says which parts of a value are unknown, or sensitive. A plan writes it
// in the shape of the value, with true at those parts. A nil Mask covers nothing.
type Mask struct {
	whole bool
	// parts are by key or index.
	parts map[string]*Mask
}

var everything = &Mask{whole: true}

// Whole reports whether the mask covers all of the value.
func (m *Mask) Whole() bool { return m != nil && m.whole }

// Part returns the mask of a member of the value.
func (m *Mask) Part(key string) *Mask {
	if m == nil || m.whole {
		return m
	}
	return m.parts[key]
}

// Element returns the mask of an element of the value.
func (m *Mask) Element(index int) *Mask {
	if m == nil {
		return nil
	}
	return m.Part(strconv.Itoa(index))
}

// WholeParts yields the keys of the members that are wholly covered.
func (m *Mask) WholeParts() iter.Seq[string] {
	return func(yield func(string) bool) {
		if m == nil {
			return
		}
		for key, part := range m.parts {
			if part.whole && !yield(key) {
				return
			}
		}
	}
}

// ReadMask reads the next value as a mask.
func ReadMask(d *jsontext.Decoder, budget *Budget) (*Mask, error) {
	var mask *Mask
	readPart := func(key string) error {
		part, err := ReadMask(d, budget)
		if err != nil || part == nil {
			return err
		}
		if mask == nil {
			mask = &Mask{parts: map[string]*Mask{}}
		}
		mask.parts[key] = part
		if part.whole && len(mask.parts)%partsPerValue != 0 {
			return nil
		}
		return budget.Spend(1)
	}
	var err error
	switch d.PeekKind() {
	case '{':
		err = Members(d, readPart)
	case '[':
		err = Elements(d, func(index int) error { return readPart(strconv.Itoa(index)) })
	case 't':
		mask, err = everything, d.SkipValue()
	default:
		err = d.SkipValue()
	}
	return mask, err
}

// partsPerValue is how many entries of a mask take the memory of one value.
const partsPerValue = 8
