package memory

import (
	"runtime"
	"testing"
)

func TestALargerHeapHasLessGarbage(t *testing.T) {
	for live, want := range map[int64]int{0: 100, 10 << 20: 100, 48 << 20: 50, 1 << 30: 30} {
		if got := percentFor(live); got != want {
			t.Errorf("at %d bytes: got %d%%, want %d%%", live, got, want)
		}
	}
}

func TestLiveCountsWhatIsHeld(t *testing.T) {
	held := make([]byte, 32<<20)
	runtime.GC()
	if live := Live(); live < int64(len(held)) {
		t.Errorf("got %d bytes", live)
	}
	runtime.KeepAlive(held)
}
