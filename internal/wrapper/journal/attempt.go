package journal

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// heartbeat is how often a running apply renews its entries.
	heartbeat = 20 * time.Second
	// lease is how long an entry outlasts the heartbeat that renewed it.
	lease = 2 * heartbeat
	// outputLag is how much later than Terraform prints a line slipway may read it.
	outputLag = 2 * time.Second
)

// Attempt keeps the entries of one apply true while it runs. Whenever the run is
// killed, each entry spans only the time in which it can have sent that create.
type Attempt struct {
	// Noted is the time on its entries.
	Noted time.Time

	journal *Journal
	changed chan struct{}
	stop    func()

	mu      sync.Mutex
	entries map[string]Entry
	// announced holds the addresses that Terraform has said it is creating.
	announced map[string]bool
}

// Begin notes the intents, and renews them until End. announces says whether
// Creating will be called as Terraform starts on each; if not, any may start at
// any time. The Attempt works even after an error, but only for this run.
func (j *Journal) Begin(ctx context.Context, intents []Entry, announces bool) (*Attempt, error) {
	a := &Attempt{Noted: Now(), journal: j, changed: make(chan struct{}, 1), entries: map[string]Entry{}, announced: map[string]bool{}}
	for _, intent := range intents {
		intent.Stage, intent.Noted, intent.From, intent.Begun = Creating, a.Noted, a.Noted, !announces
		a.entries[intent.Address] = intent
	}
	err := a.renew(ctx)

	// An interrupted Terraform goes on for a while, so the heartbeat does too.
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { a.beat(beating) })
	a.stop = func() {
		stop()
		running.Wait()
	}
	return a, err
}

func (a *Attempt) beat(ctx context.Context) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-a.changed:
		}
		_ = a.renew(ctx) // An entry that is not renewed proves less, which is safe.
	}
}

// renew extends each entry past the next heartbeat. One whose create has not
// begun also gives up the time that has passed.
func (a *Attempt) renew(ctx context.Context) error {
	now := Now()
	a.mu.Lock()
	for address, entry := range a.entries {
		entry.Until = now.Add(lease)
		if entry.Begun {
			entry.Until = entry.Until.Add(clockSkew)
		} else {
			entry.From = a.justBefore(now)
		}
		a.entries[address] = entry
	}
	entries := slices.Collect(maps.Values(a.entries))
	a.mu.Unlock()
	return a.journal.Write(ctx, Edit{Add: entries})
}

// justBefore returns the earliest time at which Terraform can have printed a line that is read now.
func (a *Attempt) justBefore(now time.Time) time.Time {
	return slices.MaxFunc([]time.Time{a.Noted, now.Add(-outputLag)}, time.Time.Compare)
}

// Creating records that Terraform has started to create the resource at address.
func (a *Attempt) Creating(address string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	entry, noted := a.entries[address]
	a.announced[address] = true
	if !noted || entry.Begun {
		return
	}
	entry.Begun, entry.From = true, a.justBefore(Now())
	a.entries[address] = entry
	select {
	case a.changed <- struct{}{}:
	default: // A renewal is due already.
	}
}

// End follows Terraform's exit. Of the creates that were never announced, it
// keeps those that mayHaveBegun accepts. The rest were never sent.
func (a *Attempt) End(ctx context.Context, mayHaveBegun func(address string) bool) error {
	a.stop()
	a.mu.Lock()
	defer a.mu.Unlock()
	var edit Edit
	for address, entry := range a.entries {
		if !a.announced[address] && !mayHaveBegun(address) {
			edit.Remove = append(edit.Remove, entry)
			continue
		}
		if !entry.Begun {
			entry.Begun, entry.From = true, a.Noted
		}
		entry.Until = Now().Add(clockSkew)
		edit.Add = append(edit.Add, entry)
	}
	return a.journal.Write(ctx, edit)
}
