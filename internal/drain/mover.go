package drain

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"slipway/internal/kube"
	"slipway/internal/kube/workload"
)

var (
	// idleTick is how often a drain looks again when no watch reports a change.
	idleTick = delay{modelled: time.Second, atLeast: 50 * time.Millisecond}
	// refusalPause is how long a pod whose eviction was refused is left alone.
	refusalPause = delay{modelled: 5 * time.Second, atLeast: 250 * time.Millisecond}
	// replacementLimit is how long a controller of unknown size gets to create a pod's replacement.
	replacementLimit = delay{modelled: time.Minute, atLeast: 10 * time.Second}
)

// A step looks at every pod, and a busy cluster reports changes without pause.
// So each step is followed by a rest, in which changes add up for the next.
const (
	restPerStep = 3
	longestRest = 100 * time.Millisecond
)

// mover evicts a pool's pods. One goroutine owns it; evictions and watches run beside that.
type mover struct {
	*livePool
	options  Options
	mirrors  *mirrors
	memory   *memory
	holds    *holds
	progress *progress
	growth   growth

	// started is set once the first snapshot has been taken in.
	started bool
	disks   map[workload.Name]*workload.Disk
	// awaySince is when the API last stopped answering, or zero while it answers.
	awaySince time.Time

	inFlight int
	replies  chan reply
	workers  sync.WaitGroup
}

// reply is the outcome of one eviction.
type reply struct {
	eviction
	err error
}

func newMover(pool *livePool, options Options) *mover {
	return &mover{
		livePool: pool,
		options:  options,
		mirrors:  newMirrors(),
		memory:   newMemory(cmp.Or(options.Ledger, &Ledger{})),
		holds:    newHolds(pool.wallTime(refusalPause)),
		progress: newProgress(pool),
		growth:   growthOf(pool.cluster, pool.id.Pool),
		replies:  make(chan reply, maxInFlight),
	}
}

// run takes a step whenever something has changed, until the drain is done or cannot go on.
func (m *mover) run(ctx context.Context) (Result, error) {
	ctx, stop := context.WithCancel(ctx)
	defer m.workers.Wait()
	defer stop()
	m.workers.Go(func() { m.mirrors.run(ctx, m.api, m.wallTime(retryDelay)) })

	for {
		began := time.Now()
		done, err := m.step(ctx)
		if done {
			return m.progress.result, nil
		}
		if err == nil {
			time.Sleep(min(restPerStep*time.Since(began), longestRest))
			err = m.awaitChange(ctx)
		}
		if err != nil {
			return m.progress.result, &Unfinished{Pool: m.id, Result: m.progress.result, Blockers: m.progress.blockers, Cause: err}
		}
	}
}

// step looks at the cluster once, and does all that can be done now.
func (m *mover) step(ctx context.Context) (done bool, err error) {
	now, err := m.mirrors.snapshot()
	if err != nil {
		return false, m.sitOut(ctx, err)
	}
	if !m.started {
		m.memory.recall(m.id.Pool, now.nodes)
		m.readDisks(ctx, now)
		m.started = true
	}
	s, blockers := m.surveyAndEvict(ctx, now)
	m.progress.update(s, len(m.memory.seen), blockers)
	if s.isDone() {
		return m.confirm(ctx, now)
	}
	m.noteAnswer()
	if !s.isPrepared() {
		if stays, err := m.poolStays(ctx, s); stays || err != nil {
			return stays, err
		}
		return false, m.cordon(ctx, s)
	}
	if m.progress.stalledFor() > m.wallTime(replacementLimit) {
		m.memory.expectFewer(s)
	}
	if m.options.UntilDone {
		return false, nil
	}
	return false, m.progress.giveUpIfStalled()
}

// surveyAndEvict sorts a snapshot and, once every node is prepared, sends the
// evictions that are due. It returns what holds up the rest.
func (m *mover) surveyAndEvict(ctx context.Context, now snapshot) (*survey, []Blocker) {
	m.memory.ledger.mu.Lock()
	defer m.memory.ledger.mu.Unlock()
	s := m.memory.survey(m.id.Pool, now)
	if !s.isPrepared() {
		return s, nil
	}
	return s, m.evict(ctx, s)
}

