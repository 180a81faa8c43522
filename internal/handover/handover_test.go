package handover_test

import (
	"maps"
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
	suffixed = `
resource "random_id" "suffix" {
  byte_length = 2
}

resource "google_container_cluster" "main" {
  count                    = 2
  name                     = "shop${count.index}-${random_id.suffix.hex}"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  resource_labels          = { tier = "web" }

  lifecycle {
    ignore_changes = [resource_labels["cost.centre"], node_config[0].labels.team]
  }
}
`
	state = `{"version": 4, "resources": [
	{"mode": "managed", "type": "random_id", "name": "suffix", "instances": [{"attributes": {"id": "q80"}}]},
	{"mode": "managed", "type": "google_compute_network", "name": "stays", "instances": [{}]},
	{"module": "module.gke[\"eu\"]", "mode": "managed", "type": "google_container_cluster", "name": "old", "instances": [
		{"attributes": {"id": "projects/demo-project/locations/us-central1-a/clusters/shop0-abcd"}}]}]}`
)

// start returns a cloud in which someone else has built the clusters of suffixed.
func start(t *testing.T) *testenv.Env {
	t.Parallel()
	e := testenv.Start(t, sim.Options{})
	for _, name := range []string{"shop0-abcd", "shop1-abcd"} {
		cluster := &container.Cluster{Name: name, InitialNodeCount: 1, ResourceLabels: map[string]string{"tier": "old", "theirs": "kept"}}
		if err := e.Cloud.Seed(testenv.Project, "us-central1-a", cluster); err != nil {
			t.Fatal(err)
		}
	}
	return e
}

// adopted returns a folder that has adopted start's clusters as stack "shop".
func adopted(t *testing.T, e *testenv.Env, files map[string]string) string {
	files["main.tf"] += suffixed
	dir := testenv.Dir(t, files)
	pulled := filepath.Join(testenv.Dir(t, map[string]string{"state": state}), "state")
	e.Must(dir, "slipway", "adopt", "--stack", "shop", "--state", pulled, "--auto-approve")
	e.Cloud.ClearRequests()
	return dir
}

func says(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), part) {
			t.Errorf("%q is not in:\n%s", part, got)
		}
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// refused checks that a command fails, saying why, and changes nothing.
func refused(t *testing.T, e *testenv.Env, dir, why string, args ...string) {
	t.Helper()
	before, _ := os.ReadDir(dir)
	e.Cloud.ClearRequests()
	result := e.Run(dir, "slipway", args...)
	says(t, result.Output(), why)
	if after, _ := os.ReadDir(dir); result.Code != 1 || len(e.Cloud.Writes()) > 0 || len(after) != len(before) {
		t.Errorf("after %v and %d new files: %s", e.Cloud.Writes(), len(after)-len(before), result)
	}
}

func TestAdoptShowsAsksAndWritesOnlyItsOwnLabels(t *testing.T) {
	e := start(t)
	dir := testenv.Dir(t, map[string]string{"main.tf": suffixed + "terraform {\n backend \"gcs\" {}\n}\n", "pulled": state, "empty": ""})
	refused(t, e, dir, "terraform state pull", "adopt", "--stack", "shop", "--auto-approve")
	refused(t, e, dir, "--stack NAME", "adopt", "--state", "pulled", "--auto-approve")
	refused(t, e, dir, "holds no resources", "adopt", "--stack", "shop", "--state", "empty", "--auto-approve")
	refused(t, e, dir, "no such file", "adopt", "--stack", "shop", "--state", "misspelt", "--auto-approve")
	refused(t, e, dir, "approval is needed", "adopt", "--stack", "shop", "--state", "pulled")

	e.Cloud.Inject(sim.LoseReply().On("clusters.setResourceLabels").Times(1))
	out := e.Must(dir, "slipway", "adopt", "--stack", "shop", "--state", "pulled", "--auto-approve").Stdout
	says(t, out, "resource_labels", "default-pool", `terraform state rm \ 'module.gke["eu"].google_container_cluster.old' \ random_id.suffix These`, "the gcs backend")
	for _, write := range e.Cloud.Writes() {
		if write.Call != "clusters.setResourceLabels" {
			t.Errorf("adopt called %s", write.Call)
		}
	}
	labels := e.Cloud.Cluster("shop1-abcd").ResourceLabels
	if owner.Read(labels).RelationTo(owner.Named("shop"), "google_container_cluster.main[1]") != owner.Ours || !maps.Equal(owner.Release(labels), map[string]string{"tier": "old", "theirs": "kept"}) {
		t.Errorf("the labels are %v", labels)
	}

	e.Cloud.ClearRequests()
	says(t, e.Must(dir, "slipway", "adopt", "--stack", "shop").Stdout, "already belong")
	says(t, e.Must(dir, "slipway", "adopt", "--stack", "other", "--state", "pulled", "--auto-approve").Stdout, `taken from stack "shop"`)
	if writes := e.Cloud.Writes(); len(writes) != 2 {
		t.Errorf("adopting again and then into another stack made the writes %v", writes)
	}
}

