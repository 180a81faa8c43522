package drain_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/container/v1"

	"slipway/internal/drain"
	"slipway/internal/gcp"
	"slipway/internal/kube"
	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

var (
	oldPool = spec.ID{Project: "p", Location: "us-east4-a", Cluster: "shop", Pool: "old"}
	limits  = &container.NodePoolAutoscaling{Enabled: true, MinNodeCount: 1, MaxNodeCount: 7, LocationPolicy: "ANY"}
)

// stage is a simulated cluster whose apps all run on the autoscaled pool "old".
type stage struct {
	*testing.T
	cloud   *sim.Cloud
	network http.RoundTripper
	// intercept, if set, sees each request first. It returns nil, nil to let one through.
	intercept func(*http.Request) (*http.Response, error)

	mu     sync.Mutex
	events []event.Event
}

func onStage(t *testing.T, apps []kubeapi.App, test func(*stage)) {
	synctest.Test(t, func(t *testing.T) {
		cloud, err := sim.New(sim.Options{})
		if err != nil {
			t.Fatal(err)
		}
		s := &stage{T: t, cloud: cloud, network: cloud.TransportWithKubernetes()}
		pools := []*container.NodePool{{Name: "old", InitialNodeCount: 3, Autoscaling: limits}, {Name: "new", InitialNodeCount: 1}}
		s.must(cloud.Seed("p", oldPool.Location, &container.Cluster{Name: "shop", NodePools: pools}))
		cloud.Resize("shop", "new", 0)
		cloud.Deploy("shop", apps...)
		cloud.Resize("shop", "new", 3)
		test(s)
	})
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	intercept := s.intercept
	s.mu.Unlock()
	if intercept != nil {
		if reply, err := intercept(r); reply != nil || err != nil {
			return reply, err
		}
	}
	return s.network.RoundTrip(r)
}

func (s *stage) interceptWith(intercept func(*http.Request) (*http.Response, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = intercept
}

// refuse answers the requests that match with a status.
func (s *stage) refuse(status int, body string, matches func(*http.Request) bool) {
	s.interceptWith(func(r *http.Request) (*http.Response, error) {
		if !matches(r) {
			return nil, nil
		}
		header := http.Header{"Content-Type": {"application/json"}}
		return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
	})
}

// watcher returns a new client each time, as another machine would have.
func (s *stage) watcher() *track.Watcher {
	client, err := gcp.NewConnector(gcp.Options{Endpoint: "http://127.0.0.1:1", Simulated: true, Transport: s}).Client(s.Context(), nil)
	s.must(err)
	return &track.Watcher{Client: client, Emit: func(e event.Event) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.events = append(s.events, e)
	}}
}

func (s *stage) drain() (drain.Result, error) {
	return drain.Pool(s.Context(), s.watcher(), oldPool, drain.Options{})
}

func (s *stage) state() kubeapi.State { return s.cloud.Kubernetes("shop").State }

func (s *stage) unfinished(err error) *drain.Unfinished {
	s.Helper()
	stopped, ok := errors.AsType[*drain.Unfinished](err)
	if !ok {
		s.Fatalf("got %v, want an unfinished drain", err)
	}
	return stopped
}

// wantDrained checks that the old pool could be deleted now, and that no budget was broken on the way.
func (s *stage) wantDrained() {
	s.Helper()
	state := s.state()
	for _, app := range state.Apps {
		if ready := state.Ready(app, time.Now()); ready < app.Replicas {
			s.Errorf("%s has %d ready pods of %d", app, ready, app.Replicas)
		}
	}
	for _, pod := range state.Pods {
		if strings.Contains(pod.Node, "-old-") && pod.App != "shop/logs" {
			s.Errorf("%s is still on %s", pod.Name, pod.Node)
		}
	}
	if len(state.Broken) > 0 {
		s.Errorf("budgets were broken: %v", state.Broken)
	}
	if autoscaling := s.cloud.Pool("shop", "old").Autoscaling; autoscaling != nil && autoscaling.Enabled {
		s.Error("the autoscaler is still on")
	}
}

