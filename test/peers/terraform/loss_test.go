//go:build peers && unix

package terraform

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/owner"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// Each test here has a way in which inference could delete what has run, and then
// its twin, in which what is named or proven is still deleted.

const (
	mainAddress = "google_container_cluster.main"
	destroy     = "destroy -auto-approve -no-color"
	day         = 24 * time.Hour
)

// redate moves a cluster's creation in time.
func (s *stage) redate(name string, by time.Duration) {
	s.Cloud.EditCluster(name, func(c *container.Cluster) { c.CreateTime = time.Now().Add(by).UTC().Format(time.RFC3339) })
}

// fallIll makes a cluster 90 days old, and gives it the words of a create that failed.
func (s *stage) fallIll(name string) {
	s.redate(name, -90*day)
	s.Cloud.ExpireOperations()
	s.Cloud.EditCluster(name, func(c *container.Cluster) { c.Status, c.StatusMessage = "ERROR", sim.Unhealthy })
}

// backdateJournal stands for the days that pass: a journal has no other clock than its dates.
func (s *stage) backdateJournal(by time.Duration) {
	from, to := time.Now().UTC().Format(time.DateOnly), time.Now().Add(by).UTC().Format(time.DateOnly)
	if result := s.shell(`for f in ~/.local/state/slipway/journal/*.json; do sed s/` + from + `/` + to + `/g $f > new && mv new $f; done`); result.Code != 0 {
		s.t.Fatal(result)
	}
}

func (s *stage) wantKeptWhole() {
	s.t.Helper()
	s.wantDeleted()
	if stored := s.instances()[mainAddress]; stored == nil || stored.Tainted || stored.Protection != owner.DeletionProtection {
		s.t.Errorf("the state has %+v", stored)
	}
}

func (s *stage) wantCode(code int, result testenv.Result) {
	s.t.Helper()
	if result.Code != code {
		s.t.Fatalf("want exit code %d: %v", code, result)
	}
}

func TestAnOldClusterInErrorGoesOnlyByName(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("main", removeDefault))
		s.runBare(0, apply)
		s.fallIll("main")
		s.input = "yes\n"
		s.untouched(func() { s.run(1, "repair -no-color", "is broken, and is kept") })
		allow := s.Cloud.Inject(sim.Refuse(403).On("operations.list"))
		s.untouched(func() { s.run(1, "repair -auto-approve", "is broken, and is kept") })
		allow()
		s.loseState()
		advice := s.run(1, "--adopt "+apply, "Import it", "is not ready", "set deletion_protection = false")
		s.wantKeptWhole()

		s.untouched(func() { s.wantCode(1, s.paste(advice, "-replace")) })
		s.write(cluster("main", removeDefault, unprotected))
		s.wantCode(0, s.paste(advice, "-replace"))
		s.converged("main ERROR")
	})
}

func TestAKilledCreateThatSucceededIsNotRebuiltMonthsLater(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("main"))
		s.cutShort(syscall.SIGKILL, map[string]sim.Outcome{"main": {}})
		s.Cloud.Finish()
		s.fallIll("main")
		s.backdateJournal(-90 * day)
		s.run(1, apply, "this state set out to create it", "is not ready")
		s.wantKeptWhole()
	})
}

func TestLastWeeksFailedCreateIsNoDeadEnd(t *testing.T) {
	for verb, named := range map[string]string{apply: "-replace", destroy: "-target"} {
		t.Run(named, func(t *testing.T) {
			withOneTool(t, func(t *testing.T, tool string) {
				s := newStage(t, tool, cluster("main"))
				s.Cloud.Inject(creating("main", sim.End(sim.Outcome{Message: failedCreate})))
				s.run(1, apply)
				s.redate("main", -7*day)
				s.backdateJournal(-7 * day)
				s.write(cluster("main", unprotected))
				var advice testenv.Result
				s.untouched(func() { advice = s.run(1, verb, "more than 24 hours old") })
				s.wantCode(0, s.paste(advice, named))
				s.wantDeleted("main ERROR")
			})
		})
	}
}

// The cluster waits for a provisioner that ends once there is a file called go.
const waitsForProvisioner = `
resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "touch waiting; until [ -f go ]; do sleep 0.1; done" }
}
`

func (s *stage) isWaiting() bool { return s.shell("test -f waiting").Code == 0 }

func (s *stage) strangerCreatesMain() {
	s.must(s.Cloud.Seed(testenv.Project, "us-central1-a", &container.Cluster{Name: "main", InitialNodeCount: 1}))
}

func TestAnEntryWhoseCreateNeverBeganProvesNothing(t *testing.T) {
	config := waitsForProvisioner + cluster("main", unprotected, removeDefault, "depends_on = [terraform_data.slow]")
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(sig.String(), func(t *testing.T) {
			withOneTool(t, func(t *testing.T, tool string) {
				s := newStage(t, tool, config)
				s.signalWhen(s.command(apply), sig, s.isWaiting)
				s.file("go", "")
				s.strangerCreatesMain()
				s.untouched(func() { s.run(1, apply, "nothing in the journal proves") })
				s.run(0, destroy)
				// To adopt it is not to name its default pool.
				s.run(0, "--adopt "+apply, "The default-pool of "+mainAddress+" is kept")
				if deletions := s.Cloud.Deletions(); len(deletions) > 0 {
					t.Errorf("deleted: %v", deletions)
				}
			})
		})
	}
}

