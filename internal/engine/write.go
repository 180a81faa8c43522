package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// send makes one request.
type send func(context.Context) (*container.Operation, error)

// write is one change to a cluster or pool.
type write struct {
	id    spec.ID
	goal  health.Goal
	limit time.Duration
	// look reads afresh and returns the request that is still needed, or nil.
	// It is called before every attempt.
	look func(ctx context.Context) (send, error)
	// attach follows the resource even if nothing had to be sent.
	attach bool
	// with names the pools that come up as part of it.
	with []string
}

// leastSubmit is the wall time that a write gets however short its limit.
const leastSubmit = time.Minute

// do gets the write accepted and follows it to a verdict. sent is false if
// there was nothing to send; the result is then empty, unless attach is set.
func (w write) do(ctx context.Context, watcher *track.Watcher) (result track.Result, sent bool, err error) {
	client := watcher.Client
	patience := w.limit
	if patience > 0 {
		patience = max(patience, client.Clock.Modelled(leastSubmit))
	}
	submitting, cancel := within(ctx, client, patience)
	defer cancel()
	var op *container.Operation
	err = client.Submit(submitting, func() error {
		request, err := w.look(submitting)
		if err != nil || request == nil {
			return err
		}
		op, err = request(submitting)
		// A reply that was lost may have been a yes.
		sent = sent || err == nil || gcp.IsTransient(err) && !gcp.IsBusy(err)
		if w.goal == health.Absent && gcp.IsNotFound(err) {
			return nil
		}
		return err
	}, func(error) {
		watcher.Emit(event.Event{Kind: event.Progress, Subject: w.id, Stage: "waiting for other work on the cluster"})
	})
	if err != nil || !sent && !w.attach {
		return result, sent, err
	}
	result, err = follow(ctx, watcher, w, op)
	return result, sent, err
}

// follow waits, within the write's limit, for op or whatever is running.
func follow(ctx context.Context, watcher *track.Watcher, w write, op *container.Operation) (track.Result, error) {
	ctx, cancel := within(ctx, watcher.Client, w.limit)
	defer cancel()
	result, err := watcher.Follow(ctx, w.id, w.goal, op, w.with...)
	if err != nil {
		return result, err
	}
	return result, result.Err()
}

// rereads is how often a reply that makes no sense is asked for again before it
// is believed. Any field of a reply may be missing, and a read may trail a write.
const rereads = 3

// reread calls look until it is content, at most rereads times.
func reread(ctx context.Context, client *gcp.Client, look func() (content bool, err error)) error {
	left := rereads
	return client.Poll(ctx, func() (bool, error) {
		content, err := look()
		if err == nil {
			left--
		}
		return content || left == 0, err
	})
}

var (
	errGone        = errors.New("it no longer exists")
	errClusterGone = errors.New("its cluster no longer exists")
)

// Relabel gives a cluster the labels that wanted returns for a fresh read of it,
// unless it has them, and confirms that by reading.
// wanted also gets the further reads from which the labels were completed.
func Relabel(ctx context.Context, watcher *track.Watcher, id spec.ID, wanted func(fresh *container.Cluster, again []*container.Cluster) (map[string]string, error)) error {
	client := watcher.Client
	// final is set once there is no point in sending again.
	var final error
	look := func(ctx context.Context) (send, error) {
		var fresh *container.Cluster
		// The call replaces all labels, so a reply that omits them must not be built on.
		err := reread(ctx, client, func() (content bool, err error) {
			fresh, err = client.Cluster(ctx, id)
			return fresh == nil || len(fresh.ResourceLabels) > 0 && fresh.LabelFingerprint != "", err
		})
		if err != nil {
			return nil, err
		}
		if fresh == nil {
			return nil, errGone
		}
		again, err := completeLabels(ctx, client, id, fresh)
		if err != nil {
			return nil, err
		}
		labels, err := wanted(fresh, again)
		if err != nil || maps.Equal(labels, fresh.ResourceLabels) {
			return nil, err
		}
		if final != nil {
			return nil, final
		}
		request := &container.SetLabelsRequest{ResourceLabels: labels, LabelFingerprint: fresh.LabelFingerprint, ForceSendFields: []string{"ResourceLabels"}}
		return func(ctx context.Context) (*container.Operation, error) {
			return client.GKE.Projects.Locations.Clusters.SetResourceLabels(id.Path(), request).Context(ctx).Do()
		}, nil
	}
	for round := 1; ; round++ {
		result, sent, err := write{id: id, look: look}.do(ctx, watcher)
		// Labels can be set on a cluster that is in trouble; only they count here.
		if _, troubled := errors.AsType[*track.Failure](err); !sent || err != nil && !troubled {
			return err
		}
		if round == rereads || gcp.Complaint(result.Op) != "" {
			final = &track.Failure{Complaint: text.Join(": ", "GKE did not keep the labels", result.Complaint)}
		}
	}
}

func describe(changes []spec.Change) string {
	var parts []string
	for _, change := range changes {
		parts = append(parts, fmt.Sprintf("%s is %s, not %s", change.Argument, change.From, change.To))
	}
	return strings.Join(parts, "; ")
}

// completeLabels reads the cluster some more times, and gives fresh and those
// reads every label that any of them shows. The write replaces all labels, so
// one that a reply left out would be lost for good. If the labels have changed
// meanwhile, fresh's fingerprint fails the write.
func completeLabels(ctx context.Context, client *gcp.Client, id spec.ID, fresh *container.Cluster) (again []*container.Cluster, err error) {
	if fresh.ResourceLabels == nil {
		fresh.ResourceLabels = map[string]string{}
	}
	for range rereads {
		read, err := client.Cluster(ctx, id)
		if err != nil || read == nil {
			return nil, cmp.Or(err, errGone)
		}
		maps.Copy(fresh.ResourceLabels, read.ResourceLabels)
		read.ResourceLabels, again = fresh.ResourceLabels, append(again, read)
	}
	return again, nil
}
