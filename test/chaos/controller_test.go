package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
)

const instanceCluster = "krmapihost-kcc"

// TestController creates a Config Controller instance beside someone else's,
// reads it, and deletes it.
func TestController(t *testing.T) {
	forSeeds(t, *runs/20, func(t *testing.T, seed uint64) {
		play(t, seed, false, func(w *world) {
			if end := w.run(fate{}, "controller", "create", bystander, "--location", "us-east4", "--full-management", "--async"); end.code != 0 {
				w.fatalf("the bystander was not created")
			}
			create := instanceCommand("create", pick(w.dice, nil, []string{"--full-management"}, []string{"--full-management", "--use-private-endpoint"})...)
			w.createInstance(create)
			w.readInstance(create)
			w.deleteInstance()
		})
	})
}

func instanceCommand(verb string, flags ...string) []string {
	return append([]string{"controller", verb, "kcc", "--location", "us-east4"}, flags...)
}

func (w *world) createInstance(create []string) {
	w.spoilInstance()
	w.usuallyHurry()
	w.endure(func() string {
		if have := w.cloud.Cluster(instanceCluster); have == nil || have.Status != "RUNNING" {
			return "its cluster is not running"
		}
		if state := w.run(fate{}, instanceCommand("describe", "--format", "value(state)")...).output; state != "RUNNING\n" {
			return "the instance is " + state
		}
		return w.uncredentialed(instanceCluster)
	}, create...)
	if built := w.built(instanceCluster); built > 1+w.failures || len(w.cloud.Deletions()) > 0 {
		w.fatalf("the cluster was built %d times, with deletions %v", built, w.cloud.Deletions())
	}
}

func (w *world) readInstance(create []string) {
	w.cloud.ClearRequests()
	if err := os.Remove(filepath.Join(w.home, "kubeconfig")); err != nil {
		w.t.Fatal(err)
	}
	w.endure(func() string { return w.uncredentialed(instanceCluster) }, instanceCommand("get-credentials")...)
	w.endure(func() string { return "" }, "controller", "list")
	if end := w.run(fate{}, create...); end.code != 0 || len(w.cloud.Writes()) > 0 {
		w.fatalf("reading, and a second create, ended with %d after %d writes", end.code, len(w.cloud.Writes()))
	}
}

func (w *world) deleteInstance() {
	w.name(instanceCluster, "")
	w.endure(func() string {
		listed := w.run(fate{}, "controller", "list", "--format", "value(name.basename())").output
		if w.cloud.Cluster(instanceCluster) != nil || listed != bystander+"\n" {
			return fmt.Sprintf("its cluster remains, or the instances are %q", listed)
		}
		return ""
	}, instanceCommand("delete", "--quiet")...)
	if deleted := w.cloud.Deletions(); len(deleted) != 1 {
		w.fatalf("the deletions are %+v", deleted)
	}
}

// spoilInstance may have the first create end badly, in word or in fact.
func (w *world) spoilInstance() {
	outcomes := []sim.Outcome{
		{Message: sim.Unhealthy, Leaves: sim.Healthy},
		{Takes: 35 * time.Minute},
		{Unrecorded: true},
		{Expires: true},
		{Message: "Failed to create cluster"},
		{Takes: 9 * time.Minute, VMError: sim.Stockout(), Unrecorded: true},
	}
	if i := w.dice.upTo(len(outcomes) + 3); i < len(outcomes) {
		o := outcomes[i]
		w.logf("the first create ends as %.60v", o)
		w.cloud.Inject(sim.End(o).On("krmApiHosts.create").Times(1))
		if o.Leaves != sim.Healthy && (o.Message != "" || o.VMError != nil) {
			w.failures = 1
		}
	}
}

// built counts the creates of a cluster that GKE still remembers.
func (w *world) built(cluster string) int {
	return len(slices.DeleteFunc(w.cloud.Operations(), func(op *container.Operation) bool {
		return op.OperationType != "CREATE_CLUSTER" || !strings.HasSuffix(op.TargetLink, "/"+cluster)
	}))
}

// uncredentialed says what is amiss unless kubectl would now talk to the cluster.
func (w *world) uncredentialed(cluster string) string {
	config, _ := os.ReadFile(filepath.Join(w.home, "kubeconfig"))
	if !strings.Contains(string(config), "current-context: gke_demo-project_us-east4_"+cluster+"\n") {
		return fmt.Sprintf("the kubeconfig is %q", config)
	}
	return ""
}
