package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

func (j *job) timeouts() spec.Timeouts {
	if j.Want == nil {
		return spec.Timeouts{}
	}
	return j.Want.Timeouts
}

// bringUp ends with the cluster existing and at rest.
func (j *job) bringUp(ctx context.Context) error {
	if j.Action != plan.Keep {
		if err := j.order.await(ctx, j.Want.DependsOn); err != nil {
			j.conclude(ctx, j.ID, err)
			return err
		}
	}
	condition := health.OfCluster(j.have)
	switch {
	case j.Action == plan.Broken:
		return j.broken(ctx, j.Decision, condition)
	case j.Action.Builds():
		if err := j.clearWay(ctx, j.Decision, condition, j.timeouts()); err != nil {
			return err
		}
		return j.step(ctx, j.ID, creating, func() error { return j.create(ctx) })
	case j.Action == plan.Attach || condition.InFlux() || health.Unfinished(j.Seen.Operations, "") != nil:
		return j.attach(ctx, j.Decision, j.timeouts())
	}
	return nil
}

// create sends the one call that builds the cluster with its ordinary pools.
func (j *job) create(ctx context.Context) error {
	cluster := *j.Want.API
	cluster.Name, cluster.NodePools = j.ID.Cluster, nil
	cluster.ResourceLabels = plan.Labels(j.stack, j.Want, nil, false)
	var with []string
	for _, pool := range j.Pools {
		if pool.Inline {
			cluster.NodePools, with = append(cluster.NodePools, poolToCreate(pool)), append(with, pool.ID.Pool)
			j.show(pool.ID, true)
			j.emit(event.Event{Kind: event.Started, Subject: pool.ID, Action: creating, Stage: track.WithCluster})
		}
	}
	// A name can be taken only once, so the first attempt needs no look.
	unseen := j.have == nil
	look := func(ctx context.Context) (send, error) {
		if !unseen {
			if have, err := j.own(ctx); err != nil || have != nil {
				return nil, err
			}
		}
		unseen = false
		return func(ctx context.Context) (*container.Operation, error) {
			return j.Client.GKE.Projects.Locations.Clusters.Create(j.ID.Parent(), &container.CreateClusterRequest{Cluster: &cluster}).Context(ctx).Do()
		}, nil
	}
	result, sent, err := write{id: j.ID, limit: j.timeouts().Create, look: look, attach: true, with: with}.do(ctx, j.Watcher)
	if err != nil {
		return err
	}
	j.have, j.birth, j.created, j.changed = result.Cluster, result.Op, sent, true
	j.noteComplaint(j.ID, result.Complaint)
	return nil
}

// updateCluster makes the cluster's in-place changes, and after a create those
// that the create call cannot carry.
func (j *job) updateCluster(ctx context.Context) error {
	pending := func(have *container.Cluster) remainder {
		was := owner.Read(have.ResourceLabels).Was("")
		return remainder{fields.ClusterCalls(j.Want, have, was), fields.DiffCluster(j.Want, have, was)}
	}
	u := update{step: j.Decision, all: j.changed || j.Unsettled, limit: j.timeouts().Update, pending: func(ctx context.Context) (remainder, error) {
		have, err := j.own(ctx)
		if err != nil || have == nil {
			return remainder{}, cmp.Or(err, errGone)
		}
		j.have = have
		return pending(have), nil
	}}
	if j.Action == plan.Keep || u.next(pending(j.have)) == nil {
		return nil
	}
	j.changed = true
	u.before = func(ctx context.Context) error { return j.preparePools(ctx, u) }
	return j.step(ctx, j.ID, updating, func() error { return j.update(ctx, u) })
}

// preparePools makes the changes to pools that must precede the cluster's next
// call, such as keeping up with a control plane that crosses several minor versions.
func (j *job) preparePools(ctx context.Context, cluster update) error {
	if !slices.ContainsFunc(j.Pools, func(pool *plan.Pool) bool { return pool.Action == plan.Update }) {
		return nil
	}
	left, err := cluster.pending(ctx)
	next := cluster.next(left)
	if err != nil || next == nil {
		return err
	}
	j.eachPool(func(pool *plan.Pool) {
		have := gcp.PoolOf(j.have, pool.ID.Pool)
		if pool.Action != plan.Update || have == nil || len(fields.CatchUp(*next, j.have, pool.Want, have)) == 0 {
			return
		}
		u := update{step: pool.Decision, all: true, limit: pool.Want.Timeouts.Update, pending: func(ctx context.Context) (remainder, error) {
			cluster, have, err := j.ownPool(ctx, pool.ID)
			if err != nil || have == nil {
				return remainder{}, cmp.Or(err, errGone)
			}
			behind := spec.Change{Argument: "version", From: have.Version, To: cluster.CurrentMasterVersion}
			return remainder{fields.CatchUp(*next, cluster, pool.Want, have), []spec.Change{behind}}, nil
		}}
		_ = j.step(ctx, pool.ID, updating, func() error { return j.update(ctx, u) }) // The step accounts for its error.
	})
	if j.troubled() {
		return cmp.Or(context.Cause(ctx), error(blocked("its pools to be updated")))
	}
	return nil
}

// relabel writes the user's labels and our record, which comes last so that it
// forgets an argument only once that has been reverted.
func (j *job) relabel(ctx context.Context) error {
	recovered := j.Action.Builds() && !j.created
	if j.Want.External || !j.Relabel && (!recovered || maps.Equal(j.have.ResourceLabels, plan.Labels(j.stack, j.Want, j.have, false))) {
		return nil
	}
	unfinished := j.troubled()
	return j.step(ctx, j.ID, updating, func() error {
		j.emit(event.Event{Kind: event.Progress, Subject: j.ID, Stage: "labels"})
		ctx, cancel := within(ctx, j.Client, j.timeouts().Update)
		defer cancel()
		return Relabel(ctx, j.Watcher, j.ID, func(fresh *container.Cluster, again []*container.Cluster) (map[string]string, error) {
			unreverted := j.unreverted(fresh) || slices.ContainsFunc(again, j.unreverted)
			return plan.Labels(j.stack, j.Want, fresh, unfinished || unreverted), j.Owned(j.stack, fresh)
		})
	})
}

// unreverted reports whether the cluster as read still has a setting that was
// removed from the files.
func (j *job) unreverted(have *container.Cluster) bool {
	record := owner.Read(have.ResourceLabels)
	if len(fields.ClusterCalls(j.Want, have, record.Was(""))) > 0 {
		return true
	}
	return slices.ContainsFunc(j.Pools, func(pool *plan.Pool) bool {
		live := gcp.PoolOf(have, pool.ID.Pool)
		return pool.Want != nil && live != nil && len(fields.PoolCalls(pool.Want, live, nil, record.Was(plan.PoolKey(pool.Want)))) > 0
	})
}
