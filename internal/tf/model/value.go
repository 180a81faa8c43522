package model

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Value is an argument, a block, or the blocks of one type, with the place
// where it was written. Its methods accept a nil receiver, which is an absent
// value, and hide whether something was written as a block or as an object,
// since JSON files, plans and Terraform 0.11 do not tell them apart.
type Value struct {
	Range hcl.Range
	// Exactly one of Cty, Args and Items is in use.

	// Cty is an argument's value, without marks. A dynamic block whose
	// for_each is unknown is an unknown Cty.
	Cty cty.Value
	// Args is the content of one block.
	Args map[string]*Value
	// Items are the blocks of one type, in order.
	Items []*Value

	// Sensitive is true if any part of Cty must not be shown.
	Sensitive bool
	// Refs lists the attributes of other instances that the argument is made of.
	Refs []Ref
	// Why says why Cty is not wholly known: "var.region has no value".
	Why string
	// Failed is true if Cty is unknown because of an error that has been
	// reported already, and needs no second one.
	Failed bool
	// Parts, if set, describes the elements of Cty one by one, by key or by
	// index. A JSON file's blocks are objects, and this keeps their lines.
	Parts map[string]*Value
}

// Ref is a reference to an attribute of another instance.
type Ref struct {
	Address string
	// Attribute is the first step after the instance, or "" for the whole.
	Attribute string
}

// String spells the reference as it would be written in the root module.
func (r Ref) String() string {
	if r.Attribute == "" {
		return r.Address
	}
	return r.Address + "." + r.Attribute
}

// Compare orders references by address, then attribute.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Address, other.Address), cmp.Compare(r.Attribute, other.Attribute))
}

// TidyRefs sorts refs in place and drops repeats, and a reference to a whole
// instance if another names one of its attributes.
func TidyRefs(refs []Ref) []Ref {
	slices.SortFunc(refs, Ref.Compare)
	refs = slices.Compact(refs)
	kept := refs[:0]
	for i, ref := range refs {
		attributeFollows := i+1 < len(refs) && refs[i+1].Address == ref.Address
		if ref.Attribute != "" || !attributeFollows {
			kept = append(kept, ref)
		}
	}
	return kept
}

func (v *Value) leaf() bool { return v.Args == nil && v.Items == nil }

// Absent reports whether v is unset or null.
func (v *Value) Absent() bool { return v == nil || (v.leaf() && v.Cty.IsNull()) }

// Unknown reports whether nothing is known of v.
func (v *Value) Unknown() bool { return v != nil && v.leaf() && !v.Cty.IsKnown() }

// part returns the piece of the argument v that is under key.
func (v *Value) part(key string, piece cty.Value) *Value {
	if piece.IsNull() {
		return nil
	}
	if part := v.Parts[key]; part != nil {
		return part
	}
	part := *v
	part.Cty, part.Parts = piece, nil
	return &part
}

// IsMapping reports whether values of type t have keys.
func IsMapping(t cty.Type) bool { return t.IsObjectType() || t.IsMapType() }

// IsSequence reports whether values of type t have elements but no keys.
func IsSequence(t cty.Type) bool { return t.IsTupleType() || t.IsListType() || t.IsSetType() }

// List returns the blocks or elements of v. Anything else that is present,
// an unknown included, is a list of itself.
func (v *Value) List() []*Value {
	switch {
	case v.Absent():
		return nil
	case v.Items != nil:
		return v.Items
	case v.Args != nil || v.Unknown() || !IsSequence(v.Cty.Type()):
		return []*Value{v}
	}
	var list []*Value
	for i, element := range v.Cty.AsValueSlice() {
		if part := v.part(strconv.Itoa(i), element); part != nil {
			list = append(list, part)
		}
	}
	return list
}

// first returns the first block or element of v.
func (v *Value) first() *Value {
	if v != nil && v.Args != nil {
		return v
	}
	if list := v.List(); len(list) > 0 {
		return list[0]
	}
	return nil
}

// Get follows a path of names, through the first block of each type. It
// returns nil for what is absent or null, and an unknown below an unknown.
func (v *Value) Get(path ...string) *Value {
	for _, name := range path {
		v = v.first()
		switch {
		case v == nil:
			return nil
		case v.Args != nil:
			v = v.Args[name]
		case v.Unknown():
			v = v.part(name, cty.DynamicVal)
		case v.Cty.Type().IsObjectType() && v.Cty.Type().HasAttribute(name):
			v = v.part(name, v.Cty.GetAttr(name))
		case v.Cty.Type().IsMapType() && v.Cty.HasIndex(cty.StringVal(name)).True():
			v = v.part(name, v.Cty.Index(cty.StringVal(name)))
		default:
			return nil
		}
	}
	if v.Absent() {
		return nil
	}
	return v
}

