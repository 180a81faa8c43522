package plan

import (
	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// This file turns decisions into the steps that Terraform takes. It drains
// nothing, and deletes before it creates unless create_before_destroy is set.
//
// A step that is added to a sequence waits for the one before it, and a pool's
// branch starts from its cluster's latest step. The last step of each is kept
// as ready, which is what dependent resources wait for.

func (p *planner) orderAsTerraform() {
	for _, c := range p.Clusters {
		steps := &sequence{cluster: c}
		p.orderTerraformCluster(steps)
		for _, pool := range c.Pools {
			if !pool.Inline && !pool.GoesWithCluster {
				p.orderTerraformPool(steps.branch(pool))
			}
		}
		if c.Action == Replace && c.Want.Lifecycle.CreateBeforeDestroy {
			p.deleteStoredCluster(steps, ReplacingCreateFirst)
		}
	}
	p.linkDependencies()
}

func (p *planner) orderTerraformCluster(steps *sequence) {
	c := steps.cluster
	switch {
	case c.Action == Delete:
		steps.add(DeleteCluster, Pruning)
	case c.Action == Update && len(c.Changes) > 0:
		steps.add(UpdateCluster, AsDeclared).Changes = c.Changes
	case c.Action == Create:
		p.createAsTerraform(steps, AsDeclared)
	case c.Action == Replace && c.Want.Lifecycle.CreateBeforeDestroy:
		p.createAsTerraform(steps, ReplacingCreateFirst)
	case c.Action == Replace:
		p.deleteStoredCluster(steps, Replacing)
		p.createAsTerraform(steps, Replacing)
	}
	c.ready = steps.end()
}

// createAsTerraform adds the steps of the provider's create, which ends by
// deleting the default pool if that is asked for.
func (p *planner) createAsTerraform(steps *sequence, purpose Purpose) {
	c := steps.cluster
	steps.add(CreateCluster, purpose).Changes = c.Changes
	created := *steps
	for _, pool := range c.Pools {
		switch {
		case pool.Temporary: // The default pool, which is deleted again.
			steps.last = p.orderLeavingPool(created.branch(pool), nil)
		case pool.Inline: // It is part of the request that creates the cluster.
			step := created.branch(pool).add(CreatePool, AsDeclared)
			step.Inline, step.Request = true, p.request(c, pool)
		}
	}
}

func (p *planner) deleteStoredCluster(steps *sequence, purpose Purpose) {
	step := steps.add(DeleteCluster, purpose)
	step.ID, step.Changes = storedClusterID(steps.cluster), steps.cluster.Changes
	step.LiveCluster = p.World.Clusters[step.ID].Cluster
}

func (p *planner) orderTerraformPool(steps *sequence) {
	pool := steps.pool
	create := func(purpose Purpose) {
		step := steps.add(CreatePool, purpose)
		step.Changes, step.Request = pool.Changes, p.request(steps.cluster, pool)
	}
	switch {
	case pool.Action == Delete:
		steps.add(DeletePool, pool.removal)
	case pool.Action == Update:
		steps.add(UpdatePool, AsDeclared).Changes = pool.Changes
	case pool.Action == Create:
		create(AsDeclared)
	case pool.Action == Replace && pool.Want.Lifecycle.CreateBeforeDestroy:
		create(ReplacingCreateFirst)
		p.deleteStoredPool(steps, ReplacingCreateFirst)
	case pool.Action == Replace:
		p.deleteStoredPool(steps, Replacing)
		create(Replacing)
	}
	pool.ready = steps.end()
}

// deleteStoredPool adds the delete of a replaced pool, which may have another name or cluster.
func (p *planner) deleteStoredPool(steps *sequence, purpose Purpose) {
	step := steps.add(DeletePool, purpose)
	step.Changes = steps.pool.Changes
	if id, stored := StoredID(steps.pool.Want.Instance); stored && steps.pool.Want.Kind == spec.Separate {
		step.ID, step.LiveCluster = id, p.World.Clusters[id.ClusterID()].Cluster
		step.LivePool = gcp.PoolOf(step.LiveCluster, id.Pool)
	}
}
