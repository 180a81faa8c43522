package eval

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/tf/eval/funcs"
)

// jsonFile translates Terraform's JSON syntax into the native syntax tree, so
// that the rest of the package knows one syntax.
type jsonFile struct {
	source []byte
	diags  hcl.Diagnostics
	// templateTokens counts the tokens in the file's strings.
	templateTokens int
}

// property is one member of a JSON object.
type property struct {
	name  string
	at    hcl.Range
	value hcl.Expression
}

// jsonRoot parses a JSON document whose value is an object.
func jsonRoot(source []byte, filename string) (hcl.Expression, hcl.Diagnostics) {
	if problem := checkShape(funcs.MeasureJSON(source), source, filename, hcl.InitialPos); problem != nil {
		return nil, hcl.Diagnostics{problem}
	}
	return hcljson.ParseExpression(source, filename)
}

// parseJSONValues parses a .tfvars.json file.
func parseJSONValues(source []byte, filename string) piece {
	root, diags := jsonRoot(source, filename)
	if diags.HasErrors() {
		return piece{diags: diags}
	}
	f := jsonFile{source: source}
	body := f.body(root, "values")
	return piece{body: body, diags: f.diags}
}

// memberName returns the name of a member of a JSON object.
func memberName(pair hcl.KeyValuePair) string {
	name, _ := pair.Key.Value(nil)
	return name.AsString()
}

// commentName is the name of a member that is a comment.
const commentName = "//"

// parseJSON parses a .tf.json file.
func parseJSON(source []byte, filename string) piece {
	p := piece{source: source, start: hcl.InitialPos, body: &hclsyntax.Body{}}
	root, diags := jsonRoot(source, filename)
	if diags.HasErrors() {
		p.diags = diags
		return p
	}
	f := jsonFile{source: source}
	for _, member := range f.properties(root) {
		labels, _ := blockLabels(member.name)
		p.body.Blocks = append(p.body.Blocks, f.blocks(member.name, member, labels, nil, member.name)...)
	}
	p.diags = f.diags
	return p
}

// jsonObject returns the members of e, or nil if it is not an object. Every
// expression from HCL's JSON parser has this method, and jsonArray's.
func jsonObject(e hcl.Expression) []hcl.KeyValuePair {
	return e.(interface{ ExprMap() []hcl.KeyValuePair }).ExprMap()
}

// jsonArray returns the elements of e, or nil if it is not an array.
func jsonArray(e hcl.Expression) []hcl.Expression {
	return e.(interface{ ExprList() []hcl.Expression }).ExprList()
}

// objects returns the objects in e, which is one, an array of them, or null.
func (f *jsonFile) objects(e hcl.Expression) []hcl.Expression {
	list := jsonArray(e)
	if list == nil {
		list = []hcl.Expression{e}
	}
	return slices.DeleteFunc(list, func(item hcl.Expression) bool {
		if jsonObject(item) != nil {
			return false
		}
		if v, _ := item.Value(nil); !v.IsNull() {
			f.diags = append(f.diags, errorAt(item.StartRange(), "Incorrect JSON value type", "A JSON object is required here."))
		}
		return true
	})
}

// properties returns the members of the objects in e, without comments.
func (f *jsonFile) properties(e hcl.Expression) []property {
	var members []property
	for _, object := range f.objects(e) {
		for _, pair := range jsonObject(object) {
			if name := memberName(pair); name != commentName {
				members = append(members, property{name, pair.Key.Range(), pair.Value})
			}
		}
	}
	return members
}

// blocks returns the blocks in member, which has a level of objects for each
// label still wanted. kind says how to read their bodies.
func (f *jsonFile) blocks(typ string, member property, wanted int, labels []string, kind string) hclsyntax.Blocks {
	var blocks hclsyntax.Blocks
	if wanted > 0 {
		for _, label := range f.properties(member.value) {
			blocks = append(blocks, f.blocks(typ, label, wanted-1, append(slices.Clip(labels), label.name), kind)...)
		}
		return blocks
	}
	for _, object := range f.objects(member.value) {
		blocks = append(blocks, &hclsyntax.Block{
			Type: typ, Labels: labels, Body: f.body(object, kind),
			TypeRange: member.at, OpenBraceRange: member.at, CloseBraceRange: object.Range(),
		})
	}
	return blocks
}

// nestedLabels reports whether, in a body of some kind, name is a block of
// Terraform's own, and how many labels it has.
func nestedLabels(kind, name string) (int, bool) {
	switch kind + " " + name {
	case "resource lifecycle", "data lifecycle", "module lifecycle", "resource connection",
		"variable validation", "output precondition", "lifecycle precondition", "lifecycle postcondition",
		"lifecycle action_trigger", "terraform cloud", "terraform required_providers", "terraform encryption",
		"dynamic content":
		return 0, true
	case "resource provisioner", "terraform backend", "terraform state_store",
		"resource dynamic", "data dynamic", "provider dynamic", "content dynamic":
		return 1, true
	}
	return 0, false
}

