//go:build peers

// Package impact holds what slipway says of a change to two outside witnesses:
// the real provider's plan, and a real Kubernetes control plane.
package impact

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	_ "slipway/internal/cli" // So that a change to the binary is not met with a cached result.
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

var (
	seed   = flag.Uint64("seed", 1, "the seed of the generated folders")
	rounds = flag.Int("rounds", 1, "how many edited folders to compare")
)

// instant is a speed at which the provider never has to wait for an operation.
const instant = 1e6

// report is the JSON of check, or the first line of that of plan.
type report struct {
	Findings  []struct{ Cause, Severity, Message, Fix string }
	Unchecked []struct{ Cause, Reason string }
	Impact    []struct {
		Address, Effect string
		Nodes           *int
		Because         []string
	}
	Growth map[string]any
}

func reportOf(t *testing.T, result testenv.Result) report {
	t.Helper()
	var r report
	if err := json.NewDecoder(strings.NewReader(result.Stdout)).Decode(&r); err != nil || r.Impact == nil {
		t.Fatalf("%v: %s", err, result)
	}
	return r
}

// byAddress returns a line for each entry, and one for the totals.
func (r report) byAddress() map[string]string {
	lines := map[string]string{"totals": fmt.Sprint(r.Growth)}
	for _, entry := range r.Impact {
		nodes, _ := json.Marshal(entry.Nodes)
		lines[entry.Address] = fmt.Sprintf("%s %s %s", entry.Effect, nodes, slices.Sorted(slices.Values(entry.Because)))
	}
	return lines
}

// A knob is the ways in which one setting can be written. "" leaves it out.
type knob []string

var (
	clusterKnobs = []knob{
		{"", `resource_labels = { env = "a" }`, `resource_labels = { env = "b" }`},
		{"enable_intranode_visibility = false", "enable_intranode_visibility = true"},
		{"enable_shielded_nodes = true", "enable_shielded_nodes = false"},
		{`logging_config { enable_components = ["SYSTEM_COMPONENTS"] }`, `logging_config { enable_components = ["SYSTEM_COMPONENTS", "APISERVER"] }`},
		{"vertical_pod_autoscaling { enabled = false }", "vertical_pod_autoscaling { enabled = true }"},
		{"deletion_protection = false", "deletion_protection = true"},
		{`description = "a"`, `description = "b"`},
	}
	poolKnobs = []knob{
		{"node_count = 1", "node_count = 2", "node_count = 3"},
		{`node_locations = ["us-central1-a"]`, `node_locations = ["us-central1-a", "us-central1-b"]`, `node_locations = ["us-central1-b"]`},
		{"management { auto_repair = true }", "management { auto_repair = false }"},
		{"max_pods_per_node = 32", "max_pods_per_node = 64"},
	}
	nodeKnobs = []knob{
		{`machine_type = "e2-standard-2"`, `machine_type = "e2-standard-4"`, `machine_type = "n2-standard-2"`},
		{"disk_size_gb = 50", "disk_size_gb = 80"},
		{`image_type = "COS_CONTAINERD"`, `image_type = "UBUNTU_CONTAINERD"`},
		{"", `resource_labels = { team = "a" }`, `resource_labels = { team = "a", cost = "b" }`},
		{`labels = { role = "a" }`, `labels = { role = "a", tier = "b" }`},
		{"", `tags = ["a"]`, `tags = ["a", "b"]`},
		{"", "taint {\nkey = \"k\"\nvalue = \"v\"\neffect = \"PREFER_NO_SCHEDULE\"\n}"},
		{"", "spot = true"},
		{"kubelet_config { pod_pids_limit = 2048 }", "kubelet_config { pod_pids_limit = 4096 }"},
		{"gvnic { enabled = false }", "gvnic { enabled = true }"},
	}
)

// choice says which way each of some knobs is written.
type choice []int

func choose(random *rand.Rand, knobs []knob) choice {
	var chosen choice
	for _, ways := range knobs {
		chosen = append(chosen, random.IntN(len(ways)))
	}
	return chosen
}

// turned returns the choice with up to most knobs set anew.
func (c choice) turned(random *rand.Rand, knobs []knob, most int) choice {
	turned := slices.Clone(c)
	for range random.IntN(most + 1) {
		i := random.IntN(len(knobs))
		turned[i] = (turned[i] + 1 + random.IntN(len(knobs[i])-1)) % len(knobs[i])
	}
	return turned
}

