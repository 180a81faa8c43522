package kcc_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/health/probe"
	"slipway/internal/kcc"
	"slipway/internal/sim"
	"slipway/internal/testenv"
	"slipway/internal/track"
	"slipway/internal/ui"
)

const (
	create     = "create kcc --location us-east4 --full-management"
	caseFive   = create + " --network kcc-vpc --subnet kcc-us-east4-sn --master-ipv4-cidr-block=172.16.0.128/28"
	remove     = "delete kcc --location us-east4"
	createCall = "krmApiHosts.create"
)

type stage struct {
	*testenv.Env
	t *testing.T
}

func start(t *testing.T, options sim.Options) stage {
	t.Helper()
	t.Parallel()
	e := testenv.Start(t, options)
	e.Unset("CLOUDSDK_CORE_DISABLE_PROMPTS")
	return stage{e, t}
}

// want runs a controller command, and checks its exit code and that its output has the phrases.
func (s stage) want(line string, code int, phrases ...string) testenv.Result {
	s.t.Helper()
	return s.Run("", "slipway", append([]string{"controller"}, strings.Fields(line)...)...).Want(s.t, code, phrases...)
}

func (s stage) wantWrites(n int) {
	s.t.Helper()
	if writes := s.Cloud.Writes(); len(writes) != n {
		s.t.Errorf("want %d writes, got %v", n, writes)
	}
}

func TestCaseFiveEndToEnd(t *testing.T) {
	s := start(t, sim.Options{Scenario: "controller-blocked", Speed: 4000})
	s.want(strings.Replace(caseFive, "us-east4", "us-central-1", 1), 1,
		`"us-central1"`, "gcloud services enable", "krmapihosting.googleapis.com", "container.googleapis.com",
		"gcp.resourceLocations", "compute.restrictVpcPeering", "five minutes", "Nothing was created")
	s.want("list", 1, "gcloud services enable krmapihosting.googleapis.com")
	s.wantWrites(0)

	s.Cloud.EditProject(testenv.Project, func(p *sim.Project) { p.DisabledServices, p.Policies = nil, nil })
	s.want(caseFive+" --check", 0, "without --check")
	s.wantWrites(0)
	r := s.want(caseFive, 0, "--master-ipv4-cidr-block", "ready, 15 of 15 workloads", "Wrote gke_demo-project_us-east4_krmapihost-kcc")
	if r.Stdout != "" || strings.Contains(r.Stderr, "problem") {
		t.Error(r)
	}
	s.want(caseFive, 0, "already exists with these settings", "15 of 15")
	s.wantWrites(1)

	identity := s.want("get-config-connector-identity kcc --location us-east4", 0, "Default Config Connector identity: [service-").Stdout
	if want := fmt.Sprintf("service-%d@gcp-sa-yakima.iam.gserviceaccount.com\n", s.Cloud.Project(testenv.Project).Number); identity != want {
		t.Errorf("got %q", identity)
	}
}

func TestProgressComesFromTheBackingCluster(t *testing.T) {
	s := start(t, sim.Options{Speed: 400})
	s.Cloud.Inject(sim.End(sim.Outcome{Takes: 12 * time.Minute}))
	var sawPercent, sawWaiting bool
	for line := range strings.Lines(s.want(create+" --json", 0).Stdout) {
		var e struct {
			Action, Stage string
			Percent       int
			Workloads     struct {
				Ready, Total int
				Waiting      []string
			}
		}
		if json.Unmarshal([]byte(line), &e) == nil && e.Action == "creating" {
			sawPercent = sawPercent || (e.Stage == "deploying" && e.Percent >= 33)
			sawWaiting = sawWaiting || (e.Workloads.Total == 15 && len(e.Workloads.Waiting) == 15-e.Workloads.Ready)
		}
	}
	if !sawPercent || !sawWaiting {
		t.Errorf("saw a percent: %v; saw the workloads that are left: %v", sawPercent, sawWaiting)
	}
}

func TestAFailureThatGoogleCleansUpIsExplained(t *testing.T) {
	for scenario, phrase := range map[string]string{"controller-no-peering": "compute.restrictVpcPeering", "controller-stockout": "stockout"} {
		t.Run(scenario, func(t *testing.T) {
			s := start(t, sim.Options{Scenario: scenario, Speed: 2000})
			r := s.want(caseFive+" --skip policy-vpc-peering", 1, "Google has removed instance kcc", "The operation was projects/")
			if _, ending, _ := strings.Cut(r.Stderr, "failed while creating"); !strings.Contains(ending, phrase) || strings.Count(ending, "\n") > 12 || strings.Contains(ending, "acp_cluster\n") {
				t.Errorf("want a short ending with %q: %v", phrase, r)
			}
			if len(s.Cloud.Clusters()) != 0 {
				t.Error("the cluster was not cleaned up")
			}
		})
	}
}

