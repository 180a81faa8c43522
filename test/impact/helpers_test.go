// Package impact tests, through the real binary, what slipway says that a
// change will do to running nodes and workloads.
package impact

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "slipway/internal/cli" // So that a change to the binary is not met with a cached result.
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// folder is a cluster and its pool web, as lines of HCL for each block. The
// pool has two nodes in each of two zones.
type folder struct {
	cluster, pool, nodes string
	// more holds further resources.
	more string
}

func (f folder) String() string {
	withDefaults := func(lines string, defaults ...string) string {
		for _, line := range defaults {
			name, _, _ := strings.Cut(line, " ")
			if !strings.Contains("\n"+lines, "\n"+name+" ") {
				lines += "\n" + line
			}
		}
		return lines
	}
	return fmt.Sprintf(`resource "google_container_cluster" "main" {
name = "main"
initial_node_count = 1
remove_default_node_pool = true
deletion_protection = false
%s
}
resource "google_container_node_pool" "web" {
name = "web"
cluster = google_container_cluster.main.id
%s
node_config {
%s
}
}
%s
`, withDefaults(f.cluster, `location = "us-central1"`, `node_locations = ["us-central1-a", "us-central1-b"]`),
		withDefaults(f.pool, "node_count = 2"), withDefaults(f.nodes, `machine_type = "e2-standard-4"`), f.more)
}

// stage is a simulator on which a folder has been applied.
type stage struct {
	*testenv.Env
	t   *testing.T
	dir string
}

func build(t *testing.T, files fmt.Stringer) *stage {
	t.Helper()
	return buildOn(t, testenv.Start(t, sim.Options{}), files)
}

func buildOn(t *testing.T, e *testenv.Env, files fmt.Stringer) *stage {
	t.Helper()
	s := &stage{e, t, testenv.Dir(t, map[string]string{"main.tf": files.String()})}
	s.Must(s.dir, "slipway", "apply", "--auto-approve")
	s.Cloud.ClearRequests()
	return s
}

func (s *stage) edit(files fmt.Stringer) {
	testenv.Write(s.t, filepath.Join(s.dir, "main.tf"), files.String())
}

func (s *stage) slipway(args string) testenv.Result {
	return s.Run(s.dir, "slipway", strings.Fields(args)...)
}

// expect runs slipway, and checks its exit code and that it says each phrase.
func (s *stage) expect(code int, args string, phrases ...string) testenv.Result {
	s.t.Helper()
	return s.slipway(args).Want(s.t, code, phrases...)
}

// report is the JSON of check, or the first line of that of plan.
type report struct {
	Findings []struct {
		Cause, Severity, Address, File, Message, Fix string
		Line                                         int
	}
	Unchecked []struct{ Cause, Reason string }
	Impact    []struct {
		Address, Effect string
		Nodes           *int
		Because         []string
	}
}

func (s *stage) report(args string) report {
	s.t.Helper()
	var r report
	result := s.slipway(args + " --json")
	if err := json.NewDecoder(strings.NewReader(result.Stdout)).Decode(&r); err != nil || r.Impact == nil {
		s.t.Fatalf("%v: %s", err, result)
	}
	return r
}

// impact returns a line for each entry, such as "web nodes-removed 2 node_count".
func (r report) impact() string {
	var lines []string
	for _, entry := range r.Impact {
		nodes := "?"
		if entry.Nodes != nil {
			nodes = fmt.Sprint(*entry.Nodes)
		}
		name := entry.Address[strings.LastIndex(entry.Address, ".")+1:]
		lines = append(lines, strings.Join(slices.Concat([]string{name, entry.Effect, nodes}, entry.Because), " "))
	}
	return strings.Join(lines, "; ")
}

func (r report) isUnchecked(cause string) bool {
	return slices.ContainsFunc(r.Unchecked, func(u struct{ Cause, Reason string }) bool { return u.Cause == cause })
}

// billingLabel recreates every node of the pool.
const billingLabel = `resource_labels = { team = "shop" }`
