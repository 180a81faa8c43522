package cli_test

import (
	"strings"
	"testing"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

func TestDebugLogsEachAttemptWithoutSecrets(t *testing.T) {
	e := testenv.Start(t, sim.Options{Kubernetes: true})
	e.Cloud.Inject(sim.Refuse(503).On("clusters.list").Times(1))
	dir := testenv.Dir(t, map[string]string{"main.tf": `variable "project" { sensitive = true }
data "google_compute_zones" "all" {
  project = var.project
  region  = "us-central1"
}
resource "google_container_cluster" "main" {
  name               = "main"
  location           = data.google_compute_zones.all.names[0]
  initial_node_count = 1
  node_config {
    metadata = { name = "swordfish" }
  }
}`})
	result := e.Must(dir, "slipway", "apply", "--auto-approve", "--debug", "--var", "project="+testenv.Project)
	var log string
	for line := range strings.Lines(result.Stderr) {
		if strings.Contains(line, "[DEBUG]") {
			log += line
		}
	}
	for _, want := range []string{"503 Service Unavailable", "POST http", `"initialNodeCount":1`, "/compute/v1/", "/api/v1/nodes"} {
		if !strings.Contains(log, want) {
			t.Errorf("no %q in\n%s", want, log)
		}
	}
	for _, secret := range []string{sim.Token, "swordfish", testenv.Project, "LS0tLS1CRUdJTi"} {
		if strings.Contains(log, secret) {
			t.Errorf("%q is in\n%s", secret, log)
		}
	}
	if strings.Contains(result.Stdout, "[DEBUG]") {
		t.Error("the log is on standard output")
	}
	if quiet := e.Must(dir, "slipway", "explain", "--cluster", "main"); strings.Contains(quiet.Stderr, "[DEBUG]") {
		t.Errorf("logged without --debug: %s", quiet)
	}
	if loud := e.Must(dir, "slipway", "--debug", "explain", "--cluster", "main"); !strings.Contains(loud.Stderr, "/operations") {
		t.Errorf("nothing logged: %s", loud)
	}
}
