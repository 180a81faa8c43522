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
func (r *Root) Locate(instances []*model.Instance) {
	// The plan is the authority, so the folder's errors cost only detail.
	result, _ := r.Eval(context.Background(), nil)
	evaluated := make(map[string]*model.Instance, len(result.Instances))
	for _, instance := range result.Instances {
		evaluated[instance.Address] = instance
	}
	providers := map[*model.Provider]bool{}
	for _, instance := range instances {
		block := r.tree.find(instance.Address)
		if block == nil {
			continue
		}
		instance.Range = block.at
		instance.Lifecycle.IgnoreAll, instance.Lifecycle.IgnoreChanges = block.lifecycle.IgnoreAll, block.lifecycle.IgnoreChanges
		twin := evaluated[instance.Address]
		if action := cmp.Or(instance.Planned, &model.Planned{}).Action; twin == nil || action == model.Delete || action == model.Forget {
			instance.Body = placed(instance.Body, block.body.outline(block.at), block.at, false)
			continue
		}
		instance.Lifecycle.PreventDestroy = twin.Lifecycle.PreventDestroy
		instance.Body = placed(instance.Body, twin.Body, block.at, r.options.Values != nil)
		if !providers[instance.Provider] {
			providers[instance.Provider] = true
			completeProvider(instance.Provider, twin.Provider, r.options.Values != nil)
		}
	}
}

// find returns the block of the instance at an address, or nil.
func (t *tree) find(address string) *resourceBlock {
	for t != nil {
		var step model.Step
		if step, address = model.CutStep(address); address == "" {
			return t.resources.by[step.Name]
		}
		t = t.children[strings.TrimPrefix(step.Name, "module.")]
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

// placed returns a copy of a planned value with the places and references of
// the written one, which may be nil. What was not written is placed at its
// block. exact says that written was evaluated with the plan's variables.
func placed(planned, written *model.Value, at hcl.Range, exact bool) *model.Value {
	if planned == nil {
		return nil
	}
	v := *planned
	if written != nil {
		at = written.Range
	}
	v.Range = at
	switch {
	case planned.Args != nil:
		v.Args = make(map[string]*model.Value, len(planned.Args))
		for name, arg := range planned.Args {
			if twin := written.Get(name); twin != nil || !exact || !arg.Unknown() {
				v.Args[name] = placed(arg, twin, at, exact)
			}
		}
		// A plan shows a dynamic block that waits for a resource just as it shows
		// an unset block that the provider will compute.
		for _, name := range written.Keys() {
			if twin := written.Get(name); exact && planned.Args[name] == nil && twin.Unknown() && slices.ContainsFunc(twin.Refs, isManaged) {
				v.Args[name] = twin
			}
		}
	case planned.Items != nil:
		twins := written.List()
		v.Items = make([]*model.Value, len(planned.Items))
		for i, item := range planned.Items {
			var twin *model.Value
			if len(twins) > 0 {
				twin = twins[min(i, len(twins)-1)]
			}
			// With several blocks the order may differ, since some are sets.
			v.Items[i] = placed(item, twin, at, exact && len(twins) == 1 && len(planned.Items) == 1)
		}
	case written != nil:
		v.Sensitive = v.Sensitive || written.Sensitive
		if len(written.Refs) > 0 && (exact || len(v.Refs) == 0 && v.Why != "") {
			if v.Refs = written.Refs; v.Why != "" && written.Why != "" {
				v.Why = written.Why
			}
		}
	}
	return &v
}

func isManaged(ref model.Ref) bool {
	steps := model.SplitAddress(ref.Address)
	return !strings.HasPrefix(steps[len(steps)-1].Name, "data.")
}

// completeProvider takes from the folder the arguments that a plan does not
// record. Unless exact, the folder's variables may not be the plan's.
func completeProvider(planned, written *model.Provider, exact bool) {
	if planned.Body == nil || planned.Body.Args == nil {
		return
	}
	for name, arg := range planned.Body.Args {
		switch twin := written.Body.Get(name); {
		case twin == nil:
		case arg.Unknown() && exact:
			planned.Body.Args[name] = twin
		default:
			planned.Body.Args[name] = placed(arg, twin, twin.Range, false)
		}
	}
	planned.Failed = written.Failed
}
