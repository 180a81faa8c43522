package check_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/engine"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/load"
	steps "slipway/internal/plan"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

func TestTheFoundingCases(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		number           int
		scenario         string
		errors, warnings []cause.ID
		lines            []int
	}{
		{1, "", nil, []cause.ID{cause.ChannelNeedsAutoUpgrade, cause.NoNodePool}, []int{34, 54}},
		{2, "", []cause.ID{cause.RemovedFeature, cause.VersionUnsupported}, nil, []int{12, 31}},
		{2, "nodes-never-register", nil, nil, nil},
		{3, "empty-maintenance-policy", nil, nil, nil},
		{4, "", nil, nil, nil},
		{4, "service-agent-role-missing", []cause.ID{cause.ServiceAgentRoleMissing}, nil, []int{10}},
	} {
		t.Run(fmt.Sprint(c.number, c.scenario), func(t *testing.T) {
			t.Parallel()
			e := start(t, sim.Options{})
			e.Set("SLIPWAY_SIM_DIR=" + t.TempDir())
			report := runIn(t, e, testenv.Case(t, c.number), "--sim="+c.scenario)
			var lines []int
			for _, f := range report.Findings {
				lines = append(lines, f.Line)
			}
			if !slices.Equal(causes(report, check.Error), c.errors) || !slices.Equal(causes(report, check.Warning), c.warnings) || !slices.Equal(lines, c.lines) {
				t.Errorf("%+v", report)
			}
		})
	}
}

func TestApplyStopsOnAnErrorWithNothingWritten(t *testing.T) {
	t.Parallel()
	e := start(t, sim.Options{Scenario: "service-agent-role-missing"})
	result := e.Run(testenv.Case(t, 4), "slipway", "apply", "--auto-approve")
	if result.Code != 1 || !strings.Contains(result.Output(), "--role=roles/container.serviceAgent") || len(e.Cloud.Writes()) > 0 {
		t.Errorf("writes: %v\n%s", e.Cloud.Writes(), result)
	}
}

// rich is a sound folder that exercises most reads, and richCloud is its cloud.
func rich() string {
	return regional(namedRanges+"; "+privately+`; remove_default_node_pool = true; min_master_version = "1.34"; release_channel { channel = "REGULAR" }`) +
		pool(`version = "1.34"; node_locations = ["us-central1-a"]; node_config { machine_type = "n1-standard-4"; image_type = "COS_CONTAINERD"; service_account = "`+nodeAccount+`"
guest_accelerator { type = "nvidia-tesla-t4"; count = 1 } }`) + foreign
}

func richCloud() []setup { return with(vpc(roomy), account(sim.Account{}, "roles/logging.logWriter")) }

func TestASoundFolderPassesEveryCheck(t *testing.T) {
	t.Parallel()
	if report := run(t, start(t, sim.Options{}, richCloud()...), rich()); len(report.Findings)+len(report.Unchecked) > 0 {
		t.Errorf("%+v", report)
	}
}

func TestWithEveryReadRefusedNothingFailsAndAllIsListed(t *testing.T) {
	t.Parallel()
	e := start(t, sim.Options{}, fault(sim.Refuse(http.StatusForbidden)))
	report := run(t, e, rich())
	if len(report.Findings) > 0 {
		t.Errorf("%+v", report.Findings)
	}
	for id, permission := range map[cause.ID]string{
		cause.QuotaCPU: "compute.regions.get", cause.QuotaGPU: "compute.regions.get", cause.PolicyShieldedVM: "orgpolicy.policy.get",
		cause.ServiceAgentRoleMissing: "resourcemanager.projects.get", cause.APIDisabled: "serviceusage.services.get", cause.BillingDisabled: "resourcemanager.projects.get",
		cause.VersionUnsupported: "container.clusters.list", cause.NetworkMissing: "compute.networks.get", cause.SecondaryRangeInvalid: "compute.subnetworks.get",
		cause.PodRangeExhausted: "compute.subnetworks.get", cause.MasterCIDRConflict: "compute.subnetworks.list", cause.NodesNoEgress: "compute.routes.list",
		cause.HardwareNotInZone: "compute.acceleratorTypes.get", cause.DefaultSAMissing: "iam.serviceAccounts.get", cause.CallerPermissionMissing: "403", cause.ActAsMissing: "403",
	} {
		if !unchecked(report, id, permission) {
			t.Errorf("%s is not listed with %s: %+v", id, permission, report.Unchecked)
		}
	}
	for number := 1; number <= 4; number++ {
		if report := runIn(t, e, testenv.Case(t, number)); report.Failed() || len(report.Unchecked) == 0 {
			t.Errorf("case %d: %+v", number, report)
		}
	}
}

