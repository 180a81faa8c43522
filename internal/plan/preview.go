package plan

import (
	"slices"

	"slipway/internal/fields"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// Preview plans any folder, to be looked at and never run. It refuses nothing:
// whose a cluster is does not matter, a cluster that could not be read counts as
// new, and a replacement has its steps although it is Unconsented. If Terraform
// will run the folder, the steps are those that Terraform would take.
func Preview(stack *spec.Stack, world World) *Plan {
	p := newPlanner(stack, world, Named{})
	p.preview, p.Terraform = true, stack.Terraform || builtByTerraform(stack, world)
	for _, want := range stack.Clusters {
		if c := p.add(want); p.Terraform {
			p.foresee(c)
		} else {
			p.decideAll(c)
		}
	}
	if p.Terraform {
		p.orderAsTerraform()
	} else {
		p.order()
	}
	p.Problems = nil
	return p.Plan
}

// foresee decides what Terraform would do, supposing that its state holds what exists.
func (p *planner) foresee(c *Cluster) {
	live := c.Seen.Cluster
	switch {
	case c.Want.DeclaredElsewhere:
	case live == nil:
		c.Action = Create
	default:
		changes := fields.DiffCluster(c.Want, live, owner.Read(live.ResourceLabels).ClusterDeclared)
		foreseeExisting(&c.Decision, changes, live.Status)
	}
	if !c.Action.Builds() {
		p.foreseePools(c)
	}
	// Terraform cannot replace a pool that is written inside its cluster, other than with that.
	forcing := slices.IndexFunc(c.Pools, func(pool *Pool) bool {
		return pool.Want.Kind != spec.Separate && slices.ContainsFunc(pool.Changes, forces)
	})
	if forcing >= 0 {
		c.Changes = append(c.Changes, asClusterChanges(c.Pools[forcing])...)
		c.Action, c.Unconsented, c.Pools = Replace, true, nil
	}
	if c.Action.Builds() {
		addPoolsAsTerraform(c)
	}
}

func (p *planner) foreseePools(c *Cluster) {
	matched := Match(c.Want, c.Seen.Cluster)
	for _, want := range c.Want.Pools {
		existing := matched[want]
		if len(existing) == 0 {
			pool := c.addPool(want, want.API.Name, Create)
			if want.Kind == spec.Default {
				pool.Action = Keep // A default pool comes only with its cluster.
			}
			continue
		}
		live := existing[len(existing)-1]
		pool := c.addPool(want, live.Name, Keep)
		pool.Have = live
		was := p.WasDeclared(c, want)
		foreseeExisting(&pool.Decision, fields.DiffPool(want, live, p.World.Managers.NodesPerZone(live), was), live.Status)
	}
}

// foreseeExisting decides for a resource that exists. Terraform has mostly tainted one that is in ERROR.
func foreseeExisting(d *Decision, changes []spec.Change, status string) {
	d.Changes = changes
	switch {
	case status == health.Error || slices.ContainsFunc(changes, forces):
		d.Action, d.Unconsented = Replace, true
	case len(changes) > 0:
		d.Action = Update
	}
}

// asClusterChanges returns the changes of a pool that is written inside its
// cluster, under the names that they have there.
func asClusterChanges(pool *Pool) []spec.Change {
	changes := slices.Clone(pool.Changes)
	if pool.Want.Kind == spec.Inline {
		for i := range changes {
			changes[i].Argument = "node_pool." + changes[i].Argument
		}
	}
	return changes
}

// addPoolsAsTerraform plans the pools of a cluster that Terraform builds. Only
// those written inside it come in its create call, the default pool among them.
func addPoolsAsTerraform(c *Cluster) {
	if c.Want.RemovedDefaultPool != nil && !spec.Autopilot(c.Want.API) {
		addTemporaryPool(c, c.Want.RemovedDefaultPool)
	}
	for _, want := range c.Want.Pools {
		pool := c.addPool(want, want.API.Name, Create)
		pool.Inline = want.Kind != spec.Separate
	}
}
