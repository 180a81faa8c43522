//go:build peers && unix

// Package terraform tests `slipway terraform` and `slipway tofu` with the real
// programs and the stock Google provider, against the simulator.
package terraform

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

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

var bothTools = flag.Bool("both", false, "run with both tools the tests that otherwise take turns")

// withOneTool runs a test whose subject is slipway's own decision, which is the
// same for both tools. Tests take turns, unless -both is given.
func withOneTool(t *testing.T, test func(t *testing.T, tool string)) {
	t.Parallel()
	for _, tool := range tools {
		if hasTurn(tool, len(t.Name())) {
			t.Run(tool, func(t *testing.T) { test(t, tool) })
		}
	}
}

// hasTurn reports whether a tool takes the turn of that number.
func hasTurn(tool string, turn int) bool { return *bothTools || tool == tools[turn%len(tools)] }

// newStage returns an initialised folder whose main.tf is the provider and config.
func newStage(t testing.TB, tool, config string) *stage {
	s := emptyStage(t, tool)
	s.write(config)
	installed, _ := filepath.Glob(filepath.Join(peersPrefix(t), "plugins/registry.terraform.io/hashicorp/*/*/*/*"))
	s.install(installed...)
	return s
}

func emptyStage(t testing.TB, tool string) *stage {
	s := &stage{Env: testenv.Start(t, sim.Options{}), t: t, tool: tool, dir: t.TempDir()}
	// The provider is short-lived, and spends a good part of that life collecting garbage.
	s.Set("TMPDIR="+shortTempDir(t), "GOGC=400")
	return s
}

func peersPrefix(t testing.TB) string { return filepath.Dir(filepath.Dir(testenv.Peer(t, "tofu"))) }

// extra returns the program that test/peers/install has put in a prefix of its own.
func extra(t testing.TB, name, version string) string {
	t.Helper()
	prefix := filepath.Join(peersPrefix(t), "extra", name+"-"+version)
	for _, pattern := range []string{"bin/" + name + "*", "plugins/*/*/*/*/*/" + name + "*"} {
		if found, _ := filepath.Glob(filepath.Join(prefix, pattern)); len(found) > 0 {
			return found[0]
		}
	}
	t.Fatalf("%s %s is needed in %s: run test/peers/install", name, version, prefix)
	return ""
}

// install leaves what `init` would for these providers' programs, but for checksums.
// With none to verify, no command has to read the whole provider first.
func (s *stage) install(programs ...string) {
	registry := map[string]string{"tofu": "registry.opentofu.org", "terraform": "registry.terraform.io"}[s.tool]
	lock := ""
	for _, program := range programs {
		parts := regexp.MustCompile(`provider-(\w+)_v([\d.]+)`).FindStringSubmatch(filepath.Base(program))
		source := registry + "/hashicorp/" + parts[1]
		lock += fmt.Sprintf("provider %q {\n  version = %q\n}\n", source, parts[2])
		dir := filepath.Join(s.dir, ".terraform/providers", source, parts[2], runtime.GOOS+"_"+runtime.GOARCH)
		s.must(os.MkdirAll(filepath.Dir(dir), 0o755))
		s.must(os.Symlink(filepath.Dir(program), dir))
	}
	s.file(".terraform.lock.hcl", lock)
}

func (s *stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) file(name, content string) { testenv.Write(s.t, filepath.Join(s.dir, name), content) }

func (s *stage) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(content)
}

// ahead puts a new directory at the front of PATH, and returns it.
func (s *stage) ahead() string {
	dir := s.t.TempDir()
	s.Set("PATH=" + dir + ":" + s.getenv("PATH"))
	return dir
}

// link makes the tool's name run slipway, and returns the link.
func (s *stage) link() string {
	dir := s.ahead()
	for _, name := range []string{s.tool, "slipway"} {
		s.must(os.Symlink(testenv.Binary(s.t), filepath.Join(dir, name)))
	}
	return filepath.Join(dir, s.tool)
}

