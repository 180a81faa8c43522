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
// it paces as a whole.
//
// Follow and Verify report progress inside work that the caller has opened.
// FollowWithEvents and VerifyWithEvents open and close the work themselves.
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

// IsFailure reports whether err says that work went wrong, as opposed to that it could not be watched.
func IsFailure(err error) bool {
	_, failed := errors.AsType[*Failure](err)
	return failed
}

// StoppedWaiting reports whether err means that we stopped waiting, so that the work
// may well go on, rather than that it failed.
func StoppedWaiting(ctx context.Context, err error) bool {
	if err == nil || IsFailure(err) {
		return false
	}
	return ctx.Err() != nil || errors.Is(err, gcp.ErrLostContact)
}

// Err returns a *Failure if the work failed.
func (r Result) Err() error {
	if r.State != health.Failed {
		return nil
	}
	return &Failure{Complaint: r.Complaint, Evidence: r.Evidence}
}

const (
	// statusRereads is how often a resource that shows no status is read again.
	statusRereads = 4
	// trailingPolls is how often a new resource may be missing, since a read can trail a write.
	trailingPolls = 2
)

// Follow waits for op, then for the resource to come to rest or settle, and
// judges the two together. With a nil op it attaches to whatever is running on
// the resource, if anything. An error means that we stopped looking, not that
// the work failed. The pools named in with come up as part of a cluster's
// work, and get Progress events of their own.
func (w *Watcher) Follow(ctx context.Context, id spec.ID, goal health.Goal, op *container.Operation, with ...string) (Result, error) {
	w.following.Add(1)
	defer w.following.Add(-1)
	if !followable(op) {
		op = w.running(ctx, id)
	}
	f := &follower{Watcher: w, id: id, goal: goal, hadOperation: op != nil, monitor: w.startMonitor(ctx, id, goal, op, with)}
	var err error
	f.result.Op, err = w.Client.Await(ctx, id, op, f.monitor.showOperation)
	if err == nil {
		err = w.Client.Poll(ctx, func() (bool, error) { return f.judge(ctx) })
	}
	f.result.Evidence = f.monitor.stop(ctx, f.result.State == health.Failed)
	w.showLateStockout(id, f.result)
	return f.result, err
}

// followable reports whether op has ended, or can be asked for again.
func followable(op *container.Operation) bool {
	return op != nil && (op.Name != "" || op.SelfLink != "" || gcp.Done(op))
}

// running returns the operation under way on id, or nil. One that is stuck open does not count.
func (w *Watcher) running(ctx context.Context, id spec.ID) *container.Operation {
	op := health.Unfinished(w.history(ctx, id), id.Pool)
	if !health.Stuck(op, health.Health{Status: health.Running}, time.Now(), w.Client.Clock) {
		return op
	}
	if condition, err := w.read(ctx, id, &Result{}); err == nil && condition.Status == health.Running {
		return nil
	}
	return op
}

// A follower reads one resource, after its operation has ended, until there is a verdict.
type follower struct {
	*Watcher
	id           spec.ID
	goal         health.Goal
	hadOperation bool
	monitor      *monitor

	result Result
	// ended is when the work ended. It is zero until that is known.
	ended time.Time
	// missed counts the reads that did not show a resource that was just created.
	missed int
	// recalled is true once the record of operations has been asked for a complaint.
	recalled bool
}

// judge reads the resource once, and reports whether the verdict is final.
func (f *follower) judge(ctx context.Context) (final bool, err error) {
	condition, err := f.readStatus(ctx)
	if err != nil {
		return false, err
	}
	justCreated := f.goal == health.Present && f.hadOperation && gcp.Complaint(f.result.Op) == ""
	if justCreated && !condition.Exists && f.missed < trailingPolls {
		f.missed++
		return false, nil
	}
	if f.goal == health.Present && (condition.Troubled() || !condition.Exists) {
		f.recallComplaint(ctx)
	}
	if f.ended.IsZero() && (f.result.Op != nil || !condition.InFlux()) {
		f.ended = endOf(f.result.Op)
	}
	f.result.Verdict = health.Outcome(f.goal, f.result.Op, condition, f.Client.Clock.Since(f.ended))
	f.monitor.showResource(condition, f.result.Verdict)
	return f.result.State == health.Succeeded || f.result.State == health.Failed, nil
}

// readStatus reads the resource, a few times if the reply leaves its status out.
func (f *follower) readStatus(ctx context.Context) (health.Health, error) {
	for reread := 0; ; reread++ {
		condition, err := f.read(ctx, f.id, &f.result)
		if err != nil || !condition.Exists || condition.Status != "" || reread == statusRereads {
			return condition, err
		}
	}
}

// recallComplaint takes the last failed operation for the one that was followed,
// if there was none. It says why the resource is in trouble, and since when.
func (f *follower) recallComplaint(ctx context.Context) {
	if f.result.Op != nil || f.recalled {
		return
	}
	f.recalled = true
	if last := health.Latest(f.history(ctx, f.id), f.id.Pool); gcp.Complaint(last) != "" {
		f.result.Op = last
	}
}

// endOf returns when op ended, or now if that is unknown or lies ahead.
func endOf(op *container.Operation) time.Time {
	now := time.Now()
	if op == nil {
		return now
	}
	if end := gcp.Time(op.EndTime); !end.IsZero() && end.Before(now) {
		return end
	}
	return now
}

// history returns the operations on id's cluster, or none if they cannot be
// listed: the resource's own status then has to do.
func (w *Watcher) history(ctx context.Context, id spec.ID) []*container.Operation {
	history, _ := w.Client.Operations(ctx, id.Project, 0)
	return history.Of(id)
}

// read reads the cluster or pool into a result, and returns its health.
func (w *Watcher) read(ctx context.Context, id spec.ID, into *Result) (health.Health, error) {
	var err error
	if id.Pool != "" {
		into.Pool, err = w.Client.Pool(ctx, id)
		return health.OfPool(into.Pool), err
	}
	into.Cluster, err = w.Client.Cluster(ctx, id)
	return health.OfCluster(into.Cluster), err
}
