package planfile

import (
	"slices"

	"github.com/go-json-experiment/json"

	"slipway/internal/tf/model"
)

// link adds to the instances what the configuration says of them.
func (r *reader) link() error {
	if r.configuration == nil {
		return nil
	}
	root := &scope{reader: r, module: &r.configuration.Root}
	providers := map[[2]string]*model.Provider{}
	for _, instance := range r.plan.Instances {
		p, b := root.find(instance.Address)
		if b == nil {
			continue
		}
		if b.body == nil {
			if b.body = (&expression{}); len(b.Expressions) > 0 {
				if err := json.Unmarshal(b.Expressions, b.body, r.decoder.Options()); err != nil {
					return err
				}
			}
		}
		if action := instance.Planned.Action; action != model.Delete && action != model.Forget {
			l := linker{place: p}
			l.block(instance.Body, []*expression{b.body}, false)
			slices.Sort(l.used)
			instance.DependsOn = slices.Compact(l.used)
		}
		if config, holder := p.providerConfig(b.Provider); config != nil {
			identity := [2]string{b.Provider, holder.prefix}
			if providers[identity] == nil {
				providers[identity] = config.provider()
			}
			instance.Provider = providers[identity]
			learn(instance, b.body)
		}
	}
	return nil
}

// find returns the place and the block of an instance, if it is still declared.
func (s *scope) find(address string) (*place, *block) {
	for s != nil && address != "" {
		var step model.Step
		if step, address = model.CutStep(address); address != "" {
			s = s.child(step)
		} else if b := s.module.block(step.Name); b != nil {
			return &place{s, &b.repetition, step}, b
		}
	}
	return nil, nil
}

// linker gives the values of one instance their references.
type linker struct {
	*place
	used []string
}

// block links the arguments of v. written holds the block that most likely
// made v, and then the others of its type, since a set's order is not kept.
// hidden is true if v may come from a dynamic block, of which nothing is known.
func (l *linker) block(v *model.Value, written []*expression, hidden bool) {
	for name, arg := range v.Args {
		var e *expression
		for _, block := range written {
			if block != nil && block.isArgument() {
				e = block // The blocks were written as one argument.
			} else if block != nil {
				e = block.args[name]
			}
			if e != nil {
				break
			}
		}
		switch {
		case arg.Items != nil:
			l.blocks(arg, e, hidden)
		case e != nil:
			if v.Args[name] = l.argument(arg, e, hidden); v.Args[name] == nil {
				delete(v.Args, name)
			}
		case arg.Unknown() && !hidden:
			delete(v.Args, name)
		}
	}
}

func (l *linker) blocks(v *model.Value, e *expression, hidden bool) {
	var written []*expression
	if e != nil {
		if written = e.items; written == nil {
			written = []*expression{e}
		}
	}
	hidden = hidden || len(v.Items) > len(written) && (e == nil || !e.isArgument())
	const siblings = 16
	for i, item := range v.Items {
		own := min(i, len(written))
		l.block(item, slices.Concat(written[own:min(i+1, len(written))], written[:min(len(written), siblings)]), hidden)
	}
}

// argument returns v with its references, or nil if it is unknown only because
// it was set to null, which leaves it to the provider.
func (l *linker) argument(v *model.Value, e *expression, hidden bool) *model.Value {
	found := l.trace(e)
	if len(found.refs) == 0 {
		if v.Unknown() && !found.opaque && !hidden {
			return nil
		}
		return v
	}
	linked := *v
	linked.Refs = found.refs
	for _, ref := range found.refs {
		l.used = append(l.used, ref.Address)
	}
	if v.Why != "" && !found.opaque {
		linked.Why = found.refs[0].String() + " is known only after apply"
	}
	return &linked
}
