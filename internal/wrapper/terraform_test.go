//go:build unix

package wrapper_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// These tests run the real slipway around a script that stands in for OpenTofu.
// Those with the real tools are in test/peers/terraform.

// standIn logs each call, serves plan.json as every plan and state.json as the
// state, and does what ON_SUBCOMMAND says.
const standIn = `#!/bin/sh
echo "$*" >> calls
case "$1" in
version) echo '{"terraform_version":"1.11.5"}'; eval "$ON_OTHER" ;;
plan) for word; do case "$word" in -out=*) echo plan > "${word#-out=}"; echo "${word#-out=}" > planfile ;; esac; done; eval "$ON_PLAN" ;;
show) cat plan.json ;;
state) cat state.json 2> /dev/null; exit 0 ;;
apply) eval "$ON_APPLY" ;;
*) eval "$ON_OTHER" ;;
esac
`

const (
	gkeFolder   = `resource "google_container_cluster" "main" {}`
	otherChange = `{"format_version":"1.2","resource_changes":[{"address":"a.b","mode":"managed","type":"a","name":"b","change":{"actions":["create"]}}]}`
	newCluster  = `{"format_version":"1.2","resource_changes":[{"address":"google_container_cluster.main","mode":"managed",
		"type":"google_container_cluster","name":"main","provider_name":"registry.opentofu.org/hashicorp/google",
		"change":{"actions":["create"],"before":null,"after":{"name":"main","location":"us-central1-a","project":"demo-project","initial_node_count":1}}}]}`
)

// TestMain lets the test binary stand for a real one. Under the name tofu it runs
// the script beside it, which slipway therefore does not take for a wrapping script.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "tofu" {
		panic(syscall.Exec("/bin/sh", append([]string{"sh", os.Args[0] + ".sh"}, os.Args[1:]...), os.Environ()))
	}
	m.Run()
}

type stage struct {
	*testenv.Env
	t        *testing.T
	dir, bin string
}

func newStage(t *testing.T, config, plan string) *stage {
	t.Parallel()
	s := &stage{Env: testenv.Start(t, sim.Options{}), t: t, dir: testenv.Dir(t, map[string]string{"main.tf": config, "plan.json": plan}), bin: t.TempDir()}
	s.script(filepath.Join(s.bin, "tofu.sh"), standIn)
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(s.bin, "tofu"))
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Set("PATH="+s.bin+":/usr/bin:/bin", "TMPDIR="+t.TempDir(), "ON_PLAN=exit 2")
	return s
}

func (s *stage) script(path, content string) {
	// A file open for writing while another test forks could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		s.t.Fatal(err)
	}
}

func (s *stage) tofu(args ...string) *exec.Cmd {
	return s.Command(s.dir, "slipway", append([]string{"tofu"}, args...)...)
}

func (s *stage) run(args ...string) testenv.Result { return s.Spawn(s.tofu(args...)).Wait() }

func (s *stage) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.dir, name))
	return strings.TrimSpace(string(content))
}

// subcommands returns the first word of each call so far.
func (s *stage) subcommands() string {
	var words []string
	for line := range strings.Lines(s.read("calls")) {
		words = append(words, strings.Fields(line)[0])
	}
	return strings.Join(words, " ")
}

func (s *stage) await(name, content string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); s.read(name) != content; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("%s holds %q, want %q", name, s.read(name), content)
		}
	}
}

func TestWhatIsNoneOfOurBusinessTakesOverTheProcess(t *testing.T) {
	for name, c := range map[string]struct{ config, line string }{
		"another subcommand":       {gkeFolder, "output -json --adopt"},
		"a folder without GKE":     {`resource "a" "b" {}`, "apply -auto-approve"},
		"help":                     {gkeFolder, "apply -help"},
		"the version":              {gkeFolder, "-version"},
		"a refresh":                {gkeFolder, "apply -refresh-only"},
		"a line that it rejects":   {gkeFolder, "apply -out=x"},
		"a plan that is not there": {gkeFolder, "apply missing"},
		"another resource's taint": {gkeFolder, "taint a.b"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, c.config, "")
			s.Set(`ON_OTHER=echo $$ $TF_CLI_ARGS; exit 7`, `ON_APPLY=eval "$ON_OTHER"`, "TF_CLI_ARGS=-no-color")
			process := s.Spawn(s.tofu(strings.Fields(c.line)...))
			if result := process.Wait(); result.Code != 7 || result.Stdout != strconv.Itoa(process.Pid)+" -no-color\n" || result.Stderr != "" || s.read("calls") != c.line {
				t.Errorf("calls %q\n%v", s.read("calls"), result)
			}
		})
	}
}

