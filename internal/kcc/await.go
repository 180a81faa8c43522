package kcc

import (
	"context"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/track"
)

// wait is one wait for the instance to exist and run, or to be gone.
type wait struct {
	*Run
	goal  health.Goal
	began time.Time
	// atRestSince is when the work was first seen to have ended.
	atRestSince time.Time
	verdict     health.Verdict
}

// await polls until the work on the instance has succeeded or failed.
func (r *Run) await(ctx context.Context, goal health.Goal) error {
	w := &wait{Run: r, goal: goal, began: time.Now()}
	err := r.Client.Poll(ctx, func() (bool, error) { return w.poll(ctx) })
	switch {
	case err != nil:
		// Whatever stopped us from watching has not stopped Google.
		return &DetachedError{err}
	case w.verdict.State == health.Failed:
		if goal == health.Present {
			r.reportProgress(ctx)
		}
		return &track.Failure{Complaint: w.verdict.Complaint, Evidence: r.backing.gatherer.Items()}
	case w.verdict.Complaint != "":
		r.Emit.Note(r.ID.Cluster(), "the work was done, though Google complained: "+probe.Brief(w.verdict.Complaint))
	}
	return nil
}

// poll looks once, and reports whether there is a final verdict.
func (w *wait) poll(ctx context.Context) (done bool, err error) {
	w.Operation, err = refresh(ctx, w.Client, w.ID, w.Operation)
	if err != nil {
		return false, err
	}
	if w.goal == health.Present && w.progressIsDue() {
		w.reportProgress(ctx)
	}
	underWay := w.Operation != nil && !w.Operation.Done
	if underWay && w.Operation.Metadata.CreateTime != "" {
		return false, nil
	}
	// An operation that says nothing of itself may never say that it is done, so the instance is read too.
	if err := w.Observe(ctx); err != nil {
		return false, err
	}
	if underWay && !w.reached(w.goal) {
		return false, nil
	}

	condition := w.health(w.goal)
	stillWorking := w.Operation == nil && condition.InFlux()
	if w.atRestSince.IsZero() || stillWorking {
		w.atRestSince = time.Now()
	}
	w.verdict = health.Outcome(w.goal, w.Operation.asEndedGKEOperation(), condition, w.Client.Clock.Since(w.atRestSince))
	return w.verdict.State == health.Succeeded || w.verdict.State == health.Failed, nil
}

// progressIsDue reports whether to read the backing cluster again. It is read
// more often at first, since Google soon cleans up after an early failure.
func (w *wait) progressIsDue() bool {
	const (
		longestInterval = 5 * time.Second
		shareOfElapsed  = 20
	)
	clock := w.Client.Clock
	return clock.Since(w.backing.lastRead) >= min(longestInterval, clock.Since(w.began)/shareOfElapsed)
}

// reached reports whether the instance, as last seen, is plainly where goal wants it.
func (r *Run) reached(goal health.Goal) bool {
	if goal == health.Absent {
		return r.Instance == nil
	}
	return r.Instance != nil && r.Instance.State == running
}

// asEndedGKEOperation returns the operation in GKE's terms. o may be nil.
func (o *Operation) asEndedGKEOperation() *container.Operation {
	if o == nil {
		return nil
	}
	return &container.Operation{Status: "DONE", StatusMessage: o.complaint()}
}

// health returns the instance's state in GKE's terms.
func (r *Run) health(goal health.Goal) health.Health {
	if r.Instance == nil {
		return health.Health{}
	}
	return health.Health{Exists: true, Status: r.gkeStatus(goal)}
}

func (r *Run) gkeStatus(goal health.Goal) string {
	switch r.Instance.State {
	case creating:
		return health.Provisioning
	case updating:
		return health.Reconciling
	case deleting:
		return health.Stopping
	case "", "STATE_UNSPECIFIED":
		return r.statusWithoutState(goal)
	}
	return r.Instance.State
}

// statusWithoutState is the status of an instance whose reply has no state. If
// there is no operation to go by either, the backing cluster decides.
func (r *Run) statusWithoutState(goal health.Goal) string {
	switch {
	case goal == health.Absent:
		return health.Stopping
	case r.Operation != nil:
		return ""
	case r.backing.absent:
		return health.Provisioning
	}
	return health.OfCluster(r.Cluster).Status
}
