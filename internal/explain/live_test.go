package explain

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/health/probe"
	"slipway/internal/sim"
	"slipway/internal/spec"
)

var mainID = spec.ID{Project: "demo-project", Location: "us-central1-a", Cluster: "main"}

type project struct {
	*testing.T
	cloud  *sim.Cloud
	client *gcp.Client
}

func inProject(t *testing.T, scenario string, test func(p project)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		cloud, err := sim.New(sim.Options{Scenario: scenario})
		if err != nil {
			t.Fatal(err)
		}
		client, err := gcp.NewConnector(gcp.Options{Endpoint: "http://127.0.0.1", Simulated: true, Transport: cloud.Transport()}).Client(t.Context(), &spec.Access{})
		if err != nil {
			t.Fatal(err)
		}
		test(project{t, cloud, client})
	})
}

// create starts a cluster, or with a pool in id a pool, and lets time pass.
func (p project) create(id spec.ID, outcome sim.Outcome, wait time.Duration) {
	defer p.cloud.Inject(sim.End(outcome).Writes())()
	clusters := p.client.GKE.Projects.Locations.Clusters
	var err error
	if id.Pool == "" {
		_, err = clusters.Create(id.Parent(), &container.CreateClusterRequest{Cluster: &container.Cluster{Name: id.Cluster, InitialNodeCount: 1}}).Do()
	} else {
		_, err = clusters.NodePools.Create(id.ClusterID().Path(), &container.CreateNodePoolRequest{NodePool: &container.NodePool{Name: id.Pool, InitialNodeCount: 1}}).Do()
	}
	if err != nil {
		p.Fatal(err)
	}
	time.Sleep(wait)
}

func TestLiveCluster(t *testing.T) {
	outOfStock := sim.Outcome{VMError: sim.Stockout(), Takes: 35 * time.Minute}
	for name, c := range map[string]struct {
		scenario string
		arrange  func(p project)
		status   string
		want     []cause.ID
	}{
		"healthy":       {"", func(p project) { p.create(mainID, sim.Outcome{}, time.Hour) }, "RUNNING", nil},
		"still waiting": {"", func(p project) { p.create(mainID, outOfStock, 2*time.Minute) }, "PROVISIONING", []cause.ID{cause.Stockout}},
		"failed":        {"", func(p project) { p.create(mainID, outOfStock, time.Hour) }, "ERROR", []cause.ID{cause.Stockout}},
		"removed by Google": {"", func(p project) {
			p.create(mainID, sim.Outcome{VMError: sim.QuotaExceeded("CPUS", 8), After: time.Minute}, 2*time.Hour)
		}, Gone, []cause.ID{cause.QuotaCPU}},
		"operations forgotten": {"", func(p project) {
			p.create(mainID, outOfStock, time.Hour)
			p.cloud.ExpireOperations()
		}, "ERROR", []cause.ID{cause.Stockout}},
		"cluster unreadable": {"", func(p project) {
			p.create(mainID, outOfStock, time.Hour)
			p.cloud.Inject(sim.Refuse(http.StatusForbidden).On("clusters.get", "clusters.list"))
		}, "", []cause.ID{cause.Stockout}},
		"failed, then made again": {"", func(p project) {
			p.create(mainID, outOfStock, time.Hour)
			p.cloud.Remove(mainID.Cluster, "")
			p.create(mainID, sim.Outcome{}, time.Hour)
		}, "RUNNING", nil},
		"an error that was not one": {"", func(p project) {
			p.create(mainID, sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Healthy}, time.Hour)
		}, "RUNNING", nil},
		"a pool failed": {"", func(p project) {
			p.create(mainID, sim.Outcome{}, time.Hour)
			p.create(mainID.WithPool("more"), sim.Outcome{VMError: sim.RangeExhausted("pods")}, time.Hour)
		}, "RUNNING", []cause.ID{cause.PodRangeExhausted}},
		"VMs lost later": {"", func(p project) {
			p.create(mainID, sim.Outcome{}, time.Hour)
			p.cloud.BreakVMs(mainID.Cluster, spec.DefaultPoolName, sim.Stockout())
		}, "RUNNING", []cause.ID{cause.Stockout}},
		"no egress":       {"no-egress", func(p project) { p.create(mainID, sim.Outcome{}, time.Hour) }, "ERROR", []cause.ID{cause.NodesNoEgress}},
		"no reason given": {"service-agent-role-missing", func(p project) { p.create(mainID, sim.Outcome{}, time.Minute) }, "ERROR", []cause.ID{cause.ServiceAgentRoleMissing}},
	} {
		inProject(t, c.scenario, func(p project) {
			c.arrange(p)
			p.cloud.ClearRequests()
			d, err := Cluster(p.Context(), p.client, spec.ID{Project: mainID.Project, Cluster: mainID.Cluster})
			if err != nil || d.Cluster != mainID || d.Status != c.status || d.Causes == nil || !slices.Equal(ids(d.Causes), c.want) || d.Troubled != (c.want != nil) {
				p.Errorf("%s: got %v, %v: %+v", name, ids(d.Causes), err, d)
			}
			if writes := p.cloud.Writes(); len(writes) > 0 {
				p.Errorf("%s: wrote %s", name, writes[0].Call)
			}
		})
	}
}

