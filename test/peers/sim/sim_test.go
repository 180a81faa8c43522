//go:build peers

// Package sim_test holds `slipway sim` to real clients.
package sim_test

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// serve runs the real `slipway sim`, and returns an Env that has only what it printed to find it by.
func serve(t *testing.T, args ...string) *testenv.Env {
	t.Helper()
	e := testenv.Offline(t)
	// The provider sleeps for ten seconds unless an operation is done by its first poll.
	cmd := e.Command("", "slipway", append([]string{"sim", "--speed=1e8", "--verbose"}, args...)...)
	var log strings.Builder
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // The test's end has killed it.
		if t.Failed() || strings.Contains(log.String(), "\n501 ") {
			t.Errorf("the simulator saw:\n%s", &log)
		}
	})
	// The lines come in one write.
	for lines := bufio.NewReader(stdout); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		if assignment, ok := strings.CutPrefix(strings.TrimSpace(line), "export "); ok {
			e.Set(assignment)
		}
		if lines.Buffered() == 0 {
			return e
		}
	}
}

func TestTheStockProviderBuildsAndDestroys(t *testing.T) {
	t.Parallel()
	e, dir := serve(t), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "stock"))); err != nil {
		t.Fatal(err)
	}
	e.Init(dir, "tofu")
	e.Must(dir, "tofu", "apply", "-auto-approve", "-no-color")
	e.Must(dir, "tofu", "plan", "-detailed-exitcode", "-no-color")
	if result := e.Must(dir, "tofu", "destroy", "-auto-approve", "-no-color"); !strings.Contains(result.Stdout, "5 destroyed") {
		t.Error(result)
	}
}

func TestGcloudGrantsTheMissingRoleAndCreates(t *testing.T) {
	t.Parallel()
	e := serve(t, "--scenario=service-agent-role-missing")
	agent := testenv.Start(t, sim.Options{}).Cloud.Project(testenv.Project).GKEAgent() // A project's number is the same in every world.
	e.Must("", "gcloud", "projects", "add-iam-policy-binding", testenv.Project, "--member="+agent, "--role="+sim.ServiceAgentRole)
	e.Must("", "gcloud", "container", "clusters", "create", "web", "--zone=europe-west1-c", "--num-nodes=2")
	e.Must("", "gcloud", "container", "clusters", "create-auto", "auto", "--region=us-east1")

	var clusters []struct {
		Name, Status     string
		CurrentNodeCount int
	}
	listed := e.Must("", "gcloud", "container", "clusters", "list", "--format=json", "--sort-by=~name")
	if err := json.Unmarshal([]byte(listed.Stdout), &clusters); err != nil || len(clusters) != 2 ||
		clusters[0].Status != "RUNNING" || clusters[0].CurrentNodeCount != 2 || clusters[1].Status != "RUNNING" {
		t.Fatal(listed)
	}
}
