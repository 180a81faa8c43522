package eval

import (
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// rootKind is what a reference starts with.
type rootKind int

const (
	invalidRoot    rootKind = iota // something undeclared
	expressionRoot                 // the result of another expression
	boundRoot                      // an iterator or a loop's variable
	variableRoot
	localRoot
	keyRoot     // count or each
	settingRoot // path or terraform
	selfRoot
	resourceRoot
	moduleRoot
)

// reference is a name followed by attribute and index steps.
type reference struct {
	// Expression gives the range, and the value of an invalidRoot.
	hclsyntax.Expression
	kind  rootKind
	name  string
	base  hclsyntax.Expression
	steps []step
	// splatAttribute names the one attribute that a splat takes from each instance.
	splatAttribute string
	// loopAttributes, if not nil, names all that a loop takes from each instance.
	loopAttributes []string
	// problem is the error of an invalidRoot, if Load has not reported it.
	problem *hcl.Diagnostic
}

// step is .name or [key].
type step struct {
	name string
	key  hclsyntax.Expression
	at   hcl.Range
}

// member is an instance of a resource or of a module, as expressions see it.
type member interface {
	// attribute returns one attribute or output, evaluating no other.
	attribute(name string, ref *reference) (cty.Value, hcl.Diagnostics)
	// whole returns all of them as an object.
	whole() cty.Value
	// evaluateAll evaluates it and returns the addresses of its resource instances.
	evaluateAll() []string
}

// Value implements hcl.Expression.
func (r *reference) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	s := scopeOf(ctx)
	if s.ev.halted() {
		return cty.DynamicVal, nil
	}
	v, steps, diags := r.start(s, ctx)
	for _, step := range steps {
		if diags.HasErrors() {
			break
		}
		v, diags = step.from(v, ctx)
	}
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	s.ev.addToTrace(v)
	return v, nil
}

// start resolves the root of the reference, and any steps that choose an instance
// and its attribute. It returns that value, and the steps still to be taken from it.
func (r *reference) start(s *scope, ctx *hcl.EvalContext) (cty.Value, []step, hcl.Diagnostics) {
	var v cty.Value
	var diags hcl.Diagnostics
	switch r.kind {
	case invalidRoot:
		v, diags = r.Expression.Value(ctx)
		if r.problem != nil {
			v = s.ev.fail(r.problem)
		}
	case expressionRoot:
		v, diags = r.base.Value(ctx)
	case boundRoot:
		// The innermost loop that binds the name has it.
		for found := false; !found; ctx = ctx.Parent() {
			v, found = ctx.Variables[r.name]
		}
	case variableRoot:
		v = s.module.variable(r.name)
	case localRoot:
		v = s.module.local(r.name)
	case keyRoot:
		if r.name != "value" {
			return s.key.key, r.steps, nil // count.index or each.key
		}
		if s.key.source != nil { // for_each is another resource.
			return r.intoInstance(s.key.source, r.steps, ctx)
		}
		v = s.key.value
	case settingRoot:
		v = s.module.setting(r.name)
	case selfRoot:
		return r.intoInstance(s.self, r.steps, ctx)
	case resourceRoot:
		return r.intoBlock(s.module.resourceGroup(r.name), ctx)
	case moduleRoot:
		return r.intoBlock(s.module.callGroup(r.name), ctx)
	}
	return v, r.steps, diags
}

// setting returns an attribute of path or terraform.
func (m *moduleInstance) setting(name string) cty.Value {
	switch name {
	case "module":
		return cty.StringVal(m.path)
	case "root":
		return cty.StringVal(".")
	case "cwd":
		dir, err := filepath.Abs(m.ev.root.Dir)
		if err != nil {
			return unknownBecause("the working directory cannot be found")
		}
		return cty.StringVal(filepath.ToSlash(dir))
	case "applying":
		return unknownBecause("terraform.applying differs between plan and apply")
	}
	return cty.StringVal(m.ev.root.Workspace)
}

// intoBlock follows the reference into the instances of a block.
func (r *reference) intoBlock(g *group, ctx *hcl.EvalContext) (cty.Value, []step, hcl.Diagnostics) {
	steps := r.steps
	switch {
	case g.opaque != cty.NilVal:
		return g.opaque, nil, nil // Its instances cannot be told apart, so every step gives this.
	case !g.keyed() && len(g.keys) == 0:
		return cty.NullVal(cty.DynamicPseudoType), steps, nil
	case !g.keyed():
		// Terraform 0.11 let x.0.id name an only instance.
		if len(steps) > 1 && steps[0].key != nil && r.kind == resourceRoot {
			if key, _ := steps[0].key.Value(ctx); key.RawEquals(cty.Zero) {
				steps = steps[1:]
			}
		}
		return r.intoInstance(g.member(0), steps, ctx)
	case len(steps) == 0:
		v, diags := g.all(r)
		return v, nil, diags
	case steps[0].key == nil && g.count != nil:
		if g.ev.root.options.Lenient && len(g.keys) == 1 {
			// As Terraform 0.11 did.
			return r.intoInstance(g.member(0), steps, ctx)
		}
		return cty.DynamicVal, nil, hcl.Diagnostics{errorAt(r.Range(), "Missing instance key",
			"%s has count, so name one of its instances, as in %s[0].%s.", g.name, g.name, steps[0].name)}
	}
	return r.intoKeyedInstance(g, ctx)
}

