package lifecycle

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

func TestCasesComeUpOnTheEmbeddedSimulator(t *testing.T) {
	for number, scenario := range map[int][]string{1: {"--sim", "--sim=autoscaled-pool-unhealthy"}, 2: {"--sim=nodes-never-register"}, 3: {"--sim", "--sim=empty-maintenance-policy"}, 4: {"--sim"}} {
		for _, flag := range scenario {
			t.Run(string(rune('0'+number))+flag, func(t *testing.T) {
				t.Parallel()
				s := &stage{testenv.Offline(t), t, testenv.Case(t, number)}
				s.Set("SLIPWAY_SIM_SPEED=2000", "GOOGLE_CREDENTIALS=/no/such/key.json")
				s.expect(0, apply+flag, "simulated", "Apply complete")
				s.expect(0, "plan --detailed-exitcode "+flag, "No changes.")
			})
		}
	}
}

func TestCase1NamesTheMissingKeyFile(t *testing.T) {
	s := startCase(t, "", 1)
	if err := os.Remove(filepath.Join(s.dir, "key.json")); err != nil {
		t.Fatal(err)
	}
	s.expect(1, apply, "key.json", "main.tf:4")
	s.writes()
}

func TestCase1PoolThatWorksIsReady(t *testing.T) {
	s := startCase(t, "autoscaled-pool-unhealthy", 1)
	result := s.expect(0, apply, "kube-apiserver", "is ready")
	equal(t, "a stack trace on show", strings.Contains(result.Output(), "goroutine"), false)
	equal(t, "pools", s.pools("shop-01"), "default-pool front-01")
	equal(t, "pools of the empty cluster", s.pools("empty"), "")
	s.settled()
}

var scaled = pool("front", one, block("autoscaling", "min_node_count = 1", "max_node_count = 4"))

func TestCase1PoolAddedLater(t *testing.T) {
	s := start(t, "autoscaled-pool-unhealthy", cluster("main")+pool("base", one))
	s.built()
	s.edit(cluster("main") + pool("base", one) + scaled)
	s.expect(0, apply, "kube-apiserver")
	equal(t, "deletions", len(s.Cloud.Deletions()), 0)
	s.settled()
}

func TestCase1PoolThatStaysBrokenIsKeptThenRebuiltStepwise(t *testing.T) {
	for name, first := range map[string]string{"with its cluster": "", "added later": cluster("main") + pool("base", one)} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "autoscaled-pool-broken", first)
			if first != "" {
				s.built()
			}
			s.edit(cluster("main") + pool("base", one) + scaled)
			s.expect(1, apply, "costs money", "rebuilds it")
			equal(t, "deletions", len(s.Cloud.Deletions()), 0)
			s.Cloud.ClearRequests()

			s.expect(0, apply, "will be rebuilt")
			for _, r := range s.Cloud.Requests("nodePools.create", "clusters.create") {
				equal(t, "autoscaling in the create", strings.Contains(string(r.Body), "maxNodeCount"), false)
			}
			equal(t, "the limit", s.Cloud.Pool("main", "front").Autoscaling.MaxNodeCount, 4)
			s.settled()
		})
	}
}

func TestCase2GetsTheDefaultScopes(t *testing.T) {
	s := startCase(t, "nodes-never-register", 2)
	s.expect(1, apply, "--stack")
	s.writes()
	s.expect(0, apply+"--stack team")
	var request container.CreateClusterRequest
	if err := json.Unmarshal(s.Cloud.Requests("clusters.create")[0].Body, &request); err != nil {
		t.Fatal(err)
	}
	equal(t, "scopes", len(request.Cluster.NodePools[0].Config.OauthScopes), 6)
	s.LoseDisk()
	s.settled("--stack team")
}

func TestCase3SurvivesSparseRepliesAndHidesKeys(t *testing.T) {
	s := startCase(t, "empty-maintenance-policy", 3)
	s.expect(0, apply, "not verified", `name = "private"`, "key = <sensitive>")
	s.writes("clusters.create")
	s.expect(0, "output --json", `"key":{"sensitive":true,"type":"string","value":null}`)
	equal(t, "the raw name", s.expect(0, "output -raw name").Stdout, "private")
	s.expect(1, apply+"--wait workloads", "needs the Kubernetes endpoint")
	s.settled()
}

func TestCase4FailedCreateIsRebuiltOnceTheRoleIsBack(t *testing.T) {
	for _, expired := range []bool{false, true} {
		t.Run(map[bool]string{false: "failed", true: "expired"}[expired], func(t *testing.T) {
			s := startCase(t, "service-agent-role-missing", 4)
			s.expect(1, apply, sim.ServiceAgentRole, "add-iam-policy-binding")
			s.writes()
			s.expect(1, apply+"--skip service-agent-role-missing", "Failed to create cluster", sim.ServiceAgentRole, "costs money")
			s.writes("clusters.create")
			if expired {
				s.Cloud.ExpireOperations()
			}
			if !expired {
				s.expect(1, apply, sim.ServiceAgentRole)
			}
			s.writes()

			s.Cloud.EditProject(testenv.Project, func(p *sim.Project) { p.Bindings.Grant(sim.ServiceAgentRole, p.GKEAgent()) })
			if expired {
				// Nothing proves any more that it never ran, so it goes only by name.
				refusal := s.expect(1, apply, "is broken", "deletion_protection = false")
				s.paste(1, refusal, "@")
				s.writes()
				testenv.Write(t, filepath.Join(s.dir, "override.tf"), `resource "google_container_cluster" "main" { deletion_protection = false }`)
				s.paste(0, refusal, "@")
			} else {
				s.expect(0, apply, "will be rebuilt")
			}
			s.writes("clusters.delete", "clusters.create")
			s.settled()
		})
	}
}
