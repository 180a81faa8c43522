// Package engine observes the cloud and carries out a plan. It keeps no state:
// every write follows a look, so a run that is cut short at any point is
// finished by the next. It emits events and prints nothing.
package engine

import (
	"context"
	"sync"

	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// Options says how to carry a plan out.
type Options struct {
	Connector *gcp.Connector
	Emit      event.Sink
	Wait      track.Wait
}

// Run carries out a plan that has no errors. Clusters proceed in parallel, and
// a failure stops only what depends on it. When ctx ends, Run stops waiting and
// starts nothing more.
func Run(ctx context.Context, p *plan.Plan, options Options) Result {
	watchers := map[*gcp.Client]*track.Watcher{}
	order := newOrder(p)
	jobs := make([]*job, len(p.Clusters))
	var running sync.WaitGroup
	for i, c := range p.Clusters {
		j := newJob(c, p.Owner, order, options)
		jobs[i] = j
		client, err := options.Connector.Client(ctx, c.Seen.Access)
		if err != nil {
			j.conclude(ctx, c.ID, err)
			order.release(c)
			continue
		}
		if watchers[client] == nil {
			watchers[client] = &track.Watcher{Client: client, Emit: options.Emit}
		}
		j.Watcher = watchers[client]
		running.Go(func() {
			defer order.release(c)
			if p.Destroy || c.Action == plan.Delete {
				j.tearDown(ctx)
			} else {
				j.converge(ctx)
			}
			j.finish(ctx)
		})
	}
	running.Wait()

	result := Result{Outcomes: []*Outcome{}}
	for _, j := range jobs {
		result.Outcomes = append(result.Outcomes, j.outcomes...)
	}
	return result
}
