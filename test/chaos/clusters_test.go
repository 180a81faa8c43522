package chaos

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const bystander = "bystander"

// TestClusters plays one story about a random folder for each seed.
func TestClusters(t *testing.T) {
	forSeeds(t, *runs, func(t *testing.T, seed uint64) { play(t, seed, false, clusterStory) })
}

// TestASeedRepeats plays seeds twice, and compares every request and its time.
func TestASeedRepeats(t *testing.T) {
	forSeeds(t, max(30, *runs/100), func(t *testing.T, seed uint64) {
		var traces [2][]string
		for i := range traces {
			traces[i] = slices.Compact(slices.Sorted(slices.Values(play(t, seed, true, clusterStory).trace)))
		}
		for i, line := range traces[0] {
			if i >= len(traces[1]) || traces[1][i] != line {
				t.Fatalf("after %v\none play had %v\nthe other had %v", traces[0][max(0, i-3):i], line, traces[1][i:min(i+1, len(traces[1]))])
			}
		}
		if len(traces[0]) == 0 || len(traces[0]) != len(traces[1]) {
			t.Errorf("the plays made %d and %d requests", len(traces[0]), len(traces[1]))
		}
	})
}

func clusterStory(w *world) {
	story := pick(w.dice, build, build, build, change, change, change, destroy, fallIll, fallIll, secondFolder, roll)
	story(w)
}

// build applies a folder to an empty project, where one create may end badly.
func build(w *world) {
	m := randomModel(w.dice)
	w.addBystander()
	w.spoilCreates()
	w.usuallyHurry()
	w.endureApply(m)
}

// change edits a folder that has been applied, sometimes after others have added pools.
func change(w *world) {
	m := randomModel(w.dice)
	w.setUp(m)
	if w.dice.oneIn(2) {
		w.addStrangersPools(m[0])
	}
	w.letTimePass()
	w.usuallyHurry()
	flags := w.edit(&m)
	w.endureApply(m, flags...)
}

// destroy deletes what a folder has built, unless that was protected at the last apply.
func destroy(w *world) {
	m := randomModel(w.dice)
	protected := w.dice.oneIn(3)
	m[0].protected = protected
	w.addBystander()
	w.setUp(m)
	w.usuallyHurry()
	m[0].protected = false
	w.write(m)
	if protected {
		w.refuse("destroy", "--auto-approve", w.dir)
		return
	}
	for _, c := range m {
		w.name(c.name, "")
	}
	w.endure(func() string { return model{}.amiss(w.cloud) }, "destroy", "--auto-approve", w.dir)
}

// fallIll puts a cluster or pool that has run into ERROR, looking as much like
// a failed create as it can. Apply must keep it, and print the way to replace it.
func fallIll(w *world) {
	m := randomModel(w.dice)[:1]
	c := m[0]
	c.protected = w.dice.oneIn(2)
	if w.dice.oneIn(2) {
		w.logf("the create ends as unhealthy, and recovers")
		w.cloud.Inject(sim.End(sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Settling, Takes: time.Second, After: time.Second}).Times(1))
	}
	w.setUp(m)
	w.hurry(time.Second)
	message := w.hideThatItRan()
	sick := ""
	if len(c.pools) > 0 && w.dice.oneIn(2) {
		sick = pick(w.dice, c.pools...).liveName(w.cloud, c)
		w.cloud.BreakVMs(c.name, sick, sim.Stockout())
		w.cloud.EditPool(c.name, sick, func(p *container.NodePool) { p.Status, p.StatusMessage = "ERROR", message })
	} else {
		w.cloud.EditCluster(c.name, func(c *container.Cluster) { c.Status, c.StatusMessage = "ERROR", message })
	}
	w.logf("%s/%s goes to ERROR", c.name, sick)
	advice := w.refuse("apply", "--auto-approve", w.dir)

	flags := printedReplacements(advice)
	if len(flags) == 0 {
		w.fatalf("the refusal is a dead end")
	}
	if w.dice.oneIn(3) {
		c.protected = false
		w.name(c.name, sick)
		w.endureApply(m, flags...)
	}
}

