//go:build unix

package wrapper_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
	"slipway/internal/wrapper/journal"
)

// These tests hold repairs to their evidence, where GKE says little or the plan
// shows only part. The test sends the creates that the provider would.

const (
	clusterPath = "projects/demo-project/locations/us-central1-a/clusters/main"
	mainCluster = `"name":"main","location":"us-central1-a","project":"demo-project","initial_node_count":1`
	mainPool    = `"name":"work","cluster":"main","location":"us-central1-a","project":"demo-project","node_count":1`
	hasBeenRead = `,"endpoint":"127.0.0.1","version":"1"`
)

// item is a cluster or pool, as a plan and a state give it.
type item struct{ kind, attributes string }

func aCluster(more string) item {
	return item{"google_container_cluster", `{"id":"` + clusterPath + `",` + mainCluster + more + `}`}
}

func aPool(more string) item {
	return item{"google_container_node_pool", `{"id":"` + clusterPath + `/nodePools/work",` + mainPool + more + `}`}
}

func (i item) planned(actions string) string {
	before := i.attributes
	if actions == "create" {
		before = "null"
	}
	list, _ := json.Marshal(strings.Fields(actions))
	return fmt.Sprintf(`{"address":"%[1]s.main","mode":"managed","type":%[1]q,"name":"main","provider_name":"registry.opentofu.org/hashicorp/google",
		"change":{"actions":%s,"before":%s,"after":%s}}`, i.kind, list, before, i.attributes)
}

func (i item) held(status string) string {
	return fmt.Sprintf(`{"mode":"managed","type":%q,"name":"main","instances":[{"status":%q,"attributes":%s}]}`, i.kind, status, i.attributes)
}

func planOf(changes ...string) string {
	return `{"format_version":"1.2","resource_changes":[` + strings.Join(changes, ",") + `]}`
}

func stateOf(resources ...string) string {
	return `{"version":4,"serial":1,"resources":[` + strings.Join(resources, ",") + `]}`
}

// newMendingStage has a stand-in that takes a push. After any repair, its plan
// is next.json if there is one.
func newMendingStage(t *testing.T, plan string) *stage {
	s := newStage(t, gkeFolder, plan)
	s.script(filepath.Join(s.bin, "tofu.sh"), strings.Replace(standIn, `case "$1" in`, `
case "$1 $2" in "state push") for file; do :; done; cp "$file" state.json ;; untaint*) sed 's/"tainted"/""/' state.json > new; mv new state.json ;; esac
case "$1 $2" in "state push" | untaint* | import*) [ -f next.json ] && mv next.json plan.json ;; esac
case "$1" in`, 1))
	return s
}

func (s *stage) write(name, content string) { testenv.Write(s.t, filepath.Join(s.dir, name), content) }

func (s *stage) seed() {
	if err := s.Cloud.Seed("demo-project", "us-central1-a", &container.Cluster{Name: "main", InitialNodeCount: 1}); err != nil {
		s.t.Fatal(err)
	}
}

// create creates the cluster, or its pool, and has the create end at once.
func (s *stage) create(pool bool, outcome sim.Outcome) {
	if pool {
		s.createPool("work", outcome)
	} else {
		s.post(filepath.Dir(clusterPath), `{"cluster":{"name":"main","initialNodeCount":1}}`, outcome)
	}
}

func (s *stage) createPool(name string, outcome sim.Outcome) {
	s.post(clusterPath+"/nodePools", `{"nodePool":{"name":"`+name+`","initialNodeCount":1}}`, outcome)
}

