package engine

import (
	"slices"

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
	// Running means that we stopped waiting; a later run attaches.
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
	// Message says why the state is not Ready or Deleted.
	Message string `json:"message,omitempty"`
	// Kept is true if it failed and still exists, which costs money.
	Kept bool `json:"kept,omitempty"`
	// Broken is true if GKE itself says that it is in trouble.
	Broken bool `json:"-"`
	// Foreign is true if it failed because it turned out to be someone else's.
	Foreign bool `json:"-"`
	// Rebuildable is true if it was its create that failed and left it in
	// ERROR, so that a later run may rebuild it unasked.
	Rebuildable bool            `json:"-"`
	Notes       []string        `json:"notes,omitempty"`
	Causes      []explain.Cause `json:"causes,omitempty"`
	Evidence    []probe.Item    `json:"evidence,omitempty"`
	// Readiness is set for a cluster, and covers its pools.
	track.Readiness

	// complaint is the whole error, for explaining.
	complaint string
}

// Result is what a run did: each cluster's outcome, followed by its pools'.
type Result struct {
	Outcomes []*Outcome `json:"outcomes"`
}

// Any reports whether anything ended in that state.
func (r Result) Any(state State) bool {
	return slices.ContainsFunc(r.Outcomes, func(o *Outcome) bool { return o.State == state })
}