func TestAdoptStopsWaitingForABusyClusterAtItsTimeout(t *testing.T) {
	e := start(t)
	e.Cloud.Inject(sim.RefuseWith(400, "Cluster is running incompatible operation operation-1.").Writes())
	dir := testenv.Dir(t, map[string]string{"main.tf": suffixed, "pulled": state})
	result := e.Run(dir, "slipway", "adopt", "--stack", "shop", "--state", "pulled", "--auto-approve", "--timeout", "200ms")
	if says(t, result.Stderr, "run the same command again"); result.Code != 3 {
		t.Error(result)
	}
}

func TestAdoptNeedsAClusterToLabel(t *testing.T) {
	e := start(t)
	refused(t, e, testenv.Dir(t, map[string]string{"main.tf": suffixed}), "nothing to adopt", "adopt", "--stack", "shop", "--auto-approve")
	pool := "resource \"google_container_node_pool\" \"p\" {\n name = \"default-pool\"\n cluster = \"shop0-abcd\"\n location = \"us-central1-a\"\n}\n"
	refused(t, e, testenv.Dir(t, map[string]string{"main.tf": pool}), "only with their cluster", "adopt", "--auto-approve")
}

func TestAdoptLeavesAClusterThatChangedHandsMeanwhile(t *testing.T) {
	e := start(t)
	e.Cloud.Inject(sim.Before(func(sim.Request) {
		e.Cloud.EditCluster("shop0-abcd", func(c *container.Cluster) {
			c.ResourceLabels, _ = owner.Stamp(nil, owner.Claim{Owner: owner.Named("rival"), Address: "x"})
		})
	}).On("clusters.get").Named("shop0-abcd").Times(1))
	dir := testenv.Dir(t, map[string]string{"main.tf": suffixed, "terraform.tfstate": state})
	result := e.Run(dir, "slipway", "adopt", "--stack", "shop", "--auto-approve")
	says(t, result.Output(), "owner has changed", "1 of 2 clusters")
	if first, second := e.Cloud.Cluster("shop0-abcd"), e.Cloud.Cluster("shop1-abcd"); result.Code != 1 ||
		owner.Read(first.ResourceLabels).Stack != "rival" || owner.Read(second.ResourceLabels).Stack != "shop" {
		t.Errorf("the labels are %v and %v after %s", first.ResourceLabels, second.ResourceLabels, result)
	}
}

// The receipt is read by later releases, so its line is pinned with the rest.
const wantImports = "# Written by `slipway export`.\n" +
	"# Once `terraform apply` has run, this file can go. It needs Terraform 1.5 or any OpenTofu.\n" +
	`# slipway: {"format":1,"stack":"shop","clusters":["projects/demo-project/locations/us-central1-a/clusters/shop0-abcd",` +
	`"projects/demo-project/locations/us-central1-a/clusters/shop1-abcd"],"randoms":{"random_id.suffix@68ed31bc":"q80"}}

import {
  to = random_id.suffix
  id = "q80"
}

import {
  to = google_container_cluster.main[0]
  id = "projects/demo-project/locations/us-central1-a/clusters/shop0-abcd"
}

import {
  to = google_container_cluster.main[1]
  id = "projects/demo-project/locations/us-central1-a/clusters/shop1-abcd"
}
`

func TestExportKeepsWhatIsTheUsers(t *testing.T) {
	e := start(t)
	users := map[string]string{"slipway_imports.tf": "# mine\n", "slipway_override.tf": "# mine\n", "z_override.tf.json": "{}"}
	files := maps.Clone(users)
	files[".gitignore"] = "*.tfstate\r\n*_override.tf"
	dir := adopted(t, e, files)
	refused(t, e, dir, "approval is needed", "export", "--stack", "shop")

	says(t, e.Must(dir, "slipway", "export", "--stack", "shop", "--auto-approve").Stdout, "differs from the files in resource_labels")
	for name, want := range users {
		if got := read(t, dir, name); got != want {
			t.Errorf("%s became %q", name, got)
		}
	}
	if got := read(t, dir, ".gitignore"); got != "*.tfstate\r\n*_override.tf\r\n!/z_override_slipway_override.tf\r\n" {
		t.Errorf(".gitignore became %q", got)
	}
	says(t, read(t, dir, "z_override_slipway_override.tf"), `resource "google_container_cluster" "main" { lifecycle { `+
		`ignore_changes = [resource_labels["cost.centre"], node_config[0].labels["team"], remove_default_node_pool] } }`)
	if got := read(t, dir, "slipway_slipway_imports.tf"); got != wantImports {
		t.Errorf("the imports are:\n%s", got)
	}
	for _, c := range e.Cloud.Clusters() {
		if !maps.Equal(c.ResourceLabels, map[string]string{"tier": "old", "theirs": "kept"}) {
			t.Errorf("%s is left with %v", c.Name, c.ResourceLabels)
		}
	}
	says(t, e.Must(dir, "slipway", "export", "--stack", "shop").Stdout, "released already")
}