func TestOurFlagsGoBeforeTheSubcommand(t *testing.T) {
	s := newStage(t, "", "")
	if result := s.run("--adopt", "-chdir=.", "-skip", "quota-cpu", "--timeout=1m", "output", "--skip"); s.read("calls") != "-chdir=. output --skip" {
		t.Errorf("calls %q\n%v", s.read("calls"), result)
	}
	if result := s.run("--adpot", "apply"); result.Code != 1 || !strings.Contains(result.Stderr, `Did you mean "--adopt"`) {
		t.Error(result)
	}
	for _, line := range []string{"--help", "repair --adopt -help"} {
		if result := s.run(strings.Fields(line)...); !strings.Contains(result.Stdout, "--journal") {
			t.Error(result)
		}
	}
}

func TestWhatLeadsBackToSlipwayIsNotTheBinary(t *testing.T) {
	s := newStage(t, "", "")
	link, wrapper := t.TempDir(), t.TempDir()
	if err := os.Symlink(testenv.Binary(t), filepath.Join(link, "tofu")); err != nil {
		t.Fatal(err)
	}
	s.script(filepath.Join(wrapper, "tofu"), "#!/bin/sh\nexit 9\nexec slipway tofu \"$@\"\n")
	s.Set("PATH=" + link + ":" + wrapper + ":" + s.bin)
	if result := s.run("version"); result.Code != 0 || s.read("calls") != "version" {
		t.Error(result)
	}
	s.Set("PATH=" + link + ":" + wrapper)
	if result := s.run("version"); result.Code != 1 || !strings.Contains(result.Stderr, "no tofu on PATH") {
		t.Error(result)
	}
}

func TestThroughALinkEveryArgumentIsTerraformsAndTheFlagsAreInTheEnvironment(t *testing.T) {
	s := newStage(t, gkeFolder, newCluster)
	before, link := t.TempDir(), t.TempDir()
	if err := os.Symlink(testenv.Binary(t), filepath.Join(link, "tofu")); err != nil {
		t.Fatal(err)
	}
	// This is how a script ahead of the link starts it, and so must not be run again.
	s.script(filepath.Join(before, "tofu"), "#!/bin/sh\necho script >> calls\nexec "+link+"/tofu \"$@\"\n")
	s.Set("PATH=" + before + ":" + link + ":" + s.bin + ":/usr/bin:/bin")
	shell := func(line string) testenv.Result { return s.Spawn(s.Command(s.dir, "sh", "-c", line)).Wait() }
	for _, line := range []string{"--help", "--version", "--adopt output", "state list"} {
		s.write("calls", "")
		if result := shell("tofu " + line); result.Code != 0 || s.read("calls") != "script\n"+line {
			t.Errorf("calls %q\n%v", s.read("calls"), result)
		}
	}

	s.seed()
	if result := shell("tofu apply -auto-approve"); result.Code != 1 || s.called("import") || !strings.Contains(result.Stderr, "SLIPWAY_ADOPT=1") {
		t.Error(result)
	}
	if result := shell("SLIPWAY_ADOPT=0 SLIPWAY_WAIT=never tofu apply"); !strings.Contains(result.Stderr, "must be vms") {
		t.Error(result)
	}
	if result := shell("SLIPWAY_ADOPT=1 tofu apply -auto-approve"); !s.called("import") {
		t.Error(result)
	}
}

