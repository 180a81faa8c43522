package impact

import (
	"cmp"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// This file reads the steps of one pool. A roll replaces a pool without stopping
// its pods. A bridge is the temporary pool that holds them during a roll.

// addPoolEntries adds what the steps of one declared or deleted pool come to.
// Steps that only wait and look add nothing.
func (c *Cluster) addPoolEntries(all steps, inNewCluster bool) {
	planned, first := all[0].Pool, len(c.Entries)
	create, deletes := createIn(all), deletesIn(all)
	switch {
	case inNewCluster && create != nil:
		c.readPoolOfNewCluster(c.newPoolEntry(planned), create)
	case len(deletes) > 0:
		c.readDeletes(c.newPoolEntry(planned), all, deletes, create)
	case create != nil:
		entry := c.newPoolEntry(planned)
		entry.Effect, entry.Pools = NodesAdded, []*Pool{c.built(&Pool{}, create)}
		c.record(entry.Pools...)
	}
	// A pool can be updated while what an earlier roll left of it is deleted.
	if updates := all.of(plan.UpdatePool); len(updates) > 0 {
		c.readUpdates(c.newPoolEntry(planned), planned, updates)
	}
	for _, step := range all.of(plan.Uncordon) {
		c.Uncordoned = append(c.Uncordoned, step.ID.Pool)
	}
	for _, entry := range c.Entries[first:] {
		if planned.Want != nil {
			entry.nameAsWritten(planned.Want.Kind)
		}
	}
}

func isBridging(step *plan.Step) bool { return step.Purpose == plan.Bridging }

// createIn returns the step that creates the pool itself, or nil.
func createIn(all steps) *plan.Step {
	creates := slices.DeleteFunc(all.of(plan.CreatePool), isBridging)
	if len(creates) == 0 {
		return nil
	}
	return creates[0]
}

// deletesIn returns the steps that delete running nodes. A bridge counts only
// if an earlier run built it and it can be used, and it comes last.
func deletesIn(all steps) steps {
	deletes := all.of(plan.DeletePool)
	own := slices.DeleteFunc(slices.Clone(deletes), isBridging)
	if slices.ContainsFunc(all.of(plan.CreatePool), isBridging) {
		return own
	}
	if i := slices.IndexFunc(deletes, isBridging); i >= 0 && deletes[i].LivePool != nil {
		return append(own, deletes[i])
	}
	return own
}

func (c *Cluster) newPoolEntry(pool *plan.Pool) *Entry {
	entry := &Entry{Address: cmp.Or(pool.Address, pool.ID.Name()), ID: pool.ID, Unconsented: pool.Unconsented}
	entry.Refused = pool.Action == plan.Refused
	if pool.Want != nil {
		entry.Address, entry.Source = pool.Want.Address, pool.Want.Source
	}
	c.Entries = append(c.Entries, entry)
	return entry
}

// nameAsWritten gives the arguments of a pool that is written inside its cluster their names there.
func (e *Entry) nameAsWritten(kind spec.PoolKind) {
	for i, argument := range e.Because {
		switch {
		case kind == spec.Inline:
			e.Because[i].Name = "node_pool." + argument.Name
		case kind == spec.Default && argument.Name == "version":
			e.Because[i].Name = "node_version"
		}
	}
}

// record adds pools to c.Pools, each in place of what the cluster's own change made
// of the same live pool. If that change recreates nodes that the pool keeps, it still does.
func (c *Cluster) record(pools ...*Pool) {
	for _, pool := range pools {
		if pool.Live == nil || c.pool(pool.Live.Name) == nil {
			c.Pools = append(c.Pools, pool)
			continue
		}
		byCluster := c.pool(pool.Live.Name)
		merged := *pool
		keepsSomeNodes := merged.After != nil && (merged.Method == Kept || merged.Method == Shrunk)
		if keepsSomeNodes && byCluster.isUpgraded() {
			merged.recreateOnceBySurge(merged.After.UpgradeSettings)
		}
		c.Pools[slices.Index(c.Pools, byCluster)] = &merged
	}
}

// readPoolOfNewCluster reads the create of a pool whose cluster is new or replaced.
func (c *Cluster) readPoolOfNewCluster(entry *Entry, create *plan.Step) {
	fresh := c.built(&Pool{}, create)
	c.record(fresh)
	entry.Effect, entry.Pools, entry.WithCluster = NodesAdded, []*Pool{fresh}, true
	if old := c.pool(c.presentName(create.WantPool())); old != nil {
		entry.Effect, entry.Pools = PoolReplaced, []*Pool{old, fresh}
	}
}

// presentName returns the name that a declared pool has now, or "". A pool with a
// generated name gets a new one when it is replaced, so its present one is looked up.
func (c *Cluster) presentName(want *spec.Pool) string {
	if !want.Generated {
		return want.API.Name
	}
	if stored, found := plan.StoredID(want.Instance); found {
		return stored.Pool
	}
	if generations := plan.Match(c.Plan.Want, c.Live)[want]; len(generations) > 0 {
		return generations[len(generations)-1].Name
	}
	return ""
}

// readDeletes reads the steps of a pool that is deleted, or replaced if there is a create.
func (c *Cluster) readDeletes(entry *Entry, all, deletes steps, create *plan.Step) {
	planned, first := all[0].Pool, deletes[0]
	entry.Effect = PoolReplaced
	entry.Because = arguments(entry.Source, first.Changes, forcesReplacement)
	entry.ID = first.ID
	switch first.Purpose {
	case plan.Bridging, plan.ReplacingCreateFirst:
		entry.EndsRoll = create == nil
	case plan.Pruning, plan.Destroying:
		entry.Effect = PoolDeleted
	case plan.RemovingDefault:
		entry.Effect, entry.Address, entry.Source = PoolDeleted, c.Plan.Address, c.Plan.Want.Source
		entry.Because = []Argument{{"remove_default_node_pool", entry.Source.Where("remove_default_node_pool")}}
	}

	for _, step := range deletes {
		entry.Pools = append(entry.Pools, c.deleted(step, all, planned.Before))
	}
	if create != nil {
		replaced := c.built(entry.Pools[0], create)
		if !isBridging(first) {
			replaced.Bridge = bridgeIn(all)
		}
	}
	c.record(entry.Pools...)
}

// deleted returns what a delete step does to its pool.
func (c *Cluster) deleted(deletion *plan.Step, all steps, stored *spec.Pool) *Pool {
	live := deletion.LivePool
	if live == nil && stored == nil {
		live = &container.NodePool{Name: deletion.ID.Pool}
	}
	pool := c.presentPool(live, stored)
	if deletion.Purpose == plan.Rebuilding {
		// It never came up.
		pool.Before = Count{}
	}
	pool.After, pool.Going, pool.Remaining = nil, pool.Before, Count{}

	precededBy := func(kind plan.Kind) bool {
		return slices.ContainsFunc(all.of(kind), func(step *plan.Step) bool { return step.ID == deletion.ID })
	}
	respectsBudgets := pool.Live.NodeDrainConfig != nil && pool.Live.NodeDrainConfig.RespectPdbDuringNodePoolDeletion
	switch {
	case precededBy(plan.Drain):
		pool.Method = Drained
	case precededBy(plan.RespectBudgets), respectsBudgets:
		pool.Method = DeletedPatiently
	default:
		pool.Method = Deleted
	}
	return pool
}

// bridgeIn returns the bridge that some steps build or find, or nil.
func bridgeIn(all steps) *container.NodePool {
	var found *container.NodePool
	for _, step := range all {
		if isBridging(step) {
			found = cmp.Or(step.Request, found, step.LivePool)
		}
	}
	return found
}

// built gives pool the result of a create step, and returns it.
func (c *Cluster) built(pool *Pool, create *plan.Step) *Pool {
	want := create.WantPool()
	after := new(*create.Request)
	after.Locations, after.Autoscaling = c.zonesOf(after), want.Final.Autoscaling
	if after.Version == "" && c.Live != nil {
		after.Version = cmp.Or(string(c.Version()), c.Live.CurrentMasterVersion)
	}
	pool.After = withUnknownMachine(after, want)

	pool.Remaining = unknown
	if !want.Args.Get("node_count").Unknown() && !want.Args.Get("initial_node_count").Unknown() {
		pool.NodesPerZone = &after.InitialNodeCount
		pool.Remaining = Count{N: after.InitialNodeCount * cmp.Or(int64(len(after.Locations)), spec.RegionalZones)}
	}
	return pool
}

// withUnknownMachine keeps a machine type that is known only after the apply
// from passing for the default one.
func withUnknownMachine(pool *container.NodePool, want *spec.Pool) *container.NodePool {
	if pool.Config != nil && want.Args.Get("node_config", "machine_type").Unknown() {
		pool.Config = new(*pool.Config)
		pool.Config.MachineType = "unknown"
	}
	return pool
}

// readUpdates reads the steps of a pool that changes in place. There are several
// if it has to keep up with a control plane that moves by several minor versions.
func (c *Cluster) readUpdates(entry *Entry, planned *plan.Pool, updates steps) {
	var changes []spec.Change
	var passes int64 // How many times the nodes are recreated.
	for _, step := range updates {
		changes = append(changes, step.Changes...)
		if slices.ContainsFunc(disruptionsOf(step.Changes), mayRecreate) {
			passes++
		}
	}

	live := cmp.Or(updates[0].LivePool, planned.Have)
	if live == nil && planned.Before == nil {
		live = &container.NodePool{Name: planned.ID.Pool}
	}
	pool := c.presentPool(live, cmp.Or(c.storedPool(planned.ID.Pool), planned.Before))
	pool.After = withUnknownMachine(fields.PoolAfter(planned.Want, pool.After, c.whole.WasDeclared(c.Plan, planned.Want)), planned.Want)
	resized := slices.ContainsFunc(changes, func(change spec.Change) bool { return change.Within("node_count") })
	if resized {
		pool.NodesPerZone = planned.Want.NodeCount
	}
	pool.resize()
	if resized && pool.NodesPerZone == nil {
		// The size is known only after the apply, and may be a smaller one.
		pool.Method, pool.Going, pool.Remaining = Shrunk, unknown, unknown
	}
	if passes > 0 {
		followsStrategy := slices.Contains(disruptionsOf(changes), spec.Recreates)
		pool.recreate(c.upgradeSettings(pool), !followsStrategy, passes)
	}
	entry.Pools = []*Pool{pool}
	entry.explain(changes, passes > 0)

	// The entry tells of the pool's own change; its cluster's comes on top.
	combined := *pool
	combined.After = new(*pool.After)
	if c.moveWithCluster(&combined) {
		combined.resize()
		// Methods are ordered so that one which leaves no node as it is outranks Kept and Shrunk.
		combined.Method = max(combined.Method, pool.Method)
	}
	c.record(&combined)
}

// upgradeSettings returns the settings that govern a pool's upgrade. slipway
// sends new ones ahead of it, and Terraform's provider after it.
func (c *Cluster) upgradeSettings(pool *Pool) *container.UpgradeSettings {
	if c.whole.Terraform {
		return pool.Live.UpgradeSettings
	}
	return pool.After.UpgradeSettings
}
