package track

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// This file follows and verifies work that someone else does, such as Terraform,
// with the events that open and close it.

// EmitEnd emits the event that ends work on id, which err may have cut short.
func EmitEnd(ctx context.Context, emit event.Sink, id spec.ID, err error) {
	switch {
	case err == nil:
		emit.Finish(id, "")
	case StoppedWaiting(ctx, err):
		emit.Detach(id, "")
	default:
		emit.Fail(id, probe.Brief(gcp.Message(err)))
	}
}

// DespiteComplaint words what GKE said of work that went well nonetheless.
func DespiteComplaint(complaint string) string {
	return "it turned out well, although GKE reported: " + probe.Brief(complaint)
}

// FollowWithEvents is Follow for an operation that someone else began. It opens and closes
// the work itself. With a nil op, the work is whatever is under way on id.
func (w *Watcher) FollowWithEvents(ctx context.Context, id spec.ID, op *container.Operation) (Result, error) {
	started := event.Event{Kind: event.Started, Subject: id, Action: event.Waiting}
	goal := health.Present
	if op != nil {
		started.Since = gcp.Time(op.StartTime)
		started.Action, goal = workOf(op)
	}
	w.Emit(started)
	result, err := w.Follow(ctx, id, goal, op)
	if err != nil {
		w.Emit.Detach(id, "")
		return result, err
	}
	if result.State == health.Succeeded && result.Complaint != "" {
		w.Emit.Note(id, DespiteComplaint(result.Complaint))
	}
	EmitEnd(ctx, w.Emit, id, result.Err())
	return result, nil
}

// workOf returns what an operation does, and what it is meant to achieve.
func workOf(op *container.Operation) (action string, goal health.Goal) {
	switch op.OperationType {
	case gcp.CreateCluster, gcp.CreatePool:
		return event.Creating, health.Present
	case gcp.DeleteCluster, gcp.DeletePool:
		return event.Deleting, health.Absent
	}
	return event.Updating, health.Present
}

// readLimit is how long VerifyWithEvents waits for the cluster to be read, in wall time.
const readLimit = 20 * time.Second

// VerifyWithEvents reads the cluster that ids belong to, and verifies what they name:
// some of its pools, or with the cluster's own ID all of them. It opens and
// closes the work itself. A cluster that cannot be read gets a note, and no error.
func (w *Watcher) VerifyWithEvents(ctx context.Context, ids []spec.ID, wait Wait) (Readiness, error) {
	id := ids[0].ClusterID()
	reading, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	cluster, err := w.Client.Cluster(reading, id)
	if err != nil {
		w.Emit.Note(id, "not verified: "+gcp.Message(err))
		return Readiness{Unverified: []string{gcp.Message(err)}}, context.Cause(ctx)
	}
	cluster = w.Client.WithPools(reading, id, cluster)

	w.Emit.Start(id, event.Verifying)
	var ready Readiness
	err = troubleOf(id, cluster, ids)
	if err == nil {
		ready, err = w.Verify(ctx, id, cluster, poolsOf(cluster, ids), wait)
	}
	for _, note := range slices.Concat(ready.Unverified, ready.Remarks) {
		w.Emit.Note(id, note)
	}
	if err != nil {
		EmitEnd(ctx, w.Emit, id, err)
		return ready, err
	}
	w.Emit(event.Event{Kind: event.Finished, Subject: id, Message: "ready", Nodes: cmp.Or(ready.Nodes, ready.VMs), Workloads: ready.Workloads})
	return ready, nil
}

// troubleOf returns a *Failure if the cluster, or a pool among ids, is absent or in trouble.
func troubleOf(clusterID spec.ID, cluster *container.Cluster, ids []spec.ID) error {
	var troubles []string
	check := func(id spec.ID, condition health.Health) {
		switch {
		case !condition.Exists:
			troubles = append(troubles, id.Name()+" does not exist")
		case condition.Troubled():
			troubles = append(troubles, text.Join(": ", id.Name()+" is in "+condition.Status, condition.Message))
		}
	}
	check(clusterID, health.OfCluster(cluster))
	for _, id := range ids {
		if id.Pool != "" && cluster != nil {
			check(id, health.OfPool(gcp.PoolOf(cluster, id.Pool)))
		}
	}
	if len(troubles) == 0 {
		return nil
	}
	return &Failure{Complaint: strings.Join(troubles, "; ")}
}

// poolsOf returns the pools that ids name. Autopilot's own pools come and go, and are left out.
func poolsOf(cluster *container.Cluster, ids []spec.ID) []*container.NodePool {
	named := func(pool string) bool {
		return slices.ContainsFunc(ids, func(id spec.ID) bool { return id.Pool == pool })
	}
	if named("") && !spec.Autopilot(cluster) {
		return cluster.NodePools
	}
	return slices.DeleteFunc(slices.Clone(cluster.NodePools), func(pool *container.NodePool) bool { return !named(pool.Name) })
}
