package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/plan"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// A standing is what a fresh read says of a delete that the plan has.
type standing int

const (
	// deletable means that the gate allows it.
	deletable standing = iota + 1
	// gone means that the resource does not exist.
	gone
	// going means that GKE is deleting it already.
	going
	// needless means that it has recovered or been built anew since the plan, and stays.
	needless
)

// standingOf reads afresh what step deletes, and asks the gate. A refusal is an error.
func (j *job) standingOf(ctx context.Context, step *plan.Step) (standing, error) {
	var found standing
	var verdict gate.Decision
	// A reply that leaves a fact out is refused, so a refusal is checked by reading again.
	err := reread(ctx, j.client, func() (bool, error) {
		cluster, err := j.readTarget(ctx, step.ID)
		condition := healthOf(cluster, step.ID)
		switch {
		case err != nil:
			return false, err
		case !condition.Exists:
			found = gone
		case condition.Status == health.Stopping || cluster.Status == health.Stopping:
			found = going
		case step.Purpose == plan.Vacating || j.isSpared(step.ID):
			found = needless
		default:
			verdict, err = j.askGate(ctx, step, cluster)
			if verdict == gate.Allowed {
				found = deletable
			}
		}
		return found != 0, err
	})
	switch {
	case err != nil || found != 0:
		return found, err
	case makesNeedless(verdict, step.Purpose):
		return needless, nil
	}
	return 0, &advisedError{
		error:  fmt.Errorf("it was not deleted: %s", verdict),
		advice: "That was not so when the plan was made. A new plan says how to go on.",
	}
}

// askGate asks the gate about step, given a fresh read of its cluster. The facts
// that go with that can be slow to read, and another run may act meanwhile. So an
// answer that allows must also hold for the cluster as it is after them.
func (j *job) askGate(ctx context.Context, step *plan.Step, cluster *container.Cluster) (gate.Decision, error) {
	witnessed := plan.Witnessed{SuccessorReady: j.isVerified(step.Pool), Created: j.live.ownCreate()}
	reading := j.reading(ctx, step.ID, cluster)
	verdict := j.plan.Ask(step, reading, witnessed)
	if verdict != gate.Allowed || !needsMoreFacts(step.ID, cluster) {
		return verdict, nil
	}
	latest, err := j.readTarget(ctx, step.ID)
	if err != nil {
		return gate.NotSeen, err
	}
	reading.Cluster = latest
	return j.plan.Ask(step, reading, witnessed), nil
}

// makesNeedless reports whether a refusal leaves a resource that may well be as
// declared. The create that follows then takes it as it is, and verifying judges it.
func makesNeedless(verdict gate.Decision, purpose plan.Purpose) bool {
	replacedAlready := verdict == gate.ChangedSincePlan || verdict == gate.OtherInstance || verdict == gate.NothingToReplace
	return purpose == plan.Rebuilding || (purpose == plan.Replacing && replacedAlready)
}

// readTarget reads our cluster afresh, with all its pools and in any case the one that id names.
func (j *job) readTarget(ctx context.Context, id spec.ID) (*container.Cluster, error) {
	cluster, err := j.readOwn(ctx)
	cluster = j.client.WithPools(ctx, id, cluster)
	if err != nil || cluster == nil || id.Pool == "" || gcp.PoolOf(cluster, id.Pool) != nil {
		return cluster, err
	}
	pool, err := j.client.Pool(ctx, id)
	if pool != nil {
		cluster.NodePools = append(slices.Clip(cluster.NodePools), pool)
	}
	return cluster, err
}

// remove is the only function that deletes. Before each attempt it reads afresh and asks the gate.
func (j *job) remove(ctx context.Context, step *plan.Step) error {
	j.start(event.Event{Subject: step.ID, Action: event.Deleting})
	var found standing
	var sent bool
	var err error
	for round := 1; round <= rereads; round++ {
		var sentNow bool
		found, sentNow, err = j.tryToRemove(ctx, step)
		sent = sent || sentNow
		if !errors.Is(err, errStillThere) {
			break
		}
	}
	if sent && step.Purpose != plan.TemporaryDefault && (err == nil || stateAfter(ctx, err) == Running) {
		j.markRemoved(step.ID)
	}
	switch {
	case err != nil:
		return err
	case found == needless && !sent:
		j.end(event.Event{Subject: step.ID, Message: "kept, since it has changed since the plan"})
		return j.undoDrain(ctx, step)
	}
	j.live.set(step.ID, track.Result{})
	j.markGone(step.ID)
	j.end(event.Event{Subject: step.ID})
	return nil
}

// undoDrain takes back this run's drain of a pool that stays after all. If another
// run has replaced the pool meanwhile, that drain has cordoned the new nodes.
func (j *job) undoDrain(ctx context.Context, step *plan.Step) error {
	drains := func(other *plan.Step) bool { return other.Kind == plan.Drain && other.ID == step.ID }
	if !slices.ContainsFunc(j.cluster.Steps, drains) {
		return nil
	}
	return j.uncordon(ctx, step)
}

// errStillThere is a delete that ended with the resource still there, and with
// no operation that says why. The request may have been lost, or another run may
// have built the resource anew.
var errStillThere = &track.Failure{Complaint: "the delete ended, but it still exists"}

// tryToRemove sends the delete if the gate allows it, and waits for the resource to go.
func (j *job) tryToRemove(ctx context.Context, step *plan.Step) (found standing, sent bool, err error) {
	w := write{id: step.ID, goal: health.Absent, limit: timeoutsOf(step).Delete, prepare: func(ctx context.Context) (send, error) {
		var err error
		found, err = j.standingOf(ctx, step)
		if found != deletable {
			return nil, err
		}
		return func(ctx context.Context) (*container.Operation, error) {
			clusters := j.client.GKE.Projects.Locations.Clusters
			if step.ID.Pool != "" {
				return clusters.NodePools.Delete(step.ID.Path()).Context(ctx).Do()
			}
			return clusters.Delete(step.ID.Path()).Context(ctx).Do()
		}, nil
	}}
	result, sent, err := w.do(ctx, j.watcher)
	if err == nil && !sent && found == going {
		result, err = w.follow(ctx, j.watcher, nil)
	}
	if track.IsFailure(err) && gcp.Complaint(result.Op) == "" {
		err = errStillThere
	}
	return found, sent, err
}
