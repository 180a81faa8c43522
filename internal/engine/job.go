package engine

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/drain"
	"slipway/internal/explain"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
)

// A job takes the steps of one cluster and its pools, several at a time.
type job struct {
	plan    *plan.Plan
	cluster *plan.Cluster
	client  *gcp.Client
	watcher *track.Watcher
	// idleManagers returns the instance groups of all the clusters that are only verified.
	idleManagers func() gcp.Managers
	// noClient says why Google cannot be reached at all, or is nil.
	noClient error
	options  Options

	// baseline holds the workloads that were ready before the first change that may upset them, or is nil.
	baseline     atomic.Pointer[track.Baseline]
	takeBaseline func() *track.Baseline
	// evictions is shared by the drains of the cluster's pools.
	evictions drain.Ledger
	// labelling is held while labels are written.
	labelling turn
	live      *liveState
	*account
}

// take runs one step, and accounts for how it ended.
func (j *job) take(ctx context.Context, step *plan.Step) (succeeded bool) {
	err := j.noClient
	if err == nil {
		err = j.perform(ctx, step)
	}
	if err != nil {
		j.fail(ctx, step, err)
	}
	return err == nil
}

// finish closes the account, and finds the causes of what failed.
func (j *job) finish(ctx context.Context) {
	for _, outcome := range j.close(ctx, j.cluster, j.plan.Destroy || j.plan.Terraform) {
		if outcome.State == Failed && !outcome.Foreign && j.noClient == nil {
			j.explain(ctx, outcome)
		}
	}
}

// explain adds to a failure what is left of the resource, what to do about it, and why it failed.
func (j *job) explain(ctx context.Context, outcome *Outcome) {
	cluster, err := j.client.Cluster(ctx, j.cluster.ID)
	if err != nil {
		cluster = j.live.cluster()
	}
	cluster = j.client.WithPools(ctx, j.cluster.ID, cluster)
	condition := healthOf(cluster, outcome.ID)
	outcome.Kept = condition.Exists && condition.Status != health.Stopping
	declared := outcome.Address != "" && outcome.Action != plan.Delete
	if condition.Troubled() && declared {
		outcome.Advice = j.plan.Advice(outcome.step, j.reading(ctx, outcome.ID, cluster))
	}
	if buildsStandIn(outcome.step) {
		outcome.Advice = text.Join("\n", outcome.Advice, "The old pool has not been touched, and still serves. "+j.waysOutOfRoll(outcome.step))
	}
	if cluster == nil && j.cluster.Want != nil {
		cluster = j.cluster.Want.API
	}
	outcome.Causes = explain.Failure(ctx, explain.Run{
		Error: outcome.complaint, Evidence: outcome.Evidence, Client: j.client, ID: outcome.ID, Cluster: cluster,
	})
}

// healthOf returns the health of the cluster, or of its pool, that id names. cluster may be nil.
func healthOf(cluster *container.Cluster, id spec.ID) health.Health {
	if id.Pool == "" {
		return health.OfCluster(cluster)
	}
	return health.OfPool(gcp.PoolOf(cluster, id.Pool))
}

// timeoutsOf returns the timeouts block that governs a step.
func timeoutsOf(step *plan.Step) spec.Timeouts {
	switch {
	case step.WantPool() != nil:
		return step.WantPool().Timeouts
	case step.Pool == nil && step.WantCluster() != nil:
		return step.WantCluster().Timeouts
	}
	return spec.Timeouts{}
}

// timedOut is the end of the time that a timeouts block allows.
type timedOut time.Duration

func (t timedOut) Error() string {
	return fmt.Sprintf("the %s that its timeouts block allows have passed", time.Duration(t))
}

// within ends ctx after a modelled limit, of which zero is none.
func within(ctx context.Context, client *gcp.Client, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, client.Clock.Wall(limit), timedOut(limit))
}
