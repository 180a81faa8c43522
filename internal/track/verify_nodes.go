package track

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"slipway/internal/health/probe"
	"slipway/internal/kube"
	"slipway/internal/track/event"
)

const (
	// How long nodes and system workloads may take, in modelled time.
	nodesLimit     = 5 * time.Minute
	workloadsLimit = 15 * time.Minute
	// leastWall keeps a fast clock from cutting a wait shorter than its requests.
	leastWall = 5 * time.Second
)

var errNotReady = errors.New("not ready in time")

// awaitKubernetes waits until the pools' nodes are Ready, and with WaitWorkloads the system workloads too.
func (v *verification) awaitKubernetes(ctx context.Context, wait Wait) error {
	if len(v.Pools) == 0 && wait == WaitDefault {
		return nil
	}
	api, err := kube.Connect(ctx, v.Cluster, v.Client)
	if err != nil {
		return err
	}
	defer api.Close()
	goal, limit := v.goal(ctx, api, wait)
	bounded, cancel := context.WithTimeoutCause(ctx, max(v.Client.Clock.Wall(limit), leastWall), errNotReady)
	defer cancel()
	state, err := api.Wait(bounded, goal, v.Client.Clock, v.ID, v.Emit)
	v.ready.Nodes, v.ready.Workloads = state.Nodes, state.Workloads
	if !errors.Is(err, errNotReady) {
		return err
	}
	gatherer := probe.NewGatherer(v.Client, v.ID, time.Time{})
	gatherer.Gather(ctx, v.Cluster)
	return &Failure{Complaint: fmt.Sprintf("not ready after %s: %s", limit, v.describeDown(state)), Evidence: gatherer.Items()}
}

// goal returns what to wait for, and for how long.
func (v *verification) goal(ctx context.Context, api *kube.Client, wait Wait) (kube.Goal, time.Duration) {
	expectsNodes := slices.ContainsFunc(slices.Collect(maps.Values(v.expected)), func(nodes int) bool { return nodes > 0 })
	mayBeEmpty := wait == WaitWorkloads && !expectsNodes
	var registered map[string]event.Tally
	var err error
	if len(v.expected) < len(v.Pools) || mayBeEmpty {
		registered, err = api.Nodes(ctx) // If this fails, so does the wait, which reports it.
	}
	// Where the VMs could not be counted, the nodes that have registered stand for them.
	for _, pool := range v.Pools {
		if _, counted := v.expected[pool.Name]; !counted {
			v.expected[pool.Name] = enough(pool, registered[pool.Name].Total)
		}
	}
	goal := kube.Goal{Nodes: v.expected}
	if wait != WaitWorkloads {
		return goal, nodesLimit
	}
	if mayBeEmpty && err == nil && !anyReady(registered) {
		// An Autopilot cluster starts so, and gets its first node with its first workload.
		v.ready.Unverified = append(v.ready.Unverified,
			"system workloads not verified: the cluster has no nodes yet, so they wait for your first workload")
		return goal, nodesLimit
	}
	goal.Workloads = kube.SystemWorkloads
	return goal, workloadsLimit
}

func anyReady(registered map[string]event.Tally) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(registered)), func(nodes event.Tally) bool { return nodes.Ready > 0 })
}

// describeDown says what is not ready.
func (v *verification) describeDown(state kube.State) string {
	var down []string
	for _, pool := range slices.Sorted(maps.Keys(state.Pools)) {
		if nodes := state.Pools[pool]; nodes.Ready < v.expected[pool] {
			down = append(down, fmt.Sprintf("only %d nodes out of %d of pool %s have registered and are Ready", nodes.Ready, nodes.Total, pool))
		}
	}
	if workloads := state.Workloads; workloads != nil && workloads.Ready < workloads.Total {
		waiting := strings.Join(workloads.Waiting, ", ")
		down = append(down, fmt.Sprintf("%d of %d workloads are ready, but not %s", workloads.Ready, workloads.Total, waiting))
	}
	return strings.Join(down, "; ")
}
