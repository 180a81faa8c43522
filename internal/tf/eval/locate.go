package eval

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// Locate adds what the folder knows to instances that were read from its plan:
// the file and line of each block and argument, lifecycle settings, and what
// a plan leaves out about references, dynamic blocks and providers. Known
// values stay the plan's. Load r with the plan's variables as Options.Values.
//
// It returns the folder's own instances, of every type, by address.
func (r *Root) Locate(instances []*model.Instance) map[string]*model.Instance {
	// The plan is the authority, so the folder's errors cost only detail.
	result, _ := r.Eval(context.Background(), nil)
	inFolder := make(map[string]*model.Instance, len(result.Instances))
	for _, instance := range result.Instances {
		inFolder[instance.Address] = instance
	}
	exact := r.options.Values != nil
	completed := map[*model.Provider]bool{}
	for _, instance := range instances {
		block := r.tree.find(instance.Address)
		if block == nil {
			continue
		}
		instance.Range = block.at
		instance.Lifecycle.IgnoreAll, instance.Lifecycle.IgnoreChanges = block.lifecycle.IgnoreAll, block.lifecycle.IgnoreChanges
		written := inFolder[instance.Address]
		if written == nil || instance.Planned.LeavesState() {
			instance.Body = located(instance.Body, block.body.outline(block.at), block.at, false)
			continue
		}
		instance.Lifecycle.PreventDestroy = written.Lifecycle.PreventDestroy
		instance.DependsOn = union(written.DependsOn, instance.DependsOn)
		instance.Body = located(instance.Body, written.Body, block.at, exact)
		if !completed[instance.Provider] {
			completed[instance.Provider] = true
			completeProvider(instance.Provider, written.Provider, exact)
		}
	}
	return inFolder
}

// find returns the block of the instance at an address, or nil.
func (t *tree) find(address string) *resourceBlock {
	for t != nil {
		step, rest := model.CutStep(address)
		if rest == "" {
			return t.resources.by[step.Name]
		}
		t, address = t.children[strings.TrimPrefix(step.Name, "module.")], rest
	}
	return nil
}

// outline returns the places of a body's arguments and blocks, with no values.
func (b *body) outline(at hcl.Range) *model.Value {
	v := &model.Value{Range: at, Args: map[string]*model.Value{}}
	if b == nil {
		return v
	}
	for _, a := range b.arguments {
		v.Args[a.name] = &model.Value{Range: a.at, Cty: cty.DynamicVal}
	}
	for _, nested := range slices.Backward(b.blocks) {
		v.Args[nested.name] = nested.body.outline(nested.body.at)
	}
	return v
}

// located returns a copy of a planned value with the places and references of
// the written one, which may be nil. What was not written is placed at its
// block. exact says that written was evaluated with the plan's variables.
func located(planned, written *model.Value, at hcl.Range, exact bool) *model.Value {
	if planned == nil {
		return nil
	}
	v := *planned
	v.Range = at
	if written != nil {
		v.Range = written.Range
	}
	switch {
	case planned.Args != nil:
		v.Args = locatedArguments(planned, written, v.Range, exact)
	case planned.Items != nil:
		v.Items = locatedBlocks(planned.Items, written.List(), v.Range, exact)
	case written != nil:
		v.Sensitive = v.Sensitive || written.Sensitive
		// Why is set on an unknown value, and says what it waits for. The folder may
		// know the references behind it where the plan does not.
		untraced := len(v.Refs) == 0 && v.Why != ""
		if len(written.Refs) > 0 && (exact || untraced) {
			v.Refs = written.Refs
			if v.Why != "" {
				v.Why = cmp.Or(written.Why, v.Why)
			}
		}
	}
	return &v
}

func locatedArguments(planned, written *model.Value, at hcl.Range, exact bool) map[string]*model.Value {
	args := make(map[string]*model.Value, len(planned.Args))
	for name, arg := range planned.Args {
		source := written.Get(name)
		if leftToProvider := exact && source == nil && arg.Unknown(); !leftToProvider {
			args[name] = located(arg, source, at, exact)
		}
	}
	if !exact {
		return args
	}
	// A plan shows a dynamic block that waits for a resource just as it shows
	// an unset block that the provider will compute.
	for _, name := range written.Keys() {
		source := written.Get(name)
		if planned.Args[name] == nil && source.Unknown() && slices.ContainsFunc(source.Refs, isManaged) {
			args[name] = source
		}
	}
	return args
}

func locatedBlocks(planned, written []*model.Value, at hcl.Range, exact bool) []*model.Value {
	// With several blocks the order may differ, since some are sets.
	exact = exact && len(written) == 1 && len(planned) == 1
	blocks := make([]*model.Value, len(planned))
	for i, block := range planned {
		var source *model.Value
		if len(written) > 0 {
			source = written[min(i, len(written)-1)]
		}
		blocks[i] = located(block, source, at, exact)
	}
	return blocks
}

func isManaged(ref model.Ref) bool {
	steps := model.SplitAddress(ref.Address)
	return !strings.HasPrefix(steps[len(steps)-1].Name, "data.")
}

// completeProvider takes from the folder the arguments that a plan does not
// record. Unless exact, the folder's variables may not be the plan's.
func completeProvider(planned, written *model.Provider, exact bool) {
	planned.Version = cmp.Or(written.Version, planned.Version)
	if planned.Body == nil || planned.Body.Args == nil {
		return
	}
	for name, arg := range planned.Body.Args {
		source := written.Body.Get(name)
		if source == nil {
			continue
		}
		if arg.Unknown() && exact {
			planned.Body.Args[name] = source
		} else {
			planned.Body.Args[name] = located(arg, source, source.Range, false)
		}
	}
	planned.Failed = written.Failed
}
