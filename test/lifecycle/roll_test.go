package lifecycle

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/testenv"
)

const replaceWeb = apply + "--replace " + webAddress + " "

// startShop builds a cluster with the given pools, and runs the simulator's shop on it.
func startShop(t *testing.T, pools string) *stage {
	t.Helper()
	s := start(t, "", cluster("main")+pools)
	s.built()
	s.Cloud.Deploy("main", sim.Shop()...)
	s.Cloud.Finish()
	return s
}

// undisturbed checks that no budget was ever broken, and that nothing of a roll is left.
func (s *stage) undisturbed() {
	s.t.Helper()
	shown := s.Cloud.Kubernetes("main")
	state := shown.State
	for _, node := range shown.Nodes {
		equal(s.t, "a cordon on "+node.Name, state.Marks[node.Name].Cordoned, false)
	}
	if len(state.Broken) > 0 {
		s.t.Fatalf("budgets were broken: %+v", state.Broken)
	}
	for key := range s.Cloud.Cluster("main").ResourceLabels {
		equal(s.t, "the record of a bridge", strings.Contains(key, "bridge"), false)
	}
	equal(s.t, "a bridge", strings.Contains(s.pools("main"), "bridge"), false)
}

// order returns the calls that GKE accepted, in order.
func (s *stage) order() string {
	var calls []string
	for _, request := range s.Cloud.Writes() {
		if request.Status == http.StatusOK {
			calls = append(calls, request.Call)
		}
	}
	return strings.Join(calls, " ")
}

func autoscaled(limits ...string) string { return block("autoscaling", limits...) }

func TestFixedNameIsBridged(t *testing.T) {
	s := startShop(t, pool("web", "node_count = 2"))
	s.edit(cluster("main") + pool("web", "node_count = 2", spotConfig))
	s.expect(1, "plan", "forces replacement", "create the bridge")
	s.expect(0, replaceWeb, "create the bridge", "drain web")
	equal(t, "the calls", s.order(), "clusters.setResourceLabels nodePools.create nodePools.delete nodePools.create nodePools.delete clusters.setResourceLabels")
	equal(t, "spot", s.Cloud.Pool("main", "web").Config.Spot, true)
	s.undisturbed()
	s.settled()
}

func TestNoRollAcceptsAnOutage(t *testing.T) {
	for name, declare := range map[string]func(...string) string{"fixed": func(lines ...string) string { return pool("web", lines...) }, "prefix": prefixed} {
		t.Run(name, func(t *testing.T) {
			s := startShop(t, declare(one))
			s.edit(cluster("main") + declare(one, spotConfig))
			s.expect(0, replaceWeb+"--no-roll")
			equal(t, "the calls", strings.HasPrefix(s.order(), "nodePools.delete nodePools.create"), true)
			equal(t, "a budget was broken", len(s.Cloud.Kubernetes("main").State.Broken) > 0, true)
			s.settled()
		})
	}
}

func TestReplacementStartsAtTheLiveSize(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          int64
	}{
		"successor":          {prefixed(autoscaled("max_node_count = 10")), prefixed(autoscaled("max_node_count = 10"), spotConfig), 9},
		"within its maximum": {prefixed(autoscaled("max_node_count = 10")), prefixed(autoscaled("max_node_count = 4"), spotConfig), 4},
		"a declared size":    {prefixed(one), prefixed("node_count = 2", spotConfig), 2},
		"resized by hand":    {prefixed("initial_node_count = 1"), prefixed("initial_node_count = 1", spotConfig), 9},
		"bridged":            {pool("web", autoscaled("max_node_count = 10")), pool("web", autoscaled("max_node_count = 10"), spotConfig), 9},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", cluster("main")+c.before)
			s.built()
			s.Cloud.Resize("main", s.pools("main"), 9)
			s.edit(cluster("main") + c.after)
			s.expect(0, replaceWeb)
			equal(t, "the size", s.Cloud.Sizes("main", s.pools("main"))["us-central1-a"], c.want)
			s.settled()
		})
	}
}

func TestSuccessorAndPruneDrainFirst(t *testing.T) {
	s := startShop(t, prefixed(one)+pool("old", one))
	s.edit(cluster("main") + prefixed(one, spotConfig))
	s.expect(0, replaceWeb+"--prune old", "create the successor", "drain old")
	equal(t, "deletions", len(s.Cloud.Deletions()), 2)
	s.undisturbed()
	s.settled()
}

func TestEmptyPoolNeedsNoRoll(t *testing.T) {
	s := startShop(t, pool("a", one)+pool("web", "node_count = 0"))
	s.edit(cluster("main") + pool("a", one) + pool("web", "node_count = 0", spotConfig))
	s.expect(0, replaceWeb)
	s.deleted("web")
}

var payments = kubeapi.App{
	Kind: kubeapi.Deployment, Namespace: "shop", Name: "payments", Replicas: 2, Budgets: []kubeapi.Budget{{Name: "payments", MinAvailable: 2}},
}

func TestHazardStopsARollBeforeItsFirstWrite(t *testing.T) {
	pinned := kubeapi.App{
		Kind: kubeapi.Deployment, Namespace: "shop", Name: "pinned", Replicas: 2, Selector: map[string]string{"cloud.google.com/gke-nodepool": "web"},
	}
	for cause, app := range map[string]kubeapi.App{"pdb-blocks-drain": payments, "node-selector-lost": pinned} {
		t.Run(cause, func(t *testing.T) {
			s := startShop(t, pool("web", one))
			s.Cloud.Deploy("main", app)
			s.Cloud.Finish()
			s.edit(cluster("main") + pool("web", one, spotConfig))
			refusal := s.expect(1, replaceWeb, cause, app.String(), "Nothing was changed")
			s.writes()
			s.paste(0, refusal, "--no-roll")
			s.deleted("web")
		})
	}
}

