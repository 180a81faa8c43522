package lifecycle

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/testenv"
)

// These tests show that nothing is deleted because a fact is missing, a name
// matches or time has passed. Each ends with the delete that is named or proven.

const (
	mainAddress = "google_container_cluster.main"
	webAddress  = "google_container_node_pool.web"
	// broughtUp is what GKE leaves on a failed create, and also on a cluster that fails later.
	broughtUp = "All cluster resources were brought up, but: only 0 nodes out of 1 have registered."
)

func (s *stage) breakCluster(age time.Duration) {
	s.Cloud.EditCluster("main", func(c *container.Cluster) {
		c.Status, c.StatusMessage = "ERROR", broughtUp
		if age > 0 {
			c.CreateTime = time.Now().Add(-age).UTC().Format(time.RFC3339)
		}
	})
}

// failCreate leaves the cluster as a create that has just failed leaves it.
func (s *stage) failCreate() {
	s.t.Helper()
	s.Cloud.Inject(sim.End(sim.Outcome{Message: broughtUp}).On("clusters.create").Times(1))
	s.expect(1, apply, "the next apply rebuilds it")
	s.Cloud.ClearRequests()
}

// addPool adds a pool as another tool would.
func (s *stage) addPool(name string) {
	s.t.Helper()
	path := "/container/v1/projects/" + testenv.Project + "/locations/us-central1-a/clusters/main/nodePools"
	body := `{"nodePool":{"name":"` + name + `","initialNodeCount":1}}`
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.URL+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+sim.Token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer reply.Body.Close()
	equal(s.t, "the status of adding a pool", reply.StatusCode, http.StatusOK)
	s.Cloud.Finish()
	s.Cloud.ClearRequests()
}

const ninetyDays = 90 * 24 * time.Hour

func TestOldClusterInErrorIsKeptUntilItsInstanceIsNamed(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.breakCluster(ninetyDays)
	s.Cloud.ExpireOperations()
	refusal := s.expect(1, apply, "is broken", "24 hours old", "deletion_protection = false")
	s.paste(1, refusal, "@")
	s.edit(cluster("main", unprotected) + pool("a", one))
	s.expect(1, apply+"--replace "+mainAddress, "protected from deletion at the last apply")
	s.writes()

	s.paste(0, refusal, "@")
	s.paste(0, refusal, "@")
	s.deleted("main")
	s.settled()
}

func TestBrokenProtectedClusterCanBeDestroyedByInstance(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.breakCluster(ninetyDays)
	s.edit(cluster("main", unprotected) + pool("a", one))
	refusal := s.expect(1, destroy, "--instance "+mainAddress+"@")
	s.expect(1, destroy+"--instance "+mainAddress+"@aaaaaaaaaa", "protected")
	s.writes()
	s.paste(0, refusal, "--instance")
	s.deleted("main")
}

func TestBrokenProtectedClusterThatIsUndeclaredIsNoDeadEnd(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.breakCluster(ninetyDays)
	s.edit(`provider "google" {}`)
	refusal := s.expect(1, apply+"--prune main", "--prune main@")
	s.expect(1, apply+"--prune main@aaaaaaaaaa", "not the instance that was named")
	s.expect(1, apply+"--prune main@", "names no instance")
	s.writes()
	s.paste(0, refusal, "@")
	s.paste(0, refusal, "@")
	s.deleted("main")
}

func TestFailedCreateIsKeptWhileItsHistoryCannotBeReadWhole(t *testing.T) {
	for name, fault := range map[string]sim.Fault{
		"403":          sim.Refuse(http.StatusForbidden).On("operations.list"),
		"503":          sim.Refuse(http.StatusServiceUnavailable).On("operations.list"),
		"missingZones": sim.MissingZones("europe-west1-b").On("operations.list"),
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", cluster("main")+pool("a", one))
			s.failCreate()
			remove := s.Cloud.Inject(fault)
			s.expect(1, apply, "is broken", "could not be read whole")
			s.writes()

			remove()
			s.expect(0, apply, "will be rebuilt")
			s.deleted("main")
		})
	}
}

