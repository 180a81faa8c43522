package gcp

import (
	"math/rand/v2"
	"time"
)

const (
	firstBackoff   = 200 * time.Millisecond
	longestBackoff = 5 * time.Second
	backoffGrowth  = 1.7
)

// jitteredBackoff gives random pauses below a ceiling that grows with each.
type jitteredBackoff struct{ ceiling time.Duration }

func newBackoff() *jitteredBackoff { return &jitteredBackoff{ceiling: firstBackoff} }

// Pause returns the next pause. Its seed is the time and not a global source,
// so that a test on a fake clock repeats exactly.
func (b *jitteredBackoff) Pause() time.Duration {
	source := rand.New(rand.NewPCG(uint64(time.Now().UnixNano()), uint64(b.ceiling)))
	pause := time.Duration(1 + source.Int64N(int64(b.ceiling)))
	b.ceiling = min(time.Duration(float64(b.ceiling)*backoffGrowth), longestBackoff)
	return pause
}