// At is Get for a dotted path in which a block's name may be followed by its
// index, as in "node_pool.1.name".
func (v *Value) At(path string) *Value {
	for step := range strings.SplitSeq(path, ".") {
		index, err := strconv.Atoi(step)
		if err != nil {
			v = v.Get(step)
			continue
		}
		if v.Unknown() {
			continue
		}
		list := v.List()
		if index < 0 || index >= len(list) {
			return nil
		}
		v = list[index]
	}
	return v
}

// Has reports whether a path, as for At, leads to an attribute, be it null.
func (v *Value) Has(path string) bool {
	dot := strings.LastIndex(path, ".")
	if dot >= 0 {
		v = v.At(path[:dot])
	}
	return slices.Contains(v.Keys(), path[dot+1:])
}

// Keys returns the sorted names that Get can follow from v.
func (v *Value) Keys() []string {
	v = v.first()
	switch {
	case v == nil || v.Unknown():
		return nil
	case v.Args != nil:
		return slices.Sorted(maps.Keys(v.Args))
	case v.leaf() && IsMapping(v.Cty.Type()):
		return slices.Sorted(maps.Keys(v.Cty.AsValueMap()))
	}
	return nil
}

// AllRefs returns the references of v and of everything in it.
func (v *Value) AllRefs() []Ref {
	if v == nil {
		return nil
	}
	refs := slices.Clone(v.Refs)
	for _, name := range slices.Sorted(maps.Keys(v.Args)) {
		refs = append(refs, v.Args[name].AllRefs()...)
	}
	for _, item := range v.Items {
		refs = append(refs, item.AllRefs()...)
	}
	return refs
}

// as converts a known argument to the primitive type t.
func (v *Value) as(t cty.Type) (cty.Value, bool) {
	if v.Absent() || !v.leaf() || v.Unknown() {
		return cty.NilVal, false
	}
	if t == cty.Number {
		return ToNumber(v.Cty)
	}
	converted, err := convert.Convert(v.Cty, t)
	return converted, err == nil
}

// ToNumber converts a known value to a number, unless that is out of range.
func ToNumber(v cty.Value) (cty.Value, bool) {
	// The time to parse a number grows with the square of its length.
	const maxLength = 2000
	if v.Type() == cty.String && len(v.AsString()) > maxLength {
		return cty.NilVal, false
	}
	number, err := convert.Convert(v, cty.Number)
	return number, err == nil && !outOfRange(number)
}

// TextOrEmpty returns v as a string, or "" if it is not known to be one.
func (v *Value) TextOrEmpty() string {
	text, _ := v.Text()
	return text
}

// Text returns v as a string, and whether it is known to be one.
func (v *Value) Text() (string, bool) {
	if !v.Absent() && v.leaf() && v.Cty.Type() == cty.Number {
		// cty takes a hundred times as long to write a whole number.
		if whole, ok := v.Int(); ok {
			return strconv.FormatInt(whole, 10), true
		}
	}
	if s, ok := v.as(cty.String); ok {
		return s.AsString(), true
	}
	return "", false
}

// Bool returns v as a bool, and whether it is known to be one.
func (v *Value) Bool() (value, ok bool) {
	b, ok := v.as(cty.Bool)
	return ok && b.True(), ok
}

// Int returns v as a whole number, and whether it is known to be one.
func (v *Value) Int() (int64, bool) {
	n, ok := v.as(cty.Number)
	if !ok {
		return 0, false
	}
	i, accuracy := n.AsBigFloat().Int64()
	return i, accuracy == 0
}

// StringList returns a list of strings, which is empty rather than null for nil.
func StringList(list []string) cty.Value {
	if len(list) == 0 {
		return cty.ListValEmpty(cty.String)
	}
	values := make([]cty.Value, len(list))
	for i, s := range list {
		values[i] = cty.StringVal(s)
	}
	return cty.ListVal(values)
}

// StringMap is StringList for a map.
func StringMap(m map[string]string) cty.Value {
	if len(m) == 0 {
		return cty.MapValEmpty(cty.String)
	}
	values := make(map[string]cty.Value, len(m))
	for key, s := range m {
		values[key] = cty.StringVal(s)
	}
	return cty.MapVal(values)
}
