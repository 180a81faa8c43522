package clock

import (
	"testing"
	"time"
)

func TestTheZeroTimeIsLongAgoAtAnySpeed(t *testing.T) {
	for _, speed := range []float64{0, 1, 120, 1e6} {
		if got := (Clock{Speed: speed}).Since(time.Time{}); got < 100*365*24*time.Hour {
			t.Errorf("speed %v: got %v", speed, got)
		}
	}
}
