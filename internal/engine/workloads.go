package engine

import (
	"context"

	"slipway/internal/plan"
	"slipway/internal/track"
)

// GKE reports an upgrade as done whether or not the workloads came back. So those
// that are ready are noted before the first such change, and looked at again in the end.

// noteWorkloads reads which workloads are ready, if step is the cluster's first that may upset them.
func (j *job) noteWorkloads(step *plan.Step) {
	if j.options.Wait == track.WaitVMs || !step.MayUpsetWorkloads() {
		return
	}
	j.baseline.Store(j.takeBaseline())
}

// checkWorkloads names the workloads that were ready before the run and are not
// now. That fails the run only under --wait workloads.
func (j *job) checkWorkloads(ctx context.Context) error {
	down := j.watcher.AwaitBaseline(ctx, j.baseline.Load())
	if len(down) == 0 {
		return nil
	}
	j.change(j.cluster.ID, func(outcome *Outcome) { outcome.NotReady = down })
	if j.options.Wait == track.WaitWorkloads {
		return &track.Failure{Complaint: track.NoLongerReady(down)}
	}
	return nil
}
