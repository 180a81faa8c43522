package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/explain"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// job carries out the steps of one cluster and its pools, and keeps the account.
type job struct {
	*plan.Cluster
	*track.Watcher
	stack owner.Owner
	order *order
	emit  event.Sink
	wait  track.Wait

	// have is the cluster as last read by the job's main line, and birth the
	// operation that created it in this run.
	have  *container.Cluster
	birth *container.Operation
	// created is true once GKE has accepted our create, and changed once the
	// cluster itself has been written to in any way.
	created, changed bool

	mu       sync.Mutex
	outcomes []*Outcome
	// open holds the subjects whose work is on show.
	open map[spec.ID]bool
}

func newJob(c *plan.Cluster, stack owner.Owner, order *order, options Options) *job {
	j := &job{Cluster: c, stack: stack, order: order, emit: options.Emit, wait: options.Wait, have: c.Seen.Cluster, open: map[spec.ID]bool{}}
	j.outcomes = []*Outcome{{ID: c.ID, Address: c.Address, Action: c.Action}}
	for _, pool := range c.Pools {
		j.outcomes = append(j.outcomes, &Outcome{ID: pool.ID, Address: pool.Address, Action: pool.Action})
		for _, name := range pool.Supersedes {
			j.outcomes = append(j.outcomes, &Outcome{ID: c.ID.WithPool(name), Action: plan.Delete})
		}
	}
	return j
}

// outcome returns the account of id. Only the step working on id may change it.
func (j *job) outcome(id spec.ID) *Outcome {
	for _, o := range j.outcomes {
		if o.ID == id {
			return o
		}
	}
	return j.outcomes[0]
}

// show marks id's work as on show or not, and reports whether that is news.
func (j *job) show(id spec.ID, shown bool) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	news := j.open[id] != shown
	j.open[id] = shown
	return news
}

// step shows a piece of work from its start to its end, and accounts for an error.
func (j *job) step(ctx context.Context, id spec.ID, action string, work func() error) error {
	if j.show(id, true) {
		started := event.Event{Kind: event.Started, Subject: id, Action: action}
		if op := health.Unfinished(j.Seen.Operations, id.Pool); op != nil && action == waiting {
			started.Since = gcp.Time(op.StartTime)
		}
		j.emit(started)
	}
	if err := work(); err != nil {
		j.conclude(ctx, id, err)
		return err
	}
	finished := event.Event{Kind: event.Finished, Subject: id}
	if action == verifying {
		ready := j.outcome(id).Readiness
		finished.Message, finished.Nodes, finished.Workloads = "ready", ready.Nodes, ready.Workloads
		if j.troubled() {
			finished.Message = "running, but not with all of its pools"
		}
	}
	j.show(id, false)
	j.emit(finished)
	return nil
}

// The actions that events name.
const (
	creating  = "creating"
	updating  = "updating"
	deleting  = "deleting"
	waiting   = "waiting"
	verifying = "verifying"
)

// conclude accounts for the error that ended id's work.
func (j *job) conclude(ctx context.Context, id spec.ID, err error) {
	o := j.outcome(id)
	o.complaint = gcp.Message(err)
	o.Message = probe.Brief(o.complaint)
	_, late := errors.AsType[timedOut](err)
	_, held := errors.AsType[blocked](err)
	_, o.Foreign = errors.AsType[notOurs](err)
	kind := event.Failed
	switch {
	case held:
		o.State, kind = Skipped, event.Note
	case late || track.Detached(ctx, err):
		o.State, kind = Running, event.Detached
	default:
		o.State = Failed
	}
	if failure, ok := errors.AsType[*track.Failure](err); ok {
		o.Evidence = failure.Evidence
	}
	if j.show(id, false) || kind == event.Failed {
		j.emit(event.Event{Kind: kind, Subject: id, Message: o.Message})
	}
}

// noteComplaint records what GKE said of work that turned out well.
func (j *job) noteComplaint(id spec.ID, complaint string) {
	if complaint != "" {
		j.note(id, "it turned out well, although GKE reported: "+probe.Brief(complaint))
	}
}

func (j *job) note(id spec.ID, words string) {
	o := j.outcome(id)
	o.Notes = append(o.Notes, words)
	j.emit(event.Event{Kind: event.Note, Subject: id, Message: words})
}

// troubled reports whether anything has failed or was left running.
func (j *job) troubled() bool {
	for _, o := range j.outcomes {
		if o.State == Failed || o.State == Running || o.State == Skipped {
			return true
		}
	}
	return false
}

// finish accounts for the steps that were never reached, and explains failures.
func (j *job) finish(ctx context.Context) {
	cluster := j.outcomes[0]
	for _, o := range j.outcomes {
		shown := j.show(o.ID, false)
		switch {
		case o.State == Failed && !o.Foreign:
			j.explain(ctx, o)
		case o.State != "":
		case cluster.State == Running && shown || ctx.Err() != nil:
			o.State = Running
		default:
			o.State = Skipped
		}
		switch {
		case !shown:
		case o.State == Running:
			j.emit(event.Event{Kind: event.Detached, Subject: o.ID})
		case j.changed:
			j.emit(event.Event{Kind: event.Failed, Subject: o.ID, Message: "not verified, since work on its cluster failed"})
		default:
			j.emit(event.Event{Kind: event.Failed, Subject: o.ID, Message: "its cluster did not come up"})
		}
	}
}

func (j *job) explain(ctx context.Context, o *Outcome) {
	cluster, err := j.Client.Cluster(ctx, j.ID)
	if err != nil {
		cluster = j.have
	}
	condition := health.OfCluster(cluster)
	if o.ID.Pool != "" {
		cluster = j.Client.WithPools(ctx, j.ID, cluster)
		condition = health.OfPool(gcp.PoolOf(cluster, o.ID.Pool))
	}
	o.Kept, o.Broken = condition.Exists && condition.Status != health.Stopping, condition.Troubled()
	if condition.Status == health.Error {
		o.Rebuildable = j.neverCameUp(ctx, o.ID, cluster)
	}
	if cluster == nil && j.Want != nil {
		cluster = j.Want.API
	}
	o.Causes = explain.Failure(ctx, explain.Run{Error: o.complaint, Evidence: o.Evidence, Client: j.Client, ID: o.ID, Cluster: cluster})
}

// timedOut is the end of the time that a timeouts block allows.
type timedOut time.Duration

func (t timedOut) Error() string {
	return fmt.Sprintf("the %s that its timeouts block allows have passed", time.Duration(t))
}

// within ends ctx after a modelled limit, of which zero is none.
func within(ctx context.Context, client *gcp.Client, limit time.Duration) (context.Context, context.CancelFunc) {
	if limit <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, client.Clock.Wall(limit), timedOut(limit))
}
