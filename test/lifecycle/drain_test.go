package lifecycle

import (
	"strings"
	"testing"

	"google.golang.org/api/container/v1"
)

var twoPools = cluster("main") + pool("old", block("autoscaling", "min_node_count = 1", "max_node_count = 3"), "initial_node_count = 2") +
	pool("new", "node_count = 1")

func TestADrainCanBeWatchedAndUndoneWithTheEmbeddedSimulator(t *testing.T) {
	s := start(t, "", twoPools)
	s.Set("SLIPWAY_SIM_DIR=" + t.TempDir())
	s.expect(0, apply+"--sim")
	s.expect(1, "drain main/old --sim=workloads --input=false", "turn off its autoscaler", "cordon 2 nodes", "shop/search", "--auto-approve")
	s.expect(0, "plan --sim --detailed-exitcode")

	result := s.expect(0, "drain main/old --sim --auto-approve", "pods moved", "can be deleted")
	lines := strings.Split(strings.TrimSpace(result.Stdout), "\n")
	wayBack := strings.TrimPrefix(strings.TrimSpace(lines[len(lines)-1]), "slipway ")
	s.expect(0, wayBack, "2 nodes uncordoned", "1 to 3 nodes")
	s.expect(0, wayBack, "no cordon of slipway's")
	s.expect(0, "plan --sim --detailed-exitcode")
}

func TestADrainThatCannotFinishGivesBothWaysOut(t *testing.T) {
	s := start(t, "workloads-blocked", cluster("main")+pool("old", one))
	s.expect(0, apply)
	s.edit(cluster("main") + pool("old", one) + pool("new", one))
	s.expect(0, apply)
	s.expect(3, "drain main/old --auto-approve --timeout 3s",
		"Blocks the drain: shop/payments", "did not finish", "slipway drain main/old --auto-approve", "slipway drain --undo main/old")
	equal(t, "pools", len(s.Cloud.Cluster("main").NodePools), 2)
	equal(t, "broken budgets", len(s.Cloud.Kubernetes("main").State.Broken), 0)
}

func TestADrainOfWhatCannotBeDrainedChangesNothing(t *testing.T) {
	s := start(t, "", twoPools)
	s.expect(0, apply)
	s.Cloud.ClearRequests()
	s.expect(1, "drain main --auto-approve", "CLUSTER/POOL")
	s.expect(1, "drain main/olf --auto-approve", `no pool "olf"`, "old")
	s.expect(1, "drain mian/old --auto-approve", `Did you mean "main"?`)
	s.Cloud.Resize("main", "new", 0)
	s.expect(0, "drain main/new --auto-approve", "nothing to drain")
	s.Cloud.EditCluster("main", func(c *container.Cluster) {
		c.ControlPlaneEndpointsConfig.IpEndpointsConfig.EnablePublicEndpoint = false
	})
	s.expect(1, "drain main/old --auto-approve", "nothing was changed", "cannot be reached")
	s.writes()
}
