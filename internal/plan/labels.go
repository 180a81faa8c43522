package plan

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// A cluster's labels stand in for a state file. The record in them says who owns
// the cluster, what is protected, which arguments were declared (their keys), and
// which pools are bridges: temporary pools that hold a replaced pool's pods.

// Labels returns all the labels that a cluster should have: the user's, other
// tools' and ours. live is nil for a new cluster. unfinished keeps on record the
// arguments whose removal may not have been carried out. The error says that the
// labels, which are returned all the same, do not fit on a cluster.
func Labels(stack owner.Owner, want *spec.Cluster, live *container.Cluster, unfinished bool) (map[string]string, error) {
	return labelsWithKeysOf(want.Pools, stack, want, live, unfinished)
}

// labelsWithKeysOf is Labels, with the arguments of only the given pools put on record.
func labelsWithKeysOf(
	pools []*spec.Pool, stack owner.Owner, want *spec.Cluster, live *container.Cluster, unfinished bool,
) (map[string]string, error) {
	if want.DeclaredElsewhere {
		return owner.StampPools(live.ResourceLabels, poolRecords(want, live))
	}
	claim := owner.Claim{
		Owner: stack, Address: want.Address, Randoms: want.Randoms, Unfinished: unfinished,
		Protection: clusterProtection(want), Pools: poolRecords(want, live),
	}
	for _, name := range fields.Keys(want) {
		claim.Keys = append(claim.Keys, owner.Key{Name: name})
	}
	if hasNoDefaultPoolToRemove(want, live) {
		claim.Keys = append(claim.Keys, owner.Key{Name: owner.NoDefaultPool})
	}
	for _, pool := range pools {
		key := PoolKey(pool)
		for _, name := range fields.PoolKeys(pool) {
			claim.Keys = append(claim.Keys, owner.Key{Pool: key, Name: name})
		}
	}
	if live == nil {
		return owner.Stamp(want.API.ResourceLabels, claim)
	}
	return owner.Stamp(fields.Labels(want, live, recordOf(live).ClusterDeclared), claim)
}

// hasNoDefaultPoolToRemove reports whether owner.NoDefaultPool is to be on record. live is nil for a new cluster.
func hasNoDefaultPoolToRemove(want *spec.Cluster, live *container.Cluster) bool {
	if want.RemovedDefaultPool == nil {
		return false
	}
	if live == nil {
		return slices.ContainsFunc(want.Pools, func(pool *spec.Pool) bool { return canBeOnlyPoolAtCreate(want, pool) })
	}
	nameIsDeclared := slices.ContainsFunc(want.Pools, func(pool *spec.Pool) bool { return pool.API.Name == spec.DefaultPoolName })
	return nameIsDeclared || recordOf(live).ClusterDeclared(owner.NoDefaultPool)
}

// ProtectedPools returns the live pools that count as protected at their last apply. live may be nil.
func ProtectedPools(live *container.Cluster) []owner.Pool {
	if live == nil {
		return nil
	}
	var protected []owner.Pool
	record := recordOf(live)
	for _, pool := range live.NodePools {
		if record.PoolProtection(pool.Name) != owner.Unprotected {
			protected = append(protected, owner.Pool{Name: pool.Name, Protected: true})
		}
	}
	return protected
}

// poolRecords returns what the labels are to say of the pools. Each stays protected
// unless a later entry, for a declared pool in one of its generations, says otherwise.
func poolRecords(want *spec.Cluster, live *container.Cluster) []owner.Pool {
	records := ProtectedPools(live)
	matched := Match(want, live)
	for _, pool := range want.Pools {
		if len(matched[pool]) == 0 {
			records = append(records, owner.Pool{Name: nextName(want, pool, nil), Protected: poolProtected(pool)})
		}
		for _, existing := range matched[pool] {
			record := owner.Pool{Name: existing.Name, Protected: poolProtected(pool)}
			if pool.Generated && !namedByUs(want, pool, existing.Name) {
				record.AdoptedAt = PoolAddress(pool)
			}
			records = append(records, record)
		}
	}
	return records
}

// PoolKey is what a pool's arguments are recorded under in its cluster's labels.
func PoolKey(pool *spec.Pool) string {
	if pool.Generated {
		return PoolAddress(pool)
	}
	return pool.API.Name
}

