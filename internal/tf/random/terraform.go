package random

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// This file passes values to and from Terraform's state.

// Stored returns the value that Terraform drew, given the resource's
// attributes in its state.
func (r *Resource) Stored(attributes *model.Value) (string, bool) {
	value, ok := r.generator.stored(attributes)
	if ok {
		_, ok = r.generator.attributes(value)
	}
	return value, ok
}

// Import returns the ID by which Terraform imports the value, and the
// arguments that an import does not restore. The ID is "" for the types that
// cannot be imported.
func (r *Resource) Import(value string) (id string, lost []string) {
	written := slices.DeleteFunc(r.Body.Keys(), func(name string) bool { return r.Body.Get(name) == nil })
	allBut := func(names ...string) []string {
		return slices.DeleteFunc(written, func(name string) bool { return slices.Contains(names, name) })
	}
	switch g := r.generator.(type) {
	case characters:
		return value, allBut("length")
	case identifier:
		if g.prefix != "" {
			value = g.prefix + "," + value
		}
		return value, allBut("byte_length", "prefix")
	case integer:
		return fmt.Sprintf("%s,%d,%d", value, g.min, g.max), allBut("min", "max")
	case uuid:
		return value, written
	}
	return "", nil
}

// State returns the attributes that Terraform's state would hold for a
// resource that cannot be imported.
func (r *Resource) State(value string) cty.Value {
	state, _ := r.generator.attributes(value)
	if written := r.Body.Get("keepers"); written != nil {
		keepers := map[string]cty.Value{}
		for _, key := range written.Keys() {
			keepers[key] = cty.NullVal(cty.String)
		}
		for pair := range slices.Chunk(r.keepers, 2) {
			keepers[pair[0]] = cty.StringVal(pair[1])
		}
		state["keepers"] = cty.ObjectVal(keepers)
	}
	for _, name := range r.Body.Keys() {
		if _, set := state[name]; !set && r.Body.Get(name) != nil {
			state[name] = r.Body.Get(name).Cty
		}
	}
	return cty.ObjectVal(state)
}
