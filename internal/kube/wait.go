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
		state.Pools, state.Nodes = map[string]event.Tally{}, &event.Tally{}
		// If no node names its pool, the pools share them out.
		spare := 0
		if len(registered) == 1 {
			spare = registered[""].Ready
		}
		for _, name := range slices.Sorted(maps.Keys(goal.Nodes)) {
			pool := registered[name]
			least := cmp.Or(goal.Nodes[name], pool.Total)
			share := min(spare, least)
			spare, pool.Ready, pool.Total = spare-share, pool.Ready+share, max(pool.Total, least)
			state.Pools[name] = pool
			state.Nodes.Ready += pool.Ready
			state.Nodes.Total += pool.Total
			state.Nodes.Waiting = append(state.Nodes.Waiting, pool.Waiting...)
			state.Met = state.Met && pool.Ready >= least
		}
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

// Wait reads until the goal is met or ctx ends, and emits Progress events about
// subject; opening and closing that work is the caller's. It returns the last
// state that it saw, even with an error.
func (c *Client) Wait(ctx context.Context, goal Goal, clk clock.Clock, subject spec.ID, emit event.Sink) (State, error) {
	var last State
	began := time.Now()
	answered, silence := began, firstReadLimit
	for pause := firstPoll; ; pause = min(2*pause, pollEvery) {
		state, err := c.Read(ctx, goal)
		if err == nil {
			// Operators create workloads as they start, so a set that has just grown
			// must hold for one more look.
			grew := last.Workloads != nil && state.Workloads.Total > last.Workloads.Total
			last, answered, silence = state, time.Now(), outageLimit
			emit(state.progress(subject, ""))
			if grew {
				pause = pollEvery
			} else if state.Met {
				return state, nil
			}
			if state.Workloads != nil && state.Workloads.Total == 0 && clk.Since(began) > discoveryLimit {
				return state, &NotVerifiedError{Reason: "the cluster has no system workloads to look at"}
			}
		} else {
			if ctx.Err() != nil || Withheld(err) || time.Since(answered) > max(clk.Wall(silence), contactLimit) {
				return last, err
			}
			emit(last.progress(subject, "the Kubernetes endpoint is not answering"))
		}
		if err := clk.Sleep(ctx, pause); err != nil {
			return last, err
		}
	}
}

func (s State) progress(subject spec.ID, message string) event.Event {
	stage := "nodes"
	if s.Workloads != nil && (s.Nodes == nil || s.Nodes.Ready == s.Nodes.Total) {
		stage = "workloads"
	}
	return event.Event{Kind: event.Progress, Subject: subject, Stage: stage, Nodes: s.Nodes, Workloads: s.Workloads, Message: message}
}
