package eval

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"slipway/internal/base/text"
	"slipway/internal/tf/model"
)

// instanceKey tells the instances of a block apart.
type instanceKey struct {
	// suffix ends the address: "", "[0]" or `["eu"]`.
	suffix string
	// key is count.index or each.key, and value is each.value.
	key, value cty.Value
	// twin stands for value where for_each is another resource.
	twin member
}

// group is the instances of one resource block or module call in one instance
// of a module.
type group struct {
	once
	*repetition
	ev     *evaluation
	module *moduleInstance
	// block is set for a resource, and callName for a module call.
	block    *resourceBlock
	callName string

	keys    []instanceKey
	index   map[string]int
	members []member
	// doubt is set if the number of instances is unknown. There is then one key.
	doubt *model.Value
	// refs are what count or for_each is made of.
	refs []model.Ref
	// opaque, if set, is what every reference to the group gives.
	opaque cty.Value
	// views remembers the results of all, by attribute.
	views map[string]cty.Value

	waited       once
	dependencies []string
}

func (m *moduleInstance) resourceGroup(address string) *group {
	g := m.groups[valueName{name: address}]
	if g == nil {
		block := m.resources.by[address]
		g = &group{once: once{name: address, at: block.at}, repetition: &block.repetition, block: block}
		m.groups[valueName{name: address}] = g
	}
	return g.expanded(m)
}

func (m *moduleInstance) callGroup(name string) *group {
	g := m.groups[valueName{"module", name}]
	if g == nil {
		c := m.calls.by[name]
		g = &group{once: once{name: "module." + name, at: c.at}, repetition: &c.repetition, callName: name}
		m.groups[valueName{"module", name}] = g
		if m.children[name] == nil {
			g.opaque, g.started, g.done = m.ev.reported(m.prefix+g.name+" was not read"), true, true
		}
	}
	return g.expanded(m)
}

// expanded returns g with its keys, or a stand-in if they depend on g itself.
func (g *group) expanded(m *moduleInstance) *group {
	if g.done {
		return g
	}
	g.ev, g.module, g.prefix = m.ev, m, m.prefix
	if !g.ev.run(&g.once, g.expand) {
		return &group{opaque: g.cycle}
	}
	return g
}

func (g *group) expand() {
	g.keys = []instanceKey{{}}
	if keys, chained := g.chainedKeys(); chained {
		g.keys = keys
	} else if e := cmp.Or(g.count, g.forEach, g.enabled); e != nil {
		v := g.module.scope.eval(e)
		var problem string
		switch {
		case !v.IsKnown():
		case g.count != nil:
			problem = g.counted(v)
		case g.forEach != nil:
			g.keys, v, problem = eachKeys(v)
		default:
			if enabled, ok := asBool(v); !ok {
				problem = "It must be true or false."
			} else if !enabled {
				g.keys = nil
			}
		}
		if problem != "" {
			name := map[*expression]string{g.count: "count", g.forEach: "for_each", g.enabled: "enabled"}[e]
			v = g.ev.fail(errorAt(e.Range(), "Invalid "+name, "%s", problem))
		}
		if !v.IsKnown() {
			g.doubt = use(v, e.Range())
			g.keys = []instanceKey{{key: cty.DynamicVal.WithSameMarks(v), value: cty.DynamicVal.WithSameMarks(v)}}
		}
		g.refs = use(cty.True.WithSameMarks(v), e.Range()).Refs
	}
	if g.ev.instances += len(g.keys); g.ev.instances > maxInstances {
		g.tooMany()
	}
	g.members = make([]member, len(g.keys))
}

func (g *group) tooMany() {
	g.ev.stop(limitError(g.at, "There may be %d instances of resources and modules in all.", maxInstances))
	g.keys = nil
}

