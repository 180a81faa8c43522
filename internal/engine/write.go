package engine

import (
	"context"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/spec"
	"slipway/internal/track"
)

// send makes one request.
type send func(context.Context) (*container.Operation, error)

// A write is one change to a cluster or pool.
type write struct {
	id   spec.ID
	goal health.Goal
	// limit is how long the work is waited for, in modelled time. Zero is no limit.
	limit time.Duration
	// prepare reads afresh and returns the request that is still needed, or nil.
	// It is called before every attempt.
	prepare func(ctx context.Context) (send, error)
	// alwaysFollow follows the resource even if nothing had to be sent.
	alwaysFollow bool
	// with names the pools that come up as part of it.
	with []string
}

// leastSubmit is the wall time that a write gets to be accepted, however short its limit.
const leastSubmit = time.Minute

// do gets the write accepted and follows it to a verdict. sent is false if
// there was nothing to send; the result is then empty, unless alwaysFollow is set.
func (w write) do(ctx context.Context, watcher *track.Watcher) (result track.Result, sent bool, err error) {
	op, sent, err := w.submit(ctx, watcher)
	if err != nil {
		return result, sent, err
	}
	if sent || w.alwaysFollow {
		result, err = w.follow(ctx, watcher, op)
	}
	return result, sent, err
}

// submit repeats the write until GKE accepts or refuses it, or none is needed. op is nil if its reply was lost.
func (w write) submit(ctx context.Context, watcher *track.Watcher) (op *container.Operation, sent bool, err error) {
	client, limit := watcher.Client, w.limit
	if limit > 0 {
		limit = max(limit, client.Clock.Modelled(leastSubmit))
	}
	ctx, cancel := within(ctx, client, limit)
	defer cancel()
	attempt := func() error {
		request, err := w.prepare(ctx)
		if err != nil || request == nil {
			return err
		}
		op, err = request(ctx)
		mayHaveLanded := gcp.IsTransient(err) && !gcp.IsBusy(err)
		sent = sent || err == nil || mayHaveLanded
		if w.goal == health.Absent && gcp.IsNotFound(err) {
			return nil
		}
		return err
	}
	err = client.Submit(ctx, attempt, func(error) { watcher.Emit.Stage(w.id, "waiting for other work on the cluster") })
	return op, sent, err
}

// follow waits, within the write's limit, for op or with nil for whatever is running.
func (w write) follow(ctx context.Context, watcher *track.Watcher, op *container.Operation) (track.Result, error) {
	ctx, cancel := within(ctx, watcher.Client, w.limit)
	defer cancel()
	result, err := watcher.Follow(ctx, w.id, w.goal, op, w.with...)
	if err != nil {
		return result, err
	}
	return result, result.Err()
}