// hideThatItRan takes away all but one of the signs that tell a later illness
// from a failed create. It returns the error to fall ill with.
func (w *world) hideThatItRan() (message string) {
	message = pick(w.dice, sim.Unhealthy, sim.Unhealthy, "Failed to create cluster", "")
	switch w.dice.upTo(4) {
	case 0:
		w.logf("it grows old")
		time.Sleep(pick(w.dice, 24*time.Hour, 90*24*time.Hour))
	case 1:
		w.logf("its operations expire")
		w.cloud.ExpireOperations()
	case 2:
		w.logf("operations can no longer be listed")
		w.cloud.Inject(w.unreadableOperations())
	case 3:
		message = pick(w.dice, "The key is disabled.", `All cluster resources were brought up, but: component "etcd-0" is unhealthy`)
	}
	time.Sleep(10 * time.Minute / speed)
	return message
}

// secondFolder runs a copy of a folder, or another workspace of it, against the first one's clusters.
func secondFolder(w *world) {
	m := randomModel(w.dice)
	w.setUp(m)
	if w.dice.oneIn(2) {
		w.dir += "-copy"
	} else {
		w.environ = []string{"TF_WORKSPACE=staging"}
	}
	w.cloud.ClearRequests()
	w.write(m)
	switch w.dice.upTo(3) {
	case 0:
		w.refuse("destroy", "--auto-approve", w.dir)
	case 1:
		m[0].labels["team"] = "b"
		w.write(m)
		w.refuse("apply", "--auto-approve", w.dir, "--replace", m[0].address())
	case 2:
		w.write(model{{name: "other", location: "us-central1-a", keepsDefault: true}})
		if end := w.run(fate{}, "plan", w.dir); end.code != 0 || strings.Contains(end.output, "--prune") {
			w.fatalf("the plan failed, or suggests pruning")
		}
		w.cloud.Inject(sim.Refuse(http.StatusForbidden).On("clusters.create"))
		w.refuse("apply", "--auto-approve", w.dir, "--prune", m[0].name)
	}
	for _, write := range w.cloud.Writes() {
		if write.Call != "clusters.create" {
			w.fatalf("the first folder's cluster was sent %v", write)
		}
	}
}

// write puts the model into the folder.
func (w *world) write(m model) {
	source := m.terraform()
	testenv.Write(w.t, filepath.Join(w.dir, "main.tf"), source)
	w.logf("%s", source)
	w.oracle.temporary = m.isTemporary
}

// setUp applies the model quickly and in peace.
func (w *world) setUp(m model) {
	w.t.Helper()
	defer w.hurry(time.Second)()
	w.write(m)
	if end := w.run(fate{}, "apply", "--auto-approve", w.dir); end.code != 0 {
		w.fatalf("the first apply ended with %d", end.code)
	}
	w.judgeDeletions()
}

// usuallyHurry shortens the operations of most stories, since polls are most of a story's cost.
func (w *world) usuallyHurry() {
	if !w.dice.oneIn(8) {
		w.hurry(time.Duration(1+w.dice.upTo(50)) * time.Second)
	}
}

// letTimePass may make the clusters old, so that GKE has forgotten their operations.
func (w *world) letTimePass() {
	if w.dice.oneIn(2) {
		time.Sleep(90 * 24 * time.Hour)
		w.cloud.ExpireOperations()
	}
}

func (w *world) addBystander() {
	if !w.dice.oneIn(3) {
		return
	}
	if err := w.cloud.Seed(testenv.Project, "us-central1-a", &container.Cluster{Name: bystander}); err != nil {
		w.t.Fatal(err)
	}
	w.oracle.strangers[w.cloud.Instance(bystander, "")] = true
}

