package track

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health/probe"
	"slipway/internal/kube"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// How long things may take to appear after GKE has called the work done.
const (
	vmsLimit = 3 * time.Minute
	// doomedLimit takes its place once Google has said why a VM cannot be made.
	doomedLimit    = 10 * time.Second
	nodesLimit     = 5 * time.Minute
	workloadsLimit = 15 * time.Minute
)

// Wait is how deep verifying goes.
type Wait string

// The depths. The zero Wait waits for nodes if the Kubernetes endpoint answers.
const (
	// WaitVMs never contacts the Kubernetes endpoint.
	WaitVMs Wait = "vms"
	// WaitNodes and WaitWorkloads fail if the endpoint does not answer.
	WaitNodes     Wait = "nodes"
	WaitWorkloads Wait = "workloads"
)

// Readiness is what was seen to be up. A tally is nil if it was not taken.
type Readiness struct {
	VMs       *event.Tally `json:"vms,omitempty"`
	Nodes     *event.Tally `json:"nodes,omitempty"`
	Workloads *event.Tally `json:"workloads,omitempty"`
	// Unverified says what could not be looked at, and why.
	Unverified []string `json:"not_verified,omitempty"`
}

// Verify waits until the given pools of a running cluster have their VMs and,
// as far as wait asks, their nodes and the system workloads are ready. Events
// are about id, which may be the cluster or its one pool. What stays down gives
// a *Failure.
func (w *Watcher) Verify(ctx context.Context, id spec.ID, cluster *container.Cluster, pools []*container.NodePool, wait Wait) (Readiness, error) {
	var ready Readiness
	least, err := w.awaitVMs(ctx, id, cluster, pools, &ready)
	if err != nil || wait == WaitVMs {
		return ready, err
	}
	err = w.awaitKubernetes(ctx, id, cluster, pools, least, wait, &ready)
	if unverified, ok := errors.AsType[*kube.NotVerifiedError](err); ok {
		if wait != "" {
			return ready, &Failure{Complaint: fmt.Sprintf("--wait %s needs the Kubernetes endpoint: %s", wait, unverified.Reason)}
		}
		ready.Unverified = append(ready.Unverified, "nodes not verified: "+unverified.Reason)
		return ready, nil
	}
	return ready, err
}

// enough returns how many of the VMs that a pool wants it must have. What the
// autoscaler asks for beyond the pool's minimum and starting size comes and goes.
func enough(pool *container.NodePool, wanted int) int {
	scaling := pool.Autoscaling
	if scaling == nil || !scaling.Enabled {
		return wanted
	}
	zones := int64(len(gcp.GroupsOf(pool)))
	return min(wanted, int(max(1, scaling.TotalMinNodeCount, zones*max(scaling.MinNodeCount, pool.InitialNodeCount))))
}

// awaitVMs returns how many nodes to expect of each pool whose VMs it could count.
func (w *Watcher) awaitVMs(ctx context.Context, id spec.ID, cluster *container.Cluster, pools []*container.NodePool, ready *Readiness) (map[string]int, error) {
	least, began := map[string]int{}, time.Now()
	// An old error helps to explain; only a recent one says that waiting is in vain.
	gatherer, recent := probe.NewGatherer(w.Client, id, time.Time{}), probe.NewGatherer(w.Client, id, began)
	for {
		var total gcp.VMs
		var short, uncounted []string
		lacking := map[string]bool{}
		managers := w.Client.Managers(ctx, gcp.GroupsOf(pools...))
		for _, pool := range pools {
			vms, counted := w.Client.VMs(ctx, pool, managers)
			least[pool.Name] = enough(pool, vms.Wanted)
			switch {
			case !counted || managers.Gone(pool):
				uncounted = append(uncounted, pool.Name)
				delete(least, pool.Name)
			case vms.Running < least[pool.Name]:
				lacking[pool.Name] = true
				short = append(short, fmt.Sprintf("pool %s has %d of its %d VMs", pool.Name, vms.Running, vms.Wanted))
			}
			total.Running, total.Wanted = total.Running+vms.Running, total.Wanted+vms.Wanted
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if len(uncounted) < len(pools) {
			ready.VMs = tally(total)
		}
		if len(short) == 0 {
			if len(uncounted) > 0 {
				ready.Unverified = append(ready.Unverified, "VMs not verified: cannot read the instance groups of "+strings.Join(uncounted, ", "))
			}
			return least, nil
		}
		w.Emit(event.Event{Kind: event.Progress, Subject: id, Stage: "waiting for VMs", Nodes: ready.VMs})
		w.show(id, gatherer.Gather(ctx, cluster).New)
		limit := vmsLimit
		if slices.ContainsFunc(recent.Items(), func(item probe.Item) bool { return item.Urgent && lacking[item.Pool] }) {
			limit = doomedLimit
		} else if len(gatherer.Items()) > 0 {
			recent.Gather(ctx, cluster)
		}
		if w.Client.Clock.Since(began) > limit {
			return nil, &Failure{Complaint: strings.Join(short, "; "), Evidence: gatherer.Items()}
		}
		if err := w.Client.Clock.Sleep(ctx, max(firstGather, w.Client.Clock.Modelled(minGather))); err != nil {
			return nil, err
		}
	}
}

var errNotReady = errors.New("not ready in time")

// leastWall keeps a fast clock from cutting a wait shorter than its requests.
const leastWall = 5 * time.Second

func (w *Watcher) awaitKubernetes(ctx context.Context, id spec.ID, cluster *container.Cluster, pools []*container.NodePool, least map[string]int, wait Wait, ready *Readiness) error {
	goal, limit := kube.Goal{Nodes: least}, nodesLimit
	if wait == WaitWorkloads {
		goal.Workloads, limit = kube.SystemWorkloads, workloadsLimit
	}
	if len(pools) == 0 && wait == "" {
		return nil
	}
	api, err := kube.Connect(ctx, cluster, w.Client)
	if err != nil {
		return err
	}
	defer api.Close()
	if len(least) < len(pools) {
		// Where the VMs could not be counted, the nodes that have registered stand for them.
		registered, _ := api.Nodes(ctx) // Wait reports this error.
		for _, pool := range pools {
			if _, counted := least[pool.Name]; !counted {
				least[pool.Name] = enough(pool, registered[pool.Name].Total)
			}
		}
	}
	bounded, cancel := context.WithTimeoutCause(ctx, max(w.Client.Clock.Wall(limit), leastWall), errNotReady)
	defer cancel()
	state, err := api.Wait(bounded, goal, w.Client.Clock, id, w.Emit)
	ready.Nodes, ready.Workloads = state.Nodes, state.Workloads
	if !errors.Is(err, errNotReady) {
		return err
	}
	var down []string
	for _, pool := range slices.Sorted(maps.Keys(state.Pools)) {
		if nodes := state.Pools[pool]; nodes.Ready < least[pool] {
			down = append(down, fmt.Sprintf("only %d nodes out of %d of pool %s have registered and are Ready", nodes.Ready, nodes.Total, pool))
		}
	}
	if left := state.Workloads; left != nil && left.Ready < left.Total {
		down = append(down, fmt.Sprintf("%d of %d workloads are ready, but not %s", left.Ready, left.Total, strings.Join(left.Waiting, ", ")))
	}
	gatherer := probe.NewGatherer(w.Client, id, time.Time{})
	gatherer.Gather(ctx, cluster)
	return &Failure{Complaint: fmt.Sprintf("not ready after %s: %s", limit, strings.Join(down, "; ")), Evidence: gatherer.Items()}
}
