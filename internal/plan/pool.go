package plan

import (
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

func (c *Cluster) addPool(want *spec.Pool, name string, action Action) *Pool {
	pool := &Pool{Decision: Decision{ID: c.ID.WithPool(name), Action: action}, Want: want}
	if want != nil {
		pool.Address = PoolAddress(want)
	}
	c.Pools = append(c.Pools, pool)
	return pool
}

// decidePools decides the steps for the pools of a cluster that stays.
func (p *planner) decidePools(c *Cluster) {
	if c.Seen.Cluster == nil {
		for _, want := range c.Want.Pools {
			c.addPool(want, nextName(c.Want, want, nil), Create)
		}
		return
	}
	matched := Match(c.Want, c.Seen.Cluster)
	record := owner.Read(c.Seen.Cluster.ResourceLabels)
	accounted := map[string]bool{"": true}
	for _, want := range c.Want.Pools {
		pool := p.decidePool(c, want, matched[want], record)
		pool.AutoscaleLater = pool.Action.Builds() && autoscaleLater(c.Seen.Operations, pool)
		accounted[pool.ID.Pool] = true
		for _, name := range pool.Supersedes {
			accounted[name] = true
		}
	}
	if c.Want.External || spec.Autopilot(c.Seen.Cluster) || spec.Autopilot(c.Want.API) {
		return
	}
	if c.Unsettled && c.Want.Throwaway != nil && len(c.Seen.Cluster.NodePools) == 0 && !accounted[spec.DefaultPoolName] {
		// It shows no pool yet, but no cluster is created without one.
		pool := c.addPool(nil, spec.DefaultPoolName, Delete)
		pool.Reason, pool.removal = "if it comes up with one: "+removeDefault, TemporaryDefault
	}
	for _, have := range c.Seen.Cluster.NodePools {
		switch {
		case accounted[have.Name] || have.Autoscaling != nil && have.Autoscaling.Autoprovisioned:
		case have.Name == spec.DefaultPoolName && c.Want.Throwaway != nil:
			pool := c.addPool(nil, have.Name, Delete)
			pool.Have, pool.Reason, pool.removal = have, removeDefault, RemovingDefault
			if c.Unsettled {
				pool.removal = TemporaryDefault
			}
		default:
			p.Undeclared = append(p.Undeclared, c.ID.WithPool(have.Name))
		}
	}
}

const removeDefault = "remove_default_node_pool is set"

// decidePool decides the step for one declared pool, given those that are its.
func (p *planner) decidePool(c *Cluster, want *spec.Pool, existing []*container.NodePool, record owner.Record) *Pool {
	if len(existing) == 0 {
		return c.addPool(want, nextName(c.Want, want, nil), Create)
	}
	have := existing[len(existing)-1]
	pool := c.addPool(want, have.Name, Keep)
	pool.Have = have
	condition := health.OfPool(have)
	if condition.Status == health.Stopping {
		pool.Action, pool.Reason = Create, "once GKE has finished deleting the old one"
	} else {
		if c.Unsettled && !condition.Troubled() {
			condition.Status = health.Provisioning
		}
		size := p.World.Managers.NodesPerZone(have)
		if size == nil && Sized(want) && condition.Status == health.Running {
			p.note(want.Where("node_count"), "The size of pool "+pool.ID.Name()+" was not compared", "Its instance groups could not be read (compute.instanceGroupManagers.get).")
		}
		pool.Changes = fields.DiffPool(want, have, size, record.Was(PoolKey(want)))
		p.noteUnseen(pool.ID, want.Source, condition, fields.PoolUnseen(want, have))
		p.decide(&pool.Decision, c.Seen, condition, Rebuildable(c.Seen, have), want.PreventDestroy)
	}

	if pool.Unconsented {
		p.refuseReplacement(&pool.Decision, want.Source, c.Address)
	}
	switch {
	case want.Generated && (pool.Unconsented || slices.Contains(p.named.Replace, pool.Address)):
		p.planSuccession(c, pool, existing)
	case pool.Action == Replace && p.rolls(c, have):
		pool.Bridge = BridgeName(have.Name)
	}
	if !pool.refused && (pool.Action == Replace || pool.Action == Rebuild || len(pool.Supersedes) > 0) {
		p.checkPoolDeletable(pool)
	}
	return pool
}

// planSuccession plans a replacement that is ready before the old pool goes,
// or the rest of one that an earlier run began.
func (p *planner) planSuccession(c *Cluster, pool *Pool, existing []*container.NodePool) {
	begun := len(existing) > 1 && !slices.ContainsFunc(pool.Changes, forces) && !health.OfPool(pool.Have).Troubled()
	switch {
	case pool.Action == Replace && !begun:
		pool.ID.Pool, pool.Have = nextName(c.Want, pool.Want, existing), nil
	case pool.Action == Replace:
		pool.Action, pool.Reason, pool.Unsettled = Attach, "to finish the replacement that an earlier run began", true
	}
	for _, old := range existing {
		if old.Name != pool.ID.Pool {
			pool.Supersedes = append(pool.Supersedes, old.Name)
		}
	}
}

// Rebuildable returns why a pool's create failed, if that is demonstrated and
// none of its VMs is running, or else "".
func Rebuildable(seen Observed, pool *container.NodePool) string {
	vms, counted := seen.VMs[pool.Name]
	if !counted || vms.Running > 0 {
		return ""
	}
	return health.FailedCreate(seen.Operations, pool.Name, health.OfPool(pool))
}

// autoscaleLater reports whether a pool's last create went the way that autoscaled
// pools' creates are known to go, and that a create without autoscaling avoids.
// The deletion counts too, so that a rebuild that was cut short goes on alike.
func autoscaleLater(ops []*container.Operation, pool *Pool) bool {
	scaling := pool.Want.API.Autoscaling
	birth, last := health.Birth(ops, pool.ID.Pool), health.Latest(ops, pool.ID.Pool)
	return scaling != nil && scaling.Enabled && health.MaySettle(gcp.Complaint(birth)) &&
		pool.Action != Replace && (pool.Action == Rebuild || pool.Inline || last != nil && last.OperationType == gcp.DeletePool)
}