func TestAServerThatKnowsNothingRaisesNoError(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]struct {
		status int
		body   string
	}{
		"a proxy's 404":    {404, "<html>Not Found</html>"},
		"an unserved path": {404, `{"error":{"code":404,"message":"no route for PATH","status":"NOT_FOUND"}}`},
		"no such project":  {404, `{"error":{"code":404,"message":"The resource 'projects/demo-project' was not found"}}`},
		"empty replies":    {200, `{}`},
		"nulls":            {200, `{"items":null,"clusters":[null],"channels":[null],"bindings":[null],"quotas":[null],"services":[null],"spec":{"rules":[null]}}`},
		"the wrong shapes": {200, `[]`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.WriteHeader(reply.status)
				fmt.Fprint(w, strings.ReplaceAll(reply.body, "PATH", r.URL.Path))
			}))
			defer server.Close()
			e := testenv.Offline(t)
			e.Set(sim.Environ(server.URL, testenv.Speed)...)
			if report := run(t, e, rich()); report.Failed() || len(report.Unchecked) == 0 {
				t.Errorf("%+v", report)
			}
		})
	}
}

// inProcess checks a folder without a socket, as synctest requires.
func inProcess(t *testing.T, cloud *sim.Cloud, dir string) check.Report {
	connector := gcp.NewConnector(gcp.Options{Endpoint: "http://127.0.0.1", Simulated: true, Transport: cloud.Transport()})
	loaded, diags := load.Load(t.Context(), load.Options{Dir: dir, Mode: fields.Lenient, Connector: connector, Simulated: true})
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	ctx, cancel := context.WithTimeout(t.Context(), check.TimeLimit)
	defer cancel()
	planned := steps.Preview(loaded.Stack, engine.Survey(ctx, connector, loaded.Stack))
	return check.Run(ctx, loaded.Stack, planned, check.Options{Connector: connector})
}

func newCloud(t testing.TB, options sim.Options, setups ...setup) *sim.Cloud {
	cloud, err := sim.New(options)
	if err != nil {
		t.Fatal(err)
	}
	for _, setup := range setups {
		setup(cloud)
	}
	return cloud
}

func folder(t testing.TB, files string) string {
	return testenv.Dir(t, map[string]string{"main.tf": expand(files)})
}

func TestAnyFieldOfAReplyMayBeAbsent(t *testing.T) {
	t.Parallel()
	dir := folder(t, rich())
	// Google leaves out an empty list, so a subnet without this one really has no ranges.
	const meaningful = "secondaryIpRanges"
	for seed := range 60 {
		cloud := newCloud(t, sim.Options{}, append(richCloud(), fault(sim.DropFieldsIf(func(path string) bool {
			return sha256.Sum256(fmt.Append(nil, seed, path))[0]%4 == 0 && !strings.HasSuffix(path, meaningful)
		})))...)
		if report := inProcess(t, cloud, dir); report.Failed() {
			t.Errorf("seed %d: %+v", seed, report.Findings)
		}
	}
}