func TestAnOlderReleaseGetsNoVariablesWithItsPlan(t *testing.T) {
	s := newStage(t, gkeFolder, otherChange)
	s.script(filepath.Join(s.bin, "tofu.sh"), strings.Replace(standIn, "1.11.5", "1.7.3", 1))
	result := s.run("apply", "-auto-approve", "-var", "a=1")
	if result.Code != 0 || s.subcommands() != "plan version show apply" || strings.Count(s.read("calls"), "a=1") != 1 {
		t.Errorf("calls %q\n%v", s.read("calls"), result)
	}
}

func TestARemoteBackendIsPassedThroughWithANote(t *testing.T) {
	s := newStage(t, gkeFolder, "")
	testenv.Write(t, filepath.Join(s.dir, ".terraform", "terraform.tfstate"), `{"backend":{"type":"cloud"}}`)
	if result := s.run("apply"); s.read("calls") != "apply" || !strings.Contains(result.Stderr, "without checks or repairs") {
		t.Error(result)
	}
	if result := s.run("--sim", "apply"); result.Code != 1 || s.read("calls") != "apply" {
		t.Errorf("the simulator was let near a remote state: %v", result)
	}
}

func TestAPlanThatIsWrittenToAPipeIsNotReadBack(t *testing.T) {
	s := newStage(t, gkeFolder, otherChange)
	if err := syscall.Mkfifo(filepath.Join(s.dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.Set("ON_PLAN=exit 0")
	result := s.Spawn(s.Command(s.dir, "sh", "-c", `cat pipe & exec "$0" tofu plan -out=pipe`, s.tofu().Path)).Wait()
	if result.Stdout != "plan\n" || s.read("calls") != "plan -out=pipe" || !strings.Contains(result.Stderr, "without checks") {
		t.Errorf("calls %q\n%v", s.read("calls"), result)
	}
}

func TestThePlanThatWasApprovedIsAppliedAndRemoved(t *testing.T) {
	s := newStage(t, gkeFolder, otherChange)
	s.Set(`ON_APPLY=for plan; do :; done; ls -lL "$plan" | cut -c1-10 > modes; echo "$plan $TF_CLI_ARGS_apply" > applied`, "TF_CLI_ARGS_apply=-parallelism=1")
	cmd := s.tofu("apply")
	cmd.Stdin = strings.NewReader("yes\n")
	if result := s.Spawn(cmd).Wait(); result.Code != 0 || s.subcommands() != "plan show apply" || s.read("applied") != s.read("planfile")+" -parallelism=1" {
		t.Fatalf("calls %q\n%v", s.read("calls"), result)
	}
	if _, err := os.Stat(s.read("planfile")); err == nil || s.read("modes") != "-rw-------" {
		t.Errorf("the plan had modes %q; afterwards: %v", s.read("modes"), err)
	}
	if requests := s.Cloud.Requests(); len(requests) > 0 {
		t.Errorf("a plan without GKE made requests: %v", requests)
	}
}

func TestTheIntentIsOnDiskBeforeTheApply(t *testing.T) {
	s := newStage(t, gkeFolder, newCluster)
	s.Set(`ON_APPLY=cat "$HOME"/.local/state/slipway/journal/*.json > noted; exit 1`)
	result := s.run("apply", "-auto-approve")
	if noted := s.read("noted"); !strings.Contains(noted, `"cluster": "main"`) || !strings.Contains(noted, `"absent": true`) {
		t.Errorf("the journal held %q\n%v", noted, result)
	}
	// The create never began, so nothing built later may be taken for ours.
	journals, _ := filepath.Glob(filepath.Join(s.Home, ".local/state/slipway/journal/*.json"))
	if after, _ := os.ReadFile(journals[0]); result.Code != 1 || strings.Contains(string(after), "main") {
		t.Errorf("afterwards it holds %s", after)
	}

	testenv.Write(t, journals[0], `{"version":3}`)
	result = s.run("apply", "-auto-approve")
	if !strings.Contains(result.Stderr, "upgrade slipway") || s.read("noted") != `{"version":3}` {
		t.Errorf("a later release's journal became %s\n%v", s.read("noted"), result)
	}
}

func TestAJournalThatCannotBeWrittenCostsOneNote(t *testing.T) {
	s := newStage(t, gkeFolder, newCluster)
	s.Cloud.Inject(sim.Refuse(403))
	result := s.run("--journal=main.tf/journal", "apply", "-auto-approve")
	if result.Code != 0 || !s.called("apply") || strings.Count(result.Stderr, "Without its journal") != 1 {
		t.Errorf("calls %q\n%v", s.read("calls"), result)
	}
}

func TestNotBeingAbleToReadGKEStopsNothing(t *testing.T) {
	s := newStage(t, gkeFolder, newCluster)
	s.Cloud.Inject(sim.Refuse(403))
	if result := s.run("apply", "-auto-approve"); result.Code != 0 || !strings.Contains(result.Stderr, "not verified") {
		t.Error(result)
	}
}

func TestTerraformsSuccessIsNotTakenOnTrust(t *testing.T) {
	s := newStage(t, gkeFolder, newCluster)
	if result := s.run("apply", "-auto-approve"); result.Code != 1 || !strings.Contains(result.Stderr, "main does not exist") {
		t.Error(result)
	}
}

func TestAPlanThatCannotBeShownStillSucceeds(t *testing.T) {
	s := newStage(t, gkeFolder, "not JSON")
	if result := s.run("apply"); result.Code != 1 || s.called("apply") {
		t.Errorf("an unread plan was applied unasked: %v", result)
	}
	for _, line := range []string{"plan", "apply -auto-approve", "apply main.tf"} {
		if result := s.run(strings.Fields(line)...); result.Code != 0 || strings.Count(result.Stderr, "without checks or repairs") != 1 {
			t.Error(result)
		}
	}
	if s.subcommands() != "plan show plan show plan show apply show apply" {
		t.Errorf("calls %q", s.read("calls"))
	}
}

func TestEachSignalReachesTerraformOnce(t *testing.T) {
	const interrupt = "\x03"
	for name, send := range map[string]func(pid int, terminal *os.File) error{
		"Ctrl-C":              func(_ int, terminal *os.File) error { _, err := terminal.WriteString(interrupt); return err },
		"SIGINT to the group": func(pid int, _ *os.File) error { return syscall.Kill(-pid, syscall.SIGINT) },
		"SIGINT to slipway":   func(pid int, _ *os.File) error { return syscall.Kill(pid, syscall.SIGINT) },
		"SIGTERM to slipway":  func(pid int, _ *os.File) error { return syscall.Kill(pid, syscall.SIGTERM) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, gkeFolder, otherChange)
			// slipway relays in order, so the hang-up comes after any repeat.
			s.Set(`ON_APPLY=trap 'printf x >> signals' INT TERM; trap 'exit 5' HUP; echo yes > ready; while :; do sleep 0.01; done`)
			cmd := s.tofu("apply", "-auto-approve")
			terminal, err := pty.Start(cmd)
			if err != nil {
				t.Fatal(err)
			}
			defer terminal.Close()
			s.await("ready", "yes")
			for _, count := range []string{"x", "xx"} {
				if err := send(cmd.Process.Pid, terminal); err != nil {
					t.Fatal(err)
				}
				s.await("signals", count)
				time.Sleep(300 * time.Millisecond) // A repeat would come now.
			}
			if err := cmd.Process.Signal(syscall.SIGHUP); err != nil {
				t.Fatal(err)
			}
			_ = cmd.Wait()
			if _, err := os.Stat(s.read("planfile")); err == nil || s.read("signals") != "xx" || cmd.ProcessState.ExitCode() != 5 {
				t.Errorf("signals %q, exit code %d, plan file: %v", s.read("signals"), cmd.ProcessState.ExitCode(), err)
			}
		})
	}
}

func TestAnInterruptedPlanIsNeverApplied(t *testing.T) {
	s := newStage(t, gkeFolder, otherChange)
	s.Set(`ON_PLAN=trap 'exit 0' INT; kill -INT $PPID; while :; do sleep 0.01; done`)
	if result := s.run("apply", "-auto-approve"); result.Code != 1 || s.subcommands() != "plan" {
		t.Errorf("calls %q\n%v", s.read("calls"), result)
	}
}
