package eval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/tf/model"
)

// instance is one instance of a resource block. Its name is its whole address.
type instance struct {
	once
	group *group
	scope *scope
	// result is set once the arguments are evaluated.
	result *model.Instance
	// resolved is the resolver's answer, and may be nil.
	resolved   *Attributes
	attributes map[string]cty.Value
	object     cty.Value
}

func (in *instance) evaluateAll() []string {
	in.ready()
	return []string{in.name}
}

// ready evaluates the instance, and reports false if that needs the instance itself.
func (in *instance) ready() bool {
	return in.result != nil || in.scope.ev.run(&in.once, in.evaluate)
}

func (in *instance) evaluate() {
	ev, s, block := in.scope.ev, in.scope, in.group.block
	if err := ev.ctx.Err(); err != nil {
		ev.stop(errorAt(hcl.Range{}, "Stopped reading the files", "%s.", err))
	}
	result := &model.Instance{
		Address: in.name, Type: block.typ, Data: block.mode == "data", Range: block.at,
		Lifecycle: block.lifecycle, Provider: s.provider(block.provider), MovedFrom: s.module.earlierAddresses(in.name),
		DependsOn: in.group.waitsFor(),
	}
	uncertain := in.evaluateBody(result)
	result.Lifecycle.PreventDestroy = s.flag(block.preventDestroy, "prevent_destroy")
	result.Lifecycle.CreateBeforeDestroy = s.flag(block.createBeforeDestroy, "create_before_destroy")

	// An instance that is uncertain because of an error would only cause more errors.
	failed := uncertain != nil && uncertain.Failed
	if block.mode != "ephemeral" && !failed && !ev.halted() {
		ev.result.Instances = append(ev.result.Instances, result)
		if ev.resolve != nil {
			ev.resolving = true
			in.resolved = ev.resolve(result)
			ev.resolving = false
		}
	}
	in.result = result
	if len(block.postconditions) > 0 && uncertain == nil {
		after := ev.newScope(s.module, s.key)
		after.self = in
		after.holds(block.postconditions, in.name)
	}
}

// evaluateBody fills in the arguments of result, and what they depend on. If
// the instance may not exist, it returns the unknown that says why.
func (in *instance) evaluateBody(result *model.Instance) (uncertain *model.Value) {
	ev, block := in.scope.ev, in.group.block
	if block.body == nil {
		result.Body = expose(ev.alreadyReported("the block at "+diag.Place(block.at)+" does not parse"), block.at)
		result.Uncertain = result.Body.Why
		return result.Body
	}
	uncertain = in.group.uncertainty()
	if uncertain != nil {
		result.Uncertain = uncertain.Why
	} else if !in.scope.holds(block.preconditions, in.name) {
		// A precondition is there to keep the arguments from failing.
		result.Body = expose(ev.alreadyReported("a precondition fails"), block.at)
		return result.Body
	}
	var used []string
	result.Body = in.scope.body(block.body, func(a *argument, v cty.Value) *model.Value {
		// Finding the origins of a value walks all of it.
		if _, ok := ev.weigh(v, a.at); !ok {
			v = cty.DynamicVal
		}
		value := a.value(v)
		for _, ref := range value.Refs {
			used = append(used, ref.Address)
		}
		return value
	})
	result.DependsOn = union(result.DependsOn, used)
	return uncertain
}

// flag evaluates a lifecycle setting, which is false if absent.
func (s *scope) flag(e *expression, name string) bool {
	if e == nil {
		return false
	}
	v := expose(s.eval(e), e.Range())
	set, ok := v.Bool()
	if !ok && !v.Failed && !v.Absent() {
		s.ev.fail(errorAt(e.Range(), "Invalid "+name, "It must be known to be true or false."))
	}
	return set
}

// closed reports whether all the instance's attributes are known by name.
func (in *instance) closed() bool { return in.resolved != nil && in.resolved.Names != nil }

func (in *instance) attribute(name string, ref *reference) (cty.Value, hcl.Diagnostics) {
	if !in.ready() {
		return in.cycle, nil
	}
	if in.closed() && in.result.Body.Args[name] == nil && !slices.Contains(in.resolved.Names, name) {
		return cty.DynamicVal, hcl.Diagnostics{errorAt(ref.Range(), "Unsupported attribute",
			"%s has no attribute %q.%s", in.result.Type, name, text.DidYouMean(name, in.resolved.Names))}
	}
	return in.get(name), nil
}

// get returns an attribute, marked with its origin.
func (in *instance) get(name string) cty.Value {
	if v, ok := in.attributes[name]; ok {
		return v
	}
	ev := in.scope.ev
	ev.spend(operationSteps, in.at)
	if ev.halted() {
		return cty.DynamicVal
	}
	o := &origin{ref: model.Ref{Address: in.name, Attribute: name}}
	v := cty.NilVal
	if in.resolved != nil && in.resolved.Get != nil {
		var diags hcl.Diagnostics
		ev.resolving = true
		v, o.why, diags = in.resolved.Get(name)
		ev.resolving = false
		ev.diags = append(ev.diags, diags...)
		if diags.HasErrors() {
			v, o.why, o.failed = cty.DynamicVal, sentence(diags[0]), true
		}
	}
	if v == cty.NilVal {
		v = cty.DynamicVal
		if written := in.result.Body.Get(name); written != nil {
			// The provider may add to what was written in a block or an object.
			v = recompose(written, o)
			o.open = !v.Type().IsPrimitiveType()
		}
	}
	if v.IsWhollyKnown() {
		o.why = ""
	} else if o.why == "" {
		o.why = notYetKnown(o.ref)
	}
	if in.group.block.mode == "ephemeral" {
		v = v.Mark(model.Sensitive)
	}
	if in.attributes == nil {
		in.attributes = map[string]cty.Value{}
	}
	in.attributes[name] = v.Mark(o)
	return in.attributes[name]
}

// recompose returns what was written as one value, and tells o why any of it is unknown.
func recompose(written *model.Value, o *origin) cty.Value {
	switch {
	case written.Args != nil:
		attributes := make(map[string]cty.Value, len(written.Args))
		for _, name := range written.Keys() {
			if !written.Args[name].Absent() {
				attributes[name] = recompose(written.Args[name], o)
			}
		}
		return cty.ObjectVal(attributes).Mark(o)
	case written.Items != nil:
		items := make([]cty.Value, len(written.Items))
		for i, item := range written.Items {
			items[i] = recompose(item, o)
			if item.Unknown() {
				return cty.DynamicVal
			}
		}
		return cty.TupleVal(items)
	}
	if o.why == "" || written.Failed {
		o.why, o.failed = written.Why, written.Failed
	}
	if written.Sensitive {
		return written.Cty.Mark(model.Sensitive)
	}
	return written.Cty
}

func (in *instance) whole() cty.Value {
	if !in.ready() {
		return in.cycle
	}
	if in.object == cty.NilVal {
		names := []string{"id"}
		if in.closed() {
			names = in.resolved.Names
		}
		attributes := map[string]cty.Value{}
		for _, name := range slices.Concat(names, slices.Sorted(maps.Keys(in.result.Body.Args))) {
			attributes[name] = in.get(name)
		}
		in.object = cty.ObjectVal(attributes).Mark(&origin{ref: model.Ref{Address: in.name}, open: !in.closed()})
	}
	return in.object
}
