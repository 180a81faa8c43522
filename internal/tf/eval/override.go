package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// blockName is the name under which a nested block appears in its parent.
func blockName(block *hclsyntax.Block) string {
	if block.Type == "dynamic" && len(block.Labels) == 1 {
		return block.Labels[0]
	}
	return block.Type
}

// blockIdentity is what two top-level blocks must share to be the same one,
// or "" for a block that may be repeated.
func blockIdentity(block *hclsyntax.Block) string {
	if len(block.Labels) == 0 {
		return ""
	}
	identity := block.Type + " " + strings.Join(block.Labels, ".")
	if alias := block.Body.Attributes["alias"]; alias != nil && block.Type == "provider" {
		name, _ := constantString(alias.Expr)
		identity += "." + name
	}
	return identity
}

// override merges the body of a block in an override file into base. An
// argument replaces the argument of that name and nested blocks replace all
// blocks of their type, but lifecycle is merged argument by argument.
func override(base, over *hclsyntax.Body) {
	replaced := map[string]bool{}
	for name, attribute := range over.Attributes {
		base.Attributes[name] = attribute
		replaced[name] = true
	}
	var added hclsyntax.Blocks
	for _, block := range over.Blocks {
		i := slices.IndexFunc(base.Blocks, func(b *hclsyntax.Block) bool { return b.Type == "lifecycle" })
		if block.Type == "lifecycle" && i >= 0 {
			// As in Terraform, an empty list overrides nothing.
			if ignore := block.Body.Attributes["ignore_changes"]; ignore != nil {
				if list, ok := ignore.Expr.(*hclsyntax.TupleConsExpr); ok && len(list.Exprs) == 0 {
					delete(block.Body.Attributes, "ignore_changes")
				}
			}
			override(base.Blocks[i].Body, block.Body)
			continue
		}
		delete(base.Attributes, blockName(block))
		replaced[blockName(block)] = true
		added = append(added, block)
	}
	base.Blocks = append(slices.DeleteFunc(base.Blocks, func(b *hclsyntax.Block) bool { return replaced[blockName(b)] }), added...)
}
