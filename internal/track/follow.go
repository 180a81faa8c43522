// Package track follows work on clusters and pools to a verdict, and verifies
// that they are ready. It only reads, and reports through events.
package track

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// Watcher watches through one client. Share it between concurrent work, which
// it paces as a whole. It emits Progress, Note and Evidence events; opening and
// closing a subject's work is the caller's.
type Watcher struct {
	Client *gcp.Client
	Emit   event.Sink

	following atomic.Int64
}

// Result is how followed work ended, or as much as was seen before an error.
type Result struct {
	health.Verdict
	// Op is nil if there was none to follow.
	Op *container.Operation
	// Cluster or Pool, whichever was followed, is as last read: nil if absent.
	Cluster  *container.Cluster
	Pool     *container.NodePool
	Evidence []probe.Item
}

// Failure is work that went wrong, with what is needed to explain it.
type Failure struct {
	// Complaint is whole and uncleaned.
	Complaint string
	Evidence  []probe.Item
}

func (f *Failure) Error() string { return f.Complaint }

// Err returns a *Failure if the work failed.
func (r Result) Err() error {
	if r.State != health.Failed {
		return nil
	}
	return &Failure{Complaint: r.Complaint, Evidence: r.Evidence}
}

// blindReads is how often a resource that shows no status is read again.
const blindReads = 4

// trailingPolls is how often new work's resource may be missing, since a read
// can trail a write.
const trailingPolls = 2

// Follow waits for op, then for the resource to come to rest or settle, and
// judges the two together. With a nil op it attaches to whatever is running on
// the resource, if anything. An error means that we stopped looking, not that
// the work failed. The pools named in with come up as part of a cluster's
// work, and get Progress events of their own.
func (w *Watcher) Follow(ctx context.Context, id spec.ID, goal health.Goal, op *container.Operation, with ...string) (result Result, err error) {
	w.following.Add(1)
	defer w.following.Add(-1)
	if op == nil || op.Name == "" && op.SelfLink == "" && !gcp.Done(op) {
		op = health.Unfinished(w.history(ctx, id), id.Pool)
	}
	look := w.newLookout(ctx, id, goal, op, with)
	defer func() { result.Evidence = look.close(result.State == health.Failed) }()

	if result.Op, err = w.Client.Await(ctx, id, op, look.operation); err != nil {
		return result, err
	}
	var ended time.Time
	missing, recalled := 0, false
	err = w.Client.Poll(ctx, func() (bool, error) {
		condition, err := w.read(ctx, id, &result)
		for blind := 0; err == nil && condition.Exists && condition.Status == "" && blind < blindReads; blind++ {
			condition, err = w.read(ctx, id, &result)
		}
		if err != nil {
			return false, err
		}
		if goal == health.Present && !condition.Exists && op != nil && gcp.Complaint(result.Op) == "" && missing < trailingPolls {
			missing++
			return false, nil
		}
		if result.Op == nil && goal == health.Present && (condition.Troubled() || !condition.Exists) && !recalled {
			// Why it is so, and since when, is in the last operation, if GKE still has it.
			recalled = true
			if last := health.Latest(w.history(ctx, id), id.Pool); gcp.Complaint(last) != "" {
				result.Op = last
			}
		}
		if ended.IsZero() && (result.Op != nil || !condition.InFlux()) {
			ended = endOf(result.Op)
		}
		result.Verdict = health.Outcome(goal, result.Op, condition, w.Client.Clock.Since(ended))
		look.resource(condition, result.Verdict)
		return result.State == health.Succeeded || result.State == health.Failed, nil
	})
	return result, err
}

// endOf returns when op ended, or now if that is unknown or lies ahead.
func endOf(op *container.Operation) time.Time {
	now := time.Now()
	if op != nil {
		if end := gcp.Time(op.EndTime); !end.IsZero() && end.Before(now) {
			return end
		}
	}
	return now
}

// history returns the operations on id's cluster, or none if they cannot be
// listed: the resource's own status then has to do.
func (w *Watcher) history(ctx context.Context, id spec.ID) []*container.Operation {
	history, _ := w.Client.Operations(ctx, id.Project, 0)
	return history.Of(id)
}

func (w *Watcher) read(ctx context.Context, id spec.ID, into *Result) (health.Health, error) {
	var err error
	if id.Pool != "" {
		into.Pool, err = w.Client.Pool(ctx, id)
		return health.OfPool(into.Pool), err
	}
	into.Cluster, err = w.Client.Cluster(ctx, id)
	return health.OfCluster(into.Cluster), err
}

// Detached reports whether err means that we stopped waiting, so that the work
// may well go on, rather than that it failed.
func Detached(ctx context.Context, err error) bool {
	_, failed := errors.AsType[*Failure](err)
	return err != nil && !failed && (ctx.Err() != nil || errors.Is(err, gcp.ErrLostContact))
}
