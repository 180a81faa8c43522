//go:build peers

// Package check_test holds slipway check to plans that the real provider makes.
package check_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"slipway/internal/check"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const folder = `variable "nodes" { default = 1 }
variable "description" { default = "" }

resource "google_compute_network" "n" {
  name                    = "vpc"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "s" {
  name          = "sub"
  region        = "us-central1"
  network       = google_compute_network.n.id
  ip_cidr_range = "10.0.0.0/24"
  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.4.0.0/22"
  }
}

locals {
  subnet = google_compute_subnetwork.s.self_link
}

resource "google_container_cluster" "c" {
  name                     = "c"
  location                 = "us-central1-a"
  description              = var.description
  network                  = google_compute_network.n.id
  subnetwork               = local.subnet
  initial_node_count       = 1
  remove_default_node_pool = true
  ip_allocation_policy {
    cluster_secondary_range_name = "pods"
  }
}

resource "google_container_node_pool" "p" {
  name       = "p"
  cluster    = google_container_cluster.c.id
  node_count = var.nodes
}
`

// runCheck runs slipway check with the folder's saved plan on standard input.
func runCheck(t *testing.T, e *testenv.Env, dir string, args ...string) (check.Report, testenv.Result) {
	t.Helper()
	cmd := e.Command(dir, "slipway", append([]string{"check", "--format", "json"}, args...)...)
	cmd.Stdin = strings.NewReader(e.Must(dir, "tofu", "show", "-json", "tfplan").Stdout)
	result := e.Spawn(cmd).Wait()
	var report check.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatal(err, result)
	}
	return report, result
}

func TestPlansOverAClustersLife(t *testing.T) {
	e := testenv.Start(t, sim.Options{Speed: 1e8})
	dir := testenv.Dir(t, map[string]string{"main.tf": folder})
	e.Init(dir, "tofu")

	// expect checks the plan that the flags give, from standard input, and if
	// asked the folder too. Findings are written as "severity cause line".
	expect := func(folderToo bool, flags []string, want ...string) {
		t.Helper()
		e.Must(dir, "tofu", append([]string{"plan", "-out=tfplan"}, flags...)...)
		runs := [][]string{{"--plan", "-"}}
		if folderToo {
			runs = append(runs, flags)
		}
		for _, args := range runs {
			report, result := runCheck(t, e, dir, args...)
			var got []string
			for _, f := range report.Findings {
				got = append(got, fmt.Sprint(f.Severity, " ", f.Cause, " ", f.Line))
			}
			if !slices.Equal(got, want) || len(report.Unchecked) > 0 {
				t.Errorf("%v %v: want %v\n%s", flags, args, want, result)
			}
		}
	}
	expect(true, nil)
	expect(true, []string{"-var", "nodes=5"}, "error pod-range-exhausted 40")

	e.Must(dir, "tofu", "apply", "-auto-approve")
	e.Cloud.EditProject("demo-project", func(p *sim.Project) { p.Quotas["CPUS"] = sim.Quota{Limit: 4} })
	expect(true, nil)
	expect(true, []string{"-var", "nodes=2"})
	expect(true, []string{"-var", "nodes=3"}, "error quota-cpu 40")
	expect(false, []string{"-var", "description=new"}, "error deletion-protection 24")
	expect(false, []string{"-destroy"}, "error deletion-protection 24")

	e.Must(dir, "tofu", "state", "rm", "google_container_node_pool.p")
	expect(false, nil, "error already-exists 38")
}

// A plan holds defaults and unknowns for all that a file leaves out. None of them may be taken for a fault.
const featureful = `resource "google_project_service" "gke" { service = "container.googleapis.com" }

resource "terraform_data" "pause" { depends_on = [google_project_service.gke] }

resource "google_service_account" "nodes" { account_id = "cluster-nodes" }

resource "google_container_cluster" "standard" {
  name                     = "standard"
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  datapath_provider        = "ADVANCED_DATAPATH"
  enable_multi_networking  = true
  depends_on               = [terraform_data.pause]
  ip_allocation_policy { cluster_ipv4_cidr_block = "10.16.0.0/16" }
  workload_identity_config { workload_pool = "demo-project.svc.id.goog" }
  logging_config { enable_components = ["SYSTEM_COMPONENTS"] }
  addons_config {
    config_connector_config { enabled = true }
  }
  private_cluster_config {
    enable_private_nodes    = true
    enable_private_endpoint = true
  }
  master_authorized_networks_config {
    cidr_blocks { cidr_block = "10.0.0.0/8" }
  }
}

resource "google_container_node_pool" "linux" {
  name_prefix = "linux-"
  cluster     = google_container_cluster.standard.id
  node_count  = 1
  node_config {
    service_account = google_service_account.nodes.email
    tags            = ["web"]
  }
}

resource "google_container_node_pool" "windows" {
  name       = "windows"
  cluster    = google_container_cluster.standard.id
  node_count = 1
  depends_on = [google_container_node_pool.linux]
  node_config {
    machine_type = "n2-standard-2"
    image_type   = "WINDOWS_LTSC_CONTAINERD"
  }
}

resource "google_container_cluster" "autopilot" {
  name             = "autopilot"
  location         = "us-east1"
  enable_autopilot = true
  depends_on       = [terraform_data.pause]
  cluster_autoscaling {
    auto_provisioning_defaults { service_account = google_service_account.nodes.email }
  }
}
`

func TestPlansForNewClustersGiveOnlyTheFaultsThatTheyHave(t *testing.T) {
	e := testenv.Start(t, sim.Options{Speed: 1e8})
	e.Cloud.EditProject("demo-project", func(p *sim.Project) { p.DisabledServices = []string{"container.googleapis.com"} })
	faulty := strings.NewReplacer(
		"depends_on       = [terraform_data.pause]", "node_config { service_account = google_service_account.nodes.email }",
		"auto_provisioning_defaults { service_account = google_service_account.nodes.email }", "",
		"depends_on = [google_container_node_pool.linux]", "",
		"enable_multi_networking  = true", `logging_service = "logging.googleapis.com/kubernetes"`,
	).Replace(featureful)
	for files, want := range map[string][]string{
		featureful: nil,
		faulty:     {"error field-invalid", "warning api-disabled", "warning autopilot-incompatible", "warning field-invalid"},
	} {
		dir := testenv.Dir(t, map[string]string{"main.tf": files})
		e.Init(dir, "tofu")
		e.Must(dir, "tofu", "plan", "-out=tfplan")
		report, result := runCheck(t, e, dir, "--plan", "-")
		var got []string
		for _, f := range report.Findings {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Cause))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("want %v\n%s", want, result)
		}
	}
}
