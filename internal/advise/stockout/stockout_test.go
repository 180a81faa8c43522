package stockout_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/advise/stockout"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const cluster = `resource "google_container_cluster" "main" {
  name                     = "main"
  location                 = "us-central1-a"
  remove_default_node_pool = true
  initial_node_count       = 1
}
resource "google_container_node_pool" "base" {
  name       = "base"
  cluster    = google_container_cluster.main.id
  node_count = 1
}
`

func withPool(arguments string) string {
	return cluster + "resource \"google_container_node_pool\" \"apps\" {\n  name = \"apps\"\n  cluster = google_container_cluster.main.id\n  node_count = 2\n" + arguments + "}\n"
}

func machine(name string) string { return "node_config {\n  machine_type = \"" + name + "\"\n}\n" }

// meetStockout applies the files, and returns the advice that the failed run ends with.
func meetStockout(t *testing.T, files string, edit func(*sim.Project), faults ...sim.Fault) (e *testenv.Env, dir string, advice stockout.Advice) {
	t.Helper()
	e, dir = testenv.Start(t, sim.Options{Speed: 5000}), testenv.Dir(t, map[string]string{"main.tf": files})
	e.Cloud.EditProject(testenv.Project, edit)
	e.Cloud.Inject(faults...)
	run := e.Run(dir, "slipway", "apply", "--auto-approve", "--json")
	lines := strings.Split(strings.TrimSpace(run.Stdout), "\n")
	var result struct{ Stockouts []stockout.Advice }
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &result); err != nil || run.Code != 1 || len(result.Stockouts) == 0 {
		t.Fatal(err, run)
	}
	if len(result.Stockouts) > 1 || strings.Contains(run.Output(), "in stock") {
		t.Fatal("it blames a second pool, or claims to know of stock:", run)
	}
	return e, dir, result.Stockouts[0]
}

// carryOut makes an edit as a person would, from its file, line and text.
func carryOut(t *testing.T, dir string, edit stockout.Edit) {
	t.Helper()
	path := filepath.Join(dir, edit.File)
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(content), "\n")
	if edit.Adds {
		lines = slices.Insert(lines, edit.Line, edit.HCL)
	} else {
		lines[edit.Line-1] = edit.HCL
	}
	testenv.Write(t, path, strings.Join(lines, "\n"))
}

func outOf(stock ...string) func(*sim.Project) {
	return func(p *sim.Project) { p.OutOfStock = stock }
}

func TestThePrintedEditAndOneMoreApplyEndReady(t *testing.T) {
	const defaultPool = "resource \"google_container_cluster\" \"main\" {\n  name = \"main\"\n  location = \"LOCATION\"\n  initial_node_count = 1\n}\n"
	const gpu = "node_config {\n machine_type = \"n1-standard-4\"\n guest_accelerator {\n type = \"nvidia-tesla-p100\"\n count = 1\n }\n}\n"
	for name, c := range map[string]struct {
		files, stock string
		edit         int
		hcl          string
		consequence  stockout.Consequence
	}{
		"another zone":   {withPool(machine("n2-standard-4")), "us-central1-a/n2-standard-4", 0, `node_locations = ["us-central1-b"]`, stockout.BuildsAgain},
		"another family": {withPool(machine("n2-highmem-4")), "us-central1-a/n2-highmem-4", 1, `machine_type = "n2d-highmem-4"`, stockout.BuildsAgain},
		"one zone of two": {withPool("node_locations = [\"us-central1-b\", \"us-central1-c\"]\n" + machine("c2-standard-4")), "us-central1-c", 0,
			`node_locations = ["us-central1-a", "us-central1-b"]`, stockout.BuildsAgain},
		"a GPU": {withPool("node_locations = [\"us-central1-c\"]\n" + gpu), "us-central1-c", 0, `node_locations = ["us-central1-f"]`, stockout.BuildsAgain},
		"a regional default pool": {strings.Replace(defaultPool, "LOCATION", "us-central1", 1), "us-central1-b", 0,
			`node_locations = ["us-central1-a", "us-central1-c", "us-central1-f"]`, stockout.BuildsAgain},
		"a zonal default pool": {strings.Replace(defaultPool, "LOCATION", "us-central1-a", 1), "us-central1-a", 0, `location = "us-central1-b"`, stockout.MakesNewCluster},
		"a default machine": {strings.Replace(defaultPool, "LOCATION", "us-central1-a", 1), "us-central1-a/e2-medium", 1,
			"node_config {\n  machine_type = \"n2d-standard-2\"\n}", stockout.BuildsAgain},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e, dir, advice := meetStockout(t, c.files, outOf(c.stock))
			if len(advice.Edits) <= c.edit || advice.Edits[c.edit].HCL != c.hcl || advice.Edits[c.edit].Consequence != c.consequence {
				t.Fatalf("%+v", advice)
			}
			carryOut(t, dir, advice.Edits[c.edit])
			e.Must(dir, "slipway", "apply", "--auto-approve")
		})
	}
}

func TestWhatIsNotOfferedAllowedOrAffordableIsLeftOut(t *testing.T) {
	t.Parallel()
	_, _, advice := meetStockout(t, withPool(machine("n2-standard-4")), func(p *sim.Project) {
		p.OutOfStock = []string{"us-central1-a/n2-standard-4"}
		p.Unoffered = []string{"us-central1-b/n2-standard-4"}
		p.Policies["gcp.resourceLocations"] = sim.Policy{Denied: []string{"us-central1-c"}}
		p.Quotas["N2D_CPUS"] = sim.Quota{Limit: 7}
	})
	if !slices.Equal(advice.Zones, []string{"us-central1-f"}) || advice.OtherMachine != "n1-standard-4" {
		t.Fatalf("%+v", advice)
	}
}

func TestAStockoutThatOnlyTheOperationTellsOfGetsAdviceToo(t *testing.T) {
	t.Parallel()
	noGroups := sim.Refuse(http.StatusForbidden).If(func(r sim.Request) bool { return strings.HasPrefix(r.Call, "instanceGroupManagers.") })
	_, _, advice := meetStockout(t, withPool("node_config {\n spot = true\n}\n"), outOf(), noGroups,
		sim.End(sim.Outcome{VMError: sim.Stockout()}).On("nodePools.create"))
	if advice.Pool.Pool != "apps" || slices.Contains(advice.Zones, "us-central1-a") || len(advice.Edits) != 2 {
		t.Fatalf("%+v", advice)
	}
}

func TestAdviceComesWhileTheCreateIsStillRunning(t *testing.T) {
	t.Parallel()
	e, dir := testenv.Start(t, sim.Options{Speed: 1000}), testenv.Dir(t, map[string]string{"main.tf": withPool(machine("n2-standard-4"))})
	isApps := func(pool *container.NodePool) bool { return pool.Name == "apps" }
	e.Cloud.Inject(sim.End(sim.Outcome{Takes: 1000 * time.Hour, VMError: sim.Stockout(), Pools: isApps}).On("clusters.create"))
	run := e.Run(dir, "slipway", "apply", "--auto-approve", "--timeout", "3s")
	advised, stopped := strings.Index(run.Stderr, "add this to the block at main.tf:12"), strings.Index(run.Stderr, "Ways out")
	if run.Code != 3 || advised < 0 || advised > stopped || !strings.Contains(run.Stderr, "replaces nothing") {
		t.Fatal(run)
	}
}