func (s *stage) post(path, body string, outcome sim.Outcome) {
	defer s.Cloud.Inject(sim.End(outcome).On("clusters.create", "nodePools.create"))()
	request, _ := http.NewRequest(http.MethodPost, s.URL+"/container/v1/"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer test")
	reply, err := http.DefaultClient.Do(request)
	if err != nil || reply.StatusCode != http.StatusOK {
		s.t.Fatal(reply, err)
	}
	reply.Body.Close()
	s.Cloud.Finish()
}

// failingApply runs an apply whose first attempt does meanwhile, and then fails with complaint.
func (s *stage) failingApply(complaint string, meanwhile func(), flags ...string) testenv.Result {
	s.Set(`ON_APPLY=[ -f ready ] && exit 0; echo yes > ready; until [ -f complaint ]; do sleep 0.01; done; cat complaint >&2; exit 1`)
	process := s.Spawn(s.tofu(append(flags, "--wait=vms", "apply", "-auto-approve")...))
	s.await("ready", "yes")
	meanwhile()
	s.write("new-complaint", "Error: "+complaint+"\n  with google_container_cluster.main,\n  with google_container_node_pool.main,\n")
	if err := os.Rename(filepath.Join(s.dir, "new-complaint"), filepath.Join(s.dir, "complaint")); err != nil {
		s.t.Fatal(err)
	}
	return process.Wait()
}

func (s *stage) called(command string) bool {
	return strings.Contains("\n"+s.read("calls"), "\n"+command)
}

func inError(message string) func(*container.Cluster) {
	return func(c *container.Cluster) {
		c.Status, c.StatusMessage, c.Conditions, c.Endpoint = "ERROR", message, nil, "127.0.0.1:1"
	}
}

func TestAnErrorOfUnknownOriginIsNeitherRebuiltNorPassed(t *testing.T) {
	stuck := aCluster(`,"operation":"operation-1","deletion_protection":true`)
	s := newMendingStage(t, planOf(stuck.planned("no-op")))
	s.write("state.json", stateOf(stuck.held("")))
	s.create(false, sim.Outcome{})
	s.Cloud.Resize("main", "default-pool", 0)
	s.Cloud.ExpireOperations()
	s.Cloud.EditCluster("main", inError("The key that encrypts its secrets is disabled."))
	for range 2 {
		result := s.run("--adopt", "apply", "-auto-approve")
		if state := s.read("state.json"); result.Code != 1 || !strings.Contains(result.Stderr, "is not ready") || strings.Contains(state, "tainted") || strings.Contains(state, "operation-1") {
			t.Fatalf("state %s\n%v", state, result)
		}
	}
}

// interrupted returns a stage whose state holds the stored operation of a create that failed.
func interrupted(t *testing.T) (*stage, item) {
	s := newMendingStage(t, "")
	s.create(false, sim.Outcome{Message: "Failed to create cluster"})
	stuck := aCluster(`,"operation":"` + s.Cloud.Operations()[0].Name + `","deletion_protection":true`)
	s.write("plan.json", planOf(stuck.planned("no-op")))
	s.write("state.json", stateOf(stuck.held("")))
	return s, aCluster(`,"deletion_protection":false`)
}

func TestClearingAnOperationProvesNothing(t *testing.T) {
	s, _ := interrupted(t)
	for _, flag := range []string{"--skip=already-exists", "--wait=vms"} {
		result := s.run(flag, "apply", "-auto-approve")
		if state := s.read("state.json"); strings.Contains(state, "tainted") || !strings.Contains(state, `"operation":""`) {
			t.Fatalf("state %s\n%v", state, result)
		}
	}
}

func TestRepairDeletesNothingButWhatItRebuilds(t *testing.T) {
	const network = `{"address":"a.b","mode":"managed","type":"a","name":"b","change":{"actions":["delete","create"]}}`
	for name, others := range map[string][]string{"alone": nil, "with a dependency to be replaced": {network}} {
		t.Run(name, func(t *testing.T) {
			s, cluster := interrupted(t)
			s.write("next.json", planOf(append(others, cluster.planned("delete create"))...))
			if result := s.run("repair", "-auto-approve", "-replace=google_container_cluster.main"); s.called("apply") != (others == nil) {
				t.Errorf("calls %q\n%v", s.read("calls"), result)
			}
		})
	}
}

func TestWhatRecoversWhileTheUserThinksIsNotRebuilt(t *testing.T) {
	for _, subcommand := range []string{"apply", "repair"} {
		t.Run(subcommand, func(t *testing.T) {
			s, _ := interrupted(t)
			cmd := s.Command(s.dir, "sh", "-c", `exec "$0" "$@" > shown`, testenv.Binary(t), "tofu", subcommand, "-replace=google_container_cluster.main")
			answers, err := cmd.StdinPipe()
			if err != nil {
				t.Fatal(err)
			}
			process := s.Spawn(cmd)
			for deadline := time.Now().Add(time.Minute); !strings.Contains(s.read("shown"), "Enter a value") && time.Now().Before(deadline); {
				time.Sleep(5 * time.Millisecond)
			}
			s.Cloud.EditCluster("main", func(c *container.Cluster) { c.Status = "RUNNING" })
			fmt.Fprintln(answers, "yes")
			answers.Close()
			if result := process.Wait(); s.called("state push") || !strings.Contains(result.Stderr, "GKE has changed") {
				t.Errorf("calls %q\n%v", s.read("calls"), result)
			}
		})
	}
}

func TestAUsersTaintIsRespectedThoughGooglesClockIsAhead(t *testing.T) {
	cluster := aCluster(hasBeenRead)
	s := newMendingStage(t, planOf(cluster.planned("create")))
	s.failingApply("Something else failed.", func() {
		s.create(false, sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Healthy})
		s.Cloud.EditCluster("main", func(c *container.Cluster) { c.CreateTime = time.Now().Add(3 * time.Minute).Format(time.RFC3339) })
		s.write("state.json", stateOf(cluster.held("")))
	})
	s.write("state.json", stateOf(cluster.held("tainted")))
	s.write("plan.json", planOf(cluster.planned("delete create")))
	if result := s.run("plan"); strings.Contains(result.Stderr, "Untaint") || !strings.Contains(result.Stderr, "it is tainted") {
		t.Error(result)
	}
}

