//go:build peers && unix

package terraform

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/owner"
	"slipway/internal/sim"
	"slipway/internal/testenv"
	"slipway/internal/wrapper/fakegcs"
)

func TestCase4InterruptedWithoutSlipwayIsCuredByRepair(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, "")
		// The case's provider block pins a version that is not installed.
		reported, err := os.ReadFile(filepath.Join(testenv.Case(t, 4), "main.tf"))
		if err != nil {
			t.Fatal(err)
		}
		s.write(regexp.MustCompile(`(?s)provider "google" \{.*?\}`).ReplaceAllString(string(reported), ""))
		grant := func(change func(sim.Bindings, string, string)) {
			s.Cloud.EditProject(testenv.Project, func(p *sim.Project) { change(p.Bindings, sim.ServiceAgentRole, p.GKEAgent()) })
		}

		s.bare = true
		s.cutShort(syscall.SIGINT, map[string]sim.Outcome{"identity": {Message: failedCreate}})
		grant(sim.Bindings.Revoke)
		s.Cloud.Finish()
		s.run(1, apply, "Error waiting for resuming GKE cluster: "+failedCreate)

		s.bare = false
		s.untouched(func() { s.run(1, "repair -no-color", "error asking for approval") })
		s.untouched(func() { s.run(1, apply+" -replace=google_container_cluster.main", sim.ServiceAgentRole) })
		grant(sim.Bindings.Grant)
		s.input = "yes\n"
		s.run(0, "repair -no-color", "Clear the stored operation", "Nothing proves that this state created it")
		s.converged("identity ERROR")

		backups, _ := filepath.Glob(filepath.Join(s.Home, ".local/state/slipway/backups/*/*.tfstate"))
		if len(backups) != 1 {
			t.Fatalf("backups: %v", backups)
		}
		info, _ := os.Stat(backups[0])
		if content, _ := os.ReadFile(backups[0]); info.Mode().Perm() != 0o600 || !strings.Contains(string(content), `"operation-`) {
			t.Errorf("the backup has mode %v, and holds %s", info.Mode(), content)
		}
	})
}

const gkeModule = `
variable "name" {}
variable "network" {}
resource "google_container_cluster" "this" {
  name                     = var.name
  location                 = "us-central1-a"
  network                  = var.network
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}
resource "google_container_node_pool" "this" {
  name       = "${var.name}-pool"
  location   = "us-central1-a"
  cluster    = google_container_cluster.this.name
  node_count = 1
}
output "endpoint" { value = google_container_cluster.this.endpoint }
`

// The runner dies holding the lock, and the next has nothing but the bucket.
func TestModulesOnAGCSBackendSurviveTheLossOfTheRunner(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		bucket := fakegcs.New()
		server := httptest.NewServer(bucket)
		t.Cleanup(server.Close)
		s := newStage(t, tool, "")
		newRunner := func() {
			s.LoseDisk()
			s.dir = testenv.Dir(t, map[string]string{"gke/main.tf": gkeModule})
			s.write(fmt.Sprintf(`
terraform {
  backend "gcs" {
    bucket                  = "states"
    prefix                  = "env/prod"
    storage_custom_endpoint = "%s/storage/v1/"
  }
}
variable "regions" { type = set(string) }
resource "terraform_data" "network" { input = "default" }
module "gke" {
  source   = "./gke"
  for_each = var.regions
  name     = "shop-${each.key}"
  network  = terraform_data.network.output
}
resource "terraform_data" "dns" { input = { for name, gke in module.gke : name => gke.endpoint } }
`, server.URL))
			s.Init(s.dir, tool)
		}
		s.Set(`TF_VAR_regions=["eu","us"]`)

		newRunner()
		s.cutShort(syscall.SIGKILL, map[string]sim.Outcome{"shop-eu-pool": {}, "shop-us-pool": {}})
		s.Cloud.Finish()

		newRunner()
		locked := s.run(1, apply, "never forces a lock")
		unlock := regexp.MustCompile(`slipway \w+ (force-unlock) (\d+)`).FindStringSubmatch(locked.Stderr)
		if unlock == nil || !slices.Contains(bucket.Names(), "states/env/prod/default.tflock") {
			t.Fatalf("no command was printed, or the lock has gone: %v", bucket.Names())
		}
		s.run(0, "force-unlock -force "+unlock[2])
		s.input = "yes\n"
		if result := s.run(0, "apply -no-color", `module.gke["eu"].google_container_cluster.this`, "Import it"); strings.Count(result.Stdout, "Enter a value") != 1 {
			t.Error("one approval did not cover the repairs and the rest")
		}
		s.converged()
		if workspaces := s.run(0, "workspace list").Stdout; strings.TrimSpace(workspaces) != "* default" {
			t.Errorf("the journal shows as a workspace: %s", workspaces)
		}
	})
}

