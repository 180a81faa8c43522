package facts

import (
	"cmp"
	"context"
	"strings"
	"time"

	"slipway/internal/gcp"
	"slipway/internal/spec"
)

const (
	// readLimit and RunLimit bound the wait for a service that is down. They
	// are wall time, since a sound simulator answers at once at any speed.
	readLimit = 6 * time.Second
	RunLimit  = 10 * time.Second
	// batchWait is how long the rules wait for slow reads before they run again
	// on the answers that are in, which may lead to further reads.
	batchWait = 300 * time.Millisecond
)

// Connect returns the client for an access.
type Connect func(context.Context, *spec.Access) (*gcp.Client, error)

// Set holds the facts of one run. It does not change while rules are looking
// at it, and is not safe for concurrent use.
type Set struct {
	ctx     context.Context
	connect Connect
	// facts holds a Fact[T] of the type that belongs to each key, or nil while
	// it is being read.
	facts   map[key]any
	results chan result
	// answering holds the services that have answered any question.
	answering map[string]bool
	// oneAccess is true if every access has the same credentials, so that keys leave it out.
	oneAccess bool
	// inFlight counts the reads that have not ended.
	inFlight int
	// sawPending is true if the rules have met a pending fact since they last began.
	sawPending bool
}

// key identifies a read. A question starts with its service's name and a slash.
type key struct {
	access   *spec.Access
	question string
}

// result is what a read sends back when it ends.
type result struct {
	key  key
	fact any
	// known is true if the fact holds a value.
	known bool
}

// Settle calls rules until they ask for nothing that is not yet in. With a nil
// connect, it calls them once and every fact is unknown.
func Settle(ctx context.Context, connect Connect, rules func(*Set)) {
	(*Memory)(nil).Settle(ctx, connect, rules)
}

// Memory keeps facts from one Settle to the next. All who use one must have the
// same credentials. Its zero value is empty, and a nil one keeps nothing.
type Memory struct {
	facts     map[key]any
	answering map[string]bool
}

// Settle is the function Settle, which reads nothing that the memory holds.
func (m *Memory) Settle(ctx context.Context, connect Connect, rules func(*Set)) {
	ctx, cancel := context.WithTimeout(ctx, RunLimit)
	set := &Set{ctx: ctx, connect: connect, facts: map[key]any{}, results: make(chan result), answering: map[string]bool{}}
	if m != nil {
		if m.facts == nil {
			m.facts, m.answering = set.facts, set.answering
		}
		set.facts, set.answering, set.oneAccess = m.facts, m.answering, true
	}
	defer set.discardUnfinished()
	defer cancel()
	for {
		set.sawPending = false
		rules(set)
		if !set.sawPending {
			return
		}
		set.awaitBatch()
	}
}

// awaitBatch waits for one read to end, and then for the rest unless they are slow.
func (s *Set) awaitBatch() {
	s.store(<-s.results)
	timeout := time.After(batchWait)
	for s.inFlight > 0 {
		select {
		case r := <-s.results:
			s.store(r)
		case <-timeout:
			return
		}
	}
}

// discardUnfinished waits for the cancelled reads that no rule needs any more, so that none outlives the run.
func (s *Set) discardUnfinished() {
	for ; s.inFlight > 0; s.inFlight-- {
		delete(s.facts, (<-s.results).key)
	}
}

func (s *Set) store(r result) {
	s.facts[r.key] = r.fact
	s.inFlight--
	if r.known {
		service, _, _ := strings.Cut(r.key.question, "/")
		s.answering[service] = true
	}
}

// Cloud is Google Cloud as seen with one set of credentials.
type Cloud struct {
	set    *Set
	access *spec.Access
	// whyBlind says why nothing can be asked, or is "".
	whyBlind string
}

// As returns the facts that access can read.
func (s *Set) As(access *spec.Access) Cloud {
	if s.connect == nil {
		return Cloud{whyBlind: Offline}
	}
	return Cloud{set: s, access: access}
}

// Without returns a Cloud where every fact is unknown for the given reason.
func (c Cloud) Without(why string) Cloud { return Cloud{whyBlind: cmp.Or(c.whyBlind, why)} }

// ReadsNothing reports whether every read is skipped, and its fact left unknown.
func (c Cloud) ReadsNothing() bool { return c.whyBlind != "" }

// reader makes the requests for one fact.
type reader[T any] func(context.Context, *gcp.Client) Fact[T]

// ask returns the answer to a question, and starts read if nobody has asked yet.
func ask[T any](c Cloud, question string, read reader[T]) Fact[T] {
	if c.ReadsNothing() {
		return Fact[T]{Why: c.whyBlind}
	}
	set, k := c.set, key{c.access, question}
	if set.oneAccess {
		k.access = nil
	}
	stored, started := set.facts[k]
	if fact, ended := stored.(Fact[T]); ended {
		return fact
	}
	if !started {
		set.facts[k] = nil
		set.inFlight++
		go func() {
			fact := read.run(set.ctx, set.connect, c.access)
			set.results <- result{k, fact, fact.Known}
		}()
	}
	set.sawPending = true
	return Fact[T]{Pending: true}
}

func (read reader[T]) run(ctx context.Context, connect Connect, access *spec.Access) Fact[T] {
	// The client outlives the run, so it is not made under the run's deadline.
	client, err := connect(context.WithoutCancel(ctx), access)
	if err != nil {
		return anonymous[T](err)
	}
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	return read(ctx, client)
}
