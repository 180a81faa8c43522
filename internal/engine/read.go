package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

var (
	errGone        = errors.New("it no longer exists")
	errClusterGone = errors.New("its cluster no longer exists")
)

// notOurs is the finding that a cluster has become someone else's since the plan.
type notOurs struct{ error }

// rereads is how often a reply that makes no sense is asked for again before it
// is believed. Any field of a reply may be missing, and a read may trail a write.
const rereads = 3

// reread calls read until it is satisfied, at most rereads times.
func reread(ctx context.Context, client *gcp.Client, read func() (satisfied bool, err error)) error {
	left := rereads
	return client.Poll(ctx, func() (bool, error) {
		satisfied, err := read()
		if err == nil {
			left--
		}
		return satisfied || left == 0, err
	})
}

// readOwn reads the cluster afresh, and fails unless it is ours, absent or being deleted.
func (j *job) readOwn(ctx context.Context) (cluster *container.Cluster, err error) {
	err = reread(ctx, j.client, func() (satisfied bool, err error) {
		cluster, err = j.client.Cluster(ctx, j.cluster.ID)
		// A cluster that slipway built has labels, so a reply without any may have left them out.
		return cluster == nil || len(cluster.ResourceLabels) > 0 || j.plan.Terraform, err
	})
	if err != nil || cluster == nil || cluster.Status == health.Stopping {
		return cluster, err
	}
	if err := j.checkOwner(cluster); err != nil {
		return nil, err
	}
	return cluster, nil
}

// checkOwner fails unless the cluster, as read, is ours. In a roll around Terraform's apply, its state vouches for that.
func (j *job) checkOwner(cluster *container.Cluster) error {
	if err := j.cluster.Owned(j.plan.Owner, cluster); err != nil && !j.plan.Terraform {
		return notOurs{fmt.Errorf("cluster %s is left alone: %w", j.cluster.ID.Cluster, err)}
	}
	return nil
}

// readOwnPool reads a pool afresh, with its cluster, which must be ours. Either is
// nil if it does not exist.
func (j *job) readOwnPool(ctx context.Context, id spec.ID) (*container.Cluster, *container.NodePool, error) {
	cluster, err := j.readOwn(ctx)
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
	return j.client.Pool(ctx, id)
}

// size returns a pool's nodes per zone, if that is ours to keep and can be read.
func (j *job) size(ctx context.Context, want *spec.Pool, live *container.NodePool) *int64 {
	if !plan.Sized(want) {
		return nil
	}
	return j.client.Managers(ctx, gcp.GroupsOf(live)).NodesPerZone(live)
}

// needsMoreFacts reports whether a read of the cluster is too little to decide on id.
// The operations tell pools apart and explain trouble. A healthy cluster needs neither.
func needsMoreFacts(id spec.ID, cluster *container.Cluster) bool {
	return id.Pool != "" || health.OfCluster(cluster).Troubled()
}

// reading completes a fresh read of the cluster with what else is needed to decide
// whether id may be deleted. What cannot be read is left out, and then counts against deleting.
func (j *job) reading(ctx context.Context, id spec.ID, cluster *container.Cluster) health.Reading {
	reading := health.Reading{Cluster: cluster, Clock: j.client.Clock, Waited: j.live.hasSettled(id)}
	if needsMoreFacts(id, cluster) {
		history, err := j.client.Operations(ctx, id.Project, 0)
		reading.Operations, reading.HistoryComplete = history.Of(id), err == nil && history.Complete
	}
	if id.Pool != "" {
		reading.VMs = failedPoolVMs(ctx, j.client, id, cluster)
	} else {
		reading.HasWorkloads = failedWithWorkloads(ctx, j.client, cluster)
	}
	reading.At = time.Now()
	return reading
}
