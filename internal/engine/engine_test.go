package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/engine"
	"slipway/internal/gcp"
	"slipway/internal/load"
	"slipway/internal/plan"
	"slipway/internal/sim"
	"slipway/internal/spec"
	"slipway/internal/testenv"
	"slipway/internal/track/event"
)

// A stage is a simulated cloud on a fake clock.
type stage struct {
	*testing.T
	cloud   *sim.Cloud
	network http.RoundTripper

	mu     sync.Mutex
	events []event.Event
}

func onStage(t *testing.T, test func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		cloud, err := sim.New(sim.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer cloud.Close()
		test(&stage{T: t, cloud: cloud, network: cloud.TransportWithKubernetes()})
	})
}

func (s *stage) emit(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, e)
}

func (s *stage) connector() *gcp.Connector {
	return gcp.NewConnector(gcp.Options{Endpoint: "http://127.0.0.1:1", Simulated: true, Transport: s.network})
}

func (s *stage) plan(file string, named plan.Named) *plan.Plan {
	s.Helper()
	connector := s.connector()
	dir := testenv.Dir(s, map[string]string{"main.tf": file})
	loaded, diags := load.Load(s.Context(), load.Options{Dir: dir, Name: "shop", Connector: connector, Simulated: true})
	if diags.HasErrors() {
		s.Fatal(diags)
	}
	p, err := engine.PlanApply(s.Context(), connector, loaded.Stack, named)
	if err != nil {
		s.Fatal(err)
	}
	if p.Problems.HasErrors() {
		s.Fatal(p.Problems)
	}
	return p
}

// run runs a plan, and checks that all the work that it opened was closed again.
func (s *stage) run(ctx context.Context, p *plan.Plan) engine.Result {
	s.Helper()
	s.events = nil
	result := engine.Run(ctx, p, engine.Options{Connector: s.connector(), Emit: s.emit})
	open := map[spec.ID]bool{}
	for _, e := range s.events {
		switch e.Kind {
		case event.Started:
			open[e.Subject] = true
		case event.Finished, event.Failed, event.Detached:
			delete(open, e.Subject)
		}
	}
	if len(open) > 0 {
		s.Fatalf("work was left open: %v", open)
	}
	return result
}

func (s *stage) apply(file string, named plan.Named) engine.Result {
	s.Helper()
	result := s.run(s.Context(), s.plan(file, named))
	if result.Any(engine.Failed) || result.Any(engine.Running) || result.Any(engine.Skipped) {
		s.Fatalf("the run ended with %s", states(result))
	}
	return result
}

