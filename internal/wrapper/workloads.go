package wrapper

import (
	"context"
	"slices"
	"sync"

	"slipway/internal/drain"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
	"slipway/internal/wrapper/cmdline"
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
	track.Close(ctx, b.watcher.Emit, id, context.Cause(ctx))
	return down
}

// suggestRoll warns of the pools that Terraform would delete with their pods
// still on them, and names the flag that moves these first. steps may be nil.
func (j *job) suggestRoll(ctx context.Context, line *cmdline.Line, steps *plan.Plan) []console.Problem {
	if steps == nil || j.options.Roll {
		return nil
	}
	var occupied []string
	for _, c := range steps.Clusters {
		occupied = append(occupied, j.occupiedPools(ctx, steps.World, c)...)
	}
	if len(occupied) == 0 {
		return nil
	}
	commands := j.commands
	commands.Own = append(slices.Clip(commands.Own), "--roll")
	flags := line.Flags("replace", "destroy")
	command := commands.Again(line.Subcommand == cmdline.Destroy)
	if line.SavedPlan() != "" {
		command = commands.Plain(cmdline.Apply, line.SavedPlan())
	} else if len(flags) > 0 {
		command = commands.Run(cmdline.Apply, append(flags, line.TargetFlags()...)...)
	}
	return []console.Problem{{
		Reason:   "the pods on " + console.Few(occupied) + " will be stopped when the pool is deleted.",
		Remedies: []console.Remedy{{Sentence: "With --roll, slipway moves them first, within their disruption budgets:", Command: command}},
	}}
}

// occupiedPools names the pools that are deleted from a cluster that stays, and
// that run pods. If the Kubernetes API cannot tell, any pool with nodes may.
func (j *job) occupiedPools(ctx context.Context, world plan.World, c *plan.Cluster) (names []string) {
	var withNodes []spec.ID
	for _, step := range c.Steps {
		nodes, counted := world.Nodes(step.LivePool)
		isEmpty := counted && nodes == 0
		if step.Kind == plan.DeletePool && step.LivePool != nil && !isEmpty {
			withNodes = append(withNodes, step.ID)
		}
	}
	if len(withNodes) == 0 || c.Seen.Cluster == nil {
		return nil
	}
	var states map[string]drain.State
	watcher, err := j.cloud.WatcherFor(ctx, c.Seen.Access)
	if err == nil {
		states, err = drain.Look(ctx, watcher.Client, c.Seen.Cluster)
	}
	for _, id := range withNodes {
		if err != nil || states[id.Pool].Pods > 0 {
			names = append(names, id.Name())
		}
	}
	return names
}
