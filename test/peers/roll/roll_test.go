//go:build peers && unix

package roll

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"slipway/internal/sim"
	"slipway/internal/testenv"
	"slipway/test/peers/controlplane"
)

const replace = "apply --auto-approve --replace google_container_node_pool.old"

// viewerRole lets a user read all that slipway reads, and change nothing.
const viewerRole = `
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: viewer},
 rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: viewer},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: viewer}, subjects: [{kind: User, name: viewer}]}
`

func TestOnARealControlPlane(t *testing.T) {
	plane := controlplane.Start(t)
	plane.Apply(t, documentedRole(t)+viewerRole)
	// The names are short, because they start the names of pools.
	for _, c := range []struct {
		name, title string
		test        func(*stage)
	}{
		{"tfr", "terraform --roll", terraformWithRoll},
		{"tfk", "terraform --roll with kills", terraformWithRollKilled},
		{"tfu", "terraform recreating nodes", terraformRecreatingNodes},
		{"tfb", "bare terraform", bareTerraform},
		{"kil", "a kill at each step", killedAtEachStep("name")},
		{"kip", "a kill at each step with a prefix", killedAtEachStep("name_prefix")},
		{"cut", "a lost endpoint", lostEndpoint},
		{"fix", "a fixed name", replaced("name")},
		{"pre", "a prefix", replaced("name_prefix")},
		{"pru", "a prune", pruned},
		{"dsk", "a StatefulSet on zonal disks", zonalDisks},
		{"pdb", "budgets that stop a roll", budgetsStopTheRoll},
		{"out", "a successor that never gets its VMs", successorWithoutVMs},
		{"dra", "drain and undo", drainAndUndo},
		{"blo", "a drain that is blocked", drainIsBlocked},
		{"rig", "a drain without rights", drainWithoutRights},
	} {
		t.Run(c.title, func(t *testing.T) {
			t.Parallel()
			c.test(newStage(t, plane, c.name))
		})
	}
}

// withSpotPending runs workloads on the pool "old", then edits the folder so that the pool must be replaced.
func (s *stage) withSpotPending(naming string, workloads ...workload) {
	s.build(s.pool("old", naming, false))
	s.deploy(workloads...)
	s.write(s.pool("old", naming, true))
}

func (s *stage) wantRolled() {
	s.t.Helper()
	s.wantOnly("old", true)
	s.wantNoOutage()
	fewest, needed, all := s.fewestWithBudgets()
	s.t.Logf("the fewest ready pods were %d of %d, where the budgets ask for %d", fewest, all, needed)
}

func replaced(naming string) func(*stage) {
	return func(s *stage) {
		s.withSpotPending(naming, shop()...)
		s.slipway(0, replace)
		s.wantRolled()
		s.slipway(0, "plan --detailed-exitcode")
	}
}

func pruned(s *stage) {
	s.withTwoPools(shop()...)
	s.write(s.pool("new", "name", true))
	s.slipway(0, "apply --auto-approve --prune "+s.name+"-old")
	s.wantOnly("new", true)
	s.wantNoOutage()
}

func zonalDisks(s *stage) {
	s.build(s.pool("old", "name", false))
	zones := []string{"us-east4-a", "us-east4-b", "us-east4-b"}
	manifest := ""
	for i, zone := range zones {
		manifest += fmt.Sprintf(`
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-%[2]d},
 spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: pd.csi.storage.gke.io, volumeHandle: disk-%[2]d},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.gke.io/zone, operator: In, values: [%[3]s]}]}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: %[1]s, name: data-db-%[2]d},
 spec: {volumeName: disk-%[2]d, storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
`, s.name, i, zone)
	}
	database := workload{controlplane.App{Kind: "StatefulSet", Name: "db", Replicas: 3, Budget: "maxUnavailable: 1", Claim: "data"}, 2}
	database.Annotations = stopsSlowly
	s.plane.Apply(s.t, manifest)
	s.deploy(database)

	s.write(s.pool("old", "name", true))
	s.slipway(0, replace)
	s.wantRolled()
	zoneOf := map[string]string{}
	for _, node := range s.nodes() {
		zoneOf[node.Name] = node.Labels["topology.gke.io/zone"]
	}
	for _, pod := range s.plane.Pods(s.name + "/db") {
		if want := zones[pod.Name[len(pod.Name)-1]-'0']; zoneOf[pod.Spec.NodeName] != want {
			s.t.Errorf("%s runs in %q, and its disk is in %s", pod.Name, zoneOf[pod.Spec.NodeName], want)
		}
	}
}

