package engine

import (
	"slices"

	"slipway/internal/drain"
	"slipway/internal/explain"
	"slipway/internal/health/probe"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
)

// State is how a run left a cluster or pool.
type State string

// The states.
const (
	Ready   State = "ready"
	Deleted State = "deleted"
	Failed  State = "failed"
	// Running means that we stopped waiting, or that a drain could not finish. A later run goes on.
	Running State = "running"
	// Skipped means that its step was not taken, or that what it led to was not
	// verified, because something else did not end well.
	Skipped State = "skipped"
	// Untouched is for what a destroy had nothing to do for.
	Untouched State = "untouched"
)

// Outcome is what became of one cluster or pool. Its words are safe to show.
type Outcome struct {
	ID      spec.ID     `json:"id"`
	Address string      `json:"address,omitempty"`
	Action  plan.Action `json:"action"`
	State   State       `json:"state"`
	// Bridge is true for the temporary pool of a roll.
	Bridge bool `json:"bridge,omitempty"`
	// Message says why the state is not Ready or Deleted.
	Message string `json:"message,omitempty"`
	// Advice says what can be done about that. Its commands are on lines of their own.
	Advice string `json:"advice,omitempty"`
	// Kept is true if it failed and still exists, which costs money.
	Kept bool `json:"kept,omitempty"`
	// Undrained is set for a pool whose drain could not finish.
	Undrained *drain.Unfinished `json:"-"`
	// Foreign is true if it failed because it turned out to be someone else's.
	Foreign  bool            `json:"-"`
	Notes    []string        `json:"notes,omitempty"`
	Causes   []explain.Cause `json:"causes,omitempty"`
	Evidence []probe.Item    `json:"evidence,omitempty"`
	// NotReady names the workloads of a cluster that were ready before the run, and are not after it.
	NotReady []string `json:"workloads_not_ready,omitempty"`
	// Readiness is set for a cluster, and covers its pools.
	track.Readiness

	// pool is the decision that the outcome is of. It is nil for a cluster, a bridge and a superseded pool.
	pool *plan.Pool
	// step is the one that failed, and complaint its whole error.
	step      *plan.Step
	complaint string
}

// Result is what a run did.
type Result struct {
	// Outcomes holds each cluster's outcome, followed by its pools'.
	Outcomes []*Outcome `json:"outcomes"`
	// Removed lists what the run had GKE delete, even if it was then built again.
	Removed []spec.ID `json:"deleted"`
}

func resultOf(p *plan.Plan, jobs map[*plan.Cluster]*job) Result {
	result := Result{Outcomes: []*Outcome{}, Removed: []spec.ID{}}
	for _, c := range p.Clusters {
		result.Outcomes = append(result.Outcomes, jobs[c].outcomes...)
		result.Removed = append(result.Removed, jobs[c].removed...)
	}
	return result
}

// Any reports whether anything ended in that state.
func (r Result) Any(state State) bool {
	return slices.ContainsFunc(r.Outcomes, func(o *Outcome) bool { return o.State == state })
}