func (s *stage) want(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func states(result engine.Result) string {
	var words []string
	for _, outcome := range result.Outcomes {
		words = append(words, strings.TrimSuffix(fmt.Sprintf("%s:%s(%s)", outcome.ID.Name(), outcome.State, outcome.Message), "()"))
	}
	return strings.Join(words, " ")
}

func cluster() string {
	return `resource "google_container_cluster" "main" {
project = "demo-project"
name = "main"
location = "us-central1-a"
initial_node_count = 1
remove_default_node_pool = true
deletion_protection = false
}
`
}

func pool(block string, lines ...string) string {
	body := strings.Join(lines, "\n")
	if !strings.Contains(body, "name_prefix") {
		body += fmt.Sprintf("\nname = %q", block)
	}
	return fmt.Sprintf("resource \"google_container_node_pool\" %q {\ncluster = google_container_cluster.main.id\n%s\n}\n", block, body)
}

const (
	one        = "node_count = 1"
	spot       = "node_config {\nspot = true\n}"
	autoscaled = "autoscaling {\nmin_node_count = 1\nmax_node_count = 5\n}"
	prefix     = `name_prefix = "web-"`
)

var replaceWeb = plan.Named{Replace: []string{"google_container_node_pool.web"}}

func TestRollIsFinishedAfterAStopAtAnyWrite(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		named         plan.Named
	}{
		"fixed name": {pool("web", autoscaled), pool("web", autoscaled, spot), replaceWeb},
		"prefix":     {pool("web", autoscaled, prefix), pool("web", autoscaled, prefix, spot), replaceWeb},
		"prune":      {pool("web", autoscaled), pool("new", "node_count = 2"), plan.Named{Prune: []string{"web"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for writes, stopped := 0, true; stopped; writes++ {
				onStage(t, func(s *stage) {
					s.apply(cluster()+c.before, plan.Named{})
					s.cloud.Resize("main", s.cloud.Cluster("main").NodePools[0].Name, 2)
					s.cloud.Deploy("main", sim.Shop()...)
					time.Sleep(10 * time.Minute)

					stopped = s.stopAfter(writes, s.plan(cluster()+c.after, c.named))
					s.apply(cluster()+c.after, c.named)
					s.wantRolled()
					s.want("a change after the roll", s.plan(cluster()+c.after, c.named).Pending(), false)
				})
			}
		})
	}
}

// stopAfter runs a plan until GKE has accepted one more than the given number of writes, and reports whether it came to that.
func (s *stage) stopAfter(writes int, p *plan.Plan) bool {
	ctx, stop := context.WithCancel(s.Context())
	defer stop()
	defer s.cloud.Inject(sim.After(func(sim.Request) { stop() }).Service("container").Writes().Skip(writes))()
	s.run(ctx, p)
	return ctx.Err() != nil
}

// wantRolled checks that one pool of two nodes is left, with no trace of the roll, and that no budget was broken.
func (s *stage) wantRolled() {
	s.Helper()
	live, kubernetes := s.cloud.Cluster("main"), s.cloud.Kubernetes("main")
	s.want("pools", len(live.NodePools), 1)
	s.want("nodes", s.cloud.Sizes("main", live.NodePools[0].Name)["us-central1-a"], 2)
	s.want("broken budgets", kubernetes.State.Broken, "[]")
	s.want("a bridge on record", strings.Contains(fmt.Sprint(live.ResourceLabels), "bridge"), false)
	for _, node := range kubernetes.Nodes {
		s.want("a cordon", kubernetes.State.Marks[node.Name].Cordoned, false)
	}
}

func TestRollsNeedNoOptionalFieldOrEndpoint(t *testing.T) {
	file := func(lines ...string) string {
		return cluster() + pool("web", append(lines, autoscaled)...) + pool("jobs", append(lines, one, `name_prefix = "jobs-"`)...)
	}
	named := plan.Named{Replace: []string{"google_container_node_pool.web", "google_container_node_pool.jobs"}, Prune: []string{"old"}}
	for name, fault := range map[string]sim.Fault{
		"no instance groups": sim.DropFields("instanceGroupUrls"),
		"no ids or times":    sim.DropFields("id", "createTime", "startTime", "endTime", "etag"),
		"no operations":      sim.Refuse(http.StatusNotImplemented).On("operations.list"),
		"no Compute Engine":  sim.Refuse(http.StatusForbidden).Service("compute"),
		"no endpoint":        sim.DropFields("endpoint", "controlPlaneEndpointsConfig", "privateClusterConfig", "nodeDrainConfig"),
		"no zones":           sim.DropFields("locations"),
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, func(s *stage) {
				s.cloud.Inject(fault)
				s.apply(file()+pool("old", one), plan.Named{})
				s.cloud.Deploy("main", sim.Shop()...)
				time.Sleep(10 * time.Minute)
				s.want("deletions", len(s.apply(file(spot), named).Removed), 4) // Three pools and a bridge.
				s.want("broken budgets", s.cloud.Kubernetes("main").State.Broken, "[]")
				s.want("a change after the roll", s.plan(file(spot), named).Pending(), false)
			})
		})
	}
}

func TestTemporaryPoolIsRemovedOnlyByTheRunThatBuiltIt(t *testing.T) {
	for _, interrupted := range []bool{false, true} {
		onStage(t, func(s *stage) {
			// Neither the pool's mark nor the list of operations shows where it came from.
			s.cloud.Inject(sim.DropFields("config.resourceLabels"), sim.Refuse(http.StatusNotImplemented).On("operations.list"))
			if interrupted {
				s.stopAfter(0, s.plan(cluster(), plan.Named{}))
				time.Sleep(time.Hour)
			}
			s.apply(cluster(), plan.Named{})
			s.want("the pool is kept", s.cloud.Pool("main", "default-pool") != nil, interrupted)
		})
	}
}

