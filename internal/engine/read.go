package engine

import (
	"context"
	"fmt"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// own reads the cluster afresh, and fails unless it is ours, absent or going.
func (j *job) own(ctx context.Context) (cluster *container.Cluster, err error) {
	err = reread(ctx, j.Client, func() (content bool, err error) {
		cluster, err = j.Client.Cluster(ctx, j.ID)
		return cluster == nil || len(cluster.ResourceLabels) > 0, err
	})
	if err != nil || cluster == nil || cluster.Status == health.Stopping {
		return cluster, err
	}
	if err := j.Owned(j.stack, cluster); err != nil {
		return nil, notOurs{fmt.Errorf("cluster %s is left alone: %w", j.ID.Cluster, err)}
	}
	return cluster, nil
}

// notOurs is the finding that a cluster has become someone else's since the plan.
type notOurs struct{ error }

// ownPool reads a pool afresh, with its cluster, which must be ours. Either is
// nil if it does not exist.
func (j *job) ownPool(ctx context.Context, id spec.ID) (*container.Cluster, *container.NodePool, error) {
	cluster, err := j.own(ctx)
	if err != nil || cluster == nil {
		return nil, nil, err
	}
	pool, err := j.poolIn(ctx, cluster, id)
	return cluster, pool, err
}

// poolIn finds a pool in its cluster, and asks by name before calling it absent.
func (j *job) poolIn(ctx context.Context, cluster *container.Cluster, id spec.ID) (*container.NodePool, error) {
	if pool := gcp.PoolOf(cluster, id.Pool); pool != nil {
		return pool, nil
	}
	return j.Client.Pool(ctx, id)
}

// size returns a pool's nodes per zone, if that is ours to keep and can be read.
func (j *job) size(ctx context.Context, want *spec.Pool, have *container.NodePool) *int64 {
	if !plan.Sized(want) {
		return nil
	}
	return j.Client.Managers(ctx, gcp.GroupsOf(have)).NodesPerZone(have)
}

// neverCameUp reports whether the cluster as read, or its pool, may be rebuilt unasked.
func (j *job) neverCameUp(ctx context.Context, id spec.ID, cluster *container.Cluster) bool {
	history, err := j.Client.Operations(ctx, id.Project, 0)
	cluster = j.Client.WithPools(ctx, id, cluster)
	seen := plan.Observed{Cluster: cluster, Operations: history.Of(id)}
	if err != nil {
		seen.Operations = j.Seen.Operations
	}
	if id.Pool == "" {
		return health.FailedCreate(seen.Operations, "", health.OfCluster(cluster)) != ""
	}
	pool := gcp.PoolOf(cluster, id.Pool)
	seen.VMs = failedPoolVMs(ctx, j.Client, id, cluster)
	return pool != nil && plan.Rebuildable(seen, pool) != ""
}