func TestADefaultPoolInTheStateIsNoLeftover(t *testing.T) {
	cluster := aCluster(hasBeenRead + `,"remove_default_node_pool":true,"node_pool":[{"name":"default-pool"}]`)
	pool := item{"google_container_node_pool", `{"id":"` + clusterPath + `/nodePools/default-pool"}`}
	s := newMendingStage(t, planOf(cluster.planned("no-op")))
	s.write("state.json", stateOf(cluster.held(""), pool.held("")))
	s.seed()
	if result := s.run("--adopt", "apply", "-auto-approve", "-target=google_container_cluster.main"); result.Code != 0 || s.called("state push") {
		t.Errorf("calls %q\n%v", s.read("calls"), result)
	}
}

func TestAClusterThatWasThereFirstIsNeverProvenOurs(t *testing.T) {
	s := newMendingStage(t, planOf(aCluster("").planned("create")))
	s.seed()
	s.Cloud.EditCluster("main", func(c *container.Cluster) { c.CreateTime = time.Now().Add(3 * time.Minute).Format(time.RFC3339) })
	if result := s.failingApply("Already exists", func() {}, "--skip=already-exists"); result.Code != 1 || s.called("import") {
		t.Errorf("calls %q\n%v", s.read("calls"), result)
	}
}

func TestAFalseFailureIsMendedInTheSameRunHoweverLittleGKESays(t *testing.T) {
	unlisted := sim.Refuse(403).On("operations.list")
	for name, c := range map[string]struct {
		pool bool
		// mislead is done once the create has ended well.
		mislead func(*stage)
	}{
		"a pool whose operation ended well": {true, func(*stage) {}},
		"no operations":                     {true, func(s *stage) { s.Cloud.Inject(unlisted) }},
		"no pools in the cluster":           {true, func(s *stage) { s.Cloud.Inject(sim.DropFields("nodePools").On("clusters.list", "clusters.get")) }},
		"operations without a status": {false, func(s *stage) {
			s.Cloud.Inject(sim.DropFieldsIf(func(path string) bool {
				return strings.HasSuffix(path, "status") || strings.HasSuffix(path, "endTime")
			}).On("operations.list", "operations.get"))
		}},
		"a clock that is behind ours": {false, func(s *stage) {
			s.Cloud.EditCluster("main", func(c *container.Cluster) { c.CreateTime = time.Now().Add(-2 * time.Minute).Format(time.RFC3339) })
		}},
		"only Terraform's word that it may settle": {false, func(s *stage) {
			s.Cloud.EditCluster("main", inError(""))
			s.Cloud.Inject(unlisted, sim.After(func(sim.Request) {
				s.Cloud.EditCluster("main", func(c *container.Cluster) { c.Status = "RUNNING" })
			}).On("clusters.get").Skip(1).Times(1))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			subject := aCluster(hasBeenRead)
			if c.pool {
				subject = aPool(hasBeenRead)
			}
			s := newMendingStage(t, planOf(subject.planned("create")))
			s.write("next.json", planOf(subject.planned("no-op")))
			if c.pool {
				s.seed()
			}
			result := s.failingApply("component \"etcd\" is\n│ unhealthy", func() {
				s.create(c.pool, sim.Outcome{})
				s.write("state.json", stateOf(subject.held("tainted")))
				c.mislead(s)
			})
			if result.Code != 0 || !s.called("untaint") {
				t.Errorf("calls %q\n%v", s.read("calls"), result)
			}
		})
	}
}