func TestAFailureOfUnknownCauseIsShortAndKeepsItsEvidence(t *testing.T) {
	log := "Terraform ended with status 1\n" + strings.Repeat("module.x: Still creating... [10s elapsed]\n", 400) + "Error: the widget jammed\n"
	failure := &track.Failure{Complaint: log, Evidence: []probe.Item{{Source: probe.Condition, Message: "Rack 7 ran dry."}}}
	var out strings.Builder
	ui.InstanceFailure(&out, ui.Style{}, new(kcc.Run).Explain(t.Context(), failure))
	const want = "Error: the widget jammed\n  Seen (condition): Rack 7 ran dry.\nI do not know what caused this.\n"
	if out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestATimeoutDeletesNothing(t *testing.T) {
	s := start(t, sim.Options{Speed: 1})
	s.want(create+" --async", 0)
	s.want(create+" --timeout 1s", 3, "Run the same command again")
	s.wantWrites(1)
}

func TestARerunAttachesToASlowCreate(t *testing.T) {
	s := start(t, sim.Options{Scenario: "controller-slow", Speed: 4000})
	s.want(create+" --async --format json", 0, `"done": false`, "To wait for it: slipway controller "+create+" --format json")
	s.LoseDisk()
	s.want(create+" --format value(state)", 0, "RUNNING\n", "15 of 15")
	s.wantWrites(1)
}

func TestCreateSurvivesWhatGoogleThrowsAtIt(t *testing.T) {
	hosting := func(f sim.Fault) sim.Fault { return f.Service("krmapihosting") }
	for name, test := range map[string]struct {
		fault sim.Fault
		want  string
	}{
		"lost reply":          {sim.LoseReply().On(createCall), "15 of 15"},
		"error but running":   {sim.End(sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Healthy}), "though Google complained"},
		"no operation":        {sim.End(sim.Outcome{Unrecorded: true}), "15 of 15"},
		"bursts":              {hosting(sim.Refuse(http.StatusServiceUnavailable)).Bursts(2, 5), "15 of 15"},
		"sparse replies":      {hosting(sim.DropFields("done", "state", "metadata", "managementConfig")), "15 of 15"},
		"mute operation":      {hosting(sim.DropFields("done", "metadata", "response")), "15 of 15"},
		"operations unserved": {hosting(sim.Refuse(http.StatusNotImplemented)).If(func(r sim.Request) bool { return strings.Contains(r.Path, "/operations") }), "15 of 15"},
		"empty replies":       {hosting(sim.DropFieldsIf(func(string) bool { return true })), "15 of 15"},
		"only GKE's reads":    {sim.Refuse(http.StatusForbidden).Service("compute", "orgpolicy", "serviceusage", "cloudresourcemanager"), "15 of 15"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, sim.Options{Speed: 5000})
			s.Cloud.Inject(test.fault)
			s.want(create, 0, test.want)
			if ops := s.Cloud.Operations(); len(ops) != 1 {
				t.Errorf("want one cluster built, got %d", len(ops))
			}
		})
	}
}

func TestAClusterThatCannotBeReadIsNotAFailureAndKubectlIsKeptOffOthers(t *testing.T) {
	for name, fault := range map[string]sim.Fault{
		"forbidden":   sim.Refuse(http.StatusForbidden).On("clusters.get"),
		"not shown":   sim.Refuse(http.StatusNotFound).On("clusters.get"),
		"no endpoint": sim.DropFields("endpoint", "publicEndpoint").On("clusters.get"),
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, sim.Options{Speed: 5000})
			config := filepath.Join(s.Home, ".kube", "config")
			testenv.Write(t, config, "current-context: production\n")
			s.Cloud.Inject(fault)
			s.want(create, 0, "workloads are not verified", "no kubeconfig entry", "Next: slipway controller get-credentials kcc")
			if content, _ := os.ReadFile(config); !strings.Contains(string(content), "current-context: gke_demo-project_us-east4_krmapihost-kcc\n") {
				t.Errorf("got %s", content)
			}
		})
	}
}

func TestAClusterThatShowsLateIsWaitedFor(t *testing.T) {
	s := start(t, sim.Options{Speed: 10})
	s.Cloud.Inject(sim.End(sim.Outcome{Takes: time.Second}))
	s.Cloud.Inject(sim.Refuse(http.StatusNotFound).On("clusters.get").Times(4))
	s.want(create+" --use-private-endpoint --man-blocks 10.0.0.0/8", 0, "Wrote gke_")
}

func TestGKEsComplaintOutlivesAClusterThatWasNeverSeen(t *testing.T) {
	s := start(t, sim.Options{Scenario: "controller-stockout", Speed: 4000})
	s.Cloud.Inject(sim.Refuse(http.StatusNotFound).On("clusters.get"))
	s.want(caseFive, 1, "stockout")
}

func TestAPrivateEndpointIsNotAFailure(t *testing.T) {
	s := start(t, sim.Options{Speed: 5000})
	s.want(create+" --use-private-endpoint --man-blocks 10.0.0.0/8", 0, "workloads are not verified", "Wrote gke_")
	s.want("get-config-connector-identity kcc --location us-east4", 1, "cannot be reached from here")
}