func TestAnEntryWhoseCreateBeganProvesOnlyThatCreate(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, waitsForProvisioner+cluster("main", unprotected, "depends_on = [terraform_data.slow]"))
		s.file("go", "")
		s.cutShort(syscall.SIGKILL, map[string]sim.Outcome{"main": {}})
		s.Cloud.Finish()
		created := s.Cloud.Cluster("main").CreateTime

		s.redate("main", 3*time.Hour)
		s.untouched(func() { s.run(1, apply, "cannot be shown to have made it") })
		s.Cloud.EditCluster("main", func(c *container.Cluster) { c.CreateTime = created })
		s.run(0, destroy)
		s.wantDeleted("main RUNNING")
	})
}

func TestWhatSomeoneCreatesWhileTheRunWaitsIsNotALostReply(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, waitsForProvisioner+cluster("main", unprotected, "depends_on = [terraform_data.slow]"))
		process := s.Spawn(s.command(apply))
		s.await("the provisioner", s.isWaiting)
		s.strangerCreatesMain()
		time.Sleep(4 * time.Second) // GKE's dates are whole seconds, and Terraform's output may be read two late.
		s.file("go", "")
		s.wantCode(1, process.Wait())
		if len(s.instances()) > 0 {
			t.Error("it was imported")
		}
	})
}

func TestStateRmEndsWhatTheJournalSays(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("main", unprotected)+cluster("other", unprotected))
		s.cutShort(syscall.SIGINT, map[string]sim.Outcome{"main": {}, "other": {}})
		s.Cloud.Finish()
		s.run(0, "state rm "+mainAddress)
		s.runBare(0, "state rm google_container_cluster.other")
		s.run(0, destroy, "0 destroyed")
		s.wantDeleted()
	})
}

func TestADestroyTakesOnlyWhatItsStateHoldsOrTheUserNames(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("main", unprotected))
		s.run(0, apply)
		s.run(0, "workspace new staging")
		for _, line := range []string{destroy, "--adopt " + destroy} {
			s.run(0, line, "0 destroyed")
		}
		s.run(0, "workspace select default")
		s.run(0, "state rm "+mainAddress)
		if result := s.run(0, destroy, "0 destroyed"); strings.Contains(result.Stderr, "--adopt") {
			t.Error("adoption is advised")
		}
		s.wantDeleted()

		s.run(0, "--adopt "+destroy+" -target="+mainAddress)
		s.wantDeleted("main RUNNING")
	})
}

func (s *stage) strangerAddsDefaultPool() {
	url := s.URL + "/container/v1/projects/demo-project/locations/us-central1-a/clusters/main/nodePools"
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(`{"nodePool":{"name":"default-pool","initialNodeCount":1}}`))
	s.must(err)
	request.Header.Set("Authorization", "Bearer test")
	reply, err := http.DefaultClient.Do(request)
	s.must(err)
	reply.Body.Close()
	s.Cloud.Finish()
}

func TestALaterPoolCalledDefaultPoolIsKept(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, cluster("main", unprotected, removeDefault))
		s.runBare(0, apply)
		s.strangerAddsDefaultPool()
		s.run(0, "repair -auto-approve", "it was added after its cluster was created")
		s.Cloud.ExpireOperations()
		s.run(0, apply)
		s.input = "yes\n"
		s.run(0, "repair -no-color", "nothing shows that it is the pool")
		if s.Cloud.Pool("main", "default-pool") == nil {
			t.Error("the pool was deleted")
		}
	})
}

func TestAPoolThatWouldVanishWithItsClusterStopsTheRun(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		byID := pool("work", "main", `name = "work"`, `location = "us-central1-a"`)
		byName := strings.Replace(byID, ".main.id", ".main.name", 1)
		s := newStage(t, tool, cluster("main", unprotected)+byName)
		s.runBare(0, apply)
		s.write(cluster("main", unprotected, `description = "new"`) + byName)
		s.untouched(func() {
			s.run(1, apply, "would delete google_container_node_pool.work with it", "-replace=google_container_node_pool.work")
			s.run(1, apply+" -target="+mainAddress, "would delete google_container_node_pool.work with it")
		})

		s.write(cluster("main", unprotected, `description = "new"`) + byID)
		s.run(0, apply)
		s.converged("main RUNNING", "main/work RUNNING")
	})
}

func TestADeclaredDefaultPoolIsNotRemovedUnseen(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		declared := `
resource "google_container_node_pool" "default" {
  name     = "default-pool"
  cluster  = "main"
  location = "us-central1-a"
  lifecycle { ignore_changes = all }
}`
		s := newStage(t, tool, cluster("main", unprotected))
		s.runBare(0, apply)
		s.write(cluster("main", unprotected, removeDefault) + declared)
		s.runBare(0, "import google_container_node_pool.default demo-project/us-central1-a/main/default-pool")
		s.untouched(func() { s.run(1, apply, "would delete google_container_node_pool.default") })

		s.runBare(0, "state rm google_container_node_pool.default")
		s.write(cluster("main", unprotected, removeDefault))
		s.run(0, apply)
		if s.Cloud.Pool("main", "default-pool") != nil {
			t.Error("the undeclared default pool is still there")
		}
	})
}

func TestAnotherStatesPoolWithTheSamePrefixIsNoObstacle(t *testing.T) {
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, `
resource "google_container_node_pool" "work" {
  name_prefix = "work-"
  cluster     = "main"
  location    = "us-central1-a"
  node_count  = 1
}`)
		s.strangerCreatesMain()
		s.runBare(0, apply)
		s.Set("TF_WORKSPACE=second")
		s.run(0, apply, "1 added")
		s.run(0, destroy)
		if pools := s.Cloud.Cluster("main").NodePools; len(pools) != 2 {
			t.Errorf("%d pools are left", len(pools))
		}
	})
}
