package track

import (
	"context"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/health/probe"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// How often evidence is gathered, in modelled time.
const (
	firstGather = 2 * time.Second
	gatherEvery = 5 * time.Second
	// gatherShare is added for each resource that is followed, to keep a fleet inside API quotas.
	gatherShare = 500 * time.Millisecond
)

// These are wall times.
const (
	// minGather keeps a fast clock from spinning.
	minGather = 50 * time.Millisecond
	// lastGather is how long the round after a failure may take.
	lastGather = 10 * time.Second
)

// WithCluster is the stage of a pool that is part of its cluster's create.
const WithCluster = "with its cluster"

// A monitor reports progress and gathers evidence beside a wait, so that
// neither delays noticing the end.
type monitor struct {
	*Watcher
	id spec.ID
	// with names the pools that come up as part of the work.
	with     []string
	gatherer *probe.Gatherer
	cancel   context.CancelFunc
	rounds   sync.WaitGroup
	// staged is true once the operation has had a stage.
	staged bool

	mu     sync.Mutex
	latest event.Event
}

// startMonitor starts gathering evidence on id, unless the work deletes it. op may be nil.
func (w *Watcher) startMonitor(ctx context.Context, id spec.ID, goal health.Goal, op *container.Operation, with []string) *monitor {
	var since time.Time
	if op != nil {
		since = gcp.Time(op.StartTime)
	}
	m := &monitor{Watcher: w, id: id, with: with, gatherer: probe.NewGatherer(w.Client, id, since)}
	m.latest = event.Event{Kind: event.Progress, Subject: id}
	ctx, m.cancel = context.WithCancel(ctx)
	if goal == health.Present {
		m.rounds.Go(func() { m.gatherRounds(ctx) })
	}
	if op != nil && op.OperationType == upgradeNodes {
		m.rounds.Go(func() { m.watchBudgets(ctx) })
	}
	return m
}

// stop ends the gathering, after one more round if the work failed, and returns what was found.
func (m *monitor) stop(ctx context.Context, failed bool) []probe.Item {
	m.cancel()
	m.rounds.Wait()
	if failed {
		ctx, cancel := context.WithTimeout(ctx, lastGather)
		defer cancel()
		m.gather(ctx)
	}
	return m.gatherer.Items()
}

func (m *monitor) gatherRounds(ctx context.Context) {
	clock := m.Client.Clock
	for pause := firstGather; ; pause = gatherEvery {
		forFleet := time.Duration(m.following.Load()) * gatherShare
		if clock.Sleep(ctx, max(pause, forFleet, clock.Modelled(minGather))) != nil {
			return
		}
		m.gather(ctx)
	}
}

func (m *monitor) gather(ctx context.Context) {
	cluster, _ := m.Client.Cluster(ctx, m.id) // What cannot be read is no evidence.
	report := m.gatherer.Gather(ctx, cluster)
	m.showUrgent(m.id, report.New)
	if ctx.Err() != nil {
		return // The counts were cut short.
	}
	if vms, counted := report.Total(); counted && vms.Wanted > 0 {
		m.update(func(e *event.Event) { e.Nodes = tally(vms) })
	}
	for _, pool := range m.with {
		if vms, counted := report.VMs[pool]; counted {
			m.Emit(event.Event{Kind: event.Progress, Subject: m.id.WithPool(pool), Stage: WithCluster, Nodes: tally(vms)})
		}
	}
}

func tally(vms gcp.VMs) *event.Tally {
	return &event.Tally{Ready: min(vms.Running, vms.Wanted), Total: vms.Wanted}
}

// update changes part of the progress, and emits the whole.
func (m *monitor) update(change func(*event.Event)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.latest)
	m.Emit(m.latest)
}

func (m *monitor) showOperation(op *container.Operation) {
	stage, percent := Progress(op)
	// With nothing to tell, the stage that the caller named stands.
	if stage != "" || m.staged {
		m.staged = true
		m.update(func(e *event.Event) { e.Stage, e.Percent = stage, percent })
	}
}

func (m *monitor) showResource(condition health.Health, verdict health.Verdict) {
	switch verdict.State {
	case health.Settling:
		m.update(func(e *event.Event) { e.Stage, e.Percent = "giving it time to settle", nil })
	case health.Pending:
		m.update(func(e *event.Event) { e.Stage, e.Percent = strings.ToLower(condition.Status), nil })
	}
}