// safeguards returns the live labels with only what must be on record before
// any work begins: added protection, and which pools were adopted.
func (p *Plan) safeguards(c *Cluster, live *container.Cluster) (map[string]string, error) {
	record := recordOf(live)
	pools := poolRecords(c.Want, live)
	for i, pool := range pools {
		pools[i].Protected = pool.Protected || record.PoolProtection(pool.Name) != owner.Unprotected
	}
	protection := clusterProtection(c.Want)
	if c.Want.DeclaredElsewhere || protection <= record.Protection {
		return owner.StampPools(live.ResourceLabels, pools)
	}
	return owner.Stamp(live.ResourceLabels, owner.Claim{
		Owner: p.Owner, Address: c.Want.Address, Protection: protection, Pools: pools, Unfinished: true,
	})
}

// Progress is how far a run has come with one cluster's pools.
type Progress struct {
	// Unfinished is true if some of the work failed or was left running.
	Unfinished bool
	// Created and Deleted hold the names of pools.
	Created, Deleted map[string]bool
	// Recovered is true if the cluster's create failed, and the run has seen it RUNNING since.
	Recovered bool
}

// LabelsFor returns all the labels that a WriteLabels or RecordRoll step gives
// the cluster, of which live is a fresh read.
func (p *Plan) LabelsFor(step *Step, live *container.Cluster, progress Progress) (map[string]string, error) {
	c := step.Cluster
	switch {
	case step.Kind == RecordRoll:
		bridge := owner.Bridge{Pool: step.Pool.ID.Pool, Name: step.ID.Pool, Replaces: string(p.Instance(c, step.Pool.ID.Pool))}
		return owner.WithBridge(live.ResourceLabels, bridge)
	case step.Purpose == Preparing:
		return p.safeguards(c, live)
	}
	current := *live
	for _, bridge := range recordOf(live).Bridges() {
		// Another run may have built the bridge again, and needs the record to delete it.
		if progress.Deleted[bridge.Name] && gcp.PoolOf(live, bridge.Name) == nil {
			current.ResourceLabels = owner.WithoutBridge(current.ResourceLabels, bridge.Pool)
		}
	}
	if c.Want == nil || p.Destroy {
		return current.ResourceLabels, nil
	}
	// Until a pool has been replaced, the record must go on describing the old one.
	applied := slices.DeleteFunc(slices.Clone(c.Want.Pools), func(want *spec.Pool) bool {
		return slices.ContainsFunc(c.Pools, func(pool *Pool) bool {
			return pool.Want == want && pool.Action == Replace && !progress.Created[pool.ID.Pool]
		})
	})
	labels, err := labelsWithKeysOf(applied, p.Owner, c.Want, &current, progress.Unfinished)
	if progress.Recovered {
		labels = owner.MarkRecovered(labels)
	}
	return labels, err
}

// decideLabels decides whether the cluster's labels need writing, and refuses those that GKE or slipway cannot take.
func (p *planner) decideLabels(c *Cluster) {
	live := c.Seen.Cluster
	if c.Action.Builds() {
		live = nil
	}
	// What is on record for a pool that is kept, though undeclared, is not worth a write to forget.
	labels, err := Labels(p.Owner, c.Want, live, c.Idle() && p.keepsUndeclaredPool(c))
	if err != nil {
		p.refuse(c.Want.Where("resource_labels"), fmt.Sprintf("The labels of cluster %s do not fit", c.ID.Cluster), text.Sentence(err.Error()))
	}
	c.Relabel = live != nil && !maps.Equal(labels, live.ResourceLabels)
	if !c.Want.DeclaredElsewhere {
		p.refuseReservedLabels(c)
		if live == nil || c.Relabel {
			c.LabelsLeft = new(owner.Room(labels))
		}
	}
	if !c.Relabel || owner.OnlyChangesFormat(live.ResourceLabels, labels) {
		return
	}
	// Attach only waits for work that is already running.
	if c.Action == Keep || c.Action == Attach {
		c.Action, c.Reason = Update, "only slipway's labels, which record what is declared"
	}
}

// refuseReservedLabels refuses a label of the user's that could pass for one of ours.
func (p *planner) refuseReservedLabels(c *Cluster) {
	for _, name := range slices.Sorted(maps.Keys(c.Want.API.ResourceLabels)) {
		if owner.Reserved(name) {
			p.refuse(c.Want.Where("resource_labels"), fmt.Sprintf("The label %s is reserved", name),
				"slipway records who owns a cluster in it. Choose another key.")
		}
	}
}

// needsSafeguards reports whether something must be put on record before the cluster's other work.
func (p *planner) needsSafeguards(c *Cluster) bool {
	hasOtherWork := len(c.Changes) > 0 || slices.ContainsFunc(c.Pools, (*Pool).pending)
	if !c.Relabel || !hasOtherWork {
		return false
	}
	labels, _ := p.safeguards(c, c.Seen.Cluster) // Labels that do not fit have been refused.
	return !maps.Equal(labels, c.Seen.Cluster.ResourceLabels)
}