// counted sets the keys for a count, or says what is wrong with it.
func (g *group) counted(v cty.Value) string {
	v, _ = v.UnmarkDeep()
	if v.Type() == cty.Bool && !v.IsNull() && g.ev.root.options.Lenient {
		// As Terraform 0.11 did.
		v = map[bool]cty.Value{false: cty.Zero, true: cty.NumberIntVal(1)}[v.True()]
	}
	v, err := convert.Convert(v, cty.Number)
	if err != nil || v.IsNull() || !v.AsBigFloat().IsInt() || v.AsBigFloat().Sign() < 0 {
		return "It must be a whole number, zero or more."
	}
	n, _ := v.AsBigFloat().Int64()
	if n > maxInstances {
		g.tooMany()
		return ""
	}
	g.keys = make([]instanceKey, n)
	for i := range g.keys {
		g.keys[i] = instanceKey{suffix: "[" + strconv.Itoa(i) + "]", key: cty.NumberIntVal(int64(i))}
	}
	return ""
}

// eachKeys returns the keys for a known for_each, or says what is wrong with
// it. It also returns v, made unknown if the keys are.
func eachKeys(v cty.Value) ([]instanceKey, cty.Value, string) {
	collection, marks := v.Unmark()
	typ := collection.Type()
	switch {
	case marks.Has(model.Sensitive):
		return nil, v, "It is sensitive, and its keys would be shown in addresses. If they are no secret, use nonsensitive()."
	case collection.IsNull():
		return nil, v, "It is null, but must be a map or a set of strings. For no instances, use {}."
	case typ.IsListType() || typ.IsTupleType():
		return nil, v, "It is a list, but must be a map or a set of strings. Use toset() for a list of strings."
	case !typ.IsMapType() && !typ.IsObjectType() && !typ.IsSetType():
		return nil, v, "It is a " + typ.FriendlyName() + ", but must be a map or a set of strings."
	case typ.IsSetType() && !collection.IsWhollyKnown():
		return nil, cty.DynamicVal.WithMarks(marks), ""
	}
	keys := make([]instanceKey, 0, collection.LengthInt())
	for key, value := range collection.Elements() {
		if key.Type() != cty.String || key.IsNull() {
			return nil, v, "A set may hold only strings here, and no null."
		}
		keys = append(keys, instanceKey{suffix: model.Subscript(key.AsString()), key: key, value: value.WithMarks(marks)})
	}
	return keys, v, ""
}

// find returns the position of the instance with a known key.
func (g *group) find(key cty.Value, at hcl.Range) (int, *hcl.Diagnostic) {
	key, _ = key.UnmarkDeep()
	given := &model.Value{Cty: key}
	if g.count != nil {
		if i, ok := given.Int(); ok && i >= 0 && i < int64(len(g.keys)) {
			return int(i), nil
		}
		return 0, errorAt(at, "Invalid index", "%s has %s, and this is not the number of one.", g.name, text.Count(len(g.keys), "instance"))
	}
	if g.index == nil {
		g.index = make(map[string]int, len(g.keys))
		for i, k := range g.keys {
			g.index[k.key.AsString()] = i
		}
	}
	name, ok := given.Text()
	if i, found := g.index[name]; ok && found {
		return i, nil
	}
	var names []string
	for _, k := range g.keys[:min(len(g.keys), 100)] {
		names = append(names, k.key.AsString())
	}
	return 0, errorAt(at, "Invalid index", "%s has no instance %q.%s", g.name, name, text.DidYouMean(name, names))
}

// member returns the i'th instance, which may not have been evaluated yet.
func (g *group) member(i int) member {
	if g.members[i] == nil {
		key := g.keys[i]
		s := g.module.scope
		if g.keyed() {
			s = g.ev.newScope(g.module, key)
		}
		if g.block != nil {
			g.members[i] = &instance{once: once{name: g.prefix + g.name + key.suffix, at: g.at}, group: g, scope: s}
		} else {
			g.members[i] = g.ev.newModule(g.module.children[g.callName], g, s, g.prefix+g.name+key.suffix+".")
		}
	}
	return g.members[i]
}

