package eval

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"slipway/internal/base/text"
	"slipway/internal/tf/eval/funcs"
)

// inOrder returns a body's attributes as they were written.
func inOrder(body *hclsyntax.Body) []*hclsyntax.Attribute {
	return slices.SortedFunc(maps.Values(body.Attributes), func(a, b *hclsyntax.Attribute) int {
		return cmp.Or(cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte), cmp.Compare(a.Name, b.Name))
	})
}

// take removes an attribute from body and returns its expression, or nil.
func take(body *hclsyntax.Body, name string) hclsyntax.Expression {
	attribute := body.Attributes[name]
	if attribute == nil {
		return nil
	}
	delete(body.Attributes, name)
	return attribute.Expr
}

// takeBlocks removes the blocks of a type from body and returns them.
func takeBlocks(body *hclsyntax.Body, typ string) (taken hclsyntax.Blocks) {
	body.Blocks = slices.DeleteFunc(body.Blocks, func(block *hclsyntax.Block) bool {
		if block.Type == typ {
			taken = append(taken, block)
		}
		return block.Type == typ
	})
	return taken
}

// blocksAsArguments reads Terraform 0.11's `name { ... }` as `name = { ... }`
// in a body that can hold only arguments.
func blocksAsArguments(body *hclsyntax.Body) {
	body.Blocks = slices.DeleteFunc(body.Blocks, func(block *hclsyntax.Block) bool {
		if len(block.Labels) > 0 || body.Attributes[block.Type] != nil {
			return false
		}
		blocksAsArguments(block.Body)
		if len(block.Body.Blocks) > 0 {
			return false
		}
		object := &hclsyntax.ObjectConsExpr{SrcRange: block.Range(), OpenRange: block.OpenBraceRange}
		for _, attribute := range inOrder(block.Body) {
			key := &hclsyntax.LiteralValueExpr{Val: cty.StringVal(attribute.Name), SrcRange: attribute.NameRange}
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: key, ValueExpr: attribute.Expr})
		}
		body.Attributes[block.Type] = &hclsyntax.Attribute{Name: block.Type, Expr: object, SrcRange: block.Range(), NameRange: block.TypeRange}
		return true
	})
}

// constantString returns the text of a string with nothing interpolated.
func constantString(e hclsyntax.Expression) (string, bool) {
	if template, ok := e.(*hclsyntax.TemplateExpr); ok && len(template.Parts) == 1 {
		e = template.Parts[0]
	}
	if literal, ok := e.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.String && literal.Val.IsKnown() {
		return literal.Val.AsString(), true
	}
	return "", false
}

// unquoted returns the expression inside a string, which is how JSON files and
// Terraform 0.11 write types and addresses. Anything else is returned as it is.
func unquoted(e hclsyntax.Expression) hclsyntax.Expression {
	switch wrapper := e.(type) {
	case *hclsyntax.ObjectConsKeyExpr:
		return unquoted(wrapper.Wrapped)
	case *hclsyntax.TemplateWrapExpr:
		return wrapper.Wrapped
	}
	source, ok := constantString(e)
	if !ok {
		return e
	}
	at := e.Range()
	at.Start.Byte++
	at.Start.Column++
	inner, diags := parseExpression(source, at.Filename, at.Start)
	if diags.HasErrors() {
		return e
	}
	return inner
}

func parseExpression(source, filename string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	content := []byte(source)
	if problem := checkShape(funcs.MeasureHCL(content), content, filename, start); problem != nil {
		return nil, hcl.Diagnostics{problem}
	}
	return hclsyntax.ParseExpression(content, filename, start)
}

func unexpected(at hcl.Range, what, name string, expected ...string) *hcl.Diagnostic {
	return errorAt(at, "Unsupported "+what, "%q is not expected here.%s", name, text.DidYouMean(name, expected))
}

// rejectUnread reports what remains in body after its known parts were taken.
// Any of the expected arguments that remain are accepted, and mean nothing.
func (l *loader) rejectUnread(body *hclsyntax.Body, expected ...string) {
	for name, attribute := range body.Attributes {
		if !slices.Contains(expected, name) {
			l.report(unexpected(attribute.NameRange, "argument", name, expected...))
		}
	}
	for _, block := range body.Blocks {
		l.report(unexpected(block.TypeRange, "block type", block.Type, expected...))
	}
}

// require takes an argument that a block must have.
func (l *loader) require(block *hclsyntax.Block, name string) hclsyntax.Expression {
	e := take(block.Body, name)
	if e == nil {
		l.report(errorAt(block.DefRange(), "Missing required argument", "This %s block needs %q.", block.Type, name))
	}
	return e
}

// setting takes an argument that must be a constant of a primitive type. It
// returns a null if the argument is absent or wrong.
func (l *loader) setting(body *hclsyntax.Body, name string, typ cty.Type) cty.Value {
	e := take(body, name)
	if e == nil {
		return cty.NullVal(typ)
	}
	v, diags := constant(e)
	v, err := convert.Convert(v, typ)
	if diags.HasErrors() || err != nil || !v.IsKnown() {
		l.report(errorAt(e.Range(), "Invalid "+name, "%s must be a constant %s.", name, typ.FriendlyName()))
		return cty.NullVal(typ)
	}
	return v
}

func (l *loader) stringSetting(body *hclsyntax.Body, name string) string {
	if v := l.setting(body, name, cty.String); !v.IsNull() {
		return v.AsString()
	}
	return ""
}

func (l *loader) isSet(body *hclsyntax.Body, name string) bool {
	return l.setting(body, name, cty.Bool) == cty.True
}

// list returns the items of an argument that must be written as a list.
func (l *loader) list(e hclsyntax.Expression, name string) []hclsyntax.Expression {
	if tuple, ok := e.(*hclsyntax.TupleConsExpr); ok {
		return tuple.Exprs
	}
	if e != nil {
		l.report(errorAt(e.Range(), "Invalid "+name, "%s must be written as a list, in square brackets.", name))
	}
	return nil
}
