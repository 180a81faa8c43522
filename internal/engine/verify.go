package engine

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/health"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// A verify step is either a cluster's last step, or a proof of readiness that comes
// before a delete. Its subject is the live cluster with the pools that it covers.

func isLastVerify(step *plan.Step) bool { return step.Purpose == plan.AsDeclared }

// verify proves that a pool, or the cluster with its pools, is running and has its nodes.
func (j *job) verify(ctx context.Context, step *plan.Step) error {
	wait := j.options.Wait
	if !isLastVerify(step) && wait == track.WaitWorkloads {
		// System workloads may be waiting for the very step that follows.
		wait = track.WaitNodes
	}
	if step.ID.Pool != "" {
		return j.verifyPool(ctx, step, wait)
	}
	if clusterStepsSucceeded := j.isComplete(nil); !clusterStepsSucceeded {
		return nil // An earlier step has said what is wrong with it.
	}
	return j.verifyCluster(ctx, step, wait)
}

// verifyPool proves that one pool can take pods.
func (j *job) verifyPool(ctx context.Context, step *plan.Step, wait track.Wait) error {
	j.start(event.Event{Subject: step.ID, Action: event.Verifying})
	cluster, err := j.readOwn(ctx)
	if err != nil {
		return err
	}
	live, err := j.awaitPool(ctx, cluster, step.ID, timeoutsOf(step))
	if err != nil {
		return err
	}
	ready, err := j.watcher.Verify(ctx, step.ID, cluster, []*container.NodePool{live}, wait)
	if err != nil {
		return err
	}
	// The step may instead be about a temporary pool that holds this pool's pods.
	if step.ID == step.Pool.ID {
		j.markVerified([]*plan.Pool{step.Pool})
	}
	j.end(event.Event{Subject: step.ID, Message: "ready", Nodes: ready.Nodes})
	return nil
}

// verifyCluster proves that the cluster is as declared, and has the nodes of all pools whose steps succeeded.
func (j *job) verifyCluster(ctx context.Context, step *plan.Step, wait track.Wait) error {
	j.start(event.Event{Subject: step.ID, Action: event.Verifying})
	pools := slices.DeleteFunc(slices.Clone(j.cluster.Pools), func(pool *plan.Pool) bool { return !pool.Stays() || !j.isComplete(pool) })
	subject, err := j.subject(ctx, step, pools)
	if err != nil {
		return err
	}
	ready, err := j.watcher.VerifySubject(ctx, subject, wait)
	if subject.Cluster.Status == "" {
		ready.Unverified = append(ready.Unverified, "status not verified: GKE gave none")
	}
	if err == nil && isLastVerify(step) {
		err = j.checkWorkloads(ctx)
	}
	if err != nil {
		j.change(step.ID, func(outcome *Outcome) { outcome.Readiness = ready })
		return err
	}
	j.markVerified(pools)
	if isLastVerify(step) {
		j.markReady(ready)
		for _, remark := range ready.Remarks {
			j.note(step.ID, remark)
		}
	}
	message := "ready"
	if j.progress().Unfinished {
		message = "running, but not with all of its pools"
	}
	j.end(event.Event{Subject: step.ID, Message: message, Nodes: ready.Nodes, Workloads: ready.Workloads})
	return nil
}

// subject returns the cluster and the given pools once they are at rest. It fails if any is not as declared.
func (j *job) subject(ctx context.Context, step *plan.Step, pools []*plan.Pool) (track.Subject, error) {
	if subject, fresh := j.plannedSubject(pools); fresh {
		subject.Managers = j.idleManagers()
		return subject, nil
	}
	var subject track.Subject
	var difference error
	err := reread(ctx, j.client, func() (satisfied bool, err error) {
		subject, err = j.readSubject(ctx, step, pools)
		if err != nil {
			return false, err
		}
		difference = j.compare(ctx, subject, pools)
		return difference == nil, nil
	})
	if err != nil {
		return subject, err
	}
	return subject, difference
}

// plannedSubject returns what the plan has just read and compared, and whether
// that will do. It does if there was no other step, all of it was RUNNING, and each size could be read.
func (j *job) plannedSubject(pools []*plan.Pool) (track.Subject, bool) {
	subject := track.Subject{ID: j.cluster.ID, Cluster: j.cluster.Seen.Cluster}
	if !j.cluster.OnlyVerifies() || health.OfCluster(subject.Cluster).Status != health.Running {
		return subject, false
	}
	for _, pool := range pools {
		if health.OfPool(pool.Have).Status != health.Running {
			return subject, false
		}
		if plan.Sized(pool.Want) && j.plan.World.Managers.NodesPerZone(pool.Have) == nil {
			return subject, false
		}
		subject.Pools = append(subject.Pools, pool.Have)
	}
	return subject, true
}

// readSubject reads the cluster and the given pools, and waits for a verdict on any that is not RUNNING.
func (j *job) readSubject(ctx context.Context, step *plan.Step, pools []*plan.Pool) (track.Subject, error) {
	subject := track.Subject{ID: step.ID}
	cluster, err := j.client.Cluster(ctx, step.ID)
	if err == nil && health.OfCluster(cluster).Status != health.Running {
		var result track.Result
		result, err = write{id: step.ID, limit: timeoutsOf(step).Update}.follow(ctx, j.watcher, nil)
		cluster = result.Cluster
	}
	if err != nil {
		return subject, err
	}
	subject.Cluster = cluster
	for _, pool := range pools {
		live, err := j.awaitPool(ctx, cluster, pool.ID, pool.Want.Timeouts)
		if failure, failed := errors.AsType[*track.Failure](err); failed {
			failure.Complaint = text.Join(": ", "pool "+pool.ID.Pool, failure.Complaint)
		}
		if err != nil {
			return subject, err
		}
		subject.Pools = append(subject.Pools, live)
	}
	return subject, nil
}

// awaitPool returns a pool of the cluster once it is RUNNING.
func (j *job) awaitPool(ctx context.Context, cluster *container.Cluster, id spec.ID, timeouts spec.Timeouts) (*container.NodePool, error) {
	live, err := j.poolIn(ctx, cluster, id)
	if err != nil || health.OfPool(live).Status == health.Running {
		return live, err
	}
	result, err := write{id: id, limit: timeouts.Update}.follow(ctx, j.watcher, nil)
	return result.Pool, err
}

// compare returns how the subject falls short of its declaration, or nil. pools are in the order of the subject's.
func (j *job) compare(ctx context.Context, subject track.Subject, pools []*plan.Pool) error {
	differs := func(what string, changes []spec.Change) error {
		return &track.Failure{Complaint: what + " is not as declared: " + describe(changes)}
	}
	changes := fields.DiffCluster(j.cluster.Want, subject.Cluster, nil)
	if j.cluster.Relabel {
		// The step that writes the labels confirms them, and may be yet to come.
		changes = without(changes, "resource_labels")
	}
	if len(changes) > 0 {
		return differs("the cluster", changes)
	}
	for i, pool := range pools {
		live := subject.Pools[i]
		// A resize rewrites initialNodeCount, and a successor starts at the size of the old pool.
		changes := without(fields.DiffPool(pool.Want, live, j.size(ctx, pool.Want, live), nil), "initial_node_count")
		if len(changes) > 0 {
			return differs("pool "+pool.ID.Pool, changes)
		}
	}
	return nil
}

func without(changes []spec.Change, argument string) []spec.Change {
	return slices.DeleteFunc(changes, func(change spec.Change) bool { return change.Argument == argument })
}
