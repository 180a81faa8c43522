package eval

import (
	"context"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/ctymarks"
	"github.com/zclconf/go-cty/cty/function"

	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// evaluation is the state of one Eval. Everything is evaluated when it is
// first needed and then remembered, which gives dependency order for free.
type evaluation struct {
	ctx       context.Context
	root      *Root
	resolve   Resolver
	functions map[string]function.Function
	result    Result
	problems  []*problem
	// diags are the resolver's, which are passed on as they are.
	diags hcl.Diagnostics
	// waiting holds what is being evaluated, outermost first.
	waiting []*once
	// implied holds the providers that have no block, by type.
	implied map[string]*model.Provider
	trace   *trace
	// resolving is true while the caller's code runs.
	resolving bool

	// stopped is the limit that was exceeded. The rest is what the limits count.
	stopped                                   *hcl.Diagnostic
	instances, dynamicBlocks, steps, computed int
	// turns is the product of the lengths of the loops that are running.
	turns int
	// chain is the length of the chain of references being followed.
	chain          int
	workAtLastLook int
}

// Eval expands and evaluates every block. A nil resolve is one that always
// returns nil. The Result is never nil, and after errors holds what could be
// evaluated. Eval may be called again, also concurrently, and starts afresh.
func (r *Root) Eval(ctx context.Context, resolve Resolver) (*Result, hcl.Diagnostics) {
	return r.eval(ctx, resolve, true)
}

// EvalOutputs is Eval for a caller that wants only the outputs. It leaves out the
// resources that those do not depend on.
func (r *Root) EvalOutputs(ctx context.Context, resolve Resolver) (*Result, hcl.Diagnostics) {
	return r.eval(ctx, resolve, false)
}

func (r *Root) eval(ctx context.Context, resolve Resolver, everything bool) (*Result, hcl.Diagnostics) {
	ev := &evaluation{ctx: ctx, root: r, resolve: resolve, implied: map[string]*model.Provider{}}
	ev.functions = funcs.Table(r.Dir, ev.render)
	root := ev.newModule(r.tree, nil, nil, "")
	if everything {
		root.evaluateAll()
	}
	for _, name := range slices.Sorted(slices.Values(root.outputs.names)) {
		v := root.output(name)
		at := root.outputs.by[name].at
		ev.result.Outputs = append(ev.result.Outputs, model.Output{Name: name, Range: at, Why: expose(v, at).Why, Value: withoutOrigins(v)})
	}
	for _, name := range root.providers.names {
		if p := root.providers.by[name]; p.forEach == nil {
			ev.result.Providers = append(ev.result.Providers, root.scope.provider(providerRef{name: p.name, alias: p.alias, at: p.at}))
		}
	}
	for _, name := range root.variables.names {
		root.variable(name)
	}
	slices.Sort(ev.result.Secrets)
	ev.result.Secrets = slices.Compact(ev.result.Secrets)
	if ev.halted() {
		return &Result{}, hcl.Diagnostics{ev.stopped}
	}
	for _, p := range ev.problems {
		if !r.options.Lenient && !p.onlyInProviders() {
			ev.diags = append(ev.diags, p.diags...)
		}
	}
	return &ev.result, tidy(ev.diags)
}

// withoutOrigins leaves v only its Sensitive marks.
func withoutOrigins(v cty.Value) cty.Value {
	v, _ = v.WrangleMarksDeep(func(mark any, _ cty.Path) (ctymarks.WrangleAction, error) {
		if mark == model.Sensitive {
			return ctymarks.WrangleKeep, nil
		}
		return ctymarks.WrangleDrop, nil
	})
	return v
}
