//go:build peers && unix

package roll

import (
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/testenv"
)

// These tests have the real Terraform and provider, and the simulator's own Kubernetes.

// withSimulatedShop has Terraform build the pool "old", and runs the simulator's shop on it.
func withSimulatedShop(t *testing.T) *stage {
	t.Parallel()
	s := &stage{Env: testenv.Start(t, sim.Options{}), t: t, name: "shop", dir: t.TempDir()}
	s.Set("TMPDIR="+shortTempDir(t), "GOGC=400")
	s.write(s.pool("old", "name", false))
	s.Init(s.dir, "terraform")
	s.Must(s.dir, "terraform", "apply", "-auto-approve")
	s.Cloud.Deploy(s.name, sim.Shop()...)
	s.Cloud.ClearRequests()
	return s
}

// wantPools checks the start of each pool's name, and that no budget was ever broken.
func (s *stage) wantPools(prefixes ...string) {
	s.t.Helper()
	pools := s.Cloud.Cluster(s.name).NodePools
	matches := func(pool *container.NodePool, prefix string) bool { return strings.HasPrefix(pool.Name, prefix) }
	slices.SortFunc(pools, func(a, b *container.NodePool) int { return strings.Compare(a.Name, b.Name) })
	if !slices.EqualFunc(pools, prefixes, matches) {
		s.t.Errorf("the cluster has %d pools, want %v", len(pools), prefixes)
	}
	if broken := s.Cloud.Kubernetes(s.name).State.Broken; len(broken) > 0 {
		s.t.Errorf("budgets were broken: %v", broken)
	}
}

func (s *stage) wantNoWrites() {
	s.t.Helper()
	if writes := s.Cloud.Writes(); len(writes) > 0 {
		s.t.Errorf("GKE was written to: %v", writes)
	}
}

func TestRollStopsBeforeItsFirstWriteAndOutlivesAFailedApply(t *testing.T) {
	s := withSimulatedShop(t)
	const rollApply = "terraform --roll apply -auto-approve"
	payments := kubeapi.App{Kind: kubeapi.Deployment, Namespace: "shop", Name: "payments", Replicas: 2}
	payments.Budgets = []kubeapi.Budget{{Name: "payments", MinAvailable: 2}}
	s.Cloud.Deploy(s.name, payments)
	s.Cloud.EditProject(testenv.Project, func(p *sim.Project) { p.Quotas["CPUS"] = sim.Quota{Limit: 12} })
	s.write(s.pool("old", "name", true))
	s.slipway(1, rollApply, "pdb-blocks-drain", "shop/payments", "CPUS")
	s.slipway(1, rollApply+" -state-out=other.tfstate", "--roll cannot move pods here")
	s.wantNoWrites()

	payments.Budgets[0].MinAvailable = 1
	s.Cloud.Deploy(s.name, payments)
	s.Cloud.EditProject(testenv.Project, func(p *sim.Project) { delete(p.Quotas, "CPUS") })
	// The bridge comes up, and the new pool does not.
	s.Cloud.Inject(sim.End(sim.Outcome{Takes: 5 * time.Minute, VMError: sim.Stockout()}).On("nodePools.create").Skip(1).Times(1))
	s.slipway(1, rollApply, "The roll is not finished", "slipway terraform --roll apply")
	s.wantPools("shop-old", "shop-old-bridge")

	s.slipway(0, rollApply)
	s.wantPools("shop-old")
}

func TestRollDrainsForASavedPlanAndFallsBackWhereItCannot(t *testing.T) {
	s := withSimulatedShop(t)
	s.write(s.pool("old", "name", false), s.pool("new", "name", true))
	s.Must(s.dir, "terraform", "apply", "-auto-approve")
	s.write(s.pool("new", "name", true))
	s.Must(s.dir, "terraform", "plan", "-out=saved")
	s.Cloud.ClearRequests()
	s.slipway(0, "terraform --roll apply saved", "14 pods moved")
	s.wantPools("shop-new")
	if created := s.Cloud.Requests("nodePools.create"); len(created) > 0 {
		t.Errorf("a pool that is only deleted got a bridge: %v", created)
	}

	s.Cloud.EditCluster(s.name, func(c *container.Cluster) {
		c.ControlPlaneEndpointsConfig.IpEndpointsConfig.EnablePublicEndpoint = false
	})
	s.write(s.pool("new", "name", false))
	s.slipway(0, "terraform --roll apply -auto-approve -refresh=false", "cannot be drained", "respect disruption budgets")
	s.wantPools("shop-new")
}
