package lifecycle

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/testenv"
)

func TestAutoscaledPoolStartsAtItsMinimum(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", autoscaled("min_node_count = 3", "max_node_count = 5")))
	s.expect(0, apply, "3 of 3")
	s.settled()
	s.Cloud.Resize("main", "a", 1)
	s.expect(0, apply, "below its minimum of 3")
	s.writes()
}

func TestEmptyAutopilotClusterIsReadyWithANote(t *testing.T) {
	s := start(t, "", `resource "google_container_cluster" "main" {
  name = "main"
  location = "us-central1"
  enable_autopilot = true
}`)
	s.expect(0, apply+"--wait workloads", "no nodes yet")
}

func TestOldOpenOperationBlocksNothing(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.Cloud.Occupy("main", "", 10000*time.Hour)
	s.Cloud.EditCluster("main", func(c *container.Cluster) { c.Status = "RUNNING" })
	s.Set("SLIPWAY_SIM_SPEED=1e9") // To slipway, the operation is then days old.
	s.expect(0, apply+"--wait vms --timeout 60s", "No changes.", "An old operation on main has not ended")
}

func TestPoolOnAnotherSubnetFollowsTheUpdateThatAttachesIt(t *testing.T) {
	const subnet = `subnetwork = "projects/demo-project/regions/us-central1/subnetworks/more"`
	ranges := block("ip_allocation_policy", block("additional_ip_ranges_config", subnet, `pod_ipv4_range_names = ["pods"]`))
	s := start(t, "", cluster("main", ranges)+pool("a", one)+pool("far", one, block("network_config", subnet)))
	s.Cloud.EditProject(testenv.Project, func(p *sim.Project) { p.Lenient = true })
	s.expect(0, apply+"--skip network-missing", "its subnet is attached after the cluster is created")
	equal(t, "the calls", s.order(), "clusters.create clusters.update nodePools.create")
}

func TestAutopilotsPoolIsNeverPruned(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.addPool("gk3-pool")
	s.expect(0, "plan", "--prune main/gk3-pool")
	s.Cloud.EditPool("main", "gk3-pool", func(p *container.NodePool) { p.AutopilotConfig = &container.AutopilotConfig{Enabled: true} })
	equal(t, "a suggestion to prune", strings.Contains(s.expect(0, "plan").Output(), "--prune"), false)
	s.expect(1, apply+"--prune main/gk3-pool", "GKE manages it")
	s.writes()
}

func TestUpgradeNamesWhatItLeftNotReady(t *testing.T) {
	s := startShop(t, pool("a", one))
	s.Cloud.Deploy("main", kubeapi.App{Kind: kubeapi.Deployment, Namespace: "shop", Name: "brittle", Replicas: 1, FailsOnRestart: true})
	s.Cloud.Finish()
	s.edit(cluster("main") + pool("a", one, block("node_config", `machine_type = "e2-standard-2"`)))
	result := s.expect(0, apply+"--json", `"workloads_not_ready":["shop/brittle"]`)
	equal(t, "a warning", strings.Contains(result.Stderr, "not ready now: shop/brittle"), true)
}
