package plan

import (
	"maps"
	"slices"

	"slipway/internal/fields"
	"slipway/internal/spec"
)

// plannedPools returns the pools of a cluster in a Terraform plan.
//
// The plan of an update lists every existing pool as a node_pool block, just as it
// is now. The provider applies a change of the cluster's own node_config or
// node_version to default-pool, and that block does not show it. So the pool is
// then read from those arguments.
func plannedPools(c *Cluster) []*spec.Pool {
	pools := c.Want.Pools
	echo := slices.IndexFunc(pools, func(pool *spec.Pool) bool { return pool.Kind == spec.Inline && pool.API.Name == spec.DefaultPoolName })
	if c.Action != Update || echo < 0 || !slices.ContainsFunc(changedPaths("", c.Want.Planned.Before, c.Want.Body), isOfDefaultPool) {
		return pools
	}
	instance, body := *c.Want.Instance, *c.Want.Body
	body.Args = maps.Clone(body.Args)
	delete(body.Args, "node_pool")
	instance.Body = &body
	withoutBlocks, _ := fields.Cluster(&instance, fields.Lenient) // Loading the plan has reported its problems.
	return slices.Replace(slices.Clone(pools), echo, echo+1, withoutBlocks.Pools...)
}

// isOfDefaultPool reports whether a path in a cluster describes its default pool.
func isOfDefaultPool(path string) bool { return overlap(path, "node_config") || path == "node_version" }
