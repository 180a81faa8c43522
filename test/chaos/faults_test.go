package chaos

import (
	"net/http"
	"sync"
	"time"

	"slipway/internal/sim"
)

// misbehave injects a random choice of passing faults. sparse reports whether
// replies may lack fields.
func (w *world) misbehave() (calm func(), sparse bool) {
	var faults []sim.Fault
	add := func(name string, fault sim.Fault) bool {
		chosen := w.dice.oneIn(4)
		if chosen {
			w.logf("fault: %s", name)
			faults = append(faults, fault)
		}
		return chosen
	}
	add("lost replies to writes", sim.LoseReply().Writes().If(w.sometimes(2)))
	add("lost replies", sim.LoseReply().If(w.sometimes(10)))
	add("429s", sim.Refuse(http.StatusTooManyRequests).If(w.inBursts()))
	add("503s", sim.Refuse(http.StatusServiceUnavailable).If(w.sometimes(6)))
	add("operations expire", sim.Before(func(sim.Request) { w.cloud.ExpireOperations() }).If(w.sometimes(3)))
	add("operations cannot be listed", w.unreadableOperations())
	add("missing zones", sim.MissingZones().If(w.sometimes(2)))

	rarity, dropping := 10<<w.dice.upTo(5), chance(w.dice.Uint64())
	sparse = add("dropped fields", sim.DropFieldsIf(func(path string) bool { return dropping.upTo(rarity, path) == 0 }).If(w.sometimes(2)))
	return w.cloud.Inject(faults...), sparse
}

// sometimes picks one request in n.
func (w *world) sometimes(n int) func(sim.Request) bool {
	own := chance(w.dice.Uint64())
	return func(r sim.Request) bool { return own.upTo(n, r.Method, r.Path) == 0 }
}

// inBursts picks all requests during a few seconds of every half minute.
func (w *world) inBursts() func(sim.Request) bool {
	const period = 31 * time.Second / speed
	start := time.Now().Add(-time.Duration(w.dice.upTo(int(period))))
	length := time.Duration(1+w.dice.upTo(6)) * time.Second / speed
	return func(sim.Request) bool { return time.Since(start)%period < length }
}

// unreadableOperations returns a fault that keeps GKE's record of operations from being read whole.
func (w *world) unreadableOperations() sim.Fault {
	return pick(w.dice, sim.Refuse(http.StatusForbidden), sim.Refuse(http.StatusServiceUnavailable), sim.MissingZones()).
		On("operations.list").Service("container")
}

// hurry has operations end after a few polls, until it is undone.
func (w *world) hurry(takes time.Duration) (undo func()) {
	return w.cloud.Inject(sim.End(sim.Outcome{Takes: takes}))
}

// trials runs a command a few times under faults, sometimes two at once. It
// calls after with the ending of each run whose word can be taken.
func (w *world) trials(after func(ending), args ...string) {
	w.t.Helper()
	for range 1 + w.dice.upTo(3) {
		calm, sparse := w.misbehave()
		var rival sync.WaitGroup
		raced := w.dice.oneIn(6)
		if raced {
			f := w.randomFate()
			rival.Go(func() { w.run(f, args...) })
		}
		end := w.run(w.randomFate(), args...)
		rival.Wait()
		calm()
		w.judgeDeletions()
		if !end.killed && !raced && !sparse {
			after(end)
		}
		time.Sleep(time.Duration(w.dice.upTo(1<<w.dice.upTo(11))) * time.Second / speed)
	}
}

// endure runs trials of a command, and then runs it in peace, when it must
// succeed. amiss says what is still wrong, or "". It is asked after every run
// that claims success.
func (w *world) endure(amiss func() string, args ...string) {
	w.t.Helper()
	check := func(end ending) {
		if end.code != 0 {
			return
		}
		if wrong := amiss(); wrong != "" {
			w.fatalf("success was claimed, but %s", wrong)
		}
	}
	w.trials(check, args...)

	end := w.run(fate{}, args...)
	// A run that attaches to a create which then fails leaves the rebuild to the
	// next. If GKE has forgotten that create, the run after that must name it.
	for tries := 3 * w.failures; end.code == 1 && tries > 0; tries-- {
		end = w.run(fate{}, append(args, printedReplacements(end.output)...)...)
	}
	w.judgeDeletions()
	if end.code != 0 {
		w.fatalf("an undisturbed run ended with %d", end.code)
	}
	check(end)
}

// refuse runs trials of a command, and then runs it in peace, when it must fail.
// It returns what that last run printed.
func (w *world) refuse(args ...string) string {
	w.t.Helper()
	check := func(end ending) {
		if end.code == 0 {
			w.fatalf("success was claimed for what must be refused")
		}
	}
	w.trials(check, args...)
	end := w.run(fate{}, args...)
	w.judgeDeletions()
	check(end)
	return end.output
}
