package kube

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"slipway/internal/base/clock"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// These are modelled time.
const (
	// The pause between looks doubles from firstPoll to pollEvery.
	firstPoll = time.Second
	pollEvery = 5 * time.Second
	// firstReadLimit is how long the first full read may go on failing.
	firstReadLimit = 15 * time.Second
	// outageLimit is how long a cluster that has answered may then be silent. GKE
	// often resizes a control plane just after creating it.
	outageLimit = 5 * time.Minute
	// discoveryLimit is how long a cluster may show no workload at all.
	discoveryLimit = 2 * time.Minute
)

// Goal is what Wait waits for.
type Goal struct {
	// Nodes is the least number of Ready nodes, by the name of the pool; 0
	// asks for all that have registered. Other pools are not looked at.
	Nodes     map[string]int
	Workloads Scope
}

// State is how far a cluster has come towards a Goal. What the goal does not
// ask about is nil.
type State struct {
	// Pools has each pool of the goal. A total includes the nodes that are
	// expected and have not registered.
	Pools map[string]event.Tally
	// Nodes is the sum of Pools.
	Nodes     *event.Tally
	Workloads *event.Tally
	// Met is true when the goal is reached.
	Met bool
}

// Read looks once.
func (c *Client) Read(ctx context.Context, goal Goal) (State, error) {
	state := State{Met: true}
	if len(goal.Nodes) > 0 {
		registered, err := c.Nodes(ctx)
		if err != nil {
			return State{}, err
		}
		state = countNodes(goal.Nodes, registered)
	}
	if goal.Workloads != NoWorkloads {
		tally, err := c.Workloads(ctx, goal.Workloads)
		if err != nil {
			return State{}, err
		}
		state.Workloads = &tally
		state.Met = state.Met && tally.Total > 0 && tally.Ready == tally.Total
	}
	return state, nil
}

// countNodes holds the registered nodes of each pool to the least that it must have.
func countNodes(wanted map[string]int, registered map[string]event.Tally) State {
	state := State{Met: true, Pools: map[string]event.Tally{}, Nodes: &event.Tally{}}
	// If no node names its pool, the pools share the nodes out.
	unassigned := 0
	if len(registered) == 1 {
		unassigned = registered[""].Ready
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		pool := registered[name]
		least := cmp.Or(wanted[name], pool.Total)
		share := min(unassigned, least)
		unassigned -= share
		pool.Ready += share
		pool.Total = max(pool.Total, least)

		state.Pools[name] = pool
		state.Nodes.Ready += pool.Ready
		state.Nodes.Total += pool.Total
		state.Nodes.Waiting = append(state.Nodes.Waiting, pool.Waiting...)
		state.Met = state.Met && pool.Ready >= least
	}
	return state
}

// Wait reads until the goal is met or ctx ends, and emits Progress events about
// subject; opening and closing that work is the caller's. It returns the last
// state that it saw, even with an error.
func (c *Client) Wait(ctx context.Context, goal Goal, clk clock.Clock, subject spec.ID, emit event.Sink) (State, error) {
	var last State
	began := time.Now()
	giveUpAt := began.Add(max(clk.Wall(firstReadLimit), contactLimit))
	for pause := firstPoll; ; pause = min(2*pause, pollEvery) {
		state, err := c.Read(ctx, goal)
		if err != nil {
			if ctx.Err() != nil || IsDeniedOrAbsent(err) || time.Now().After(giveUpAt) {
				return last, err
			}
			emit(last.progress(subject, "the Kubernetes endpoint is not answering"))
		} else {
			grew := state.hasMoreWorkloadsThan(last)
			last = state
			giveUpAt = time.Now().Add(max(clk.Wall(outageLimit), contactLimit))
			emit(state.progress(subject, ""))
			switch {
			case grew:
				// Operators create workloads as they start, so a set that has just
				// grown must hold for one more look.
				pause = pollEvery
			case state.Met:
				return state, nil
			case state.foundNoWorkload() && clk.Since(began) > discoveryLimit:
				return state, &NotVerifiedError{Reason: "the cluster has no system workloads to look at"}
			}
		}
		if err := clk.Sleep(ctx, pause); err != nil {
			return last, err
		}
	}
}

func (s State) hasMoreWorkloadsThan(earlier State) bool {
	return earlier.Workloads != nil && s.Workloads.Total > earlier.Workloads.Total
}

func (s State) foundNoWorkload() bool { return s.Workloads != nil && s.Workloads.Total == 0 }

// progress returns the event that shows the state.
func (s State) progress(subject spec.ID, message string) event.Event {
	stage := "nodes"
	nodesAreUp := s.Nodes == nil || s.Nodes.Ready == s.Nodes.Total
	if s.Workloads != nil && nodesAreUp {
		stage = "workloads"
	}
	return event.Event{Kind: event.Progress, Subject: subject, Stage: stage, Nodes: s.Nodes, Workloads: s.Workloads, Message: message}
}
