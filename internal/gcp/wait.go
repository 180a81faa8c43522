package gcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
)

const (
	// An end is noticed within pollEvery + sharedAge and a round trip.
	pollEvery = time.Second
	sharedAge = 600 * time.Millisecond
	// minPoll keeps a fast clock from spinning.
	minPoll = 10 * time.Millisecond
	// shareAbove is how many operations of a project are polled one by one.
	shareAbove = 3
	// outageLimit is how long an outage is waited for while writing or waiting.
	outageLimit = 5 * time.Minute
	// outageTries is the fewest tries in an outage, however fast the clock runs.
	outageTries = 6
	// staleLimit is how often a write may lose a race before that is a failure.
	staleLimit = 8
	// statuslessLimit is how many replies without a status make an operation lost.
	statuslessLimit = 5
)

// ErrLostContact means that we could no longer watch work that may still be running.
var ErrLostContact = errors.New("lost contact with Google")

// outage tracks a run of transient faults.
type outage struct {
	since  time.Time
	faults int
}

// hasLastedTooLong counts one more fault, and reports whether it is time to give up.
func (o *outage) hasLastedTooLong(c *Client) bool {
	if o.faults == 0 {
		o.since = time.Now()
	}
	o.faults++
	return o.faults >= outageTries && c.Clock.Since(o.since) > outageLimit
}

// Submit calls attempt until it succeeds or fails for good. It repeats after
// transient faults, lost replies and stale reads, and for as long as the cluster
// is busy, calling busy (which may be nil) each time.
//
// GKE's writes take no request id, so a write whose reply was lost may have
// landed: attempt must look first, and send only what is still needed.
func (c *Client) Submit(ctx context.Context, attempt func() error, busy func(error)) error {
	var down outage
	backoff, stale := newBackoff(), 0
	for {
		err := attempt()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case IsBusy(err):
			down = outage{}
			if busy != nil {
				busy(err)
			}
		case IsTransient(err):
			if down.hasLastedTooLong(c) {
				return err
			}
		case isStale(err) && stale < staleLimit:
			stale++
		default:
			return err
		}
		if err := c.pause(ctx, max(backoff.Pause(), retryAfter(err))); err != nil {
			return err
		}
	}
}

func (c *Client) pause(ctx context.Context, d time.Duration) error {
	return c.Clock.Sleep(ctx, max(d, c.Clock.Modelled(minPoll)))
}

// Poll calls look now and then every second until it reports true. It waits through
// transient faults; one that lasts, or a token that expires for good, ends in
// ErrLostContact.
func (c *Client) Poll(ctx context.Context, look func() (done bool, err error)) error {
	var down outage
	for {
		done, err := look()
		switch {
		case err == nil && done:
			return nil
		case err == nil:
			down = outage{}
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case Code(err) == http.StatusUnauthorized, has[*CredentialsError](err), IsTransient(err) && down.hasLastedTooLong(c):
			return fmt.Errorf("%w: %w", ErrLostContact, err)
		case !IsTransient(err):
			return err
		}
		if err := c.pause(ctx, pollEvery); err != nil {
			return err
		}
	}
}

// Await follows an operation in id's location to its end, passing each
// unfinished state to seen. It returns nil if the operation cannot be followed:
// it has no name, GKE has forgotten it, or we may not read it. That says nothing
// of how the work went, so the caller looks at the resource either way.
func (c *Client) Await(
	ctx context.Context, id spec.ID, op *container.Operation, seen func(*container.Operation),
) (*container.Operation, error) {
	if op == nil || (Done(op) && op.Name == "") {
		return op, nil
	}
	name := cmp.Or(op.Name, op.SelfLink)
	if name == "" {
		return nil, nil
	}
	waiters := c.waiters(id.Project)
	waiters.Add(1)
	defer waiters.Add(-1)
	statusless := 0
	err := c.Poll(ctx, func() (bool, error) {
		latest, err := c.operation(ctx, id, path.Base(name), waiters.Load() > shareAbove)
		switch {
		case isUnreadable(err):
			op = nil
			return true, nil
		case err != nil:
			return false, err
		case Done(latest):
			op = latest
			return true, nil
		case latest.Status != "":
			statusless = 0
		case statusless == statuslessLimit:
			op = nil
			return true, nil
		default:
			statusless++
		}
		seen(latest)
		return false, nil
	})
	return op, err
}

// isUnreadable reports whether Google has refused for good to show something, though it accepts the credentials.
func isUnreadable(err error) bool {
	return Code(err) != 0 && Code(err) != http.StatusUnauthorized && !IsTransient(err)
}

// operation reads one operation, from the project's shared list if many are awaited.
func (c *Client) operation(ctx context.Context, id spec.ID, name string, shared bool) (*container.Operation, error) {
	if shared {
		age := max(sharedAge, c.Clock.Modelled(minPoll))
		history, err := c.Operations(asSharedPoll(ctx), id.Project, age)
		if err == nil && history.byName[name] != nil {
			return history.byName[name], nil
		}
	}
	return c.GKE.Projects.Locations.Operations.Get(id.Parent() + "/operations/" + name).Context(ctx).Do()
}
