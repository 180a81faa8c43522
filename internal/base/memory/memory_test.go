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

func TestExceedsCountsWhatIsHeldButNoGarbage(t *testing.T) {
	held := make([]byte, 64<<20)
	if !Exceeds(32 << 20) {
		t.Error("what is held was not counted")
	}
	runtime.KeepAlive(held)
	if Exceeds(32 << 20) {
		t.Error("garbage was counted")
	}
}
