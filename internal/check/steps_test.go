package check_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// These tests hold quota to the most that the steps take at any one time. Each node has two vCPUs.

// withPools seeds the cluster c with pools of these sizes, named p0, p1 and so on.
func withPools(sizes ...int64) setup {
	c := container.Cluster{Name: "c"}
	for i, size := range sizes {
		c.NodePools = append(c.NodePools, &container.NodePool{Name: fmt.Sprint("p", i), InitialNodeCount: size})
	}
	return seed(zone, c)
}

// poolsOf declares pools of the cluster c with these arguments, named as withPools does.
func poolsOf(bodies ...string) (files string) {
	for i, body := range bodies {
		name := fmt.Sprint("p", i)
		files += block("google_container_node_pool", name, body, `name = "`+name+`"`, `cluster = "c"`, `location = "`+zone+`"`, "node_count = 2")
	}
	return files
}

func TestOnePoolShrinksAsAnotherGrows(t *testing.T) {
	full := with(withPools(7, 2), quota("CPUS", 18, 0))
	runTrials(t, cause.QuotaCPU, []trial{
		{name: "slipway shrinks first", files: poolsOf("node_count = 2", "node_count = 7"), cloud: full},
		{name: "Terraform may not", files: poolsOf("node_count = 2", "node_count = 7") + foreign, cloud: full, want: check.Warning, says: "nothing sets that order"},
		{name: "Terraform does if it is told", files: poolsOf("node_count = 2", "node_count = 7; depends_on = [google_container_node_pool.p0]") + foreign, cloud: full},
		{name: "too little comes back", files: poolsOf("node_count = 3", "node_count = 7"), cloud: full, want: check.Error, says: "give back 8"},
		{name: "too little under Terraform", files: poolsOf("node_count = 3", "node_count = 7") + foreign, cloud: full, want: check.Error},
	})
}

func TestRecreatingNodesNeedsRoomForOneMore(t *testing.T) {
	const image, machine = `node_config { image_type = "UBUNTU_CONTAINERD" }`, `node_config { machine_type = "e2-standard-2" }`
	free := func(cpus float64) []setup { return with(withPools(2, 2), quota("CPUS", 8+cpus, 0)) }
	planned := plan(change(poolAddress, "update",
		`"name":"p0","cluster":"c","location":"us-central1-a","node_config":[{"image_type":"COS_CONTAINERD"}]`,
		`"name":"p0","cluster":"c","location":"us-central1-a","node_config":[{"image_type":"UBUNTU_CONTAINERD"}]`))
	runTrials(t, cause.QuotaCPU, []trial{
		{name: "an image", files: poolsOf(image), cloud: free(0), want: check.Error, says: "surge node"},
		{name: "an image in a plan", files: planned, cloud: free(0), want: check.Error},
		{name: "a machine type", files: poolsOf(machine), cloud: free(0), want: check.Error},
		{name: "one fits", files: poolsOf(machine), cloud: free(2)},
		{name: "two pools take turns", files: poolsOf(image, machine), cloud: free(2)},
		{name: "no surge", files: poolsOf(image + "; upgrade_settings { max_surge = 0; max_unavailable = 1 }"), cloud: free(0)},
		{name: "a change that recreates nothing", files: poolsOf(`node_config { labels = { a = "b" } }`), cloud: free(0)},
		{name: "larger machines fit, but not the last old one beside them", files: poolsOf(`node_config { machine_type = "e2-standard-4" }`), cloud: free(4), want: check.Error},
		{name: "larger machines fit", files: poolsOf(`node_config { machine_type = "e2-standard-4" }`), cloud: free(6)},
	})
}

func TestAReplacementNeedsRoomForBothCopies(t *testing.T) {
	t.Parallel()
	for name, naming := range map[string]string{"successor": `name = null; name_prefix = "p-"`, "bridge": `name = "p"`} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := start(t, sim.Options{Speed: testenv.Speed}, quota("CPUS", 6, 0))
			e.Set("SLIPWAY_STACK=test")
			before := cluster("remove_default_node_pool = true") + pool(naming+"; node_count = 2")
			e.Must(folder(t, before), "slipway", "apply", "--auto-approve", "--wait=vms")
			e.Cloud.ClearRequests()

			after := strings.Replace(before, "node_count = 2", "node_count = 2; node_config { spot = true }", 1)
			if report := runBinary(t, e, after); severityOf(of(report, cause.QuotaCPU)) != check.Warning {
				t.Errorf("before anyone has consented, it is a warning: %+v", report.Findings)
			}
			replace := []string{"apply", "--auto-approve", "--wait=vms", "--replace", poolAddress}
			result := e.Run(folder(t, after), "slipway", replace...)
			if result.Code != 1 || !strings.Contains(result.Output(), "[quota-cpu]") || len(e.Cloud.Writes()) > 0 {
				t.Errorf("writes: %v\n%s", e.Cloud.Writes(), result)
			}
			e.Must(folder(t, after), "slipway", append(replace, "--no-roll")...)
		})
	}
}

