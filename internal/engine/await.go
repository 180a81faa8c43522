package engine

import (
	"cmp"
	"context"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/plan"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// await waits for the work that was under way when the plan was made.
func (j *job) await(ctx context.Context, step *plan.Step) error {
	unsettled := step.Decision().Unsettled
	// A pool that came up with its cluster was awaited with it, and j.live has it as it is now.
	cameWithCluster := step.Pool != nil && unsettled && j.cluster.Unsettled
	if cameWithCluster && health.OfPool(j.live.pool(step.ID.Pool)).Status == health.Running {
		return nil
	}
	w := write{id: step.ID, limit: timeoutsOf(step).Update}
	if unsettled {
		w.limit = timeoutsOf(step).Create
	}
	started := event.Event{Subject: step.ID, Action: event.Waiting}
	if step.Operation != nil {
		started.Since = gcp.Time(step.Operation.StartTime)
	}
	j.start(started)
	result, err := w.follow(ctx, j.watcher, step.Operation)
	switch {
	case err == nil:
		j.live.set(step.ID, result)
		j.noteComplaint(step.ID, result.Complaint)
	case step.Purpose == plan.Rebuilding && track.IsFailure(err):
		// It has had its time and has not recovered, so the rebuild goes ahead.
		j.live.setSettled(step.ID)
	default:
		return err
	}
	j.end(event.Event{Subject: step.ID})
	return nil
}

// reportBroken returns the failure of a resource that is in trouble and may not be deleted.
func (j *job) reportBroken(ctx context.Context, step *plan.Step) error {
	seen := j.cluster.Seen
	gatherer := probe.NewGatherer(j.client, step.ID, time.Time{})
	gatherer.Gather(ctx, seen.Cluster)
	condition := healthOf(seen.Cluster, step.ID)
	complaint := cmp.Or(condition.Message, gcp.Complaint(health.Latest(seen.Operations, step.ID.Pool)))
	return &track.Failure{Complaint: text.Join(": ", "its status is "+condition.Status, complaint), Evidence: gatherer.Items()}
}