// intoKeyedInstance follows a reference whose first step is a key of count or for_each.
func (r *reference) intoKeyedInstance(g *group, ctx *hcl.EvalContext) (cty.Value, []step, hcl.Diagnostics) {
	steps := r.steps
	key, diags := steps[0].keyValue(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal, nil, diags
	}
	// While the number of instances is unknown, one instance stands for them all.
	i := 0
	if g.unknownCount == nil {
		if !key.IsKnown() {
			return cty.DynamicVal.WithSameMarks(key), nil, nil
		}
		var problem *hcl.Diagnostic
		i, problem = g.find(key, steps[0].at)
		if problem != nil {
			return cty.DynamicVal, nil, hcl.Diagnostics{problem}
		}
	}
	v, steps, diags := r.intoInstance(g.member(i), steps[1:], ctx)
	// A sensitive key makes the result sensitive, but is not where the result comes from.
	return v.WithSameMarks(withOrigins(key, nil)), steps, diags
}

// intoInstance follows steps into one instance.
func (r *reference) intoInstance(m member, steps []step, ctx *hcl.EvalContext) (cty.Value, []step, hcl.Diagnostics) {
	if len(steps) == 0 {
		v, diags := r.view(m)
		return v, nil, diags
	}
	name := steps[0].name
	if name == "" {
		key, diags := steps[0].keyValue(ctx)
		if diags.HasErrors() || !funcs.PlainText(key) {
			return m.whole(), steps, nil
		}
		name = key.AsString()
	}
	v, diags := m.attribute(name, r)
	return v, steps[1:], diags
}

// view returns as much of an instance as the reference's user can see.
func (r *reference) view(m member) (cty.Value, hcl.Diagnostics) {
	if r.splatAttribute == "" {
		return m.whole(), nil
	}
	v, diags := m.attribute(r.splatAttribute, r)
	return cty.ObjectVal(map[string]cty.Value{r.splatAttribute: v}), diags
}

func (s step) keyValue(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if s.key == nil {
		return cty.StringVal(s.name), nil
	}
	return s.key.Value(ctx)
}

// from takes the step from v.
func (s step) from(v cty.Value, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	key, diags := s.keyValue(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	var next cty.Value
	if s.key == nil {
		next, diags = hcl.GetAttr(v, s.name, &s.at)
	} else {
		next, diags = hcl.Index(v, key, &s.at)
	}
	if !diags.HasErrors() {
		// An unknown result keeps the marks that say why it is unknown.
		if !next.IsKnown() && (v.IsMarked() || key.IsMarked()) {
			next = next.WithSameMarks(v, key)
		}
		return next, nil
	}
	name := s.name
	if funcs.PlainText(key) {
		name = key.AsString()
	}
	// v lacks the name. If v is what the files say of a resource, the provider may still compute it.
	if o := openOrigin(v); o != nil {
		if v.Type().IsObjectType() && key.RawEquals(cty.Zero) {
			return v, nil // A block that was written as an object.
		}
		return unwrittenAttribute(v, o, name), nil
	}
	isPlainMapping := model.IsMapping(v.Type()) && !v.IsMarked() && funcs.HasElements(v)
	if name != "" && isPlainMapping {
		return next, hcl.Diagnostics{missingKey(diags[0], v, name)}
	}
	scopeOf(ctx).ev.addToTrace(v)
	return next, diags
}

// absentKey is the Extra of a diagnostic about a name that a collection lacks.
// Most are swallowed by try, so the suggestion is made only when one is not.
type absentKey struct {
	in   cty.Value
	name string
}

func missingKey(d *hcl.Diagnostic, in cty.Value, name string) *hcl.Diagnostic {
	if d.Summary == "Invalid index" {
		d = errorAt(*d.Subject, d.Summary, "The collection has no key %q.", name)
	}
	d.Extra = absentKey{in, name}
	return d
}

// maxSuggestedKeys bounds the keys among which a misspelt one is looked for.
const maxSuggestedKeys = 100

func (a absentKey) suggestion() string {
	var keys []string
	for key := range a.in.Elements() {
		keys = append(keys, key.AsString())
		if len(keys) == maxSuggestedKeys {
			break
		}
	}
	return text.DidYouMean(a.name, keys)
}