func (c choice) lines(knobs []knob) string {
	var lines []string
	for i, way := range c {
		lines = append(lines, knobs[i][way])
	}
	return strings.Join(lines, "\n")
}

const clusters, poolsEach = 4, 4

// fleet returns a generated folder. With edits it differs from the one without in a few settings of each resource.
func fleet(edits *rand.Rand) string {
	random := rand.New(rand.NewPCG(*seed, 0))
	write := func(knobs []knob, most int) string {
		chosen := choose(random, knobs)
		if edits != nil {
			chosen = chosen.turned(edits, knobs, most)
		}
		return chosen.lines(knobs)
	}
	var file strings.Builder
	for c := range clusters {
		fmt.Fprintf(&file, `resource "google_container_cluster" "c%[1]d" {
name = "c%[1]d"
location = "us-central1-a"
initial_node_count = 1
remove_default_node_pool = true
%[2]s
}
`, c, write(clusterKnobs, 2))
		for p := range poolsEach {
			fmt.Fprintf(&file, "resource \"google_container_node_pool\" \"c%[1]dp%[2]d\" {\nname = \"p%[2]d\"\ncluster = google_container_cluster.c%[1]d.id\n",
				c, p)
			fmt.Fprintf(&file, "%s\nnode_config {\n%s\n}\n}\n", write(poolKnobs, 1), write(nodeKnobs, 2))
		}
	}
	if edits == nil {
		return file.String() + otherShapes
	}
	return file.String() + otherEdits.Replace(otherShapes)
}

// otherShapes holds what is not generated: a default pool, a pool inside its
// cluster, an autoscaled pool, a cluster's zones and an upgrade.
const otherShapes = `
resource "google_container_cluster" "plain" {
name = "plain"
location = "us-central1-a"
initial_node_count = 2
node_config { machine_type = "e2-standard-2" }
}
resource "google_container_cluster" "inline" {
name = "inline"
location = "us-central1-a"
min_master_version = "1.34"
node_pool {
name = "a"
node_count = 3
}
}
resource "google_container_cluster" "regional" {
name = "regional"
location = "us-central1"
node_locations = ["us-central1-a", "us-central1-b"]
initial_node_count = 1
remove_default_node_pool = true
}
resource "google_container_node_pool" "scaled" {
count = 1
name = "scaled${count.index}"
cluster = google_container_cluster.regional.id
initial_node_count = 2
autoscaling {
min_node_count = 1
max_node_count = 4
}
}
`

var otherEdits = strings.NewReplacer(`"e2-standard-2"`, `"e2-standard-8"`, `"1.34"`, `"1.35"`, "node_count = 3", "node_count = 1",
	`, "us-central1-b"`, "", "\ncount = 1", "\ncount = 2", "max_node_count = 4", "max_node_count = 6")

