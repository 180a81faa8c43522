package engine

import (
	"context"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
)

// attach waits for the work that was under way when the plan was made.
func (j *job) attach(ctx context.Context, step plan.Decision, timeouts spec.Timeouts) error {
	w := write{id: step.ID, limit: timeouts.Update}
	if step.Unsettled {
		w.limit = timeouts.Create
	}
	return j.step(ctx, step.ID, waiting, func() error {
		result, err := follow(ctx, j.Watcher, w, health.Unfinished(j.Seen.Operations, step.ID.Pool))
		if err != nil {
			return err
		}
		if step.ID.Pool == "" {
			j.have = result.Cluster
		}
		j.noteComplaint(step.ID, result.Complaint)
		return nil
	})
}

// broken reports a resource that is in trouble and may not be deleted.
func (j *job) broken(ctx context.Context, step plan.Decision, condition health.Health) error {
	gatherer := probe.NewGatherer(j.Client, step.ID, time.Time{})
	gatherer.Gather(ctx, j.have)
	complaint := condition.Message
	if complaint == "" {
		complaint = gcp.Complaint(health.Latest(j.Seen.Operations, step.ID.Pool))
	}
	err := &track.Failure{Complaint: text.Join(": ", "its status is "+condition.Status, complaint), Evidence: gatherer.Items()}
	j.conclude(ctx, step.ID, err)
	return err
}
