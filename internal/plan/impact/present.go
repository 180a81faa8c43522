package impact

import (
	"cmp"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// This file finds what a cluster has now: from Google, or else from Terraform's state.

// Present returns the cluster as it is or, if that was not read, as Terraform's
// state has it. It returns nil for a new cluster.
func (c *Cluster) Present() *container.Cluster {
	if c.Live != nil {
		return c.Live
	}
	isKnownToExist := c.Stored != nil || slices.ContainsFunc(c.Pools, func(pool *Pool) bool { return pool.Live != nil })
	if !isKnownToExist {
		return nil
	}
	present := *cmp.Or(c.Stored, &container.Cluster{})
	present.Name, present.Location, present.NodePools = c.Plan.ID.Cluster, c.Plan.ID.Location, nil
	for _, pool := range c.presentPools() {
		present.NodePools = append(present.NodePools, pool.Live)
	}
	return &present
}

// presentPools returns every pool that the cluster has now, as one that stays as it is.
func (c *Cluster) presentPools() []*Pool {
	var pools []*Pool
	if c.Live != nil {
		for _, live := range gcp.Present(c.Live.NodePools) {
			pools = append(pools, c.presentPool(live, c.storedPool(live.Name)))
		}
		return pools
	}
	if c.Plan.Before != nil {
		for _, stored := range c.Plan.Before.Pools {
			pools = append(pools, c.presentPool(nil, stored))
		}
	}
	return pools
}

// storedPool returns a pool as the cluster's entry in Terraform's state has it, or nil.
func (c *Cluster) storedPool(name string) *spec.Pool {
	if c.Plan.Before == nil {
		return nil
	}
	for _, stored := range c.Plan.Before.Pools {
		if stored.Final.Name == name {
			return stored
		}
	}
	return nil
}

// presentPool returns a pool that stays as it is. Either live or stored may be nil.
// Where Google did not give its size, that is taken from Terraform's state.
func (c *Cluster) presentPool(live *container.NodePool, stored *spec.Pool) *Pool {
	pool := &Pool{Live: live}
	if live == nil {
		pool.Live = stored.Final
	}
	pool.size = size{zones: c.zonesOf(pool.Live), nodes: c.countNodes(live)}
	if pool.size.nodes == nil && stored != nil && stored.NodeCount != nil && len(pool.size.zones) > 0 {
		pool.size.nodes = map[string]int64{}
		for _, zone := range pool.size.zones {
			pool.size.nodes[zone] = *stored.NodeCount
		}
	}
	pool.After = new(*pool.Live)
	pool.After.Locations = pool.size.zones
	pool.Before = pool.size.total()
	pool.Remaining = pool.Before
	return pool
}

// countNodes returns a live pool's nodes by zone, or nil if they were not read.
func (c *Cluster) countNodes(live *container.NodePool) map[string]int64 {
	if _, counted := c.whole.World.Nodes(live); !counted {
		return nil
	}
	nodes := map[string]int64{}
	for _, group := range gcp.GroupsOf(live) {
		if manager := c.whole.World.Managers[group]; manager != nil {
			nodes[group.Zone] += manager.TargetSize
		}
	}
	return nodes
}

// zonesOf returns a pool's zones, which by default are its cluster's. It
// returns none if GKE has yet to choose them.
func (c *Cluster) zonesOf(pool *container.NodePool) []string {
	if len(pool.Locations) > 0 {
		return pool.Locations
	}
	var declared *container.Cluster
	if c.Plan.Want != nil {
		declared = c.Plan.Want.Final
	}
	for _, cluster := range []*container.Cluster{declared, c.Plan.Seen.Cluster, c.Stored} {
		if cluster != nil && len(cluster.Locations) > 0 {
			return cluster.Locations
		}
	}
	if spec.IsZone(c.Plan.ID.Location) {
		return []string{c.Plan.ID.Location}
	}
	return nil
}