// body translates an object into the body of a block of some kind.
func (f *jsonFile) body(object hcl.Expression, kind string) *hclsyntax.Body {
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: object.Range()}
	// Terraform allows dynamic blocks in just those bodies whose schema is a provider's.
	_, providerDefined := nestedLabels(kind, "dynamic")
	takesOnlyLiterals := slices.Contains([]string{"variable", "values", "terraform", "backend"}, kind)
	style := valueStyle{literal: takesOnlyLiterals, mayBeBlocks: providerDefined}
	for _, member := range f.properties(object) {
		if labels, ok := nestedLabels(kind, member.name); ok {
			body.Blocks = append(body.Blocks, f.blocks(member.name, member, labels, nil, member.name)...)
			continue
		}
		// Without a schema a provider's block looks like an object. It is read
		// as one, unless it holds a dynamic block or its name is repeated.
		if providerDefined && holdsDynamic(member.value) {
			body.Blocks = append(body.Blocks, f.blocks(member.name, member, 0, nil, "content")...)
			continue
		}
		expr := f.expression(member.value, style)
		earlier := body.Attributes[member.name]
		if earlier == nil {
			at := hcl.RangeBetween(member.at, member.value.Range())
			body.Attributes[member.name] = &hclsyntax.Attribute{Name: member.name, Expr: expr, NameRange: member.at, SrcRange: at}
		} else if list, ok := joinObjects(earlier.Expr, expr); ok && providerDefined {
			earlier.Expr = list
		} else {
			problem := errorAt(member.at, "Duplicate argument", "%q is already set at %s.", member.name, diag.Place(earlier.NameRange))
			f.diags = append(f.diags, problem)
		}
	}
	return body
}

// joinObjects returns a list of the object or objects in a, and then b.
func joinObjects(a, b hclsyntax.Expression) (hclsyntax.Expression, bool) {
	if _, ok := b.(*hclsyntax.ObjectConsExpr); !ok {
		return nil, false
	}
	switch a := a.(type) {
	case *hclsyntax.ObjectConsExpr:
		return &hclsyntax.TupleConsExpr{Exprs: []hclsyntax.Expression{a, b}, SrcRange: a.SrcRange, OpenRange: a.OpenRange}, true
	case *hclsyntax.TupleConsExpr:
		a.Exprs = append(a.Exprs, b)
		return a, true
	}
	return nil, false
}

// holdsDynamic reports whether there is a dynamic block anywhere in e.
func holdsDynamic(e hcl.Expression) bool {
	for _, pair := range jsonObject(e) {
		isDynamic := memberName(pair) == "dynamic" && (jsonObject(pair.Value) != nil || jsonArray(pair.Value) != nil)
		if isDynamic || holdsDynamic(pair.Value) {
			return true
		}
	}
	return slices.ContainsFunc(jsonArray(e), holdsDynamic)
}

// valueStyle says how the parts of a value are read.
type valueStyle struct {
	// literal is true if its strings are not templates.
	literal bool
	// mayBeBlocks is true if its objects may hold comments.
	mayBeBlocks bool
}

func (f *jsonFile) expression(e hcl.Expression, style valueStyle) hclsyntax.Expression {
	at := e.Range()
	if pairs := jsonObject(e); pairs != nil {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: e.StartRange()}
		for _, pair := range pairs {
			if !style.mayBeBlocks || memberName(pair) != commentName {
				item := hclsyntax.ObjectConsItem{KeyExpr: f.expression(pair.Key, style), ValueExpr: f.expression(pair.Value, style)}
				object.Items = append(object.Items, item)
			}
		}
		return object
	}
	if items := jsonArray(e); items != nil {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at, OpenRange: e.StartRange()}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, f.expression(item, style))
		}
		return tuple
	}
	if !utf8.Valid(at.SliceBytes(f.source)) {
		// The parser would put U+FFFD in place of each such byte.
		f.diags = append(f.diags, errorAt(at, "Invalid character encoding", saveAsUTF8))
	}
	v, _ := e.Value(nil)
	if style.literal || v.Type() != cty.String || !strings.Contains(v.AsString(), "{") {
		return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: at}
	}
	return f.template([]byte(v.AsString()), at)
}

func (f *jsonFile) template(source []byte, at hcl.Range) hclsyntax.Expression {
	start := hcl.Pos{Line: at.Start.Line, Column: at.Start.Column + 1, Byte: at.Start.Byte + 1}
	shape := funcs.MeasureTemplate(source)
	f.templateTokens += shape.Tokens
	if problem := checkShape(funcs.Shape{Tokens: f.templateTokens, TooDeep: shape.TooDeep}, source, at.Filename, start); problem != nil {
		f.diags = hcl.Diagnostics{problem}
		return &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: at}
	}
	template, diags := hclsyntax.ParseTemplate(source, at.Filename, start)
	f.diags = append(f.diags, diags...)
	return template
}
