package gcp

import (
	"context"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"slipway/internal/base/clock"
)

// pace is how fast one project's requests to a service may go. No minute holds
// more than burst + 60 × perSecond of them.
type pace struct{ burst, perSecond int }

var paces = map[string]pace{
	// GKE allows 3,000 a minute. This leaves room for polls and other tools.
	"container": {burst: 600, perSecond: 35},
	// Compute Engine has a limit for each group of methods. The lowest known for reads is 1,500 a minute.
	"compute": {burst: 600, perSecond: 14},
}

// pacer keeps each project's requests under Google's limits.
type pacer struct {
	clock clock.Clock

	mu      sync.Mutex
	budgets map[budgetKey]*budget
}

type budgetKey struct{ service, project string }

// budget is what is left of one project's requests to one service.
type budget struct {
	limiter *rate.Limiter
	// refills is when Google will take requests again, after it has refused one for its rate.
	refills time.Time
}

type sharedPollKey struct{}

// asSharedPoll marks the poll that serves a whole project. It never queues, or
// a fleet's creates would delay noticing their own ends.
func asSharedPoll(ctx context.Context) context.Context {
	return context.WithValue(ctx, sharedPollKey{}, true)
}

// budgetFor returns the budget that req draws on, or nil if it is not paced. The caller holds mu.
func (p *pacer) budgetFor(req *http.Request) *budget {
	key := budgetKey{serviceOf(req), projectOf(req)}
	pace, paced := paces[key.service]
	if !paced || req.Context().Value(sharedPollKey{}) != nil {
		return nil
	}
	if p.budgets[key] == nil {
		interval := p.clock.Wall(time.Second / time.Duration(pace.perSecond))
		p.budgets[key] = &budget{limiter: rate.NewLimiter(rate.Every(interval), pace.burst)}
	}
	return p.budgets[key]
}

// wait returns when req may be sent.
func (p *pacer) wait(req *http.Request) error {
	p.mu.Lock()
	budget := p.budgetFor(req)
	p.mu.Unlock()
	if budget == nil {
		return nil
	}
	turn := budget.limiter.Reserve()
	// Google may refuse another request while this one waits, so the refill is looked at again.
	for delay := turn.Delay(); ; delay = 0 {
		delay = max(delay, p.untilRefill(budget))
		if delay <= 0 {
			return nil
		}
		if err := p.clock.Sleep(req.Context(), p.clock.Modelled(delay)); err != nil {
			turn.Cancel() // Those behind need not wait for a request that is never sent.
			return err
		}
	}
}

func (p *pacer) untilRefill(b *budget) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return time.Until(b.refills)
}

// pauseUntilRefill holds back the requests that share req's budget. Compute
// Engine refills its limits at the start of each minute.
func (p *pacer) pauseUntilRefill(req *http.Request) {
	minute := p.clock.Wall(time.Minute)
	p.mu.Lock()
	defer p.mu.Unlock()
	if budget := p.budgetFor(req); budget != nil {
		budget.refills = time.Now().Truncate(minute).Add(minute)
	}
}
