//go:build live

// Package live runs slipway against real GKE, in a project that the user names.
package live

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"slipway/internal/testenv"
)

const clusterFile = `
variable "project" {}
variable "name" {}
variable "nodes" { default = 1 }
variable "generation" { default = "1" }

resource "google_container_cluster" "live" {
  project                  = var.project
  name                     = var.name
  location                 = "us-central1-a"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_container_node_pool" "live" {
  name       = "small"
  cluster    = google_container_cluster.live.id
  node_count = var.nodes

  node_config {
    machine_type = "e2-medium"
    disk_size_gb = 30

    # GKE cannot change metadata in place, so a new generation replaces the pool.
    metadata = { generation = var.generation }
  }
}
`

const costNotice = `This creates the cluster %[1]s in %[2]s, us-central1-a, with up to four
e2-medium nodes, and deletes it after about an hour. At list prices that is under US$1.
If the test is killed, delete it yourself:
  gcloud container clusters delete %[1]s --project %[2]s --zone us-central1-a
`

// cluster is the one cluster that the test builds.
type cluster struct {
	t                  *testing.T
	project, name, dir string
	kubeconfig         string
}

func TestOnRealGKE(t *testing.T) {
	project := os.Getenv("SLIPWAY_LIVE_PROJECT")
	if project == "" {
		t.Skip("set SLIPWAY_LIVE_PROJECT to a project in which this test may spend money")
	}
	if _, err := exec.LookPath("kubectl"); err != nil {
		t.Fatal(err)
	}
	c := cluster{
		t:          t,
		project:    project,
		name:       fmt.Sprint("slipway-live-", time.Now().Unix()),
		dir:        testenv.Dir(t, map[string]string{"main.tf": clusterFile}),
		kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"),
	}
	fmt.Printf(costNotice, c.name, project)

	c.slipway("check")
	t.Cleanup(func() { c.slipway("destroy", "--auto-approve") })
	c.slipway("apply", "--auto-approve", "--wait", "nodes")
	c.slipway("plan", "--detailed-exitcode")

	c.slipway("apply", "--auto-approve", "--var", "nodes=2", "--wait", "workloads")
	c.slipway("plan", "--detailed-exitcode", "--var", "nodes=2")

	c.roll()
}

// roll replaces the pool under a workload that has a disruption budget.
func (c cluster) roll() {
	c.slipway("kubeconfig", "--kubeconfig", c.kubeconfig)
	c.kubectl("create", "deployment", "web", "--image=registry.k8s.io/pause:3.10", "--replicas=3")
	c.kubectl("create", "poddisruptionbudget", "web", "--selector=app=web", "--min-available=2")
	c.kubectl("rollout", "status", "deployment/web", "--timeout=5m")

	c.slipway("apply", "--auto-approve", "--var", "nodes=2", "--var", "generation=2", "--replace", "google_container_node_pool.live")

	// A timeout of 0 looks once: the pods must be ready by the time that the roll ends.
	c.kubectl("wait", "deployment/web", "--for=jsonpath={.status.readyReplicas}=3", "--timeout=0")
	c.slipway("plan", "--detailed-exitcode", "--var", "nodes=2", "--var", "generation=2")
}

func (c cluster) slipway(args ...string) {
	c.t.Helper()
	args = append(args, c.dir, "--stack", c.name, "--var", "project="+c.project, "--var", "name="+c.name)
	if os.Getenv("SLIPWAY_LIVE_DEBUG") != "" {
		args = append(args, "--debug")
	}
	c.run(testenv.Binary(c.t), args...)
}

func (c cluster) kubectl(args ...string) {
	c.t.Helper()
	c.run("kubectl", append(args, "--kubeconfig", c.kubeconfig)...)
}

func (c cluster) run(program string, args ...string) {
	c.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		c.t.Fatalf("%s %v: %v", filepath.Base(program), args, err)
	}
}
