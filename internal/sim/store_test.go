package sim_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

func TestWorkGoesOnBetweenCommands(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		open := func() *rig { return newRig(t, sim.Options{Dir: dir}) }
		must(open().create(small()))
		time.Sleep(time.Hour)
		must(open().pools.Update(web+"/nodePools/default-pool", &container.UpdateNodePoolRequest{DiskSizeGb: 30}).Do())
		want(t, "meanwhile", open().statuses(), "RUNNING RECONCILING")
		time.Sleep(time.Hour)
		want(t, "disk", open().Pool("web", "default-pool").Config.DiskSizeGb, 30)
	})
}

func TestAScenariosEditsEndWithItAndItsFaultsStaySpent(t *testing.T) {
	dir := t.TempDir()
	attempt := func(scenario string) string {
		r := newRig(t, sim.Options{Dir: dir, Scenario: scenario})
		r.EditProject(project, func(p *sim.Project) { p.Quotas["CPUS"] = sim.Quota{Limit: p.Quotas["CPUS"].Limit + 10} })
		defer r.Remove("web", "")
		return r.outcome(small())
	}
	const bare = "Failed to create cluster"
	for i, step := range [][2]string{{"service-agent-role-missing", bare}, {"service-agent-role-missing", bare}, {"", ""}, {"create-fails", bare}, {"create-fails", ""}, {"service-agent-role-missing", bare}} {
		want(t, fmt.Sprint("step ", i), attempt(step[0]), step[1])
	}
	want(t, "own edits", newRig(t, sim.Options{Dir: dir}).Project(project).Quotas["CPUS"].Limit, 60)
}

func TestCloudsShareAWorld(t *testing.T) {
	dir := t.TempDir()
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			r := newRig(t, sim.Options{Dir: dir})
			for i := range 5 {
				if _, err := r.create(&container.Cluster{Name: fmt.Sprint("c", i), InitialNodeCount: 1}); err != nil {
					wantError(t, err, 409, "Already exists")
				}
			}
		})
	}
	racers.Wait()
	r := newRig(t, sim.Options{Dir: dir})
	want(t, "operations", len(r.Operations()), 5)
	want(t, "reset", sim.Reset(dir), nil)
	want(t, "clusters after a reset", len(r.Clusters()), 0)
}

func TestAKillLosesAtMostTheRequestInHand(t *testing.T) {
	dir := t.TempDir()
	file, r := filepath.Join(dir, "world.jsonl"), newRig(t, sim.Options{Dir: dir})
	r.seed(small())
	whole := len(must(os.ReadFile(file)))
	must(r.addPool(autoscaled("a")))
	journal := must(os.ReadFile(file))
	for _, size := range []int{whole + 1, (whole + len(journal)) / 2, len(journal) - 1} {
		testenv.Write(t, file, string(journal[:size]))
		next := newRig(t, sim.Options{Dir: dir})
		want(t, "after the kill", next.statuses(), "RUNNING RUNNING")
		must(next.addPool(autoscaled("a")))
		want(t, "after a retry", newRig(t, sim.Options{Dir: dir}).statuses(), "RUNNING RUNNING PROVISIONING")
	}
}

func TestHistoryIsCompacted(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, sim.Options{Dir: dir})
	r.seed(small())
	for i := range int64(150) {
		r.Resize("web", "default-pool", i)
	}
	newRig(t, sim.Options{Dir: dir}).Resize("web", "default-pool", 7)
	want(t, "lines", strings.Count(string(must(os.ReadFile(filepath.Join(dir, "world.jsonl")))), "\n"), 4)
	want(t, "size", r.Sizes("web", "default-pool")[zone], 7)
}

func TestAnUnreadableWorldIsRefusedAndKept(t *testing.T) {
	for contents, words := range map[string]string{
		`{"format":2}` + "\n": "upgrade slipway",
		"":                    "damaged",
		`{"format":1,"epoch":"a"}` + "\nnonsense\n":                   "damaged",
		`{"format":1,"epoch":"a"}` + "\n" + `[{"cluster":{}}]` + "\n": "damaged",
	} {
		dir := testenv.Dir(t, map[string]string{"world.jsonl": contents})
		if _, err := sim.New(sim.Options{Dir: dir}); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: got %v, want %q", contents, err, words)
		}
		want(t, "file", string(must(os.ReadFile(filepath.Join(dir, "world.jsonl")))), contents)
	}
}

// The file is a world as format 1 was first written. It is never regenerated.
func TestFormat1StillOpens(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{"world.jsonl": string(must(os.ReadFile(filepath.Join("testdata", "world-1.jsonl")))) + "\r\n"})
	r := newRig(t, sim.Options{Dir: dir, Scenario: "pool-quota"})
	want(t, "statuses", r.statuses(), "RUNNING RUNNING ERROR")
	want(t, "pending update", r.Pool("web", "default-pool").Config.DiskSizeGb, 30)
	want(t, "VM error", must(r.compute.InstanceGroupManagers.ListErrors(project, zone, r.groupOf("a")).Do()).Items[0].Error.Code, "QUOTA_EXCEEDED")
	want(t, "project", r.Project(project).Quotas["CPUS"].Limit, 99)
	want(t, "operations", len(r.Operations()), 2)
	must(r.addPool(autoscaled("b")))
	r.Finish()
	want(t, "spent fault", r.Pool("web", "b").Status, "RUNNING")
}
