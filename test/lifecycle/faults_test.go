package lifecycle

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
)

var spot = pool("spot", one, block("node_config", "spot = true"))

func TestPassingFaultsNeedNoSecondRun(t *testing.T) {
	for _, scenario := range []string{
		"error-but-healthy", "operation-404", "operation-expires", "busy", "pool-error-but-healthy", "pool-settles",
		"lost-reply", "sparse-replies", "bursts", "missing-zones", "gke-only",
	} {
		t.Run(scenario, func(t *testing.T) {
			s := start(t, scenario, cluster("main")+pool("a", one)+spot)
			s.expect(0, apply)
			writes := []string{"clusters.create", "nodePools.create"}
			if scenario == "error-but-healthy" {
				writes = append(writes, "clusters.setResourceLabels") // The recovery is put on record.
			}
			s.writes(writes...)
			s.settled()
		})
	}
}

func TestRealFailuresAreExplainedKeptAndRebuilt(t *testing.T) {
	for scenario, cause := range map[string]string{
		"create-fails": "Cause:", "create-fails-removed": "Cause:",
		"stockout": "[stockout]", "pool-quota": "[quota-cpu]", "pool-range": "[pod-range-exhausted]",
	} {
		t.Run(scenario, func(t *testing.T) {
			s := start(t, scenario, cluster("main")+pool("a", one)+spot)
			s.expect(1, apply, cause)
			equal(t, "deletions", len(s.Cloud.Deletions()), 0)
			s.expect(0, apply)
			for _, deleted := range s.Cloud.Deletions() {
				equal(t, "the status of what was deleted", deleted.Status, "ERROR")
			}
			s.settled()
		})
	}
}

func TestFailedPoolWithRunningVMsIsNotRebuiltUnasked(t *testing.T) {
	s := start(t, "pool-scopes", cluster("main")+pool("a", one)+spot)
	s.expect(1, apply, "--replace google_container_node_pool.spot")
	s.Cloud.ClearRequests()
	s.expect(1, apply, "is broken")
	s.writes()
	s.expect(0, apply+"--replace google_container_node_pool.spot")
}

func TestTimeoutsDeleteNothingAndARunAttaches(t *testing.T) {
	for name, c := range map[string]struct{ flag, block string }{
		"flag":  {flag: "--timeout 2s"},
		"block": {block: block("timeouts", `create = "10m"`)},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", cluster("main", c.block)+pool("a", one))
			s.Cloud.Inject(sim.End(sim.Outcome{Takes: 100 * time.Hour}).On("clusters.create"))
			s.expect(3, apply+c.flag, "To resume")
			s.writes("clusters.create")
			s.Cloud.Inject(sim.Before(func(sim.Request) { s.Cloud.Finish() }).On("operations.get"))
			s.expect(0, "apply", "will be waited for")
			s.writes()
		})
	}
}

func TestDoneButDifferentIsAFailure(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.Cloud.Inject(sim.End(sim.Outcome{Leaves: sim.Broken}).On("nodePools.setSize"))
	s.edit(cluster("main") + pool("a", "node_count = 2"))
	s.expect(1, apply, "did not take effect", "node_count is 1, not 2")
	s.writes("nodePools.setSize")
}

func TestMissingVMsAreNotReady(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.Cloud.BreakVMs("main", "a", sim.Stockout())
	s.expect(1, apply, "has 0 of its 1 VMs", "[stockout]")
	s.writes()
}

func TestNotKnowingIsNotAbsence(t *testing.T) {
	s := start(t, "", cluster("main", unprotected)+pool("a", one))
	s.built()
	s.Cloud.Inject(sim.MissingZones(), sim.Refuse(http.StatusForbidden).On("clusters.get"))
	for _, command := range []string{"plan", apply, "destroy --auto-approve", "status"} {
		s.expect(1, command, "403")
	}
	s.writes()
}

func TestClusterThatRanIsNotRebuilt(t *testing.T) {
	s := start(t, "", cluster("main", unprotected)+pool("a", one))
	s.built()
	s.Cloud.EditCluster("main", func(c *container.Cluster) { c.Status, c.StatusMessage = "ERROR", "The key is disabled." })
	s.expect(1, apply, "is broken", "The key is disabled.")
	s.Cloud.ExpireOperations()
	s.expect(1, apply, "is broken")
	s.writes()
}

func TestAnOperationThatCannotBeReadLeavesItToTheResource(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.Cloud.Inject(sim.Refuse(http.StatusNotImplemented).On("operations.get", "operations.list"))
	s.expect(0, apply)
	s.writes("clusters.create")
}

func TestWhatAReplyLacksIsNamedAsNotCompared(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one, block("node_config", "disk_size_gb = 30")))
	s.built()
	equal(t, "a note on whole replies", strings.Contains(s.expect(0, "plan").Output(), "not compared"), false)
	s.Cloud.Inject(sim.DropFields("diskSizeGb", "bootDisk"))
	s.expect(0, "plan --detailed-exitcode", "main/a was not compared", "node_config.disk_size_gb")
}