func TestRebuildAsksAgainBeforeItDeletes(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.failCreate()
	s.Cloud.Inject(sim.Refuse(http.StatusForbidden).On("operations.list").If(func(sim.Request) bool {
		return len(s.Cloud.Requests("clusters.get")) > 0
	}))
	s.expect(1, apply, "will be rebuilt", "Nothing was deleted")
	s.writes()
}

func TestClusterThatRecoveredFromItsCreateIsKept(t *testing.T) {
	for name, since := range map[string]func(*stage){
		"months ago": func(s *stage) { s.breakCluster(ninetyDays) },
		"and was worked on": func(s *stage) {
			s.addPool("later")
			s.breakCluster(0)
		},
		"and has the same error again": func(s *stage) { s.breakCluster(0) },
		"and has another error": func(s *stage) {
			s.Cloud.EditCluster("main", func(c *container.Cluster) { c.Status, c.StatusMessage = "ERROR", "The key is disabled." })
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", cluster("main", unprotected)+pool("a", one))
			s.Cloud.Inject(sim.End(sim.Outcome{Message: broughtUp, Leaves: sim.Healthy}).On("clusters.create").Times(1))
			s.built()
			since(s)
			refusal := s.expect(1, apply, "is broken", "may have run")
			s.writes()
			s.paste(0, refusal, "--replace")
			s.deleted("main")
		})
	}
}

func TestClusterThatRecoversWhileItsRebuildWaitsIsKeptFromThenOn(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.failCreate()
	recovers := func(sim.Request) {
		s.Cloud.EditCluster("main", func(c *container.Cluster) { c.Status, c.StatusMessage = "RUNNING", "" })
		s.Cloud.EditPool("main", "a", func(p *container.NodePool) { p.Status, p.StatusMessage = "RUNNING", "" })
	}
	s.Cloud.Inject(sim.Before(recovers).On("clusters.get").Times(1))
	s.expect(1, apply, "kept, since it has changed", "0 of its 1 VMs")
	s.breakCluster(0)
	s.expect(1, apply, "may have run")
	s.deleted()
}

func TestFailedCreateThatHasWorkloadsIsKept(t *testing.T) {
	s := start(t, "", cluster("main", unprotected)+pool("a", one))
	s.failCreate()
	s.Cloud.Deploy("main", kubeapi.App{Kind: "StatefulSet", Namespace: "shop", Name: "db", Replicas: 1})
	refusal := s.expect(1, apply, "workloads have been deployed")
	s.writes()
	s.paste(0, refusal, "--replace")
	s.deleted("main")
}

func TestFailedCreateWhoseOperationExpiredGoesByName(t *testing.T) {
	s := start(t, "create-fails-expired", cluster("main", unprotected)+pool("a", one))
	s.expect(1, apply)
	refusal := s.expect(1, apply, "no record of its create")
	s.deleted()
	s.paste(0, refusal, "--replace")
	s.deleted("main")
	s.settled()
}

func TestReplaceIsSafeToRepeat(t *testing.T) {
	file := func(description, spot string) string {
		config := block("node_config", "spot = "+spot)
		return cluster("main", unprotected, `description = "`+description+`"`) +
			pool("web", one, config) + pool("jobs", one, `name_prefix = "jobs-"`, config)
	}
	for name, c := range map[string]struct{ edited, flags string }{
		"pools":   {file("a", "true"), "--replace " + webAddress + " --replace google_container_node_pool.jobs"},
		"cluster": {file("b", "false"), "--replace " + mainAddress},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", file("a", "false"))
			s.built()
			s.edit(c.edited)
			s.built(c.flags)
			deletions := len(s.Cloud.Deletions())
			equal(t, "something was replaced", deletions > 0, true)

			again := s.expect(0, apply+c.flags, "No changes.", "needs no replacing")
			s.writes()

			s.paste(0, again, "@")
			equal(t, "the named instance was replaced", len(s.Cloud.Deletions()) > deletions, true)
			s.Cloud.ClearRequests()
			s.paste(0, again, "@")
			s.writes()
		})
	}
}

