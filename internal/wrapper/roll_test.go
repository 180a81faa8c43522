//go:build unix

package wrapper_test

import (
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/owner"
	"slipway/internal/sim"
)

// newRollStage has a plan that replaces the pool "work", and an apply that fails before it does.
func newRollStage(t *testing.T) *stage {
	s := newStage(t, gkeFolder, planOf(aCluster(hasBeenRead).planned("no-op"), aPool("").planned("delete create")))
	s.seed()
	s.createPool("work", sim.Outcome{})
	s.write("state.json", stateOf(aCluster(hasBeenRead).held(""), aPool("").held("")))
	s.Set("ON_APPLY=exit 1")
	return s
}

func (s *stage) wantBridges(want int, result any) {
	s.t.Helper()
	live := s.Cloud.Cluster("main")
	var pools int
	for _, pool := range live.NodePools {
		if strings.HasPrefix(pool.Name, "work-bridge-") {
			pools++
		}
	}
	if recorded := owner.Read(live.ResourceLabels).Bridges(); pools != want || len(recorded) != want {
		s.t.Fatalf("%d bridges exist and %v are on record, want %d\n%v", pools, recorded, want, result)
	}
}

func TestABridgeIsFoundAfterTerraformHasRemovedItsRecord(t *testing.T) {
	s := newRollStage(t)
	// This is what a kill leaves, if it comes after the provider has written the cluster's labels.
	removeRecord := func() { s.Cloud.EditCluster("main", func(c *container.Cluster) { c.ResourceLabels = nil }) }
	s.wantBridges(1, s.run("--roll", "apply", "-auto-approve"))
	removeRecord()
	s.wantBridges(1, s.run("--roll", "apply", "-auto-approve"))

	// Someone else's pool has the bridge's labels, which name the bridge and not that pool.
	labels := s.Cloud.Cluster("main").NodePools[2].Config.ResourceLabels
	s.createPool("copy", sim.Outcome{})
	s.Cloud.EditPool("main", "copy", func(pool *container.NodePool) { pool.Config.ResourceLabels = labels })

	removeRecord()
	s.write("plan.json", planOf(aCluster(hasBeenRead).planned("no-op"), aPool("").planned("no-op")))
	s.Set("ON_PLAN=exit 0", "ON_APPLY=exit 0")
	result := s.run("--roll", "apply", "-auto-approve")
	s.wantBridges(0, result)
	if result.Code != 0 || s.Cloud.Pool("main", "copy") == nil {
		t.Error(result)
	}
}

func TestAPoolInErrorThatRunsPodsIsRolled(t *testing.T) {
	s := newRollStage(t)
	s.Cloud.Resize("main", "default-pool", 0)
	s.Cloud.Deploy("main", sim.Shop()[0])
	s.Cloud.EditPool("main", "work", func(pool *container.NodePool) { pool.Status = "ERROR" })
	s.wantBridges(1, s.run("--roll", "apply", "-auto-approve"))
}
