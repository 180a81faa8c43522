package lifecycle

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/spec"
)

func TestAnEmulatedVersionHoldsUpgradesBack(t *testing.T) {
	s := start(t, "", "")
	file := func(master, nodes int) string {
		return cluster("main", block("release_channel", `channel = "RAPID"`), `min_master_version = "`+string(spec.MinorVersion(master))+`"`) +
			pool("a", "node_count = 1", `version = "`+string(spec.MinorVersion(nodes))+`"`)
	}
	old := spec.Version(s.Cloud.Project("demo-project").Versions.DefaultClusterVersion).Minor() - 1
	s.edit(file(old, old))
	s.built()
	s.Cloud.EditCluster("main", func(c *container.Cluster) {
		c.RollbackSafeUpgrade = &container.RollbackSafeUpgrade{ControlPlaneSoakDuration: "86400s"}
	})
	s.edit(file(old+1, old))
	s.built()
	s.settled()

	for _, blocked := range []string{file(old+1, old+1), file(old+2, old)} {
		s.edit(blocked)
		s.expect(1, "plan", "emulates", "complete-control-plane-upgrade main")
		s.expect(1, apply+"--skip version-skew", "complete-control-plane-upgrade")
		s.writes()
	}
	request := httptest.NewRequest(http.MethodPut, "/container/v1/projects/demo-project/locations/us-central1-a/clusters/main/nodePools/a",
		strings.NewReader(`{"nodeVersion": "`+string(spec.MinorVersion(old+1))+`"}`))
	request.Header.Set("Authorization", "Bearer test")
	reply := httptest.NewRecorder()
	s.Cloud.ServeHTTP(reply, request)
	equal(t, "the simulator's refusal", strings.Contains(reply.Body.String(), "emulated version"), true)

	s.Cloud.EditCluster("main", func(c *container.Cluster) { c.CurrentEmulatedVersion = "" })
	s.edit(file(old+1, old+1))
	s.built()
	equal(t, "the pool's minor version", spec.Version(s.Cloud.Pool("main", "a").Version).Minor(), old+1)
}

func TestAPoolsProviderDecidesItsCluster(t *testing.T) {
	const elsewhere = `provider "google" {
  alias   = "b"
  project = "project-b"
}
resource "google_container_node_pool" "b" {
  provider = google.b
  name     = "api"
  location = "us-central1-a"
  cluster  = "main"
}
`
	s := start(t, "", cluster("main")+pool("api", "node_count = 1")+elsewhere)
	s.expect(0, "check --offline")
	s.expect(1, apply, "project-b")
	s.writes()
}

func TestARefusedPoolUpdateIsSentInParts(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", "node_count = 1"))
	s.built()
	s.edit(cluster("main") + pool("a", "node_count = 1", block("node_config", `labels = { a = "b" }`, `tags = ["c"]`)))
	combined := func(r sim.Request) bool {
		return strings.Contains(string(r.Body), "labels") && strings.Contains(string(r.Body), "tags")
	}
	s.Cloud.Inject(sim.RefuseWith(http.StatusBadRequest, "Only one field can be updated.").On("nodePools.update").If(combined))
	s.expect(0, apply)
	s.writes("nodePools.update", "nodePools.update", "clusters.setResourceLabels")
	s.settled()
}

func TestRemovingExtraNetworksNeedsAReplacement(t *testing.T) {
	networks := block("network_config", block("additional_node_network_configs", `network = "default"`, `subnetwork = "default"`))
	main := cluster("main", "enable_multi_networking = true", `datapath_provider = "ADVANCED_DATAPATH"`)
	s := start(t, "", main+pool("a", networks)+pool("b", block("network_config", "enable_private_nodes = false")))
	s.built()
	s.edit(main + pool("a", networks) + pool("b"))
	s.settled()
	s.edit(main + pool("a") + pool("b"))
	s.expect(1, apply, "additional_node_network_configs", "--replace google_container_node_pool.a")
	s.writes()
}

func TestAFleetIsListedOnce(t *testing.T) {
	s := start(t, "", `resource "google_container_cluster" "c" {
  count    = 12
  name     = "c${count.index}"
  location = "us-central1-a"
  ip_allocation_policy { cluster_ipv4_cidr_block = "/21" }
  node_pool {
    name       = "a"
    node_count = 1
  }
}`)
	s.built("--wait vms")
	s.Cloud.Resize("c11", "a", 2)
	s.expect(2, "plan --detailed-exitcode", "node_count = 2 -> 1")
	s.Cloud.Resize("c11", "a", 1)
	s.Cloud.ClearRequests()
	s.expect(0, "plan --detailed-exitcode")
	equal(t, "the number of requests for clusters, operations and instance groups", len(s.Cloud.Requests()), 3)
}
