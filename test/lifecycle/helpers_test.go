// Package lifecycle tests plan, apply, destroy, status and output through the
// real binary and real HTTP.
package lifecycle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "slipway/internal/cli" // So that a change to the binary is not met with a cached result.
	"slipway/internal/sim"
	"slipway/internal/spec"
	"slipway/internal/testenv"
)

// stage is a simulator and a folder.
type stage struct {
	*testenv.Env
	t   *testing.T
	dir string
}

func start(t *testing.T, scenario, file string) *stage {
	t.Helper()
	t.Parallel()
	return &stage{testenv.Start(t, sim.Options{Scenario: scenario}), t, testenv.Dir(t, map[string]string{"main.tf": file})}
}

func startCase(t *testing.T, scenario string, number int) *stage {
	t.Helper()
	s := start(t, scenario, "")
	s.dir = testenv.Case(t, number)
	if number == 1 {
		// The case leaves its key file out on purpose. A token takes precedence.
		testenv.Write(t, filepath.Join(s.dir, "key.json"), "")
	}
	return s
}

func (s *stage) edit(file string) { testenv.Write(s.t, filepath.Join(s.dir, "main.tf"), file) }

// expect runs slipway, and checks its exit code and that it says each phrase.
func (s *stage) expect(code int, args string, phrases ...string) testenv.Result {
	s.t.Helper()
	return s.Run(s.dir, "slipway", strings.Fields(args)...).Want(s.t, code, phrases...)
}

// paste runs the last command in a result's output that has the given flag, as a user would.
func (s *stage) paste(code int, result testenv.Result, flag string) {
	s.t.Helper()
	s.expect(code, s.printed(result, flag))
}

// printed returns the arguments of the last slipway command in a result's output that has the given flag.
func (s *stage) printed(result testenv.Result, flag string) string {
	s.t.Helper()
	for _, line := range slices.Backward(strings.Split(result.Output(), "\n")) {
		if at := strings.LastIndex(line, " slipway "); at >= 0 && strings.Contains(line[at:], flag) {
			return strings.ReplaceAll(line[at+len(" slipway "):], "'", "")
		}
	}
	s.t.Fatalf("no command with %s: %s", flag, result)
	return ""
}

// deleted checks what has ever been deleted, in order: the names of pools, and of clusters.
func (s *stage) deleted(want ...string) {
	s.t.Helper()
	var got []string
	for _, deletion := range s.Cloud.Deletions() {
		got = append(got, cmp.Or(deletion.Pool, deletion.Cluster))
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("deleted %v, want %v", got, want)
	}
}

const apply = "apply --auto-approve "

// writes checks the calls that GKE accepted since the last check, in any order.
func (s *stage) writes(want ...string) {
	s.t.Helper()
	var got []string
	for _, r := range s.Cloud.Writes() {
		if r.Status == 200 || len(want) == 0 {
			got = append(got, r.Call)
		}
	}
	s.Cloud.ClearRequests()
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		s.t.Fatalf("writes are %v, want %v", got, want)
	}
}

// built applies the folder and forgets the requests that it took.
func (s *stage) built(flags ...string) {
	s.t.Helper()
	s.expect(0, apply+strings.Join(flags, " "))
	s.Cloud.ClearRequests()
}

// settled checks that there is nothing left to do.
func (s *stage) settled(flags ...string) {
	s.t.Helper()
	s.Cloud.ClearRequests()
	s.expect(0, "plan --detailed-exitcode "+strings.Join(flags, " "), "No changes.")
	s.expect(0, "apply "+strings.Join(flags, " "))
	s.writes()
}

func (s *stage) pools(cluster string) string {
	var names []string
	for _, pool := range s.Cloud.Cluster(cluster).NodePools {
		names = append(names, pool.Name)
	}
	return strings.Join(slices.Sorted(slices.Values(names)), " ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// cluster declares a zonal cluster without its default pool.
func cluster(name string, lines ...string) string {
	return fmt.Sprintf(`resource "google_container_cluster" %q {
  name = %[1]q
  location = "us-central1-a"
  initial_node_count = 1
  remove_default_node_pool = true
  %s
}
`, name, strings.Join(lines, "\n"))
}

const unprotected = "deletion_protection = false"

// pool declares a pool of the cluster named main. It is named after its block
// unless a line gives a name_prefix.
func pool(name string, lines ...string) string {
	body := strings.Join(lines, "\n")
	if !strings.Contains(body, "name_prefix") {
		body += fmt.Sprintf("\nname = %q", name)
	}
	return fmt.Sprintf("resource \"google_container_node_pool\" %q {\ncluster = google_container_cluster.main.id\n%s\n}\n", name, body)
}

func block(name string, lines ...string) string {
	return name + " {\n" + strings.Join(lines, "\n") + "\n}"
}

const one = "node_count = 1"

// instance returns the ID that status gives for "cluster" or "cluster/pool".
func (s *stage) instance(name string, flags ...string) string {
	s.t.Helper()
	var status struct {
		Resources []struct {
			ID       spec.ID
			Instance string
		}
	}
	if err := json.Unmarshal([]byte(s.expect(0, "status --json "+strings.Join(flags, " ")).Stdout), &status); err != nil {
		s.t.Fatal(err)
	}
	for _, resource := range status.Resources {
		if resource.ID.Name() == name && resource.Instance != "" {
			return resource.Instance
		}
	}
	s.t.Fatalf("status gives no instance of %s", name)
	return ""
}
