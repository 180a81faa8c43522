package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// A remainder is what still separates a resource from its declaration.
type remainder struct {
	calls   []fields.Call
	changes []spec.Change
}

// only returns the remainder with just the calls that make one of the given changes.
func (r remainder) only(approved []spec.Change) remainder {
	r.calls = slices.DeleteFunc(r.calls, func(call fields.Call) bool {
		return !slices.ContainsFunc(approved, func(change spec.Change) bool { return slices.Contains(call.Arguments, change.Argument) })
	})
	return r
}

// pending reads a resource afresh and returns its remainder.
type pending func(context.Context) (remainder, error)

func (j *job) clusterRemainder(live *container.Cluster) remainder {
	want, was := j.cluster.Want, owner.Read(live.ResourceLabels).ClusterDeclared
	return remainder{fields.ClusterCalls(want, live, was), fields.DiffCluster(want, live, was)}
}

func (j *job) poolRemainder(ctx context.Context, want *spec.Pool, cluster *container.Cluster, live *container.NodePool) remainder {
	was, size := owner.Read(cluster.ResourceLabels).Was(plan.PoolKey(want)), j.size(ctx, want, live)
	return remainder{fields.PoolCalls(want, live, size, was), fields.DiffPool(want, live, size, was)}
}

// updateCluster makes the in-place changes of the cluster that the plan showed.
// A Preparing step stops once the control plane has reached its version.
func (j *job) updateCluster(ctx context.Context, step *plan.Step) error {
	approved := j.cluster.Changes
	pending := func(ctx context.Context) (remainder, error) {
		live, err := j.readOwn(ctx)
		if err != nil || live == nil {
			return remainder{}, cmp.Or(err, errGone)
		}
		j.live.setCluster(live)
		left := j.clusterRemainder(live)
		switch {
		case step.Kind == plan.Reconcile:
			return left, nil
		case step.Version != "" && spec.Version(live.CurrentMasterVersion).Compare(step.Version) >= 0:
			return remainder{}, nil
		}
		return left.only(approved), nil
	}
	if step.Kind == plan.UpdateCluster && len(j.clusterRemainder(j.live.cluster()).only(approved).calls) == 0 {
		return nil // Only the labels change, and they have a step of their own.
	}
	j.noteWorkloads(step)
	return j.withProgress(step.ID, event.Updating, func() error { return j.update(ctx, step, pending) })
}

// updatePool makes the in-place changes of a pool that the plan showed. A
// Preparing step makes only those that its cluster's next change needs.
func (j *job) updatePool(ctx context.Context, step *plan.Step) error {
	want := step.WantPool()
	pending := func(ctx context.Context) (remainder, error) {
		cluster, live, err := j.readOwnPool(ctx, step.ID)
		if err != nil || live == nil {
			return remainder{}, cmp.Or(err, errGone)
		}
		j.live.setPool(step.ID.Pool, live)
		switch {
		case step.Kind == plan.Reconcile:
			return j.poolRemainder(ctx, want, cluster, live), nil
		case step.Purpose == plan.Preparing:
			return remainder{fields.CatchUp(fields.Call{Arguments: step.Prepares}, cluster, want, live), step.Changes}, nil
		}
		return j.poolRemainder(ctx, want, cluster, live).only(step.Changes), nil
	}
	j.noteWorkloads(step)
	return j.withProgress(step.ID, event.Updating, func() error { return j.update(ctx, step, pending) })
}

// reconcile makes any in-place change that the latest read shows to be needed.
func (j *job) reconcile(ctx context.Context, step *plan.Step) error {
	cluster := j.live.cluster()
	if step.Pool == nil {
		if len(j.clusterRemainder(cluster).calls) == 0 {
			return nil
		}
		return j.updateCluster(ctx, step)
	}
	live := j.live.pool(step.ID.Pool)
	if live != nil && len(j.poolRemainder(ctx, step.WantPool(), cluster, live).calls) == 0 {
		return nil
	}
	return j.updatePool(ctx, step)
}

// update sends one call at a time, each built from a fresh read, until none is
// left. A call that ends with nothing changed is a failure, whatever GKE says.
func (j *job) update(ctx context.Context, step *plan.Step, pending pending) error {
	u := &updater{job: j, id: step.ID, pending: pending, tried: map[string]int{}}
	for {
		result, sent, err := write{id: step.ID, limit: timeoutsOf(step).Update, prepare: u.nextCall}.do(ctx, j.watcher)
		if err != nil {
			return err
		}
		// The previous call has now been seen to take effect.
		j.noteComplaint(step.ID, u.last.Complaint)
		if !sent {
			return nil
		}
		u.last = result
		u.tried[u.from]++
	}
}

// An updater picks the calls of one update.
type updater struct {
	*job
	id      spec.ID
	pending pending
	// last is how the previous call ended.
	last track.Result
	// from describes the state that the current call starts from, and tried counts
	// the calls that have run to their end from each such state.
	from  string
	tried map[string]int
}

// nextCall returns the next request to send, or nil if none is left.
func (u *updater) nextCall(ctx context.Context) (send, error) {
	var left remainder
	// A read may trail the call that has just ended.
	err := reread(ctx, u.client, func() (satisfied bool, err error) {
		left, err = u.agreed(ctx)
		return len(left.calls) == 0 || u.tried[describe(left.changes)] == 0, err
	})
	if err != nil || len(left.calls) == 0 {
		return nil, err
	}
	call := left.calls[0]
	u.from = describe(left.changes)
	// A call whose operation was lost may never have run, and gets another try.
	ranInVain := u.tried[u.from] > 0 && u.last.Op != nil
	if ranInVain || u.tried[u.from] >= rereads {
		return nil, u.hadNoEffect(call, left)
	}
	u.emit.Stage(u.id, strings.Join(call.Arguments, ", "))
	return func(ctx context.Context) (*container.Operation, error) { return call.Send(ctx, u.client.GKE, u.id) }, nil
}

// agreed returns what is pending once two reads in a row agree on it. Calls
// replace whole lists and maps, so one that was built on a reply with a part
// missing would erase that part.
func (u *updater) agreed(ctx context.Context) (remainder, error) {
	left, err := u.pending(ctx)
	for range rereads {
		if err != nil {
			break
		}
		earlier := left
		left, err = u.pending(ctx)
		if slices.Equal(left.changes, earlier.changes) {
			break
		}
	}
	return left, err
}

func (u *updater) hadNoEffect(call fields.Call, left remainder) error {
	unmade := slices.DeleteFunc(slices.Clone(left.changes), func(change spec.Change) bool {
		return !slices.Contains(call.Arguments, change.Argument)
	})
	complaint := cmp.Or(gcp.Complaint(u.last.Op), text.Join(": ", "GKE finished the update, but it did not take effect", describe(unmade)))
	return &track.Failure{Complaint: complaint, Evidence: u.last.Evidence}
}

func describe(changes []spec.Change) string {
	parts := make([]string, len(changes))
	for i, change := range changes {
		parts[i] = fmt.Sprintf("%s is %s, not %s", change.Argument, change.From, change.To)
	}
	return strings.Join(parts, "; ")
}
