package engine

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/drain"
	"slipway/internal/gcp"
	"slipway/internal/health/probe"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// An account keeps what has become of a cluster and its pools, and opens and
// closes the work on them for the progress view. It is safe for concurrent use.
type account struct {
	emit event.Sink

	mu sync.Mutex
	// outcomes holds the cluster's outcome, then its pools'.
	outcomes []*Outcome
	// open holds the subjects whose work is on show.
	open map[spec.ID]bool
	// incomplete holds the decisions of which a step failed or was not taken. A nil key is the cluster's.
	incomplete map[*plan.Pool]bool
	// created, deleted and verified hold the names of pools, and "" for the cluster.
	created, deleted, verified map[string]bool
	// spared holds the names of the pools whose drain was found needless.
	spared map[string]bool
	// removed lists what this run has had GKE delete.
	removed []spec.ID
}

func newAccount(c *plan.Cluster, emit event.Sink) *account {
	a := &account{
		emit: emit, open: map[spec.ID]bool{}, incomplete: map[*plan.Pool]bool{},
		created: map[string]bool{}, deleted: map[string]bool{}, verified: map[string]bool{}, spared: map[string]bool{},
	}
	a.outcomes = []*Outcome{{ID: c.ID, Address: c.Address, Action: c.Action}}
	for _, pool := range c.Pools {
		a.outcomes = append(a.outcomes, &Outcome{ID: pool.ID, Address: pool.Address, Action: pool.Action, pool: pool})
		for _, name := range pool.Supersedes {
			a.outcomes = append(a.outcomes, &Outcome{ID: c.ID.WithPool(name), Action: plan.Delete})
		}
		if pool.Bridge != "" {
			a.outcomes = append(a.outcomes, &Outcome{ID: c.ID.WithPool(pool.Bridge), Action: plan.Delete, Bridge: true})
		}
	}
	return a
}

// change changes the outcome of id, and with it anything else in the account.
func (a *account) change(id spec.ID, change func(*Outcome)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.outcomes, func(outcome *Outcome) bool { return outcome.ID == id })
	change(a.outcomes[max(i, 0)])
}

// setOpen marks id's work as on show or not, and reports whether that is news.
func (a *account) setOpen(id spec.ID, open bool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	news := a.open[id] != open
	a.open[id] = open
	return news
}

// start puts work on show, unless its subject's is already.
func (a *account) start(started event.Event) {
	if a.setOpen(started.Subject, true) {
		started.Kind = event.Started
		a.emit(started)
	}
}

// end takes work that went well off the show.
func (a *account) end(finished event.Event) {
	if a.setOpen(finished.Subject, false) {
		finished.Kind = event.Finished
		a.emit(finished)
	}
}

// withProgress emits the events that start and end work. If the work fails, fail emits the last one.
func (a *account) withProgress(id spec.ID, action string, work func() error) error {
	a.start(event.Event{Subject: id, Action: action})
	if err := work(); err != nil {
		return err
	}
	a.end(event.Event{Subject: id})
	return nil
}

func (a *account) note(id spec.ID, words string) {
	a.change(id, func(outcome *Outcome) { outcome.Notes = append(outcome.Notes, words) })
	a.emit.Note(id, words)
}

// noteComplaint records what GKE said of work that turned out well.
func (a *account) noteComplaint(id spec.ID, complaint string) {
	if complaint != "" {
		a.note(id, track.DespiteComplaint(complaint))
	}
}

// fail accounts for the error that ended a step.
func (a *account) fail(ctx context.Context, step *plan.Step, err error) {
	state, message := stateAfter(ctx, err), probe.Brief(gcp.Message(err))
	a.change(step.ID, func(outcome *Outcome) {
		a.incomplete[step.Pool] = true
		outcome.State, outcome.Message, outcome.complaint, outcome.step = state, message, gcp.Message(err), step
		_, outcome.Foreign = errors.AsType[notOurs](err)
		outcome.Undrained, _ = errors.AsType[*drain.Unfinished](err)
		if failure, failed := errors.AsType[*track.Failure](err); failed {
			outcome.Evidence = failure.Evidence
		}
		if stop, advised := errors.AsType[*advisedError](err); advised {
			outcome.Message, outcome.Advice = redact.String(text.Line(stop.Error())), stop.advice
		}
	})
	wasOpen := a.setOpen(step.ID, false)
	switch {
	case state == Failed:
		a.emit.Fail(step.ID, message)
	case wasOpen && isUndrained(err):
		a.emit.Detach(step.ID, "") // The result lists what blocks it.
	case wasOpen:
		a.emit.Detach(step.ID, message)
	}
}

// An advisedError comes with what the user can do about it.
type advisedError struct {
	error
	advice string
}

func (e *advisedError) Unwrap() error { return e.error }

