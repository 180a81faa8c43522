package check

import (
	"cmp"
	"fmt"

	"google.golang.org/api/container/v1"

	"slipway/internal/machine"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// pool is a wanted pool, with what will happen to it.
type pool struct {
	subject
	cluster *cluster
	want    *spec.Pool
	// api and config are never nil.
	api    *container.NodePool
	config *container.NodeConfig
	node   machine.Node
	// live is the pool that exists now, or nil.
	live *container.NodePool
	// byAutopilot is true if the pool stands for the nodes that Autopilot will make.
	byAutopilot bool
	// onlyUnderTerraform is true for a temporary default pool that slipway itself would not build.
	onlyUnderTerraform bool
	// added is how many nodes the run gives it.
	added int64
}

func (c *cluster) addPool(want *spec.Pool) *pool {
	p := &pool{subject: c.pass.newSubject(want.Source), cluster: c, want: want}
	p.api = cmp.Or(want.API, &container.NodePool{})
	p.config = cmp.Or(p.api.Config, &container.NodeConfig{})
	p.node = machine.NodeOf(p.config)
	c.pools = append(c.pools, p)
	return p
}

// autopilotNodes describes Autopilot's nodes as a pool, as far as the cluster has a say in them.
func (c *cluster) autopilotNodes() *spec.Pool {
	config := &container.NodeConfig{ShieldedInstanceConfig: &container.ShieldedInstanceConfig{EnableSecureBoot: true}}
	if scaling := c.api.Autoscaling; scaling != nil && scaling.AutoprovisioningNodePoolDefaults != nil {
		defaults := scaling.AutoprovisioningNodePoolDefaults
		config.ServiceAccount, config.BootDiskKmsKey = defaults.ServiceAccount, defaults.BootDiskKmsKey
	}
	if auto := c.api.NodePoolAutoConfig; auto != nil && auto.NetworkTags != nil {
		config.Tags = auto.NetworkTags.Tags
	}
	args := &model.Value{Range: c.Where("enable_autopilot"), Args: map[string]*model.Value{"node_config": c.arg(provisioningDefaultsArg)}}
	return &spec.Pool{Source: spec.Source{Instance: c.Instance, Args: args}, Kind: spec.Default, API: &container.NodePool{Config: config}}
}

const provisioningDefaultsArg = "cluster_autoscaling.auto_provisioning_defaults"

// nodeArgument returns the argument that sets a part of node_config for these nodes.
func (p *pool) nodeArgument(name string) string {
	if p.byAutopilot {
		return provisioningDefaultsArg + "." + name
	}
	return "node_config." + name
}

// active reports whether the pool is created, changed or broken.
func (p *pool) active() bool { return p.creating || p.broken || len(p.changes) > 0 }

// makesVMs reports whether the pool is new, gains nodes, or is broken and needs new ones.
func (p *pool) makesVMs() bool { return p.creating || p.broken || p.added > 0 }

// startsEmpty reports whether the pool is known to make no VM until it is scaled up.
func (p *pool) startsEmpty() bool {
	if !p.creating || p.byAutopilot || p.added > 0 || p.whyUnknown("node_count", "initial_node_count") != "" {
		return false
	}
	limits := cmp.Or(p.api.Autoscaling, &container.NodePoolAutoscaling{})
	return p.want.Kind == spec.Separate && limits.MinNodeCount == 0 && limits.TotalMinNodeCount == 0
}

func (p *pool) autoscaled() bool { return spec.Autoscaled(p.api) }

// describe returns how a message names the pool.
func (p *pool) describe() string {
	switch {
	case p.pass.controller != nil:
		return "Config Controller"
	case p.want.Kind == spec.Separate:
		return p.Address
	}
	return fmt.Sprintf("%s (%s)", p.Address, cmp.Or(p.api.Name, "inline pool"))
}

// zones returns the zones that the pool will be in, or none if they are unknown or GKE picks them.
func (p *pool) zones() []string {
	c := p.cluster
	switch {
	case p.whyUnknown("node_locations") != "":
		return nil
	case len(p.api.Locations) > 0:
		return p.api.Locations
	case p.live != nil && !p.creating && len(p.live.Locations) > 0:
		return p.live.Locations
	case len(c.api.Locations) > 0:
		return c.api.Locations
	case c.liveIfKept() != nil && len(c.liveIfKept().Locations) > 0:
		return c.liveIfKept().Locations
	case spec.IsZone(c.id.Location):
		return []string{c.id.Location}
	}
	return nil
}

// zoneCount returns how many zones the pool will be in. What is unknown counts as the least that it can be.
func (p *pool) zoneCount() int64 {
	if zones := p.zones(); len(zones) > 0 {
		return int64(len(zones))
	}
	if p.cluster.id.Location == "" || p.whyZonesUnknown() != "" {
		return 1
	}
	return spec.RegionalZones
}

func (p *pool) whyZonesUnknown() string {
	return cmp.Or(p.whyUnknown("node_locations"), p.cluster.whyUnknown("node_locations"))
}

// hasPrivateNodes reports whether the nodes of a pool, wanted or live, lack external addresses.
func hasPrivateNodes(cluster *container.Cluster, pool *container.NodePool) bool {
	return (pool.NetworkConfig != nil && pool.NetworkConfig.EnablePrivateNodes) || privateByDefault(cluster)
}

// privateByDefault reports whether a cluster, which may be nil, gives its nodes no external addresses.
func privateByDefault(cluster *container.Cluster) bool {
	if cluster == nil {
		return false
	}
	if cluster.NetworkConfig != nil && cluster.NetworkConfig.DefaultEnablePrivateNodes {
		return true
	}
	return cluster.PrivateClusterConfig != nil && cluster.PrivateClusterConfig.EnablePrivateNodes
}

const (
	poolPrivateArg    = "network_config.enable_private_nodes"
	clusterPrivateArg = "private_cluster_config.enable_private_nodes"
)

// private reports whether the nodes lack external addresses, and why that is unknown, if it is.
func (p *pool) private() (private bool, whyUnknown string) {
	c := p.cluster
	if written, known := p.arg(poolPrivateArg).Bool(); known {
		return written, ""
	}
	if hasPrivateNodes(c.api, p.api) || privateByDefault(c.liveIfKept()) {
		return true, p.whyUnknown(poolPrivateArg)
	}
	return false, cmp.Or(p.whyUnknown(poolPrivateArg), c.whyUnknown(clusterPrivateArg), c.whyNotVisible())
}

// keptConfig returns the node settings of the live pool if it stays, and otherwise empty ones.
// They hold wherever the files say nothing.
func (p *pool) keptConfig() *container.NodeConfig {
	if p.creating || p.live == nil || p.live.Config == nil {
		return &container.NodeConfig{}
	}
	return p.live.Config
}
