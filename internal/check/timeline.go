package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// This file turns steps into the nodes that they add and remove, and says when.
// Quotas and address ranges must hold the most that exist at any one time.

// A move is nodes that come or go.
type move struct {
	cluster *cluster
	// pool is the declared pool that the move serves. It may be nil for nodes that go.
	pool *pool
	// live is set if the nodes are like those of this live pool, and not like the declared one's.
	live *container.NodePool
	// removes is true for nodes that exist now and go.
	removes bool
	nodes   nodeCount
	role    role
	// from is when the nodes come or go, and until is when added nodes go again.
	from, until moment
	// guessed is true if the number of nodes that go could not be read.
	guessed bool
}

// role is what added nodes are for. Messages show it beside the pool's name.
type role string

// The roles.
const (
	lasting   role = ""
	successor role = "beside the pool that it replaces"
	bridge    role = "the bridge that holds its pods meanwhile"
	// surge is the one node without which GKE cannot begin to recreate a pool's nodes.
	surge role = "a surge node, while its nodes are recreated"
	// blueGreen is a second set of nodes, of a number that GKE decides.
	blueGreen role = "new nodes beside the old, for a blue-green upgrade"
	// fullSize is all the nodes that the autoscaler or a later upgrade may add.
	fullSize role = "at full size"
)

// An order is one way in which steps that do not wait for each other may fall.
type order int

const (
	// addingFirst is the worst case: nodes are added as early as the steps allow.
	addingFirst order = iota
	// removingFirst is the best case.
	removingFirst
)

// A moment is a time in a run, under each order. Time passes in rounds, which
// alternate between adding all the nodes that can be added and removing all
// that can be removed.
type moment [2]int

var (
	beforeTheRun = moment{-2, -2}
	never        = moment{math.MaxInt, math.MaxInt}
)

// nextAdding returns the first round from m on in which nodes are added.
func (m moment) nextAdding() moment {
	return moment{addingFirst: nextEven(m[addingFirst]), removingFirst: nextOdd(m[removingFirst])}
}

// nextRemoving returns the first round from m on in which nodes are removed.
func (m moment) nextRemoving() moment {
	return moment{addingFirst: nextOdd(m[addingFirst]), removingFirst: nextEven(m[removingFirst])}
}

func nextEven(n int) int { return n + n%2 }

func nextOdd(n int) int { return nextEven(n+1) - 1 }

func later(a, b moment) moment { return moment{max(a[0], b[0]), max(a[1], b[1])} }

// nodeCount is a number of nodes, with the arithmetic that gives it.
type nodeCount struct {
	total int64
	sum   string
}

// mostNodes is far beyond any cluster, and keeps the arithmetic from overflowing.
const mostNodes = 1 << 30

func nodesIn(zones, perZone int64) nodeCount {
	perZone = min(max(perZone, 0), mostNodes)
	sum := text.Count(int(perZone), "node")
	if zones > 1 {
		sum += fmt.Sprintf(" x %d zones", zones)
	}
	return nodeCount{perZone * zones, sum}
}

func (n nodeCount) minus(running int64) nodeCount {
	if running == 0 {
		return n
	}
	return nodeCount{max(n.total-running, 0), fmt.Sprintf("(%s - %d running)", n.sum, running)}
}

// timeline collects the moves of a pass. It is given each step after those that the step waits for.
type timeline struct {
	pass *pass
	// now is the time of the step at hand, and ended that of each earlier one.
	now   moment
	ended map[*plan.Step]moment
	// temporary holds the moves of the pools that the run creates only to delete them.
	temporary map[spec.ID]*move
}

func newTimeline(p *pass) *timeline {
	return &timeline{pass: p, ended: map[*plan.Step]moment{}, temporary: map[spec.ID]*move{}}
}

// add adds the moves of a step. target is nil unless the step serves a declared pool.
func (t *timeline) add(step *plan.Step, c *cluster, target *pool) {
	t.now = moment{}
	for _, earlier := range slices.Concat(step.Needs, step.After) {
		t.now = later(t.now, t.ended[earlier])
	}
	switch {
	case step.Kind == plan.DeleteCluster || step.Kind == plan.DeletePool:
		t.delete(step, c)
	case step.Kind == plan.CreatePool && target != nil:
		t.create(step, target)
	case step.Kind == plan.UpdatePool && step.Purpose == plan.AsDeclared && target != nil:
		t.update(step, target)
	}
	t.ended[step] = t.now
}

func (t *timeline) addNodes(p *pool, nodes nodeCount, why role) *move {
	t.now = t.now.nextAdding()
	m := &move{cluster: p.cluster, pool: p, nodes: nodes, role: why, from: t.now, until: never}
	t.pass.moves = append(t.pass.moves, m)
	return m
}

// removeAgain ends the nodes that an earlier move added.
func (t *timeline) removeAgain(m *move) {
	t.now = t.now.nextRemoving()
	m.until = t.now
}

func (t *timeline) removeNodes(c *cluster, live *container.NodePool, count int64) *move {
	t.now = t.now.nextRemoving()
	m := &move{cluster: c, live: live, removes: true, nodes: nodesIn(1, count), from: t.now, until: never}
	t.pass.moves = append(t.pass.moves, m)
	return m
}

func (t *timeline) delete(step *plan.Step, c *cluster) {
	if added := t.temporary[step.ID]; added != nil {
		t.removeAgain(added)
		return
	}
	for _, live := range deletedPools(step) {
		count, counted := t.pass.world.Nodes(live)
		if !counted {
			count = live.InitialNodeCount * zoneCountOf(live)
		}
		t.removeNodes(c, live, count).guessed = !counted
	}
}