func TestACreateThatWeSawFailIsKeptWithoutItsRecord(t *testing.T) {
	cluster := aCluster(`,"deletion_protection":true`)
	s := newMendingStage(t, planOf(cluster.planned("create")))
	s.Cloud.Inject(sim.Refuse(403).On("operations.list"))
	first := s.failingApply("Internal error.", func() {
		s.create(false, sim.Outcome{Message: "Internal error."})
		s.Cloud.EditCluster("main", inError("Internal error."))
		s.write("state.json", stateOf(cluster.held("tainted")))
	})
	if first.Code != 1 || s.called("state push") {
		t.Fatal(first)
	}
	s.write("plan.json", planOf(cluster.planned("delete create")))
	if result := s.run("plan"); !strings.Contains(result.Stderr, "could not be read whole") || !strings.Contains(result.Stderr, "apply -replace=") {
		t.Error(result)
	}
}

// The sample is what 0.1.0 left when it was killed as it started an apply.
func TestAJournalOfTheFirstReleaseStillProvesItsCreate(t *testing.T) {
	sample, err := os.ReadFile("testdata/journal-0.1.0.json")
	if err != nil {
		t.Fatal(err)
	}
	for created, proven := range map[string]bool{"2027-01-02T19:02:44Z": true, "2027-01-02T22:02:44Z": false} {
		t.Run(created, func(t *testing.T) {
			s := newMendingStage(t, planOf(aCluster("").planned("create")))
			dir, _ := filepath.EvalSymlinks(s.dir)
			s.write("journal/"+journal.Key([]string{"local", "default", filepath.Join(dir, "terraform.tfstate")})+".json", string(sample))
			s.seed()
			s.Cloud.EditCluster("main", func(c *container.Cluster) { c.CreateTime = created })
			if result := s.run("--journal=journal", "apply", "-auto-approve"); s.called("import") != proven {
				t.Errorf("calls %q\n%v", s.read("calls"), result)
			}
		})
	}
}

// No release of version 8 is at hand. These names follow its source.
func TestAPoolIsFoundUnderEitherKindOfGeneratedName(t *testing.T) {
	stamp := time.Now().UTC()
	for _, c := range []struct {
		prefix, suffix string
		found          bool
	}{
		{"a-long-prefix-of-8-", stamp.Format("060102") + "00a", true},
		{"a-long-prefix-of-8-", "by-hand", false},
		{"short-", stamp.Format("060102") + "00a", false},
		{"short-", stamp.Add(time.Minute).Format("20060102150405") + "123400000001", true},
	} {
		t.Run(c.prefix+c.suffix, func(t *testing.T) {
			pool := item{"google_container_node_pool", `{"name_prefix":"` + c.prefix + `","cluster":"main","location":"us-central1-a","project":"demo-project","node_count":1}`}
			s := newMendingStage(t, planOf(pool.planned("create")))
			s.seed()
			result := s.failingApply("EOF", func() { s.createPool(c.prefix+c.suffix, sim.Outcome{}) })
			if strings.Contains(s.read("calls"), "main/"+c.prefix+c.suffix) != c.found {
				t.Errorf("calls %q\n%v", s.read("calls"), result)
			}
		})
	}
}

func TestASignalToSlipwayAndThenItsGroupIsOneSignal(t *testing.T) {
	s := newStage(t, gkeFolder, otherChange)
	s.Set(`ON_APPLY=trap 'printf x >> signals' TERM; trap 'exit 5' HUP; echo yes > ready; while :; do sleep 0.01; done`)
	cmd := s.tofu("apply", "-auto-approve")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process := s.Spawn(cmd)
	s.await("ready", "yes")
	time.Sleep(300 * time.Millisecond) // The witness starts just after Terraform.
	// This is what timeout(1) does, if it is descheduled in between.
	for _, pid := range []int{process.Pid, -process.Pid} {
		if err := syscall.Kill(pid, syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Millisecond)
	}
	time.Sleep(500 * time.Millisecond) // A repeat would come now.
	if err := process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	if result := process.Wait(); s.read("signals") != "x" {
		t.Errorf("signals %q\n%v", s.read("signals"), result)
	}
}
