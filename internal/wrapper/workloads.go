package wrapper

import (
	"context"
	"slices"
	"sync"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/drain"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
	"slipway/internal/wrapper/console"
)

// This file looks after what runs on the clusters, without writing to them.

// baseline is the workloads of one cluster that were ready before an apply.
type baseline struct {
	watcher *track.Watcher
	ready   *track.Baseline
}

// noteWorkloads reads which workloads are ready in each cluster whose nodes or
// control plane the apply may replace. steps may be nil.
func (j *job) noteWorkloads(ctx context.Context, steps *plan.Plan, past *history) {
	if steps == nil || j.options.Wait == track.WaitVMs {
		return
	}
	var reads sync.WaitGroup
	for _, c := range steps.Clusters {
		noted := past.baselines[c.ID] != nil
		if noted || c.Seen.Cluster == nil || !slices.ContainsFunc(c.Steps, (*plan.Step).MayUpsetWorkloads) {
			continue
		}
		watcher, err := j.cloud.WatcherFor(ctx, c.Seen.Access)
		if err != nil {
			continue
		}
		before := &baseline{watcher: watcher}
		past.baselines[c.ID] = before
		reads.Go(func() { before.ready = watcher.TakeBaseline(ctx, c.ID, c.Seen.Cluster) })
	}
	reads.Wait()
}

// checkWorkloads names the workloads that were ready before the run and are not
// now. Terraform has succeeded, so that fails the run only under --wait workloads.
func (j *job) checkWorkloads(ctx context.Context, past *history) error {
	ctx, cancel := j.cloud.Limit(ctx)
	defer cancel()
	var mu sync.Mutex
	var waits sync.WaitGroup
	anyDown := false
	for id, before := range past.baselines {
		waits.Go(func() {
			down := before.await(ctx, id)
			mu.Lock()
			defer mu.Unlock()
			anyDown = anyDown || down
		})
	}
	waits.Wait()
	clear(past.baselines)
	if anyDown && j.options.Wait == track.WaitWorkloads {
		j.console.Diagnostic("slipway: workloads that were ready before the apply are not ready now")
		return failed
	}
	return nil
}

// await shows the wait for a cluster's workloads, and reports whether any stayed down.
func (b *baseline) await(ctx context.Context, id spec.ID) (down bool) {
	if b.ready == nil {
		return false
	}
	b.watcher.Emit(event.Event{Kind: event.Started, Subject: id, Action: event.Verifying, Stage: "workloads"})
	down = len(b.watcher.AwaitBaseline(ctx, b.ready)) > 0
	track.EmitEnd(ctx, b.watcher.Emit, id, context.Cause(ctx))
	return down
}

// suggestRoll warns of the pools that Terraform would delete with their pods
// still on them, and names the flag that moves these first.
func (j *job) suggestRoll(ctx context.Context, inspected inspection) []console.Problem {
	if inspected.steps == nil || j.options.Roll {
		return nil
	}
	// This hazard needs only the list of pods. If that could not be read, it is not waited for again.
	podsUnread := slices.ContainsFunc(inspected.report.Unchecked, func(u check.Unchecked) bool { return u.Cause == cause.BarePod })
	var occupied []string
	for _, c := range inspected.steps.Clusters {
		pools := deletedWithNodes(inspected.steps.World, c)
		if !podsUnread {
			pools = j.withPods(ctx, c, pools)
		}
		for _, id := range pools {
			occupied = append(occupied, id.Name())
		}
	}
	if len(occupied) == 0 {
		return nil
	}
	return []console.Problem{{
		Reason: "The pods on " + console.Few(occupied) + " will be stopped when the pool is deleted.",
		Remedies: []console.Remedy{
			{Sentence: "With --roll, slipway moves them first, within their disruption budgets:", Command: j.withRoll()},
		},
	}}
}

// deletedWithNodes returns the pools that are deleted from a cluster that stays, and that may have nodes.
func deletedWithNodes(world plan.World, c *plan.Cluster) (pools []spec.ID) {
	for _, step := range c.Steps {
		nodes, counted := world.Nodes(step.LivePool)
		isEmpty := counted && nodes == 0
		if step.Kind == plan.DeletePool && step.LivePool != nil && !isEmpty {
			pools = append(pools, step.ID)
		}
	}
	return pools
}

// withPods leaves out those of a cluster's pools that are known to run no pod that would have to move.
func (j *job) withPods(ctx context.Context, c *plan.Cluster, pools []spec.ID) []spec.ID {
	if len(pools) == 0 || c.Seen.Cluster == nil {
		return pools
	}
	watcher, err := j.cloud.WatcherFor(ctx, c.Seen.Access)
	if err != nil {
		return pools
	}
	states, err := drain.ReadStates(ctx, watcher.Client, c.Seen.Cluster)
	if err != nil {
		return pools
	}
	return slices.DeleteFunc(pools, func(id spec.ID) bool { return states[id.Pool].Pods == 0 })
}
