package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// remainder is what still separates a resource from its declaration.
type remainder struct {
	calls   []fields.Call
	changes []spec.Change
}

// update is the in-place changes to one cluster or pool.
type update struct {
	step plan.Decision
	// all allows any change, and not only those that the plan showed.
	all   bool
	limit time.Duration
	// pending reads afresh.
	pending func(context.Context) (remainder, error)
	// before, if set, does what must precede each call.
	before func(context.Context) error
}

// agreed returns what is pending once two reads in a row agree on it. Calls
// replace whole lists and maps, so one that was built on a reply with a part
// missing would erase that part.
func (u update) agreed(ctx context.Context) (remainder, error) {
	left, err := u.pending(ctx)
	for i := 0; i < rereads && err == nil; i++ {
		earlier := left
		if left, err = u.pending(ctx); slices.Equal(left.changes, earlier.changes) {
			break
		}
	}
	return left, err
}

// next returns the first call that the approved plan covers, or nil.
func (u update) next(left remainder) *fields.Call {
	for i, call := range left.calls {
		if u.all || slices.ContainsFunc(u.step.Changes, func(change spec.Change) bool { return slices.Contains(call.Arguments, change.Argument) }) {
			return &left.calls[i]
		}
	}
	return nil
}

// update sends one call at a time, each built from a fresh read, until none is
// left. A call that ends with nothing changed is a failure, whatever GKE says.
func (j *job) update(ctx context.Context, u update) error {
	id := u.step.ID
	var last track.Result
	// tried holds the states from which a call has run to its end.
	tried := map[string]int{}
	for {
		if u.before != nil {
			if err := u.before(ctx); err != nil {
				return err
			}
		}
		from := ""
		look := func(ctx context.Context) (send, error) {
			var left remainder
			err := reread(ctx, j.Client, func() (content bool, err error) {
				left, err = u.agreed(ctx)
				return u.next(left) == nil || tried[describe(left.changes)] == 0, err
			})
			call := u.next(left)
			if err != nil || call == nil {
				return nil, err
			}
			// A call whose operation was lost may never have run, and gets another try.
			if from = describe(left.changes); tried[from] >= rereads || tried[from] > 0 && last.Op != nil {
				return nil, unchanged(last, *call, left)
			}
			j.emit(event.Event{Kind: event.Progress, Subject: id, Stage: strings.Join(call.Arguments, ", ")})
			return func(ctx context.Context) (*container.Operation, error) { return call.Send(ctx, j.Client.GKE, id) }, nil
		}
		result, sent, err := write{id: id, limit: u.limit, look: look}.do(ctx, j.Watcher)
		if err != nil {
			return err
		}
		j.noteComplaint(id, last.Complaint)
		if !sent {
			return nil
		}
		last = result
		tried[from]++
	}
}

func unchanged(last track.Result, call fields.Call, left remainder) error {
	changes := slices.DeleteFunc(left.changes, func(change spec.Change) bool { return !slices.Contains(call.Arguments, change.Argument) })
	complaint := gcp.Complaint(last.Op)
	if complaint == "" {
		complaint = text.Join(": ", "GKE finished the update, but it did not take effect", describe(changes))
	}
	return &track.Failure{Complaint: complaint, Evidence: last.Evidence}
}
