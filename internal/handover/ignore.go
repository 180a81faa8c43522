package handover

import (
	"maps"
	"slices"
	"strconv"

	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// path is an argument in the steps of model.Lifecycle.IgnoreChanges.
type path = []string

// clusterIgnores lists the arguments of a cluster that an import reads back
// otherwise than they are written, and for which Terraform would destroy
// something.
func clusterIgnores(c *Cluster) []path {
	var ignores []path
	args := c.Want.Args
	// GKE records a count only for a default pool that was asked for by count.
	if count, _ := args.Get("initial_node_count").Int(); count != c.Have.InitialNodeCount {
		ignores = append(ignores, path{"initial_node_count"})
	}
	// Seeing this turn true, the provider deletes whatever is named default-pool.
	if remove, _ := args.Get("remove_default_node_pool").Bool(); remove {
		ignores = append(ignores, path{"remove_default_node_pool"})
	}
	// A cluster's node_config is read from its first pool, whichever that is.
	if args.Get("node_config") != nil {
		if first := c.firstPool(); first != nil && first.Kind == spec.Default {
			ignores = append(ignores, nodeConfigIgnores(args, c.Pools[first])...)
		} else {
			ignores = append(ignores, path{"node_config"})
		}
	}
	return append(ignores, inlineIgnores(c)...)
}

// firstPool returns the declaration of the pool that GKE lists first, if any.
func (c *Cluster) firstPool() *spec.Pool {
	for pool, have := range c.Pools {
		if have == c.Have.NodePools[0] {
			return pool
		}
	}
	return nil
}

// inlineIgnores covers node_pool blocks, which the provider matches by position
// with all of the cluster's pools.
func inlineIgnores(c *Cluster) []path {
	inline := inlinePools(c.Want)
	declares := func(pool *spec.Pool, have *container.NodePool) bool { return c.Pools[pool] == have }
	if len(inline) > 0 && !slices.EqualFunc(inline, c.Have.NodePools, declares) {
		return []path{{"node_pool"}}
	}
	var ignores []path
	for i, pool := range inline {
		for _, ignore := range poolIgnores(pool, c.Pools[pool]) {
			ignores = append(ignores, append(path{"node_pool", strconv.Itoa(i)}, ignore...))
		}
	}
	return ignores
}

// separateIgnores is clusterIgnores for a google_container_node_pool.
func separateIgnores(c *spec.Cluster, pool *spec.Pool, have *container.NodePool) []path {
	ignores := poolIgnores(pool, have)
	// An import gives the cluster's bare name, never its id.
	cluster, _ := pool.Args.Get("cluster").Text()
	if cluster != c.ID.Cluster {
		ignores = append(ignores, path{"cluster"})
	}
	// The provider would move the pool from its cluster's project to its own.
	mayDifferFromProvider := c.Args.Get("project") != nil || c.Provider != pool.Provider || cluster != c.ID.Cluster
	if pool.Args.Get("project") == nil && mayDifferFromProvider {
		ignores = append(ignores, path{"project"})
	}
	return ignores
}

// poolIgnores lists what separate and inline pools have in common.
func poolIgnores(pool *spec.Pool, have *container.NodePool) []path {
	var ignores []path
	// GKE rewrites this count whenever the pool is resized.
	if pool.Args.Get("initial_node_count") != nil {
		ignores = append(ignores, path{"initial_node_count"})
	}
	// Terraform would undo the autoscaler's work.
	if pool.NodeCount != nil && have.Autoscaling != nil && have.Autoscaling.Enabled {
		ignores = append(ignores, path{"node_count"})
	}
	// Neither of these can be read back.
	if pool.Args.Get("name_prefix") != nil {
		ignores = append(ignores, path{"name_prefix"})
	}
	if create, _ := pool.Args.Get("network_config", "create_pod_range").Bool(); create {
		ignores = append(ignores, path{"network_config", "0", "create_pod_range"})
	}
	return append(ignores, nodeConfigIgnores(pool.Args, have)...)
}

// nodeConfigIgnores lists the metadata that GKE added to what was written.
func nodeConfigIgnores(args *model.Value, have *container.NodePool) []path {
	metadata := args.Get("node_config", "metadata")
	if metadata == nil || have.Config == nil {
		return nil
	}
	var ignores []path
	for _, key := range slices.Sorted(maps.Keys(have.Config.Metadata)) {
		if metadata.Get(key) == nil {
			ignores = append(ignores, path{"node_config", "0", "metadata", key})
		}
	}
	return ignores
}

// madeOf lists the arguments in body that use one of the given instances. It
// goes no deeper than the blocks that the provider's schema lets one index.
func madeOf(body *model.Value, addresses map[string]bool) []path {
	var paths []path
	for _, name := range body.Keys() {
		v := body.Get(name)
		if !slices.ContainsFunc(v.AllRefs(), func(ref model.Ref) bool { return addresses[ref.Address] }) {
			continue
		}
		indexable := name == "node_config" || name == "node_pool"
		if v.Items == nil || !indexable {
			paths = append(paths, path{name})
			continue
		}
		for i, item := range v.Items {
			for _, inner := range madeOf(item, addresses) {
				paths = append(paths, append(path{name, strconv.Itoa(i)}, inner...))
			}
		}
	}
	return paths
}