func TestOtherSettingsAreShownAndNothingIsWritten(t *testing.T) {
	s := start(t, sim.Options{Scenario: "controller-healthy"})
	s.want(create+" --async --man-blocks 10.1.0.0/16,10.0.0.0/16 --cluster-ipv4-cidr-block 10.64.0.0/18", 0)
	s.want(create+" --async --network default --man-blocks 10.0.0.0/16,10.1.0.0/16 --cluster-ipv4-cidr-block /18", 0, "already exists with these settings")
	s.want("create kcc --location us-east4 --network kcc-vpc --cluster-ipv4-cidr-block /20", 1,
		"--full-management: it has true, and you asked for false", "--network: it has default, and you asked for kcc-vpc",
		"--man-blocks: it has 10.0.0.0/16,10.1.0.0/16, and you asked for 0.0.0.0/0", "it has 10.64.0.0/18, and you asked for /20")
	s.wantWrites(1)
}

func TestBadArgumentsAreRefused(t *testing.T) {
	s := start(t, sim.Options{})
	s.want("create kcc", 1, "--location is required")
	s.want("create --location us-east4", 1, "name of one instance")
	s.want("delete ../other --location us-east4 --quiet", 1, "not a valid name")
	s.want(create+" --subnet s --man-blocks 10.0.0.1 --man-block 10.0.0.0/8", 1, "--subnet needs --network", "not both", "not a CIDR range")
	s.want("list --format csv", 1, "json, yaml")
	s.want("craete kcc --location us-east4", 1, `Did you mean "create"?`)
	s.want("list --location us-central-1", 1, `Did you mean "us-central1"?`)
	s.want("get-credentials kcc --location us-east-4", 1, `Did you mean "us-east4"?`)
	s.want("describe kcc --location us-east4", 1, "there is no instance kcc")
	s.want("get-credentials kcc --location us-east4", 1, "there is no instance kcc")
	s.wantWrites(0)
}

func TestDeleteAsksFirst(t *testing.T) {
	s := start(t, sim.Options{Speed: 5000})
	s.want(create, 0)
	s.want(remove, 1, "add --quiet")
	answer := func(line string) testenv.Result {
		cmd := s.Command("", "slipway", strings.Fields("controller "+remove)...)
		cmd.Stdin = strings.NewReader(line)
		return s.Spawn(cmd).Wait()
	}
	for _, no := range []string{"\n", "n\n"} {
		if r := answer(no); r.Code != 1 {
			t.Error(r)
		}
	}
	s.wantWrites(1)

	undo := s.Cloud.Inject(sim.End(sim.Outcome{Message: "Internal error."}))
	s.want(remove+" -q", 1, "Internal error", "still exists")
	undo()
	s.Cloud.Inject(sim.LoseReply().Writes())
	if r := answer("Y\r\n"); r.Code != 0 || len(s.Cloud.Clusters()) != 0 {
		t.Error(r)
	}
	s.want(remove, 0, "Nothing to delete")
}

func TestDeleteLeavesAnInstanceThatWasBuiltAnewMeanwhile(t *testing.T) {
	s := start(t, sim.Options{Speed: 5000})
	s.want(create, 0)
	s.Cloud.Inject(sim.After(func(sim.Request) {
		s.Cloud.EditCluster("krmapihost-kcc", func(c *container.Cluster) { c.Id = "another" })
	}).On("clusters.get").Times(1))
	s.want(remove+" --quiet", 1, "built anew", "run the same command again")
	s.wantWrites(1)

	s.Cloud.Inject(sim.Refuse(http.StatusForbidden).Service("container"))
	s.want(remove+" --quiet", 0, "Deleted instance kcc")
}

func TestCreateWaitsOutADelete(t *testing.T) {
	s := start(t, sim.Options{Speed: 5000})
	s.want(create, 0)
	s.Cloud.Inject(sim.End(sim.Outcome{Takes: 90 * time.Minute}).Times(1))
	s.want(remove+" --quiet --async", 0)
	s.want("create kcc --location us-east4", 0, "deleted", "15 of 15")
}

func TestListReadsEveryPageOfGcloudsProject(t *testing.T) {
	s := start(t, sim.Options{Speed: 1})
	s.Unset("CLOUDSDK_CORE_PROJECT", "CLOUDSDK_CONFIG")
	testenv.Write(t, filepath.Join(s.Home, ".config", "gcloud", "configurations", "config_default"), "[core]\nproject = mine\n")
	s.want("list", 0, "Listed 0 items.")
	s.want("list --format json", 0, "[]\n")
	for _, instance := range []string{"b --location us-east4", "a --location us-east4", "projects/mine/locations/us-east1/krmApiHosts/c"} {
		s.want("create --full-management --async "+instance, 0)
	}
	s.want("list --page-size 1", 0, "NAME  LOCATION  STATE\nc     us-east1  CREATING\na     us-east4  CREATING\nb     us-east4  CREATING\n")
	s.want("list --location us-east1 --full-name", 0, "projects/mine/locations/us-east1/krmApiHosts/c  us-east1")
	s.want("describe a --location us-east4", 0, "\nstate: CREATING\n")
	if _, err := os.Stat(filepath.Join(s.Home, ".kube")); err == nil {
		t.Error("--async wrote a kubeconfig")
	}
}