func TestAClusterThatCannotBeFound(t *testing.T) {
	inProject(t, "", func(p project) {
		refused := func(id spec.ID, want string) {
			p.Helper()
			time.Sleep(time.Second)
			if _, err := Cluster(p.Context(), p.client, id); err == nil || !strings.Contains(err.Error(), want) {
				p.Errorf("got %v, want %q", err, want)
			}
		}
		p.create(mainID, sim.Outcome{}, 0)
		p.create(spec.ID{Project: mainID.Project, Location: "europe-west1", Cluster: "main"}, sim.Outcome{}, time.Hour)
		refused(spec.ID{Project: mainID.Project, Cluster: "mian"}, `Did you mean "main"?`)
		refused(spec.ID{Project: mainID.Project, Cluster: "main"}, "europe-west1 and in us-central1-a")
		refused(spec.ID{Project: mainID.Project, Location: "us-east1", Cluster: "main"}, "leave out --location")
		p.cloud.Inject(sim.Refuse(http.StatusForbidden))
		refused(mainID, "403") // Not being allowed to look is not absence.
	})
}

func TestFailure(t *testing.T) {
	const bare = "Failed to create cluster"
	seen := []probe.Item{{Message: stockout}}
	for name, c := range map[string]struct {
		scenario string
		run      Run
		refuse   bool
		want     []cause.ID
		reads    bool
	}{
		"the error says why":    {run: Run{Error: quota}, want: []cause.ID{cause.QuotaSSD}},
		"the evidence says why": {run: Run{Error: bare, Evidence: seen}, want: []cause.ID{cause.Stockout}},
		"both say the same":     {run: Run{Error: stockout, Evidence: seen}, want: []cause.ID{cause.Stockout}},
		"only we gave up":       {run: Run{Error: "context deadline exceeded"}, want: []cause.ID{cause.ClientTimeout}},
		"the checks say why":    {scenario: "service-agent-role-missing", run: Run{Error: bare}, want: []cause.ID{cause.ServiceAgentRoleMissing}, reads: true},
		"the checks pass":       {run: Run{Error: bare}, want: []cause.ID{cause.GoogleInternal}, reads: true},
		"the checks are refused": {
			scenario: "service-agent-role-missing", run: Run{Error: bare}, refuse: true, want: []cause.ID{cause.GoogleInternal, cause.ServiceAgentRoleMissing}, reads: true,
		},
		"nothing is known": {run: Run{Error: "the gate is in the wrong phase"}, reads: true},
	} {
		inProject(t, c.scenario, func(p project) {
			if c.refuse {
				p.cloud.Inject(sim.Refuse(http.StatusForbidden))
			}
			c.run.Client, c.run.ID = p.client, mainID
			if got := Failure(p.Context(), c.run); got == nil || !slices.Equal(ids(got), c.want) || c.reads != (len(p.cloud.Requests()) > 0) {
				p.Errorf("%s: got %v after %d requests", name, ids(got), len(p.cloud.Requests()))
			}
		})
	}
}

func TestAFaultInTheProjectIsOnlySuspectedOfAnUnknownError(t *testing.T) {
	inProject(t, "service-agent-role-missing", func(p project) {
		for message, suspected := range map[string]bool{"the gate is in the wrong phase": true, "Failed to create cluster": false} {
			if got := Failure(p.Context(), Run{Error: message, Client: p.client, ID: mainID}); len(got) != 1 || got[0].Suspected != suspected {
				p.Errorf("%s: got %+v", message, got)
			}
		}
	})
}

func TestTheChecksNameWhatCutsNodesOff(t *testing.T) {
	inProject(t, "no-egress", func(p project) {
		p.create(mainID, sim.Outcome{}, time.Hour)
		d, err := Cluster(p.Context(), p.client, mainID)
		if err != nil || len(d.Causes) != 1 || !strings.Contains(d.Causes[0].Fix, "gcloud compute routes create") || !strings.Contains(d.Causes[0].Evidence, "registration checker") {
			p.Errorf("got %+v, %v", d.Causes, err)
		}
	})
}
