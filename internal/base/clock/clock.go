// Package clock is time as slipway waits on it, which runs fast against the simulator.
package clock

import (
	"context"
	"time"
)

// Clock converts between modelled durations, which all waiting logic is
// written in, and wall time. Timestamps are always wall time. The zero Clock
// is the real one.
type Clock struct {
	// Speed is how many modelled seconds pass in a real one.
	Speed float64
}

func (c Clock) speed() float64 {
	if c.Speed <= 0 {
		return 1
	}
	return c.Speed
}

// Wall returns how long the modelled duration d really takes.
func (c Clock) Wall(d time.Duration) time.Duration { return time.Duration(float64(d) / c.speed()) }

// Modelled returns how long the wall duration d is in modelled time. It stops
// at about 146 years, so that the zero Time is long ago at any speed.
func (c Clock) Modelled(d time.Duration) time.Duration {
	const longest = 1 << 62
	return time.Duration(max(min(float64(d)*c.speed(), longest), -longest))
}

// Since returns the modelled time that has passed since t.
func (c Clock) Since(t time.Time) time.Duration { return c.Modelled(time.Since(t)) }

// Sleep waits for the modelled duration d, or returns why ctx ended.
func (c Clock) Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(c.Wall(d))
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
