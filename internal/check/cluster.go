package check

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/check/facts"
	"slipway/internal/gcp"
	"slipway/internal/spec"
)

// cluster is a wanted cluster, with what will happen to it.
type cluster struct {
	subject
	want *spec.Cluster
	id   spec.ID
	// api is the wanted cluster, or the live one if none is declared. It is never nil.
	api *container.Cluster
	// live is the cluster that has the name now.
	live facts.Fact[*container.Cluster]
	// cloud answers questions about the project, and local those that also
	// need the location. Where either is unknown, so is every answer.
	cloud, local facts.Cloud
	pools        []*pool
	// vpc is filled in when network is first called.
	vpc *vpc
}

// removesDefaultPool reports whether remove_default_node_pool is set.
func (c *cluster) removesDefaultPool() bool { return c.want.RemovedDefaultPool != nil }

// liveIfKept returns the live cluster if it will stay, or nil.
func (c *cluster) liveIfKept() *container.Cluster {
	if c.creating {
		return nil
	}
	return c.live.Value
}

// keptPools returns the live pools that will stay.
func (c *cluster) keptPools() []*container.NodePool {
	live := c.liveIfKept()
	if live == nil {
		return nil
	}
	return slices.DeleteFunc(gcp.Present(live.NodePools), func(pool *container.NodePool) bool {
		return c.pass.toBeDeleted[c.id.WithPool(pool.Name)]
	})
}

// active reports whether the cluster or any of its pools is created, changed or broken.
func (c *cluster) active() bool {
	return c.creating || c.broken || len(c.changes) > 0 || slices.ContainsFunc(c.pools, (*pool).active)
}

// makesVMs reports whether any VM will be made, or would have to be to end the trouble.
func (c *cluster) makesVMs() bool {
	return c.creating || c.broken || slices.ContainsFunc(c.pools, (*pool).makesVMs)
}

func (c *cluster) autopilot() bool { return spec.Autopilot(c.api) }

func (c *cluster) autoProvisions() bool {
	return c.api.Autoscaling != nil && c.api.Autoscaling.EnableNodeAutoprovisioning
}

func (c *cluster) region() string { return spec.Region(c.id.Location) }

// regionFact returns the cluster's region, with its zones and quotas.
func (c *cluster) regionFact() facts.Fact[facts.Region] {
	return c.local.Region(c.id.Project, c.region())
}

// whyNotVisible says why nothing is known of the settings of a cluster that is declared elsewhere, or returns "".
func (c *cluster) whyNotVisible() string {
	if c.want.DeclaredElsewhere && !c.live.Known {
		return cmp.Or(c.live.Why, "the cluster is not declared here")
	}
	return ""
}

// whySettingUnknown says why the cluster's value for any of the arguments is unknown, or returns "".
func (c *cluster) whySettingUnknown(arguments ...string) string {
	return cmp.Or(c.whyNotVisible(), c.whyUnknown(arguments...))
}

// allocation returns the cluster's IP allocation policy, which may be empty.
func (c *cluster) allocation() *container.IPAllocationPolicy {
	return cmp.Or(c.api.IpAllocationPolicy, &container.IPAllocationPolicy{})
}

// routesBased reports whether the cluster is known not to be VPC-native.
func (c *cluster) routesBased() bool {
	if c.whyUnknown("networking_mode", "ip_allocation_policy") != "" {
		return false
	}
	onlyOuterRange := c.api.IpAllocationPolicy == nil && c.api.ClusterIpv4Cidr != "" && !c.want.DeclaredElsewhere
	return c.allocation().UseRoutes || onlyOuterRange
}

// sortedIDs returns the clusters of a listing by name, and then by location.
func sortedIDs(listing *gcp.Listing) []spec.ID {
	return slices.SortedFunc(maps.Keys(listing.Clusters), func(a, b spec.ID) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Location, b.Location))
	})
}
