//go:build peers && unix

package roll

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/test/peers/controlplane"
)

// withTerraformSpotPending is withSpotPending for a folder that OpenTofu builds.
func (s *stage) withTerraformSpotPending(naming string, workloads ...workload) {
	s.Set("TMPDIR="+shortTempDir(s.t), "GOGC=400")
	s.write(s.pool("old", naming, false))
	s.Init(s.dir, "tofu")
	s.Must(s.dir, "tofu", "apply", "-auto-approve")
	s.deploy(workloads...)
	s.write(s.pool("old", naming, true))
}

func terraformWithRoll(s *stage) {
	s.withTerraformSpotPending("name", shop()...)
	// The provider writes a cluster's labels as a whole, and the roll is recorded in them.
	s.edit("deletion_protection", "resource_labels = { tier = \"gold\" }\n  deletion_protection")
	s.slipway(0, "tofu plan", "slipway tofu --roll apply")
	s.t.Log(s.slipway(0, "tofu --roll apply -auto-approve -no-color", "Planning again").Stderr)
	s.wantRolled()
	s.Must(s.dir, "tofu", "plan", "-detailed-exitcode")
	if tier := s.Cloud.Cluster(s.name).ResourceLabels["tier"]; tier != "gold" {
		s.t.Errorf("the label is %q", tier)
	}
}

// terraformWithRollKilled kills a roll in each of its halves.
func terraformWithRollKilled(s *stage) {
	s.withTerraformSpotPending("name_prefix", shop()[1:3]...)
	const rollApply = "tofu --roll apply -auto-approve"

	first := s.Spawn(s.Command(s.dir, "slipway", strings.Fields(rollApply)...))
	if result := s.killAtEviction(first); result.Code != -1 {
		s.t.Fatal(result)
	}
	s.awaitRest()
	second := s.Spawn(s.Command(s.dir, "slipway", strings.Fields(rollApply)...))
	s.plane.Await(s.t, "Terraform to build the new pool", func() bool {
		return slices.ContainsFunc(s.Cloud.Cluster(s.name).NodePools, func(pool *container.NodePool) bool { return pool.Config.Spot })
	})
	if result := s.killAtEviction(second); result.Code != -1 {
		s.t.Fatal(result)
	}
	s.awaitRest()

	s.slipway(0, rollApply, "No changes")
	s.wantRolled()
	s.Must(s.dir, "tofu", "plan", "-detailed-exitcode")
}

func terraformRecreatingNodes(s *stage) {
	fragile := workload{controlplane.App{Name: "fragile", Replicas: 2}, 0}
	strict := workload{controlplane.App{Name: "strict", Replicas: 2, Budget: "minAvailable: 2"}, 0}
	s.withTerraformSpotPending("name", fragile, strict)
	s.write(s.pool("old", "name", false))
	s.edit("e2-standard-4", "e2-standard-8")
	s.plane.FailNewPods(s.name + "/fragile")
	s.Cloud.Inject(sim.End(sim.Outcome{Takes: time.Hour}).On("nodePools.update"))

	result := s.slipway(0, "tofu apply -auto-approve", "of 2 done", "its disruption budget "+s.name+"/strict allows no eviction now")
	// The workloads of other tests on this plane may be listed too.
	_, down, _ := strings.Cut(result.Stderr, "not ready now:")
	if !strings.Contains(down, s.name+"/fragile") || strings.Contains(down, s.name+"/strict") {
		s.t.Errorf("want only fragile as not ready from %s", result)
	}
}

func bareTerraform(s *stage) {
	s.withTerraformSpotPending("name", shop()...)
	s.Must(s.dir, "tofu", "apply", "-auto-approve")
	s.wantOnly("old", true)
	fewest, needed, all := s.fewestWithBudgets()
	s.t.Logf("the fewest ready pods were %d of %d, where the budgets ask for %d", fewest, all, needed)
	if fewest >= needed {
		s.t.Error("the bare binary broke no budget, so the record cannot be trusted to show an outage")
	}
}

// shortTempDir leaves room for the name of a provider's socket.
func shortTempDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "tf")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	return dir
}