func TestTheFolderAndTheProvidersPlanGiveTheSameImpact(t *testing.T) {
	t.Parallel()
	theirs, ours := testenv.Start(t, sim.Options{Speed: instant}), testenv.Start(t, sim.Options{})
	theirDir, ourDir := testenv.Dir(t, map[string]string{"main.tf": fleet(nil)}), testenv.Dir(t, map[string]string{"main.tf": fleet(nil)})
	theirs.Init(theirDir, "tofu")
	theirs.Must(theirDir, "tofu", "apply", "-auto-approve", "-parallelism=30")
	ours.Must(ourDir, "slipway", "apply", "--auto-approve", "--wait", "vms")

	effects := map[string]bool{}
	for round := range *rounds {
		edited := fleet(rand.New(rand.NewPCG(*seed, uint64(round)+1)))
		testenv.Write(t, filepath.Join(theirDir, "main.tf"), edited)
		testenv.Write(t, filepath.Join(ourDir, "main.tf"), edited)
		writePlan(t, theirs, theirDir)

		fromPlan := reportOf(t, theirs.Run(theirDir, "slipway", "check", "--json", "--plan", "plan.json"))
		for _, entry := range fromPlan.Impact {
			effects[entry.Effect] = true
		}
		want := fromPlan.byAddress()
		compare := func(name string, result testenv.Result, options ...cmp.Option) {
			if diff := cmp.Diff(want, reportOf(t, result).byAddress(), options...); diff != "" {
				t.Errorf("round %d: %s differs from the provider's plan (-):\n%s", round, name, diff)
			}
		}
		compare("plan of what slipway built", ours.Run(ourDir, "slipway", "plan", "--json"))
		compare("check --plan --offline", theirs.Run(theirDir, "slipway", "check", "--json", "--plan", "plan.json", "--offline"))
		// Only Terraform's state tells a removed taint or cluster label from one that someone else set. Both are harmless.
		harmless := cmpopts.IgnoreMapEntries(func(_, line string) bool { return strings.HasPrefix(line, "none ") })
		compare("check of what the provider built", theirs.Run(theirDir, "slipway", "check", "--json"), harmless)
	}
	ownPlan, wrapped := theirs.Run(theirDir, "slipway", "check", "--plan", "plan.json"), theirs.Run(theirDir, "slipway", "tofu", "plan")
	if said := impactIn(wrapped.Stderr); said == "" || said != impactIn(ownPlan.Stdout) {
		t.Errorf("the wrapper and check --plan differ:\n%s\n%s", wrapped.Stderr, ownPlan.Stdout)
	}
	if len(effects) < 4 {
		t.Errorf("the edits brought out only %v", slices.Sorted(maps.Keys(effects)))
	}
}

// writePlan leaves the JSON of the provider's plan in plan.json.
func writePlan(t *testing.T, e *testenv.Env, dir string, flags ...string) {
	t.Helper()
	e.Must(dir, "tofu", append([]string{"plan", "-out=tfplan"}, flags...)...)
	testenv.Write(t, filepath.Join(dir, "plan.json"), e.Must(dir, "tofu", "show", "-json", "tfplan").Stdout)
}

func TestWhatOnlyAPlanShows(t *testing.T) {
	t.Parallel()
	const file = `resource "google_container_cluster" "main" {
name = "main"
location = "us-central1-a"
description = "first"
initial_node_count = 1
remove_default_node_pool = true
deletion_protection = false
}
resource "google_container_node_pool" "old" {
count = 1
name = "old"
cluster = google_container_cluster.main.name
location = "us-central1-a"
node_count = 2
}
resource "google_container_node_pool" "web" {
name_prefix = "web-"
cluster = google_container_cluster.main.id
node_count = 3
node_config { spot = false }
lifecycle { create_before_destroy = true }
}`
	e, dir := testenv.Start(t, sim.Options{Speed: instant}), testenv.Dir(t, map[string]string{"main.tf": file})
	e.Init(dir, "tofu")
	e.Must(dir, "tofu", "apply", "-auto-approve")

	const main, old, web = "google_container_cluster.main", "google_container_node_pool.old[0]", "google_container_node_pool.web"
	for name, c := range map[string]struct {
		edit, flags []string
		want        map[string]string
	}{
		"a pool removed and one succeeded": {edit: []string{"\ncount = 1", "\ncount = 0", "spot = false", "spot = true"},
			want: map[string]string{old: "pool-deleted 2 []", web: "pool-replaced 3 [node_config.spot]"}},
		"a pool that vanishes with its cluster": {edit: []string{"first", "second"},
			want: map[string]string{main: "cluster-replaced 5 [description]", old: "pool-deleted 2 []", web: "pool-replaced 3 []"}},
		"a destroy": {flags: []string{"-destroy"},
			want: map[string]string{main: "cluster-deleted 5 []", old: "pool-deleted 2 []", web: "pool-deleted 3 []"}},
	} {
		testenv.Write(t, filepath.Join(dir, "main.tf"), strings.NewReplacer(c.edit...).Replace(file))
		writePlan(t, e, dir, c.flags...)
		for _, offline := range []string{"--offline=false", "--offline"} {
			got := reportOf(t, e.Run(dir, "slipway", "check", "--json", "--plan", "plan.json", offline)).byAddress()
			delete(got, "totals")
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", name, offline, diff)
			}
		}
	}
}

// impactIn returns the part of some output that tells the impact.
func impactIn(output string) string {
	return regexp.MustCompile(`(?s)Impact on what is running:.*?In all:[^\n]*`).FindString(output)
}
