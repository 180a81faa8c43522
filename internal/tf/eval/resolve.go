package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/base/text"
)

// path compiles a chain of attribute and index steps.
func (c *compiler) path(e hclsyntax.Expression) hclsyntax.Expression {
	ref := &reference{Expression: &hclsyntax.LiteralValueExpr{SrcRange: e.Range()}}
	prepend := func(traversal hcl.Traversal) {
		for _, traverser := range slices.Backward(traversal) {
			switch t := traverser.(type) {
			case hcl.TraverseAttr:
				ref.steps = append(ref.steps, step{name: t.Name, at: t.SrcRange})
			case hcl.TraverseIndex:
				ref.steps = append(ref.steps, step{key: c.rewrite(&hclsyntax.LiteralValueExpr{Val: t.Key, SrcRange: t.SrcRange}), at: t.SrcRange})
			}
		}
	}
	for {
		switch inner := e.(type) {
		case *hclsyntax.RelativeTraversalExpr:
			prepend(inner.Traversal)
			e = inner.Source
		case *hclsyntax.IndexExpr:
			ref.steps = append(ref.steps, step{key: c.rewrite(inner.Key), at: inner.BracketRange})
			e = inner.Collection
		case *hclsyntax.ScopeTraversalExpr:
			prepend(inner.Traversal[1:])
			slices.Reverse(ref.steps)
			if problem := c.resolve(ref, inner.Traversal.RootName()); problem != nil {
				return c.undeclared(ref.name, problem)
			}
			return ref
		default:
			slices.Reverse(ref.steps)
			ref.kind, ref.base = expressionRoot, c.rewrite(e)
			return ref
		}
	}
}

// resolve finds the declaration that a reference starts with, and leaves in
// its steps only what comes after.
func (c *compiler) resolve(ref *reference, root string) *hcl.Diagnostic {
	if c.use(root) {
		ref.kind, ref.name, c.boundUses = boundRoot, root, append(c.boundUses, ref)
		return nil
	}
	if c.m == nil {
		return errorAt(ref.Range(), "Unknown variable", "%q is not among the variables that can be used here.", root)
	}
	next := func() string {
		if len(ref.steps) == 0 || ref.steps[0].name == "" {
			return ""
		}
		name := ref.steps[0].name
		ref.steps = ref.steps[1:]
		return name
	}
	among := func(kind rootKind, what string, declared bool, names []string) *hcl.Diagnostic {
		if ref.kind = kind; declared {
			return nil
		}
		return errorAt(ref.Range(), "Reference to undeclared "+what, "This module has no %s named %q.%s", what, ref.name, c.m.suggest(ref.name, names))
	}
	fixed := func(kind rootKind, inScope bool, where string, names ...string) *hcl.Diagnostic {
		if ref.kind = kind; !inScope {
			return errorAt(ref.Range(), "Invalid use of "+root, "%s can be used only %s.", root, where)
		}
		if !slices.Contains(names, ref.name) {
			return errorAt(ref.Range(), "Invalid use of "+root, "Write %s.%s.", root, strings.Join(names, " or "+root+"."))
		}
		return nil
	}
	if root == "self" {
		c.outermost = perInstance
		return fixed(selfRoot, c.self, "in a postcondition", "")
	}
	ref.name = next()
	switch root {
	case "var":
		return among(variableRoot, "variable", c.m.variables.by[ref.name] != nil, c.m.variables.names)
	case "local":
		_, declared := c.m.locals.by[ref.name]
		return among(localRoot, "local value", declared, c.m.locals.names)
	case "module":
		return among(moduleRoot, "module", c.m.calls.by[ref.name] != nil, c.m.calls.names)
	case "count":
		c.outermost = perInstance
		return fixed(keyRoot, c.count, "in a block that has count", "index")
	case "each":
		c.outermost = perInstance
		return fixed(keyRoot, c.each, "in a block that has for_each", "key", "value")
	case "path":
		return fixed(settingRoot, true, "", "module", "root", "cwd")
	case "terraform", "tofu":
		return fixed(settingRoot, true, "", "workspace", "env", "applying")
	case "data", "ephemeral":
		ref.name = root + "." + ref.name + "." + next()
	case "resource":
		ref.name += "." + next()
	default:
		if ref.name == "" {
			return errorAt(ref.Range(), "Invalid reference", "%s is not a name that is known here. For text, write it in double quotes: %q.", root, root)
		}
		second := ref.name
		if ref.name = root + "." + second; c.m.resources.by[ref.name] == nil && !strings.Contains(root, "_") {
			if meant := text.Nearest(root, append([]string{"var", "local", "module", "data", "each", "count", "path"}, c.bound...)); len(meant) > 1 {
				ref.name = ""
				return errorAt(ref.Range(), "Invalid reference", "%s is not a name that is known here. Did you mean \"%s.%s\"?", root, meant, second)
			}
		}
	}
	return among(resourceRoot, "resource", c.m.resources.by[ref.name] != nil, c.m.resources.names)
}
