package plan

import (
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/health"
	"slipway/internal/owner"
	"slipway/internal/plan/gate"
	"slipway/internal/spec"
)

// A declared pool with a generated name gets a new name each time that it is
// replaced, so several generations of it may be live at once. A bridge is a
// temporary pool that holds a replaced pool's pods. A cluster is Unsettled while
// it is still coming up, when it may not show all of its pools yet.

func (c *Cluster) addPool(want *spec.Pool, name string, action Action) *Pool {
	pool := &Pool{Decision: Decision{ID: c.ID.WithPool(name), Action: action}, Want: want}
	if want != nil {
		pool.Address = PoolAddress(want)
	}
	c.Pools = append(c.Pools, pool)
	return pool
}

// decidePools decides what becomes of the pools of a cluster that stays.
func (p *planner) decidePools(c *Cluster) {
	live := c.Seen.Cluster
	matched := Match(c.Want, live)
	record := recordOf(live)
	accounted := map[string]bool{"": true}
	for _, want := range c.Want.Pools {
		pool := p.decidePool(c, want, matched[want], record)
		p.decideBridge(c, pool, record)
		pool.AutoscaleLater = pool.Action.Builds() && autoscaleLater(c.Seen.Operations, pool)
		for _, name := range append([]string{pool.ID.Pool, pool.Bridge}, pool.Supersedes...) {
			accounted[name] = true
		}
	}
	if c.Want.DeclaredElsewhere || spec.Autopilot(live) || spec.Autopilot(c.Want.API) {
		return
	}
	if c.Unsettled && c.Want.RemovedDefaultPool != nil && len(live.NodePools) == 0 && !accounted[spec.DefaultPoolName] {
		// It shows no pool yet, but no cluster is created without one.
		pool := c.addPool(nil, spec.DefaultPoolName, Delete)
		pool.Reason, pool.removal = "if it comes up with one: "+removeDefault, TemporaryDefault
	}
	for _, pool := range live.NodePools {
		if !accounted[pool.Name] && !managedByGKE(pool) && !p.decideDefaultPool(c, pool) {
			p.Undeclared = append(p.Undeclared, c.ID.WithPool(pool.Name))
		}
	}
}

// recordOf returns what the labels of a cluster say. cluster may be nil.
func recordOf(cluster *container.Cluster) owner.Record {
	if cluster == nil {
		return owner.Record{}
	}
	return owner.Read(cluster.ResourceLabels)
}

// managedByGKE reports whether auto-provisioning or Autopilot makes and removes the pool.
func managedByGKE(pool *container.NodePool) bool {
	autoprovisioned := pool.Autoscaling != nil && pool.Autoscaling.Autoprovisioned
	return autoprovisioned || (pool.AutopilotConfig != nil && pool.AutopilotConfig.Enabled)
}

const removeDefault = "remove_default_node_pool is set"

// decideDefaultPool deletes an undeclared pool if remove_default_node_pool names
// it, and reports whether it does. That is only the pool that the cluster's own
// create made, never a later one of that name.
func (p *planner) decideDefaultPool(c *Cluster, live *container.NodePool) bool {
	if live.Name != spec.DefaultPoolName || c.Want.RemovedDefaultPool == nil {
		return false
	}
	marked := live.Config != nil && owner.MarksTemporaryPool(live.Config.ResourceLabels)
	if ignores(c.Want.Source, "remove_default_node_pool") && !marked {
		return false
	}
	// The gate holds the rules that allow or refuse every delete.
	if p.ask(target{cluster: c, pool: live.Name}, gate.Request{Ground: gate.DefaultPool}) != gate.Allowed {
		return false
	}
	pool := c.addPool(nil, live.Name, Delete)
	pool.Have, pool.Reason, pool.removal = live, removeDefault, RemovingDefault
	// With no other pool, slipway's temporary one holds only GKE's own pods, which have nowhere to go.
	if c.Unsettled || (marked && len(c.Want.Pools) == 0) {
		pool.removal = TemporaryDefault
	}
	return true
}

// ignores reports whether ignore_changes covers a top-level argument.
func ignores(source spec.Source, argument string) bool {
	return source.Lifecycle.IgnoreAll || slices.Contains(source.Ignored, argument)
}

// decidePool decides what becomes of one declared pool, given the live pools that are its, oldest first.
func (p *planner) decidePool(c *Cluster, want *spec.Pool, existing []*container.NodePool, record owner.Record) *Pool {
	if len(existing) == 0 {
		return c.addPool(want, nextName(c.Want, want, nil), Create)
	}
	live := currentGeneration(want, existing, record)
	pool := c.addPool(want, live.Name, Keep)
	pool.Have = live
	pool.abandonsRoll = live != existing[len(existing)-1]
	if live.Status == health.Stopping {
		pool.Action, pool.Reason = Create, onceDeleted
	} else {
		p.comparePool(c, pool)
	}
	if want.Generated && (pool.Action == Replace || p.consents[pool.Address].given()) {
		p.decideSuccession(c, pool, existing)
	}
	return pool
}

// currentGeneration returns the pool that stands for a declaration: the newest,
// unless the files have gone back to what an older one is.
func currentGeneration(want *spec.Pool, existing []*container.NodePool, record owner.Record) *container.NodePool {
	newest := existing[len(existing)-1]
	if len(existing) == 1 || !poolNeedsReplacing(want, newest, record) {
		return newest
	}
	for _, older := range slices.Backward(existing[:len(existing)-1]) {
		if older.Status == health.Running && !poolNeedsReplacing(want, older, record) {
			return older
		}
	}
	return newest
}

// comparePool decides for a declared pool that exists.
func (p *planner) comparePool(c *Cluster, pool *Pool) {
	want, live := pool.Want, pool.Have
	condition := health.OfPool(live)
	if c.Unsettled && !condition.Troubled() {
		condition.Status = health.Provisioning
	}
	size := p.World.Managers.NodesPerZone(live)
	if size == nil && Sized(want) && condition.Status == health.Running {
		p.note(want.Where("node_count"), "The size of pool "+pool.ID.Name()+" was not compared",
			"Its instance groups could not be read (compute.instanceGroupManagers.get).")
	}
	pool.Changes = fields.DiffPool(want, live, size, p.WasDeclared(c, want))
	p.noteUnseen(pool.ID, want.Source, condition, fields.PoolUnseen(want, live))
	p.decideExisting(&pool.Decision, target{cluster: c, pool: live.Name, want: want}, condition)
}

// autoscaleLater reports whether a pool is to be created without autoscaling,
// which is then turned on in place. GKE has ended the creates of autoscaled pools
// with "component is unhealthy", and creating them in two steps avoids that.
func autoscaleLater(ops []*container.Operation, pool *Pool) bool {
	if !spec.Autoscaled(pool.Want.API) || pool.Action == Replace {
		return false
	}
	createEndedUnhealthy := health.MaySettle(gcp.Complaint(health.LatestCreate(ops, pool.ID.Pool)))
	if !createEndedUnhealthy {
		return false
	}
	// A rebuild that was cut short after its delete goes on in the same way.
	last := health.Latest(ops, pool.ID.Pool)
	justDeleted := last != nil && last.OperationType == gcp.DeletePool
	return pool.Action == Rebuild || pool.Inline || justDeleted
}
