//go:build peers && unix

// Package terraform tests `slipway terraform` and `slipway tofu` with the real
// programs and the stock Google provider, against the simulator.
package terraform

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"slipway/internal/sim"
	"slipway/internal/testenv"
	"slipway/internal/tf/state"
	"slipway/internal/wrapper/repair"
)

var tools = []string{"tofu", "terraform"}

const provider = `
provider "google" {
  project       = "demo-project"
  poll_interval = "100ms"
}
`

// forever is the modelled time of a create that only Cloud.Finish ends.
const forever = 10000 * time.Hour

// TestMain runs twice as many tests at once as there are cores, since each spends
// part of its time waiting for the provider's next poll.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", fmt.Sprint(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	m.Run()
}

// stage is a folder, a simulator, and one of the tools, bare or under slipway.
type stage struct {
	*testenv.Env
	t    testing.TB
	tool string
	dir  string
	bare bool
	// input is given to the next command.
	input string
}

// forTools runs a test with each tool, in parallel.
func forTools(t *testing.T, test func(t *testing.T, tool string)) {
	t.Parallel()
	for _, tool := range tools {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			test(t, tool)
		})
	}
}

// newStage returns an initialised folder whose main.tf is the provider and config.
func newStage(t testing.TB, tool, config string) *stage {
	s := &stage{Env: testenv.Start(t, sim.Options{}), t: t, tool: tool, dir: t.TempDir()}
	// The provider is short-lived, and spends a good part of that life collecting garbage.
	s.Set("TMPDIR="+shortTempDir(t), "GOGC=off", "GOMEMLIMIT=1GiB")
	s.write(config)
	s.Init(s.dir, tool)
	// With no checksum to verify, no command has to read the whole provider first.
	lock := filepath.Join(s.dir, ".terraform.lock.hcl")
	if content, err := os.ReadFile(lock); err == nil {
		testenv.Write(t, lock, regexp.MustCompile(`hashes = \[[^]]*\]`).ReplaceAllString(string(content), ""))
	}
	return s
}

// shortTempDir leaves room for the name of a provider's socket.
func shortTempDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "tf")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func (s *stage) write(config string) {
	testenv.Write(s.t, filepath.Join(s.dir, "main.tf"), provider+config)
}

// cluster returns a google_container_cluster whose name is also its label.
func cluster(name string, arguments ...string) string {
	return fmt.Sprintf(`
resource "google_container_cluster" %[1]q {
  name               = %[1]q
  location           = "us-central1-a"
  initial_node_count = 1
  %s
}
`, name, strings.Join(arguments, "\n  "))
}

// pool returns a google_container_node_pool of a cluster.
func pool(label, cluster string, arguments ...string) string {
	return fmt.Sprintf(`
resource "google_container_node_pool" %q {
  cluster    = google_container_cluster.%s.id
  node_count = 1
  %s
}
`, label, cluster, strings.Join(arguments, "\n  "))
}

const (
	unprotected   = "deletion_protection = false"
	removeDefault = "remove_default_node_pool = true"
)

