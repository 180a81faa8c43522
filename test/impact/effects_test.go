package impact

import (
	"encoding/base64"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const gpuPool = `resource "google_container_node_pool" "gpu" {
name = "gpu"
cluster = google_container_cluster.main.id
node_count = 1
node_config { machine_type = "g2-standard-8" }
}`

func TestPlanAndCheckGiveEachEditItsEffect(t *testing.T) {
	t.Parallel()
	s := build(t, folder{})
	for name, c := range map[string]struct {
		edited folder
		want   string
		says   []string
	}{
		"a Kubernetes label": {folder{nodes: `labels = { a = "b" }`}, "web none 0 node_config.labels",
			[]string{"\nImpact: no running node is touched.\n"}},
		"a billing label beside it": {folder{nodes: billingLabel + "\n" + `labels = { a = "b" }`}, "web nodes-recreated 4 node_config.resource_labels",
			[]string{"main/web: all 4 nodes are recreated now, one at a time (4 rounds)", "because of node_config.resource_labels, at main.tf:16",
				"honours disruption budgets for up to an hour", "no change in nodes"}},
		"a wider surge": {folder{nodes: billingLabel, pool: "upgrade_settings {\nmax_surge = 3\nmax_unavailable = 1\n}"},
			"web nodes-recreated 4 node_config.resource_labels", []string{"2 at a time (2 rounds)", "up to 1 node short"}},
		"a larger machine": {folder{nodes: `machine_type = "e2-standard-8"`}, "web nodes-recreated 4 node_config.machine_type",
			[]string{"In all: +16 vCPUs, +64 GiB of memory."}},
		"blue-green": {folder{nodes: "disk_size_gb = 200", pool: `upgrade_settings { strategy = "BLUE_GREEN" }`},
			"web nodes-recreated 4 node_config.disk_size_gb", []string{"by blue-green upgrade", "until the soak ends"}},
		"a billing label on a blue-green pool": {folder{nodes: billingLabel, pool: `upgrade_settings { strategy = "BLUE_GREEN" }`},
			"web nodes-recreated 4 node_config.resource_labels", []string{"recreated now, one at a time"}},
		"more nodes": {folder{pool: "node_count = 3"}, "web nodes-added 0 node_count",
			[]string{"Impact: no running node is touched. In all: +2 nodes, +8 vCPUs, +32 GiB of memory."}},
		"fewer nodes":  {folder{pool: "node_count = 1"}, "web nodes-removed 2 node_count", []string{"2 of 4 nodes are removed now", "-2 nodes"}},
		"a zone fewer": {folder{pool: `node_locations = ["us-central1-a"]`}, "web nodes-removed 2 node_locations", nil},
		"another zone": {folder{pool: `node_locations = ["us-central1-a", "us-central1-c"]`}, "web nodes-removed 2 node_locations", nil},
		"a zone more for the cluster": {folder{cluster: `node_locations = ["us-central1-a", "us-central1-b", "us-central1-c"]`},
			"main nodes-added 0 node_locations", []string{"+2 nodes"}},
		"a new pool": {folder{more: gpuPool}, "gpu nodes-added 0", []string{"+2 nodes, +16 vCPUs, +64 GiB of memory, +2 GPUs"}},
		"spot, not agreed to": {folder{nodes: "spot = true\n" + billingLabel}, "web pool-replaced 4 node_config.spot",
			[]string{"replaced if you agree to that, and all 4 nodes go", "slipway moves the pods first"}},
		"a description, not agreed to": {folder{cluster: `description = "new"`}, "main cluster-replaced 4 description; web pool-replaced 4",
			[]string{"the cluster is replaced if you agree to that, and all 4 nodes go"}},
		"the version":       {folder{cluster: `min_master_version = "1.36"`}, "main control-plane 0 min_master_version", nil},
		"the cluster's own": {folder{cluster: billingLabel}, "main none 0 resource_labels", nil},
		"control-plane logs": {folder{cluster: `logging_config { enable_components = ["SYSTEM_COMPONENTS", "WORKLOADS", "APISERVER"] }`},
			"main control-plane 0 logging_config.enable_components", nil},
		"other logs": {folder{cluster: `logging_config { enable_components = ["SYSTEM_COMPONENTS"] }`}, "main none 0 logging_config.enable_components", nil},
		"intranode visibility": {folder{cluster: "enable_intranode_visibility = true\nmaintenance_policy {\ndaily_maintenance_window { start_time = \"03:00\" }\n}"},
			"main nodes-recreated 4 enable_intranode_visibility", []string{"all 4 nodes are recreated in the next maintenance window"}},
		"what Google does not document": {folder{cluster: "enable_multi_networking = true"}, "main nodes-recreated 4 enable_multi_networking",
			[]string{"may recreate nodes"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &stage{s.Env, t, s.dir}
			s.edit(c.edited)
			for _, command := range []string{"plan", "check"} {
				if got := s.report(command).impact(); got != c.want {
					t.Errorf("%s gives %q, want %q", command, got, c.want)
				}
			}
			if len(c.says) == 0 {
				return
			}
			result := s.slipway("plan")
			for _, phrase := range c.says {
				if !strings.Contains(result.Stdout, phrase) {
					t.Errorf("want %q: %s", phrase, result)
				}
			}
		})
	}
	if writes := s.Cloud.Writes(); len(writes) > 0 {
		t.Errorf("looking wrote: %v", writes)
	}
}

func TestDeletesHaveAnImpact(t *testing.T) {
	t.Parallel()
	s := build(t, folder{more: strings.ReplaceAll(gpuPool, "g2-standard-8", "e2-standard-2")})
	s.edit(folder{})
	if got := s.report("plan --prune gpu").impact(); got != "main/gpu pool-deleted 2" {
		t.Errorf("a prune gives %q", got)
	}
	if got := s.report("plan --destroy").impact(); !strings.HasPrefix(got, "main cluster-deleted 6") {
		t.Errorf("a destroy gives %q", got)
	}
}

type text string

func (t text) String() string { return string(t) }

func TestAPoolInsideItsClusterHasTheClustersAddress(t *testing.T) {
	t.Parallel()
	const file = `resource "google_container_cluster" "main" {
name = "main"
location = "us-central1-a"
initial_node_count = 3
node_config { machine_type = "e2-standard-2" }
}`
	s := build(t, text(file))
	s.edit(text(strings.Replace(file, "standard-2", "standard-4", 1)))
	if r := s.report("plan"); r.impact() != "main nodes-recreated 3 node_config.machine_type" || r.Impact[0].Address != "google_container_cluster.main" {
		t.Errorf("got %+v", r.Impact)
	}
}

func TestAnAutoscaledPoolIsCountedAtItsLiveSize(t *testing.T) {
	t.Parallel()
	const scaled = "autoscaling {\nmin_node_count = 1\nmax_node_count = 9\n}\n"
	s := build(t, folder{pool: scaled + "node_count = 5"})
	s.edit(folder{pool: scaled + "node_count = 1", nodes: billingLabel})
	if got := s.report("plan").impact(); got != "web nodes-recreated 10 node_config.resource_labels" {
		t.Errorf("got %q", got)
	}

	s.Cloud.Inject(sim.Refuse(403).Service("compute"))
	if got := s.report("plan").impact(); got != "web nodes-recreated ? node_config.resource_labels" {
		t.Errorf("with its groups unreadable, got %q", got)
	}
	s.expect(0, "plan", "all its nodes (not counted) are recreated")
}

func TestFailOnGatesAtAnEffectAndOnNotKnowing(t *testing.T) {
	t.Parallel()
	s := build(t, folder{})
	s.expect(0, "check --fail-on none")
	s.edit(folder{nodes: billingLabel})
	s.expect(0, "check")
	s.expect(0, "check --fail-on pool-replaced")
	s.expect(1, "check --fail-on nodes-recreated", "google_container_node_pool.web has the effect nodes-recreated")
	s.expect(1, "check --fail-on control-plane --format markdown", "### slipway: nodes are recreated")
	s.expect(1, "check --fail-on recreated", "use one of none, nodes-added")

	s.expect(0, "check --offline", "impact on running nodes is not known")
	s.expect(1, "check --offline --fail-on cluster-deleted", "--plan")
	s.Cloud.Inject(sim.Refuse(403).On("clusters.list", "clusters.get"))
	s.expect(1, "check --fail-on cluster-deleted", "the impact is not known without google_container_cluster.main")
}

func TestKubernetesIsReadOnlyWhenNodesAreTouched(t *testing.T) {
	t.Parallel()
	e := testenv.Start(t, sim.Options{})
	e.Cloud.UseKubernetesAt(testenv.Refused, "")
	s := buildOn(t, e, folder{})

	s.expect(0, "plan", "No changes.")
	for _, request := range s.Cloud.Requests() {
		if request.Call != "clusters.list" && request.Call != "operations.list" && !strings.HasPrefix(request.Call, "instanceGroupManagers.") {
			t.Errorf("a plan with no change asks for %s", request)
		}
	}
	s.edit(folder{pool: "node_count = 3", nodes: `labels = { a = "b" }`})
	if r := s.report("plan"); r.isUnchecked("pdb-blocks-drain") || r.isUnchecked("node-selector-lost") {
		t.Errorf("a harmless plan tried the endpoint: %+v", r.Unchecked)
	}
	s.edit(folder{nodes: billingLabel})
	if r := s.report("plan"); !r.isUnchecked("pdb-blocks-drain") || len(r.Findings) > 0 || r.Impact[0].Effect != "nodes-recreated" {
		t.Errorf("got %+v", r)
	}
	s.expect(0, "plan", "Not checked:")
}

func TestStatusAndCheckSayWhenSupportEnds(t *testing.T) {
	t.Parallel()
	old := folder{cluster: "min_master_version = \"1.32\"\nrelease_channel { channel = \"UNSPECIFIED\" }"}
	s := build(t, old)
	nextMonth := time.Now().UTC().AddDate(0, 1, 0).Format("2006-01-")
	s.expect(0, "status", "main: standard support for 1.32 ends on "+nextMonth, "GKE will upgrade to 1.33.12")
	s.expect(0, "status --json", `"upgrade_target":"1.33.12`)
	s.expect(0, "check", "[end-of-support]", `min_master_version = "1.33"`)

	s.edit(folder{cluster: strings.Replace(old.cluster, "1.32", "1.33", 1)})
	if result := s.expect(0, "check", "support for 1.32 ends"); strings.Contains(result.Stdout, "[end-of-support]") {
		t.Errorf("the upgrade is planned, yet: %s", result)
	}
	s.Cloud.Inject(sim.Refuse(404).On("clusters.fetchClusterUpgradeInfo"))
	s.expect(0, "status", "RUNNING")
	if r := s.report("check"); !r.isUnchecked("end-of-support") {
		t.Errorf("got %+v", r.Unchecked)
	}
}

func TestAFleetSharesItsRequestsForSupportDates(t *testing.T) {
	t.Parallel()
	s := build(t, text(`resource "google_container_cluster" "main" {
count = 40
name = "c${count.index}"
location = "us-central1"
enable_autopilot = true
}`))
	s.expect(0, "status", "and 35 more: standard support")
	requests := slices.DeleteFunc(s.Cloud.Requests(), func(r sim.Request) bool { return r.Call != "clusters.fetchClusterUpgradeInfo" })
	if len(requests) != 1 {
		t.Errorf("got %d requests", len(requests))
	}
}

func TestASilentEndpointLeavesTheHazardsUnchecked(t *testing.T) {
	t.Parallel()
	// The system accepts connections for a listener that never takes them.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	authority := httptest.NewTLSServer(nil)
	authority.Close()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Certificate().Raw})

	s := &stage{testenv.Start(t, sim.Options{}), t, testenv.Dir(t, map[string]string{"main.tf": folder{}.String()})}
	s.Cloud.UseKubernetesAt(silent.Addr().String(), base64.StdEncoding.EncodeToString(ca))
	s.expect(0, "apply --auto-approve --wait vms")
	s.edit(folder{nodes: billingLabel})
	began := time.Now()
	s.expect(0, "plan", "all 4 nodes are recreated", "Not checked:", "pdb-blocks-drain", "did not answer in time")
	t.Log("the plan took", time.Since(began))
}
