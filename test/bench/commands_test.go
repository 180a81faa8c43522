//go:build peers && unix

package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

var sizes = []int{1, 100, 1000}

func forEachSize(b *testing.B, run func(b *testing.B, n int)) {
	for _, n := range sizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) { run(b, n) })
	}
}

// realTime gives every request from now on the latency, in wall time. slipway
// then waits as it would on Google, and stays inside the API's quota.
func (s *site) realTime() *site {
	s.Cloud.Inject(sim.Delay(time.Duration(float64(latency) * s.speed)))
	s.Unset("SLIPWAY_SIM_SPEED")
	return s
}

// BenchmarkCommands takes a fleet through the other commands. Operations end at
// once, so the figures are the clients' own cost and the requests' latency.
func BenchmarkCommands(b *testing.B) {
	forEachSize(b, func(b *testing.B, n int) {
		ours := newSite(b, instant, fleet(n, providerPoll)).realTime()
		repeated := func(name, args string) {
			b.Run(name, func(b *testing.B) { report(b, "slipway", ours.median(b, "slipway", strings.Fields(args)...)) })
		}
		repeated("check-offline", "check --offline")
		repeated("check", "check")
		repeated("plan-new", "plan")
		created := ours.once(b, "slipway", "apply", "--auto-approve", "--wait", "vms")
		b.Run("apply-new", func(b *testing.B) { report(b, "slipway", created) })
		repeated("status", "status")
		repeated("output", "output -json")
		repeated("kubeconfig", "kubeconfig")
		repeated("explain-cluster", "explain --cluster "+clusterName(0))
		repeated("leftovers", "leftovers")
		b.Run("destroy", func(b *testing.B) { report(b, "slipway", ours.once(b, "slipway", "destroy", "--auto-approve")) })
		if !*peer {
			return
		}
		theirs := sync.OnceValue(func() *site { return builtByTofu(b, fleet, n) })
		b.Run("tofu-output", func(b *testing.B) { report(b, "tofu", theirs().median(b, "tofu", "output", "-json")) })
		if n <= 100 {
			b.Run("tofu-plan-wrapped", func(b *testing.B) { wrapped(b, theirs(), "plan") })
			b.Run("tofu-pass-through", func(b *testing.B) { wrapped(b, theirs(), "workspace", "show") })
		}
	})
}

// wrapped reports what `slipway tofu` adds to a command.
func wrapped(b *testing.B, s *site, args ...string) {
	bare, through := s.median(b, "tofu", args...), s.median(b, "slipway", append([]string{"tofu"}, args...)...)
	report(b, "tofu", bare)
	b.ReportMetric((through.wall - bare.wall).Seconds(), "added-s")
}

// BenchmarkSmall times the commands whose work does not grow with a fleet.
func BenchmarkSmall(b *testing.B) {
	s := newSite(b, instant, "").realTime()
	testenv.Write(b, filepath.Join(s.dir, "error.txt"), "Error: googleapi: Error 403: Insufficient regional quota to satisfy request: resource \"CPUS\": request requires '9.0' and is short '1.0'.\n")
	const controller = " kcc --location us-east4"
	created := s.once(b, "slipway", strings.Fields("controller create"+controller+" --full-management")...)
	b.Run("controller-create", func(b *testing.B) { report(b, "slipway", created) })
	for _, c := range [][2]string{
		{"version", "version"}, {"explain", "explain error.txt"}, {"controller-list", "controller list"}, {"controller-describe", "controller describe" + controller},
	} {
		b.Run(c[0], func(b *testing.B) { report(b, "slipway", s.median(b, "slipway", strings.Fields(c[1])...)) })
	}
}
