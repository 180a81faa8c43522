package planfile

import (
	"slices"
	"strings"

	"slipway/internal/tf/model"
)

// scope is an instance of a module.
type scope struct {
	reader *reader
	module *module
	// prefix starts the addresses in it.
	prefix string
	// caller is the place of the module's call, and nil for the root.
	caller   *place
	call     *call
	children map[model.Step]*scope
	followed map[string]*sources
}

// place is an instance of a block, where expressions are read.
type place struct {
	*scope
	repetition *repetition
	step       model.Step
}

// sources is what an expression is made of.
type sources struct {
	refs []model.Ref
	// opaque is true if part of it cannot be followed, such as a local value.
	opaque bool
}

// maxRefs bounds the references of one argument.
const maxRefs = 32

func (s *sources) add(more sources) {
	s.refs = append(s.refs, more.refs[:min(len(more.refs), max(0, maxRefs-len(s.refs)))]...)
	s.opaque = s.opaque || more.opaque
}

// child returns an instance of a module that s calls, or nil.
func (s *scope) child(step model.Step) *scope {
	c := s.module.Calls[strings.TrimPrefix(step.Name, "module.")]
	if s.children[step] == nil && c != nil {
		if s.children == nil {
			s.children = map[model.Step]*scope{}
		}
		s.children[step] = &scope{reader: s.reader, module: &c.Module, prefix: s.prefix + step.Name + step.Key + ".", call: c, caller: &place{s, &c.repetition, step}}
	}
	return s.children[step]
}

// follow traces a variable or an output of s once.
func (s *scope) follow(name string, from *place, e *expression) sources {
	if s.followed[name] == nil {
		if s.followed == nil {
			s.followed = map[string]*sources{}
		}
		// This stands if the expression leads back to itself or too far.
		s.followed[name] = &sources{opaque: true}
		if s.reader.depth++; s.reader.depth < maxNesting {
			*s.followed[name] = from.trace(e)
		}
		s.reader.depth--
	}
	return *s.followed[name]
}

// trace follows an expression's references through variables and outputs.
func (p *place) trace(e *expression) sources {
	found := sources{opaque: e == nil || !e.isArgument()}
	if found.opaque {
		return found
	}
	for i, reference := range e.references {
		// Terraform follows a.b.c with a.b.
		if i > 0 {
			if rest, ok := strings.CutPrefix(e.references[i-1], reference); ok && rest != "" && (rest[0] == '.' || rest[0] == '[') {
				continue
			}
		}
		step, rest := model.CutStep(reference)
		attribute := rest
		if end := strings.IndexAny(rest, ".["); end >= 0 {
			attribute = rest[:end]
		}
		switch root, name, _ := strings.Cut(step.Name, "."); root {
		case "var":
			if p.call != nil && p.call.Expressions[name] != nil {
				found.add(p.follow(step.Name, p.caller, p.call.Expressions[name]))
			}
		case "each":
			if name == "value" && p.repetition != nil {
				found.add(p.eachValue(attribute))
			}
		case "count", "path", "terraform", "tofu":
		case "local", "self":
			found.opaque = true
		case "module":
			step.Key, _ = p.choose(step, e)
			if child := p.child(step); child != nil && attribute != "" {
				found.add(child.follow("output."+attribute, &place{scope: child}, child.module.Outputs[attribute].Expression))
			} else {
				found.opaque = true
			}
		default:
			if key, exists := p.choose(step, e); exists || root == "data" {
				found.add(sources{refs: []model.Ref{{Address: p.prefix + step.Name + key, Attribute: attribute}}})
			}
			found.opaque = found.opaque || root == "ephemeral"
		}
	}
	found.refs = model.TidyRefs(found.refs)
	return found
}

// eachValue traces each.value, which for `for_each = a_resource.name` is the
// instance with the same key.
func (p *place) eachValue(attribute string) sources {
	found := p.follow("each."+p.step.Name, &place{scope: p.scope}, p.repetition.ForEach)
	if len(found.refs) == 1 && found.refs[0].Attribute == "" && p.reader.blocks[found.refs[0].Address][p.step.Key] {
		found.refs = []model.Ref{{Address: found.refs[0].Address + p.step.Key, Attribute: attribute}}
	}
	return found
}

// choose returns the key of the instance that a reference in e means, and
// whether the plan has it. The plan drops an index that is not a constant; one
// that cannot be inferred leaves no key, and so names the block.
func (p *place) choose(step model.Step, e *expression) (key string, exists bool) {
	keys := p.reader.blocks[p.prefix+step.Name]
	switch {
	case step.Key != "" || keys[""] || len(keys) == 0:
		return step.Key, keys[step.Key]
	case len(keys) == 1 && p.repetition != nil:
		for key := range keys {
			return key, true
		}
	case keys[p.step.Key] && slices.Contains(e.references, "each.key"),
		keys[p.step.Key] && slices.Contains(e.references, "count.index") && len(keys) == len(p.reader.blocks[p.prefix+p.step.Name]):
		return p.step.Key, true
	}
	return "", true
}
