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

const (
	firstGather = 2 * time.Second
	gatherEvery = 5 * time.Second
	// gatherShare spaces the rounds of a fleet, to stay inside API quotas.
	gatherShare = 500 * time.Millisecond
	// minGather and lastGather are wall times.
	minGather  = 50 * time.Millisecond
	lastGather = 10 * time.Second
)

// WithCluster is the stage of a pool that is part of its cluster's create.
const WithCluster = "with its cluster"

// lookout reports progress and gathers evidence beside the wait, so that
// neither delays noticing the end.
type lookout struct {
	*Watcher
	id       spec.ID
	with     []string
	gatherer *probe.Gatherer
	// close ends the gathering, after one more round if asked, and returns what was found.
	close func(again bool) []probe.Item
	// told is true once the operation has had a stage.
	told bool

	mu     sync.Mutex
	latest event.Event
}

func (w *Watcher) newLookout(ctx context.Context, id spec.ID, goal health.Goal, op *container.Operation, with []string) *lookout {
	l := &lookout{Watcher: w, id: id, with: with, latest: event.Event{Kind: event.Progress, Subject: id}}
	since := time.Time{}
	if op != nil {
		since = gcp.Time(op.StartTime)
	}
	l.gatherer = probe.NewGatherer(w.Client, id, since)
	rounds, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	if goal == health.Present {
		running.Go(func() {
			for pause := firstGather; ; pause = gatherEvery {
				pause = max(pause, time.Duration(w.following.Load())*gatherShare, w.Client.Clock.Modelled(minGather))
				if w.Client.Clock.Sleep(rounds, pause) != nil {
					return
				}
				l.gather(rounds)
			}
		})
	}
	l.close = func(again bool) []probe.Item {
		stop()
		running.Wait()
		if again {
			last, cancel := context.WithTimeout(ctx, lastGather)
			defer cancel()
			l.gather(last)
		}
		return l.gatherer.Items()
	}
	return l
}

func (l *lookout) gather(ctx context.Context) {
	cluster, _ := l.Client.Cluster(ctx, l.id) // What cannot be read is no evidence.
	report := l.gatherer.Gather(ctx, cluster)
	l.show(l.id, report.New)
	if vms, counted := report.Total(); counted && vms.Wanted > 0 && ctx.Err() == nil {
		l.update(func(e *event.Event) { e.Nodes = tally(vms) })
	}
	for _, pool := range l.with {
		if vms, counted := report.VMs[pool]; counted && ctx.Err() == nil {
			l.Emit(event.Event{Kind: event.Progress, Subject: l.id.WithPool(pool), Stage: WithCluster, Nodes: tally(vms)})
		}
	}
}

// show emits the evidence that should not wait for the end.
func (w *Watcher) show(id spec.ID, items []probe.Item) {
	for _, item := range items {
		if item.Urgent {
			w.Emit(event.Event{Kind: event.Evidence, Subject: id.WithPool(item.Pool), Message: item.Message})
		}
	}
}

func tally(vms gcp.VMs) *event.Tally {
	return &event.Tally{Ready: min(vms.Running, vms.Wanted), Total: vms.Wanted}
}

func (l *lookout) update(change func(*event.Event)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.latest)
	l.Emit(l.latest)
}

func (l *lookout) operation(op *container.Operation) {
	stage, percent := Progress(op)
	// With nothing to tell, the stage that the caller named stands.
	if stage != "" || l.told {
		l.told = true
		l.update(func(e *event.Event) { e.Stage, e.Percent = stage, percent })
	}
}

func (l *lookout) resource(condition health.Health, verdict health.Verdict) {
	switch verdict.State {
	case health.Settling:
		l.update(func(e *event.Event) { e.Stage, e.Percent = "giving it time to settle", nil })
	case health.Pending:
		l.update(func(e *event.Event) { e.Stage, e.Percent = strings.ToLower(condition.Status), nil })
	}
}