// addStrangersPools has another tool add pools whose names look like ours.
func (w *world) addStrangersPools(c *cluster) {
	if c.autopilot {
		return
	}
	defer w.hurry(time.Second)()
	if !c.keepsDefault {
		c.strangers = append(c.strangers, "default-pool")
	}
	for _, p := range c.pools {
		if p.generated {
			c.strangers = append(c.strangers, p.name+"-"+terraformSuffix)
		}
	}
	for _, name := range c.strangers {
		pool := &container.NodePool{Name: name, InitialNodeCount: 1, Config: &container.NodeConfig{MachineType: machineType}}
		body, _ := json.Marshal(container.CreateNodePoolRequest{NodePool: pool})
		url := fmt.Sprintf("http://%s/container/v1/projects/%s/locations/%s/clusters/%s/nodePools", testenv.Refused, testenv.Project, c.location, c.name)
		req, _ := http.NewRequestWithContext(w.t.Context(), http.MethodPost, url, bytes.NewReader(body))
		req.Header.Set("Authorization", "Bearer stranger")
		resp, err := w.transport.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusOK {
			w.fatalf("the stranger's pool was refused: %v %v", resp, err)
		}
		resp.Body.Close()
		time.Sleep(time.Minute / speed)
		w.oracle.strangers[w.cloud.Instance(c.name, name)] = true
		w.logf("a stranger adds the pool %s", name)
	}
}

// spoilCreates may have one create end badly, in word or in fact.
func (w *world) spoilCreates() {
	if w.dice.oneIn(3) {
		return
	}
	outcome := pick(w.dice,
		sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Healthy},
		sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Settling},
		sim.Outcome{Message: sim.Unhealthy, Leaves: sim.Broken},
		sim.Outcome{Message: "Failed to create cluster", Leaves: sim.Broken},
		sim.Outcome{Message: "Failed to create cluster", Leaves: sim.Nothing},
		sim.Outcome{VMError: sim.Stockout()},
		sim.Outcome{Unrecorded: true},
	)
	outcome.Takes = 40 * time.Second
	call := pick(w.dice, "clusters.create", "clusters.create", "nodePools.create")
	w.logf("the first %s ends as %.60v", call, outcome)
	w.cloud.Inject(sim.End(outcome).On(call).Times(1))
	w.failures = 1
}

// endureApply endures an apply of the model. The same command must then change nothing.
func (w *world) endureApply(m model, flags ...string) {
	w.t.Helper()
	w.write(m)
	args := append([]string{"apply", w.dir}, flags...)
	w.endure(func() string { return m.amiss(w.cloud) }, append(args, "--auto-approve")...)
	w.cloud.ClearRequests()
	if end := w.run(fate{}, args...); end.code != 0 || len(w.cloud.Writes()) > 0 {
		w.fatalf("the same apply again ended with %d after %d writes", end.code, len(w.cloud.Writes()))
	}
}

// edit changes the model as a user might, and returns the flags that go with it.
func (w *world) edit(m *model) (flags []string) {
	if len(*m) > 1 && w.dice.oneIn(3) {
		gone := (*m)[1]
		*m = (*m)[:1]
		w.name(gone.name, "")
		flags = append(flags, "--prune", gone.name)
	}
	for _, c := range *m {
		if w.dice.oneIn(3) {
			c.labels = map[string]string{"owner": "b"}
		}
		for _, p := range slices.Clone(c.pools) {
			flags = append(flags, w.editPool(c, p)...)
		}
		if !c.autopilot && w.dice.oneIn(3) {
			c.pools = append(c.pools, randomPool(w.dice, fmt.Sprintf("q%d", len(c.pools)), c))
		}
	}
	return flags
}

func (w *world) editPool(c *cluster, p *pool) (flags []string) {
	switch w.dice.upTo(6) {
	case 0:
		p.size = 3
	case 1:
		p.most = 4 - p.most
	case 2:
		p.tier = pick(w.dice, "", "b")
	case 3:
		return w.prunePool(c, p)
	case 4:
		return w.replacePool(c, p)
	}
	return nil
}

func (w *world) prunePool(c *cluster, p *pool) (flags []string) {
	name := p.liveName(w.cloud, c)
	w.name(c.name, name)
	c.pools = slices.DeleteFunc(c.pools, func(other *pool) bool { return other == p })
	return []string{"--prune", c.name + "/" + name}
}

func (w *world) replacePool(c *cluster, p *pool) (flags []string) {
	w.name(c.name, p.liveName(w.cloud, c))
	p.spot = !p.spot
	return []string{"--replace", p.address(c)}
}