// wrapInScript puts a script between its callers and the tool, which it has in $REAL. It returns the script's directory.
func (s *stage) wrapInScript(script string) string {
	dir := s.ahead()
	// A file open for writing while another test forks could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	s.must(os.WriteFile(filepath.Join(dir, s.tool), []byte("#!/bin/sh\nREAL="+testenv.Peer(s.t, s.tool)+"\n"+script), 0o700))
	return dir
}

// shell runs a line of bash, in which $TF is the tool's name.
func (s *stage) shell(line string) testenv.Result {
	cmd := s.Command(s.dir, "bash", "-c", "TF="+s.tool+"\n"+line)
	cmd.Stdin, s.input = strings.NewReader(s.input), ""
	return s.Spawn(cmd).Wait()
}

// paste runs the first command that a result advises and that has a word, and approves it in advance.
func (s *stage) paste(advice testenv.Result, word string) testenv.Result {
	s.t.Helper()
	for _, command := range regexp.MustCompile(`(?m)^ +slipway (.*)$`).FindAllStringSubmatch(advice.Stderr, -1) {
		if strings.Contains(command[1], word) {
			result := s.shell(testenv.Binary(s.t) + " " + command[1] + " -auto-approve -no-color")
			s.t.Log(result)
			return result
		}
	}
	s.t.Fatalf("no command with %s is advised", word)
	return testenv.Result{}
}

// await waits for something that another process brings about.
func (s *stage) await(what string, happened func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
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
	s.file("main.tf", provider+config)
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
	s.cutCommandShort(s.command(apply), sig, creates)
}

func (s *stage) cutCommandShort(cmd *exec.Cmd, sig syscall.Signal, creates map[string]sim.Outcome) {
	s.t.Helper()
	for name, outcome := range creates {
		outcome.Takes = forever
		s.Cloud.Inject(sim.End(outcome).On("clusters.create", "nodePools.create").If(func(r sim.Request) bool {
			return strings.Contains(string(r.Body), `"name":"`+name)
		}).Times(1))
	}
	s.signalWhen(cmd, sig, func() bool {
		return !slices.ContainsFunc(slices.Collect(maps.Keys(creates)), func(name string) bool { return !s.providerPolls(name) })
	})
}

// providerPolls reports whether the provider has asked after the create of what starts with name.
func (s *stage) providerPolls(name string) bool {
	polls := slices.DeleteFunc(s.Cloud.Requests("operations.get"), func(r sim.Request) bool { return !fromProvider(r) })
	return slices.ContainsFunc(s.Cloud.Operations(), func(op *container.Operation) bool {
		creates := strings.HasPrefix(op.OperationType, "CREATE") && strings.HasPrefix(filepath.Base(op.TargetLink), name)
		return creates && op.Status != "DONE" && slices.ContainsFunc(polls, func(r sim.Request) bool { return strings.HasSuffix(r.Path, op.Name) })
	})
}

// signalWhen starts a command, and sends sig to its process group once ready.
func (s *stage) signalWhen(cmd *exec.Cmd, sig syscall.Signal, ready func() bool) {
	s.t.Helper()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process := s.Spawn(cmd)
	ended := make(chan testenv.Result, 1)
	go func() { ended <- process.Wait() }()
	s.await("the moment to cut the run short", func() bool { return len(ended) > 0 || ready() })
	if len(ended) > 0 {
		s.t.Fatalf("it ended before it could be cut short: %v", <-ended)
	}
	s.must(syscall.Kill(-process.Pid, sig))
	s.t.Log(<-ended)
	// A killed Terraform can take longer to end than slipway does.
	s.await("the state's lock to go", func() bool { return !s.stateIsLocked() })
}

// stateIsLocked reports whether a process holds Terraform's lock on the local state.
func (s *stage) stateIsLocked() bool {
	state, err := os.Open(s.statePath())
	if err != nil {
		return false
	}
	defer state.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	s.must(syscall.FcntlFlock(state.Fd(), syscall.F_GETLK, &lock))
	return lock.Type != syscall.F_UNLCK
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
			if wanted := held[c.Name+"/"+p.Name] || (p.Name == "default-pool" && keepsDefault[c.Name]); !wanted || p.Status != "RUNNING" {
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
