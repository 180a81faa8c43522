package lifecycle

import (
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const destroy = "destroy --auto-approve "

func TestSomeoneElsesClusterIsLeftAlone(t *testing.T) {
	s := start(t, "", cluster("main", unprotected)+pool("a", one))
	if err := s.Cloud.Seed(testenv.Project, "us-central1-a", &container.Cluster{Name: "main"}); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{apply, apply + "--replace google_container_cluster.main", destroy} {
		s.expect(1, command, "not ours", "slipway adopt")
	}
	s.writes()
}

func TestOwnerIsStackAndAddress(t *testing.T) {
	s := start(t, "", cluster("main", unprotected))
	s.built("--stack red")
	s.expect(1, destroy+"--stack blue", `stack "red"`)
	renamed := strings.Replace(cluster("main", unprotected), `"main" {`, `"renamed" {`, 1)
	s.edit(renamed)
	s.expect(1, destroy+"--stack red", "moved block")
	s.writes()
	s.edit(renamed + block("moved", "from = google_container_cluster.main", "to = google_container_cluster.renamed"))
	s.expect(0, apply+"--stack red")
	s.edit(renamed)
	s.settled("--stack red")
	s.edit(strings.Replace(renamed, unprotected, unprotected+"\ncount = 1", 1))
	s.expect(0, destroy+"--stack red", "is deleted")
}

func TestDeleteChecksLabelsOnAFreshRead(t *testing.T) {
	s := start(t, "", cluster("main", unprotected)+pool("a", one))
	s.built()
	s.Cloud.Inject(sim.After(func(sim.Request) {
		s.Cloud.EditCluster("main", func(c *container.Cluster) { c.ResourceLabels["slipway-stack"] = "theirs" })
	}).On("clusters.list"))
	s.expect(1, destroy, "left alone")
	s.writes()
}

func TestProtectedClusterIsLeftWhole(t *testing.T) {
	keep := block("lifecycle", "prevent_destroy = true")
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	for _, file := range []string{
		cluster("main") + pool("a", one),
		cluster("main", unprotected, keep) + pool("a", one),
		cluster("main", unprotected) + pool("a", one, keep),
	} {
		s.edit(file)
		s.expect(1, destroy, "protected")
		s.expect(1, apply+"--replace google_container_cluster.main@"+s.instance("main"), "protected")
	}
	s.writes()
	s.edit(cluster("main", unprotected) + pool("a", one))
	s.built()
	s.expect(0, destroy, "2 to destroy")
	s.writes("clusters.delete")
	s.expect(0, destroy, "nothing to destroy")
}

func TestPreventDestroyStopsARebuild(t *testing.T) {
	s := start(t, "create-fails", cluster("main", block("lifecycle", "prevent_destroy = true"))+pool("a", one))
	s.expect(1, apply)
	s.expect(1, apply, "prevent_destroy")
	s.writes("clusters.create")
}

func TestReplacementMustBeNamed(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one)+pool("b", one))
	s.built()
	s.edit(cluster("main") + pool("a", one, block("node_config", "spot = true")) + pool("b", "node_count = 2"))
	s.expect(1, apply, "forces replacement", "--replace google_container_node_pool.a")
	s.expect(1, apply+"--replace google_container_node_pool.aa", "Did you mean")
	s.writes()
	s.expect(0, apply+"-replace=google_container_node_pool.a")
	equal(t, "the first to go", s.Cloud.Deletions()[0].Pool, "a")
	equal(t, "pools", s.pools("main"), "a b")
	s.settled()
}

func TestReplacementIsReadyBeforeTheOldPoolGoes(t *testing.T) {
	file := func(spot string) string {
		return cluster("main") + pool("a", one, `name_prefix = "a-"`, block("node_config", "spot = "+spot))
	}
	const replace = apply + "--replace google_container_node_pool.a"
	s := start(t, "", file("false"))
	s.built()
	old := s.pools("main")
	s.edit(file("true"))
	s.Cloud.Inject(sim.End(sim.Outcome{VMError: sim.Stockout()}).On("nodePools.create").Times(1))
	s.expect(1, replace, "kept until")
	equal(t, "the old pool", s.Cloud.Pool("main", old).Status, "RUNNING")

	s.expect(0, replace)
	equal(t, "pools", s.pools("main"), strings.TrimSuffix(old, "0")+"1")
	deletions := s.Cloud.Deletions()
	equal(t, "the last to go", deletions[len(deletions)-1].Pool, old)
	s.settled()
}

func TestUndeclaredIsListedAndGoesOnlyByName(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one)+pool("b", one)+cluster("loose", unprotected)+cluster("guarded"))
	s.built()
	s.edit(cluster("main") + pool("a", one))
	s.expect(0, apply, "--prune main/b", "--prune loose", "--prune guarded")
	s.expect(1, apply+"--prune guarded", "protected")
	s.expect(1, apply+"--prune main", "cannot be pruned")
	s.writes()
	s.expect(0, apply+"--prune b --prune loose")
	s.writes("nodePools.delete", "clusters.delete")
	s.expect(0, apply+"--prune b --prune loose", "matches nothing")

	s.edit(cluster("main", unprotected) + pool("a", one))
	s.built()
	s.expect(0, destroy)
	equal(t, "what is left", s.Cloud.Clusters()[0].Name, "guarded")
}

func TestDependsOnOrdersBothWays(t *testing.T) {
	s := start(t, "", cluster("main", unprotected)+cluster("after", unprotected, "depends_on = [google_container_cluster.main]"))
	s.Cloud.Inject(sim.RefuseWith(400, "No.").On("clusters.create").Named("main").Times(1))
	s.expect(1, apply, "has to wait for google_container_cluster.main")
	equal(t, "clusters", len(s.Cloud.Clusters()), 0)
	s.built()
	before := len(s.Cloud.Deletions())
	s.expect(0, destroy)
	equal(t, "the first to go", s.Cloud.Deletions()[before].Cluster, "after")
}
