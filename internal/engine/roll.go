package engine

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/drain"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/kube"
	"slipway/internal/plan"
	"slipway/internal/track/event"
)

// standingForDrain is standingOf for the step that comes before a delete. A pool
// that Terraform will delete is not the gate's to decide on: the user has approved that plan.
func (j *job) standingForDrain(ctx context.Context, step *plan.Step) (standing, error) {
	if j.plan.Terraform && step.Purpose != plan.Bridging {
		return deletable, nil
	}
	found, err := j.standingOf(ctx, step)
	if found == needless {
		// Its pods are not moved, so it must stay even if a later read would let it go.
		j.spare(step.ID)
	}
	return found, err
}

// drain moves the pods off a pool, if the gate would let the pool be deleted.
func (j *job) drain(ctx context.Context, step *plan.Step) error {
	if found, err := j.standingForDrain(ctx, step); found != deletable {
		return err
	}
	j.start(event.Event{Subject: step.ID, Action: event.Draining})
	stillGoes := func(ctx context.Context) (bool, error) {
		found, err := j.standingForDrain(ctx, step)
		return found == deletable, err
	}
	result, err := drain.Pool(ctx, j.watcher, step.ID, drain.Options{UntilDone: j.options.Patient, Ledger: &j.evictions, StillGoes: stillGoes})
	if unreachable, cannotBegin := errors.AsType[*kube.NotVerifiedError](err); cannotBegin && ctx.Err() == nil {
		err = &drain.Unfinished{Pool: step.ID, Cause: unreachable}
	}
	if unfinished, stopped := errors.AsType[*drain.Unfinished](err); stopped {
		return &advisedError{error: unfinished, advice: j.waysOutOfRoll(step)}
	}
	if err != nil {
		return err
	}
	j.end(event.Event{Subject: step.ID, Message: "drained, " + text.Count(result.Moved, "pod") + " moved"})
	return nil
}

// buildsStandIn reports whether step brings up the bridge or the successor that takes a pool's pods.
func buildsStandIn(step *plan.Step) bool {
	bringsUp := step.Kind == plan.CreatePool || step.Kind == plan.Verify
	return bringsUp && (step.Purpose == plan.Bridging || step.Purpose == plan.ReplacingCreateFirst)
}

// waysOutOfRoll returns the ways out of a roll that is stuck at step, other than repeating it.
func (j *job) waysOutOfRoll(step *plan.Step) string {
	outage := "To go on at the cost of an outage:\n  " + j.plan.WithoutRoll()
	oldPoolExists := step.Purpose == plan.Replacing || buildsStandIn(step)
	switch {
	case j.plan.Terraform:
	case step.Purpose == plan.ReplacingCreateFirst:
		return "To go back and be rid of the successor, undo the edit and apply with the same --replace.\n" + outage
	case oldPoolExists && step.Pool.Bridge != "":
		return "To go back and be rid of the bridge, undo the edit and apply without --replace.\n" + outage
	}
	return outage
}

// uncordon takes back an earlier run's drain of a pool that stays.
func (j *job) uncordon(ctx context.Context, step *plan.Step) error {
	if _, err := j.readOwn(ctx); err != nil {
		return err
	}
	return j.withProgress(step.ID, event.Updating, func() error {
		j.emit.Stage(step.ID, "lifting cordons")
		_, err := drain.Undo(ctx, j.watcher, step.ID)
		return err
	})
}

// respectBudgets has GKE evict a pool's pods within their disruption budgets when it deletes the pool.
func (j *job) respectBudgets(ctx context.Context, step *plan.Step) error {
	w := write{id: step.ID, limit: timeoutsOf(step).Update, prepare: func(ctx context.Context) (send, error) {
		if found, err := j.standingForDrain(ctx, step); found != deletable {
			return nil, err
		}
		live, err := j.client.Pool(ctx, step.ID)
		if live == nil {
			return nil, err
		}
		var config container.NodeDrainConfig
		if live.NodeDrainConfig != nil {
			config = *live.NodeDrainConfig
		}
		if config.RespectPdbDuringNodePoolDeletion {
			return nil, nil
		}
		config.RespectPdbDuringNodePoolDeletion = true
		return func(ctx context.Context) (*container.Operation, error) {
			request := &container.UpdateNodePoolRequest{NodeDrainConfig: &config}
			return j.client.GKE.Projects.Locations.Clusters.NodePools.Update(step.ID.Path(), request).Context(ctx).Do()
		}, nil
	}}
	return j.withProgress(step.ID, event.Updating, func() error {
		j.emit.Stage(step.ID, "having GKE respect disruption budgets")
		_, _, err := w.do(ctx, j.watcher)
		if err == nil || stateAfter(ctx, err) == Running {
			return err
		}
		if live, _ := j.client.Pool(ctx, step.ID); health.OfPool(live).Status == health.Error {
			j.noteUnrespectedBudgets(step, live)
			return nil
		}
		if gcp.Code(err) == 0 {
			return err
		}
		return &advisedError{
			error:  fmt.Errorf("GKE would not respect disruption budgets for its delete: %s", probe.Brief(gcp.Message(err))),
			advice: "It is kept. To delete it at the cost of an outage:\n  " + j.plan.WithoutRoll(),
		}
	})
}

// noteUnrespectedBudgets says so if a pool in ERROR did not take the setting. Such a
// pool may accept no update at all, and must still be replaceable.
func (j *job) noteUnrespectedBudgets(step *plan.Step, live *container.NodePool) {
	if live.NodeDrainConfig == nil || !live.NodeDrainConfig.RespectPdbDuringNodePoolDeletion {
		j.emit.Note(step.ID, "it is broken and accepts no update, so GKE will delete it without regard to disruption budgets")
	}
}
