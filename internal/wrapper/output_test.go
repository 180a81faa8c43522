//go:build unix

package wrapper_test

import (
	"strings"
	"testing"
)

func TestASlowReaderGetsAllOfTheOutput(t *testing.T) {
	s := newStage(t, gkeFolder, otherChange)
	// That is more than one pipe holds and less than two, so the stand-in ends while its output waits.
	s.Set(`ON_APPLY=yes 123456789 | head -n 11000; echo last; touch ended`)
	const line = `"$0" tofu destroy -auto-approve | { until [ -f ended ]; do sleep 0.1; done; sleep 3; cat; }`
	result := s.Spawn(s.Command(s.dir, "sh", "-c", line, s.tofu().Path)).Wait()
	if want := strings.Repeat("123456789\n", 11000) + "last\n"; result.Stdout != want {
		t.Errorf("got %d bytes of %d\n%s", len(result.Stdout), len(want), result.Stderr)
	}
}