// command prepares the tool in a process group of its own, as a shell would.
func (s *stage) command(line string) *exec.Cmd {
	args := strings.Fields(line)
	cmd := s.Command(s.dir, s.tool, args...)
	if !s.bare {
		cmd = s.Command(s.dir, "slipway", append([]string{s.tool}, args...)...)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Stdin, s.input = strings.NewReader(s.input), ""
	return cmd
}

// run runs a command line, which must end with code and print each of the texts.
func (s *stage) run(code int, line string, texts ...string) testenv.Result {
	s.t.Helper()
	result := s.Spawn(s.command(line)).Wait()
	s.t.Log(result)
	if result.Code != code {
		s.t.Fatalf("%s: exit code %d, want %d", line, result.Code, code)
	}
	s.says(result, texts...)
	return result
}

// runBare is run without slipway.
func (s *stage) runBare(code int, line string) {
	s.t.Helper()
	bare := *s
	bare.bare = true
	bare.run(code, line)
}

// says looks for texts whatever the lines and boxes that they were wrapped into.
func (s *stage) says(result testenv.Result, texts ...string) {
	s.t.Helper()
	output := strings.Join(strings.Fields(strings.ReplaceAll(result.Output(), "│", " ")), " ")
	for _, text := range texts {
		if !strings.Contains(output, text) {
			s.t.Errorf("the output lacks %q", text)
		}
	}
}

const apply = "apply -auto-approve -no-color"

// cutShort runs an apply, and sends sig to its process group once the
// provider is polling the creates of all the named clusters and pools. Those
// creates never end by themselves, and end as given when Cloud.Finish is called.
func (s *stage) cutShort(sig syscall.Signal, creates map[string]sim.Outcome) {
	s.t.Helper()
	for name, outcome := range creates {
		outcome.Takes = forever
		s.Cloud.Inject(sim.End(outcome).On("clusters.create", "nodePools.create").If(func(r sim.Request) bool {
			return strings.Contains(string(r.Body), `"name":"`+name)
		}).Times(1))
	}
	var mu sync.Mutex
	polled, ready := map[string]bool{}, make(chan struct{})
	defer s.Cloud.Inject(sim.After(func(r sim.Request) {
		for _, op := range s.Cloud.Operations() {
			for name := range creates {
				if strings.HasSuffix(r.Path, op.Name) && strings.HasPrefix(op.OperationType, "CREATE") && strings.HasPrefix(filepath.Base(op.TargetLink), name) {
					mu.Lock()
					if was := len(polled); !polled[name] {
						if polled[name] = true; was+1 == len(creates) {
							close(ready)
						}
					}
					mu.Unlock()
				}
			}
		}
	}).On("operations.get").If(fromProvider))()

	process := s.Spawn(s.command(apply))
	ended := make(chan testenv.Result, 1)
	go func() { ended <- process.Wait() }()
	select {
	case <-ready:
	case <-time.After(5 * time.Minute):
		s.t.Error("the creates were never all under way at once")
	case result := <-ended:
		s.t.Fatalf("it ended before it could be cut short: %v", result)
	}
	if err := syscall.Kill(-process.Pid, sig); err != nil {
		s.t.Fatal(err)
	}
	s.t.Log(<-ended)
}

func fromProvider(r sim.Request) bool {
	return strings.Contains(r.Header.Get("User-Agent"), "terraform-provider-google")
}

func (s *stage) statePath() string { return filepath.Join(s.dir, "terraform.tfstate") }

// rawState returns the local state file, which may be absent.
func (s *stage) rawState() string {
	content, _ := os.ReadFile(s.statePath())
	return string(content)
}

// instances returns the clusters and pools in the state.
func (s *stage) instances() map[string]*repair.Stored {
	s.t.Helper()
	parsed, err := state.Parse([]byte(s.Must(s.dir, s.tool, "state", "pull").Stdout))
	if err != nil {
		s.t.Fatal(err)
	}
	return repair.StoredIn(parsed)
}

// untouched runs do, which must write neither to GKE nor to the state.
func (s *stage) untouched(do func()) {
	s.t.Helper()
	before, writes := s.rawState(), len(s.Cloud.Writes())
	do()
	if s.rawState() != before || len(s.Cloud.Writes()) != writes {
		s.t.Errorf("something was written: %d requests, state changed: %v", len(s.Cloud.Writes())-writes, s.rawState() != before)
	}
}

// deleted returns what has been deleted, with its status then, but for default pools.
func (s *stage) deleted() []string {
	var names []string
	for _, d := range s.Cloud.Deletions() {
		if d.Pool != "default-pool" {
			names = append(names, strings.TrimSuffix(d.Cluster+"/"+d.Pool, "/")+" "+d.Status)
		}
	}
	slices.Sort(names)
	return names
}

// converged checks for an empty plan without slipway's help, no orphan, nothing
// unhealthy, no plan file left, and no deletions but the given ones.
func (s *stage) converged(deletions ...string) {
	s.t.Helper()
	s.runBare(0, "plan -no-color -detailed-exitcode")
	held, keepsDefault := map[string]bool{}, map[string]bool{}
	for _, instance := range s.instances() {
		held[instance.ID.Name()] = true
		keepsDefault[instance.ID.Name()] = !instance.RemovesDefaultPool
	}
	for _, c := range s.Cloud.Clusters() {
		if !held[c.Name] || c.Status != "RUNNING" {
			s.t.Errorf("cluster %s is %s; in the state: %v", c.Name, c.Status, held[c.Name])
		}
		for _, p := range c.NodePools {
			if wanted := held[c.Name+"/"+p.Name] || p.Name == "default-pool" && keepsDefault[c.Name]; !wanted || p.Status != "RUNNING" {
				s.t.Errorf("pool %s/%s is %s; wanted: %v", c.Name, p.Name, p.Status, wanted)
			}
		}
	}
	if got := s.deleted(); !slices.Equal(got, deletions) {
		s.t.Errorf("deleted %q, want %q", got, deletions)
	}
	if left, _ := filepath.Glob(filepath.Join(s.getenv("TMPDIR"), "slipway-*")); len(left) > 0 {
		s.t.Errorf("left behind: %v", left)
	}
}

func (s *stage) getenv(name string) string {
	for _, entry := range s.Vars {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
