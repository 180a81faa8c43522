package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// valueName identifies something in a module, such as {"local.", "zones"}.
type valueName struct{ kind, name string }

// moduleInstance is one instance of a module.
type moduleInstance struct {
	*tree
	ev *evaluation
	// prefix starts the address of everything in it: `module.gke["eu"].`.
	prefix string
	// from is the call's group and caller its scope, both nil for the root.
	from   *group
	caller *scope
	scope  *scope

	// values holds the variables, local values and outputs that have been
	// computed, and computing guards those that are being computed.
	values     map[valueName]cty.Value
	computing  map[valueName]*once
	groups     map[valueName]*group
	configured map[providerKey]*providerInstance
	shared     map[*shared]*evaluated
	indexes    map[indexName]*filterIndex
	// passed holds the arguments that are the same for all instances of a call,
	// converted to their variables' types.
	passed map[*argument]cty.Value
	object cty.Value
	// finished guards evaluateAll, and addresses lists the instances that it found.
	finished  once
	addresses []string
}

func (ev *evaluation) newModule(t *tree, from *group, caller *scope, prefix string) *moduleInstance {
	m := &moduleInstance{
		tree: t, ev: ev, prefix: prefix, from: from, caller: caller,
		values: map[valueName]cty.Value{}, computing: map[valueName]*once{},
		groups: map[valueName]*group{}, configured: map[providerKey]*providerInstance{},
		shared: map[*shared]*evaluated{}, indexes: map[indexName]*filterIndex{}, passed: map[*argument]cty.Value{},
	}
	m.scope = ev.newScope(m, instanceKey{})
	if from != nil {
		ev.spend(len(t.variables.names)+len(t.locals.names)+len(t.outputs.names)+len(t.resources.names)+len(t.calls.names), from.at)
		m.finished = once{name: strings.TrimSuffix(prefix, "."), at: from.at}
	}
	return m
}

func (m *moduleInstance) call() *call { return m.from.module.calls.by[m.from.callName] }

// remember computes a named value once.
func (m *moduleInstance) remember(kind, name string, at hcl.Range, compute func() cty.Value) cty.Value {
	key := valueName{kind, name}
	if value, done := m.values[key]; done {
		return value
	}
	guard := m.computing[key]
	if guard == nil {
		guard = &once{prefix: m.prefix + kind, name: name, at: at}
		m.computing[key] = guard
	}
	value := cty.DynamicVal
	if !m.ev.run(guard, func() { value = compute() }) {
		return guard.cycle
	}
	m.values[key] = value
	delete(m.computing, key)
	return value
}

func (m *moduleInstance) local(name string) cty.Value {
	e := m.locals.by[name]
	return m.remember("local.", name, e.Range(), func() cty.Value { return m.scope.eval(e) })
}

func (m *moduleInstance) variable(name string) cty.Value {
	v := m.variables.by[name]
	return m.remember("var.", name, v.at, func() cty.Value {
		value := m.given(v)
		if !v.sensitive {
			return value
		}
		for _, part := range cty.DeepValues(value) {
			part, _ = part.Unmark()
			if funcs.PlainText(part) && part.AsString() != "" {
				m.ev.result.Secrets = append(m.ev.result.Secrets, part.AsString())
			}
		}
		return value.Mark(model.Sensitive)
	})
}

// given returns the value that a variable gets from outside, or its default.
func (m *moduleInstance) given(v *variable) cty.Value {
	if m.from == nil {
		return m.ev.root.inputs[v.name]
	}
	a := m.call().arguments[v.name]
	switch {
	case v.broken, a == nil && v.required():
		return m.ev.alreadyReported(m.prefix + "var." + v.name + " has no valid value")
	case a == nil:
		return v.defaultValue
	}
	if value, ok := m.from.module.passed[a]; ok {
		return value
	}
	given := m.caller.eval(a.expr)
	if _, ok := m.ev.weigh(given, a.at); !ok {
		return cty.DynamicVal
	}
	value, diags := v.accept(given, a.expr.Range(), "This value")
	if diags.HasErrors() {
		value = m.ev.fail(diags...).WithSameMarks(given)
	}
	if !a.expr.varies {
		m.from.module.passed[a] = value
	}
	return value
}

// alreadyReported stands in for a value whose error Load has reported.
func (ev *evaluation) alreadyReported(why string) cty.Value {
	return cty.DynamicVal.Mark(&origin{why: why, failed: !ev.root.options.Lenient})
}

func (m *moduleInstance) output(name string) cty.Value {
	o := m.outputs.by[name]
	return m.remember("output.", name, o.at, func() cty.Value {
		if o.value == nil {
			return m.ev.alreadyReported("the output at " + diag.Place(o.at) + " has an error")
		}
		if !m.scope.holds(o.preconditions, m.prefix+"output."+name) {
			return m.ev.alreadyReported("a precondition fails")
		}
		v := m.scope.eval(o.value)
		if o.sensitive {
			return v.Mark(model.Sensitive)
		}
		return v
	})
}

func (m *moduleInstance) attribute(name string, ref *reference) (cty.Value, hcl.Diagnostics) {
	switch {
	case m.outputs.by[name] != nil:
		return m.output(name), nil
	case m.unparsed.mayDeclare(name):
		return m.ev.alreadyReported(m.prefix + name + " may be in a file that does not parse"), nil
	}
	return cty.DynamicVal, hcl.Diagnostics{errorAt(ref.Range(), "Unsupported attribute",
		"%s has no output %q.%s", m.from.name, name, text.DidYouMean(name, m.outputs.names))}
}

func (m *moduleInstance) whole() cty.Value {
	if m.object == cty.NilVal {
		outputs := make(map[string]cty.Value, len(m.outputs.names))
		for _, name := range m.outputs.names {
			outputs[name] = m.output(name)
		}
		m.object = cty.ObjectVal(outputs)
	}
	return m.object
}

// evaluateAll evaluates whatever nothing has asked for yet, and returns the
// addresses of the instances in the module and below it.
func (m *moduleInstance) evaluateAll() []string {
	if m.ev.halted() {
		return nil
	}
	m.ev.run(&m.finished, func() {
		strict := !m.ev.root.options.Lenient
		if strict {
			m.validate()
		}
		for _, address := range m.resources.names {
			m.addresses = append(m.addresses, m.resourceGroup(address).evaluateAll()...)
		}
		for _, name := range m.calls.names {
			m.addresses = append(m.addresses, m.callGroup(name).evaluateAll()...)
		}
		if strict {
			for _, name := range m.locals.names {
				m.local(name)
			}
			for _, name := range m.outputs.names {
				m.output(name)
			}
		}
	})
	return m.addresses
}

// validate checks the module's variables.
func (m *moduleInstance) validate() {
	for _, name := range m.variables.names {
		if m.from != nil && m.call().arguments[name] != nil {
			m.variable(name)
		}
		if v := m.variables.by[name]; len(v.validations) > 0 {
			m.scope.holds(v.validations, m.prefix+"var."+name)
		}
	}
}
