//go:build peers && unix

package roll

import (
	"fmt"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/kube"
	"slipway/internal/testenv"
	"slipway/test/peers/controlplane"
)

// BenchmarkDrain drains the same pool with slipway and with kubectl. Each node
// has ten pods, which take two seconds to start and to stop. Each Deployment
// has ten replicas, and a budget that spares a quarter of them.
//
// slipway returns once every pod is ready again. kubectl does not wait for that,
// so both moments are reported.
func BenchmarkDrain(b *testing.B) {
	for _, nodes := range []int{10, 100} {
		b.Run(fmt.Sprintf("%d nodes", nodes), func(b *testing.B) {
			seconds := map[string]float64{}
			for _, tool := range []string{"slipway", "kubectl"} {
				b.Run(tool, func(b *testing.B) {
					for b.Loop() {
						seconds[tool] = timeDrain(b, tool, nodes)
					}
					if tool == "kubectl" && seconds["slipway"] > 0 {
						b.ReportMetric(seconds["kubectl"]/seconds["slipway"], "times-slipway")
					}
				})
			}
		})
	}
}

// timeDrain returns how many seconds the tool took to return.
func timeDrain(b *testing.B, tool string, nodes int) float64 {
	s := newStage(b, controlplane.Start(b), "bench")
	config := &container.NodeConfig{MachineType: "e2-standard-4", Labels: map[string]string{"team": s.name}}
	pools := []*container.NodePool{
		{Name: "bench-old", InitialNodeCount: int64(nodes), Config: config},
		{Name: "bench-new", InitialNodeCount: 1, Config: config},
	}
	s.plane.Apply(b, documentedRole(b))
	must(b, s.Cloud.Seed(testenv.Project, "us-east4-a", &container.Cluster{Name: s.name, NodePools: pools}))
	s.Cloud.Resize(s.name, "bench-new", 0)
	s.link.Sync()
	var workloads []workload
	for i := range nodes {
		app := controlplane.App{Name: fmt.Sprint("app", i), Replicas: 10, Budget: "maxUnavailable: 25%"}
		app.Annotations = controlplane.StartsAfter + ": 2s, " + controlplane.StopsAfter + ": 2s"
		workloads = append(workloads, workload{app, 7})
	}
	s.deploy(workloads...)
	s.Cloud.Resize(s.name, "bench-new", int64(nodes))
	s.link.Sync()
	testenv.Binary(b)
	// The drain runs on the real clock, as it would against GKE.
	s.Unset("SLIPWAY_SIM_SPEED")

	began := time.Now()
	if tool == "slipway" {
		s.slipway(0, s.drainOld())
	} else {
		s.Must("", "kubectl", "--kubeconfig", s.plane.Kubeconfig, "drain", "--selector", kube.PoolLabel+"=bench-old", "--ignore-daemonsets")
	}
	returned := time.Since(began).Seconds()
	s.wantServing()
	b.ReportMetric(returned, "s-to-return")
	b.ReportMetric(time.Since(began).Seconds(), "s-to-ready")
	b.ReportMetric(0, "ns/op")
	if left := s.podsOn("old"); left > 0 {
		b.Errorf("%d pods are left", left)
	}
	s.wantNoOutage()
	return returned
}
