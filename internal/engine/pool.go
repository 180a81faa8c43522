package engine

import (
	"cmp"
	"context"

	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/plan"
)

// convergePool takes one declared pool of a running cluster to what is declared.
func (j *job) convergePool(ctx context.Context, pool *plan.Pool) error {
	if pool.Action != plan.Keep && !pool.Inline && pool.Address == pool.Want.Address {
		if err := j.order.await(ctx, pool.Want.DependsOn); err != nil {
			j.conclude(ctx, pool.ID, err)
			return err
		}
	}
	have, err := j.bringUpPool(ctx, pool)
	if err != nil || pool.Action == plan.Keep && !j.changed {
		return err
	}
	pending := func(ctx context.Context, cluster *container.Cluster, have *container.NodePool) remainder {
		was, size := owner.Read(cluster.ResourceLabels).Was(plan.PoolKey(pool.Want)), j.size(ctx, pool.Want, have)
		return remainder{fields.PoolCalls(pool.Want, have, size, was), fields.DiffPool(pool.Want, have, size, was)}
	}
	u := update{
		// A change to the cluster, such as of its zones, can move its pools too.
		step: pool.Decision, all: pool.Action.Builds() || pool.Unsettled || j.changed, limit: pool.Want.Timeouts.Update,
		pending: func(ctx context.Context) (remainder, error) {
			cluster, have, err := j.ownPool(ctx, pool.ID)
			if err != nil || have == nil {
				return remainder{}, cmp.Or(err, errGone)
			}
			return pending(ctx, cluster, have), nil
		},
	}
	if pool.Action != plan.Update && have != nil && u.next(pending(ctx, j.have, have)) == nil {
		return nil
	}
	return j.step(ctx, pool.ID, updating, func() error { return j.update(ctx, u) })
}

// bringUpPool ends with the pool existing and at rest, and returns it if it was seen so.
func (j *job) bringUpPool(ctx context.Context, pool *plan.Pool) (have *container.NodePool, err error) {
	have, condition := gcp.PoolOf(j.have, pool.ID.Pool), health.OfPool(pool.Have)
	switch {
	case pool.Action == plan.Broken:
		return nil, j.broken(ctx, pool.Decision, condition)
	case pool.Action.Builds():
		if err := j.clearWay(ctx, pool.Decision, condition, pool.Want.Timeouts); err != nil {
			return nil, err
		}
		err = j.step(ctx, pool.ID, creating, func() (err error) {
			if !pool.Inline || health.OfPool(have).Status != health.Running {
				have, err = j.createPool(ctx, pool, have)
			}
			return err
		})
		return have, err
	case pool.Unsettled && j.Unsettled && health.OfPool(have).Status == health.Running:
		// It came up with the cluster that we have just waited for.
	case pool.Action == plan.Attach || pool.Unsettled || condition.InFlux() || health.Unfinished(j.Seen.Operations, pool.ID.Pool) != nil:
		return nil, j.attach(ctx, pool.Decision, pool.Want.Timeouts)
	}
	return have, nil
}

// createPool creates the pool unless it is there. One that came with the
// cluster is judged by the cluster's operation.
func (j *job) createPool(ctx context.Context, pool *plan.Pool, seen *container.NodePool) (*container.NodePool, error) {
	w := write{id: pool.ID, limit: pool.Want.Timeouts.Create, attach: true, look: func(ctx context.Context) (send, error) {
		cluster, have, err := j.ownPool(ctx, pool.ID)
		switch {
		case err != nil || have != nil:
			return nil, err
		case cluster == nil:
			return nil, errClusterGone
		}
		return func(ctx context.Context) (*container.Operation, error) {
			request := &container.CreateNodePoolRequest{NodePool: poolToCreate(pool)}
			return j.Client.GKE.Projects.Locations.Clusters.NodePools.Create(j.ID.Path(), request).Context(ctx).Do()
		}, nil
	}}
	if pool.Inline && seen != nil {
		result, err := follow(ctx, j.Watcher, w, j.birth)
		return result.Pool, err
	}
	result, _, err := w.do(ctx, j.Watcher)
	if err == nil {
		j.noteComplaint(pool.ID, result.Complaint)
	}
	return result.Pool, err
}

func poolToCreate(pool *plan.Pool) *container.NodePool {
	request := *pool.Want.API
	request.Name = pool.ID.Pool
	if pool.AutoscaleLater {
		request.Autoscaling = nil
	}
	return &request
}
