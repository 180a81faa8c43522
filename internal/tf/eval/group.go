package eval

import (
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
	// source stands for value where for_each is another resource: it is that one's instance.
	source member
}

// group is the instances of one resource block or module call in one instance
// of a module.
//
// Values carry the references that they were made of as cty marks. expose turns
// such a value into a model.Value, with those references in Refs.
type group struct {
	// once has the group's address. With it, ev.run expands the group a single
	// time, and reports false for a cycle, whose stand-in value is g.cycle.
	once
	// repetition holds count, for_each, enabled and depends_on.
	*repetition
	ev     *evaluation
	module *moduleInstance
	// block is set for a resource, and callName for a module call.
	block    *resourceBlock
	callName string

	keys    []instanceKey
	index   map[string]int
	members []member
	// unknownCount is set if the number of instances is unknown. There is then one key.
	unknownCount *model.Value
	// refs are what count or for_each is made of.
	refs []model.Ref
	// opaque, if set, is what every reference to the group gives.
	opaque cty.Value
	// views remembers the results of all, by attribute.
	views map[string]cty.Value

	// waited guards the working out of dependencies.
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
			// The module's files could not be loaded, so there is nothing to expand.
			g.opaque, g.started, g.done = m.ev.alreadyReported(m.prefix+g.name+" was not read"), true, true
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

// expand works out the keys of the instances.
func (g *group) expand() {
	g.keys = []instanceKey{{}}
	switch keys, chained := g.keysOfForEachResource(); {
	case chained:
		g.keys = keys
	case g.count != nil:
		g.expandBy("count", g.count, g.countKeys)
	case g.forEach != nil:
		g.expandBy("for_each", g.forEach, eachKeys)
	case g.enabled != nil:
		g.expandBy("enabled", g.enabled, enabledKeys)
	}
	g.ev.instances += len(g.keys)
	if g.ev.instances > maxInstances {
		g.ev.stop(g.tooMany())
		g.keys = nil
	}
	g.members = make([]member, len(g.keys))
}

// A keyFinder returns the keys that the known value of a meta-argument gives,
// or says what is wrong with it. It also returns the value, made unknown if the
// keys are.
type keyFinder func(cty.Value) (keys []instanceKey, v cty.Value, problem string)

func (g *group) expandBy(name string, e *expression, findKeys keyFinder) {
	v, problem := g.module.scope.eval(e), ""
	if v.IsKnown() {
		g.keys, v, problem = findKeys(v)
	}
	if problem != "" {
		v = g.ev.fail(errorAt(e.Range(), "Invalid "+name, "%s", problem))
	}
	if !v.IsKnown() {
		g.unknownCount = expose(v, e.Range())
		unknown := cty.DynamicVal.WithSameMarks(v)
		g.keys = []instanceKey{{key: unknown, value: unknown}}
	}
	g.refs = expose(cty.True.WithSameMarks(v), e.Range()).Refs
}

func (g *group) tooMany() *hcl.Diagnostic {
	return limitError(g.at, "There may be %d instances of resources and modules in all.", maxInstances)
}

// countKeys is the keyFinder of count.
func (g *group) countKeys(v cty.Value) ([]instanceKey, cty.Value, string) {
	count, _ := v.UnmarkDeep()
	if g.ev.root.options.Lenient {
		// Terraform 0.11 took a flag for 0 or 1.
		if count.RawEquals(cty.True) {
			count = cty.NumberIntVal(1)
		} else if count.RawEquals(cty.False) {
			count = cty.Zero
		}
	}
	count, err := convert.Convert(count, cty.Number)
	if err != nil || count.IsNull() || !count.AsBigFloat().IsInt() || count.AsBigFloat().Sign() < 0 {
		return nil, v, "It must be a whole number, zero or more."
	}
	n, _ := count.AsBigFloat().Int64()
	if n > maxInstances {
		g.ev.stop(g.tooMany())
		return nil, v, ""
	}
	keys := make([]instanceKey, n)
	for i := range keys {
		keys[i] = instanceKey{suffix: "[" + strconv.Itoa(i) + "]", key: cty.NumberIntVal(int64(i))}
	}
	return keys, v, ""
}

// enabledKeys is the keyFinder of OpenTofu's lifecycle.enabled.
func enabledKeys(v cty.Value) ([]instanceKey, cty.Value, string) {
	enabled, ok := asBool(v)
	if !ok {
		return nil, v, "It must be true or false."
	}
	if !enabled {
		return nil, v, ""
	}
	return []instanceKey{{}}, v, ""
}

// eachKeys is the keyFinder of for_each.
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
	for _, k := range g.keys[:min(len(g.keys), maxSuggestedKeys)] {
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
// or an object. If the reference needs only some attributes of each, the others are left out.
func (g *group) all(ref *reference) (cty.Value, hcl.Diagnostics) {
	view := ref.splatAttribute
	if ref.loopAttributes != nil {
		view = " " + strings.Join(ref.loopAttributes, " ")
	}
	if v, ok := g.views[view]; ok {
		return v, nil
	}
	views := make([]cty.Value, len(g.keys))
	for i := range g.keys {
		var diags hcl.Diagnostics
		switch {
		case ref.loopAttributes != nil:
			views[i] = ref.narrowed(g.member(i))
		case g.forEach != nil:
			views[i] = g.member(i).whole()
		default:
			views[i], diags = ref.view(g.member(i))
		}
		if diags.HasErrors() {
			return cty.DynamicVal, diags
		}
	}
	v := cty.TupleVal(views)
	if g.unknownCount != nil {
		_, marks := v.UnmarkDeep()
		v = withFewOrigins(cty.DynamicVal.WithMarks(marks).WithSameMarks(g.keys[0].key))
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
		if g.ev.halted() {
			break
		}
		addresses = append(addresses, g.member(i).evaluateAll()...)
	}
	return addresses
}

// uncertainty returns why the number of the group's instances is unknown, or nil.
// The reason may lie in a module call above it: module.from is that call's group.
func (g *group) uncertainty() *model.Value {
	for ; g != nil; g = g.module.from {
		if g.unknownCount != nil {
			return g.unknownCount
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
			own = append(own, g.module.dependency(ref)...)
		}
		g.ev.spend(len(own), g.at)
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

// dependency evaluates what an item of depends_on names, and returns the addresses.
func (m *moduleInstance) dependency(ref *reference) []string {
	// This counts toward the limit on how long a chain of references may be.
	defer func(chain int) { m.ev.chain = chain }(m.ev.chain)
	m.ev.extendChain(0, ref.Range())
	switch {
	case m.ev.halted():
		return nil
	case ref.kind == resourceRoot:
		return m.resourceGroup(ref.name).evaluateNamed(ref, m.scope)
	case ref.kind == moduleRoot:
		return m.callGroup(ref.name).evaluateNamed(ref, m.scope)
	}
	var addresses []string
	for _, r := range expose(m.scope.eval(&expression{Expression: ref}), ref.Range()).Refs {
		addresses = append(addresses, r.Address)
	}
	return addresses
}

// evaluateNamed is evaluateAll for the one instance that ref names, if it names one.
func (g *group) evaluateNamed(ref *reference, s *scope) []string {
	hasKnownKeys := g.opaque == cty.NilVal && g.keyed() && g.unknownCount == nil
	if !hasKnownKeys || len(ref.steps) == 0 {
		return g.evaluateAll()
	}
	key, diags := ref.steps[0].keyValue(s.ctx)
	if diags.HasErrors() || !key.IsKnown() {
		return g.evaluateAll()
	}
	if i, problem := g.find(key, ref.Range()); problem == nil {
		return g.member(i).evaluateAll()
	}
	return g.evaluateAll()
}
