//go:build peers && unix

package terraform

import (
	"fmt"
	"testing"
	"time"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// compare runs a command bare and under slipway by turns. It reports the CPU time
// of the whole process tree, and the wall time that slipway adds. prepare, if
// given, runs before each, untimed.
func compare(b *testing.B, s *stage, line string, prepare func()) {
	testenv.Binary(b)
	var took, used [2]time.Duration
	for b.Loop() {
		for i := range took {
			if prepare != nil {
				prepare()
			}
			s.bare = i == 0
			cmd, began := s.command(line), time.Now()
			s.wantCode(0, s.Spawn(cmd).Wait())
			took[i] += time.Since(began)
			used[i] += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
	}
	each := func(d time.Duration) float64 { return d.Seconds() * 1000 / float64(b.N) }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(each(used[0]), "bare-cpu-ms")
	b.ReportMetric(used[1].Seconds()/used[0].Seconds(), "cpu-ratio")
	b.ReportMetric(each(took[1]-took[0]), "added-ms")
}

// BenchmarkOverhead measures one cluster with three pools, alone and among 500
// other resources, at 50 ms a request. The simulator's operations take no time.
func BenchmarkOverhead(b *testing.B) {
	small := cluster("main", removeDefault, unprotected)
	for i := range 3 {
		small += pool(fmt.Sprint("p", i), "main", fmt.Sprintf(`name = "p%d"`, i))
	}
	large := small + `
resource "terraform_data" "other" {
  count = 500
  input = { index = count.index }
}`
	for _, tool := range tools {
		b.Run(tool+"/small", func(b *testing.B) { benchmarkFolder(b, tool, small) })
		b.Run(tool+"/large", func(b *testing.B) { benchmarkFolder(b, tool, large) })
	}
}

func benchmarkFolder(b *testing.B, tool, config string) {
	start := func(b *testing.B) *stage {
		s := &stage{Env: testenv.Start(b, sim.Options{Latency: 50 * time.Millisecond}), t: b, tool: tool, dir: b.TempDir()}
		s.write(config)
		s.Init(s.dir, tool)
		return s
	}
	built := func(b *testing.B) *stage {
		s := start(b)
		s.Must(s.dir, tool, "apply", "-auto-approve")
		return s
	}
	b.Run("pass-through", func(b *testing.B) { compare(b, start(b), "version", nil) })
	b.Run("plan-new", func(b *testing.B) { compare(b, start(b), "plan", nil) })
	b.Run("plan-unchanged", func(b *testing.B) { compare(b, built(b), "plan", nil) })
	b.Run("apply-new", func(b *testing.B) {
		s := start(b)
		compare(b, s, apply, func() { s.Must(s.dir, tool, "destroy", "-auto-approve") })
	})
	b.Run("apply-unchanged", func(b *testing.B) { compare(b, built(b), apply, nil) })
	// The rest have no shortcut.
	b.Run("apply-unchanged-new-checkout", func(b *testing.B) {
		s := built(b)
		compare(b, s, apply, func() { s.write(config) })
	})
	withPool := config + pool("added", "main", `name = "added"`)
	// Without an edit, slipway wrongly expects no change, and so plans twice.
	for name, edited := range map[string]bool{"apply-new-pool": true, "apply-new-pool-unedited": false} {
		b.Run(name, func(b *testing.B) {
			s := built(b)
			s.write(withPool)
			compare(b, s, apply, func() {
				s.Must(s.dir, tool, "destroy", "-auto-approve", "-target=google_container_node_pool.added")
				if edited {
					s.write(withPool)
				}
			})
		})
	}
}
