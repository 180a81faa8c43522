package check_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/cli"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const (
	project = "demo-project"
	zone    = "us-central1-a"
)

// situation is a folder or plan, and a cloud, in which one cause must be found.
type situation struct {
	name  string
	cause cause.ID
	// warns is true if the finding must be a warning and not an error.
	warns bool
	// says is a part of the finding's message or fix.
	says string
	// files is a folder's main.tf, on as few lines as expand allows, or a plan.
	files string
	cloud []setup
	// The near miss, in which the cause must not be found, is the same with
	// swap's pairs replaced in files, or with near in place of cloud. With
	// neither, it has a healthy cloud.
	swap []string
	near []setup
	// reports names the public failure reports that the situation retells.
	reports string
}

type setup func(*sim.Cloud)

func edit(change func(*sim.Project)) setup { return editProject(project, change) }

func editProject(id string, change func(*sim.Project)) setup {
	return func(c *sim.Cloud) { c.EditProject(id, change) }
}

func with(setups ...setup) []setup { return setups }

func fault(f sim.Fault) setup { return func(c *sim.Cloud) { c.Inject(f) } }

func quota(metric string, limit, usage float64) setup {
	return edit(func(p *sim.Project) { p.Quotas[metric] = sim.Quota{Limit: limit, Usage: usage} })
}

func policy(constraint string, rule sim.Policy) setup {
	return edit(func(p *sim.Project) { p.Policies[constraint] = rule })
}

func network(name string, n sim.Network) setup {
	return edit(func(p *sim.Project) { p.Networks[name] = &n })
}

func seed(location string, c container.Cluster) setup {
	return func(cloud *sim.Cloud) {
		if err := cloud.Seed(project, location, &c); err != nil {
			panic(err)
		}
	}
}

// running seeds the cluster c with one pool of one node.
func running(pool string) setup {
	return seed(zone, container.Cluster{Name: "c", NodePools: []*container.NodePool{{Name: pool, InitialNodeCount: 1}}})
}

// serving has GKE offer other versions, with no channels.
func serving(versions ...string) setup {
	return edit(func(p *sim.Project) {
		p.Versions = &container.ServerConfig{
			DefaultClusterVersion: versions[0], ValidMasterVersions: versions, ValidNodeVersions: versions,
			DefaultImageType: "COS_CONTAINERD", ValidImageTypes: []string{"COS", "COS_CONTAINERD"},
		}
	})
}

// expand puts on lines of their own what "; " and spaced braces separate.
func expand(hcl string) string {
	return strings.NewReplacer("; ", "\n", "{ ", "{\n", " }", "\n}").Replace(hcl)
}

// block returns a resource with the default arguments that body does not set at its top.
func block(resourceType, name, body string, defaults ...string) string {
	for _, argument := range defaults {
		key, _, _ := strings.Cut(argument, " ")
		if !strings.Contains("; "+body, "; "+key+" =") {
			body = strings.TrimSuffix(argument+"; "+body, "; ")
		}
	}
	return fmt.Sprintf("resource %q %q { %s }\n", resourceType, name, body)
}

func cluster(body string) string {
	return block("google_container_cluster", "c", body, `name = "c"`, `location = "`+zone+`"`, "initial_node_count = 1")
}

func regional(body string) string {
	return cluster(strings.TrimSuffix(`location = "us-central1"; `+body, "; "))
}

func autopilot(body string) string {
	return block("google_container_cluster", "c", body, `name = "c"`, `location = "us-central1"`, "enable_autopilot = true")
}

func pool(body string) string {
	return block("google_container_node_pool", "p", body, `name = "p"`, "cluster = google_container_cluster.c.id", "node_count = 1")
}

// pooled is a cluster whose only pool is a separate one.
func pooled(body string) string { return cluster("remove_default_node_pool = true") + pool(body) }

// foreign makes a folder one that only Terraform can build.
const foreign = "resource \"google_storage_bucket\" \"b\" { name = \"b\" }\n"

// change returns a plan's entry. before and after are the members of JSON objects.
func change(address, actions, before, after string) string {
	resourceType, name, _ := strings.Cut(address, ".")
	object := func(members string) string {
		if members == "" {
			return "null"
		}
		return `{"project":"` + project + `",` + members + "}"
	}
	return fmt.Sprintf(`{"address":%q,"mode":"managed","type":%q,"name":%q,"provider_name":"registry.terraform.io/hashicorp/google","change":{"actions":["%s"],"before":%s,"after":%s}}`,
		address, resourceType, name, strings.ReplaceAll(actions, ",", `","`), object(before), object(after))
}

func plan(changes ...string) string {
	return `{"format_version":"1.2","terraform_version":"1.9.0","planned_values":{},"resource_changes":[` + strings.Join(changes, ",") + "]}"
}

const (
	clusterAddress = "google_container_cluster.c"
	poolAddress    = "google_container_node_pool.p"
	newCluster     = `"name":"c","location":"us-central1-a","initial_node_count":1`
	oldCluster     = newCluster + `,"id":"projects/demo-project/locations/us-central1-a/clusters/c"`
	newPool        = `"name":"p","cluster":"c","location":"us-central1-a"`
	oldPool        = newPool + `,"id":"projects/demo-project/locations/us-central1-a/clusters/c/nodePools/p"`
)

