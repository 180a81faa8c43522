package eval

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/ctymarks"
	"github.com/zclconf/go-cty/cty/function"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// evaluation is the state of one Eval. Everything is evaluated when it is
// first needed and then remembered, which gives dependency order for free.
type evaluation struct {
	ctx       context.Context
	root      *Root
	resolve   Resolver
	functions map[string]function.Function
	result    Result
	problems  []*problem
	// diags are the resolver's, which are passed on as they are.
	diags hcl.Diagnostics
	// waiting holds what is being evaluated, outermost first.
	waiting []*once
	// implied holds the providers that have no block, by type.
	implied map[string]*model.Provider
	trace   *trace
	// resolving is true while the caller's code runs.
	resolving bool

	// stopped is the limit that was exceeded, and the rest what limits count.
	stopped                                      *hcl.Diagnostic
	instances, blocks, steps, turns, work, depth int
}

// Eval expands and evaluates every block. A nil resolve is one that always
// returns nil. The Result is never nil, and after errors holds what could be
// evaluated. Eval may be called again, also concurrently, and starts afresh.
func (r *Root) Eval(ctx context.Context, resolve Resolver) (*Result, hcl.Diagnostics) {
	ev := &evaluation{ctx: ctx, root: r, resolve: resolve, implied: map[string]*model.Provider{}}
	ev.functions = funcs.Table(r.Dir, ev.render)
	root := ev.newModule(r.tree, nil, nil, "")
	root.evaluateAll()
	for _, name := range slices.Sorted(slices.Values(root.outputs.names)) {
		v := root.output(name)
		at := root.outputs.by[name].at
		ev.result.Outputs = append(ev.result.Outputs, model.Output{Name: name, Range: at, Why: use(v, at).Why, Value: withoutOrigins(v)})
	}
	for _, name := range root.providers.names {
		if p := root.providers.by[name]; p.forEach == nil {
			ev.result.Providers = append(ev.result.Providers, root.scope.provider(providerRef{name: p.name, alias: p.alias, at: p.at}))
		}
	}
	for _, name := range root.variables.names {
		root.variable(name)
	}
	slices.Sort(ev.result.Secrets)
	ev.result.Secrets = slices.Compact(ev.result.Secrets)
	if ev.halted() {
		return &Result{}, hcl.Diagnostics{ev.stopped}
	}
	for _, p := range ev.problems {
		if !r.options.Lenient && (p.elsewhere || !p.inProvider) {
			ev.diags = append(ev.diags, p.diags...)
		}
	}
	return &ev.result, tidy(ev.diags)
}

// withoutOrigins leaves v only its Sensitive marks.
func withoutOrigins(v cty.Value) cty.Value {
	v, _ = v.WrangleMarksDeep(func(mark any, _ cty.Path) (ctymarks.WrangleAction, error) {
		if mark == model.Sensitive {
			return ctymarks.WrangleKeep, nil
		}
		return ctymarks.WrangleDrop, nil
	})
	return v
}

// once guards something that is evaluated at most one time.
type once struct {
	// prefix and name make its address.
	prefix, name string
	at           hcl.Range
	started      bool
	done         bool
	// cycle is the stand-in that it gave to a reference from inside itself.
	cycle cty.Value
}

// run calls compute the first time. It reports false if o is being computed
// already, in which case o.cycle is the value to use.
func (ev *evaluation) run(o *once, compute func()) bool {
	if o.started {
		if !o.done && o.cycle == cty.NilVal {
			o.cycle = ev.fail(cycleError(ev.waiting[slices.Index(ev.waiting, o):]))
			use(o.cycle, o.at)
		}
		return o.done
	}
	o.started = true
	ev.waiting = append(ev.waiting, o)
	defer func() { ev.waiting, o.done = ev.waiting[:len(ev.waiting)-1], true }()
	compute()
	return true
}

