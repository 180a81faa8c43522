package handover_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/owner"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const (
	mainCluster = `
resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}
`
	prefixedPool = `
resource "google_container_node_pool" "web" {
  name_prefix = "web-"
  cluster     = google_container_cluster.main.id
}
`
	firstPool, secondPool = "web-20240102030405000000000001", "web-20250102030405000000000002"
	mainID                = "projects/demo-project/locations/us-central1-a/clusters/main"
)

func stateOf(resources ...string) string {
	return `{"version": 4, "resources": [` + strings.Join(resources, ",") + `]}`
}

func resource(kind, name, attributes string) string {
	return fmt.Sprintf(`{"mode": "managed", "type": %q, "name": %q, "instances": [{"attributes": {%s}}]}`, kind, name, attributes)
}

// withCluster returns a cloud in which Terraform has built the cluster "main" with these pools.
func withCluster(t *testing.T, labels map[string]string, pools ...string) *testenv.Env {
	t.Parallel()
	e := testenv.Start(t, sim.Options{})
	cluster := &container.Cluster{Name: "main", ResourceLabels: labels}
	for _, name := range pools {
		cluster.NodePools = append(cluster.NodePools, &container.NodePool{Name: name, InitialNodeCount: 1})
	}
	if err := e.Cloud.Seed(testenv.Project, "us-central1-a", cluster); err != nil {
		t.Fatal(err)
	}
	return e
}

func stateFile(t *testing.T, content string) string {
	return filepath.Join(testenv.Dir(t, map[string]string{"state": content}), "state")
}

func TestMovingAFolderCostsOneAdoptWhichLiftsNoProtection(t *testing.T) {
	t.Parallel()
	e := testenv.Start(t, sim.Options{})
	const protectedPool = "resource \"google_container_node_pool\" \"db\" {\nname = \"db\"\ncluster = google_container_cluster.main.id\ndeletion_policy = \"PREVENT\"\n}\n"
	protected := strings.Replace(mainCluster, "= false", "= true", 1) + prefixedPool + protectedPool
	root := testenv.Dir(t, map[string]string{".git/HEAD": "", "old/main.tf": protected})
	e.Must(root, "slipway", "apply", "old", "--auto-approve")
	moved := filepath.Join(root, "new")
	if err := os.Rename(filepath.Join(root, "old"), moved); err != nil {
		t.Fatal(err)
	}
	refused(t, e, moved, "costs one `slipway adopt`", "apply", "--auto-approve")
	refused(t, e, moved, "not this folder's to export", "export", "--auto-approve")

	testenv.Write(t, filepath.Join(moved, "main.tf"), mainCluster+prefixedPool+strings.Replace(protectedPool, "PREVENT", "DELETE", 1))
	says(t, e.Must(moved, "slipway", "adopt", "--auto-approve").Stdout, `taken from stack "folder-old-`)
	refused(t, e, moved, "protected", "destroy", "--auto-approve")
	if record := owner.Read(e.Cloud.Cluster("main").ResourceLabels); record.Protection == owner.Unprotected || record.PoolProtection("db") == owner.Unprotected {
		t.Errorf("adopt lifted protection: %+v", record)
	}
	testenv.Write(t, filepath.Join(moved, "main.tf"), protected)
	e.Must(moved, "slipway", "plan", "--detailed-exitcode")
}

func TestProtectionInTerraformsStateIsAdopted(t *testing.T) {
	e := withCluster(t, nil)
	dir := testenv.Dir(t, map[string]string{"main.tf": mainCluster})
	held := stateOf(resource("google_container_cluster", "main", `"id": "`+mainID+`", "deletion_protection": true`))
	e.Must(dir, "slipway", "adopt", "--auto-approve", "--state", stateFile(t, held))
	refused(t, e, dir, "protected", "destroy", "--auto-approve")
	e.Must(dir, "slipway", "apply", "--auto-approve")
	e.Must(dir, "slipway", "destroy", "--auto-approve")
}

func TestTheStateSaysWhichPoolTerraformNamed(t *testing.T) {
	cluster := resource("google_container_cluster", "main", `"id": "`+mainID+`", "node_pool": [{"name": "`+secondPool+`"}]`)
	pool := func(name string) string {
		return resource("google_container_node_pool", name, `"id": "`+mainID+`/nodePools/`+secondPool+`"`)
	}
	inline := strings.Replace(mainCluster, "initial_node_count       = 1\n  remove_default_node_pool = true", "node_pool {\nname_prefix = \"web-\"\n}", 1)
	for name, c := range map[string]struct{ files, state string }{
		"at its address":     {mainCluster + prefixedPool, stateOf(pool("web"))},
		"at another address": {mainCluster + prefixedPool, stateOf(cluster, pool("old"))},
		"inside its cluster": {inline, stateOf(cluster)},
	} {
		t.Run(name, func(t *testing.T) {
			e := withCluster(t, nil, firstPool, secondPool)
			dir := testenv.Dir(t, map[string]string{"main.tf": c.files})
			refused(t, e, dir, "a name proves nothing", "adopt", "--auto-approve")
			says(t, e.Must(dir, "slipway", "adopt", "--auto-approve", "--state", stateFile(t, c.state)).Stdout, "with its pool "+secondPool)
			if planned := e.Must(dir, "slipway", "plan").Output(); !strings.Contains(planned, firstPool) || strings.Contains(planned, "will be created") {
				t.Errorf("want only %s undeclared:\n%s", firstPool, planned)
			}
		})
	}
}