func (s *stage) wantUndone() {
	s.Helper()
	if marks := s.state().Marks; len(marks) > 0 {
		s.Errorf("marks are left: %v", marks)
	}
	s.cloud.Finish()
	if diff := cmp.Diff(limits, s.cloud.Pool("shop", "old").Autoscaling); diff != "" {
		s.Errorf("the autoscaler was not restored:\n%s", diff)
	}
}

func deployment(name string, replicas int, budgets ...kubeapi.Budget) kubeapi.App {
	return kubeapi.App{Kind: kubeapi.Deployment, Namespace: "shop", Name: name, Replicas: replicas, Budgets: budgets}
}

func isEviction(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/eviction") }

func TestADrainUsesEveryBudgetAsSoonAsItHasRoom(t *testing.T) {
	onStage(t, sim.Shop(), func(s *stage) {
		began := time.Now()
		result, err := s.drain()
		s.must(err)
		s.wantDrained()
		if want := (drain.Result{Nodes: 3, Moved: 14}); result != want {
			t.Errorf("got %+v, want %+v", result, want)
		}
		// The autoscaler takes 10 s. The slowest budget then moves three pods, each in 30 s.
		if took := time.Since(began); took > 105*time.Second {
			t.Errorf("the drain took %s", took)
		}
		want := map[string]int{"shop/web": 4, "shop/checkout": 2, "shop/db": 2, "shop/search": 1}
		if diff := cmp.Diff(want, s.state().Fewest); diff != "" {
			t.Errorf("the fewest ready pods:\n%s", diff)
		}
	})
}

func TestAWorkloadWithNoBudgetKeepsAMajority(t *testing.T) {
	onStage(t, []kubeapi.App{deployment("one", 1), deployment("two", 2), deployment("four", 4), deployment("seven", 7)}, func(s *stage) {
		_, err := s.drain()
		s.must(err)
		s.wantDrained()
		if diff := cmp.Diff(map[string]int{"shop/one": 0, "shop/two": 1, "shop/four": 3, "shop/seven": 4}, s.state().Fewest); diff != "" {
			t.Error(diff)
		}
	})
}

func TestTwoPoolsDrainedTogetherLeaveAWorkloadAReplica(t *testing.T) {
	onStage(t, nil, func(s *stage) {
		s.cloud.Resize("shop", "old", 1)
		s.cloud.Resize("shop", "new", 1)
		s.cloud.Deploy("shop", deployment("two", 2))
		s.cloud.EditCluster("shop", func(c *container.Cluster) {
			c.NodePools[0].Autoscaling = nil
			c.NodePools = append(c.NodePools, &container.NodePool{Name: "third", InitialNodeCount: 1, Locations: c.Locations})
		})
		// Each drain decides before the other's eviction has arrived.
		s.interceptWith(func(r *http.Request) (*http.Response, error) {
			if isEviction(r) {
				time.Sleep(5 * time.Second)
			}
			return nil, nil
		})
		options := drain.Options{Ledger: &drain.Ledger{}}
		var drains sync.WaitGroup
		for _, pool := range []string{"old", "new"} {
			watcher := s.watcher()
			drains.Go(func() {
				if _, err := drain.Pool(s.Context(), watcher, oldPool.WithPool(pool), options); err != nil {
					t.Error(err)
				}
			})
		}
		drains.Wait()
		if fewest := s.state().Fewest["shop/two"]; fewest != 1 {
			t.Errorf("the workload fell to %d ready pods", fewest)
		}
	})
}

func TestANodeThatJoinsInMidDrainIsCordonedAndHoldsTheSettings(t *testing.T) {
	onStage(t, sim.Shop(), func(s *stage) {
		time.AfterFunc(20*time.Second, func() { s.cloud.Resize("shop", "old", 4) })
		_, err := s.drain()
		s.must(err)
		s.wantDrained()
		for name, marks := range s.state().Marks {
			if len(s.state().Marks) != 4 || !marks.Cordoned || marks.Annotations["slipway/autoscaling"] == "" {
				t.Errorf("%s is one of %d marked nodes, with %+v", name, len(s.state().Marks), marks)
			}
		}
	})
}

func TestAPoolWithOnlyNewNodesIsCordonedOnlyIfItStillGoes(t *testing.T) {
	for _, goes := range []bool{true, false} {
		onStage(t, sim.Shop(), func(s *stage) {
			// No pod can move, so the drain is still running when the pool gets other nodes.
			s.cloud.Resize("shop", "new", 0)
			time.AfterFunc(time.Minute, func() { s.cloud.Resize("shop", "old", 0) })
			time.AfterFunc(2*time.Minute, func() { s.cloud.Resize("shop", "old", 3) })
			time.AfterFunc(10*time.Minute, func() { s.cloud.Resize("shop", "new", 3) })
			began := time.Now()
			stillGoes := func(context.Context) (bool, error) { return goes || time.Since(began) < time.Minute, nil }
			_, err := drain.Pool(s.Context(), s.watcher(), oldPool, drain.Options{UntilDone: true, StillGoes: stillGoes})
			s.must(err)
			cordoned := false
			for _, node := range s.cloud.Kubernetes("shop").Nodes {
				cordoned = cordoned || s.state().Marks[node.Name].Cordoned
			}
			if cordoned != goes {
				t.Errorf("the pool goes: %v, but its new nodes are cordoned: %v", goes, cordoned)
			}
		})
	}
}

func TestAnAutoscalerThatCannotBeStoppedStopsTheDrainOfAHealthyPoolOnly(t *testing.T) {
	onStage(t, sim.Shop(), func(s *stage) {
		s.cloud.Inject(sim.Refuse(http.StatusForbidden).On("nodePools.setAutoscaling"))
		if _, err := s.drain(); gcp.Code(err) != http.StatusForbidden {
			t.Errorf("got %v", err)
		}
		s.wantUndone()
		s.cloud.EditPool("shop", "old", func(pool *container.NodePool) { pool.Status = "ERROR" })
		if result, err := s.drain(); err != nil || result.Moved != 14 {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestALostReplyToAnEvictionCostsNoSecondReplica(t *testing.T) {
	onStage(t, []kubeapi.App{deployment("two", 2)}, func(s *stage) {
		// With no watch, the drain learns late that the pod is terminating.
		s.interceptWith(func(r *http.Request) (*http.Response, error) {
			if isEviction(r) {
				reply, err := s.network.RoundTrip(r)
				s.must(errors.Join(err, reply.Body.Close()))
			} else if !r.URL.Query().Has("watch") {
				return nil, nil
			}
			return nil, io.ErrUnexpectedEOF
		})
		_, err := s.drain()
		s.must(err)
		s.wantDrained()
		if fewest := s.state().Fewest["shop/two"]; fewest != 1 {
			t.Errorf("the workload fell to %d ready pods", fewest)
		}
	})
}

func TestWhatCannotMoveIsNamedAndKeepsRunning(t *testing.T) {
	with := func(edit func(*kubeapi.App)) kubeapi.App {
		app := deployment("stuck", 2)
		edit(&app)
		return app
	}
	for kind, c := range map[drain.BlockerKind]struct {
		app   kubeapi.App
		ready int
		says  string
	}{
		drain.BudgetAllowsNothing: {deployment("stuck", 2, kubeapi.Budget{Name: "all", MinAvailable: 2}), 2, "edit pdb all"},
		drain.SeveralBudgets: {
			deployment("stuck", 2, kubeapi.Budget{Name: "a", MinAvailable: 1}, kubeapi.Budget{Name: "b", MinAvailable: 1}), 2, "shop/a and shop/b",
		},
		drain.BarePod: {with(func(a *kubeapi.App) { a.Kind = kubeapi.BarePod }), 1, "delete pod stuck"},
		drain.NoNode: {
			with(func(a *kubeapi.App) { a.Selector = map[string]string{kube.PoolLabel: "old"} }), 2, "change its selector",
		},
		drain.NotReady: {with(func(a *kubeapi.App) { a.FailsOnRestart = true }), 1, "CrashLoopBackOff"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			onStage(t, []kubeapi.App{c.app, deployment("free", 2)}, func(s *stage) {
				_, err := s.drain()
				blockers := s.unfinished(err).Blockers
				if len(blockers) != 1 || blockers[0].Kind != kind || blockers[0].Workload.String() != "shop/stuck" {
					t.Fatalf("blocked by %+v", blockers)
				}
				shown := func(e event.Event) bool { return e.Kind == event.Evidence && strings.Contains(e.Message, c.says) }
				if !slices.ContainsFunc(s.events, shown) {
					t.Errorf("no event said %q of %s %s", c.says, blockers[0].Message(), blockers[0].Fix())
				}
				state := s.state()
				if ready := state.Ready(&c.app, time.Now()); ready != c.ready || len(state.Broken) > 0 {
					t.Errorf("%d pods are ready, want %d; broken budgets: %v", ready, c.ready, state.Broken)
				}
			})
		})
	}
}

func TestNoPodIsEvictedWithNowhereToGo(t *testing.T) {
	big := deployment("only", 1)
	big.Requests.MilliCPU = 900
	database := kubeapi.App{Kind: kubeapi.StatefulSet, Namespace: "shop", Name: "db", Replicas: 1, ZonalDisk: true}
	for name, c := range map[string]struct {
		app   kubeapi.App
		spoil func(*sim.Cloud)
		want  drain.BlockerKind
	}{
		"the other pool has no VMs": {big, func(c *sim.Cloud) { c.BreakVMs("shop", "new", sim.Stockout()) }, drain.NoNode},
		"the other pool is full": {big, func(c *sim.Cloud) {
			filler := deployment("filler", 3)
			filler.Requests.MilliCPU, filler.Selector = 900, map[string]string{kube.PoolLabel: "new"}
			c.Deploy("shop", filler)
		}, drain.NoRoom},
		"the other pool is not in the disk's zone": {database, func(c *sim.Cloud) {
			c.EditPool("shop", "new", func(pool *container.NodePool) { pool.Locations = []string{"us-east4-b"} })
		}, drain.NoNode},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, []kubeapi.App{c.app}, func(s *stage) {
				c.spoil(s.cloud)
				_, err := s.drain()
				if stopped := s.unfinished(err); len(stopped.Blockers) != 1 || stopped.Blockers[0].Kind != c.want || len(s.state().Fewest) > 0 {
					t.Errorf("%v; the fewest ready pods: %v", stopped, s.state().Fewest)
				}
			})
		})
	}
}

func TestAPoolScaledToZeroIsTriedWithPodsThatCanBeSpared(t *testing.T) {
	onStage(t, []kubeapi.App{deployment("alone", 1), deployment("web", 2)}, func(s *stage) {
		s.cloud.Resize("shop", "new", 0)
		s.cloud.EditPool("shop", "new", func(pool *container.NodePool) { pool.Autoscaling = limits })
		time.AfterFunc(10*time.Minute, func() {
			if diff := cmp.Diff(map[string]int{"shop/web": 1}, s.state().Fewest); diff != "" {
				t.Errorf("the fewest ready pods before the autoscaler added a node:\n%s", diff)
			}
			s.cloud.Resize("shop", "new", 1)
		})
		_, err := s.drain()
		s.must(err)
		s.wantDrained()
	})
}

func TestAPodThatToleratesTheCordonIsNotEvictedForEver(t *testing.T) {
	app := deployment("clingy", 1)
	app.ToleratesAll = true
	onStage(t, []kubeapi.App{app}, func(s *stage) {
		// The scheduler prefers the emptiest node.
		s.cloud.Deploy("shop", kubeapi.App{Kind: kubeapi.DaemonSet, Namespace: "shop", Name: "logs", Selector: map[string]string{kube.PoolLabel: "new"}})
		_, err := s.drain()
		if stopped := s.unfinished(err); stopped.Blockers[0].Kind != drain.IgnoresCordon || s.state().Created > 8 {
			t.Errorf("%v, after %d pods", stopped, s.state().Created)
		}
	})
}

func TestADrainGoesOnWhenItsBlockerIsFixed(t *testing.T) {
	onStage(t, []kubeapi.App{deployment("web", 2, kubeapi.Budget{Name: "web", MinAvailable: 2})}, func(s *stage) {
		time.AfterFunc(3*time.Minute, func() { s.cloud.Deploy("shop", deployment("web", 2, kubeapi.Budget{Name: "web", MinAvailable: 1})) })
		_, err := s.drain()
		s.must(err)
		s.wantDrained()
	})
}

func TestAStallKeepsTheLongestLimitThatItHasHad(t *testing.T) {
	budget := kubeapi.Budget{Name: "web", MinAvailable: 2}
	onStage(t, []kubeapi.App{deployment("web", 2, budget)}, func(s *stage) {
		// A third replica that cannot start leaves the budget spent, which may pass.
		full := deployment("web", 3, budget)
		full.FailsOnRestart = true
		s.cloud.Deploy("shop", full)
		s.cloud.EditKubernetes("shop", func(c *kubeapi.Cluster) { c.State.Pods[2].ReadyAt = time.Time{} })
		// For a moment the budget looks closed for good, as it can while pods are replaced.
		time.AfterFunc(20*time.Minute, func() { s.cloud.Deploy("shop", deployment("web", 2, budget)) })
		time.AfterFunc(21*time.Minute, func() { s.cloud.Deploy("shop", deployment("web", 3, budget)) })
		if result, err := s.drain(); err != nil || result.Left != 0 {
			t.Errorf("got %+v, %v", result, err)
		}
	})
}

func TestAWorkloadThatScalesDownIsNotWaitedFor(t *testing.T) {
	onStage(t, []kubeapi.App{deployment("web", 6)}, func(s *stage) {
		time.AfterFunc(20*time.Second, func() { s.cloud.Deploy("shop", deployment("web", 2)) })
		_, err := s.drain()
		s.must(err)
		s.wantDrained()
	})
}

func TestAWorkloadOfUnknownSizeThatIsNotReplacedKeepsItsLastPod(t *testing.T) {
	onStage(t, []kubeapi.App{deployment("web", 2)}, func(s *stage) {
		s.refuse(http.StatusForbidden, "", func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/apis/apps/") })
		time.AfterFunc(15*time.Second, func() { s.cloud.Deploy("shop", deployment("web", 1)) })
		_, err := s.drain()
		if stopped := s.unfinished(err); stopped.Left != 1 || s.state().Fewest["shop/web"] != 1 {
			t.Errorf("%v; the fewest ready pods: %v", stopped, s.state().Fewest)
		}
	})
}

// killAt drains until a write has been carried out, and reports whether there were that many.
func (s *stage) killAt(write int) (killed bool) {
	ctx, kill := context.WithCancel(s.Context())
	defer kill()
	var counting sync.Mutex
	s.interceptWith(func(r *http.Request) (*http.Response, error) {
		counting.Lock()
		defer counting.Unlock()
		if r.Method == http.MethodGet || ctx.Err() != nil {
			return nil, ctx.Err()
		}
		reply, err := s.network.RoundTrip(r)
		if write--; write == 0 {
			kill()
		}
		return reply, err
	})
	defer s.interceptWith(nil)
	_, err := drain.Pool(ctx, s.watcher(), oldPool, drain.Options{})
	return err != nil
}

func TestAnotherMachineFinishesOrUndoesADrainKilledAtAnyWrite(t *testing.T) {
	apps := []kubeapi.App{deployment("web", 3, kubeapi.Budget{Name: "web", MaxUnavailable: 1}), deployment("plain", 2)}
	for write, killed := 1, true; killed; write++ {
		onStage(t, apps, func(s *stage) {
			killed = s.killAt(write)
			_, err := s.drain()
			s.must(err)
			s.wantDrained()
			if fewest := s.state().Fewest["shop/plain"]; fewest != 1 {
				t.Errorf("killed at write %d: the workload with no budget fell to %d", write, fewest)
			}
		})
		onStage(t, apps, func(s *stage) {
			s.killAt(write)
			_, err := drain.Undo(s.Context(), s.watcher(), oldPool)
			s.must(err)
			s.wantUndone()
		})
	}
}

func TestUndoLeavesWhatSomeoneElseSet(t *testing.T) {
	onStage(t, sim.Shop(), func(s *stage) {
		theirs := map[string]kubeapi.Marks{s.cloud.Kubernetes("shop").Nodes[0].Name: {Cordoned: true}}
		s.cloud.EditKubernetes("shop", func(c *kubeapi.Cluster) { c.State.Marks = theirs })
		_, err := s.drain()
		s.must(err)
		theirLimits := &container.NodePoolAutoscaling{Enabled: true, MaxNodeCount: 99}
		s.cloud.EditPool("shop", "old", func(pool *container.NodePool) { pool.Autoscaling = theirLimits })

		undone, err := drain.Undo(s.Context(), s.watcher(), oldPool)
		s.must(err)
		if undone != (drain.Undone{Uncordoned: 2}) {
			t.Errorf("undid %+v", undone)
		}
		if diff := cmp.Diff(theirs, s.state().Marks) + cmp.Diff(theirLimits, s.cloud.Pool("shop", "old").Autoscaling); diff != "" {
			t.Error(diff)
		}
	})
}

func TestUndoRestoresTheAutoscalerOfAPoolWhoseNodesAreGone(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*stage)
		want      *container.NodePoolAutoscaling
	}{
		"recreated": {func(s *stage) { s.cloud.EditKubernetes("shop", func(c *kubeapi.Cluster) { c.State.Marks = nil }) }, limits},
		"removed":   {func(s *stage) { s.cloud.Resize("shop", "old", 0) }, limits},
		"a later pool of that name": {func(s *stage) {
			s.cloud.EditKubernetes("shop", func(c *kubeapi.Cluster) {
				c.State.Marks = nil
				c.State.NamespaceAnnotations["kube-system"]["slipway/autoscaling.old"] = `{"instance":"abcde00000","autoscaling":{"enabled":true,"maxNodeCount":2}}`
			})
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			onStage(t, []kubeapi.App{deployment("web", 2)}, func(s *stage) {
				_, err := drain.Pool(s.Context(), s.watcher(), oldPool, drain.Options{PoolStays: true})
				s.must(err)
				c.meanwhile(s)
				undone, err := drain.Undo(s.Context(), s.watcher(), oldPool)
				s.must(err)
				if diff := cmp.Diff(c.want, undone.Autoscaling); diff != "" || spec.Autoscaled(s.cloud.Pool("shop", "old")) != (c.want != nil) {
					t.Errorf("the pool has %+v:\n%s", s.cloud.Pool("shop", "old").Autoscaling, diff)
				}
				if left := s.state().NamespaceAnnotations["kube-system"]; len(left) > 0 {
					t.Errorf("the copy is left: %v", left)
				}
			})
		})
	}
}