func TestCreateWhoseReplyIsLostDoesNotProveThatADefaultPoolIsOurs(t *testing.T) {
	onStage(t, func(s *stage) {
		stale := s.plan(cluster(), plan.Named{})
		s.apply(cluster(), plan.Named{})
		gke, err := s.connector().Client(s.Context(), nil)
		s.want("the error", err, nil)
		theirs := &container.CreateNodePoolRequest{NodePool: &container.NodePool{Name: "default-pool", InitialNodeCount: 1}}
		_, err = gke.GKE.Projects.Locations.Clusters.NodePools.Create(stale.Clusters[0].ID.Path(), theirs).Do()
		s.want("the error", err, nil)
		time.Sleep(time.Hour)
		s.cloud.ExpireOperations()

		s.cloud.Inject(sim.LoseReply().On("clusters.create"))
		s.run(s.Context(), stale)
		s.want("the pool is kept", s.cloud.Pool("main", "default-pool") != nil, true)
	})
}

func TestFailureStopsOnlyWhatNeedsIt(t *testing.T) {
	onStage(t, func(s *stage) {
		s.apply(cluster()+pool("old", one), plan.Named{})
		s.cloud.Inject(sim.RefuseWith(http.StatusBadRequest, "No.").On("nodePools.create").Named("bad"))
		file := cluster() + pool("bad", one) + pool("good", one) + pool("later", one, "depends_on = [google_container_node_pool.bad]")
		result := s.run(s.Context(), s.plan(file, plan.Named{Prune: []string{"old"}}))
		s.want("outcomes", states(result), "main:ready main/bad:failed(Error 400: No.) main/good:ready "+
			"main/later:skipped(it has to wait for google_container_node_pool.bad) main/old:skipped(it is kept until the pools that take over are ready)")
		s.want("deletions", len(s.cloud.Deletions()), 0)
	})
}

func TestDeleteIsDecidedOnAFreshRead(t *testing.T) {
	prune := plan.Named{Prune: []string{"web"}}
	for name, meanwhile := range map[string]func(*stage){
		"it is protected": func(s *stage) {
			s.apply(cluster()+pool("a", one)+pool("web", one, `deletion_policy = "PREVENT"`), plan.Named{})
		},
		"it is built anew": func(s *stage) {
			s.cloud.Remove("main", "web")
			s.apply(cluster()+pool("a", one)+pool("web", one), plan.Named{})
		},
		"its cluster changes hands": func(s *stage) {
			s.cloud.EditCluster("main", func(c *container.Cluster) { c.ResourceLabels["slipway-stack"] = "theirs" })
		},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, func(s *stage) {
				s.apply(cluster()+pool("a", one)+pool("web", one), plan.Named{})
				p := s.plan(cluster()+pool("a", one), prune)
				meanwhile(s)
				s.want("a failure", s.run(s.Context(), p).Any(engine.Failed), true)
				s.want("deletions", len(s.cloud.Deletions()), 0)
				s.want("marks on nodes", len(s.cloud.Kubernetes("main").State.Marks), 0)
			})
		})
	}
}

func TestReplacementThatAnotherRunHasMadeIsKept(t *testing.T) {
	onStage(t, func(s *stage) {
		s.apply(cluster()+pool("web", one), plan.Named{})
		named := plan.Named{Replace: replaceWeb.Replace, NoRoll: true}
		late := s.plan(cluster()+pool("web", one, spot), named)
		first := s.apply(cluster()+pool("web", one, spot), named)
		s.want("deleted by the first run", len(first.Removed), 1)
		second := s.run(s.Context(), late)
		s.want("outcomes", states(second), "main:ready main/web:ready")
		s.want("deleted by the second run", len(second.Removed), 0)
		s.want("deletions", len(s.cloud.Deletions()), 1)
	})
}

func TestClusterThatAnotherRunRebuildsWhileItsFactsAreReadIsKept(t *testing.T) {
	onStage(t, func(s *stage) {
		file := cluster() + pool("web", one)
		s.apply(file, plan.Named{})
		s.cloud.EditCluster("main", func(c *container.Cluster) { c.Status = "ERROR" })
		p := s.plan(file, plan.Named{Replace: []string{"google_container_cluster.main"}})
		rebuild := func(sim.Request) {
			s.cloud.EditCluster("main", func(c *container.Cluster) { c.Status, c.Id = "RUNNING", "another" })
		}
		s.cloud.Inject(sim.Before(rebuild).On("operations.list").Times(1))
		s.want("outcomes", states(s.run(s.Context(), p)), "main:ready main/web:ready")
		s.want("deletions", len(s.cloud.Deletions()), 0)
	})
}

