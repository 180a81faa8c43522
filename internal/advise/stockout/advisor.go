package stockout

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"slipway/internal/check/facts"
	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/track/event"
)

// Advisor listens to a run, and works out advice as soon as a stockout shows.
type Advisor struct {
	connector *gcp.Connector
	plan      *plan.Plan
	// show is called with each new piece of advice, from any goroutine, one call at a time.
	show    func(Advice)
	working sync.WaitGroup

	mu sync.Mutex
	// failed holds the zones that each pool has met a stockout in, as far as they are known.
	failed map[spec.ID][]string
	// turns has a pool's entry held while its advice is worked out. Each is a channel
	// because waiting for a sync.Mutex across a request would stop a fake clock.
	turns  map[spec.ID]chan struct{}
	advice map[spec.ID]Advice
}

// NewAdvisor returns an advisor for a run of the plan.
func NewAdvisor(connector *gcp.Connector, p *plan.Plan, show func(Advice)) *Advisor {
	return &Advisor{
		connector: connector, plan: p, show: show,
		failed: map[spec.ID][]string{}, turns: map[spec.ID]chan struct{}{}, advice: map[spec.ID]Advice{},
	}
}

// Hear takes one event of the run. It returns at once, and works on any advice until ctx ends.
func (a *Advisor) Hear(ctx context.Context, e event.Event) {
	if e.Stockout == nil || a.knowsWhichPool(e.Subject) {
		return
	}
	var news []*plan.Step
	for _, step := range a.stepsFor(e.Subject) {
		if a.record(step.ID, e.Stockout.Zones) {
			news = append(news, step)
		}
	}
	a.working.Go(func() {
		for _, step := range news {
			a.adviseOn(ctx, step)
		}
	})
}

// knowsWhichPool reports whether subject is a cluster whose stockout has been traced to one of its pools.
func (a *Advisor) knowsWhichPool(subject spec.ID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for pool := range a.failed {
		if pool.ClusterID() == subject {
			return true
		}
	}
	return false
}

// stepsFor returns a step for the pool that subject names, or for each pool that its cluster's create call holds.
func (a *Advisor) stepsFor(subject spec.ID) []*plan.Step {
	var found []*plan.Step
	for _, step := range a.plan.Steps() {
		needsVMs := step.Kind == plan.CreatePool || step.Kind == plan.UpdatePool || step.Kind == plan.Await
		if !needsVMs || step.WantPool() == nil {
			continue
		}
		if step.ID == subject {
			return []*plan.Step{step}
		}
		if step.Inline && step.ID.ClusterID() == subject {
			found = append(found, step)
		}
	}
	return found
}

// record notes a pool's failed zones, and reports whether that is news.
func (a *Advisor) record(pool spec.ID, zones []string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	before, seen := a.failed[pool]
	if !seen {
		a.turns[pool] = make(chan struct{}, 1)
	}
	a.failed[pool] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before, zones))))
	return !seen || len(a.failed[pool]) > len(before)
}

// adviseOn works out a pool's advice once at a time, so that later advice always knows of more zones than earlier advice.
func (a *Advisor) adviseOn(ctx context.Context, step *plan.Step) {
	a.mu.Lock()
	turn := a.turns[step.ID]
	a.mu.Unlock()
	turn <- struct{}{}
	defer func() { <-turn }()

	a.mu.Lock()
	failed := a.failed[step.ID]
	earlier, advised := a.advice[step.ID]
	a.mu.Unlock()
	if advised && slices.Equal(earlier.Failed, failed) {
		return
	}
	access := step.Cluster.Seen.Access
	client, err := a.connector.Client(ctx, access)
	if err != nil {
		return
	}
	live, _ := client.Cluster(ctx, step.ID) // Without it, the zones come from the files.
	var advice Advice
	facts.Settle(ctx, a.connector.Client, func(set *facts.Set) { advice = advise(set.As(access), step, live, failed) })
	if ctx.Err() == nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.advice[step.ID] = advice
		a.show(advice)
	}
}

// Wait waits for advice that is being worked out, and returns the latest for each pool.
func (a *Advisor) Wait() []Advice {
	a.working.Wait()
	return slices.SortedFunc(maps.Values(a.advice), func(x, y Advice) int { return strings.Compare(x.Pool.Path(), y.Pool.Path()) })
}
