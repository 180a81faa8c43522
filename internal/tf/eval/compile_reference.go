package eval

import (
	"cmp"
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
// its steps only what comes after. root is its first word.
func (c *compiler) resolve(ref *reference, root string) *hcl.Diagnostic {
	if c.use(root) {
		ref.kind, ref.name = boundRoot, root
		c.boundUses = append(c.boundUses, ref)
		return nil
	}
	if c.m == nil {
		return errorAt(ref.Range(), "Unknown variable", "%q is not among the variables that can be used here.", root)
	}
	if root == "self" {
		ref.kind, c.outermost = selfRoot, perInstance
		return onlyIf(c.hasSelf, ref, root, "in a postcondition")
	}
	ref.name = ref.takeName()
	switch root {
	case "var":
		ref.kind = variableRoot
		return declaredIn(c.m, &c.m.variables, ref, "variable")
	case "local":
		ref.kind = localRoot
		return declaredIn(c.m, &c.m.locals, ref, "local value")
	case "module":
		ref.kind = moduleRoot
		return declaredIn(c.m, &c.m.calls, ref, "module")
	case "count":
		ref.kind, c.outermost = keyRoot, perInstance
		return cmp.Or(onlyIf(c.hasCount, ref, root, "in a block that has count"), namesOneOf(ref, root, "index"))
	case "each":
		ref.kind, c.outermost = keyRoot, perInstance
		return cmp.Or(onlyIf(c.hasForEach, ref, root, "in a block that has for_each"), namesOneOf(ref, root, "key", "value"))
	case "path":
		ref.kind = settingRoot
		return namesOneOf(ref, root, "module", "root", "cwd")
	case "terraform", "tofu":
		ref.kind = settingRoot
		return namesOneOf(ref, root, "workspace", "env", "applying")
	case "data", "ephemeral":
		ref.name = root + "." + ref.name + "." + ref.takeName()
	case "resource":
		ref.name += "." + ref.takeName()
	default:
		if problem := c.notAResourceType(ref, root); problem != nil {
			ref.name = ""
			return problem
		}
		ref.name = root + "." + ref.name
	}
	ref.kind = resourceRoot
	return declaredIn(c.m, &c.m.resources, ref, "resource")
}

// takeName removes the reference's first step and returns it, if that is a name.
func (r *reference) takeName() string {
	if len(r.steps) == 0 || r.steps[0].name == "" {
		return ""
	}
	name := r.steps[0].name
	r.steps = r.steps[1:]
	return name
}

// notAResourceType returns an error if the first word of a reference is more
// likely text without quotes, or a misspelt keyword.
func (c *compiler) notAResourceType(ref *reference, root string) *hcl.Diagnostic {
	const unknownName = "%s is not a name that is known here. "
	if ref.name == "" {
		return errorAt(ref.Range(), "Invalid reference", unknownName+"For text, write it in double quotes: %q.", root, root)
	}
	if strings.Contains(root, "_") || c.m.resources.by[root+"."+ref.name] != nil {
		return nil
	}
	keywords := []string{"var", "local", "module", "data", "each", "count", "path"}
	if meant := text.Nearest(root, append(keywords, c.bound...)); len(meant) > 1 {
		return errorAt(ref.Range(), "Invalid reference", unknownName+`Did you mean "%s.%s"?`, root, meant, ref.name)
	}
	return nil
}

// declaredIn returns an error unless the reference names one of the declarations.
func declaredIn[T any](m *module, declarations *named[T], ref *reference, what string) *hcl.Diagnostic {
	if _, declared := declarations.by[ref.name]; declared {
		return nil
	}
	return errorAt(ref.Range(), "Reference to undeclared "+what,
		"This module has no %s named %q.%s", what, ref.name, m.suggest(ref.name, declarations.names))
}

// onlyIf returns an error unless the keyword root is in scope.
func onlyIf(inScope bool, ref *reference, root, where string) *hcl.Diagnostic {
	if inScope {
		return nil
	}
	return errorAt(ref.Range(), "Invalid use of "+root, "%s can be used only %s.", root, where)
}

// namesOneOf returns an error unless one of names follows the keyword root.
func namesOneOf(ref *reference, root string, names ...string) *hcl.Diagnostic {
	if slices.Contains(names, ref.name) {
		return nil
	}
	return errorAt(ref.Range(), "Invalid use of "+root, "Write %s.%s.", root, strings.Join(names, " or "+root+"."))
}