func TestADrainAndItsUndoNeedNoRightOnNamespaces(t *testing.T) {
	onStage(t, []kubeapi.App{deployment("web", 2)}, func(s *stage) {
		s.refuse(http.StatusForbidden, `{}`, func(r *http.Request) bool {
			return strings.HasSuffix(strings.TrimSuffix(r.URL.Path, "/kube-system"), "/namespaces")
		})
		_, err := drain.Pool(s.Context(), s.watcher(), oldPool, drain.Options{PoolStays: true})
		s.must(err)
		s.wantDrained()
		if !slices.ContainsFunc(s.events, func(e event.Event) bool { return strings.Contains(e.Message, "only its nodes hold") }) {
			t.Error("the lack of a spare copy was not mentioned")
		}
		_, err = drain.Undo(s.Context(), s.watcher(), oldPool)
		s.must(err)
		s.wantUndone()
	})
}

// The marks are a stored format. These must always be understood.
func TestMarksOfTheFirstFormatAreRead(t *testing.T) {
	onStage(t, []kubeapi.App{deployment("web", 2)}, func(s *stage) {
		marks := kubeapi.Marks{Cordoned: true, Annotations: map[string]string{
			"slipway/cordoned":     "true",
			"slipway/autoscaling":  `{"enabled":true,"locationPolicy":"ANY","maxNodeCount":7,"minNodeCount":1}`,
			"slipway/ready-before": `{"StatefulSet/shop/lost":1}`,
		}}
		s.cloud.EditKubernetes("shop", func(c *kubeapi.Cluster) { c.State.Marks = map[string]kubeapi.Marks{c.Nodes[0].Name: marks} })
		s.cloud.EditPool("shop", "old", func(pool *container.NodePool) { pool.Autoscaling = nil })
		s.cloud.Deploy("shop", kubeapi.App{Kind: kubeapi.StatefulSet, Namespace: "shop", Name: "lost", Replicas: 1, Selector: map[string]string{"no": "node"}})

		_, err := s.drain()
		if stopped := s.unfinished(err); stopped.Left != 0 || stopped.Blockers[0].Workload.Name != "lost" {
			t.Errorf("the workload that an earlier run evicted was not waited for: %v", stopped)
		}
		_, err = drain.Undo(s.Context(), s.watcher(), oldPool)
		s.must(err)
		s.wantUndone()
	})
}