func TestBlockedDrainDeletesNothingAndCanBeTakenBack(t *testing.T) {
	scaling := autoscaled("min_node_count = 1", "max_node_count = 3")
	for name, c := range map[string]struct {
		declare func(...string) string
		back    string
	}{
		"fixed":  {func(lines ...string) string { return pool("web", lines...) }, apply},
		"prefix": {prefixed, replaceWeb},
	} {
		t.Run(name, func(t *testing.T) {
			s := startShop(t, c.declare(scaling))
			old := s.pools("main")
			s.Cloud.Deploy("main", payments)
			s.Cloud.Finish()
			s.edit(cluster("main") + c.declare(scaling, spotConfig))
			s.expect(3, replaceWeb+"--skip pdb-blocks-drain", "shop/payments", "To go on", "--undo", "--no-roll", "Nothing was deleted")
			s.deleted()
			s.expect(2, "plan --detailed-exitcode --replace "+webAddress)

			s.edit(cluster("main") + c.declare(scaling, block("node_config", "spot = false")))
			s.expect(0, c.back)
			equal(t, "pools", s.pools("main"), old)
			equal(t, "autoscaling", s.Cloud.Pool("main", old).Autoscaling.Enabled, true)
			s.undisturbed()
			s.settled()
		})
	}
}

func TestBridgeWithoutVMsLeavesTheOldPoolServing(t *testing.T) {
	s := startShop(t, pool("web", one))
	s.edit(cluster("main") + pool("web", one, spotConfig))
	s.Cloud.Inject(sim.End(sim.Outcome{VMError: sim.Stockout()}).On("nodePools.create").Times(1))
	s.expect(1, replaceWeb, "[stockout]", "it is kept until", "still serves", "--no-roll", "Nothing was deleted")
	s.deleted()
	equal(t, "pods that were moved", len(s.Cloud.Kubernetes("main").State.Fewest), 0)

	s.LoseDisk()
	s.expect(0, replaceWeb)
	s.undisturbed()
	s.settled()
}

func TestFailedStandInLeavesAWayOn(t *testing.T) {
	for name, declare := range map[string]func(...string) string{"fixed": func(lines ...string) string { return pool("web", lines...) }, "prefix": prefixed} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", cluster("main")+declare(one))
			s.built()
			s.edit(cluster("main") + declare(one, spotConfig))
			s.Cloud.Inject(sim.End(sim.Outcome{VMError: sim.Stockout()}).On("nodePools.create").Times(1))
			failure := s.expect(1, replaceWeb, "still serves")
			old := s.Cloud.Cluster("main").NodePools[0].Name
			s.Cloud.Inject(sim.Before(func(sim.Request) {
				if s.Cloud.Pool("main", old) != nil {
					t.Error("with --no-roll, a pool was created beside the old one")
				}
			}).On("nodePools.create"))
			s.paste(0, failure, "--no-roll")
			equal(t, "pools", len(s.Cloud.Cluster("main").NodePools), 1)
			s.settled()
		})
	}
}

func TestChangedInitialCountSurvivesAnUnfinishedRoll(t *testing.T) {
	s := startShop(t, pool("web", "initial_node_count = 1"))
	s.edit(cluster("main") + pool("web", "initial_node_count = 2"))
	s.Cloud.Inject(sim.RefuseWith(http.StatusBadRequest, "No.").On("nodePools.create").Times(1))
	s.expect(1, replaceWeb)
	s.expect(0, replaceWeb)
	equal(t, "the size", s.Cloud.Sizes("main", "web")["us-central1-a"], 2)
}

func TestPoolThatIsOnlyNamedLikeABridgeIsLeftAlone(t *testing.T) {
	s := startShop(t, pool("web", one))
	s.edit(cluster("main") + pool("web", one, spotConfig))
	_, rest, _ := strings.Cut(s.expect(0, "plan --replace "+webAddress).Stdout, "create the bridge ")
	namesake, _, _ := strings.Cut(rest, ",")
	s.addPool(namesake)
	s.expect(0, replaceWeb, "--prune main/"+namesake)
	equal(t, "pools", s.pools("main"), "web "+namesake)
}

func TestUnreachableClusterHasGKERespectBudgets(t *testing.T) {
	s := startShop(t, prefixed(one))
	s.Cloud.Inject(sim.DropFields("endpoint", "controlPlaneEndpointsConfig", "privateClusterConfig"))
	s.edit(cluster("main") + prefixed(one, spotConfig))
	s.expect(0, "plan --replace "+webAddress, "cannot drain this cluster", "have GKE respect disruption budgets")
	s.expect(0, replaceWeb)
	equal(t, "the calls", strings.HasPrefix(s.order(), "nodePools.create nodePools.update nodePools.delete"), true)
	s.undisturbed()
}

func TestShrinkingMakesRoomForGrowing(t *testing.T) {
	file := func(a, b string) string {
		return cluster("main") + pool("a", "node_count = "+a) + pool("b", "node_count = "+b)
	}
	s := start(t, "", file("2", "7"))
	s.built()
	s.Cloud.EditProject(testenv.Project, func(p *sim.Project) {
		p.Quotas = map[string]sim.Quota{"IN_USE_ADDRESSES": {Limit: 9}}
	})
	s.edit(file("7", "2"))
	s.expect(0, apply)
	resizes := s.Cloud.Requests("nodePools.setSize")
	equal(t, "the first to be resized", slices.IndexFunc(resizes, func(r sim.Request) bool { return strings.Contains(r.Path, "/b:") }), 0)
	s.settled()
}
