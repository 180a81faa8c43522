package eval

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// once guards something that is evaluated at most one time.
type once struct {
	// prefix and name make its address.
	prefix, name string
	at           hcl.Range
	started      bool
	done         bool
	// cycle is the stand-in that it gave to a reference from inside itself.
	cycle cty.Value
}

// run calls compute the first time. It reports false if o is being computed
// already, in which case o.cycle is the value to use.
func (ev *evaluation) run(o *once, compute func()) bool {
	if o.started {
		if !o.done && o.cycle == cty.NilVal {
			o.cycle = ev.fail(cycleError(ev.waiting[slices.Index(ev.waiting, o):]))
			expose(o.cycle, o.at) // This marks the error as one that matters, wherever the value goes.
		}
		return o.done
	}
	o.started = true
	ev.waiting = append(ev.waiting, o)
	defer func() { ev.waiting, o.done = ev.waiting[:len(ev.waiting)-1], true }()
	compute()
	return true
}

func cycleError(cycle []*once) *hcl.Diagnostic {
	const shown = 12
	var names []string
	for _, o := range cycle[:min(len(cycle), shown)] {
		names = append(names, o.prefix+o.name)
	}
	if len(cycle) > shown {
		names = append(names, "...")
	}
	names = append(slices.Compact(names), names[0])
	return errorAt(cycle[0].at, "Cycle", "These depend on each other: %s. Remove one of the references.", strings.Join(names, " -> "))
}
