package lifecycle

import (
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const spotPoolFolder = `
resource "google_container_cluster" "main" {
  name                = "main"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false
}

resource "google_container_node_pool" "spot" {
  name       = "spot"
  cluster    = google_container_cluster.main.id
  node_count = 1
  node_config {
    spot = true
  }
}
`

func TestAPoolIsNotEmptyBecauseRepliesLeaveOutItsGroups(t *testing.T) {
	t.Parallel()
	e := testenv.Start(t, sim.Options{})
	dir := testenv.Dir(t, map[string]string{"main.tf": spotPoolFolder})
	e.Cloud.Inject(sim.End(sim.Outcome{Message: "The nodes did not register.", Unregistered: sim.NoEgress}).On("nodePools.create").Times(1))
	e.Run(dir, "slipway", "apply", "--auto-approve")

	e.Cloud.Inject(sim.DropFields("instanceGroupUrls"))
	result := e.Run(dir, "slipway", "apply", "--auto-approve")
	if result.Code != 1 || len(e.Cloud.Deletions()) > 0 || !strings.Contains(result.Output(), "--replace") {
		t.Errorf("after the deletions %+v: %s", e.Cloud.Deletions(), result)
	}
}

func TestAClusterIsNotUnprotectedBecauseItsLabelIsMissing(t *testing.T) {
	t.Parallel()
	e := testenv.Start(t, sim.Options{})
	dir := testenv.Dir(t, map[string]string{"main.tf": spotPoolFolder})
	e.Must(dir, "slipway", "apply", "--auto-approve")
	e.Cloud.EditCluster("main", func(c *container.Cluster) { delete(c.ResourceLabels, "slipway-protected") })
	if result := e.Run(dir, "slipway", "destroy", "--auto-approve"); result.Code != 1 || len(e.Cloud.Deletions()) > 0 {
		t.Fatal(result)
	}
	e.Must(dir, "slipway", "apply", "--auto-approve")
	e.Must(dir, "slipway", "destroy", "--auto-approve")
}

func TestARebuildNeedsTheWholeRecordOnItsFreshReadToo(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.failCreate()
	afterThePlan := func(sim.Request) bool { return len(s.Cloud.Requests("clusters.get")) > 0 }
	s.Cloud.Inject(sim.MissingZones("europe-west1").On("operations.list").If(afterThePlan))
	s.expect(1, apply, "will be rebuilt", "Nothing was deleted")
	s.writes()
}

func TestAStrangersPoolIsNotOursThoughItMatchesInEverything(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.addPool(strangersPool)
	s.edit(cluster("main") + pool("a", one) + prefixed(one))
	s.expect(0, apply, "--prune main/"+strangersPool)
	if creates := s.Cloud.Requests("nodePools.create"); len(creates) != 1 {
		t.Errorf("the declared pool was created %d times", len(creates))
	}
}

func TestAPoolIsNotDuplicatedBecauseAListingLeftItsClusterOut(t *testing.T) {
	s := start(t, "", cluster("main")+prefixed(one))
	s.built()
	s.edit(cluster("main") + prefixed(one, spotConfig))
	s.expect(0, apply+"--replace "+webAddress)
	s.Cloud.Inject(sim.DropFields("clusters").On("clusters.list"))
	s.expect(1, apply, "under a later name")
	if pools := s.Cloud.Cluster("main").NodePools; len(pools) != 1 {
		t.Errorf("there are %d pools", len(pools))
	}
}

func TestADeclaredPoolIsNotTheDefaultPoolBecauseOfItsName(t *testing.T) {
	s := start(t, "", cluster("main")+pool("default-pool", one)+pool("a", one))
	s.built()
	s.edit(cluster("main") + pool("a", one))
	for range 2 {
		s.expect(0, apply, "--prune main/default-pool")
		s.deleted()
	}
	s.expect(0, apply+"--prune main/default-pool")
	s.deleted("default-pool")
}

func TestAPoolWithNoInstanceIsNoDeadEnd(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.Cloud.Inject(sim.DropFields("instanceGroupUrls"), sim.Refuse(403).On("operations.list"))
	note := s.expect(0, apply+"--replace google_container_node_pool.a", "remove it from the files")
	s.edit(cluster("main") + pool("b", one))
	s.paste(0, note, "--prune")
	s.deleted("a")
}

func TestABrokenClusterWithNoInstanceIsNoDeadEnd(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.built()
	s.breakCluster(ninetyDays)
	s.Cloud.Inject(sim.DropFields("id", "createTime"))
	s.edit(cluster("main", unprotected) + pool("a", one))
	refusal := s.expect(1, apply, "name this instance")
	s.paste(0, refusal, "@")
	s.paste(0, refusal, "@")
	s.deleted("main")
}

func TestAPoolIsNotUnprotectedBecauseItsLabelIsMissing(t *testing.T) {
	rest := cluster("main", unprotected) + pool("a", one)
	s := start(t, "", rest+pool("db", one, `deletion_policy = "PREVENT"`))
	s.built()
	s.edit(rest)
	s.Cloud.EditCluster("main", func(c *container.Cluster) { delete(c.ResourceLabels, "slipway-protected-pools-0") })
	s.expect(1, destroy, "pools was protected")
	for _, rewrite := range []string{"plan", "adopt --auto-approve", apply} {
		s.expect(0, rewrite)
		s.expect(1, apply+"--prune db", "protected")
	}
	s.edit(rest + pool("db", one))
	s.built()
	s.expect(0, destroy)
	s.deleted("main")
}

func TestDestroyIsNotDoneWhileTheClusterMayBeElsewhere(t *testing.T) {
	file := cluster("main", unprotected) + pool("a", one)
	for name, fault := range map[string]sim.Fault{
		"missingZones": sim.MissingZones("us-central1-a").On("clusters.list"),
		"403":          sim.Refuse(403).On("clusters.list"),
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, "", file)
			s.built()
			s.Cloud.Inject(fault)
			s.edit(strings.Replace(file, "us-central1-a", "us-central1-b", 1))
			s.expect(1, destroy, "may still exist")
			s.edit(file)
			s.expect(0, destroy)
			s.expect(0, destroy, "nothing to destroy")
			s.deleted("main")
		})
	}
}

func TestDestroyAfterTheProjectWasEdited(t *testing.T) {
	s := start(t, "", cluster("main", unprotected)+pool("a", one))
	s.built()
	s.edit(cluster("main", unprotected, `project = "another-project"`) + pool("a", one))
	s.expect(1, destroy, "was applied as cluster main in us-central1-a, project "+testenv.Project)
	s.Set("GOOGLE_PROJECT=another-project")
	s.expect(0, destroy, "If it was applied in another project, it still exists")
	s.deleted()
}
