package sim

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Inject adds faults, and returns a function that takes them away again.
func (c *Cloud) Inject(faults ...Fault) (remove func()) {
	var added []*armedFault
	for _, f := range faults {
		added = append(added, &armedFault{Fault: f})
	}
	c.faults.edit(func(all []*armedFault) []*armedFault { return append(all, added...) })
	return func() {
		c.faults.edit(func(all []*armedFault) []*armedFault {
			return slices.DeleteFunc(all, func(f *armedFault) bool { return slices.Contains(added, f) })
		})
	}
}

// ClearFaults takes away every fault, the scenario's included. Projects keep their settings.
func (c *Cloud) ClearFaults() { c.faults.edit(func([]*armedFault) []*armedFault { return nil }) }

// armedFault is a fault that has been injected, with a count of the requests that have met its conditions.
type armedFault struct {
	Fault
	met atomic.Int64
}

type faultSet struct {
	mu  sync.Mutex
	all []*armedFault // replaced, never changed
}

func (s *faultSet) edit(fn func([]*armedFault) []*armedFault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = fn(slices.Clone(s.all))
}

func (s *faultSet) matching(r Request) (found []*armedFault) {
	s.mu.Lock()
	all := s.all
	s.mu.Unlock()
	for _, f := range all {
		if !slices.ContainsFunc(f.conditions, func(meets func(Request) bool) bool { return !meets(r) }) {
			found = append(found, f)
		}
	}
	return found
}

// hits counts a request against the fault and reports whether the fault
// applies to it. For a remembered fault the caller holds the lock.
func (f *armedFault) hits(w *world) bool {
	earlier := int(f.met.Add(1)) - 1
	if f.remembered != "" {
		earlier = w.spent[f.remembered]
		if earlier < f.skip+f.times {
			w.commit(change{Spent: map[string]int{f.remembered: earlier + 1}})
		}
	}
	if earlier < f.skip {
		return false
	}
	position := earlier - f.skip
	if f.period > 0 {
		position %= f.period
	}
	return f.times == 0 || position < f.times
}

// lockAndHit is hits for callers that do not hold the lock.
func (c *Cloud) lockAndHit(f *armedFault) (hit bool) {
	if f.remembered == "" {
		return f.hits(nil)
	}
	// If the world cannot be read, the request itself reports that.
	_ = c.transact(func(time.Time) error {
		hit = f.hits(c.world)
		return nil
	})
	return hit
}

func (c *Cloud) faultsBefore(call *call) error {
	matching := c.faults.matching(call.Request)
	for _, f := range matching {
		if f.before != nil && c.lockAndHit(f) {
			if err := f.before(c, call); err != nil {
				return err
			}
		}
	}
	call.faults = matching
	return nil
}

func (c *Cloud) faultsAfter(call *call, body []byte) []byte {
	for _, f := range call.faults {
		if f.after != nil && c.lockAndHit(f) {
			body = f.after(call, body)
		}
	}
	return body
}

func (c *call) runAfterHooks() {
	for _, fn := range c.afterHooks {
		fn(c.Request)
	}
}

// outcomeOf returns how the operation that call is about to start will end:
// as the project's state forces it to, or else as the first fault says.
func (c *Cloud) outcomeOf(call *call, forced *Outcome) Outcome {
	if forced != nil {
		return *forced
	}
	for _, f := range call.faults {
		if f.outcome != nil && f.hits(c.world) {
			return *f.outcome
		}
	}
	return Outcome{}
}