func TestSuccessorIsBuiltOnlyIfAFreshReadCallsForIt(t *testing.T) {
	onStage(t, func(s *stage) {
		file := cluster() + pool("web", one, prefix, spot)
		s.apply(file, plan.Named{})
		restore := s.cloud.Inject(sim.DropFields("config.spot"))
		misled := s.plan(file, replaceWeb)
		restore()
		s.cloud.ClearRequests()
		s.want("a failure", s.run(s.Context(), misled).Any(engine.Failed), true)
		s.want("creates and deletes", len(s.cloud.Requests("nodePools.create", "nodePools.delete")), 0)
	})
}

func TestBridgeThatAnotherRunBuildsAgainStaysOnRecord(t *testing.T) {
	onStage(t, func(s *stage) {
		s.apply(cluster()+pool("web", one), plan.Named{})
		p := s.plan(cluster()+pool("web", one, spot), replaceWeb)
		s.stopAfter(1, p)
		time.Sleep(time.Hour)
		live, steps := s.cloud.Cluster("main"), p.Steps()
		s.want("pools", len(live.NodePools), 2)

		last := steps[slices.IndexFunc(steps, func(step *plan.Step) bool { return step.Kind == plan.WriteLabels })]
		labels, err := p.LabelsFor(last, live, plan.Progress{Deleted: map[string]bool{live.NodePools[1].Name: true}})
		s.want("the error", err, nil)
		s.want("a bridge on record", strings.Contains(fmt.Sprint(labels), "bridge"), true)
	})
}

// serveFromTroubledPool builds the pool web, runs pods on it and puts it in trouble. It returns the file that declares it.
func (s *stage) serveFromTroubledPool() (file string) {
	s.Helper()
	file = cluster() + pool("web", "node_count = 2")
	s.apply(file, plan.Named{})
	s.cloud.Deploy("main", sim.Shop()...)
	time.Sleep(10 * time.Minute)
	s.setWebStatus("RUNNING_WITH_ERROR")
	return file
}

func (s *stage) setWebStatus(status string) {
	s.cloud.EditPool("main", "web", func(p *container.NodePool) { p.Status = status })
}

func TestPoolThatRecoversDuringItsDrainTakesItsPodsBack(t *testing.T) {
	onStage(t, func(s *stage) {
		file := s.serveFromTroubledPool()
		isDrained := func(sim.Request) bool { return len(s.cloud.Kubernetes("main").State.Fewest) > 0 }
		s.cloud.Inject(sim.Before(func(sim.Request) { s.setWebStatus("RUNNING") }).On("clusters.get").If(isDrained).Times(1))
		result := s.apply(file, replaceWeb)
		s.want("only the bridge was deleted", len(result.Removed) == 1 && result.Removed[0].Pool != "web", true)
		s.wantRolled()
	})
}

func TestPoolThatWasNotDrainedIsKeptThoughItFallsIllAgain(t *testing.T) {
	onStage(t, func(s *stage) {
		file := s.serveFromTroubledPool()
		p, web := s.plan(file, replaceWeb), s.cloud.Instance("main", "web")
		s.setWebStatus("RUNNING")
		relapse := func(e event.Event) {
			if e.Kind == event.Started && e.Action == event.Deleting && e.Subject.Pool == "web" {
				s.setWebStatus("RUNNING_WITH_ERROR")
			}
		}
		engine.Run(s.Context(), p, engine.Options{Connector: s.connector(), Emit: relapse})
		s.want("the pool's status", s.cloud.Pool("main", "web").Status, "RUNNING_WITH_ERROR")
		s.want("the pool's instance", s.cloud.Instance("main", "web"), web)
	})
}