// stateAfter returns the state that an error leaves its subject in.
func stateAfter(ctx context.Context, err error) State {
	_, late := errors.AsType[timedOut](err)
	if late || isUndrained(err) || track.StoppedWaiting(ctx, err) {
		return Running
	}
	return Failed
}

func isUndrained(err error) bool {
	_, undrained := errors.AsType[*drain.Unfinished](err)
	return undrained
}

// skip accounts for a step that is not taken, because ctx has ended or unmet did not succeed.
func (a *account) skip(ctx context.Context, step, unmet *plan.Step) {
	a.change(step.ID, func(outcome *Outcome) {
		// Proof of readiness that is not taken says nothing against the cluster itself.
		if step.Kind != plan.Verify || step.Pool != nil {
			a.incomplete[step.Pool] = true
		}
		if ctx.Err() == nil && outcome.Message == "" {
			outcome.Message = whySkipped(step, unmet)
		}
	})
}

// whySkipped says why a step is not taken, or returns "" if the failure of unmet says it all.
func whySkipped(step, unmet *plan.Step) string {
	ofOwnCluster := unmet.Cluster == step.Cluster && unmet.Pool == nil
	removes := step.Kind == plan.DeletePool || step.Kind == plan.Drain || step.Kind == plan.RespectBudgets
	switch {
	case step.Kind == plan.Verify:
		return ""
	case unmet.Decision() != step.Decision() && !ofOwnCluster:
		return "it has to wait for " + cmp.Or(unmet.Address(), unmet.ID.Name())
	case removes && step.Purpose == plan.Bridging:
		return "it is kept, with any pods that have moved to it, until the roll is finished"
	case removes && step.LivePool != nil:
		return "it is kept until the pools that take over are ready"
	}
	return ""
}

// progress returns how far the pools have come.
func (a *account) progress() plan.Progress {
	a.mu.Lock()
	defer a.mu.Unlock()
	return plan.Progress{Unfinished: len(a.incomplete) > 0, Created: maps.Clone(a.created), Deleted: maps.Clone(a.deleted)}
}

// isComplete reports whether every step of a pool, or with nil of the cluster itself, has succeeded so far.
func (a *account) isComplete(pool *plan.Pool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !a.incomplete[pool]
}

func (a *account) isVerified(pool *plan.Pool) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return pool != nil && a.verified[pool.ID.Pool]
}

func (a *account) spare(id spec.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spared[id.Pool] = true
}

func (a *account) isSpared(id spec.ID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.spared[id.Pool]
}

func (a *account) markCreated(id spec.ID) {
	a.change(id, func(outcome *Outcome) {
		a.created[id.Pool], a.deleted[id.Pool] = true, false
		if outcome.State == Deleted {
			outcome.State = ""
		}
	})
}

// markRemoved records that GKE has accepted our delete of id.
func (a *account) markRemoved(id spec.ID) {
	a.change(id, func(*Outcome) { a.removed = append(a.removed, id) })
}

// markGone records that id no longer exists. That is its outcome, unless it is to be built again.
func (a *account) markGone(id spec.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.deleted[id.Pool] = true
	for _, outcome := range a.outcomes {
		gone := outcome.ID == id || id.Pool == ""
		temporary := outcome.pool != nil && outcome.pool.Temporary && outcome.ID == id
		if temporary || (gone && outcome.Action == plan.Delete) {
			outcome.State = Deleted
		}
	}
}

// markVerified records that pools are ready.
func (a *account) markVerified(pools []*plan.Pool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, pool := range pools {
		a.verified[pool.ID.Pool] = true
	}
}

// markReady gives the cluster, and each of its pools that came through all its steps, its outcome.
func (a *account) markReady(readiness track.Readiness) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.outcomes[0].State, a.outcomes[0].Readiness = Ready, readiness
	for _, outcome := range a.outcomes[1:] {
		if pool := outcome.pool; pool != nil && pool.Stays() && !a.incomplete[pool] {
			outcome.State = Ready
		}
	}
}

// close accounts for what no step has, ends all work that is still on show, and
// returns the outcomes. unverified is true if the plan does not end by verifying the
// cluster. No step may be running.
func (a *account) close(ctx context.Context, c *plan.Cluster, unverified bool) []*Outcome {
	cluster := a.outcomes[0]
	if unverified && cluster.State == "" && c.Action != plan.Delete {
		cluster.State = Untouched
	}
	for _, outcome := range a.outcomes {
		wasOpen := a.setOpen(outcome.ID, false)
		switch {
		case outcome.State != "":
		case ctx.Err() != nil || (wasOpen && cluster.State == Running):
			outcome.State = Running
		default:
			outcome.State = Skipped
		}
		switch {
		case !wasOpen:
		case outcome.State == Running:
			a.emit.Detach(outcome.ID, "")
		case a.created[""]:
			a.emit.Fail(outcome.ID, "not verified, since work on its cluster failed")
		default:
			a.emit.Fail(outcome.ID, "its cluster did not come up")
		}
	}
	return a.outcomes
}