func TestALostEndpointIsSatOutAndThenStopsTheDrain(t *testing.T) {
	for outage, finishes := range map[time.Duration]bool{4 * time.Minute: true, time.Hour: false} {
		onStage(t, sim.Shop(), func(s *stage) {
			from := time.Now().Add(25 * time.Second)
			s.interceptWith(func(r *http.Request) (*http.Response, error) {
				if since := time.Since(from); r.URL.Scheme == "https" && since >= 0 && since < outage {
					return nil, io.ErrUnexpectedEOF
				}
				if since := time.Since(from); since < 0 && r.URL.Query().Has("watch") {
					ctx, cancel := context.WithDeadline(r.Context(), from)
					s.Cleanup(cancel)
					return s.network.RoundTrip(r.WithContext(ctx))
				}
				return nil, nil
			})
			_, err := s.drain()
			if finishes {
				s.must(err)
				s.wantDrained()
			} else if stopped := s.unfinished(err); stopped.Left == 0 || !strings.Contains(stopped.Error(), "Kubernetes endpoint") {
				t.Errorf("%+v", stopped)
			}
		})
	}
}

func TestADrainNeedsNoRightToWatchOrToReadBudgets(t *testing.T) {
	onStage(t, sim.Shop(), func(s *stage) {
		s.refuse(http.StatusForbidden, "", func(r *http.Request) bool {
			return r.URL.Query().Has("watch") || strings.HasPrefix(r.URL.Path, "/apis/") || strings.Contains(r.URL.Path, "persistent")
		})
		_, err := s.drain()
		s.must(err)
		s.wantDrained()
	})
}

func TestAMissingRightStopsADrainBeforeItsFirstWrite(t *testing.T) {
	onStage(t, sim.Shop(), func(s *stage) {
		s.refuse(http.StatusCreated, `{"status":{"allowed":false}}`, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "reviews") })
		_, err := s.drain()
		if _, ok := errors.AsType[*kube.NotVerifiedError](err); !ok || len(s.cloud.Writes())+len(s.state().Marks) > 0 {
			t.Errorf("got %v after %v", err, s.cloud.Writes())
		}
	})
}

func TestARefusedEvictionIsNamed(t *testing.T) {
	onStage(t, []kubeapi.App{deployment("web", 2)}, func(s *stage) {
		s.refuse(http.StatusForbidden, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":403,"message":"a webhook said no"}`, isEviction)
		_, err := s.drain()
		if stopped := s.unfinished(err); stopped.Blockers[0].Kind != drain.EvictionRefused || !strings.Contains(err.Error(), "a webhook said no") {
			t.Error(stopped)
		}
	})
}