func TestPoolInErrorThatMayBeServingGoesOnlyAfterItsStandInIsBuilt(t *testing.T) {
	noEndpoint := sim.DropFields("endpoint", "controlPlaneEndpointsConfig", "privateClusterConfig")
	for name, c := range map[string]struct {
		faults []sim.Fault
		noVMs  bool
		first  string
	}{
		"Kubernetes shows pods":     {first: "nodePools.create"},
		"Kubernetes is unreachable": {faults: []sim.Fault{noEndpoint}, first: "nodePools.create"},
		"and it accepts no update":  {faults: []sim.Fault{noEndpoint, sim.Refuse(400).On("nodePools.update").Times(1)}, first: "nodePools.create"},
		"and VMs cannot be counted": {faults: []sim.Fault{noEndpoint, sim.Refuse(403).Service("compute")}, first: "nodePools.create"},
		"and no VM is running":      {faults: []sim.Fault{noEndpoint}, noVMs: true, first: "nodePools.delete"},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, func(s *stage) {
				s.apply(cluster()+pool("web", "node_count = 2"), plan.Named{})
				s.cloud.Deploy("main", sim.Shop()...)
				time.Sleep(10 * time.Minute)
				if c.noVMs {
					s.cloud.Resize("main", "web", 0)
				}
				s.setWebStatus("ERROR")
				for _, fault := range c.faults {
					s.cloud.Inject(fault)
				}
				s.cloud.ClearRequests()
				s.apply(cluster()+pool("web", "node_count = 2", spot), replaceWeb)
				s.want("the first call", s.cloud.Requests("nodePools.create", "nodePools.delete")[0].Call, c.first)
				s.want("pools", len(s.cloud.Cluster("main").NodePools), 1)
			})
		})
	}
}

func TestOperationThatIsStuckOpenIsNotWaitedFor(t *testing.T) {
	onStage(t, func(s *stage) {
		file := cluster() + pool("a", one)
		s.apply(file, plan.Named{})
		s.cloud.Occupy("main", "", 10000*time.Hour)
		s.cloud.EditCluster("main", func(c *container.Cluster) { c.Status = "RUNNING" })
		s.want("the action while it is young", s.plan(file, plan.Named{}).Clusters[0].Action, plan.Attach)

		time.Sleep(30 * 24 * time.Hour)
		began := time.Now()
		p := s.plan(file, plan.Named{})
		s.want("a note", strings.Contains(p.Problems.Error(), "An old operation on main has not ended"), true)
		s.want("outcomes", states(s.run(s.Context(), p)), "main:ready main/a:ready")
		s.want("a long wait", time.Since(began) > time.Minute, false)
	})
}

func TestUnchangedRunReadsNothingTwice(t *testing.T) {
	onStage(t, func(s *stage) {
		file := cluster() + pool("a", one) + pool("b", autoscaled)
		s.apply(file, plan.Named{})
		time.Sleep(time.Hour)
		s.cloud.ClearRequests()
		s.apply(file, plan.Named{})
		var paths []string
		for _, request := range s.cloud.Requests() {
			paths = append(paths, request.Path)
		}
		slices.Sort(paths)
		s.want("requests", paths, slices.Compact(slices.Clone(paths)))
		s.want("requests", len(paths), 4) // The clusters, the operations and two instance groups.
	})
}

func TestSizeThatThePlanCouldNotReadIsComparedWhenVerifying(t *testing.T) {
	onStage(t, func(s *stage) {
		s.apply(cluster()+pool("a", one), plan.Named{})
		remove := s.cloud.Inject(sim.Refuse(http.StatusServiceUnavailable).Service("compute"))
		p := s.plan(cluster()+pool("a", "node_count = 3"), plan.Named{})
		remove()
		if outcome := states(s.run(s.Context(), p)); !strings.Contains(outcome, "pool a is not as declared") {
			s.Fatalf("the run ended with %s", outcome)
		}
	})
}

func TestNoChangePlanTakesTwoRoundTrips(t *testing.T) {
	onStage(t, func(s *stage) {
		file := cluster() + pool("a", one) + pool("b", one)
		s.apply(file, plan.Named{})
		const roundTrip = 50 * time.Millisecond
		s.cloud.Inject(sim.Delay(roundTrip))
		began := time.Now()
		s.plan(file, plan.Named{})
		s.want("time", time.Since(began), 2*roundTrip)
	})
}
