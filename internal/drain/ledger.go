package drain

import "sync"

// Ledger holds the evictions that have been asked for, which a watch shows only
// a moment later. Without a common one, the drains of two pools could each take
// a workload's last spare replica. The zero value is ready for use.
type Ledger struct {
	// mu is held from counting a workload's ready pods until its evictions are entered.
	mu sync.Mutex
	// asked holds the UIDs of the pods whose eviction is under way or was accepted.
	asked map[string]bool
}

// The caller of these holds mu.

func (l *Ledger) has(uid string) bool { return l.asked[uid] }

func (l *Ledger) add(uid string) {
	if l.asked == nil {
		l.asked = map[string]bool{}
	}
	l.asked[uid] = true
}

func (l *Ledger) remove(uid string) { delete(l.asked, uid) }
