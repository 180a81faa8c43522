package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
)

// declarer turns the blocks of one folder into a module. Its methods take
// each argument out of a block's body as they read it, so that what remains is
// unknown and can be rejected. A block is broken if only its header could be
// parsed: its name is declared, so that references to it raise no more errors.
type declarer struct {
	*loader
	m *module
}

// declare enters every name before it compiles any expression, so that each
// reference can be checked where it is written.
func (l *loader) declare(blocks hclsyntax.Blocks) *module {
	d := declarer{loader: l, m: &module{
		providerTypes: map[string]string{}, providerConstraints: map[string][]string{}, moves: map[string][]move{}, unparsed: l.unparsed,
	}}
	var readers []func()
	for _, block := range blocks {
		readers = append(readers, d.enter(block))
	}
	for i, readContent := range readers {
		readContent()
		readers[i] = nil // The block's syntax tree can now be freed.
	}
	return d.m
}

// enter declares a block's name and returns the function that reads its content.
func (d declarer) enter(block *hclsyntax.Block) func() {
	at := block.DefRange()
	switch block.Type {
	case "variable":
		v := &variable{name: block.Labels[0], at: at, typ: cty.DynamicPseudoType, takesPlainText: true, broken: d.broken[block]}
		d.m.variables.add(v.name, v)
		return func() { d.variable(v, block.Body) }
	case "locals":
		attributes := inOrder(block.Body)
		for _, attribute := range attributes {
			d.m.locals.add(attribute.Name, nil)
		}
		return func() {
			for _, attribute := range attributes {
				d.m.locals.by[attribute.Name] = d.compiler().compile(take(block.Body, attribute.Name))
			}
			d.rejectUnread(block.Body)
		}
	case "resource", "data", "ephemeral":
		r := &resourceBlock{mode: block.Type, typ: block.Labels[0], address: strings.Join(block.Labels, "."), at: at}
		if r.mode != "resource" {
			r.address = r.mode + "." + r.address
		}
		d.m.resources.add(r.address, r)
		return func() { d.resource(r, block) }
	case "module":
		c := &call{name: block.Labels[0], at: at, broken: d.broken[block]}
		d.m.calls.add(c.name, c)
		return func() { d.call(c, block) }
	case "output":
		return func() { d.output(block) }
	case "provider":
		return func() { d.provider(block) }
	case "terraform":
		return func() { d.settings(block.Body) }
	case "moved":
		return func() { d.moved(block) }
	}
	// Of any other block, such as import or removed, only the address is kept.
	return func() {
		address := strings.Join(block.Labels, ".")
		for _, name := range []string{"to", "from"} {
			if e := take(block.Body, name); e != nil {
				address, _ = addressOf(e)
			}
		}
		d.extra(block.Type, address, at)
	}
}

func (d declarer) extra(kind, address string, at hcl.Range) {
	d.m.extras = append(d.m.extras, Extra{Kind: kind, Address: address, Range: at})
}

func (d declarer) variable(v *variable, body *hclsyntax.Body) {
	v.validations = d.conditions(d.compiler(), body, "validation")
	blocksAsArguments(body)
	if e := take(body, "type"); e != nil {
		d.variableType(v, unquoted(e))
	}
	sensitive, ephemeral := d.isSet(body, "sensitive"), d.isSet(body, "ephemeral")
	v.sensitive = sensitive || ephemeral
	v.notNull = d.setting(body, "nullable", cty.Bool) == cty.False
	if e := take(body, "default"); e != nil {
		d.variableDefault(v, e)
	}
	if v.required() {
		d.m.requiredVariables = append(d.m.requiredVariables, v)
	}
	d.rejectUnread(body, "type", "default", "description", "sensitive", "ephemeral", "nullable", "validation", "deprecated", "const")
}

func (d declarer) variableType(v *variable, e hclsyntax.Expression) {
	var diags hcl.Diagnostics
	switch hcl.ExprAsKeyword(e) {
	case "list":
		v.typ = cty.List(cty.DynamicPseudoType)
	case "map":
		v.typ = cty.Map(cty.DynamicPseudoType)
	default:
		v.typ, v.defaults, diags = typeexpr.TypeConstraintWithDefaults(e)
	}
	if diags.HasErrors() {
		d.suggestTypes(diags)
		d.report(diags...)
		v.typ, v.defaults, v.broken = cty.DynamicPseudoType, nil, true
	}
	v.takesPlainText = v.typ.IsPrimitiveType()
}

func (d declarer) variableDefault(v *variable, e hclsyntax.Expression) {
	at := e.Range()
	if file := d.root.Files[at.Filename]; file != nil && v.sensitive {
		// An error's excerpt of the file must not show a sensitive default.
		maskSource(at.SliceBytes(file.Bytes))
	}
	value, diags := constant(e)
	if !diags.HasErrors() {
		v.defaultValue, diags = v.accept(value, at, "The default")
	} else if !isLimitError(diags[0]) {
		diags = hcl.Diagnostics{errorAt(at, "Invalid default for var."+v.name,
			"A default must be a constant, with no references or function calls. Use a local value to compute one.")}
	}
	if diags.HasErrors() {
		d.report(diags...)
		v.broken = true
	}
}

