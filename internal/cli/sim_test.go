package cli_test

import (
	"bufio"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

func TestSimRefusesBadFlags(t *testing.T) {
	e := testenv.Offline(t)
	for flag, words := range map[string]string{
		"--listen=sim.invalid:0": "only on loopback",
		"--listen=8080":          "HOST:PORT",
		"--scenario=case-9":      `no scenario "case-9"`,
		"--speed=0":              "more than 0",
		"--speed=NaN":            "positive number",
	} {
		if r := e.Run("", "slipway", "sim", flag); r.Code != 1 || r.Stdout != "" || !strings.Contains(r.Stderr, words) {
			t.Errorf("want %q from %s", words, r)
		}
	}
}

func TestSimListsEveryScenario(t *testing.T) {
	listed := testenv.Offline(t).Must("", "slipway", "sim", "--list").Stdout
	for _, s := range sim.Scenarios() {
		if !strings.Contains("\n"+listed, "\n"+s.Name+" ") {
			t.Errorf("%s is not in:\n%s", s.Name, listed)
		}
	}
}

func TestAKeptWorldSurvivesAKillUntilItIsReset(t *testing.T) {
	e := testenv.Offline(t)
	// create asks a new `slipway sim --keep` for a cluster, and kills it.
	create := func() int {
		cmd := e.Command("", "slipway", "sim", "--keep")
		stdout, err := cmd.StdoutPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if base, ok := strings.CutPrefix(lines.Text(), "export SLIPWAY_ENDPOINT="); ok {
				reply, err := http.Post(base+"/container/v1/projects/p/locations/us-east1/clusters", "application/json", strings.NewReader(`{"cluster":{"name":"web","initialNodeCount":1}}`))
				if err != nil {
					t.Fatal(err)
				}
				reply.Body.Close()
				return reply.StatusCode
			}
		}
		return 0
	}
	first, second := create(), create()
	e.Must("", "slipway", "sim", "--reset")
	if third := create(); first != http.StatusOK || second != http.StatusConflict || third != http.StatusOK {
		t.Errorf("creates got %d, then %d after a kill, then %d after a reset", first, second, third)
	}
}

func TestAKubeconfigNamesThePortThatAKeptWorldWillTakeUp(t *testing.T) {
	e, dir := testenv.Offline(t), t.TempDir()
	e.Set("SLIPWAY_SIM_DIR=" + dir)
	open := func() *sim.Cloud {
		cloud, err := sim.New(sim.Options{Dir: dir, Kubernetes: true})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = cloud.Close() })
		return cloud
	}
	holder := open()
	if err := errors.Join(holder.Seed(testenv.Project, "us-east1-b", &container.Cluster{Name: "web"}), holder.ClaimEndpoints()); err != nil {
		t.Fatal(err)
	}
	// Both of these start while the cluster's port is taken.
	kept := open()
	e.Must("", "slipway", "kubeconfig", "web", "--sim", "--project", testenv.Project)
	if err := errors.Join(holder.Close(), kept.ClaimEndpoints()); err != nil {
		t.Fatal(err)
	}
	written, err := os.ReadFile(filepath.Join(dir, "kubeconfig"))
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("tcp", regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(string(written)))
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.Close()
}
