package lifecycle

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
)

func TestClusterWithThreePoolsTakesOneOperation(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one)+pool("b", one)+scaled)
	s.expect(2, "plan -detailed-exitcode", "Plan: 4 to add, 0 to change, 0 to destroy.")
	s.expect(0, apply, "3 of 3 nodes")
	equal(t, "operations", len(s.Cloud.Operations()), 1)
	equal(t, "pools", s.pools("main"), "a b front")
	s.expect(0, "status --detailed-exitcode", "main/front", "RUNNING")
	s.settled()
}

var gpu = pool("gpu", one, block("node_config", `machine_type = "n1-standard-4"`, block("guest_accelerator", `type = "nvidia-tesla-t4"`, "count = 1")))

func TestScarcePoolFollowsAndCannotSinkTheCluster(t *testing.T) {
	s := start(t, "", cluster("main")+pool("base", one)+gpu+cluster("other"))
	s.Cloud.Inject(sim.End(sim.Outcome{VMError: sim.Stockout()}).On("nodePools.create").Times(1))
	s.expect(1, apply, "[stockout]", "cluster main (us-central1-a, project demo-project) is running", "cluster other (us-central1-a, project demo-project) is ready")
	s.Cloud.ClearRequests()
	s.expect(0, apply)
	s.writes("nodePools.delete", "nodePools.create")
}

func TestOnlyAcceleratorPoolsNeedATemporaryOne(t *testing.T) {
	s := start(t, "", cluster("main")+gpu)
	s.expect(0, apply)
	s.writes("clusters.create", "nodePools.create", "nodePools.delete")
	equal(t, "pools", s.pools("main"), "gpu")
	s.settled()
}

func TestApprovalIsAskedFor(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one))
	s.expect(1, "apply", "--auto-approve")
	for _, answer := range []struct {
		line string
		code int
	}{{"y\n", 1}, {"no\n", 1}, {"yes\r\n", 0}} {
		s.writes()
		cmd := s.Command(s.dir, "slipway", "apply")
		cmd.Stdin = strings.NewReader(answer.line)
		equal(t, "the exit code after "+answer.line, s.Spawn(cmd).Wait().Code, answer.code)
	}
	s.writes("clusters.create")
}

func TestChangesAreMadeInPlace(t *testing.T) {
	file := func(label, size, repair, scaling string) string {
		return cluster("main", `resource_labels = { `+label+` }`) + pool("a", size, block("management", repair)) + pool("b", one, scaling)
	}
	s := start(t, "", file(`team = "x"`, one, "", block("autoscaling", "max_node_count = 3")))
	s.built()
	s.edit(file(`cost = "y"`, "node_count = 2", "", ""))
	s.expect(0, apply, "node_count = 1 -> 2", "0 to add, 3 to change, 0 to destroy")
	s.writes("clusters.setResourceLabels", "nodePools.setSize", "nodePools.setAutoscaling")
	labels := s.Cloud.Cluster("main").ResourceLabels
	equal(t, "labels", labels["team"]+"/"+labels["cost"], "/y")
	s.settled()
}

func TestUpgradeCrossesMinorVersionsInOrder(t *testing.T) {
	file := func(version string) string {
		return cluster("main", `min_master_version = "`+version+`"`, block("release_channel", `channel = "EXTENDED"`)) + pool("a", one, `version = "`+version+`"`)
	}
	s := start(t, "", file("1.32"))
	s.built()
	s.edit(file("1.35"))
	s.expect(0, apply, "recreates nodes", "2. upgrade the control plane to 1.34", `3. set version of pool a to "1.34"`)
	var calls []string
	for _, r := range s.Cloud.Writes() {
		calls = append(calls, r.Call)
	}
	equal(t, "calls", strings.Join(calls, " "), "clusters.update clusters.update nodePools.update clusters.update nodePools.update")
	equal(t, "the nodes' version", s.Cloud.Pool("main", "a").Version[:4], "1.35")
	s.edit(file("1.33"))
	s.settled()
}

func TestOthersChangesAreKept(t *testing.T) {
	file := func(tier string) string {
		return cluster("main", `resource_labels = { tier = "`+tier+`" }`) + scaled + pool("fixed", one)
	}
	s := start(t, "", file("a"))
	s.built()
	s.Cloud.Resize("main", "front", 3)
	s.Cloud.EditCluster("main", func(c *container.Cluster) { c.ResourceLabels["billing"] = "theirs" })
	s.Cloud.EditPool("main", "fixed", func(p *container.NodePool) { p.Config.Tags = []string{"theirs"} })
	s.settled()
	s.edit(file("b"))
	s.expect(0, apply)
	equal(t, "their label", s.Cloud.Cluster("main").ResourceLabels["billing"], "theirs")
}

func TestJSONIsOneEventALine(t *testing.T) {
	s := start(t, "", cluster("main")+pool("a", one)+"output \"name\" {\nvalue = google_container_cluster.main.name\n}")
	var kinds []string
	for line := range strings.Lines(s.expect(0, apply+"--json", `"outputs":{"name":{"sensitive":false,"type":"string","value":"main"}}`).Stdout) {
		var e struct{ Event string }
		if err := json.Unmarshal([]byte(line), &e); err != nil || e.Event == "" {
			t.Fatalf("not an event: %q", line)
		}
		kinds = append(kinds, e.Event)
	}
	equal(t, "first and last", kinds[0]+" "+kinds[len(kinds)-1], "plan result")
}

func TestBadInputIsReportedAtOnceWithNoWrite(t *testing.T) {
	s := start(t, "", "variable \"needed\" {}\n"+cluster("main", "networkk = var.needed", `enable_shielded_nodes = "perhaps"`)+pool("a", "node_count = local.absent"))
	s.expect(1, apply, "needed", "main.tf:7", `Did you mean "network"?`, "main.tf:8", `enable_shielded_nodes = "perhaps"`, "absent")
	s.edit(cluster("main") + `resource "google_compute_network" "n" {}`)
	s.expect(1, apply, "slipway terraform apply")
	s.edit(cluster("main"))
	s.Unset("GOOGLE_OAUTH_ACCESS_TOKEN")
	s.Set("GOOGLE_APPLICATION_CREDENTIALS=absent.json")
	s.expect(1, apply, "absent.json")
	s.writes()
}

func TestSensitiveValuesStayHidden(t *testing.T) {
	s := start(t, "", "variable \"secret\" {\nsensitive = true\n}\n"+cluster("main")+pool("a", one, block("node_config", "labels = { key = var.secret }")))
	for _, secret := range []string{"first-hush", "second-hush"} {
		s.Set("TF_VAR_secret=" + secret)
		for _, command := range []string{"plan", "plan --json", apply, "status"} {
			if result := s.expect(0, command); strings.Contains(result.Output(), "-hush") {
				t.Fatalf("a secret is shown: %s", result)
			}
		}
	}
}

func TestTheOnlyPoolIsNotTaintedForItsGPUs(t *testing.T) {
	gpu := block("node_config", `machine_type = "n1-standard-2"`, block("guest_accelerator", `type = "nvidia-tesla-t4"`, "count = 1"))
	s := start(t, "", cluster("main")+pool("gpu", one, gpu))
	s.expect(0, apply)
	s.writes("clusters.create", "nodePools.delete", "nodePools.create")
	equal(t, "taints", len(s.Cloud.Pool("main", "gpu").Config.Taints), 0)
	s.settled()
}

func TestAFolderWithoutClustersSaysSo(t *testing.T) {
	start(t, "", "").expect(0, "plan", "declare no cluster")
}
