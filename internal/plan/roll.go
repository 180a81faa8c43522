package plan

import (
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/plan/gate"
)

// A roll replaces a pool without an outage. A pool with a generated name gets a
// successor beside it. A pool with a fixed name gets a bridge: a temporary pool
// that holds its pods while it is deleted and created again.
//
// No step of a roll is remembered. The pools that exist, and the record of the
// bridge in the cluster's labels, tell any later run what is left to do.

const finishesRoll = "to finish the replacement that an earlier run began"

// Rolls reports whether the plan moves pods off a pool before it deletes that.
func (p *Plan) Rolls() bool {
	return slices.ContainsFunc(p.Steps(), func(step *Step) bool { return step.Kind == Drain || step.Kind == RespectBudgets })
}

// decideSuccession plans the successor of a pool with a generated name, or the
// rest of a succession that an earlier run began. existing holds all its generations.
func (p *planner) decideSuccession(c *Cluster, pool *Pool, existing []*container.NodePool) {
	if pool.Action == Replace {
		pool.replaces = pool.ID.Pool
		pool.ID.Pool, pool.Have = nextName(c.Want, pool.Want, existing), nil
	}
	for _, old := range existing {
		if old.Name == pool.ID.Pool {
			continue
		}
		pool.Supersedes = append(pool.Supersedes, old.Name)
		t := target{cluster: c, pool: old.Name, want: pool.Want}
		switch {
		case p.named.NoRoll && pool.Action.Builds() && p.isReplaced(pool, t):
			pool.deletesFirst = append(pool.deletesFirst, old.Name)
		case old.Name != pool.replaces && !pool.refused:
			p.checkSuperseded(pool, t)
		}
	}
	if len(pool.Supersedes) > 0 {
		pool.markUnfinished()
	}
}

// isReplaced reports whether --replace covers a generation of pool by itself, with no successor standing ready.
func (p *planner) isReplaced(pool *Pool, old target) bool {
	if old.pool == pool.replaces {
		return true
	}
	named := p.namedInstance(pool.Address, old)
	consented := named != "" || p.consents[pool.Address].toAddress
	return consented && p.ask(old, gate.Request{Ground: gate.Replace, Named: named}) == gate.Allowed
}

// checkSuperseded refuses to delete an older generation that is protected.
func (p *planner) checkSuperseded(pool *Pool, old target) {
	facts := p.facts(old, p.World.reading(old.cluster.Seen))
	facts.Recorded = true // It will be by the time that it is deleted.
	if verdict := gate.Decide(gate.Request{Ground: gate.Superseded}, facts); !verdict.AllowedOrLater() {
		p.refuseDeletion(&pool.Decision, old, verdict)
	}
}

// midRoll reports whether a target is a pool whose roll an earlier run did not finish.
func midRoll(t target) bool {
	if t.want == nil {
		return false
	}
	live := t.cluster.Seen.Cluster
	_, bridged := recordOf(live).BridgeFor(t.pool)
	return bridged || len(Match(t.cluster.Want, live)[t.want]) > 1
}

// markUnfinished keeps a pool whose roll is not over from passing for unchanged.
func (pool *Pool) markUnfinished() {
	if pool.Action == Keep || pool.routine {
		pool.Reason, pool.routine = finishesRoll, false
	}
	if pool.Action == Keep {
		pool.Action = Attach
	}
}

// decideBridge gives a bridge to a pool with a fixed name that is to be replaced.
// A bridge that is on record is used, or if the pool is no longer to be replaced, removed.
func (p *planner) decideBridge(c *Cluster, pool *Pool, record owner.Record) {
	if pool.Want.Generated {
		return
	}
	if bridge, recorded := record.BridgeFor(pool.ID.Pool); recorded {
		pool.Bridge = bridge.Name
		pool.markUnfinished()
		return
	}
	if pool.Action != Replace || !p.drains(c, pool.Have) {
		return
	}
	pool.Bridge = BridgeName(c.Seen.Cluster, pool.ID.Pool)
	_, err := owner.WithBridge(c.Seen.Cluster.ResourceLabels, owner.Bridge{Pool: pool.ID.Pool, Name: pool.Bridge})
	if err != nil {
		p.refuse(c.Want.Where("resource_labels"), fmt.Sprintf("Cluster %s has no label left to record a roll in", c.ID.Cluster),
			text.Sentence(err.Error())+" Or accept an outage:\n  "+p.WithoutRoll())
	}
}

