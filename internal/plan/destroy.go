package plan

import (
	"slices"

	"slipway/internal/health"
	"slipway/internal/spec"
)

// Destroy plans the deletion of what stack declares, and of nothing else.
func Destroy(stack *spec.Stack, world World) *Plan {
	p := newPlanner(stack, world, Named{})
	p.Destroy = true
	for _, want := range stack.Clusters {
		c := p.add(want)
		switch {
		case c.Seen.Cluster == nil || !p.mayTouch(c):
		case want.External:
			p.destroyPools(c)
		case want.Abandon:
			p.note(want.Where("deletion_policy"), "Cluster "+c.ID.Cluster+" is left as it is", `Its deletion_policy is "ABANDON".`)
		default:
			c.Action = Delete
			if health.OfCluster(c.Seen.Cluster).Status != health.Stopping {
				p.checkDeletable(c, true)
			}
			if c.Action == Delete {
				p.listPoolsThatGo(c, false)
			}
		}
	}
	p.listUndeclaredClusters()
	return p.Plan
}

// destroyPools plans the deletion of pools whose cluster is declared elsewhere.
func (p *planner) destroyPools(c *Cluster) {
	matched := Match(c.Want, c.Seen.Cluster)
	for _, want := range c.Want.Pools {
		for _, have := range matched[want] {
			if want.Abandon {
				p.note(want.Where("deletion_policy"), "Pool "+have.Name+" is left as it is", `Its deletion_policy is "ABANDON".`)
				continue
			}
			pool := c.addPool(want, have.Name, Delete)
			pool.Have = have
			p.checkPoolDeletable(pool)
		}
	}
}

// withCluster is the Reason of a pool that needs no call of its own to go.
const withCluster = "with its cluster"

// GoesWithCluster reports whether the pool is listed only because its cluster is deleted.
func (p *Pool) GoesWithCluster() bool { return p.Action == Delete && p.Reason == withCluster }

// listPoolsThatGo shows the pools that are lost with a cluster: all of them,
// or only those that will not be built again.
func (p *planner) listPoolsThatGo(c *Cluster, onlyUndeclared bool) {
	declared := map[string]*spec.Pool{}
	if c.Want != nil {
		for want, existing := range Match(c.Want, c.Seen.Cluster) {
			for _, have := range existing {
				declared[have.Name] = want
			}
		}
	}
	if spec.Autopilot(c.Seen.Cluster) {
		return
	}
	for _, have := range c.Seen.Cluster.NodePools {
		again := slices.IndexFunc(c.Pools, func(pool *Pool) bool { return pool.Want != nil && pool.Want == declared[have.Name] })
		if onlyUndeclared && again >= 0 {
			continue
		}
		c.addPool(declared[have.Name], have.Name, Delete).Reason = withCluster
	}
}