func TestReadsAreSharedAndFewRoundTripsDeep(t *testing.T) {
	t.Parallel()
	const latency = 50 * time.Millisecond
	dir := folder(t, strings.NewReplacer(`name = "c"`, `count = 20; name = "c${count.index}"`, "172.16.0.0", "172.16.${count.index}.0",
		"google_container_cluster.c.id", "google_container_cluster.c[count.index].id; count = 20").Replace(rich()))
	synctest.Test(t, func(t *testing.T) {
		cloud := newCloud(t, sim.Options{Latency: latency}, richCloud()...)
		began := time.Now()
		inProcess(t, cloud, dir)
		if trips := time.Since(began) / latency; trips > 3 {
			t.Errorf("%d round trips in sequence", trips)
		}
		seen := map[string]bool{}
		for _, r := range cloud.Requests() {
			question := r.Service + r.Path + r.Query.Encode() + string(r.Body)
			if seen[question] {
				t.Errorf("asked twice: %s", question)
			}
			seen[question] = true
		}
	})
}

func TestAServiceThatIsDownCostsSecondsAndHidesNoOther(t *testing.T) {
	t.Parallel()
	dir := folder(t, cluster(""))
	for name, trouble := range map[string]sim.Fault{"failing": sim.Refuse(503), "silent": sim.Delay(time.Hour)} {
		synctest.Test(t, func(t *testing.T) {
			cloud := newCloud(t, sim.Options{Scenario: "service-agent-role-missing"}, fault(trouble.Service("compute", "container")))
			began := time.Now()
			report := inProcess(t, cloud, dir)
			if took := time.Since(began); took > 10*time.Second || !unchecked(report, cause.QuotaCPU, "compute.googleapis.com") ||
				!slices.Equal(causes(report, check.Error), []cause.ID{cause.ServiceAgentRoleMissing}) {
				t.Errorf("%s: after %s: %+v", name, took, report)
			}
		})
	}
}

func TestAnUnchangedClusterRaisesNothing(t *testing.T) {
	t.Parallel()
	files := cluster(`min_master_version = "1.33"; node_config { image_type = "COS_CONTAINERD" }`) + pool(`name = null; name_prefix = "p-"; node_count = 2`)
	e := start(t, sim.Options{Speed: testenv.Speed})
	if result := command(t, e, "apply", folder(t, files), "--auto-approve", "--wait=vms"); result.Code != 0 {
		t.Fatal(result)
	}
	for _, setup := range with(quota("CPUS", 1, 0), serving("1.40.1-gke.1"), policy("compute.vmExternalIpAccess", sim.Policy{DenyAll: true}), denied("container.clusters.create")) {
		setup(e.Cloud)
	}
	e.Cloud.ClearRequests()
	for _, input := range []string{files, files + foreign, plan(change(clusterAddress, "no-op", oldCluster, oldCluster))} {
		if report := run(t, e, input, "--skip", "end-of-support"); len(report.Findings) > 0 || report.Unchanged != 1 {
			t.Errorf("%+v", report)
		}
	}
	labelled := strings.Replace(files, "node_count = 2", `node_count = 2; node_config { labels = { a = "b" } }`, 1)
	if report := run(t, e, labelled, "--skip", "end-of-support"); len(report.Findings) > 0 || report.Unchanged != 0 {
		t.Errorf("a change that adds no node: %+v", report)
	}
	replaced := strings.Replace(files, `name = "c"`, `name = "c"; description = "new"`, 1)
	if report := run(t, e, replaced+foreign, "--skip", "caller-permission-missing"); report.Failed() || len(of(report, cause.VersionUnsupported)) == 0 {
		t.Errorf("a replacement that no plan confirms should get warnings: %+v", report)
	}
	e.Cloud.Inject(sim.Refuse(http.StatusForbidden).On("clusters.list", "clusters.get"))
	if report := run(t, e, files, "--skip", "caller-permission-missing"); report.Failed() || len(of(report, cause.QuotaCPU)) == 0 {
		t.Errorf("a cluster that may exist should get warnings: %+v", report)
	}
}

