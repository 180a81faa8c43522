package planfile

import (
	"slices"
	"strings"

	"slipway/internal/tf/jsonvalue"
	"slipway/internal/tf/model"
)

// tracer holds what the scopes of one plan share.
type tracer struct {
	budget *jsonvalue.Budget
	// instanceKeys is as in reader.
	instanceKeys map[string]map[string]bool
	// following counts the variables and outputs that are being followed.
	following int
}

// scope is an instance of a module.
type scope struct {
	*tracer
	module *module
	// prefix starts the addresses in it.
	prefix string
	// depth is the number of module calls that lead to it.
	depth int
	// caller is the place of the module's call, and call is that block. Both are
	// nil for the root.
	caller   *place
	call     *moduleCall
	children map[model.Step]*scope
	// followed holds the sources of the variables and outputs traced so far.
	followed map[string]sources
}

// place is where an expression is written: in an instance of a resource or a
// module call, or, with no step, outside both.
type place struct {
	*scope
	step    model.Step
	forEach *expression
}

// sources is what an expression is made of.
type sources struct {
	refs []model.Ref
	// opaque is true if part of it cannot be followed, such as a local value.
	opaque bool
}

const (
	// maxRefs bounds the references of one argument.
	maxRefs = 32
	// referencesPerValue is how many references count as one value in the budget.
	referencesPerValue = 8
)

func (s *sources) add(more sources) {
	room := max(0, maxRefs-len(s.refs))
	s.refs = append(s.refs, more.refs[:min(len(more.refs), room)]...)
	s.opaque = s.opaque || more.opaque
}

// find returns the place and the block of an instance, or nil if it is no longer declared.
func (s *scope) find(address string) (*place, *resourceBlock) {
	step, rest := model.CutStep(address)
	if rest != "" {
		child := s.child(step)
		if child == nil {
			return nil, nil
		}
		return child.find(rest)
	}
	block := s.module.resource(step.Name)
	if block == nil {
		return nil, nil
	}
	return &place{scope: s, step: step, forEach: block.ForEach}, block
}

// child returns an instance of a module that s calls, or nil.
func (s *scope) child(step model.Step) *scope {
	call := s.module.Calls[strings.TrimPrefix(step.Name, "module.")]
	if call == nil || s.children[step] != nil {
		return s.children[step]
	}
	if s.children == nil {
		s.children = map[model.Step]*scope{}
	}
	s.children[step] = &scope{
		tracer: s.tracer, module: &call.Module, prefix: s.prefix + step.Name + step.Key + ".", depth: s.depth + 1,
		call: call, caller: &place{scope: s, step: step, forEach: call.ForEach},
		followed: map[string]sources{},
	}
	return s.children[step]
}

// follow traces a variable or an output of s, whose expression e is written at from.
func (s *scope) follow(name string, from *place, e *expression) sources {
	if found, ok := s.followed[name]; ok {
		return found
	}
	// This stands if the expression leads back to itself, or too far.
	s.followed[name] = sources{opaque: true}
	if s.following < model.MaxNesting && s.budget.Spend(1) == nil {
		s.following++
		s.followed[name] = from.trace(e)
		s.following--
	}
	return s.followed[name]
}

// trace follows an expression's references through variables and outputs.
func (p *place) trace(e *expression) sources {
	if e == nil || !e.isArgument() || p.budget.Spend(len(e.references)/referencesPerValue) != nil {
		return sources{opaque: true}
	}
	keyed := keyUse{eachKey: slices.Contains(e.references, "each.key"), countIndex: slices.Contains(e.references, "count.index")}
	var found sources
	for i, reference := range e.references {
		// Terraform lists a.b after a.b.c, which adds nothing.
		if i == 0 || !isParent(reference, e.references[i-1]) {
			found.add(p.traceReference(reference, keyed))
		}
	}
	if len(found.refs) > 0 && p.budget.Spend(1+len(found.refs)/referencesPerValue) != nil {
		return sources{opaque: true}
	}
	found.refs = model.TidyRefs(found.refs)
	return found
}

// isParent reports whether child is parent followed by an attribute or an index.
func isParent(parent, child string) bool {
	rest, ok := strings.CutPrefix(child, parent)
	return ok && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "["))
}

// keyUse says whether an expression refers to the key of its own instance.
type keyUse struct{ eachKey, countIndex bool }

func (p *place) traceReference(reference string, keyed keyUse) sources {
	step, attribute := model.CutStep(reference)
	if end := strings.IndexAny(attribute, ".["); end >= 0 {
		attribute = attribute[:end]
	}
	root, name, _ := strings.Cut(step.Name, ".")
	switch root {
	case "count", "path", "terraform", "tofu":
		return sources{}
	case "local", "self":
		return sources{opaque: true}
	case "var":
		if p.call == nil || p.call.Expressions[name] == nil {
			return sources{}
		}
		return p.follow(step.Name, p.caller, p.call.Expressions[name])
	case "each":
		if name != "value" {
			return sources{}
		}
		return p.traceEachValue(attribute)
	case "module":
		step.Key, _ = p.chooseInstance(step, keyed)
		child := p.child(step)
		if child == nil || attribute == "" {
			return sources{opaque: true}
		}
		return child.follow("output."+attribute, &place{scope: child}, child.module.Outputs[attribute].Expression)
	}
	found := sources{opaque: root == "ephemeral"}
	if key, exists := p.chooseInstance(step, keyed); exists || root == "data" {
		found.refs = []model.Ref{{Address: p.prefix + step.Name + key, Attribute: attribute}}
	}
	return found
}

// traceEachValue traces each.value, which for `for_each = a_resource.name` is
// the instance with the same key.
func (p *place) traceEachValue(attribute string) sources {
	found := p.follow("each."+p.step.Name, &place{scope: p.scope}, p.forEach)
	if len(found.refs) != 1 || found.refs[0].Attribute != "" {
		return found
	}
	if block := found.refs[0].Address; p.instanceKeys[block][p.step.Key] {
		found.refs = []model.Ref{{Address: block + p.step.Key, Attribute: attribute}}
	}
	return found
}

// chooseInstance returns the key of the instance that a reference means, and
// whether the plan has it. A plan drops an index that is not a constant. One
// that cannot be inferred leaves no key, and the reference then names the block.
func (p *place) chooseInstance(step model.Step, keyed keyUse) (key string, exists bool) {
	keys := p.instanceKeys[p.prefix+step.Name]
	if step.Key != "" || keys[""] || len(keys) == 0 {
		return step.Key, keys[step.Key]
	}
	if len(keys) == 1 && p.step.Name != "" {
		for only := range keys {
			return only, true
		}
	}
	sameCount := keyed.countIndex && len(keys) == len(p.instanceKeys[p.prefix+p.step.Name])
	if keys[p.step.Key] && (keyed.eachKey || sameCount) {
		return p.step.Key, true
	}
	return "", true
}
