//go:build peers && unix

package roll

import (
	"net/http"
	"strings"

	"slipway/test/peers/controlplane"
)

// withTwoPools runs workloads on the pool "old", then adds the pool "new".
func (s *stage) withTwoPools(workloads ...workload) {
	s.build(s.pool("old", "name", false))
	s.deploy(workloads...)
	s.build(s.pool("old", "name", false), s.pool("new", "name", true))
}

func (s *stage) drainOld() string { return "drain --auto-approve " + s.name + "/" + s.name + "-old" }

func drainAndUndo(s *stage) {
	s.withTwoPools(shop()...)
	theirs := s.nodes()[0].Name
	for _, node := range s.nodes() {
		if strings.Contains(node.Name, "-old-") {
			theirs = node.Name
		}
	}
	cordon := func(cordoned bool) {
		must(s.t, s.plane.Do(http.MethodPatch, "/api/v1/nodes/"+theirs, map[string]any{"spec": map[string]any{"unschedulable": cordoned}}, nil))
	}
	cordon(true)

	s.slipway(0, s.drainOld(), "17 pods moved", "--undo")
	for _, w := range s.workloads {
		if ready := s.plane.Ready(w.id()); ready < w.Replicas {
			s.t.Errorf("the drain ended with %d ready pods of %s", ready, w.id())
		}
	}
	if left, agents := s.podsOn("old"), s.plane.Ready(s.name+"/logs"); left > 0 || agents != 4 {
		s.t.Errorf("%d pods are left on the pool, and the DaemonSet has %d", left, agents)
	}
	s.wantNoOutage()

	s.LoseDisk()
	s.slipway(0, s.drainOld()+" --undo", "1 node uncordoned", "1 to 4 nodes")
	for _, node := range s.nodes() {
		if node.Spec.Unschedulable != (node.Name == theirs) {
			s.t.Errorf("after the undo, %s has unschedulable %t", node.Name, node.Spec.Unschedulable)
		}
	}
	cordon(false)
	s.wantUnmarked()
	s.slipway(0, "plan --detailed-exitcode")
}

func drainIsBlocked(s *stage) {
	s.withTwoPools(
		workload{controlplane.App{Name: "strict", Replicas: 2, Budget: "maxUnavailable: 0"}, 2},
		workload{controlplane.App{Name: "twice", Replicas: 2, Budget: "minAvailable: 1"}, 2})
	s.plane.Apply(s.t, controlplane.Budget(s.name, "second", "twice", "maxUnavailable: 1"))
	s.plane.AwaitBudgets(s.t, s.name)

	s.slipway(3, s.drainOld()+" --timeout 8s",
		"Blocked by "+s.name+"/strict", "allows no eviction", "edit pdb strict",
		"Blocked by "+s.name+"/twice", "more than one disruption budget", "slipway drain --undo")
	s.wantNoOutage()
	s.wantNothingDeleted("old")

	budgets := "/apis/policy/v1/namespaces/" + s.name + "/poddisruptionbudgets/"
	must(s.t, s.plane.Do(http.MethodDelete, budgets+"second", nil, nil))
	must(s.t, s.plane.Do(http.MethodPatch, budgets+"strict", map[string]any{"spec": map[string]any{"maxUnavailable": 1}}, nil))
	s.slipway(0, s.drainOld(), "4 pods moved")
}

func drainWithoutRights(s *stage) {
	s.withTwoPools(shop()[3])
	s.Cloud.ClearRequests()
	s.Set("GOOGLE_OAUTH_ACCESS_TOKEN=" + controlplane.ViewerToken)
	s.slipway(1, s.drainOld(), "nothing was changed", "does not let us")
	s.wantUnmarked()
	if writes := s.Cloud.Writes(); len(writes) > 0 {
		s.t.Errorf("GKE was written to: %v", writes)
	}
}