// killedAtEachStep kills each run as soon as it has written to GKE or evicted a
// pod, and starts the next with a new home directory, until one run finishes.
func killedAtEachStep(naming string) func(*stage) {
	return func(s *stage) {
		s.withSpotPending(naming, shop()[1:4]...)
		var running atomic.Pointer[testenv.Process]
		s.Cloud.Inject(sim.After(func(sim.Request) { _ = running.Load().Kill() }).Service("container").Writes())

		for kills := 0; kills < 60; kills++ {
			s.awaitRest()
			process := s.Spawn(s.Command(s.dir, "slipway", strings.Fields(replace)...))
			running.Store(process)
			if result := s.killAtEviction(process); result.Code == 0 {
				s.t.Logf("finished after %d kills", kills)
				if kills < 6 {
					s.t.Errorf("a whole roll had only %d steps to be killed at", kills)
				}
				s.wantRolled()
				return
			} else if result.Code != -1 {
				s.t.Fatal(result)
			}
		}
		s.t.Fatal("the roll never finished")
	}
}

// awaitRest prepares for the run after a kill: evicted pods have stopped, and the
// home directory is new. It also spares the test the two minutes for which
// Kubernetes charges a budget with an eviction that the kill has cut short.
func (s *stage) awaitRest() {
	s.plane.Await(s.t, "the evicted pods to stop", func() bool { return !s.isEvicting() })
	s.LoseDisk()
	for _, w := range s.workloads {
		if w.Budget != "" {
			path := fmt.Sprintf("/apis/policy/v1/namespaces/%s/poddisruptionbudgets/%s/status", s.name, w.Name)
			must(s.t, s.plane.Do(http.MethodPatch, path, map[string]any{"status": map[string]any{"disruptedPods": nil}}, nil))
		}
	}
}

// killAtEviction waits for a process to end, and kills it if a pod starts terminating first.
func (s *stage) killAtEviction(process *testenv.Process) testenv.Result {
	ended := make(chan testenv.Result, 1)
	go func() { ended <- process.Wait() }()
	for {
		select {
		case result := <-ended:
			return result
		case <-time.After(20 * time.Millisecond):
			if s.isEvicting() {
				_ = process.Kill() // It may have just ended.
			}
		}
	}
}

func budgetsStopTheRoll(s *stage) {
	s.withSpotPending("name",
		workload{controlplane.App{Name: "strict", Replicas: 2, Budget: "minAvailable: 2"}, 2},
		workload{controlplane.App{Name: "twice", Replicas: 2, Budget: "minAvailable: 1"}, 2})
	s.plane.Apply(s.t, controlplane.Budget(s.name, "second", "twice", "maxUnavailable: 1"))
	s.plane.AwaitBudgets(s.t, s.name)
	s.Cloud.ClearRequests()

	s.slipway(1, replace, "pdb-blocks-drain", s.name+"/strict", s.name+"/twice", "kubectl")
	if writes := s.Cloud.Writes(); len(writes) > 0 {
		s.t.Errorf("GKE was written to: %v", writes)
	}
	s.wantUnmarked()
	s.wantNoOutage()
}

func successorWithoutVMs(s *stage) {
	s.withSpotPending("name", workload{controlplane.App{Name: "web", Replicas: 3, Budget: "minAvailable: 2"}, 3})
	inStock := s.Cloud.Inject(sim.End(sim.Outcome{Takes: 5 * time.Minute, VMError: sim.Stockout()}).On("nodePools.create"))
	s.slipway(1, replace, "Fix:")
	s.wantNothingDeleted("old")
	s.wantUnmarked()
	s.wantNoOutage()

	inStock()
	s.workloads[0].least = 2
	s.slipway(0, replace)
	s.wantRolled()
}

func lostEndpoint(s *stage) {
	slow := controlplane.App{Name: "web", Replicas: 4, Budget: "minAvailable: 3", Annotations: controlplane.StopsAfter + ": 1s, " + controlplane.StartsAfter + ": 1s"}
	s.withSpotPending("name", workload{slow, 3})
	process := s.Spawn(s.Command(s.dir, "slipway", strings.Fields(replace)...))
	s.plane.Await(s.t, "the first eviction", s.isEvicting)
	s.link.Cut()

	result := process.Wait()
	if result.Code != 3 || !strings.Contains(result.Output(), "Kubernetes endpoint") || !strings.Contains(result.Output(), "drain --undo") {
		s.t.Errorf("want exit code 3, the reason and the way back from %s", result)
	}
	s.wantNothingDeleted("old")
	s.wantServing()
	if s.podsOn("old") == 0 {
		s.t.Error("the old pool serves nothing")
	}

	s.link.Restore()
	s.slipway(0, replace)
	s.wantRolled()
}
