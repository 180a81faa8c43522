package eval

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// origin is a mark that says where a value came from or why it is unknown.
// Marks follow values through objects, functions and for expressions, so an
// argument learns of just the instances that it is made of.
type origin struct {
	ref model.Ref
	// why is set on a value that is not wholly known.
	why string
	// open marks what was written for a resource whose schema is not known: it
	// may have attributes besides those in the value.
	open bool
	// failed marks the stand-in for a value that has an error.
	failed bool
	// problem is that error, unless Load has reported it.
	problem *problem
}

// problem is an error in an expression. It is reported unless it spoils
// nothing but the arguments of providers, whose users decide if it matters.
type problem struct {
	diags                 hcl.Diagnostics
	inProvider, elsewhere bool
}

func (p *problem) onlyInProviders() bool { return p.inProvider && !p.elsewhere }

// maxOrigins bounds the origins of one value, or a list made from a whole
// fleet would hand the whole fleet to every use of it.
const maxOrigins = 32

func compareOrigins(a, b *origin) int {
	rank := func(o *origin) int {
		switch {
		case o.failed:
			return 0
		case o.why != "":
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), a.ref.Compare(b.ref), cmp.Compare(a.why, b.why))
}

// originsOf returns the origins among marks, those that explain most first.
func originsOf(marks cty.ValueMarks) []*origin {
	var origins []*origin
	for mark := range marks {
		if o, ok := mark.(*origin); ok {
			origins = append(origins, o)
		}
	}
	slices.SortFunc(origins, compareOrigins)
	return origins
}

// withOrigins returns v with other origins in place of its own.
func withOrigins(v cty.Value, origins []*origin) cty.Value {
	v, old := v.Unmark()
	marks := cty.ValueMarks{}
	if old.Has(model.Sensitive) {
		marks[model.Sensitive] = struct{}{}
	}
	for _, o := range origins {
		marks[o] = struct{}{}
	}
	return v.WithMarks(marks)
}

// withFewOrigins applies maxOrigins. A known collection loses them all, since its
// elements have their own.
func withFewOrigins(v cty.Value) cty.Value {
	if !v.IsMarked() {
		return v
	}
	marks := v.Marks()
	switch {
	case len(marks) <= maxOrigins+1:
		return v
	case v.IsKnown() && !v.Type().IsPrimitiveType():
		return withOrigins(v, nil)
	}
	return withOrigins(v, originsOf(marks)[:maxOrigins])
}

// openOrigin returns the origin that makes v open, or nil.
func openOrigin(v cty.Value) *origin {
	if v.IsMarked() {
		for _, o := range originsOf(v.Marks()) {
			if o.open {
				return o
			}
		}
	}
	return nil
}

// unwrittenAttribute returns the unknown that an open value has under a name that was not written.
func unwrittenAttribute(v cty.Value, o *origin, name string) cty.Value {
	ref := model.Ref{Address: o.ref.Address, Attribute: cmp.Or(o.ref.Attribute, name)}
	return cty.DynamicVal.WithSameMarks(v).Mark(&origin{ref: ref, why: notYetKnown(ref)})
}

func notYetKnown(ref model.Ref) string { return ref.String() + " is known only after apply" }

// withMissingAttributes gives a whole resource the unknown attributes that an object type asks for.
func withMissingAttributes(v cty.Value, want cty.Type) cty.Value {
	o := openOrigin(v)
	isObject := v.Type().IsObjectType() && v.IsKnown() && !v.IsNull()
	if o == nil || !isObject || !want.IsObjectType() {
		return v
	}
	object, marks := v.Unmark()
	attributes := map[string]cty.Value{}
	for name := range want.AttributeTypes() {
		if object.Type().HasAttribute(name) {
			attributes[name] = object.GetAttr(name)
		} else {
			attributes[name] = unwrittenAttribute(v, o, name)
		}
	}
	return cty.ObjectVal(attributes).WithMarks(marks)
}

// unknownBecause returns an unknown that explains itself.
func unknownBecause(why string) cty.Value { return cty.DynamicVal.Mark(&origin{why: why}) }

// describe turns a marked value into what other packages see.
func describe(v cty.Value, at hcl.Range) (*model.Value, []*origin) {
	value := &model.Value{Range: at, Cty: v}
	if !v.ContainsMarked() {
		return value, nil
	}
	var marks cty.ValueMarks
	value.Cty, marks = v.UnmarkDeep()
	value.Sensitive = marks.Has(model.Sensitive)
	origins := originsOf(marks)
	for _, o := range origins {
		if o.ref.Address != "" {
			value.Refs = append(value.Refs, o.ref)
		}
	}
	value.Refs = model.TidyRefs(value.Refs)
	if len(origins) > 0 && !value.Cty.IsWhollyKnown() {
		value.Why, value.Failed = origins[0].why, origins[0].failed
	}
	return value, origins
}
