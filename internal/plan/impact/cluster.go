package impact

import (
	"cmp"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// Cluster is all that happens to one cluster and its pools.
type Cluster struct {
	Plan *plan.Cluster
	// Live is the cluster as it is. It is nil for a new one, and offline.
	Live *container.Cluster
	// Stored is the cluster as Terraform's state has it, in a plan from Terraform.
	Stored *container.Cluster
	// Entries has that of the cluster itself first, if it has one.
	Entries []*Entry
	// Pools has each pool that changes once, whether by its own arguments or its cluster's.
	Pools []*Pool
	// Changes lists what changes in place in the cluster itself.
	Changes []spec.Change
	// Deleted is true if a cluster that has run is deleted or replaced.
	Deleted bool
	// Uncordoned names the pools whose unfinished drain is taken back.
	Uncordoned []string

	// whole is the plan that Plan is part of.
	whole *plan.Plan
}

func assess(p *plan.Plan, planned *plan.Cluster) *Cluster {
	c := &Cluster{Plan: planned, Live: planned.Seen.Cluster, whole: p}
	if planned.Before != nil {
		c.Stored = planned.Before.Final
	}
	own, ofPools := splitSteps(planned)
	for _, step := range own.of(plan.UpdateCluster) {
		c.Changes = append(c.Changes, step.Changes...)
	}

	if c.changesProtection() {
		c.Changes = append(c.Changes, spec.Change{Argument: "deletion_protection", Disruption: spec.Undisruptive})
	}

	deletions := own.of(plan.DeleteCluster)
	switch {
	case len(deletions) > 0:
		c.addDeletion(deletions[0], len(own.of(plan.CreateCluster)) > 0)
	case len(c.Changes) > 0:
		c.addUpdate()
	}
	for _, steps := range ofPools {
		c.addPoolEntries(steps, len(own.of(plan.CreateCluster)) > 0)
	}
	if len(deletions) > 0 {
		c.addLostPools()
	}
	return c
}

// changesProtection reports whether slipway's record of deletion_protection
// changes. GKE has no such setting, so no update step shows it.
func (c *Cluster) changesProtection() bool {
	if !c.Plan.Relabel || c.Live == nil || c.Plan.Want == nil || c.Plan.Want.DeclaredElsewhere {
		return false
	}
	recorded := owner.Read(c.Live.ResourceLabels).Protection
	declared := owner.ProtectionOf(c.Plan.Want.DeletionProtection, c.Plan.Want.PreventDestroy)
	return recorded != declared && max(recorded, declared) == owner.DeletionProtection
}

// steps is some steps of one cluster or pool.
type steps []*plan.Step

func (s steps) of(kind plan.Kind) steps {
	return slices.DeleteFunc(slices.Clone(s), func(step *plan.Step) bool { return step.Kind != kind })
}

// splitSteps returns the steps on a cluster itself, and those of each pool. It
// leaves out a default pool that is built only to be deleted, and a delete
// that GKE has already begun.
func splitSteps(c *plan.Cluster) (own steps, ofPools []steps) {
	position := map[*plan.Pool]int{}
	for _, step := range c.Steps {
		if step.Purpose == plan.TemporaryDefault || step.Purpose == plan.Vacating {
			continue
		}
		if step.Pool == nil {
			own = append(own, step)
			continue
		}
		if _, seen := position[step.Pool]; !seen {
			position[step.Pool] = len(ofPools)
			ofPools = append(ofPools, nil)
		}
		ofPools[position[step.Pool]] = append(ofPools[position[step.Pool]], step)
	}
	return own, ofPools
}

// newEntry adds the entry of the cluster itself.
func (c *Cluster) newEntry() *Entry {
	entry := &Entry{Address: cmp.Or(c.Plan.Address, c.Plan.ID.Name()), ID: c.Plan.ID, Unconsented: c.Plan.Unconsented}
	entry.Refused = c.Plan.Action == plan.Refused
	if c.Plan.Want != nil {
		entry.Source = c.Plan.Want.Source
	}
	c.Entries = append(c.Entries, entry)
	return entry
}

// addDeletion adds the entry of a cluster that is deleted, with all its pools.
func (c *Cluster) addDeletion(deletion *plan.Step, replaced bool) {
	// A replacement may have another name than the cluster that goes.
	c.Live = deletion.LiveCluster
	c.Deleted = deletion.Purpose != plan.Rebuilding
	entry := c.newEntry()
	entry.ID, entry.Effect = deletion.ID, ClusterDeleted
	if replaced {
		entry.Effect = ClusterReplaced
		entry.Because = arguments(entry.Source, deletion.Changes, forcesReplacement)
	}
	for _, pool := range c.presentPools() {
		if !c.Deleted {
			pool.Before = Count{}
		}
		pool.After, pool.Method, pool.Going, pool.Remaining = nil, Deleted, pool.Before, Count{}
		entry.Pools = append(entry.Pools, pool)
	}
	c.Pools = append(c.Pools, entry.Pools...)
}

// addLostPools adds an entry for each pool resource that goes with its cluster and does not come back.
func (c *Cluster) addLostPools() {
	for _, pool := range c.Plan.Pools {
		isResource := pool.Address != "" && (pool.Want == nil || pool.Want.Kind == spec.Separate)
		if !isResource || !pool.GoesWithCluster {
			continue
		}
		entry := c.newPoolEntry(pool)
		entry.Effect, entry.WithCluster = PoolDeleted, true
		if lost := c.pool(pool.ID.Pool); lost != nil {
			entry.Pools = []*Pool{lost}
		}
	}
}

// addUpdate adds the entry of a cluster that changes in place.
func (c *Cluster) addUpdate() {
	entry := c.newEntry()
	disruptions := disruptionsOf(c.Changes)
	entry.RestartsControlPlane = slices.ContainsFunc(disruptions, spec.Disruption.RestartsControlPlane)
	entry.Pools = c.poolsReachedBy(disruptions)
	c.Pools = append(c.Pools, entry.Pools...)

	// An argument of auto-provisioned pools does nothing to a cluster that has none.
	recreates := slices.ContainsFunc(entry.Pools, (*Pool).isUpgraded) || slices.ContainsFunc(disruptions, recreatesEveryPool)
	entry.explain(c.Changes, recreates)
	startsNow := slices.ContainsFunc(disruptions, func(d spec.Disruption) bool { return d.RecreatesNodes() && !d.InWindow() })
	if entry.Effect == NodesRecreated && !entry.Uncertain && !startsNow {
		entry.Window = windowOf(c.maintained(), c.whole.World.At)
	}
}

// maintained returns the cluster whose maintenance policy will hold.
func (c *Cluster) maintained() *container.Cluster {
	if c.Changed("maintenance_policy") {
		return c.Plan.Want.Final
	}
	return cmp.Or(c.Live, c.Stored)
}

func recreatesEveryPool(d spec.Disruption) bool { return d.InWindow() || d == spec.MayRecreate }

// poolsReachedBy returns the pools whose nodes a change of the cluster adds, removes or recreates.
func (c *Cluster) poolsReachedBy(disruptions []spec.Disruption) []*Pool {
	var reached []*Pool
	for _, pool := range c.presentPools() {
		moves := c.moveWithCluster(pool)
		if moves {
			pool.resize()
		}
		recreated := slices.ContainsFunc(disruptions, func(d spec.Disruption) bool { return c.recreates(d, pool.Live) })
		if recreated {
			pool.recreateOnceBySurge(pool.Live.UpgradeSettings)
		}
		if moves || recreated {
			reached = append(reached, pool)
		}
	}
	return reached
}

// recreates reports whether a change of the cluster recreates the nodes of a pool.
func (c *Cluster) recreates(d spec.Disruption, pool *container.NodePool) bool {
	switch d {
	case spec.RecreatesAutoprovisioned:
		return spec.Autopilot(cmp.Or(c.Live, c.Stored)) || (pool.Autoscaling != nil && pool.Autoscaling.Autoprovisioned)
	case spec.Recreates, spec.RecreatesBySurge:
		// These are in the cluster's node_config, even if another resource declares that pool.
		return pool.Name == spec.DefaultPoolName
	}
	return recreatesEveryPool(d)
}

// moveWithCluster gives a pool the cluster's new zones, unless it declares its own.
// It reports whether it did.
func (c *Cluster) moveWithCluster(pool *Pool) bool {
	if !c.Changed("node_locations") || len(c.Plan.Want.Final.Locations) == 0 {
		return false
	}
	for _, declared := range c.Plan.Want.Pools {
		if declared.API.Name == pool.Live.Name && declared.Kind != spec.Default && c.declaresZones(declared) {
			return false
		}
	}
	pool.After.Locations = c.Plan.Want.Final.Locations
	return true
}

// declaresZones reports whether a pool has zones of its own. In a plan from
// Terraform every pool has them, so only those that differ from the cluster's count.
func (c *Cluster) declaresZones(pool *spec.Pool) bool {
	if pool.Planned == nil || c.Stored == nil {
		return len(pool.Final.Locations) > 0
	}
	return len(without(pool.Final.Locations, c.Stored.Locations))+len(without(c.Stored.Locations, pool.Final.Locations)) > 0
}

// Changed reports whether an argument of the cluster itself, or one inside it, changes in place.
func (c *Cluster) Changed(argument string) bool {
	return slices.ContainsFunc(c.Changes, func(change spec.Change) bool { return change.Within(argument) })
}

// Version returns the version that the control plane is upgraded to, or "".
func (c *Cluster) Version() spec.Version {
	if !c.Changed("min_master_version") {
		return ""
	}
	return spec.Version(c.Plan.Want.Final.InitialClusterVersion)
}

// pool returns what happens to the present pool of a name, or nil.
func (c *Cluster) pool(name string) *Pool {
	for _, pool := range c.Pools {
		if pool.Live != nil && pool.Live.Name == name {
			return pool
		}
	}
	return nil
}
