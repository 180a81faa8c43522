//go:build unix

package chaos

import (
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// TestRealProcess does to the real binary, over real HTTP, what TestClusters
// does in process: a real signal at some request, then two applies racing on
// empty disks.
func TestRealProcess(t *testing.T) {
	forSeeds(t, max(4, *runs/200), func(t *testing.T, seed uint64) {
		d, env := newDice(seed), testenv.Start(t, sim.Options{})
		m := randomModel(d)
		dir := testenv.Dir(t, map[string]string{"main.tf": m.terraform()})
		apply := func() *testenv.Process { return env.Spawn(env.Command(dir, "slipway", "apply", "--auto-approve")) }

		if seed%2 == 0 {
			if end := signalDuring(apply, env.Cloud, d, syscall.SIGKILL); end.Code != -1 {
				t.Fatalf("it outlived SIGKILL: %s", end)
			}
		} else if end := signalDuring(apply, env.Cloud, d, syscall.SIGINT); end.Code != 3 || !strings.Contains(end.Stderr, "slipway apply --auto-approve") {
			t.Fatalf("after SIGINT: %s", end)
		}

		env.LoseDisk()
		for _, racer := range []*testenv.Process{apply(), apply()} {
			if end := racer.Wait(); end.Code != 0 {
				t.Fatalf("a racing apply failed: %s", end)
			}
		}
		unnamed := slices.DeleteFunc(env.Cloud.Deletions(), func(deleted sim.Deletion) bool { return m.isTemporary(deleted.Cluster, deleted.Pool) })
		if amiss := m.amiss(env.Cloud); amiss != "" || len(unnamed) > 0 {
			t.Errorf("%s; deleted: %+v", amiss, unnamed)
		}
	})
}

// signalDuring starts a process, and signals it at its first write or some requests later.
func signalDuring(start func() *testenv.Process, cloud *sim.Cloud, d dice, signal os.Signal) testenv.Result {
	delay := int64(d.upTo(3) * d.upTo(5))
	started := make(chan *testenv.Process, 1)
	var sinceFirstWrite atomic.Int64
	strike := func(r sim.Request) {
		counts := r.Write || sinceFirstWrite.Load() > 0
		if counts && sinceFirstWrite.Add(1) == 1+delay {
			process := <-started
			_ = process.Signal(signal) // Wait tells whether it arrived.
			process.Wait()
		}
	}
	defer cloud.Inject(pick(d, sim.Before(strike), sim.After(strike)))()
	process := start()
	started <- process
	return process.Wait()
}