func TestWhatIsUnknownIsNotChecked(t *testing.T) {
	t.Parallel()
	e := start(t, sim.Options{}, quota("CPUS", 1, 0), policy("compute.vmExternalIpAccess", sim.Policy{DenyAll: true}))
	report := run(t, e, `variable "v" { }`+"\n"+cluster(`network = var.v; private_cluster_config { enable_private_nodes = var.v }; node_config { machine_type = var.v }`))
	if report.Failed() || !unchecked(report, cause.QuotaCPU, "var.v") || !unchecked(report, cause.NetworkMissing, "var.v") || !unchecked(report, cause.PolicyExternalIP, "var.v") {
		t.Errorf("unset variables: %+v", report)
	}
	report = run(t, start(t, sim.Options{}), cluster(`network = "made-there"`)+`module "m" { source = "some/network/google" }`)
	if report.Failed() || !unchecked(report, cause.NetworkMissing, "module.m") {
		t.Errorf("a module that is not installed: %+v", report)
	}
	if report = run(t, e, `variable "v" { }`+"\n"+cluster(`count = var.v; name = "Bad"`)); report.Failed() || len(of(report, cause.NameInvalid)) != 1 {
		t.Errorf("a cluster that may not be built: %+v", report)
	}
}

func TestOfflineReadsNothing(t *testing.T) {
	t.Parallel()
	e := start(t, sim.Options{})
	e.Unset("GOOGLE_OAUTH_ACCESS_TOKEN")
	report := run(t, e, cluster(`name = "C"; location = "europe-wset1"; node_config { machine_type = "e2-standrd-2" }`), "--offline")
	if len(e.Cloud.Requests()) > 0 || !unchecked(report, cause.QuotaCPU, "offline") || !slices.Equal(causes(report, check.Error), []cause.ID{cause.NameInvalid}) ||
		!slices.Equal(causes(report, check.Warning), []cause.ID{cause.LocationUnknown, cause.MachineTypeUnknown}) {
		t.Errorf("requests: %v\n%+v", e.Cloud.Requests(), report)
	}
}

func TestSilencing(t *testing.T) {
	t.Parallel()
	const template = "%s\nresource \"google_container_cluster\" \"c\" {\n  location = \"us-central1\"\n  %s\n  name = \"Bad\" %s\n  initial_node_count = 1\n}\n"
	const mark = "slipway:ignore name-invalid"
	e := testenv.Offline(t)
	for _, c := range []struct {
		above, before, after string
		silenced             bool
	}{
		{"# " + mark + " it is only an example", "", "", true},
		{"", "// " + mark + ", quota-cpu\n\n  # because", "", true},
		{"", "", "/* " + mark + " */", true},
		{"", "", "# slipway:ignore quota-cpu", false},
		{"", `description = "# ` + mark + `"`, "", false},
		{"", `description = "" # ` + mark, "", false},
	} {
		for _, newline := range []string{"\n", "\r\n"} {
			files := strings.ReplaceAll(fmt.Sprintf(template, c.above, c.before, c.after), "\n", newline)
			report := runIn(t, e, testenv.Dir(t, map[string]string{"main.tf": files}), "--offline")
			if report.Failed() == c.silenced || (report.Ignored == 1) != c.silenced || report.Count(check.Warning) > 0 {
				t.Errorf("%s\n%+v", files, report.Findings)
			}
		}
	}
	files := fmt.Sprintf(template, "# slipway:ignore name-invlaid", "", "")
	if found := of(run(t, e, files, "--offline"), cause.ConfigInvalid); len(found) != 1 || !strings.Contains(found[0].Message, `Did you mean "name-invalid"?`) {
		t.Errorf("a misspelt comment: %+v", found)
	}
	if report := run(t, e, files, "--offline", "--skip", "quota-cpu,name-invalid"); report.Failed() || unchecked(report, cause.QuotaCPU, "") {
		t.Errorf("--skip: %+v", report)
	}
	if result := command(t, e, "check", "--skip", "quota-cpus"); result.Code != 1 || !strings.Contains(result.Stderr, `did you mean "quota-cpu"?`) {
		t.Error(result)
	}
}

