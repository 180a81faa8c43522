package sim_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"
	"google.golang.org/api/googleapi"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

func autoscaled(name string) *container.NodePool {
	return &container.NodePool{Name: name, InitialNodeCount: 1, Autoscaling: &container.NodePoolAutoscaling{Enabled: true, MaxNodeCount: 3}}
}

// statuses lists those of the cluster and its pools.
func (r *rig) statuses() string {
	c := r.Cluster("web")
	if c == nil {
		return "absent"
	}
	all := c.Status
	for _, pool := range c.NodePools {
		all += " " + pool.Status
	}
	return all
}

func (r *rig) groupOf(pool string) string { return path.Base(r.Pool("web", pool).InstanceGroupUrls[0]) }

func (r *rig) vmsOf(pool string) int64 {
	return must(r.compute.InstanceGroupManagers.Get(project, zone, r.groupOf(pool)).Do()).CurrentActions.None
}

func TestWhatEachScenarioLeavesOfACluster(t *testing.T) {
	for _, c := range []struct{ scenario, complaint, atEnd, later string }{
		{"autoscaled-pool-unhealthy", "is unhealthy", "RUNNING RUNNING ERROR", "RUNNING RUNNING RUNNING"},
		{"autoscaled-pool-broken", "is unhealthy", "RUNNING RUNNING ERROR", "RUNNING RUNNING ERROR"},
		{"service-agent-role-missing", "Failed to create cluster", "ERROR ERROR ERROR", "ERROR ERROR ERROR"},
		{"error-but-healthy", "is unhealthy", "RUNNING RUNNING RUNNING", "RUNNING RUNNING RUNNING"},
		{"create-fails", "Failed to create cluster", "ERROR ERROR ERROR", "ERROR ERROR ERROR"},
		{"create-fails-removed", "Failed to create cluster", "absent", "absent"},
		{"stockout", "[GCE_STOCKOUT]", "ERROR ERROR ERROR", "ERROR ERROR ERROR"},
		{"no-egress", "only 0 nodes out of 1", "ERROR ERROR RUNNING", "ERROR ERROR RUNNING"},
		{"strict-policies", "gcp.resourceLocations", "ERROR ERROR RUNNING", "ERROR ERROR RUNNING"},
		{"busy", "", "RECONCILING RUNNING RUNNING", "RUNNING RUNNING RUNNING"},
		{"slow-create", "", "RUNNING RUNNING RUNNING", "RUNNING RUNNING RUNNING"},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			modelled(t, c.scenario, func(t *testing.T, r *rig) {
				op := r.await(r.create(&container.Cluster{Name: "web", NodePools: []*container.NodePool{{Name: "fixed", InitialNodeCount: 1}, autoscaled("scaled")}}))
				if !strings.Contains(op.StatusMessage, c.complaint) || (op.Error == nil) != (c.complaint == "") {
					t.Errorf("the operation says %q, want %q", op.StatusMessage, c.complaint)
				}
				want(t, "at the end", r.statuses(), c.atEnd)
				time.Sleep(5 * time.Minute)
				want(t, "later", r.statuses(), c.later)
			})
		})
	}
}

func TestWhatEachScenarioLeavesOfAPool(t *testing.T) {
	for _, c := range []struct {
		scenario, complaint, atEnd, later string
		vms                               int64
	}{
		{"autoscaled-pool-unhealthy", "goroutine", "ERROR", "RUNNING", 1},
		{"autoscaled-pool-broken", "is unhealthy", "ERROR", "ERROR", 0},
		{"pool-error-but-healthy", "is unhealthy", "RUNNING", "RUNNING", 1},
		{"pool-settles", "is unhealthy", "ERROR", "RUNNING", 1},
		{"pool-quota", "[GCE_QUOTA_EXCEEDED]", "ERROR", "ERROR", 0},
		{"pool-range", "[IP_SPACE_EXHAUSTED]", "ERROR", "ERROR", 0},
		{"pool-scopes", "have registered", "ERROR", "ERROR", 1},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			modelled(t, c.scenario, func(t *testing.T, r *rig) {
				r.seed(small())
				if op := r.await(r.addPool(autoscaled("a"))); !strings.Contains(op.Error.Message, c.complaint) {
					t.Errorf("the operation says %q, want %q", op.Error.Message, c.complaint)
				}
				want(t, "at the end", r.statuses(), "RUNNING RUNNING "+c.atEnd)
				time.Sleep(5 * time.Minute)
				want(t, "later", r.statuses(), "RUNNING RUNNING "+c.later)
				want(t, "VMs", r.vmsOf("a"), c.vms)

				r.await(r.pools.Delete(web + "/nodePools/a").Do())
				want(t, "deleted", fmt.Sprint(r.Deletions()[0].Status, r.Deletions()[0].VMs), fmt.Sprint(c.later, c.vms))
				want(t, "rebuilt without autoscaling", r.await(r.addPool(&container.NodePool{Name: "a"})).StatusMessage, "")
			})
		})
	}
}

func TestCase2NodesNeedTheMonitoringScope(t *testing.T) {
	modelled(t, "nodes-never-register", func(t *testing.T, r *rig) {
		request := &container.Cluster{Name: "web", InitialNodeCount: 1, InitialClusterVersion: "1.8.4-gke.1", LoggingService: "none", MonitoringService: "none", NodeConfig: &container.NodeConfig{ImageType: "COS"}}
		want(t, "without scopes", strings.Contains(r.await(r.create(request)).StatusMessage, "only 0 nodes out of 1"), true)
		vm := must(r.compute.InstanceGroupManagers.ListManagedInstances(project, zone, r.groupOf("default-pool")).Do()).ManagedInstances[0]
		want(t, "checker", strings.Contains(must(r.compute.Instances.GetSerialPortOutput(project, zone, vm.Name).Do()).Contents, "summary of the checks"), true)

		r.await(r.clusters.Delete(web).Do())
		request.NodeConfig.OauthScopes = []string{"https://www.googleapis.com/auth/monitoring"}
		want(t, "with the scope", r.await(r.create(request)).StatusMessage, "")
	})
}