func (d declarer) output(block *hclsyntax.Block) {
	o := &output{at: block.DefRange(), preconditions: d.conditions(d.compiler(), block.Body, "precondition")}
	d.m.outputs.add(block.Labels[0], o)
	if d.broken[block] {
		return
	}
	blocksAsArguments(block.Body)
	o.value = d.compiler().compile(d.require(block, "value"))
	sensitive, ephemeral := d.isSet(block.Body, "sensitive"), d.isSet(block.Body, "ephemeral")
	o.sensitive = sensitive || ephemeral
	d.dependsOn(block.Body)
	d.rejectUnread(block.Body, "value", "description", "sensitive", "ephemeral", "depends_on", "precondition", "deprecated", "type")
}

func (d declarer) conditions(c *compiler, body *hclsyntax.Body, kind string) []condition {
	var conditions []condition
	for _, block := range takeBlocks(body, kind) {
		test, message := c.compile(d.require(block, "condition")), c.compile(d.require(block, "error_message"))
		d.rejectUnread(block.Body, "condition", "error_message")
		if test != nil && message != nil {
			conditions = append(conditions, condition{kind, test, message})
		}
	}
	return conditions
}

// settings reads a terraform block. What it passes over, such as the version
// of Terraform, has no bearing on the values.
func (d declarer) settings(body *hclsyntax.Body) {
	for _, block := range body.Blocks {
		switch block.Type {
		case "backend", "cloud", "state_store":
			d.m.backend = &Backend{Type: block.Type, Range: block.DefRange()}
			if len(block.Labels) > 0 {
				d.m.backend.Type = block.Labels[0]
			}
			if e := take(block.Body, "path"); e != nil {
				d.m.backend.Path, _ = constantString(e)
			}
		case "encryption":
			d.extra(block.Type, "", block.DefRange())
		case "required_providers":
			d.requiredProviders(block.Body)
		}
	}
}

func (d declarer) provider(block *hclsyntax.Block) {
	p := &providerBlock{name: block.Labels[0], alias: d.stringSetting(block.Body, "alias"), at: block.DefRange()}
	d.m.providers.add(providerRef{name: p.name, alias: p.alias}.String(), p)
	if d.broken[block] {
		return
	}
	version, _ := constantString(take(block.Body, "version"))
	d.constrainProvider(p.name, version)
	c := d.compiler()
	p.forEach = c.compile(take(block.Body, "for_each"))
	c.hasForEach = p.forEach != nil
	p.body = d.body(c, block)
}

func (d declarer) call(m *call, block *hclsyntax.Block) {
	if m.broken {
		return
	}
	body := block.Body
	c := d.takeRepetition(&m.repetition, body)
	for _, lifecycle := range takeBlocks(body, "lifecycle") {
		d.enabled(&m.repetition, lifecycle.Body)
		d.rejectUnread(lifecycle.Body, "enabled")
	}
	blocksAsArguments(body)
	if source := d.require(block, "source"); source == nil {
		m.broken = true
	} else {
		m.source, _ = constantString(source)
	}
	m.version, _ = constantString(take(body, "version"))
	if e := take(body, "providers"); e != nil {
		pairs, diags := hcl.ExprMap(e)
		d.report(diags...)
		m.providers = map[string]providerRef{}
		for _, pair := range pairs {
			inner := d.providerRef(c, pair.Key.(hclsyntax.Expression))
			m.providers[inner.String()] = d.providerRef(c, pair.Value.(hclsyntax.Expression))
		}
	}
	m.arguments = map[string]*argument{}
	for name, attribute := range body.Attributes {
		m.arguments[name] = &argument{name: name, at: attribute.SrcRange, expr: c.compile(take(body, name))}
	}
	d.rejectUnread(body)
}

// providerRef reads a reference such as google, google.west or google.by_region[each.key].
func (d declarer) providerRef(c *compiler, e hclsyntax.Expression) providerRef {
	ref := providerRef{at: e.Range()}
	e = unquoted(e)
	if index, ok := e.(*hclsyntax.IndexExpr); ok {
		e, ref.key = index.Collection, c.compile(index.Key)
	}
	traversal, diags := hcl.AbsTraversalForExpr(e)
	if len(traversal) == 3 && ref.key == nil {
		if index, ok := traversal[2].(hcl.TraverseIndex); ok {
			traversal, ref.key = traversal[:2], c.compile(&hclsyntax.LiteralValueExpr{Val: index.Key, SrcRange: index.SrcRange})
		}
	}
	if diags.HasErrors() || len(traversal) > 2 {
		d.report(errorAt(ref.at, "Invalid provider reference", "Name a provider, with or without an alias: google or google.west."))
		return providerRef{at: ref.at}
	}
	ref.name = traversal.RootName()
	if len(traversal) == 2 {
		ref.alias = stepText(traversal[1])
	}
	return ref
}

// suggestTypes adds the nearest type to each problem that is a misspelt one.
func (d declarer) suggestTypes(diags hcl.Diagnostics) {
	types := []string{"string", "number", "bool", "any", "list", "set", "map", "object", "tuple", "optional"}
	for _, problem := range diags {
		if at := diag.Range(problem); d.root.Files[at.Filename] != nil {
			if word := string(at.SliceBytes(d.root.Files[at.Filename].Bytes)); !slices.Contains(types, word) {
				problem.Detail += text.DidYouMean(word, types)
			}
		}
	}
}
