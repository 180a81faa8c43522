package eval

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/tf/model"
)

func (d declarer) resource(r *resourceBlock, block *hclsyntax.Block) {
	r.provider = providerRef{at: r.at}
	r.provider.name, _, _ = strings.Cut(r.typ, "_")
	if r.mode == "ephemeral" {
		d.extra(r.mode, r.address, r.at)
	}
	if d.broken[block] {
		return
	}
	c := d.takeRepetition(&r.repetition, block.Body)
	if e := take(block.Body, "provider"); e != nil {
		if ref := d.providerRef(c, e); ref.name != "" {
			r.provider = ref
		}
	}
	for _, kind := range []string{"provisioner", "connection"} {
		for _, nested := range takeBlocks(block.Body, kind) {
			d.extra(kind, r.address, nested.DefRange())
		}
	}
	lifecycles := takeBlocks(block.Body, "lifecycle")
	if attribute := block.Body.Attributes["lifecycle"]; attribute != nil {
		// Terraform 0.11 also took lifecycle = { ... }.
		if body := argumentAsBody(attribute.Expr); body != nil {
			delete(block.Body.Attributes, "lifecycle")
			lifecycles = append(lifecycles, &hclsyntax.Block{Body: body, TypeRange: attribute.NameRange})
		}
	}
	for i, lifecycle := range lifecycles {
		if i > 0 {
			d.report(errorAt(lifecycle.TypeRange, "Duplicate lifecycle block", "There is already one at %s.", diag.Place(lifecycles[0].TypeRange)))
			break
		}
		d.lifecycle(c, r, lifecycle.Body)
	}
	r.body = d.body(c, block)
}

// argumentAsBody returns the body that an object with plain keys spells, or nil.
func argumentAsBody(e hclsyntax.Expression) *hclsyntax.Body {
	object, ok := e.(*hclsyntax.ObjectConsExpr)
	if !ok {
		return nil
	}
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
	for _, item := range object.Items {
		name, at := hcl.ExprAsKeyword(unquoted(item.KeyExpr)), item.KeyExpr.Range()
		body.Attributes[name] = &hclsyntax.Attribute{Name: name, Expr: item.ValueExpr, NameRange: at, SrcRange: at}
	}
	return body
}

// takeRepetition takes count, for_each and depends_on, and returns the compiler
// for the rest of the block.
func (d declarer) takeRepetition(r *repetition, body *hclsyntax.Body) *compiler {
	c := d.compiler()
	r.count, r.forEach = c.compile(take(body, "count")), c.compile(take(body, "for_each"))
	c.hasCount, c.hasForEach = r.count != nil, r.forEach != nil
	if c.hasCount && c.hasForEach {
		d.report(errorAt(r.forEach.Range(), "Both count and for_each", "A block may have only one of them."))
		r.count = nil
	}
	r.dependsOn = d.dependsOn(body)
	return c
}

// enabled takes OpenTofu's lifecycle.enabled.
func (d declarer) enabled(r *repetition, lifecycle *hclsyntax.Body) {
	r.enabled = d.compiler().compile(take(lifecycle, "enabled"))
	if r.enabled != nil && r.keyed() {
		d.report(errorAt(r.enabled.Range(), "Both enabled and count or for_each", "A block may have only one of them."))
		r.enabled = nil
	}
}

func (d declarer) dependsOn(body *hclsyntax.Body) []*reference {
	var references []*reference
	for _, item := range d.list(take(body, "depends_on"), "depends_on") {
		if ref, ok := d.compiler().compile(unquoted(item)).Expression.(*reference); ok {
			references = append(references, ref)
		} else {
			d.report(errorAt(item.Range(), "Invalid depends_on",
				"Each item must be the address of a resource or a module, such as google_container_cluster.main."))
		}
	}
	return references
}

func (d declarer) lifecycle(c *compiler, r *resourceBlock, body *hclsyntax.Body) {
	d.enabled(&r.repetition, body)
	r.preventDestroy = c.compile(take(body, "prevent_destroy"))
	r.createBeforeDestroy = c.compile(take(body, "create_before_destroy"))
	if e := take(body, "ignore_changes"); e != nil {
		d.ignoreChanges(r, e)
	}
	for _, kind := range []string{"replace_triggered_by", "destroy"} {
		if e := take(body, kind); e != nil {
			if list, ok := e.(*hclsyntax.TupleConsExpr); !ok || len(list.Exprs) > 0 {
				d.extra(kind, r.address, e.Range())
			}
		}
	}
	for _, trigger := range takeBlocks(body, "action_trigger") {
		d.extra(trigger.Type, r.address, trigger.DefRange())
	}
	r.preconditions = d.conditions(c, body, "precondition")
	c.hasSelf = true
	r.postconditions = d.conditions(c, body, "postcondition")
	c.hasSelf = false
	d.rejectUnread(body, "prevent_destroy", "create_before_destroy", "ignore_changes", "replace_triggered_by",
		"precondition", "postcondition", "enabled")
}

