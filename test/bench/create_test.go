//go:build peers && unix

package bench

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"slipway/internal/sim"
)

var speed = flag.Float64("speed", 10, "how many modelled seconds pass in a real one in BenchmarkCreate; 1 keeps the clients' own time from being magnified")

// tofuFleetSpeed keeps OpenTofu's hundred clusters, ten at a time, from taking hours.
const tofuFleetSpeed = 20

// BenchmarkCreate builds clusters of three pools with the operations' modelled durations.
func BenchmarkCreate(b *testing.B) {
	for _, n := range []int{1, 100} {
		b.Run(fmt.Sprintf("%d/slipway", n), func(b *testing.B) { create(b, "slipway", n, *speed) })
		if !*peer {
			continue
		}
		b.Run(fmt.Sprintf("%d/tofu", n), func(b *testing.B) {
			if n > 1 {
				create(b, "tofu", n, max(*speed, tofuFleetSpeed))
			} else {
				create(b, "tofu", n, *speed)
			}
		})
	}
}

// modelled holds slipway's times by size of fleet, for the ratios.
var modelled = map[int]float64{}

func create(b *testing.B, program string, n int, speed float64) {
	s := newSite(b, speed, fleet(n, time.Duration(float64(10*time.Second)/speed)))
	if program == "tofu" {
		s.Init(s.dir, program)
	}
	s.Cloud.Inject(sim.Delay(latency))
	seconds := s.once(b, program, "apply", "-auto-approve").wall.Seconds() * speed

	operations := s.Cloud.Operations()
	start, _ := time.Parse(time.RFC3339Nano, operations[0].StartTime)
	end, _ := time.Parse(time.RFC3339Nano, operations[0].EndTime)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds, "modelled-s")
	b.ReportMetric(end.Sub(start).Seconds()*speed, "first-operation-s")
	b.ReportMetric(float64(len(operations))/float64(n), "operations/cluster")
	b.ReportMetric(float64(busiestMinute(s.Cloud.Requests(), speed)), "peak-requests/min")
	if program == "slipway" {
		modelled[n] = seconds
	} else if ours := modelled[n]; ours > 0 {
		b.ReportMetric(seconds/ours, "x-slipway")
	}
}

// busiestMinute returns the most requests, to all services, in any modelled minute.
func busiestMinute(requests []sim.Request, speed float64) (most int) {
	minute, first := time.Duration(float64(time.Minute)/speed), 0
	for i, request := range requests {
		for request.Time.Sub(requests[first].Time) > minute {
			first++
		}
		most = max(most, i-first+1)
	}
	return most
}
