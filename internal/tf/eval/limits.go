package eval

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/memory"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// The limits, each far above real use. docs/reference/files.md lists them.
const (
	// maxTokens counts the tokens of all the files together.
	maxTokens = 1_500_000
	// maxProblems counts errors and warnings.
	maxProblems    = 20_000
	maxModuleDepth = 50
	maxModuleCalls = 20_000
	// maxInstances counts the instances of resources and modules together.
	maxInstances = 100_000
	// maxDynamicBlocks counts the blocks that dynamic blocks generate.
	maxDynamicBlocks = 500_000
	// maxSteps bounds the time of an evaluation. A name or a constant takes one
	// step each time that it is evaluated, and an operation operationSteps.
	maxSteps       = 25_000_000
	operationSteps = 8
	// maxComputed bounds the summed sizes of all computed values.
	maxComputed = 30 * model.MaxSize
	// maxHeap bounds the bytes that the program holds while it evaluates.
	maxHeap = 290 << 20
	// maxChain bounds the summed depths of expressions that wait on each other.
	maxChain = 50_000
)

// tooLarge is the Extra of a diagnostic about a limit, which is an error even
// to a lenient reader.
type tooLarge struct{}

func isLimitError(d *hcl.Diagnostic) bool {
	_, ok := d.Extra.(tooLarge)
	return ok
}

func limitError(at hcl.Range, format string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{
		Severity: hcl.DiagError,
		Summary:  "Limit exceeded",
		Detail:   fmt.Sprintf(format, args...),
		Subject:  &at,
		Extra:    tooLarge{},
	}
}

func sizeError(at hcl.Range) *hcl.Diagnostic {
	return limitError(at, "This value is too large: %s.", funcs.ErrTooLarge)
}

// stop ends the evaluation: from here on every expression is unknown.
func (ev *evaluation) stop(d *hcl.Diagnostic) {
	if ev.stopped == nil {
		ev.stopped = d
	}
}

func (ev *evaluation) halted() bool { return ev.stopped != nil }

// spend accounts for some steps of evaluation, and stops it at a limit.
func (ev *evaluation) spend(steps int, at hcl.Range) {
	ev.steps += steps
	if ev.steps > maxSteps {
		ev.stop(stepsError(at))
	}
	// The heap is looked at only now and then.
	const workBetweenLooks = 50_000
	if work := ev.steps + ev.computed; work > ev.workAtLastLook+workBetweenLooks {
		ev.workAtLastLook = work
		if !ev.halted() && memory.Exceeds(ev.root.heapBefore+maxHeap) {
			ev.stop(limitError(at, "The files and their values may take %d MB of memory.", maxHeap>>20))
		}
	}
}

func stepsError(at hcl.Range) *hcl.Diagnostic {
	return limitError(at, "The expressions may take %d steps in all, counting each instance and each turn of a for expression.", maxSteps)
}

// weigh accounts for a computed value and returns its size. It reports false,
// having stopped the evaluation, if the value must not be used.
func (ev *evaluation) weigh(v cty.Value, at hcl.Range) (int, bool) {
	size := model.Size(v)
	ev.computed += size
	if size > model.MaxSize {
		ev.stop(sizeError(at))
	} else if ev.computed > maxComputed {
		ev.stop(limitError(at, "The expressions may compute %d elements in all.", maxComputed))
	}
	ev.spend(0, at)
	return size, !ev.halted()
}