// slipway dies right after each kind of write to the state, and so before the next.
func TestKillingSlipwayInTheMiddleOfARepairLosesNothing(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("lost", removeDefault, unprotected)+cluster("host")+pool("prefixed", "host", `name_prefix = "prefixed-"`))
		s.cutShort(syscall.SIGKILL, map[string]sim.Outcome{"lost": {}, "prefixed-": {}})
		s.Cloud.Finish()

		// There is no room for anything to be counted twice.
		s.Cloud.EditProject(testenv.Project, func(p *sim.Project) { p.Quotas = map[string]sim.Quota{"IN_USE_ADDRESSES": {Limit: 3}} })

		path := s.getenv("PATH")
		// slipway cannot go around a script that exports something, so its own calls pass through this one.
		s.wrapInScript(`export DIE_AFTER; $REAL "$@"; code=$?; case "$*" in $DIE_AFTER) kill -9 $PPID ;; esac; exit $code`)
		for _, command := range []string{"import*.lost *", "import*.prefixed *", "state push*"} {
			s.Set("DIE_AFTER=" + command)
			s.run(-1, apply)
		}
		s.Set("PATH=" + path)
		s.run(0, apply)
		s.converged()
	})
}

func TestAnImportNeverLeadsToAnUnseenReplacement(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("theirs", unprotected, `description = "ours"`))
		if err := s.Cloud.Seed(testenv.Project, "us-central1-a", &container.Cluster{Name: "theirs", InitialNodeCount: 1, Description: "theirs"}); err != nil {
			t.Fatal(err)
		}
		s.untouched(func() { s.run(1, "--adopt "+apply, "description is \"theirs\"", "would lead to its replacement") })

		s.input = "yes\nno\n"
		s.run(1, "--adopt apply -no-color", "a change to description forces replacement", "Apply cancelled.")
		s.untouched(func() {
			s.run(1, apply, "was imported, and this plan would replace it because a change to description")
		})
		s.wantDeleted()

		s.run(0, apply+" -replace=google_container_cluster.theirs")
		s.wantDeleted("theirs RUNNING")
	})
}

// The second provider stands for a Kubernetes one, whose settings wait for an apply.
func TestAConfigurationThatImportRefusesIsStillRepaired(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, "")
		testenv.Write(t, filepath.Join(s.dir, "gke", "main.tf"), strings.Replace(gkeModule, `name       = "${var.name}-pool"`, `name_prefix = "pool-"`, 1))
		s.write(`
module "gke" {
  source  = "./gke"
  count   = 1
  name    = "shop"
  network = "default"
}
resource "terraform_data" "late" {
  input      = "demo-project"
  depends_on = [module.gke]
}
provider "google" {
  alias   = "late"
  project = terraform_data.late.output
}
data "google_project" "late" {
  provider   = google.late
  depends_on = [terraform_data.late]
}`)
		s.Init(s.dir, tool)
		s.cutShort(syscall.SIGKILL, map[string]sim.Outcome{"pool-": {}})
		s.Cloud.Finish()
		_ = os.Remove(s.statePath()) // Whether it was saved in time is a matter of timing.
		s.run(0, apply, "the import is made with state push")
		s.converged()
	})
}

func TestASavedPlanAndAUsersOwnTaint(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, `variable "name" {}`+strings.Replace(cluster("main", unprotected), `= "main"`, "= var.name", 1))
		s.Cloud.Inject(creating("main", sim.End(sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Healthy})))
		s.run(2, "plan -no-color -detailed-exitcode -out=saved -var name=main")
		s.run(1, "apply -no-color saved", "Untaint it", "the saved plan saved is out of date")
		if s.instances()["google_container_cluster.main"].Tainted {
			t.Error("it is still tainted")
		}

		// GKE's record of the complaint is still there, and must not undo this.
		s.Set("TF_CLI_ARGS_apply=-var name=main")
		s.run(0, apply)
		s.runBare(0, "taint google_container_cluster.main")
		result := s.run(0, apply+" -json", "because it is tainted")
		s.wantDeleted("main RUNNING")
		for line := range strings.Lines(result.Stdout) {
			if !json.Valid([]byte(line)) {
				t.Errorf("not JSON: %s", line)
			}
		}
	})
}

func TestReplaceInASavedPlanOutranksARepair(t *testing.T) {
	t.Parallel()
	s := newStage(t, "terraform", cluster("main", unprotected))
	s.Cloud.Inject(creating("main", sim.End(sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Healthy})))
	s.runBare(1, apply)
	s.run(0, "plan -no-color -replace=google_container_cluster.main -out=saved", "you asked for that with -replace")
	s.untouched(func() { s.run(1, apply, "Untaint it") })
	s.run(0, "apply -no-color saved")
	s.wantDeleted("main RUNNING")
}

