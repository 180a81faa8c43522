package eval

import (
	"bytes"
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
}

// property is one member of a JSON object.
type property struct {
	name  string
	at    hcl.Range
	value hcl.Expression
}

// jsonRoot parses a JSON document whose value is an object.
func jsonRoot(source []byte, filename string) (hcl.Expression, hcl.Diagnostics) {
	if offset, deep := funcs.TooDeepJSON(source); deep {
		at := hcl.Pos{Line: 1 + bytes.Count(source[:offset], []byte("\n")), Column: 1, Byte: offset}
		return nil, hcl.Diagnostics{nestingError(hcl.Range{Filename: filename, Start: at, End: at})}
	}
	return hcljson.ParseExpression(source, filename)
}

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

func jsonObject(e hcl.Expression) []hcl.KeyValuePair {
	return e.(interface{ ExprMap() []hcl.KeyValuePair }).ExprMap()
}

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
			if name, _ := pair.Key.Value(nil); name.AsString() != "//" {
				members = append(members, property{name.AsString(), pair.Key.Range(), pair.Value})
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

func (f *jsonFile) body(object hcl.Expression, kind string) *hclsyntax.Body {
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}, SrcRange: object.Range()}
	_, open := nestedLabels(kind, "dynamic")
	for _, member := range f.properties(object) {
		if labels, ok := nestedLabels(kind, member.name); ok {
			body.Blocks = append(body.Blocks, f.blocks(member.name, member, labels, nil, member.name)...)
			continue
		}
		// Without a schema a provider's block looks like an object, and is
		// read as one unless only a block could hold what it holds. A repeated
		// name, too, can only be blocks.
		if open && holdsDynamic(member.value) {
			body.Blocks = append(body.Blocks, f.blocks(member.name, member, 0, nil, "content")...)
			continue
		}
		expr := f.expression(member.value, kind == "variable" || kind == "values" || kind == "terraform" || kind == "backend", open)
		if earlier := body.Attributes[member.name]; earlier != nil {
			if list, ok := joinObjects(earlier.Expr, expr); ok && open {
				earlier.Expr = list
			} else {
				f.diags = append(f.diags, errorAt(member.at, "Duplicate argument", "%q is already set at %s.", member.name, diag.Place(earlier.NameRange)))
			}
			continue
		}
		body.Attributes[member.name] = &hclsyntax.Attribute{
			Name: member.name, Expr: expr, NameRange: member.at, SrcRange: hcl.RangeBetween(member.at, member.value.Range()),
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
		name, _ := pair.Key.Value(nil)
		if name.AsString() == "dynamic" && (jsonObject(pair.Value) != nil || jsonArray(pair.Value) != nil) || holdsDynamic(pair.Value) {
			return true
		}
	}
	return slices.ContainsFunc(jsonArray(e), holdsDynamic)
}

// expression translates a value. Its strings are templates unless it is
// literal, and its objects may hold comments if they may be blocks.
func (f *jsonFile) expression(e hcl.Expression, literal, comments bool) hclsyntax.Expression {
	at := e.Range()
	if pairs := jsonObject(e); pairs != nil {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: e.StartRange()}
		for _, pair := range pairs {
			if name, _ := pair.Key.Value(nil); !comments || name.AsString() != "//" {
				object.Items = append(object.Items, hclsyntax.ObjectConsItem{
					KeyExpr: f.expression(pair.Key, literal, false), ValueExpr: f.expression(pair.Value, literal, comments),
				})
			}
		}
		return object
	}
	if items := jsonArray(e); items != nil {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at, OpenRange: e.StartRange()}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, f.expression(item, literal, comments))
		}
		return tuple
	}
	if !utf8.Valid(at.SliceBytes(f.source)) {
		// The parser would put U+FFFD in place of each such byte.
		f.diags = append(f.diags, errorAt(at, "Invalid character encoding", saveAsUTF8))
	}
	v, _ := e.Value(nil)
	if literal || v.Type() != cty.String || !strings.Contains(v.AsString(), "{") {
		return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: at}
	}
	start := hcl.Pos{Line: at.Start.Line, Column: at.Start.Column + 1, Byte: at.Start.Byte + 1}
	if _, deep := funcs.TooDeep([]byte(v.AsString()), at.Filename, start, hclsyntax.LexTemplate); deep {
		f.diags = append(f.diags, nestingError(at))
		return &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: at}
	}
	template, diags := hclsyntax.ParseTemplate([]byte(v.AsString()), at.Filename, start)
	f.diags = append(f.diags, diags...)
	return template
}
