//go:build peers

// Package scaffold runs the folders that `slipway new` writes through OpenTofu and
// the real provider, and the commands that `slipway leftovers` prints through gcloud.
package scaffold

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"slipway/internal/advise/leftover"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// instant has every operation done by the provider's first poll.
const instant = 1e8

func TestNewFoldersApplyWithTheRealProvider(t *testing.T) {
	for name, c := range map[string]struct {
		scenario, flags string
		edit            func(*sim.Project)
	}{
		"tight quotas and strict policies": {scenario: "low-quota,strict-policies"},
		"a GPU":                            {flags: "--gpu nvidia-l4"},
		"no way out, and no API":           {scenario: "no-egress,api-disabled"},
		"Autopilot with no node account":   {flags: "--autopilot", edit: func(p *sim.Project) { clear(p.Accounts) }},
		"a project that lacks everything": {scenario: "no-network,strict-policies,service-agent-role-missing", edit: func(p *sim.Project) {
			clear(p.Accounts)
			p.Policies["gcp.restrictNonCmekServices"] = sim.Policy{Denied: []string{"container.googleapis.com"}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, dir := testenv.Start(t, sim.Options{Scenario: c.scenario, Speed: instant}), t.TempDir()
			if c.edit != nil {
				e.Cloud.EditProject(testenv.Project, c.edit)
			}
			e.Must(dir, "slipway", append([]string{"new"}, strings.Fields(c.flags)...)...)
			e.Init(dir, "tofu")
			e.Must(dir, "tofu", "fmt", "-check", "-diff")
			e.Must(dir, "tofu", "validate")
			applied := e.Must(dir, "slipway", "tofu", "apply", "-auto-approve")
			if clusters := e.Cloud.Clusters(); len(clusters) != 1 || clusters[0].Status != "RUNNING" {
				t.Fatal(applied)
			}
			e.Must(dir, "tofu", "plan", "-detailed-exitcode")
		})
	}
}

func TestGcloudRemovesEveryLeftoverInTheOrderGiven(t *testing.T) {
	t.Parallel()
	e := testenv.Start(t, sim.Options{Scenario: "leftovers"})
	var report leftover.Report
	if err := json.Unmarshal([]byte(e.Must("", "slipway", "leftovers", "--json").Stdout), &report); err != nil || len(report.Leftovers) == 0 {
		t.Fatal(err, report)
	}
	for _, item := range report.Leftovers {
		e.Must("", "gcloud", strings.Fields(item.Command)[1:]...)
	}
	if left := e.Cloud.Project(testenv.Project).Resources; len(left) > 0 {
		t.Fatalf("%d resources are left", len(left))
	}
}

const withNetwork = `resource "google_compute_network" "main" {
  name = "shop"
}
resource "google_container_cluster" "main" {
  name                = "shop"
  location            = "us-central1-a"
  network             = google_compute_network.main.id
  initial_node_count  = 1
  deletion_protection = false
}
resource "google_container_node_pool" "apps" {
  name           = "apps"
  cluster        = google_container_cluster.main.id
  node_count     = 1
  node_locations = ["us-central1-b"]
}
`

func TestTheWrapperShowsAWayOutOfAStockoutAndWhatBlocksANetwork(t *testing.T) {
	t.Parallel()
	e, dir := testenv.Start(t, sim.Options{Speed: 1000}), testenv.Dir(t, map[string]string{"main.tf": withNetwork})
	e.Cloud.EditProject(testenv.Project, func(p *sim.Project) { p.OutOfStock = []string{"us-central1-b"} })
	e.Init(dir, "tofu")
	const edit = `node_locations = ["us-central1-a"]`
	failed := e.Run(dir, "slipway", "tofu", "apply", "-auto-approve")
	if failed.Code != 1 || !strings.Contains(failed.Stderr, "change main.tf:15 to") || !strings.Contains(failed.Stderr, edit) {
		t.Fatal(failed)
	}
	testenv.Write(t, filepath.Join(dir, "main.tf"), strings.Replace(withNetwork, `node_locations = ["us-central1-b"]`, edit, 1))
	e.Must(dir, "slipway", "tofu", "apply", "-auto-approve")

	shop := sim.Footprint{Name: "shop", ID: e.Cloud.Cluster("shop").Id, Zone: "us-central1-a", Network: "shop"}
	e.Cloud.EditProject(testenv.Project, func(p *sim.Project) { shop.AddIngress(p, "shop", "web") })
	blocked := e.Run(dir, "slipway", "tofu", "destroy", "-auto-approve")
	for _, phrase := range []string{"can outlive their cluster", "Deleted clusters left", "shop cannot be deleted before 6 resources"} {
		if blocked.Code != 1 || !strings.Contains(blocked.Stderr, phrase) {
			t.Fatal(phrase, blocked)
		}
	}
}
