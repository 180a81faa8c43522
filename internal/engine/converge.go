package engine

import (
	"context"
	"slices"
	"sync"

	"slipway/internal/plan"
	"slipway/internal/track"
)

// converge takes a cluster and its pools to what is declared. What is deleted
// for good goes last, once all that takes its place is ready.
func (j *job) converge(ctx context.Context) {
	if !j.Want.External && (j.bringUp(ctx) != nil || j.updateCluster(ctx) != nil) {
		return
	}
	j.order.done(j.Address, true)

	if i := slices.IndexFunc(j.Pools, func(pool *plan.Pool) bool { return j.GoesFirst(pool) }); i >= 0 {
		if j.retire(ctx, j.Pools[i].ID, j.Pools[i]); j.troubled() {
			return
		}
	}
	j.eachPool(func(pool *plan.Pool) {
		if pool.Want != nil && pool.Action != plan.Delete && !pool.Temporary {
			j.order.done(pool.Address, j.convergePool(ctx, pool) == nil)
		}
	})
	j.retirePools(ctx)
	if ctx.Err() != nil || j.relabel(ctx) != nil || j.outcomes[0].State != "" {
		return
	}
	_ = j.step(ctx, j.ID, verifying, func() error { return j.verify(ctx, j.wait) }) // The step accounts for its error.
	if j.outcomes[0].State == "" {
		for _, o := range j.outcomes {
			if o.State == "" && o.Action != plan.Delete {
				o.State = Ready
			}
		}
	}
}

func (j *job) eachPool(work func(*plan.Pool)) {
	var pools sync.WaitGroup
	for _, pool := range j.Pools {
		pools.Go(func() { work(pool) })
	}
	pools.Wait()
}

// retirePools deletes the pools that were named for it, and the temporary one.
func (j *job) retirePools(ctx context.Context) {
	retiring := func(pool *plan.Pool) bool {
		return pool.Action == plan.Delete && !pool.GoesWithCluster && !j.GoesFirst(pool) || len(pool.Supersedes) > 0
	}
	safe := !j.troubled()
	if safe && slices.ContainsFunc(j.Pools, retiring) {
		wait := j.wait
		if wait == track.WaitWorkloads {
			wait = track.WaitNodes
		}
		safe = j.step(ctx, j.ID, verifying, func() error { return j.verify(ctx, wait) }) == nil
	}
	j.eachPool(func(pool *plan.Pool) {
		names := pool.Supersedes
		if pool.Temporary && !j.GoesFirst(pool) || retiring(pool) && len(names) == 0 {
			names = []string{pool.ID.Pool}
		}
		for _, name := range names {
			// A temporary pool has run nothing, so nothing need be ready before it goes.
			if id := j.ID.WithPool(name); (safe || pool.Temporary) && ctx.Err() == nil {
				j.retire(ctx, id, pool)
			} else {
				j.outcome(id).Message = "it is kept until the declared pools are ready"
			}
		}
	})
}

// tearDown deletes a cluster, or the pools of one that is declared elsewhere.
func (j *job) tearDown(ctx context.Context) {
	if j.Action != plan.Delete {
		j.eachPool(func(pool *plan.Pool) { j.retire(ctx, pool.ID, pool) })
		j.outcomes[0].State = Untouched
		j.order.done(j.Address, true)
		return
	}
	if err := j.order.await(ctx, j.order.dependents[j.Cluster]); err != nil {
		j.conclude(ctx, j.ID, err)
		return
	}
	if j.step(ctx, j.ID, deleting, func() error { return j.remove(ctx, j.ID, j.timeouts().Delete, always) }) == nil {
		for _, o := range j.outcomes {
			o.State = Deleted
		}
		j.order.done(j.Address, true)
	}
}
