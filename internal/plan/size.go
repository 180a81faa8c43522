package plan

import (
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// Sized reports whether a pool's number of nodes is slipway's to keep.
func Sized(pool *spec.Pool) bool { return pool.NodeCount != nil && !spec.Autoscaled(pool.API) }

// request returns the pool to ask GKE for.
func (p *planner) request(c *Cluster, pool *Pool) *container.NodePool {
	request := *pool.Want.API
	request.Name = pool.ID.Pool
	if !p.Terraform {
		request.InitialNodeCount = p.startingSize(c, pool)
	}
	if pool.AutoscaleLater {
		request.Autoscaling = nil
	}
	return &request
}

// startingSize returns how many nodes a new pool starts with in each zone.
func (p *planner) startingSize(c *Cluster, pool *Pool) int64 {
	want := pool.Want
	zones := zoneCount(c, want.API)
	declared := want.API.InitialNodeCount
	if inherited, replaces := p.inheritedNodes(c, pool); replaces && !declaresSize(pool) {
		return withinLimits(want.API, divideUp(inherited, zones), zones)
	}
	if declared == 0 && want.NodeCount == nil {
		// GKE's autoscaler does not grow a pool to its minimum by itself.
		return withinLimits(want.API, 0, zones)
	}
	return declared
}

// declaresSize reports whether the files, and not the pool that is replaced, decide a pool's size.
func declaresSize(pool *Pool) bool {
	want := pool.Want
	switch {
	case spec.Autoscaled(want.API):
		return false
	case want.NodeCount != nil:
		return !ignores(want.Source, "node_count")
	}
	return changes(pool.Changes, "initial_node_count")
}

// inheritedNodes returns the size of the pools whose pods a new pool takes over,
// and whether there are any such pools.
func (p *planner) inheritedNodes(c *Cluster, pool *Pool) (nodes int64, replaces bool) {
	if c.Action.Builds() {
		return 0, false
	}
	names := append([]string{pool.Bridge}, pool.Supersedes...)
	if pool.Action == Replace {
		names = append(names, pool.ID.Pool)
	}
	for _, name := range names {
		old := gcp.PoolOf(c.Seen.Cluster, name)
		if old == nil || name == "" {
			continue
		}
		size, counted := p.World.Nodes(old)
		if !counted {
			size = p.estimatedNodes(c, pool, old)
		}
		// A pool that never got its VMs has no size worth keeping.
		if size > 0 || !troubled(old) {
			nodes, replaces = max(nodes, size), true
		}
	}
	return nodes, replaces
}

// estimatedNodes returns the likely size of an old pool whose instance groups could
// not be read. The autoscaler may have grown it, so it is given all the nodes of
// its cluster that the other pools do not account for. A successor that starts too
// large is shrunk again, but one that starts too small has no room for the pods.
func (p *planner) estimatedNodes(c *Cluster, pool *Pool, old *container.NodePool) int64 {
	starting := max(1, old.InitialNodeCount, pool.Want.API.InitialNodeCount) * zoneCount(c, old)
	if !spec.Autoscaled(old) || !spec.Autoscaled(pool.Want.API) {
		return starting
	}
	unaccounted := c.Seen.Cluster.CurrentNodeCount
	for _, other := range c.Seen.Cluster.NodePools {
		nodes, counted := p.World.Nodes(other)
		if !counted && other.Name != old.Name {
			nodes = other.InitialNodeCount * zoneCount(c, other)
		}
		unaccounted -= nodes
	}
	return max(starting, unaccounted)
}

// withinLimits returns the size for each zone that is nearest to perZone and
// within a pool's autoscaling limits.
func withinLimits(pool *container.NodePool, perZone, zones int64) int64 {
	if !spec.Autoscaled(pool) {
		return perZone
	}
	limits := pool.Autoscaling
	perZone = max(perZone, limits.MinNodeCount, divideUp(limits.TotalMinNodeCount, zones))
	switch {
	case limits.MaxNodeCount > 0:
		return min(perZone, limits.MaxNodeCount)
	case limits.TotalMaxNodeCount > 0:
		return min(perZone, max(1, limits.TotalMaxNodeCount/zones))
	}
	return perZone
}

func divideUp(total, parts int64) int64 { return (total + parts - 1) / parts }

// zoneCount returns how many zones a pool of the cluster is in, or will be.
func zoneCount(c *Cluster, pool *container.NodePool) int64 {
	switch {
	case len(pool.Locations) > 0:
		return int64(len(pool.Locations))
	case c.Want != nil && c.Want.API != nil && len(c.Want.API.Locations) > 0:
		return int64(len(c.Want.API.Locations))
	case c.Seen.Cluster != nil && len(c.Seen.Cluster.Locations) > 0:
		return int64(len(c.Seen.Cluster.Locations))
	case spec.IsZone(c.ID.Location):
		return 1
	}
	return spec.RegionalZones
}

// shrinkBeforeGrowing makes the steps that add nodes wait for those that remove
// some in the same project and region, which share a quota.
func (p *planner) shrinkBeforeGrowing() {
	regionOf := func(step *Step) spec.ID {
		return spec.ID{Project: step.ID.Project, Location: spec.Region(step.ID.Location)}
	}
	var shrinking, growing []*Step
	byRegion := map[spec.ID][]*Step{}
	for _, c := range p.Clusters {
		for _, step := range c.Steps {
			switch added := p.addedNodes(step); {
			case added < 0:
				shrinking = append(shrinking, step)
				byRegion[regionOf(step)] = append(byRegion[regionOf(step)], step)
			case added > 0 || step.Kind == CreateCluster:
				growing = append(growing, step)
			}
		}
	}
	// What a shrinking step waits for cannot also wait for it.
	awaited := map[*Step]bool{}
	for _, step := range inOrder(shrinking) {
		awaited[step] = true
	}
	for _, step := range growing {
		if !awaited[step] {
			step.After = append(slices.Clip(step.After), byRegion[regionOf(step)]...)
		}
	}
}

// addedNodes returns how many nodes a create or a resize adds, which may be
// fewer than none. It is 0 for any other step, and where a size is not known.
func (p *planner) addedNodes(step *Step) int64 {
	if step.Kind == CreatePool && !step.Inline {
		return step.Request.InitialNodeCount * zoneCount(step.Cluster, step.Request)
	}
	perZone, zones, resizes := p.World.Resize(step)
	if !resizes {
		return 0
	}
	now, _ := p.World.Nodes(step.LivePool)
	return perZone*zones - now
}

// Resize returns the size that an update gives a pool. It reports false for a
// step that resizes nothing, and where the pool's present size is not known.
func (w World) Resize(step *Step) (perZone, zones int64, resizes bool) {
	now, counted := w.Nodes(step.LivePool)
	if step.Kind != UpdatePool || step.Purpose != AsDeclared || !counted {
		return 0, 0, false
	}
	want := step.WantPool()
	zones = zoneCount(step.Cluster, step.LivePool)
	perZone = now / zones
	if changes(step.Changes, "node_count") && want.NodeCount != nil {
		perZone, resizes = *want.NodeCount, true
	}
	if changes(step.Changes, "node_locations") {
		zones, resizes = zoneCount(step.Cluster, want.API), true
	}
	return perZone, zones, resizes
}

// changes reports whether argument is among those that change.
func changes(all []spec.Change, argument string) bool {
	return slices.ContainsFunc(all, func(change spec.Change) bool { return change.Argument == argument })
}
