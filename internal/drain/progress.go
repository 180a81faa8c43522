package drain

import (
	"fmt"
	"math"
	"time"

	"slipway/internal/kube"
	"slipway/internal/track/event"
)

// Each delay below is in modelled time, which is real time except against the
// simulator, whose clock runs faster. There it still lasts atLeast.

// blockedLimit is how long a drain waits when only a person can help. It leaves time for a quick fix.
var blockedLimit = delay{modelled: 5 * time.Minute, atLeast: 10 * time.Second}

// stallLimits is how long a drain may make no progress while it waits for something that may pass.
var stallLimits = map[BlockerKind]delay{
	NotReady:     {modelled: 30 * time.Minute, atLeast: time.Minute},
	LastReplicas: {modelled: 30 * time.Minute, atLeast: time.Minute},
	// An eviction that was cut short, or that the budget's controller did not see
	// end, is charged to the budget for two minutes.
	BudgetSpent: {modelled: 30 * time.Minute, atLeast: 150 * time.Second},
	// GKE, too, allows an hour for a pod's grace period.
	Stopping: {modelled: 65 * time.Minute, atLeast: time.Minute},
}

var (
	// reportEvery keeps a large drain from flooding a log.
	reportEvery = delay{modelled: 2 * time.Second, atLeast: 200 * time.Millisecond}
	// A blocker is shown as a problem once it has lasted this long.
	showLastingAfter = delay{modelled: 10 * time.Second, atLeast: time.Second}
	showPassingAfter = delay{modelled: 2 * time.Minute, atLeast: 8 * time.Second}
)

// progress follows how a drain is getting on, and reports that in events.
type progress struct {
	pool     *livePool
	result   Result
	blockers []Blocker

	// leastToDo is the least work that has been left so far, and advanced is when it got there.
	leastToDo int
	advanced  time.Time
	reported  time.Time
	// limit is the longest that any blocker seen since advanced may be waited for.
	limit delay
	// blockedSince holds when each present blocker was first seen.
	blockedSince map[blockerID]time.Time
	shown        map[blockerID]bool
}

type blockerID struct {
	kind          BlockerKind
	workload, pod string
}

func newProgress(pool *livePool) *progress {
	return &progress{pool: pool, leastToDo: math.MaxInt, advanced: time.Now(), shown: map[blockerID]bool{}}
}

// update takes in the latest survey of the pool's nodes and pods. total counts every pod that has been on the pool.
func (p *progress) update(s *survey, total int, blockers []Blocker) {
	result := Result{Nodes: len(s.poolNodes), Moved: total - s.left(), Left: s.left()}
	toDo := s.stepsLeft()
	if toDo < p.leastToDo || result.Moved > p.result.Moved {
		p.leastToDo, p.advanced, p.limit = toDo, time.Now(), blockedLimit
	}
	p.result, p.blockers = result, blockers
	p.extendLimit()
	p.showProblems()

	if time.Since(p.reported) < p.pool.wallTime(reportEvery) {
		return
	}
	p.reported = time.Now()
	tally := p.tally()
	for _, blocker := range blockers {
		tally.Waiting = append(tally.Waiting, blocker.Workload.String())
	}
	percent := 100
	if tally.Total > 0 {
		percent = 100 * tally.Ready / tally.Total
	}
	p.pool.watcher.Emit(event.Event{Kind: event.Progress, Subject: p.pool.id, Stage: stageOf(s), Percent: &percent, Pods: tally})
}

func (p *progress) tally() *event.Tally {
	return &event.Tally{Ready: p.result.Moved, Total: p.result.Moved + p.result.Left}
}

func stageOf(s *survey) string {
	switch {
	case !s.isPrepared():
		return "cordoning"
	case s.left() > 0:
		return "moving pods"
	}
	return "starting pods"
}

// showProblems emits each blocker, with its fix, once it has lasted long enough to be a problem.
func (p *progress) showProblems() {
	present := map[blockerID]time.Time{}
	for _, blocker := range p.blockers {
		id, patience := blockerID{kind: blocker.Kind, workload: blocker.Workload.String()}, showLastingAfter
		if blocker.Kind.mayPass() {
			id.pod, patience = blocker.Pod, showPassingAfter
		}
		since, known := p.blockedSince[id]
		if !known {
			since = time.Now()
		}
		present[id] = since
		if !p.shown[id] && time.Since(since) >= p.pool.wallTime(patience) {
			p.shown[id] = true
			p.pool.watcher.Emit(event.Event{Kind: event.Evidence, Subject: p.pool.id, Message: blocker.Message() + "\n" + blocker.Fix()})
		}
	}
	p.blockedSince = present
}

// endpointAway reports that the drain is waiting for the Kubernetes API. What
// blocked it before is no longer known.
func (p *progress) endpointAway(err error) {
	p.blockers = nil
	reason := kube.Reason(err)
	p.pool.watcher.Emit(event.Event{Kind: event.Progress, Subject: p.pool.id, Stage: "reconnecting", Pods: p.tally(), Message: reason})
}

func (p *progress) stalledFor() time.Duration { return time.Since(p.advanced) }

// extendLimit raises the limit of the present stall to what its blockers call for.
func (p *progress) extendLimit() {
	for _, blocker := range p.blockers {
		if longer, passes := stallLimits[blocker.Kind]; passes && p.pool.wallTime(longer) > p.pool.wallTime(p.limit) {
			p.limit = longer
		}
	}
}

// giveUpIfStalled returns an error once the drain has made no progress for too long.
func (p *progress) giveUpIfStalled() error {
	if p.stalledFor() <= p.pool.wallTime(p.limit) {
		return nil
	}
	return fmt.Errorf("no pod has moved for %.0f minutes", p.limit.modelled.Minutes())
}
