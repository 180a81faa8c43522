package planfile

import (
	"slices"

	"slipway/internal/tf/model"
)

// link adds to the instances what the configuration says of them: their
// providers, and what their arguments refer to.
func (r *reader) link() error {
	if r.plan.configuration == nil {
		return nil
	}
	tracer := &tracer{budget: r.budget, instanceKeys: r.instanceKeys}
	root := &scope{tracer: tracer, module: &r.plan.configuration.Root, followed: map[string]sources{}}
	providers := &providerSet{configs: r.plan.configuration.Providers, budget: r.budget, built: map[providerKey]*model.Provider{}}
	for _, instance := range r.plan.Instances {
		place, block := root.find(instance.Address)
		if block == nil {
			continue
		}
		written, err := block.arguments()
		if err != nil {
			return err
		}
		if !instance.Planned.LeavesState() {
			l := linker{place: place, used: place.explicitDependencies(block.DependsOn)}
			l.linkBlock(instance.Body, []*expression{written}, false)
			slices.Sort(l.used)
			instance.DependsOn = slices.Compact(l.used)
		}
		if provider := providers.of(block.Provider, place.scope); provider != nil {
			instance.Provider = provider
			learnProviderArguments(instance, written)
		}
		if err := r.budget.Err(); err != nil {
			return err
		}
	}
	r.plan.Dependencies = root.dependenciesBeyond(r.plan.Instances)
	return r.budget.Err()
}

// linker gives the values of one instance their references.
type linker struct {
	*place
	// used lists the addresses of the instances that are referred to.
	used []string
}

// linkBlock links the arguments of a block. candidates holds the written block
// that most likely made it, and then others of its type, since a set's order is
// not kept. dynamic is true if it may come from a dynamic block, of which a plan
// says nothing.
func (l *linker) linkBlock(block *model.Value, candidates []*expression, dynamic bool) {
	for name, arg := range block.Args {
		written := findArgument(candidates, name)
		if arg.Items != nil {
			l.linkBlocks(arg.Items, written, dynamic)
			continue
		}
		var found sources
		if written != nil {
			found = l.trace(written)
		}
		// Such an argument is unset or null, and is left for the provider to compute.
		computed := arg.Unknown() && !found.opaque && !dynamic
		switch {
		case len(found.refs) > 0:
			block.Args[name] = l.withReferences(arg, found)
		case computed:
			delete(block.Args, name)
		}
	}
}

// findArgument returns the expression of an argument in the first candidate
// that has it, or nil.
func findArgument(candidates []*expression, name string) *expression {
	for _, block := range candidates {
		if block.isArgument() {
			return block // The blocks were written as one argument.
		}
		if written := block.args[name]; written != nil {
			return written
		}
	}
	return nil
}

// maxCandidates bounds the written blocks in which an argument is looked for.
const maxCandidates = 16

// linkBlocks links the blocks of one type. written is nil if none is written out.
func (l *linker) linkBlocks(blocks []*model.Value, written *expression, dynamic bool) {
	var writtenBlocks []*expression
	switch {
	case written == nil:
	case written.items != nil:
		writtenBlocks = written.items
	default:
		writtenBlocks = []*expression{written}
	}
	writtenAsArgument := written != nil && written.isArgument()
	if len(blocks) > len(writtenBlocks) && !writtenAsArgument {
		dynamic = true
	}
	siblings := writtenBlocks[:min(len(writtenBlocks), maxCandidates)]
	for i, block := range blocks {
		candidates := siblings
		if i < len(writtenBlocks) {
			candidates = append([]*expression{writtenBlocks[i]}, siblings...)
		}
		l.linkBlock(block, candidates, dynamic)
	}
}

// withReferences returns a copy of arg, which may be shared, with what it is made of.
func (l *linker) withReferences(arg *model.Value, found sources) *model.Value {
	linked := *arg
	linked.Refs = found.refs
	for _, ref := range found.refs {
		l.used = append(l.used, ref.Address)
	}
	if arg.Why != "" && !found.opaque {
		linked.Why = found.refs[0].String() + " is known only after apply"
	}
	return &linked
}
