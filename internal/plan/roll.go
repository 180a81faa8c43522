package plan

import (
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
)

// A roll replaces a pool without an outage. A pool with a generated name gets a
// successor beside it. A pool with a fixed name gets a bridge: a temporary pool
// that holds its pods while it is deleted and created again.

// rolls reports whether pods have to be moved off a live pool before it is
// deleted. An empty or broken pool holds none.
func (p *planner) rolls(c *Cluster, live *container.NodePool) bool {
	if p.named.NoRoll || live == nil || c.Action.Builds() {
		return false
	}
	if live.Status == health.Error || live.Status == health.Stopping {
		return false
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

// BridgeName returns the name of the bridge for a pool. The name proves nothing:
// only the record in the cluster's labels makes a pool a bridge.
func BridgeName(pool string) string {
	const kept, digestSize = 24, 5 // With "-bridge-", this fits GKE's 40 characters.
	return pool[:min(len(pool), kept)] + "-bridge-" + owner.Digest(digestSize, pool)
}

// orderBridge adds the steps that leave a pool's bridge recorded and ready.
func (p *planner) orderBridge(steps *sequence) {
	c, pool := steps.cluster, steps.pool
	steps.addOn(pool.Bridge, RecordRoll, Bridging)
	live := gcp.PoolOf(c.Seen.Cluster, pool.Bridge)
	if live == nil {
		steps.addOn(pool.Bridge, CreatePool, Bridging).Request = asBridge(p.request(c, pool), pool.Bridge)
	}
	steps.addOn(pool.Bridge, Verify, Bridging)
}

// orderBridgeRemoval adds the steps that give a pool its pods back and delete its bridge.
func (p *planner) orderBridgeRemoval(steps *sequence) {
	c, pool := steps.cluster, steps.pool
	steps.add(Verify, Preparing)
	if !p.named.NoRoll {
		steps.addOn(pool.Bridge, drainKind(c), Bridging)
	}
	steps.addOn(pool.Bridge, DeletePool, Bridging)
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
