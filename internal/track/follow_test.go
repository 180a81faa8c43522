package track_test

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/sim"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

var mainID = spec.ID{Project: "demo-project", Location: "us-central1-a", Cluster: "main"}

// A scene is a watcher on a simulated cloud, with a fake clock.
type scene struct {
	*testing.T
	*track.Watcher
	cloud *sim.Cloud

	mu     sync.Mutex
	events []event.Event
}

func inScene(t *testing.T, test func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		cloud, err := sim.New(sim.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer cloud.Close()
		options := gcp.Options{Endpoint: "http://127.0.0.1:1", Simulated: true, Transport: cloud.TransportWithKubernetes()}
		client, err := gcp.NewConnector(options).Client(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		s := &scene{T: t, cloud: cloud}
		s.Watcher = &track.Watcher{Client: client, Emit: func(e event.Event) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.events = append(s.events, e)
		}}
		test(s)
	})
}

// create begins the create of a cluster with one node, which ends as outcome says.
func (s *scene) create(name string, outcome sim.Outcome) *container.Operation {
	s.cloud.Inject(sim.End(outcome).On("clusters.create").Named(name))
	request := &container.CreateClusterRequest{Cluster: &container.Cluster{Name: name, InitialNodeCount: 1}}
	op, err := s.Client.GKE.Projects.Locations.Clusters.Create(mainID.Parent(), request).Context(s.Context()).Do()
	if err != nil {
		s.Fatal(err)
	}
	return op
}

// story returns the kinds of the events so far, other than progress.
func (s *scene) story() string {
	var kinds []string
	for _, e := range s.events {
		if e.Kind != event.Progress {
			kinds = append(kinds, string(e.Kind))
		}
	}
	return strings.Join(slices.Compact(kinds), " ")
}

func TestShowJudgesOperationAndResourceTogether(t *testing.T) {
	for name, c := range map[string]struct {
		outcome sim.Outcome
		state   health.State
		story   string
	}{
		"success":              {sim.Outcome{}, health.Succeeded, "started finished"},
		"failed but healthy":   {sim.Outcome{Message: "Internal error.", Leaves: sim.Healthy}, health.Succeeded, "started note finished"},
		"unhealthy, settles":   {sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Settling}, health.Succeeded, "started note finished"},
		"unhealthy for good":   {sim.Outcome{Message: sim.Unhealthy}, health.Failed, "started failed"},
		"operation not served": {sim.Outcome{Unrecorded: true}, health.Succeeded, "started finished"},
		"VMs are out of stock": {sim.Outcome{VMError: sim.Stockout()}, health.Failed, "started evidence failed"},
	} {
		t.Run(name, func(t *testing.T) {
			inScene(t, func(s *scene) {
				result, err := s.FollowWithEvents(s.Context(), mainID, s.create("main", c.outcome))
				if err != nil || result.State != c.state || s.story() != c.story {
					s.Fatalf("got %v, %+v and %q", err, result.Verdict, s.story())
				}
			})
		})
	}
}

func TestOnlyAnUnhealthyComponentGetsTimeToSettle(t *testing.T) {
	const takes = time.Minute
	for message, settles := range map[string]bool{sim.Unhealthy: true, "Internal error.": false} {
		inScene(t, func(s *scene) {
			began := time.Now()
			result, _ := s.Follow(s.Context(), mainID, health.Present, s.create("main", sim.Outcome{Message: message, Takes: takes}))
			if waited := time.Since(began) >= takes+health.SettleTime; result.State != health.Failed || waited != settles {
				s.Errorf("%.20s: %+v after %s", message, result.Verdict, time.Since(began))
			}
		})
	}
}

func TestStoppingToWaitIsNoFailure(t *testing.T) {
	inScene(t, func(s *scene) {
		ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
		defer cancel()
		_, err := s.FollowWithEvents(ctx, mainID, s.create("main", sim.Outcome{}))
		if !track.StoppedWaiting(ctx, err) || s.story() != "started detached" {
			s.Fatalf("got %v and %q", err, s.story())
		}
		// With no operation given, it attaches to the one that is running.
		if result, err := s.Follow(s.Context(), mainID, health.Present, nil); err != nil || result.Op == nil || result.Cluster.Status != health.Running {
			s.Fatalf("got %v and %+v", err, result)
		}
	})
}

func TestOneWatcherFollowsAFleet(t *testing.T) {
	inScene(t, func(s *scene) {
		var following sync.WaitGroup
		for _, name := range strings.Fields("a b c d e f") {
			id, op := spec.ID{Project: mainID.Project, Location: mainID.Location, Cluster: name}, s.create(name, sim.Outcome{Takes: time.Minute})
			following.Go(func() {
				if result, err := s.Follow(s.Context(), id, health.Present, op); err != nil || result.State != health.Succeeded {
					s.Errorf("%s: %v and %+v", name, err, result.Verdict)
				}
			})
		}
		following.Wait()
	})
}

func TestVerifyWithEvents(t *testing.T) {
	for name, c := range map[string]struct {
		stage            func(*sim.Cloud)
		complaint, story string
	}{
		"ready":  {func(*sim.Cloud) {}, "", "started finished"},
		"no VMs": {func(c *sim.Cloud) { c.BreakVMs("main", "default-pool", sim.Stockout()) }, "0 of its 1 VMs", "started evidence failed"},
		"absent": {func(c *sim.Cloud) { c.Remove("main", "") }, "main does not exist", "started failed"},
		"in ERROR": {
			func(c *sim.Cloud) { c.EditCluster("main", func(c *container.Cluster) { c.Status = "ERROR" }) }, "main is in ERROR", "started failed",
		},
		"unreadable":            {func(c *sim.Cloud) { c.Inject(sim.Refuse(http.StatusForbidden)) }, "", "note"},
		"VMs cannot be counted": {func(c *sim.Cloud) { c.Inject(sim.Refuse(http.StatusForbidden).Service("compute")) }, "", "started note finished"},
	} {
		t.Run(name, func(t *testing.T) {
			inScene(t, func(s *scene) {
				s.create("main", sim.Outcome{})
				time.Sleep(time.Hour)
				c.stage(s.cloud)
				_, err := s.VerifyWithEvents(s.Context(), []spec.ID{mainID}, track.WaitDefault)
				complains := track.IsFailure(err) && strings.Contains(err.Error(), c.complaint)
				if (err != nil) != (c.complaint != "") || complains != (err != nil) || s.story() != c.story {
					s.Fatalf("got %v and %q", err, s.story())
				}
			})
		})
	}
}

func TestProgressOfAnOperation(t *testing.T) {
	for want, metrics := range map[string]map[string]int64{
		"deploying 50":                     {"CLUSTER_CONFIGURING": 8, "CLUSTER_CONFIGURING_TOTAL": 8, "CLUSTER_DEPLOYING": 5, "CLUSTER_DEPLOYING_TOTAL": 10},
		"replacing nodes (1 of 4 done) 25": {"NODES_DONE": 1, "NODES_TOTAL": 4},
	} {
		op := &container.Operation{Progress: &container.OperationProgress{}}
		for name, value := range metrics {
			op.Progress.Metrics = append(op.Progress.Metrics, &container.Metric{Name: name, IntValue: value})
		}
		if stage, percent := track.Progress(op); stage+" "+strconv.Itoa(*percent) != want {
			t.Errorf("got %s and %d, want %s", stage, *percent, want)
		}
	}
}
