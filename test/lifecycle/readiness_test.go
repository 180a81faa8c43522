package lifecycle

import (
	"strings"
	"testing"

	"slipway/internal/sim/kubeapi"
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

func TestUpgradeNamesWhatItLeftNotReady(t *testing.T) {
	s := startShop(t, pool("a", one))
	s.Cloud.Deploy("main", kubeapi.App{Kind: kubeapi.Deployment, Namespace: "shop", Name: "brittle", Replicas: 1, FailsOnRestart: true})
	s.Cloud.Finish()
	s.edit(cluster("main") + pool("a", one, block("node_config", `machine_type = "e2-standard-2"`)))
	result := s.expect(0, apply+"--json", `"workloads_not_ready":["shop/brittle"]`)
	equal(t, "a warning", strings.Contains(result.Stderr, "not ready now: shop/brittle"), true)
}