func TestExportIsFinishedAfterAKill(t *testing.T) {
	e := start(t)
	dir := adopted(t, e, map[string]string{})
	started := make(chan *testenv.Process, 1)
	e.Cloud.Inject(sim.After(func(sim.Request) { _ = (<-started).Kill() }).On("clusters.setResourceLabels").Times(1))
	process := e.Spawn(e.Command(dir, "slipway", "export", "--stack", "shop", "--auto-approve"))
	started <- process
	if result := process.Wait(); result.Code != -1 {
		t.Fatalf("it was not killed: %s", result)
	}
	e.Cloud.Finish()
	e.Must(dir, "slipway", "export", "--stack", "shop", "--auto-approve")
	// By now no label holds the random value.
	e.Must(dir, "slipway", "export", "--stack", "shop", "--auto-approve")
	for _, c := range e.Cloud.Clusters() {
		if owner.Read(c.ResourceLabels).Stack != "" {
			t.Errorf("%s was not released", c.Name)
		}
	}
	if got := read(t, dir, "slipway_imports.tf"); got != wantImports {
		t.Errorf("the imports are:\n%s", got)
	}

	refused(t, e, dir, `export of stack "shop"`, "export", "--stack", "other", "--auto-approve")
	says(t, e.Must(dir, "slipway", "adopt", "--stack", "shop", "--auto-approve").Stdout, "Adopted 2 clusters", "slipway_imports.tf: the file from an earlier export")
	testenv.Write(t, filepath.Join(dir, "slipway_imports.tf"), strings.Replace(wantImports, `"format":1`, `"format":2`, 1))
	refused(t, e, dir, "newer slipway", "export", "--stack", "shop", "--auto-approve")
}

func TestExportRefuses(t *testing.T) {
	e := start(t)
	theirs := strings.ReplaceAll(suffixed, "${random_id.suffix.hex}", "abcd")
	refused(t, e, testenv.Dir(t, map[string]string{"main.tf": theirs}), "not this folder's to export", "export", "--auto-approve")

	dir := adopted(t, e, map[string]string{})
	testenv.Write(t, filepath.Join(dir, "main.tf"), strings.Replace(suffixed, "  initial_node_count", "  description = \"new\"\n  initial_node_count", 1))
	refused(t, e, dir, "differs from the files in description, so Terraform would replace it", "export", "--stack", "shop", "--auto-approve")

	installed := testenv.Dir(t, map[string]string{
		"main.tf":                         "module \"m\" {\n source = \"acme/gke/google\"\n}\n",
		".terraform/modules/modules.json": `{"Modules": [{"Key": "m", "Source": "registry.terraform.io/acme/gke/google", "Dir": ".terraform/modules/m"}]}`,
		".terraform/modules/m/main.tf":    theirs,
	})
	e.Must(installed, "slipway", "adopt", "--auto-approve")
	refused(t, e, installed, "would discard", "export", "--auto-approve")
}

func TestExportLeavesTheUsersImportsAndStateAlone(t *testing.T) {
	e := start(t)
	dir := adopted(t, e, map[string]string{})
	const empty = `{"version": 4, "lineage": "theirs"}`
	testenv.Write(t, filepath.Join(dir, "terraform.tfstate"), empty)
	testenv.Write(t, filepath.Join(dir, "more.tf"), `
import {
  to = google_container_cluster.main[0]
  id = "us-central1-a/shop0-abcd"
}
resource "random_pet" "pool" {}
resource "google_container_node_pool" "new" {
  name    = random_pet.pool.id
  cluster = google_container_cluster.main[1].id
}`)
	says(t, e.Must(dir, "slipway", "export", "--stack", "shop", "--auto-approve").Stdout,
		"random_pet.pool cannot be imported", "google_container_node_pool.new does not exist")
	if imports := read(t, dir, "slipway_imports.tf"); strings.Contains(imports, "main[0]") || !strings.Contains(imports, "main[1]") || read(t, dir, "terraform.tfstate") != empty {
		t.Errorf("the state is %s, and the imports are:\n%s", read(t, dir, "terraform.tfstate"), imports)
	}
}
