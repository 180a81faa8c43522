package engine

import (
	"cmp"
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
)

// verify proves that the cluster is RUNNING, is as declared and has its nodes.
// Pools that have already failed are left out.
func (j *job) verify(ctx context.Context, wait track.Wait) error {
	var pools []*container.NodePool
	var trouble error
	// When there was nothing to do, the plan's own read is fresh enough to start from.
	fresh := j.Idle()
	err := reread(ctx, j.Client, func() (bool, error) {
		if !fresh || health.OfCluster(j.have).Status != health.Running {
			if err := j.rest(ctx); err != nil {
				return false, err
			}
		}
		var err error
		pools, trouble, err = j.compare(ctx, fresh)
		fresh = false
		return trouble == nil, err
	})
	if err = cmp.Or(err, trouble); err != nil {
		return err
	}
	o := j.outcomes[0]
	o.Readiness, err = j.Verify(ctx, j.ID, j.have, pools, wait)
	if health.OfCluster(j.have).Status == "" {
		o.Unverified = append(o.Unverified, "status not verified: GKE gave none")
	}
	return err
}

// rest reads the cluster, and if it is not RUNNING waits for a verdict.
func (j *job) rest(ctx context.Context) error {
	have, err := j.Client.Cluster(ctx, j.ID)
	if err == nil && health.OfCluster(have).Status != health.Running {
		var result track.Result
		result, err = follow(ctx, j.Watcher, write{id: j.ID, limit: j.timeouts().Update}, nil)
		have = result.Cluster
	}
	if err == nil {
		j.have = have
	}
	return err
}

// compare returns the declared pools as they are, and how anything falls short
// of its declaration. planned skips what the plan has just compared.
func (j *job) compare(ctx context.Context, planned bool) (pools []*container.NodePool, trouble, err error) {
	undeclared := func(string) bool { return false }
	short := func(subject, how string) error {
		return &track.Failure{Complaint: text.Join(": ", subject+" is not as declared", how)}
	}
	if !planned && !j.Want.External {
		changes := fields.DiffCluster(j.Want, j.have, undeclared)
		if j.Relabel {
			// The labels are written, and confirmed, at the very end.
			changes = slices.DeleteFunc(changes, func(change spec.Change) bool { return change.Argument == "resource_labels" })
		}
		if len(changes) > 0 {
			return nil, short("the cluster", describe(changes)), nil
		}
	}
	for _, pool := range j.Pools {
		if pool.Want == nil || pool.Action == plan.Delete || pool.Temporary || j.outcome(pool.ID).State != "" {
			continue
		}
		have, err := j.poolIn(ctx, j.have, pool.ID)
		if err != nil {
			return nil, nil, err
		}
		if health.OfPool(have).Status != health.Running {
			result, err := follow(ctx, j.Watcher, write{id: pool.ID, limit: pool.Want.Timeouts.Update}, nil)
			if failure, ok := errors.AsType[*track.Failure](err); ok {
				failure.Complaint = text.Join(": ", "pool "+pool.ID.Pool, failure.Complaint)
			}
			if err != nil {
				return nil, nil, err
			}
			have = result.Pool
		}
		if !planned {
			if changes := fields.DiffPool(pool.Want, have, j.size(ctx, pool.Want, have), undeclared); len(changes) > 0 {
				return nil, short("pool "+pool.ID.Pool, describe(changes)), nil
			}
		}
		pools = append(pools, have)
	}
	return pools, nil, nil
}