// all returns the instances of a block that has count or for_each, as a tuple
// or an object.
func (g *group) all(ref *reference) (cty.Value, hcl.Diagnostics) {
	view := ref.only
	if ref.taken != nil {
		view = " " + strings.Join(ref.taken, " ")
	}
	if v, ok := g.views[view]; ok {
		return v, nil
	}
	views := make([]cty.Value, len(g.keys))
	for i := range g.keys {
		var diags hcl.Diagnostics
		if ref.taken != nil {
			views[i] = ref.narrowed(g.member(i))
		} else if g.forEach != nil {
			views[i] = g.member(i).whole()
		} else if views[i], diags = ref.view(g.member(i)); diags.HasErrors() {
			return cty.DynamicVal, diags
		}
	}
	v := cty.TupleVal(views)
	if g.doubt != nil {
		_, marks := v.UnmarkDeep()
		v = thinned(cty.DynamicVal.WithMarks(marks).WithSameMarks(g.keys[0].key))
	} else if g.forEach != nil {
		byKey := make(map[string]cty.Value, len(views))
		for i, view := range views {
			byKey[g.keys[i].key.AsString()] = view
		}
		v = cty.ObjectVal(byKey)
	}
	if g.views == nil {
		g.views = map[string]cty.Value{}
	}
	g.views[view] = v
	return v, nil
}

// evaluateAll evaluates the group and returns the addresses of the resource
// instances in it.
func (g *group) evaluateAll() []string {
	var addresses []string
	for i := range g.keys {
		addresses = append(addresses, g.member(i).evaluateAll()...)
	}
	return addresses
}

// uncertainty returns why the number of the group's instances is unknown, or nil.
func (g *group) uncertainty() *model.Value {
	for ; g != nil; g = g.module.from {
		if g.doubt != nil {
			return g.doubt
		}
	}
	return nil
}

// waitsFor evaluates what every instance of the group depends on, through its
// own meta-arguments and those of the calls above it, and returns the sorted
// addresses.
func (g *group) waitsFor() []string {
	if g == nil {
		return nil
	}
	if !g.waited.started {
		g.waited = once{prefix: g.prefix, name: g.name, at: g.at}
	}
	g.ev.run(&g.waited, func() {
		inherited := g.module.from.waitsFor()
		var own []string
		for _, ref := range g.refs {
			own = append(own, ref.Address)
		}
		for _, ref := range g.dependsOn {
			own = append(own, g.module.named(ref)...)
		}
		g.dependencies = union(inherited, own)
	})
	return g.dependencies
}

// union returns sorted with more added, sharing it if nothing is new.
func union(sorted, more []string) []string {
	more = slices.DeleteFunc(more, func(s string) bool {
		_, found := slices.BinarySearch(sorted, s)
		return found
	})
	if len(more) == 0 {
		return sorted
	}
	more = append(more, sorted...)
	slices.Sort(more)
	return slices.Clip(slices.Compact(more))
}

// named evaluates what an item of depends_on names, and returns the addresses.
func (m *moduleInstance) named(ref *reference) []string {
	if m.ev.depth += chainCost; m.ev.depth > maxChain {
		m.ev.stop(limitError(ref.Range(), "This is at the end of too long a chain of references."))
	}
	defer func() { m.ev.depth -= chainCost }()
	var g *group
	switch {
	case m.ev.halted():
		return nil
	case ref.kind == resourceRoot:
		g = m.resourceGroup(ref.name)
	case ref.kind == moduleRoot:
		g = m.callGroup(ref.name)
	default:
		var addresses []string
		for _, r := range use(m.scope.eval(&expression{Expression: ref}), ref.Range()).Refs {
			addresses = append(addresses, r.Address)
		}
		return addresses
	}
	if g.opaque == cty.NilVal && g.keyed() && g.doubt == nil && len(ref.steps) > 0 {
		if key, diags := ref.steps[0].keyValue(m.scope.ctx); !diags.HasErrors() && key.IsKnown() {
			if i, problem := g.find(key, ref.Range()); problem == nil {
				return g.member(i).evaluateAll()
			}
		}
	}
	return g.evaluateAll()
}