// sitOut returns nil while it is worth waiting for the API to answer again.
// Nothing is evicted meanwhile, since we cannot see what is ready.
func (m *mover) sitOut(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, kube.ErrNotListed):
		return nil
	case !mayPass(err):
		return err
	case m.awaySince.IsZero():
		m.awaySince = time.Now()
	case time.Since(m.awaySince) > m.wallTime(outageLimit):
		return err
	}
	m.progress.endpointAway(err)
	return nil
}

// noteAnswer ends an outage. The time that it took does not count as a stall.
func (m *mover) noteAnswer() {
	if !m.awaySince.IsZero() {
		m.awaySince = time.Time{}
		m.progress.advanced = time.Now()
	}
}

// readDisks learns where the pods' disks can be attached. Without the right to
// read them, the scheduler is the first to know.
func (m *mover) readDisks(ctx context.Context, now snapshot) {
	hasClaim := func(volume workload.Volume) bool { return volume.Type == workload.ClaimVolume }
	if slices.ContainsFunc(now.pods, func(pod *workload.Pod) bool { return slices.ContainsFunc(pod.Volumes, hasClaim) }) {
		m.disks = workload.Read(ctx, m.api, workload.Pods, workload.Disks).Disks
	}
}

// confirm checks on a fresh read that the drain is done, since a watch may lag.
func (m *mover) confirm(ctx context.Context, now snapshot) (done bool, err error) {
	fresh, err := now.refreshed(ctx, m.api)
	if err != nil {
		return false, m.sitOut(ctx, err)
	}
	m.memory.ledger.mu.Lock()
	defer m.memory.ledger.mu.Unlock()
	return m.memory.survey(m.id.Pool, fresh).isDone(), nil
}

// poolStays reports whether the pool turns out not to be going. Nodes that bear no mark
// of a drain may be those of its replacement, which another run is moving the pods to.
func (m *mover) poolStays(ctx context.Context, s *survey) (bool, error) {
	hasDrainedNode := slices.ContainsFunc(slices.Collect(maps.Values(s.poolNodes)), isPrepared)
	if hasDrainedNode || m.options.StillGoes == nil {
		return false, nil
	}
	goes, err := m.options.StillGoes(ctx)
	return err == nil && !goes, err
}

// cordon prepares every node before any pod is evicted, so that no pod moves twice.
func (m *mover) cordon(ctx context.Context, s *survey) error {
	counts := m.memory.countsByNode(s)
	return m.patchNodes(ctx, func(node *workload.Node) *kube.NodePatch {
		return preparation(node, counts[node.Name], m.memory.autoscaling)
	})
}

// evict sends the evictions that are due, and returns what holds up the rest.
func (m *mover) evict(ctx context.Context, s *survey) []Blocker {
	c := chooser{
		memory:       m.memory,
		holds:        m.holds,
		room:         &room{open: openNodes(s), disks: m.disks, growth: m.growth},
		othersMoving: s.missing() > 0,
		budgets:      workload.IndexBudgets(s.budgets),
		slots:        maxInFlight - m.inFlight,
		spent:        map[*workload.Budget]bool{},
	}
	c.choose(s.groups)
	for _, e := range c.evictions {
		m.inFlight++
		m.memory.hasEvicted = true
		m.memory.ledger.add(e.pod.UID)
		m.holds.sent(e)
		m.workers.Go(func() { m.replies <- reply{e, m.send(ctx, e)} })
	}
	return c.blockers
}

// lastEvictions is how long, in real time, the evictions in flight get after Ctrl-C.
const lastEvictions = 2 * time.Second

// send makes one eviction, and lets it outlive ctx for a moment. The API server
// charges the budget first, so one that is cut short would use it up for nothing.
func (m *mover) send(ctx context.Context, e eviction) error {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(lastEvictions, cancel) })
	defer stop()
	return m.api.Evict(lingering, e.pod.Namespace, e.pod.Name, e.pod.UID)
}

// awaitChange waits until there is a reason to take another step.
func (m *mover) awaitChange(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case r := <-m.replies:
		m.receive(r)
	case <-m.mirrors.changed:
	case <-time.After(m.wallTime(idleTick)):
	}
	for len(m.replies) > 0 {
		m.receive(<-m.replies)
	}
	return nil
}

// receive takes in the reply to an eviction.
func (m *mover) receive(r reply) {
	m.inFlight--
	if m.holds.answered(r.eviction, r.err) {
		return
	}
	m.memory.ledger.mu.Lock()
	defer m.memory.ledger.mu.Unlock()
	m.memory.ledger.remove(r.pod.UID)
}