func (d declarer) ignoreChanges(r *resourceBlock, e hclsyntax.Expression) {
	if hcl.ExprAsKeyword(unquoted(e)) == "all" {
		r.lifecycle.IgnoreAll = true
		return
	}
	for _, item := range d.list(e, "ignore_changes") {
		var steps []string
		traversal, diags := hcl.AbsTraversalForExpr(unquoted(item))
		for _, step := range traversal {
			steps = append(steps, stepText(step))
		}
		quoted, isQuoted := constantString(item)
		switch {
		case quoted == "*":
			r.lifecycle.IgnoreAll = true
			continue
		case diags.HasErrors() && isQuoted:
			// Terraform 0.11's "node_config.0.labels.%" means all the labels.
			steps = strings.Split(strings.TrimRight(quoted, ".%#*"), ".")
		case diags.HasErrors():
			d.report(errorAt(item.Range(), "Invalid ignore_changes", "Each item must be the path of an argument, such as node_config[0].labels."))
			continue
		}
		r.lifecycle.IgnoreChanges = append(r.lifecycle.IgnoreChanges, steps)
	}
}

// stepText returns the name or key in a step of a traversal.
func stepText(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		switch {
		case step.Key.Type() == cty.String:
			return step.Key.AsString()
		case step.Key.Type() == cty.Number && model.Size(step.Key) == 1:
			return step.Key.AsBigFloat().Text('f', -1)
		}
	}
	return ""
}

// body compiles what remains of a block after its meta-arguments were taken.
func (d declarer) body(c *compiler, block *hclsyntax.Block) *body {
	b := &body{at: block.DefRange(), arguments: make([]*argument, 0, len(block.Body.Attributes))}
	if c.depth >= model.MaxNesting {
		d.report(nestingError(b.at))
		return b
	}
	c.depth++
	for _, attribute := range inOrder(block.Body) {
		a := &argument{name: attribute.Name, at: attribute.SrcRange, expr: c.compile(attribute.Expr)}
		if literal, ok := a.expr.Expression.(*hclsyntax.LiteralValueExpr); ok {
			a.constant, a.expr = a.value(literal.Val), nil
		}
		b.arguments = append(b.arguments, a)
	}
	for _, nested := range block.Body.Blocks {
		switch attribute := block.Body.Attributes[blockName(nested)]; {
		case attribute != nil:
			d.report(errorAt(nested.DefRange(), "Duplicate argument",
				"%q is already set as an argument at %s.", attribute.Name, diag.Place(attribute.NameRange)))
		case nested.Type == "dynamic":
			b.blocks = append(b.blocks, d.dynamic(c, nested)...)
		case len(nested.Labels) > 0:
			d.report(errorAt(nested.DefRange(), "Wrong number of labels", "A %s block takes no label.", nested.Type))
		default:
			b.blocks = append(b.blocks, &nestedBlock{name: nested.Type, body: d.body(c, nested)})
		}
	}
	c.depth--
	return b
}

// dynamic compiles a dynamic block, and returns nothing if it is malformed.
func (d declarer) dynamic(c *compiler, block *hclsyntax.Block) []*nestedBlock {
	contents := takeBlocks(block.Body, "content")
	if len(block.Labels) != 1 || len(contents) != 1 {
		d.report(errorAt(block.DefRange(), "Invalid dynamic block",
			"A dynamic block takes one label, the type of the blocks to generate, and holds one content block."))
		return nil
	}
	n := &nestedBlock{name: block.Labels[0], iterator: block.Labels[0], forEach: c.compile(d.require(block, "for_each"))}
	if e := take(block.Body, "iterator"); e != nil {
		n.iterator = hcl.ExprAsKeyword(unquoted(e))
		if n.iterator == "" {
			d.report(errorAt(e.Range(), "Invalid iterator", "An iterator is a single name."))
			return nil
		}
	}
	d.rejectUnread(block.Body, "for_each", "iterator", "content")
	if n.forEach == nil {
		return nil
	}
	c.bound, c.generated = append(c.bound, n.iterator), c.generated+1
	n.body = d.body(c, contents[0])
	n.body.at = block.DefRange()
	c.bound, c.generated = c.bound[:len(c.bound)-1], c.generated-1
	return []*nestedBlock{n}
}