// start serves a simulated cloud. Its clusters have no Kubernetes, which no check needs.
func start(t testing.TB, options sim.Options, setups ...setup) *testenv.Env {
	t.Helper()
	cloud := newCloud(t, options, setups...)
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	e := testenv.Offline(t)
	e.Cloud, e.URL = cloud, server.URL
	e.Set(sim.Environ(server.URL, testenv.Speed)...)
	return e
}

var throughBinary = flag.Bool("binary", false, "start the built binary for every check, which is slower than calling the command")

// command runs slipway.
func command(t testing.TB, e *testenv.Env, args ...string) testenv.Result {
	if *throughBinary {
		return e.Run(e.Home, "slipway", args...)
	}
	var out, errs strings.Builder
	code := cli.Run(t.Context(), cli.Process{Args: args, Environ: e.Vars, In: strings.NewReader(""), Out: &out, Err: &errs})
	return testenv.Result{Stdout: out.String(), Stderr: errs.String(), Code: code}
}

// run checks a folder or plan, and holds the result to what is true of every run.
func run(t *testing.T, e *testenv.Env, files string, args ...string) check.Report {
	t.Helper()
	if strings.HasPrefix(files, "{") {
		dir := testenv.Dir(t, map[string]string{"plan.json": files})
		return runIn(t, e, dir, append(args, "--plan", filepath.Join(dir, "plan.json"))...)
	}
	return runIn(t, e, folder(t, files), args...)
}

func runIn(t *testing.T, e *testenv.Env, dir string, args ...string) check.Report {
	t.Helper()
	return reportOf(t, e, command(t, e, append([]string{"check", dir, "--format", "json"}, args...)...))
}

// runBinary is run through the built binary.
func runBinary(t *testing.T, e *testenv.Env, files string, args ...string) check.Report {
	t.Helper()
	args = append([]string{"check", "--format", "json"}, args...)
	if strings.HasPrefix(files, "{") {
		return reportOf(t, e, e.Run(testenv.Dir(t, map[string]string{"plan.json": files}), "slipway", append(args, "--plan", "plan.json")...))
	}
	return reportOf(t, e, e.Run(folder(t, files), "slipway", args...))
}

func reportOf(t *testing.T, e *testenv.Env, result testenv.Result) check.Report {
	t.Helper()
	var report check.Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || report.Findings == nil || report.Unchecked == nil {
		t.Fatalf("no report: %v\n%s", err, result)
	}
	if report.Failed() != (result.Code == 1) || result.Code > 1 {
		t.Errorf("wrong exit code\n%s", result)
	}
	if e.Cloud != nil && len(e.Cloud.Writes()) > 0 {
		t.Errorf("check wrote: %v", e.Cloud.Writes())
	}
	for _, f := range report.Findings {
		if _, ok := cause.Lookup(f.Cause); !ok || f.Message == "" || f.Fix == "" || strings.Contains(f.Message+f.Fix, "%!") {
			t.Errorf("malformed finding: %+v", f)
		}
	}
	return report
}

func of(report check.Report, id cause.ID) []check.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f check.Finding) bool { return f.Cause != id })
}

// severityOf returns the gravest severity among sorted findings, or "" if there are none.
func severityOf(found []check.Finding) check.Severity {
	if len(found) == 0 {
		return ""
	}
	return found[0].Severity
}

func unchecked(report check.Report, id cause.ID, reason string) bool {
	return slices.ContainsFunc(report.Unchecked, func(u check.Unchecked) bool { return u.Cause == id && strings.Contains(u.Reason, reason) })
}

func (s situation) verify(t *testing.T) {
	t.Parallel()
	files, severity := cmp.Or(s.files, cluster("")), check.Error
	if s.warns {
		severity = check.Warning
	}
	e := start(t, sim.Options{}, s.cloud...)
	report := run(t, e, files)
	found := of(report, s.cause)
	if len(found) == 0 || found[0].Severity != severity || !slices.ContainsFunc(found, func(f check.Finding) bool { return strings.Contains(f.Message+f.Fix, s.says) }) {
		t.Errorf("want a finding %s, of severity %s, that says %q; got %+v", s.cause, severity, s.says, report)
	}
	if len(found) > 0 && !strings.HasPrefix(files, "{") && (filepath.Base(found[0].File) != "main.tf" || found[0].Line == 0) {
		t.Errorf("the finding has no line: %+v", found[0])
	}

	if s.swap == nil || s.near != nil {
		e = start(t, sim.Options{}, s.near...)
	}
	missed := strings.NewReplacer(s.swap...).Replace(files)
	if s.swap != nil && missed == files {
		t.Fatalf("nothing to swap in %s", files)
	}
	if report := run(t, e, missed); len(of(report, s.cause))+len(of(report, cause.ConfigInvalid)) > 0 || report.Failed() {
		t.Errorf("false alarm on the near miss: %+v", report.Findings)
	}
}

func situations() []situation {
	return slices.Concat(quotaSituations(), networkSituations(), accessSituations(), policySituations(), configSituations(), lifecycleSituations(), lateRefusals())
}

func TestEachRuleFiresAndSparesANearMiss(t *testing.T) {
	t.Parallel()
	for _, s := range situations() {
		t.Run(string(s.cause)+"/"+s.name, s.verify)
	}
}