// drains reports whether pods have to be moved off a live pool before it is deleted. live may be nil.
func (p *planner) drains(c *Cluster, live *container.NodePool) bool {
	if p.named.NoRoll || live == nil || c.Action.Builds() || live.Status == health.Stopping {
		return false
	}
	if live.Status == health.Error {
		return c.Seen.mayRunPods(live.Name)
	}
	nodes, counted := p.World.Nodes(live)
	return nodes > 0 || !counted
}

// drainKind returns the step that protects the pods of a pool that is to be deleted.
func drainKind(c *Cluster) Kind {
	if c.Seen.Unreachable != "" {
		return RespectBudgets
	}
	return Drain
}

func hasBridge(pool *Pool) bool { return pool.Bridge != "" }

// BridgeName returns a name for the bridge of a pool, which no pool of the cluster
// has. The name proves nothing: only the record in the labels makes a pool a bridge.
func BridgeName(cluster *container.Cluster, pool string) string {
	const kept, digestSize = 24, 5 // With "-bridge-", this fits GKE's 40 characters.
	for attempt := 0; ; attempt++ {
		name := pool[:min(len(pool), kept)] + "-bridge-" + owner.Digest(digestSize, pool, strconv.Itoa(attempt))
		if gcp.PoolOf(cluster, name) == nil {
			return name
		}
	}
}

// orderBridge adds the steps that leave a pool's bridge recorded and ready. like is the pool that it is a copy of.
func (p *planner) orderBridge(steps *sequence, like *container.NodePool) {
	c, pool := steps.cluster, steps.pool
	live := gcp.PoolOf(c.Seen.Cluster, pool.Bridge)
	if live != nil && (troubled(live) || live.Status == health.Stopping) {
		// An earlier run left a bridge that cannot be used.
		p.orderBridgeRemoval(steps, true)
		live = nil
	}
	steps.addOn(pool.Bridge, RecordRoll, Bridging)
	if live == nil {
		steps.addOn(pool.Bridge, CreatePool, Bridging).Request = asBridge(like, pool.Bridge)
	}
	steps.addOn(pool.Bridge, Verify, Bridging)
}

// orderBridgeRemoval adds the steps that give a pool its pods back and delete its
// bridge. mayBeCordoned is true if the pool is one that an earlier run began to drain.
func (p *planner) orderBridgeRemoval(steps *sequence, mayBeCordoned bool) {
	c, pool := steps.cluster, steps.pool
	if mayBeCordoned {
		orderUncordon(steps)
	}
	steps.add(Verify, Preparing)
	builtInThisRun := !mayBeCordoned && pool.Action == Replace && !p.named.NoRoll
	if builtInThisRun || p.drains(c, gcp.PoolOf(c.Seen.Cluster, pool.Bridge)) {
		p.addRemoval(steps, pool.Bridge, drainKind(c), Bridging)
	}
	p.addRemoval(steps, pool.Bridge, DeletePool, Bridging)
}

// orderUncordon adds the step that takes back an earlier run's drain of the sequence's pool.
func orderUncordon(steps *sequence) {
	if steps.cluster.Seen.Unreachable == "" {
		steps.add(Uncordon, Preparing)
	}
}

// asBridge turns the request for a pool into that for its bridge.
func asBridge(request *container.NodePool, name string) *container.NodePool {
	request.Name = name
	// A range that the pool creates can belong to only one pool.
	if request.NetworkConfig != nil && request.NetworkConfig.CreatePodRange {
		network := *request.NetworkConfig
		network.CreatePodRange, network.PodRange, network.PodIpv4CidrBlock = false, "", ""
		request.NetworkConfig = &network
	}
	return request
}
