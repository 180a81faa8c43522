package eval

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/tf/model"
)

// providerInstance is a provider block, evaluated when a resource first needs it.
type providerInstance struct {
	once
	result *model.Provider
}

// providerType returns the type of the provider that the module knows by name.
func (m *module) providerType(name string) string { return cmp.Or(m.providerTypes[name], name) }

// providerName is the inverse of providerType.
func (m *module) providerName(typ string) string {
	name := typ
	if m.providers.by[typ] == nil || m.providerType(typ) != typ {
		for local, t := range m.providerTypes {
			if t == typ && (name == typ || local < name) {
				name = local
			}
		}
	}
	return name
}

// provider returns the configuration that ref means in s: the module's own,
// the one that its call passes, or else the default one of its caller.
func (s *scope) provider(ref providerRef) *model.Provider {
	m := s.module
	typ := m.providerType(ref.name)
	block := m.providers.by[ref.String()]
	// In a called module, an empty block only announces what it is to be given.
	if m.from != nil && (block == nil || block.isEmpty()) {
		if passed, ok := m.call().providers[ref.String()]; ok {
			return m.caller.provider(passed)
		}
		if ref.alias == "" {
			return m.caller.provider(providerRef{name: m.from.module.providerName(typ), at: ref.at})
		}
	}
	if block != nil {
		return s.configure(block, ref, typ)
	}
	if ref.alias != "" {
		missing := s.ev.fail(errorAt(ref.at, "Provider configuration not present",
			"No provider block in this module has the name %q and the alias %q, and no module call passes one.%s",
			ref.name, ref.alias, text.DidYouMean(ref.String(), m.providers.names)))
		return s.ev.newProvider(typ, ref.alias, expose(missing, ref.at))
	}
	if s.ev.implied[typ] == nil {
		s.ev.implied[typ] = s.ev.newProvider(typ, "", nil)
	}
	return s.ev.implied[typ]
}

func (b *providerBlock) isEmpty() bool {
	return b.body != nil && len(b.body.arguments)+len(b.body.blocks) == 0
}

func (ev *evaluation) newProvider(typ, alias string, body *model.Value) *model.Provider {
	return &model.Provider{Name: typ, Alias: alias, Version: ev.root.providerVersions[typ], Body: body}
}

// providerKey identifies an instance of a provider block in its module.
type providerKey struct {
	// name is as in "google.west", and suffix as in an instanceKey.
	name, suffix string
}

// configure evaluates a provider block once for each of its keys.
func (s *scope) configure(block *providerBlock, ref providerRef, typ string) *model.Provider {
	m, ev := s.module, s.ev
	unusable := func(v cty.Value) *model.Provider {
		return ev.newProvider(typ, block.alias, expose(cty.DynamicVal.WithSameMarks(v), block.at))
	}
	if block.body == nil {
		return unusable(ev.alreadyReported("the block at " + diag.Place(block.at) + " does not parse"))
	}
	key := providerKey{name: ref.String()}
	if ref.key != nil {
		index := s.eval(ref.key)
		if !index.IsKnown() {
			return unusable(index)
		}
		chosen, _ := expose(index, ref.at).Text()
		key.suffix = model.Subscript(chosen)
	}
	p := m.configured[key]
	if p == nil {
		p = &providerInstance{once: once{prefix: m.prefix, name: "provider." + key.name + key.suffix, at: block.at}}
		m.configured[key] = p
	}
	evaluated := ev.run(&p.once, func() {
		if inner, problem := m.providerScope(block, key.suffix, ref.at); inner != nil {
			p.result = inner.providerBody(block, typ)
		} else {
			p.result = unusable(problem)
		}
	})
	if !evaluated {
		return unusable(p.cycle)
	}
	return p.result
}

// providerScope returns the scope of the instance of a provider block that has
// a key suffix, or else the unknown that says why there is none.
func (m *moduleInstance) providerScope(block *providerBlock, suffix string, at hcl.Range) (*scope, cty.Value) {
	keys := []instanceKey{{}}
	if block.forEach != nil {
		v, problem := m.scope.eval(block.forEach), ""
		if v.IsKnown() {
			keys, v, problem = eachKeys(v)
		}
		if problem != "" {
			v = m.ev.fail(errorAt(block.forEach.Range(), "Invalid for_each", "%s", problem))
		}
		if !v.IsKnown() {
			return nil, v
		}
	}
	i := slices.IndexFunc(keys, func(k instanceKey) bool { return k.suffix == suffix })
	if i < 0 {
		return nil, m.ev.fail(errorAt(at, "Provider configuration not present",
			"This names no instance of the provider block at %s.", diag.Place(block.at)))
	}
	return m.ev.newScope(m, keys[i]), cty.NilVal
}

// providerBody evaluates a provider's arguments, and keeps their errors beside them.
func (s *scope) providerBody(block *providerBlock, typ string) *model.Provider {
	p := s.ev.newProvider(typ, block.alias, nil)
	p.Body = s.body(block.body, func(a *argument, v cty.Value) *model.Value {
		value, origins := describe(v, a.at)
		for _, o := range origins {
			if o.problem == nil || value.Cty.IsWhollyKnown() || o.problem.elsewhere {
				continue
			}
			if p.Failed == nil {
				p.Failed = map[string]hcl.Diagnostics{}
			}
			p.Failed[a.name] = append(p.Failed[a.name], o.problem.diags...)
			o.problem.inProvider, value.Failed = true, false
		}
		return value
	})
	return p
}