func TestAStockoutShowsLongBeforeTheOperationEnds(t *testing.T) {
	modelled(t, "stockout", func(t *testing.T, r *rig) {
		op := must(r.create(small()))
		time.Sleep(30 * time.Second)
		errs := must(r.compute.InstanceGroupManagers.ListErrors(project, zone, r.groupOf("default-pool")).Do()).Items
		want(t, "code", errs[0].Error.Code, "ZONE_RESOURCE_POOL_EXHAUSTED")
		want(t, "operation", must(r.poll(op)).Status, "RUNNING")
	})
}

func TestOperationsExpire(t *testing.T) {
	modelled(t, "operation-expires", func(t *testing.T, r *rig) {
		op := must(r.poll(must(r.create(small()))))
		time.Sleep(time.Hour)
		_, err := r.poll(op)
		wantError(t, err, 404, op.Name)
		r.await(r.addPool(autoscaled("a")))
		list := r.gke.Operations.List("projects/" + project + "/locations/-")
		want(t, "listed", len(must(list.Do()).Operations), 1)
		r.ExpireOperations()
		want(t, "listed", len(must(list.Do()).Operations), 0)
	})
}

func TestALostReplyIsStillCarriedOut(t *testing.T) {
	e := testenv.Start(t, sim.Options{Scenario: "lost-reply"})
	response, err := http.Post(e.URL+"/container/v1/"+parent+"/clusters", "application/json", strings.NewReader(`{"cluster":{"name":"web","initialNodeCount":1}}`))
	if err == nil {
		response.Body.Close()
	}
	if !errors.Is(err, io.EOF) || e.Cloud.Cluster("web") == nil || !e.Cloud.Writes()[0].Lost {
		t.Errorf("got %v and %v", err, e.Cloud.Writes())
	}
}

func TestFaultsCountAndCompose(t *testing.T) {
	r := newRig(t, sim.Options{})
	r.seed(small())
	codes := func(n int) (all []int) {
		for range n {
			code := 200
			if _, err := r.clusters.Get(web).Do(); err != nil {
				code = err.(*googleapi.Error).Code //nolint:errorlint // Do returns it bare.
			}
			all = append(all, code)
		}
		return all
	}
	remove := r.Inject(sim.Refuse(503).Skip(1).Times(2), sim.Refuse(500).Writes(), sim.Refuse(500).Named("other"), sim.Refuse(429).Named("web").Bursts(1, 3))
	want(t, "codes", fmt.Sprint(codes(7)), "[429 503 503 200 200 429 200]")
	remove()
	want(t, "codes", fmt.Sprint(codes(3)), "[200 200 200]")

	var seen []string
	r.Inject(
		sim.Before(func(sim.Request) { seen = append(seen, r.statuses()) }), sim.After(func(sim.Request) { seen = append(seen, r.statuses()) }),
		sim.End(sim.Outcome{Message: "no"}).Times(1),
	)
	must(r.clusters.Delete(web).Do())
	r.Finish()
	want(t, "hooks", fmt.Sprint(seen), "[RUNNING RUNNING STOPPING RUNNING]")
	want(t, "after a failed delete", r.statuses(), "RUNNING RUNNING")
}

func TestRepliesCanBeIncomplete(t *testing.T) {
	r := newRig(t, sim.Options{Scenario: "sparse-replies"})
	r.seed(small())
	list := r.clusters.List("projects/" + project + "/locations/-")
	if c := must(list.Do()).Clusters[0]; c.LegacyAbac != nil || c.NodePools[0].NetworkConfig != nil || c.ControlPlaneEndpointsConfig.IpEndpointsConfig != nil {
		t.Errorf("fields survived: %+v", c)
	}
	r.Inject(sim.MissingZones(zone))
	got := must(list.Do())
	want(t, "list", fmt.Sprint(len(got.Clusters), got.MissingZones), "0 [us-central1-a]")
}

func TestTokensExpire(t *testing.T) {
	modelled(t, "token-expires", func(t *testing.T, r *rig) {
		use := func(token string) error {
			call := r.clusters.List(parent)
			call.Header().Set("Authorization", "Bearer "+token)
			_, err := call.Do()
			return err
		}
		want(t, "fresh", use("a"), nil)
		time.Sleep(3 * time.Minute)
		wantError(t, use("a"), 401, "invalid authentication")
		want(t, "renewed", use("b"), nil)
	})
}

func TestUnknownScenariosAndSpeedsAreRefused(t *testing.T) {
	for _, options := range []sim.Options{{Scenario: "autoscaled-pool-unhealthy,no-such-fault"}, {Speed: -1}, {Latency: -1}} {
		if _, err := sim.New(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}

func TestAPoolUpdatedWhileItSettlesEndsRunning(t *testing.T) {
	modelled(t, "pool-settles", func(t *testing.T, r *rig) {
		r.seed(small())
		r.await(r.addPool(autoscaled("a")))
		r.await(r.pools.Update(web+"/nodePools/a", &container.UpdateNodePoolRequest{DiskSizeGb: 30}).Do())
		want(t, "statuses", r.statuses(), "RUNNING RUNNING RUNNING")
	})
}