func zoneCountOf(live *container.NodePool) int64 {
	return int64(max(len(live.Locations), len(live.InstanceGroupUrls), 1))
}

func (t *timeline) create(step *plan.Step, p *pool) {
	perZone := step.Request.InitialNodeCount
	nodes := nodesIn(p.zoneCount(), perZone)
	switch step.Purpose {
	case plan.Bridging:
		t.temporary[step.ID] = t.addNodes(p, nodes, bridge)
		return
	case plan.TemporaryDefault:
		t.temporary[step.ID] = t.addNodes(p, nodes, lasting)
		p.added = nodes.total
		return
	case plan.ReplacingCreateFirst:
		t.addNodes(p, nodes, successor)
	default:
		t.addNodes(p, nodes, lasting)
	}
	p.added = nodes.total
	t.addFullSize(p, perZone, 0)
}

// reshaping lists the arguments that change what each node takes of a quota.
var reshaping = []string{"node_config.machine_type", "node_config.disk_size_gb", "node_config.disk_type", "node_config.boot_disk"}

func (t *timeline) update(step *plan.Step, p *pool) {
	live := step.LivePool
	running, counted := t.pass.world.Nodes(live)
	if !counted {
		return
	}
	perZone, zones, resizes := t.pass.world.Resize(step)
	size := nodesIn(1, running)
	if resizes && p.whyUnknown("node_locations") == "" {
		size = nodesIn(zones, perZone)
	}

	if size.total < running {
		t.removeNodes(p.cluster, live, running-size.total)
		running = size.total
	}
	reshaped := false
	if running > 0 && slices.ContainsFunc(step.Changes, recreatesNodesNow) {
		reshaped = t.recreate(p, live, running)
	}
	if size.total > running {
		p.added = t.addNodes(p, size.minus(running), lasting).nodes.total
	}

	switch {
	case reshaped:
		t.addFullSize(p, perZone, 0) // The nodes that run now are counted as removed.
	case p.sends("node_count", "node_locations", "autoscaling", "upgrade_settings"):
		t.addFullSize(p, perZone, running)
	}
}

func recreatesNodesNow(change spec.Change) bool {
	return change.Disruption == spec.Recreates || change.Disruption == spec.RecreatesBySurge
}

// recreate adds the moves of an upgrade, which replaces each running node with a
// new one. It reports whether the new ones have another shape, and so are counted afresh.
func (t *timeline) recreate(p *pool, live *container.NodePool, running int64) (reshaped bool) {
	all, one := nodesIn(1, running), nodesIn(1, 1)
	settings := cmp.Or(p.api.UpgradeSettings, live.UpgradeSettings, &container.UpgradeSettings{MaxSurge: 1})
	// With max_unavailable above zero, GKE goes on without surge nodes when it gets none.
	needsSurge := settings.MaxSurge > 0 && settings.MaxUnavailable == 0 && p.whyUnknown("upgrade_settings.max_unavailable") == ""
	switch settings.Strategy {
	case "BLUE_GREEN":
		needsSurge = false
		t.removeAgain(t.addNodes(p, all, blueGreen))
	case "SHORT_LIVED":
		return false // The nodes are left to expire.
	}
	if needsSurge {
		t.removeAgain(t.addNodes(p, one, surge))
	}
	if !p.sends(reshaping...) {
		return false
	}
	t.removeNodes(p.cluster, live, running)
	p.added = t.addNodes(p, all, lasting).nodes.total
	if needsSurge {
		// The last old node goes only once all the new ones are there.
		last := t.addNodes(p, one, surge)
		last.live = live
		t.removeAgain(last)
	}
	return true
}

// addFullSize adds what a pool of so many nodes in each zone may grow to, less the running nodes that stay.
func (t *timeline) addFullSize(p *pool, perZone, running int64) {
	most := nodesIn(p.zoneCount(), perZone)
	if limits := p.api.Autoscaling; p.autoscaled() {
		switch {
		case limits.TotalMaxNodeCount > most.total:
			most = nodesIn(1, limits.TotalMaxNodeCount)
		case limits.MaxNodeCount > perZone:
			most = nodesIn(p.zoneCount(), limits.MaxNodeCount)
		}
	}
	// A plan shows GKE's default surge for a pool that exists, as if it were declared.
	if extra, _ := p.arg("upgrade_settings.max_surge").Int(); extra > 0 && p.sends("upgrade_settings") {
		most = nodeCount{most.total + min(extra, mostNodes), fmt.Sprintf("(%s + %d surge)", most.sum, extra)}
	}
	t.pass.moves = append(t.pass.moves, &move{cluster: p.cluster, pool: p, nodes: most.minus(running), role: fullSize})
}

// finish adds the moves of the pools that have no step.
func (t *timeline) finish() {
	for _, c := range t.pass.clusters {
		for _, p := range c.pools {
			switch {
			case p.byAutopilot:
				// Autopilot needs room for one node at least.
				t.now = moment{}
				t.addNodes(p, nodesIn(1, 1), lasting)
			case p.onlyUnderTerraform && !c.live.Known:
				// Terraform would delete it before it creates the other pools.
				t.now = moment{}
				m := t.addNodes(p, nodesIn(p.zoneCount(), p.api.InitialNodeCount), lasting)
				m.from, m.until = beforeTheRun, moment{}
				p.added = m.nodes.total
			}
		}
	}
}