func TestTerraformsReplacementsInTheirOwnOrder(t *testing.T) {
	const stored = `"name":"p0","cluster":"c","location":"us-central1-a","node_count":2`
	replaced := func(actions string) string {
		return plan(change(poolAddress, actions, stored, strings.Replace(stored, `"name":"p0"`, `"name_prefix":"p-"`, 1)))
	}
	full := with(withPools(2), quota("CPUS", 4, 0))
	runTrials(t, cause.QuotaCPU, []trial{
		{name: "delete first", files: replaced("delete,create"), cloud: full},
		{name: "create first", files: replaced("create,delete"), cloud: full, want: check.Error},
	})
}

func TestATemporaryDefaultPoolIsCounted(t *testing.T) {
	t.Parallel()
	files := cluster("remove_default_node_pool = true; ip_allocation_policy { }") +
		pool(`node_count = 2; network_config { create_pod_range = true; pod_range = "own"; pod_ipv4_cidr_block = "10.100.0.0/20" }`)
	for limit, fits := range map[float64]bool{4: false, 6: true} {
		e := start(t, sim.Options{Speed: testenv.Speed}, quota("CPUS", limit, 0))
		result := e.Run(folder(t, files), "slipway", "apply", "--auto-approve", "--wait=vms")
		stopped := strings.Contains(result.Output(), "[quota-cpu]") && len(e.Cloud.Writes()) == 0
		if (result.Code == 0) != fits || stopped == fits {
			t.Errorf("with %v vCPUs, after %d writes: %s", limit, len(e.Cloud.Writes()), result)
		}
	}
}

func TestApplyCountsAPoolWhoseSizeIsNotDeclared(t *testing.T) {
	t.Parallel()
	e := start(t, sim.Options{Speed: testenv.Speed}, quota("CPUS", 4, 0))
	e.Set("SLIPWAY_STACK=test")
	files := func(image string) string {
		return folder(t, pooled(`node_count = null; initial_node_count = 2; node_config { image_type = "`+image+`" }`))
	}
	e.Must(files("COS_CONTAINERD"), "slipway", "apply", "--auto-approve", "--wait=vms")
	e.Cloud.ClearRequests()
	result := e.Run(files("UBUNTU_CONTAINERD"), "slipway", "apply", "--auto-approve", "--wait=vms")
	if result.Code != 1 || !strings.Contains(result.Output(), "surge node") || len(e.Cloud.Writes()) > 0 {
		t.Errorf("writes: %v\n%s", e.Cloud.Writes(), result)
	}
}

// Whatever the sizes, check must pass exactly those resizes that the quota can hold in the end.
func TestResizesFailOnlyIfTheirSumDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		before, bodies := make([]int64, 3), make([]string, 3)
		var running, wanted int64
		for i := range before {
			size := random.Int64N(6)
			before[i], bodies[i] = 1+random.Int64N(5), fmt.Sprint("node_count = ", size)
			running, wanted = running+before[i], wanted+size
		}
		limit := running + random.Int64N(3)
		e := start(t, sim.Options{}, withPools(before...), quota("CPUS", float64(2*limit), 0))
		for _, others := range []string{"", foreign} {
			if report := run(t, e, poolsOf(bodies...)+others); report.Failed() != (wanted > limit) {
				t.Errorf("from %v to %q within %d nodes: %+v", before, bodies, limit, report.Findings)
			}
		}
	}
}

func TestAFailedCreateIsCheckedAsItsRebuildWouldBe(t *testing.T) {
	t.Parallel()
	e := start(t, sim.Options{Speed: testenv.Speed, Scenario: "service-agent-role-missing"})
	e.Set("SLIPWAY_STACK=test")
	if result := e.Run(folder(t, cluster("")), "slipway", "apply", "--auto-approve", "--skip", "service-agent-role-missing"); result.Code != 1 {
		t.Fatal(result)
	}
	e.Cloud.ClearRequests()
	for _, stack := range []string{"test", "another"} {
		for _, files := range []string{cluster(""), cluster("") + foreign} {
			if report := runBinary(t, e, files, "--stack", stack); severityOf(of(report, cause.ServiceAgentRoleMissing)) != check.Error {
				t.Errorf("%s: %+v", stack, report)
			}
		}
	}
}