func TestFindingsHoldNoSecretAndNoEscape(t *testing.T) {
	t.Parallel()
	dir := folder(t, `variable "v" { default = "Hunter\"2"; sensitive = true }`+"\n"+cluster(`name = var.v; network = "a\u001b[31m$(b)"; resource_labels = { k = sensitive("Swordfish") }`))
	for _, format := range []string{"text", "json", "sarif"} {
		result := command(t, start(t, sim.Options{}), "check", dir, "--format", format)
		shown := strings.ToLower(result.Output())
		if result.Code != 1 || strings.Contains(shown, "hunter") || strings.Contains(shown, "swordfish") || strings.Contains(shown, "\x1b") || strings.Contains(shown, "create a$(b)") {
			t.Error(result)
		}
	}
}

func TestSARIFValidates(t *testing.T) {
	t.Parallel()
	e := testenv.Offline(t)
	for name, c := range map[string]struct {
		file, contents string
		args           []string
		uri            string
	}{
		"findings":    {"my infra/main.tf", expand(cluster(`name = "Bad"; remove_default_node_pool = true`)), []string{"my infra"}, "my%20infra/main.tf"},
		"none":        {"main.tf", expand(cluster("")), nil, ""},
		"a bare plan": {"plan.json", plan(change(clusterAddress, "delete", oldCluster+`,"deletion_protection":true`, "")), []string{"--plan", "plan.json"}, ""},
	} {
		result := e.Run(testenv.Dir(t, map[string]string{c.file: c.contents}), "slipway", append([]string{"check", "--offline", "--format", "sarif"}, c.args...)...)
		log, err := sarif.FromString(result.Stdout)
		if err != nil {
			t.Fatal(err, result)
		}
		// The library validates what it would write, so that must be what was printed.
		again, _ := json.Marshal(log)
		var printed bytes.Buffer
		if err := json.Compact(&printed, []byte(result.Stdout)); err != nil || printed.String() != string(again) {
			t.Errorf("%s: the output does not survive a round trip: %v", name, err)
		}
		if err := log.Validate(); err != nil || !strings.Contains(result.Stdout, `"results": [`) {
			t.Errorf("%s: %v\n%s", name, err, result)
		}
		if results := log.Runs[0].Results; c.uri != "" && (len(results) != 2 || results[0].Level != "error" || *results[0].Locations[0].PhysicalLocation.ArtifactLocation.URI != c.uri) {
			t.Errorf("%s: %s", name, result)
		}
	}
}

func TestTextOutput(t *testing.T) {
	t.Parallel()
	e := start(t, sim.Options{}, quota("SSD_TOTAL_GB", 500, 100), fault(sim.Refuse(http.StatusForbidden).Service("cloudbilling")))
	result := e.Run(folder(t, regional(`initial_node_count = 2; node_config { disk_size_gb = 80 }`)), "slipway", "check")
	const want = `Error: Not enough SSD quota [quota-ssd]
  on main.tf:6, in google_container_cluster.c
  This needs 480 of the quota SSD_TOTAL_GB in us-central1, where the limit is 500 and 400 is free.
    google_container_cluster.c (default-pool): 2 nodes x 3 zones x 80 GB of pd-balanced = 480
  Fix: Use smaller disks (disk_size_gb) or fewer nodes, or ask for more:
    gcloud beta quotas preferences create --project=demo-project --service=compute.googleapis.com --dimensions=region=us-central1 --quota-id=SSD-TOTAL-GB-per-project-region --preferred-value=580 --email=YOUR_EMAIL

Impact: no running node is touched. In all: +6 nodes, +12 vCPUs, +24 GiB of memory.

Not checked
  needs the permission resourcemanager.projects.get
    billing-disabled

1 error, 0 warnings in 1 cluster; 1 cause not checked.
`
	if result.Stdout != want || result.Code != 1 {
		t.Error(result)
	}
}
