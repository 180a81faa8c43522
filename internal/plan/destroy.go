package plan

import (
	"slices"

	"slipway/internal/health"
	"slipway/internal/spec"
)

// Destroy plans the deletion of what stack declares, and of nothing else.
func Destroy(stack *spec.Stack, world World, named Named) *Plan {
	p := newPlanner(stack, world, named)
	p.Destroy = true
	for _, want := range stack.Clusters {
		p.decideDestroy(p.add(want))
	}
	p.listUndeclaredClusters()
	p.order()
	p.markRefused()
	return p.Plan
}

const abandoned = `Its deletion_policy is "ABANDON".`

func (p *planner) decideDestroy(c *Cluster) {
	switch {
	case c.Seen.Cluster == nil || !p.mayTouch(c):
	case c.Want.External:
		p.destroyPools(c)
	case c.Want.Abandon:
		p.note(c.Want.Where("deletion_policy"), "Cluster "+c.ID.Cluster+" is left as it is", abandoned)
	default:
		c.Action = Delete
		if c.Seen.Cluster.Status != health.Stopping {
			p.checkDeletable(c, true)
		}
		listPoolsThatGo(c)
	}
}

// destroyPools plans the deletion of pools whose cluster is declared elsewhere.
func (p *planner) destroyPools(c *Cluster) {
	matched := Match(c.Want, c.Seen.Cluster)
	for _, want := range c.Want.Pools {
		for _, have := range matched[want] {
			if want.Abandon {
				p.note(want.Where("deletion_policy"), "Pool "+have.Name+" is left as it is", abandoned)
				continue
			}
			pool := c.addPool(want, have.Name, Delete)
			pool.Have, pool.removal = have, Destroying
			p.checkPoolDeletable(pool)
		}
	}
}

// listPoolsThatGo adds the pools that are lost with a cluster and are not built again.
func listPoolsThatGo(c *Cluster) {
	if c.Seen.Cluster == nil || spec.Autopilot(c.Seen.Cluster) {
		return
	}
	declared := map[string]*spec.Pool{}
	if c.Want != nil {
		for want, existing := range Match(c.Want, c.Seen.Cluster) {
			for _, have := range existing {
				declared[have.Name] = want
			}
		}
	}
	for _, have := range c.Seen.Cluster.NodePools {
		want := declared[have.Name]
		builtAgain := want != nil && slices.ContainsFunc(c.Pools, func(pool *Pool) bool { return pool.Want == want && pool.Action == Create })
		if !builtAgain {
			goWithCluster(c.addPool(want, have.Name, Delete))
		}
	}
}

func goWithCluster(pool *Pool) {
	pool.Action, pool.Reason, pool.GoesWithCluster = Delete, "with its cluster", true
}
