package plan

import (
	"slices"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// FromTerraform reads a Terraform plan into steps. stack is what load.FromPlan
// made of it. Terraform's plan decides every action and change; world only
// supplies the live objects, and may be empty.
func FromTerraform(stack *spec.Stack, world World) *Plan {
	p := newPlanner(stack, world, Named{})
	p.Terraform = true
	p.preview = true // slipway does not run these steps, so the planner refuses none.
	for _, want := range stack.Clusters {
		readCluster(p.add(want))
	}
	p.readDeleted(stack)
	p.orderAsTerraform()
	return p.Plan
}

// In this file, "stored" means as in Terraform's state, before the plan is applied.

// actionOf returns what a plan does to an instance.
func actionOf(instance *model.Instance) Action {
	switch instance.Planned.Action {
	case model.Create:
		return Create
	case model.Update:
		return Update
	case model.Replace:
		return Replace
	}
	return Keep
}

// StoredID returns the cluster or pool that an instance of a Terraform plan
// starts from, and whether there is one.
func StoredID(instance *model.Instance) (spec.ID, bool) {
	if instance.Planned == nil || !spec.IsGKE(instance.Type) {
		return spec.ID{}, false
	}
	id := spec.StoredID(instance.Type, func(name string) string { return instance.Planned.Before.Get(name).TextOrEmpty() })
	if cluster, isPath := spec.ParseID(id.Cluster); isPath {
		id = cluster.WithPool(id.Pool)
	}
	return id, id.Complete()
}

// storedCluster decodes the cluster that a planned instance starts from.
func storedCluster(instance *model.Instance) *spec.Cluster {
	stored := *instance
	stored.Body = instance.Planned.Before
	cluster, _ := fields.Cluster(&stored, fields.Lenient) // What is wrong with the past does not matter.
	cluster.ID, _ = StoredID(instance)
	fields.Complete(cluster)
	cluster.Final.CurrentMasterVersion = stored.Body.Get("master_version").TextOrEmpty()
	return cluster
}

// storedPool decodes a pool from body, which is all or part of what instance starts from.
func storedPool(instance *model.Instance, body *model.Value) *spec.Pool {
	stored := *instance
	stored.Type, stored.Body = spec.PoolType, body
	pool, _ := fields.Pool(&stored, fields.Lenient) // What is wrong with the past does not matter.
	return pool
}

func readCluster(c *Cluster) {
	if !c.Want.DeclaredElsewhere {
		c.Action = actionOf(c.Want.Instance)
	}
	pools := plannedPools(c)
	if c.Action == Update || c.Action == Replace {
		c.Before = storedCluster(c.Want.Instance)
		c.Changes = clusterChanges(c, pools)
	}
	if c.Action.Builds() {
		addPoolsAsTerraform(c)
		markVanishingPools(c)
		return
	}
	for _, want := range pools {
		pool := c.addPool(want, want.API.Name, Keep)
		if want.Kind == spec.Separate {
			readSeparatePool(pool)
		} else if c.Action == Update {
			readInnerPool(pool)
		}
		if pool.Action != Create {
			pool.Have = gcp.PoolOf(c.Seen.Cluster, storedName(pool))
		}
	}
	if c.Action == Update && removesDefaultPool(c) {
		pool := c.addPool(nil, spec.DefaultPoolName, Delete)
		pool.Have, pool.removal, pool.Reason = gcp.PoolOf(c.Seen.Cluster, spec.DefaultPoolName), RemovingDefault, removeDefault
	}
}

// markVanishingPools finds the pools of a replaced cluster that Terraform's plan
// does not create again. They refer to it by a name that stays the same.
func markVanishingPools(c *Cluster) {
	for _, pool := range c.Pools {
		if c.Action == Replace && pool.Want.Kind == spec.Separate && !actionOf(pool.Want.Instance).Builds() {
			goWithCluster(pool)
		}
	}
}

// removesDefaultPool reports whether an update of the cluster deletes a default
// pool. The provider does so when remove_default_node_pool is turned on.
func removesDefaultPool(c *Cluster) bool {
	if c.Want.RemovedDefaultPool == nil || !changes(c.Changes, "remove_default_node_pool") {
		return false
	}
	return c.Seen.Cluster == nil || gcp.PoolOf(c.Seen.Cluster, spec.DefaultPoolName) != nil
}

// storedName returns the name of the pool that a declared one starts from.
func storedName(pool *Pool) string {
	if id, stored := StoredID(pool.Want.Instance); stored && id.Pool != "" {
		return id.Pool
	}
	return pool.ID.Pool
}

func readSeparatePool(pool *Pool) {
	instance := pool.Want.Instance
	pool.Action = actionOf(instance)
	if pool.Action == Update || pool.Action == Replace {
		pool.Before = storedPool(instance, instance.Planned.Before)
		pool.Changes = poolChanges(pool, instance.Planned.Before, instance.Body)
	}
}

// readInnerPool reads what the update of a cluster does to a pool that is written inside it.
func readInnerPool(pool *Pool) {
	instance := pool.Want.Instance
	before, after := innerPool(instance.Planned.Before, pool.Want), innerPool(instance.Body, pool.Want)
	if before == nil {
		return
	}
	pool.Before = storedPool(instance, before)
	pool.Changes = poolChanges(pool, before, after)
	if len(pool.Changes) > 0 {
		pool.Action = Update
	}
}

// innerPool returns the part of a cluster's body that describes a pool, or nil.
func innerPool(cluster *model.Value, pool *spec.Pool) *model.Value {
	if pool.Kind == spec.Default {
		return &model.Value{Args: map[string]*model.Value{"node_config": cluster.Get("node_config"), "version": cluster.Get("node_version")}}
	}
	blocks := cluster.Get("node_pool").List()
	if i := slices.IndexFunc(blocks, func(block *model.Value) bool { return block.Get("name").TextOrEmpty() == pool.API.Name }); i >= 0 {
		return blocks[i]
	}
	return nil
}

// readDeleted adds the clusters and pools that the plan deletes for good.
func (p *planner) readDeleted(stack *spec.Stack) {
	holders := map[spec.ID]*Cluster{}
	for _, c := range p.Clusters {
		holders[storedClusterID(c)] = c
	}
	add := func(id spec.ID) *Cluster {
		c := &Cluster{Decision: Decision{ID: id, Action: Keep}, Seen: p.World.Clusters[id]}
		p.Clusters = append(p.Clusters, c)
		holders[id] = c
		return c
	}
	for _, instance := range stack.Deleted {
		if id, stored := StoredID(instance); stored && id.Pool == "" {
			c := add(id)
			c.Action, c.Address, c.Before = Delete, instance.Address, storedCluster(instance)
		}
	}
	for _, instance := range stack.Deleted {
		id, stored := StoredID(instance)
		if !stored || id.Pool == "" {
			continue
		}
		c := holders[id.ClusterID()]
		if c == nil {
			c = add(id.ClusterID())
		}
		pool := c.addPool(nil, id.Pool, Delete)
		pool.Address, pool.Before, pool.removal = instance.Address, storedPool(instance, instance.Planned.Before), Pruning
		pool.Have = gcp.PoolOf(c.Seen.Cluster, id.Pool)
		if c.Action == Delete || c.Action == Replace {
			goWithCluster(pool)
		}
	}
}

// storedClusterID returns the cluster that c starts from. A replacement may rename it.
func storedClusterID(c *Cluster) spec.ID {
	if c.Before != nil && c.Before.ID.Complete() {
		return c.Before.ID
	}
	return c.ID
}
