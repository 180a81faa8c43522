// Package drain moves the pods of a node pool to the cluster's other nodes,
// within their disruption budgets. It never forces a pod out, and deletes no pool.
//
// How far a drain has come is written on the pool's nodes, so any machine can
// finish or undo it. The package emits events and prints nothing.
package drain

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"slipway/internal/base/text"
	"slipway/internal/kube"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// Options adjust a drain. The zero value suits most.
type Options struct {
	// UntilDone waits for as long as the context lasts. Otherwise a drain that
	// makes no progress gives up by itself.
	UntilDone bool
	// PoolStays is true if no delete follows the drain, so that Undo may come much later.
	PoolStays bool
	// Ledger must be shared by drains that run side by side in one cluster. It may be nil.
	Ledger *Ledger
	// StillGoes is asked before nodes are cordoned in a pool that has no cordoned one, since
	// another run may have replaced the pool. False ends the drain and leaves them open. It may be nil.
	StillGoes func(context.Context) (bool, error)
}

// Result is how far a drain came.
type Result struct {
	Nodes int `json:"nodes"`
	// Moved counts the pods that left the pool during this run, and Left those that must still go.
	Moved int `json:"moved"`
	Left  int `json:"left"`
}

// Unfinished is a drain that stopped early. The pods that are left still run,
// and the pool must not be deleted.
type Unfinished struct {
	Pool spec.ID
	Result
	Blockers []Blocker
	// Cause is why we stopped: the end of the context, a stall or a lost endpoint.
	Cause error
}

func (u *Unfinished) Error() string {
	clauses := []string{fmt.Sprintf("the drain of %s did not finish: %s", u.Pool.Name(), kube.Reason(u.Cause))}
	for _, blocker := range u.Blockers {
		clauses = append(clauses, blocker.Message())
	}
	return strings.Join(clauses, "; ")
}

// Pool stops a pool's autoscaler, cordons its nodes, evicts their pods and
// waits until these are ready elsewhere. It is safe to repeat. Opening and
// closing the pool's work in events is the caller's.
//
// A nil error means that the pool can be deleted without harm, as can one that
// is absent or has no node, unless Options.StillGoes has said that it stays. The
// error is a *kube.NotVerifiedError if the drain could not begin, and an
// *Unfinished if it began and then stopped.
func Pool(ctx context.Context, watcher *track.Watcher, id spec.ID, options Options) (Result, error) {
	pool, err := open(ctx, watcher, id)
	if err != nil || pool == nil {
		return Result{}, err
	}
	defer pool.api.Close()
	if err := pool.persist(ctx, func() error { return checkRights(ctx, pool.api) }); err != nil {
		return Result{}, err
	}
	nodes, err := pool.nodes(ctx)
	if err != nil || len(nodes) == 0 {
		return Result{}, err
	}
	if err := pool.pauseAutoscaler(ctx, options); err != nil {
		return Result{Nodes: len(nodes)}, pool.stoppedBy(ctx, err)
	}
	return newMover(pool, options).run(ctx)
}

// PoolWithEvents is Pool with the events that open and close the work.
func PoolWithEvents(ctx context.Context, watcher *track.Watcher, id spec.ID, options Options) (Result, error) {
	watcher.Emit.Start(id, event.Draining)
	result, err := Pool(ctx, watcher, id, options)
	_, unfinished := errors.AsType[*Unfinished](err)
	switch {
	case unfinished:
		watcher.Emit.Detach(id, "")
	case err != nil:
		track.EmitEnd(ctx, watcher.Emit, id, err)
	default:
		watcher.Emit.Finish(id, "drained, "+text.Count(result.Moved, "pod")+" moved")
	}
	return result, err
}

// A delay is a span of modelled time, with the least that it lasts in real
// time. A real Kubernetes does not run faster beside a fast simulator.
type delay struct {
	modelled, atLeast time.Duration
}

var (
	// retryDelay is the pause before a failed request is made again.
	retryDelay = delay{modelled: 2 * time.Second, atLeast: 100 * time.Millisecond}
	// outageLimit is how long the API may be away. GKE may restart a control
	// plane when a pool's autoscaler is turned off.
	outageLimit = delay{modelled: 10 * time.Minute, atLeast: 15 * time.Second}
)