func TestWithoutAStateTheOnlyPoolThatFitsIsAdopted(t *testing.T) {
	e := withCluster(t, nil, firstPool)
	dir := testenv.Dir(t, map[string]string{"main.tf": mainCluster + prefixedPool})
	says(t, e.Must(dir, "slipway", "adopt", "--auto-approve").Stdout, "with its pool "+firstPool, "No differences")
	e.Must(dir, "slipway", "export", "--auto-approve")
	says(t, read(t, dir, "slipway_imports.tf"), "nodePools/"+firstPool)
}

func TestAdoptRefusesLabelsThatDoNotFit(t *testing.T) {
	labels := map[string]string{}
	for i := range 63 {
		labels[fmt.Sprint("label", i)] = "x"
	}
	refused(t, withCluster(t, labels), testenv.Dir(t, map[string]string{"main.tf": mainCluster}), "GKE allows 64", "adopt", "--auto-approve")
}

func TestExportWaitsForARollToFinish(t *testing.T) {
	e := withCluster(t, nil)
	dir := testenv.Dir(t, map[string]string{"main.tf": mainCluster})
	e.Must(dir, "slipway", "adopt", "--auto-approve")
	e.Cloud.EditCluster("main", func(c *container.Cluster) {
		c.ResourceLabels, _ = owner.WithBridge(c.ResourceLabels, owner.Bridge{Pool: "web", Name: "web-bridge"})
	})
	refused(t, e, dir, "main/web is being rolled", "export", "--auto-approve")
}

func TestAdoptLeavesAClusterThatWasBuiltAnewMeanwhile(t *testing.T) {
	e := withCluster(t, map[string]string{"team": "web"})
	e.Cloud.Inject(sim.Before(func(sim.Request) {
		e.Cloud.EditCluster("main", func(c *container.Cluster) { c.Id = "another" })
	}).On("clusters.get").Times(1))
	refused(t, e, testenv.Dir(t, map[string]string{"main.tf": mainCluster}), "built anew", "adopt", "--auto-approve")
}

func TestARandomSecretIsNeverDerivedAdoptedOrExported(t *testing.T) {
	const secret = "hunter2hunter2"
	for name, c := range map[string]struct{ resource, metadata string }{
		"marked":  {"x", "k = sensitive(random_string.x.result)"},
		"by name": {"db_password", "db_password = random_string.db_password.result"},
	} {
		t.Run(name, func(t *testing.T) {
			e := withCluster(t, nil)
			pool := "resource \"google_container_node_pool\" \"p\" {\nname = \"p\"\ncluster = google_container_cluster.main.id\nnode_config {\nmetadata = { %s }\n}\n}\n"
			dir := testenv.Dir(t, map[string]string{
				"main.tf": mainCluster + fmt.Sprintf(pool+"resource \"random_string\" %q { length = 14 }\n", c.metadata, c.resource),
			})
			held := stateFile(t, stateOf(resource("random_string", c.resource, `"result": "`+secret+`"`)))
			adopt := []string{"adopt", "--state", held}
			for _, command := range [][]string{{"apply"}, adopt, {"export"}} {
				refused(t, e, dir, "may be a secret", append(command, "--stack", "shop", "--auto-approve")...)
			}
			if result := e.Run(dir, "slipway", append(adopt, "--stack", "shop")...); strings.Contains(result.Output(), secret) {
				t.Errorf("it was printed: %s", result)
			}
		})
	}
}

func TestAdoptingAgainRemovesAValueThatIsNoLongerUsed(t *testing.T) {
	labels, _ := owner.Stamp(nil, owner.Claim{
		Owner: owner.Named("shop"), Address: "google_container_cluster.main", Randoms: map[string]string{"random_string.x@1": "hunter2"},
	})
	e := withCluster(t, labels)
	e.Must(testenv.Dir(t, map[string]string{"main.tf": mainCluster}), "slipway", "adopt", "--stack", "shop", "--auto-approve")
	if after := fmt.Sprint(e.Cloud.Cluster("main").ResourceLabels); strings.Contains(after, "random") {
		t.Errorf("the labels are %s", after)
	}
}
