package eval

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A resource can have hundreds of attributes, some of which cost a read. The
// two usual ways to range over one, a for expression and for_each, are made to
// evaluate only those that are used.

// wholeResource returns e if it names a resource block and nothing in it.
func wholeResource(e hclsyntax.Expression) *reference {
	if ref, ok := e.(*reference); ok && ref.kind == resourceRoot && len(ref.steps) == 0 {
		return ref
	}
	return nil
}

// attributesTaken returns the attributes that uses take from a loop's variable,
// or nil if one of them needs all of it.
func attributesTaken(uses []*reference, variable string) []string {
	taken := []string{}
	for _, use := range uses {
		if use.name != variable {
			continue
		}
		if len(use.steps) == 0 || use.steps[0].name == "" {
			return nil
		}
		taken = append(taken, use.steps[0].name)
	}
	slices.Sort(taken)
	return slices.Compact(taken)
}

// narrowed returns the attributes of m that r's loop takes. If m lacks one, it
// returns all of m, for the loop to fail on, or to try, where it is used.
func (r *reference) narrowed(m member) cty.Value {
	attributes := make(map[string]cty.Value, len(r.loopAttributes))
	for _, name := range r.loopAttributes {
		v, diags := m.attribute(name, r)
		if diags.HasErrors() {
			return m.whole()
		}
		attributes[name] = v
	}
	return cty.ObjectVal(attributes)
}

// keysOfForEachResource returns the keys of a block whose for_each is another resource
// with for_each and known keys.
func (g *group) keysOfForEachResource() ([]instanceKey, bool) {
	if g.forEach == nil {
		return nil, false
	}
	ref := wholeResource(g.forEach.Expression)
	if ref == nil {
		return nil, false
	}
	source := g.module.resourceGroup(ref.name)
	if source.opaque != cty.NilVal || source.forEach == nil || source.unknownCount != nil {
		return nil, false
	}
	keys := make([]instanceKey, len(source.keys))
	for i, key := range source.keys {
		keys[i] = instanceKey{suffix: key.suffix, key: key.key, source: source.member(i)}
	}
	return keys, true
}
