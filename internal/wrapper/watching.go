package wrapper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

const (
	// scoutEvery is how often a project's operations are listed during an apply,
	// but never more often than scoutLeast in wall time.
	scoutEvery = 3 * time.Second
	scoutLeast = 200 * time.Millisecond
	// lastWord is how long we may take to see the end of what Terraform has seen end.
	lastWord = 1200 * time.Millisecond
)

// sightings is what watching has turned up. It is safe for concurrent use.
type sightings struct {
	mu       sync.Mutex
	watchers map[*gcp.Client]*track.Watcher
	// evidence has an entry for whatever an operation was seen on.
	evidence map[spec.ID][]probe.Item
}

func (r *run) watcher(ctx context.Context, s *subject) (*track.Watcher, error) {
	client, err := r.client(ctx, s)
	if err != nil {
		return nil, err
	}
	r.seen.mu.Lock()
	defer r.seen.mu.Unlock()
	if r.seen.watchers[client] == nil {
		r.seen.watchers[client] = &track.Watcher{Client: client, Emit: r.progress.Emit}
	}
	return r.seen.watchers[client], nil
}

// follow shows one piece of work on id until it ends or ctx does. With a nil op
// it is whatever is under way.
func (r *run) follow(ctx context.Context, w *track.Watcher, id spec.ID, op *container.Operation) error {
	started, goal := event.Event{Kind: event.Started, Subject: id, Action: "waiting"}, health.Present
	if op != nil {
		switch started.Since = gcp.Time(op.StartTime); op.OperationType {
		case gcp.CreateCluster, gcp.CreatePool:
			started.Action = "creating"
		case gcp.DeleteCluster, gcp.DeletePool:
			started.Action, goal = "deleting", health.Absent
		default:
			started.Action = "updating"
		}
	}
	w.Emit(started)
	result, err := w.Follow(ctx, id, goal, op)
	r.seen.mu.Lock()
	r.seen.evidence[id] = append(r.seen.evidence[id], result.Evidence...)
	r.seen.mu.Unlock()

	switch {
	case err != nil:
		w.Emit(event.Event{Kind: event.Detached, Subject: id})
	case result.State == health.Failed:
		w.Emit(event.Event{Kind: event.Failed, Subject: id, Message: probe.Brief(result.Complaint)})
	case result.Complaint != "":
		w.Emit(event.Event{Kind: event.Note, Subject: id, Message: "GKE reported an error, but it is running: " + probe.Brief(result.Complaint)})
		fallthrough
	default:
		w.Emit(event.Event{Kind: event.Finished, Subject: id})
	}
	return err
}

// watch shows GKE's side of the work while Terraform applies it, until stop is called.
func (r *run) watch(ctx context.Context, work subjects) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	type project struct {
		access *spec.Access
		name   string
	}
	projects := map[project]subjects{}
	for _, s := range work {
		if key := (project{s.access, cmp.Or(s.wanted.Project, s.ID.Project)}); key.name != "" {
			projects[key] = append(projects[key], s)
		}
	}
	scouting, stopScouting := context.WithCancel(ctx)
	var running sync.WaitGroup
	for key, all := range projects {
		running.Go(func() {
			w, err := r.watcher(scouting, all[0])
			if err != nil {
				return
			}
			r.scout(scouting, w, key.name, all, func(id spec.ID, op *container.Operation, done func()) {
				running.Go(func() {
					defer done()
					_ = r.follow(ctx, w, id, op) // What counts is the look afterwards.
				})
			})
		})
	}
	return func() {
		stopScouting()
		defer time.AfterFunc(max(r.Connector.Clock.Wall(lastWord), scoutLeast), cancel).Stop()
		running.Wait()
		cancel()
	}
}

// scout finds the operations that the provider starts, and has each followed.
func (r *run) scout(ctx context.Context, w *track.Watcher, project string, work subjects, follow func(spec.ID, *container.Operation, func())) {
	clusters := map[spec.ID]bool{}
	for _, s := range work {
		clusters[s.ID.WithPool("")], clusters[s.wanted.WithPool("")] = true, true
	}
	// A name that only the apply makes known is taken to be any new cluster in its location.
	ours := func(id spec.ID, op *container.Operation) bool {
		unnamed := clusters[spec.ID{Project: project, Location: id.Location}] || clusters[spec.ID{Project: project}]
		if unnamed && op.OperationType == gcp.CreateCluster && !gcp.Time(op.StartTime).Before(r.noted.Truncate(time.Second)) {
			clusters[id] = true
		}
		return clusters[id]
	}
	followed := map[string]bool{}
	var busy sync.Map
	clock := w.Client.Clock
	for clock.Sleep(ctx, max(scoutEvery, clock.Modelled(scoutLeast))) == nil {
		history, err := w.Client.Operations(ctx, project, 0)
		if err != nil && !gcp.IsTransient(err) && ctx.Err() == nil {
			r.say("GKE's progress in %s cannot be shown: %s", project, gcp.Message(err))
			return
		}
		for _, cluster := range history.Clusters() {
			cluster.Project = project
			for _, op := range history.Of(cluster) {
				if op.Status == "" || gcp.Done(op) || followed[op.Name] || !ours(cluster, op) {
					continue
				}
				id := cluster.WithPool(gcp.Target(op))
				if _, taken := busy.LoadOrStore(id, true); !taken {
					followed[op.Name] = true
					follow(id, op, func() { busy.Delete(id) })
				}
			}
		}
	}
}

// waiting returns the context of one of slipway's own waits.
func (r *run) waiting(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.Timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("the --timeout of %s has passed", r.Timeout))
}

// detached ends a run that has stopped waiting for work which goes on.
func (r *run) detached(why error) error {
	r.say("Stopped waiting: %s. GKE goes on, and nothing is lost. To attach again:", gcp.Message(why))
	r.showCommand(r.again(r.Adopt))
	return stillRunning
}

// settle waits for GKE to finish with the subjects, and gives them the time to
// recover that a complaint may call for.
func (r *run) settle(ctx context.Context, busy subjects) error {
	ctx, cancel := r.waiting(ctx)
	defer cancel()
	errs := make([]error, len(busy))
	var running sync.WaitGroup
	for i, s := range busy {
		r.settled[s.ID] = true
		running.Go(func() {
			w, err := r.watcher(ctx, s)
			if err == nil {
				history, _ := w.Client.Operations(ctx, s.ID.Project, time.Second)
				err = r.follow(ctx, w, s.ID, cmp.Or(health.Unfinished(history.Of(s.ID), s.ID.Pool), s.witnessed))
			}
			errs[i] = err
		})
	}
	running.Wait()
	if at := slices.IndexFunc(errs, func(err error) bool { return err != nil }); at >= 0 {
		return r.detached(cmp.Or(context.Cause(ctx), errs[at]))
	}
	return nil
}
