//go:build peers && unix

// Package bench times slipway's commands beside OpenTofu with the stock
// provider, against the simulator. docs/benchmarks.md gives the method.
package bench

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const latency = 50 * time.Millisecond

var (
	peer   = flag.Bool("peer", true, "measure OpenTofu too, which takes far longer")
	binary = flag.String("binary", "", "the absolute `path` of a slipway to measure, such as a release, in place of a plain build")
)

// site is a simulator with a folder that is built on it.
type site struct {
	*testenv.Env
	dir   string
	peak  string
	speed float64
}

func newSite(b *testing.B, speed float64, file string) *site {
	b.Helper()
	s := &site{Env: testenv.Start(b, sim.Options{Speed: speed}), speed: speed, peak: filepath.Join(b.TempDir(), "peak")}
	s.dir = testenv.Dir(b, map[string]string{"main.tf": file})
	if out, err := exec.Command("go", "build", "-o", s.peak, "./peak").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return s
}

// cost is what one run of a command took. OpenTofu's memory includes the provider's.
type cost struct {
	wall     time.Duration
	memory   float64
	requests int
}

func (s *site) once(b *testing.B, program string, args ...string) cost {
	b.Helper()
	cmd, figures := s.Command(s.dir, program, args...), s.peak+".out"
	if program == "slipway" && *binary != "" {
		cmd.Path = *binary
	}
	cmd.Path, cmd.Args = s.peak, append([]string{s.peak, figures, cmd.Path}, cmd.Args[1:]...)
	s.Cloud.ClearRequests()
	if result := s.Spawn(cmd).Wait(); result.Code != 0 {
		b.Fatalf("%.3000s", result)
	}
	c := cost{requests: len(s.Cloud.Requests())}
	written, err := os.ReadFile(figures)
	if err == nil {
		_, err = fmt.Sscan(string(written), &c.wall, &c.memory)
	}
	if err != nil {
		b.Fatal(err)
	}
	return c
}

// median runs a command that changes nothing up to nine times, for about five seconds.
func (s *site) median(b *testing.B, program string, args ...string) cost {
	b.Helper()
	var costs []cost
	for began := time.Now(); len(costs) < 9 && time.Since(began) < 5*time.Second; {
		costs = append(costs, s.once(b, program, args...))
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
	return costs[len(costs)/2]
}

func report(b *testing.B, who string, c cost) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.wall.Seconds(), who+"-s")
	b.ReportMetric(c.memory/(1<<20), who+"-MB")
	b.ReportMetric(float64(c.requests), who+"-requests")
}

func compare(b *testing.B, ours, theirs cost) {
	report(b, "tofu", theirs)
	b.ReportMetric(theirs.wall.Seconds()/ours.wall.Seconds(), "x-faster")
	b.ReportMetric(theirs.memory/ours.memory, "x-leaner")
}