func TestDestroyTakesWhatWasLostAndWhatFailed(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("lost", unprotected)+cluster("failed"))
		s.Set("TF_WORKSPACE=dev")
		s.cutShort(syscall.SIGKILL, map[string]sim.Outcome{"lost": {}, "failed": {Message: failedCreate}})
		s.Cloud.Finish()

		s.Set("TF_WORKSPACE=prod")
		s.run(0, "destroy -auto-approve -no-color")
		s.wantDeleted()

		s.Set("TF_WORKSPACE=dev")
		s.input = "yes\n"
		s.run(0, "destroy -no-color", "Destroy complete! Resources: 2 destroyed.")
		s.wantDeleted("failed ERROR", "lost RUNNING")
	})
}

func TestAClusterWhoseRandomNameWasLostIsNotBuiltTwice(t *testing.T) {
	t.Parallel()
	s := newStage(t, "tofu", `resource "random_id" "name" { byte_length = 2 }`+strings.Replace(cluster("main"), `= "main"`, `= "main-${random_id.name.hex}"`, 1))
	s.cutShort(syscall.SIGKILL, map[string]sim.Outcome{"main-": {}})
	s.Cloud.Finish()
	_ = os.Remove(s.statePath()) // Whether it was saved in time is a matter of timing.
	name := s.Cloud.Clusters()[0].Name
	s.untouched(func() { s.run(1, apply, "clusters/"+name+" was created after that run began") })

	s.write(strings.Replace(cluster("main"), `= "main"`, fmt.Sprintf("= %q", name), 1))
	s.run(0, apply, "Import it")
	s.converged()
}

func TestChecksStopAnApplyAndOnlyWarnAPlan(t *testing.T) {
	t.Parallel()
	s := newStage(t, "terraform", cluster("main", `min_master_version = "1.8.4-gke.1"`)+`resource "terraform_data" "other" {}`)
	s.untouched(func() {
		s.run(0, "plan -no-color", "version-unsupported", "main.tf:", "An apply would stop")
		s.run(1, apply, "Stopped, with nothing changed")
	})
	s.Cloud.ClearRequests()
	s.run(0, apply+" -target=terraform_data.other")
	if requests := s.Cloud.Requests(); slices.ContainsFunc(requests, func(r sim.Request) bool { return r.Service == "container" }) {
		t.Errorf("a plan without GKE read it: %v", requests)
	}
}

// Bare Terraform has already resumed the create, and sees nothing left to do.
func TestADefaultPoolFromBeforeSlipwayNeedsTheUsersWord(t *testing.T) {
	t.Parallel()
	s := newStage(t, "tofu", cluster("main", removeDefault))
	s.bare = true
	s.cutShort(syscall.SIGINT, map[string]sim.Outcome{"main": {}})
	s.Cloud.Finish()
	s.run(0, apply, "No changes")

	s.bare = false
	s.untouched(func() { s.run(0, "--adopt "+apply, "No changes") })
	s.run(0, "repair -auto-approve", "Delete its default-pool")
	s.converged()
}

func TestPreventDestroyIsNeverOverriddenAndHidesNoRepair(t *testing.T) {
	t.Parallel()
	const prevent = "lifecycle { prevent_destroy = true }"
	s := newStage(t, "terraform", cluster("healthy", prevent)+cluster("failed", prevent))
	s.Cloud.Inject(creating("healthy", sim.End(sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Healthy})), creating("failed", sim.End(sim.Outcome{Message: failedCreate})))
	s.runBare(1, apply)
	s.run(1, "--adopt "+apply, "Untaint it", "prevent_destroy")
	instances := s.instances()
	if instances["google_container_cluster.healthy"].Tainted || instances["google_container_cluster.failed"].Protection != owner.DeletionProtection {
		t.Error("the healthy one is still tainted, or the failed one has lost its protection")
	}
	s.wantDeleted()
}

func TestTheLegacyStateFlagIsRepairedInPlace(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("main", removeDefault))
		s.Cloud.Inject(creating("main", sim.End(sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Healthy})))
		folder := s.dir
		s.dir = t.TempDir()
		s.run(0, "-chdir="+folder+" "+apply+" -state=other.tfstate", "Untaint it")
		if _, err := os.Stat(filepath.Join(folder, "terraform.tfstate")); err == nil || s.Cloud.Pool("main", "default-pool") != nil {
			t.Error("the wrong state was written, or the default pool is left")
		}
	})
}

func TestTheEmbeddedSimulatorLeavesTheRealStateAlone(t *testing.T) {
	t.Parallel()
	s := newStage(t, "tofu", cluster("demo"))
	s.Unset("GOOGLE_OAUTH_ACCESS_TOKEN")
	s.untouched(func() {
		s.run(1, "--sim apply main.tf", "was not planned with --sim")
		s.run(0, "--sim "+apply, "demo: creating", "%", "demo: ready")
		s.run(0, "--sim state list", "google_container_cluster.demo")
	})
}
