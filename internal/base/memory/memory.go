// Package memory measures the heap, and sets the pace of garbage collection.
package memory

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Live returns the bytes that were in use at the last garbage collection.
func Live() int64 { return read("/gc/heap/live:bytes") }

// Exceeds reports whether more than limit bytes are in use. Once the heap, with
// its garbage, is a quarter larger than that, it collects garbage to find out.
func Exceeds(limit int64) bool {
	if read("/memory/classes/heap/objects:bytes") > limit+limit/4 {
		runtime.GC()
	}
	return Live() > limit
}

func read(metric string) int64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

const (
	// A heap may grow by slack between collections, or by minPercent if that is more.
	slack      = 24 << 20
	minPercent = 30
	// Go's own pace is kept for a small heap, where collections cost little.
	maxPercent = 100
)

// Pace makes collections more frequent as the heap grows. By default Go lets a
// heap double between two, so that half of a large one is garbage. It does
// nothing if the user has set GOGC.
func Pace() {
	if os.Getenv("GOGC") == "" {
		afterEachCollection(func() { debug.SetGCPercent(percentFor(Live())) })
	}
}

func percentFor(live int64) int { return int(min(max(100*slack/max(live, 1), minPercent), maxPercent)) }

func afterEachCollection(do func()) {
	// Nothing refers to this object, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*byte), func(struct{}) {
		do()
		afterEachCollection(do)
	}, struct{}{})
}
