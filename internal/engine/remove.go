package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// consent says, of a fresh read of the cluster, whether the deletion is still
// the one that was approved.
type consent func(context.Context, *container.Cluster) bool

func always(context.Context, *container.Cluster) bool { return true }
func never(context.Context, *container.Cluster) bool  { return false }

// remove is the only function that deletes. Before each attempt it reads the
// cluster afresh and checks its labels. It returns nil when the resource is
// gone, or when consent is no longer given.
func (j *job) remove(ctx context.Context, id spec.ID, limit time.Duration, may consent) error {
	for round := 1; ; round++ {
		going := false
		w := write{id: id, goal: health.Absent, limit: limit, look: func(ctx context.Context) (send, error) {
			cluster, condition, err := j.target(ctx, id)
			if going = condition.Status == health.Stopping || id.Pool != "" && health.OfCluster(cluster).Status == health.Stopping; err != nil || going || !condition.Exists || !may(ctx, cluster) {
				return nil, err
			}
			return func(ctx context.Context) (*container.Operation, error) {
				if id.Pool != "" {
					return j.Client.GKE.Projects.Locations.Clusters.NodePools.Delete(id.Path()).Context(ctx).Do()
				}
				return j.Client.GKE.Projects.Locations.Clusters.Delete(id.Path()).Context(ctx).Do()
			}, nil
		}}
		result, sent, err := w.do(ctx, j.Watcher)
		if err == nil && !sent && going {
			result, err = follow(ctx, j.Watcher, w, nil)
		}
		// If it is there and no operation says why, the request may have been
		// lost, or another run has built it anew: look again.
		if _, remains := errors.AsType[*track.Failure](err); !remains || gcp.Complaint(result.Op) != "" || round == rereads {
			return err
		}
	}
}

func (j *job) target(ctx context.Context, id spec.ID) (*container.Cluster, health.Health, error) {
	if id.Pool != "" {
		cluster, pool, err := j.ownPool(ctx, id)
		return cluster, health.OfPool(pool), err
	}
	cluster, err := j.own(ctx)
	return cluster, health.OfCluster(cluster), err
}

// clearWay frees the name of a cluster or pool that is to be built. If what
// holds the name has recovered or been rebuilt meanwhile, it stays, and the
// create attaches to it.
func (j *job) clearWay(ctx context.Context, step plan.Decision, condition health.Health, timeouts spec.Timeouts) error {
	id, may := step.ID, consent(never)
	switch {
	case !condition.Exists:
		return nil
	case step.Action == plan.Replace:
		may = func(_ context.Context, fresh *container.Cluster) bool { return same(j.Seen.Cluster, fresh, id.Pool) }
	case step.Action == plan.Rebuild:
		may = func(ctx context.Context, fresh *container.Cluster) bool {
			return same(j.Seen.Cluster, fresh, id.Pool) && j.neverCameUp(ctx, id, fresh)
		}
		if recovered, err := j.settle(ctx, id, condition); recovered || err != nil {
			return err
		}
	}
	err := j.step(ctx, id, deleting, func() error { return j.remove(ctx, id, timeouts.Delete, may) })
	if err == nil && id.Pool == "" {
		j.have = nil
		for _, pool := range j.Pools {
			if pool.GoesWithCluster {
				j.outcome(pool.ID).State = Deleted
			}
		}
	}
	return err
}

// settle gives a resource that is due for rebuilding the rest of its time to recover.
func (j *job) settle(ctx context.Context, id spec.ID, condition health.Health) (recovered bool, err error) {
	if !health.MaySettle(health.FailedCreate(j.Seen.Operations, id.Pool, condition)) {
		return false, nil
	}
	err = j.step(ctx, id, waiting, func() error {
		result, err := j.Follow(ctx, id, health.Present, nil)
		if recovered = err == nil && result.State == health.Succeeded; recovered {
			j.noteComplaint(id, result.Complaint)
		}
		return err
	})
	return recovered, err
}

// same reports whether two reads show one cluster, or one pool, and not an old
// and a new one of the same name. What either read leaves out does not count.
func same(planned, fresh *container.Cluster, pool string) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	if differ(planned.Id, fresh.Id) || differ(planned.CreateTime, fresh.CreateTime) {
		return false
	}
	before, now := gcp.PoolOf(planned, pool), gcp.PoolOf(fresh, pool)
	if pool == "" || before == nil || now == nil || len(before.InstanceGroupUrls) == 0 || len(now.InstanceGroupUrls) == 0 {
		return true
	}
	return slices.ContainsFunc(before.InstanceGroupUrls, func(link string) bool { return slices.Contains(now.InstanceGroupUrls, link) })
}

// retire deletes a pool for good, on behalf of the step by.
func (j *job) retire(ctx context.Context, id spec.ID, by *plan.Pool) {
	var limit time.Duration
	if by.Want != nil {
		limit = by.Want.Timeouts.Delete
	}
	if j.show(id, false) {
		j.emit(event.Event{Kind: event.Finished, Subject: id})
	}
	if j.step(ctx, id, deleting, func() error { return j.remove(ctx, id, limit, always) }) == nil {
		j.outcome(id).State = Deleted
	}
}