// strangersPool has the prefix "web-", and a suffix such as Terraform makes up.
const strangersPool = "web-20240101120000000000000001"

func prefixed(lines ...string) string { return pool("web", append(lines, `name_prefix = "web-"`)...) }

var spotConfig = block("node_config", "spot = true")

// poolsOnly turns a pool of the cluster "main" into that of a folder which does not declare the cluster.
func poolsOnly(file string) string {
	return strings.ReplaceAll(file, "google_container_cluster.main.id", "\"main\"\nlocation = \"us-central1-a\"")
}

func TestSuccessorSupersedesOnlyOurPool(t *testing.T) {
	for name, declare := range map[string]func(pool string) string{
		"with its cluster": func(pool string) string { return cluster("main") + pool },
		"pools only":       poolsOnly,
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", cluster("main")+prefixed(one))
			s.Set("SLIPWAY_STACK=shop")
			s.built()
			ours := s.pools("main")
			s.addPool(strangersPool)

			s.edit(declare(prefixed(one, spotConfig)))
			s.expect(0, apply+"--replace "+webAddress)
			s.deleted(ours)
			s.expect(0, apply+"--replace "+webAddress)
			s.deleted(ours)
		})
	}
}

func TestNewPrefixDoesNotClaimAStrangersPool(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.addPool(strangersPool)
	s.edit(cluster("main") + pool("a", one) + prefixed("node_count = 2", spotConfig))
	s.expect(0, apply+"--replace "+webAddress, "--prune main/"+strangersPool)
	s.writes("nodePools.create", "clusters.setResourceLabels")
}

func TestLaterDefaultPoolIsOnlyListed(t *testing.T) {
	for name, lifecycle := range map[string]string{"plain": "", "ignored": block("lifecycle", "ignore_changes = [remove_default_node_pool, node_pool]")} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", cluster("main", lifecycle)+pool("a", one))
			s.built()
			s.addPool("default-pool")
			s.expect(0, apply, "--prune main/default-pool")
			s.Cloud.ExpireOperations()
			s.expect(0, apply, "--prune main/default-pool")
			s.writes()
			s.expect(0, apply+"--prune main/default-pool")
			s.deleted("default-pool")
		})
	}
}

func TestTemporaryDefaultPoolIsRemovedByALaterRun(t *testing.T) {
	s := start(t, "", cluster("main")+pool("gpu", one, block("node_config", `machine_type = "g2-standard-4"`)))
	s.Cloud.Inject(sim.RefuseWith(http.StatusBadRequest, "Not now.").On("nodePools.delete").Times(1))
	s.expect(1, apply, "Not now.")
	s.Cloud.ExpireOperations()
	s.expect(0, apply, "remove_default_node_pool is set")
	s.deleted("default-pool")
	s.settled()
}

func TestOriginalDefaultPoolIsRemovedOnceTheFilesAskForIt(t *testing.T) {
	keeping := strings.Replace(cluster("main"), "remove_default_node_pool = true", "", 1)
	s := start(t, "", keeping+pool("a", one))
	s.built()
	s.edit(cluster("main", block("lifecycle", "ignore_changes = [remove_default_node_pool]")) + pool("a", one))
	s.expect(0, apply)
	s.deleted()
	s.edit(cluster("main") + pool("a", one))
	s.expect(0, apply, "drain default-pool")
	s.deleted("default-pool")
}

func TestFailedReplacementSaysWhatWasDeleted(t *testing.T) {
	s := start(t, "", cluster("main")+pool("web", one))
	s.built()
	s.edit(cluster("main") + pool("web", one, spotConfig))
	s.Cloud.Inject(sim.RefuseWith(http.StatusBadRequest, "No.").On("nodePools.create").Named("web").Times(1))
	result := s.expect(1, apply+"--replace "+webAddress, "it deleted pool main/web", "until the roll is finished")
	equal(t, "a claim that nothing was", strings.Contains(result.Output(), "Nothing was deleted"), false)
	s.deleted("web")
	s.expect(0, apply+"--replace "+webAddress)
	equal(t, "pools", s.pools("main"), "web")
}