func cycleError(cycle []*once) *hcl.Diagnostic {
	const shown = 12
	var names []string
	for _, o := range cycle[:min(len(cycle), shown)] {
		names = append(names, o.prefix+o.name)
	}
	if len(cycle) > shown {
		names = append(names, "...")
	}
	names = append(slices.Compact(names), names[0])
	return errorAt(cycle[0].at, "Cycle", "These depend on each other: %s. Remove one of the references.", strings.Join(names, " -> "))
}

// lazy is a variable, a local value or an output.
type lazy struct {
	once
	value cty.Value
}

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

	values     map[valueName]*lazy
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
		values: map[valueName]*lazy{}, groups: map[valueName]*group{}, configured: map[providerKey]*providerInstance{},
		shared: map[*shared]*evaluated{}, indexes: map[indexName]*filterIndex{}, passed: map[*argument]cty.Value{},
	}
	m.scope = ev.newScope(m, instanceKey{})
	if from != nil {
		m.finished = once{name: strings.TrimSuffix(prefix, "."), at: from.at}
	}
	return m
}

func (m *moduleInstance) call() *call { return m.from.module.calls.by[m.from.callName] }

// remember computes a named value once.
func (m *moduleInstance) remember(kind, name string, at hcl.Range, compute func() cty.Value) cty.Value {
	l := m.values[valueName{kind, name}]
	if l == nil {
		l = &lazy{once: once{prefix: m.prefix + kind, name: name, at: at}, value: cty.DynamicVal}
		m.values[valueName{kind, name}] = l
	}
	if !l.done && !m.ev.run(&l.once, func() { l.value = compute() }) {
		return l.cycle
	}
	return l.value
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
			if part, _ = part.Unmark(); part.Type() == cty.String && part.IsKnown() && !part.IsNull() && part.AsString() != "" {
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
		return m.ev.reported(m.prefix + "var." + v.name + " has no valid value")
	case a == nil:
		return v.fallback
	}
	if value, ok := m.from.module.passed[a]; ok {
		return value
	}
	given := m.caller.eval(a.expr)
	value, diags := v.accept(given, a.expr.Range(), "This value")
	if diags.HasErrors() {
		value = m.ev.fail(diags...).WithSameMarks(given)
	}
	if !a.expr.varies {
		m.from.module.passed[a] = value
	}
	return value
}

// reported stands in for a value whose error Load has reported.
func (ev *evaluation) reported(why string) cty.Value {
	return cty.DynamicVal.Mark(&origin{why: why, failed: !ev.root.options.Lenient})
}

func (m *moduleInstance) output(name string) cty.Value {
	o := m.outputs.by[name]
	return m.remember("output.", name, o.at, func() cty.Value {
		if o.value == nil {
			return m.ev.reported("the output at " + diag.Place(o.at) + " has an error")
		}
		if !m.scope.holds(o.preconditions, m.prefix+"output."+name) {
			return m.ev.reported("a precondition fails")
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
		return m.ev.reported(m.prefix + name + " may be in a file that does not parse"), nil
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

// holds checks the conditions of the thing at address, and reports false if
// one is known to fail. A lenient reader leaves them to Terraform.
func (s *scope) holds(conditions []condition, address string) bool {
	if s.ev.root.options.Lenient {
		return true
	}
	ok := true
	for _, c := range conditions {
		at := c.test.Range()
		test := use(s.eval(c.test), at)
		switch passed, isBool := test.Bool(); {
		case passed, test.Failed:
		case test.Unknown():
			s.ev.result.Undecided = append(s.ev.result.Undecided, Extra{Kind: c.kind, Address: address, Range: at})
		case !isBool:
			s.ev.fail(errorAt(at, "Invalid condition", "A condition must be true or false."))
		default:
			message := use(s.eval(c.message), at)
			words, known := message.Text()
			if message.Sensitive {
				words = "The message is not shown, because it holds a sensitive value."
			} else if !known {
				words = "The condition is false."
			}
			s.ev.fail(errorAt(at, "Failed "+c.kind, "%s: %s", address, strings.TrimSpace(words)))
			ok = false
		}
	}
	return ok
}
