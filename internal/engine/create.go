package engine

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/health"
	"slipway/internal/plan"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// createCluster sends the one call that builds the cluster with its inline
// pools. If a cluster of ours has the name by now, it waits for that instead.
func (j *job) createCluster(ctx context.Context) error {
	id, want := j.cluster.ID, j.cluster.Want
	request := *want.API
	request.Name, request.NodePools = id.Cluster, nil
	const hasUnfinishedRemovals = false
	labels, err := plan.Labels(j.plan.Owner, want, nil, hasUnfinishedRemovals)
	if err != nil {
		return err
	}
	request.ResourceLabels = labels

	// A name can be taken only once, so the first attempt needs no fresh read, unless a cluster was seen.
	mayExist := j.live.cluster() != nil
	acknowledged := false
	w := write{id: id, limit: want.Timeouts.Create, alwaysFollow: true, prepare: func(ctx context.Context) (send, error) {
		if mayExist {
			if live, err := j.readOwn(ctx); err != nil || live != nil {
				return nil, err
			}
		}
		mayExist = true
		return func(ctx context.Context) (*container.Operation, error) {
			body := &container.CreateClusterRequest{Cluster: &request}
			op, err := j.client.GKE.Projects.Locations.Clusters.Create(id.Parent(), body).Context(ctx).Do()
			acknowledged = err == nil
			return op, err
		}, nil
	}}
	return j.withProgress(id, event.Creating, func() error {
		for _, step := range j.cluster.Steps {
			if step.Inline {
				request.NodePools, w.with = append(request.NodePools, step.Request), append(w.with, step.ID.Pool)
				j.start(event.Event{Subject: step.ID, Action: event.Creating, Stage: track.WithCluster})
			}
		}
		result, _, err := w.do(ctx, j.watcher)
		if err != nil {
			return err
		}
		j.live.setCluster(result.Cluster)
		j.live.setCreate(result, acknowledged)
		j.markCreated(id)
		j.noteComplaint(id, result.Complaint)
		return nil
	})
}

// createPool creates a pool, unless it is there.
func (j *job) createPool(ctx context.Context, step *plan.Step) error {
	err := j.withProgress(step.ID, event.Creating, func() error {
		if step.Inline {
			return j.awaitInlinePool(ctx, step)
		}
		return j.sendPool(ctx, step)
	})
	if err == nil {
		j.markCreated(step.ID)
	}
	return err
}

// awaitInlinePool judges a pool that was part of its cluster's create by that operation.
func (j *job) awaitInlinePool(ctx context.Context, step *plan.Step) error {
	live := j.live.pool(step.ID.Pool)
	switch {
	case step.Purpose == plan.TemporaryDefault || health.OfPool(live).Status == health.Running:
		return nil
	case live == nil:
		// The cluster is another run's, or the reply left its pools out.
		return j.sendPool(ctx, step)
	}
	result, err := write{id: step.ID, limit: timeoutsOf(step).Create}.follow(ctx, j.watcher, j.live.createOperation())
	if err == nil {
		j.live.set(step.ID, result)
	}
	return err
}

func (j *job) sendPool(ctx context.Context, step *plan.Step) error {
	w := write{id: step.ID, limit: timeoutsOf(step).Create, alwaysFollow: true, prepare: func(ctx context.Context) (send, error) {
		cluster, live, err := j.readOwnPool(ctx, step.ID)
		switch {
		case err != nil || live != nil:
			return nil, err
		case cluster == nil:
			return nil, errClusterGone
		case j.wouldDuplicate(ctx, step, cluster):
			return nil, errExistsUnderAnotherName
		}
		if err := j.checkSuccessorIsNeeded(ctx, step); err != nil {
			return nil, err
		}
		return func(ctx context.Context) (*container.Operation, error) {
			request := &container.CreateNodePoolRequest{NodePool: step.Request}
			return j.client.GKE.Projects.Locations.Clusters.NodePools.Create(j.cluster.ID.Path(), request).Context(ctx).Do()
		}, nil
	}}
	result, _, err := w.do(ctx, j.watcher)
	if err != nil {
		return err
	}
	j.live.set(step.ID, result)
	j.noteComplaint(step.ID, result.Complaint)
	return nil
}

// planAgain is the advice for a create that a fresh read has ruled out.
const planAgain = "The plan did not see that. A new plan says how to go on."

var errNothingToSucceed = &advisedError{
	error:  errors.New("it was not created: the pool that it was to take over from needs no replacing"),
	advice: planAgain,
}

// checkSuccessorIsNeeded fails if step creates a successor to a pool that, on a fresh
// read, is not to be replaced. Once a successor is ready, the older pool goes whatever it is like.
func (j *job) checkSuccessorIsNeeded(ctx context.Context, step *plan.Step) error {
	if step.InPlaceOf == nil {
		return nil
	}
	found, err := j.standingOf(ctx, step.InPlaceOf)
	if found == needless {
		return errNothingToSucceed
	}
	return err
}

var errExistsUnderAnotherName = &advisedError{
	error:  errors.New("it was not created: the cluster has this pool already, under a later name"),
	advice: planAgain,
}

// wouldDuplicate reports whether step creates the first generation of a pool
// with a generated name, although the cluster as read has another.
func (j *job) wouldDuplicate(ctx context.Context, step *plan.Step, cluster *container.Cluster) bool {
	pool := step.Pool
	plannedAsFirst := pool.Action == plan.Create && pool.Have == nil
	if !plannedAsFirst || pool.Want == nil || !pool.Want.Generated {
		return false
	}
	generations := plan.Match(j.cluster.Want, j.client.WithPools(ctx, step.ID, cluster))[pool.Want]
	return slices.ContainsFunc(generations, func(live *container.NodePool) bool { return live.Name != step.ID.Pool })
}
