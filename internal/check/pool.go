package check

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/owner"
	"slipway/internal/plan"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

const (
	defaultMachine = "e2-medium"
	defaultDiskGB  = 100
	// regionalZones is how many zones GKE picks for a regional cluster.
	regionalZones = 3
)

// pool is a wanted pool, with what will happen to it.
type pool struct {
	subject
	cluster *cluster
	want    *spec.Pool
	api     *container.NodePool
	// config is never nil.
	config *container.NodeConfig
	// live is the pool that has the name now, or nil.
	live *container.NodePool
	// throwaway is the default pool that Terraform builds only to delete it.
	throwaway bool
	// managed stands for the nodes that Autopilot will make.
	managed bool
	// zones is empty if GKE will pick them.
	zones []string
	// adds is how many nodes will be made now. peak is how many more than now
	// exist there can be, once the autoscaler or an upgrade has added its own.
	adds, peak nodes
}

// nodes is a number of nodes, with how it comes about.
type nodes struct {
	count int64
	sum   string
}

func (p *pool) active() bool { return p.creating || len(p.changes) > 0 }

// builds reports whether the pool will make VMs, now or when it scales.
func (p *pool) builds() bool { return p.creating || p.adds.count > 0 }

func (p *pool) machine() string { return cmp.Or(p.config.MachineType, defaultMachine) }

func (p *pool) autoscaled() bool { return p.api.Autoscaling != nil && p.api.Autoscaling.Enabled }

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

func (c *cluster) addPools() {
	matched := plan.Match(c.want, c.kept())
	for _, want := range c.want.Pools {
		p := c.addPool(want)
		if live := matched[want]; len(live) > 0 {
			p.live = live[len(live)-1]
		}
		p.decide()
	}
	if want := c.want.Throwaway; want != nil && c.creating && !c.autopilot() {
		p := c.addPool(want)
		p.creating, p.throwaway = true, true
		p.aside = " This is the default pool, which Terraform builds from the cluster's own node_config before removing it."
		if !c.pass.stack.Terraform {
			p.maybe = cmp.Or(p.maybe, "slipway apply leaves that pool out.")
		}
		p.count()
	}
	if c.creating && c.autopilot() {
		p := c.addPool(autopilotNodes(c))
		p.creating, p.managed = true, true
	}
}

// autopilotNodes describes Autopilot's nodes as a pool, as far as the cluster has a say in them.
func autopilotNodes(c *cluster) *spec.Pool {
	config := &container.NodeConfig{ShieldedInstanceConfig: &container.ShieldedInstanceConfig{EnableSecureBoot: true}}
	if scaling := c.api.Autoscaling; scaling != nil && scaling.AutoprovisioningNodePoolDefaults != nil {
		defaults := scaling.AutoprovisioningNodePoolDefaults
		config.ServiceAccount, config.BootDiskKmsKey = defaults.ServiceAccount, defaults.BootDiskKmsKey
	}
	if auto := c.api.NodePoolAutoConfig; auto != nil && auto.NetworkTags != nil {
		config.Tags = auto.NetworkTags.Tags
	}
	args := &model.Value{Range: c.Where("enable_autopilot"), Args: map[string]*model.Value{
		"node_config": c.arg("cluster_autoscaling.auto_provisioning_defaults"),
	}}
	return &spec.Pool{Source: spec.Source{Instance: c.Instance, Args: args}, Kind: spec.Default, API: &container.NodePool{Config: config}}
}

// setting returns the argument that sets a part of node_config for these nodes.
func (p *pool) setting(name string) string {
	if p.managed {
		return "cluster_autoscaling.auto_provisioning_defaults." + name
	}
	return "node_config." + name
}

func (c *cluster) addPool(want *spec.Pool) *pool {
	p := &pool{subject: subject{Source: want.Source, pass: c.pass, maybe: c.maybe, unseen: c.unseen}, cluster: c, want: want}
	if want.Uncertain != "" {
		p.maybe = "It is not known whether this will be built: " + want.Uncertain + "."
	}
	p.api = cmp.Or(want.API, &container.NodePool{})
	p.config = cmp.Or(p.api.Config, &container.NodeConfig{})
	c.pools = append(c.pools, p)
	return p
}

// decide works out what will happen to the pool.
func (p *pool) decide() {
	c := p.cluster
	switch {
	case p.Planned != nil && p.want.Kind == spec.Separate:
		p.follow(p.Planned, p.Planned.Before, p.Body)
		if old, ok := stateID(p.Instance); ok && p.creating && !p.Lifecycle.CreateBeforeDestroy {
			c.replace(old)
		}
	case c.creating:
		p.creating = true
	case p.Planned != nil && p.want.Kind == spec.Inline:
		for _, before := range p.Planned.Before.Get("node_pool").List() {
			if textOf(before.Get("name")) == p.api.Name {
				p.follow(p.Planned, before, p.Args)
			}
		}
	case p.Planned != nil:
		p.follow(p.Planned, p.Planned.Before, p.Body)
		p.changes = slices.DeleteFunc(p.changes, func(change string) bool { return p.arg(change) == nil })
	case p.live != nil:
		was := owner.Read(c.live.Value.ResourceLabels).Was(plan.PoolKey(p.want))
		p.compare(c.id.WithPool(p.live.Name), p.live.Status, fields.DiffPool(p.want, p.live, c.sizes.NodesPerZone(p.live), was))
		if p.creating {
			c.release(p.live.Name)
		}
	case p.want.Kind == spec.Default && c.kept() != nil:
		// A default pool comes only with its cluster.
	default:
		p.creating = true
		if live := c.kept(); live != nil && (len(live.NodePools) > 0 && p.api.Name == "" && (p.pass.stack.Terraform || !p.want.Generated) || len(live.NodePools) == 0 && live.CurrentNodeCount > 0) {
			p.unseen = "That does not matter if the pool is one of those that the cluster has, which cannot be told."
		}
	}
	p.count()
}

// place returns the zones that the pool will be in, or none if GKE picks them.
func (p *pool) place() []string {
	c := p.cluster
	switch {
	case len(p.api.Locations) > 0:
		return p.api.Locations
	case p.live != nil && !p.creating && len(p.live.Locations) > 0:
		return p.live.Locations
	case len(c.api.Locations) > 0:
		return c.api.Locations
	case c.kept() != nil && len(c.kept().Locations) > 0:
		return c.kept().Locations
	case spec.IsZone(c.id.Location):
		return []string{c.id.Location}
	}
	return nil
}

// count works out how many nodes the pool adds. What is unknown counts as the
// least that it can be.
func (p *pool) count() {
	if p.whyUnknown("node_locations") == "" {
		p.zones = p.place()
	}
	zones := int64(len(p.zones))
	switch {
	case p.whyUnknown("node_locations") != "" || zones == 0 && (p.cluster.id.Location == "" || p.cluster.whyUnknown("node_locations") != ""):
		zones = 1
	case zones == 0:
		zones = regionalZones
	}
	perZone, kept := p.api.InitialNodeCount, int64(0)
	if p.want.NodeCount != nil {
		perZone = *p.want.NodeCount
	}
	if !p.creating {
		var counted bool
		if p.live != nil {
			kept, counted = p.cluster.nodesOf(p.live)
		}
		if !counted || !p.touches("node_count", "autoscaling", "upgrade_settings", "node_locations", "node_config.machine_type", "node_config.disk_size_gb", "node_config.disk_type") {
			return
		}
		if p.want.NodeCount == nil || p.autoscaled() {
			perZone = kept / int64(len(p.live.InstanceGroupUrls))
		}
		if p.touches("node_config.machine_type", "node_config.disk_size_gb", "node_config.disk_type") {
			p.cluster.release(p.live.Name) // Its nodes are made again in the new shape.
			kept = 0
		}
	}
	p.adds = spread(perZone, zones).less(kept)
	most := spread(perZone, zones)
	if scaling := p.api.Autoscaling; p.autoscaled() && scaling.TotalMaxNodeCount > most.count {
		most = spread(scaling.TotalMaxNodeCount, 1)
	} else if p.autoscaled() && scaling.MaxNodeCount > perZone {
		most = spread(scaling.MaxNodeCount, zones)
	}
	// A plan shows GKE's default surge for a pool that exists, as if it were declared.
	if surge, _ := p.arg("upgrade_settings.max_surge").Int(); surge > 0 && p.touches("upgrade_settings") {
		most = nodes{most.count + surge, fmt.Sprintf("(%s + %d surge)", most.sum, surge)}
	}
	p.peak = most.less(kept)
}

// mostNodes is far beyond any cluster, and keeps the arithmetic from overflowing.
const mostNodes = 1 << 30

func spread(perZone, zones int64) nodes {
	perZone = min(max(perZone, 0), mostNodes)
	sum := text.Count(int(perZone), "node")
	if zones > 1 {
		sum += fmt.Sprintf(" x %d zones", zones)
	}
	return nodes{perZone * zones, sum}
}

func (n nodes) less(existing int64) nodes {
	if existing == 0 {
		return n
	}
	return nodes{max(n.count-existing, 0), fmt.Sprintf("(%s - %d running)", n.sum, existing)}
}

// privateNodes reports whether the nodes of a pool, wanted or live, lack external addresses.
func privateNodes(cluster *container.Cluster, pool *container.NodePool) bool {
	if network := pool.NetworkConfig; network != nil && network.EnablePrivateNodes {
		return true
	}
	return cluster.NetworkConfig != nil && cluster.NetworkConfig.DefaultEnablePrivateNodes ||
		cluster.PrivateClusterConfig != nil && cluster.PrivateClusterConfig.EnablePrivateNodes
}

// private reports whether the nodes lack external addresses, or else why that is unknown.
func (p *pool) private() (private bool, why string) {
	const own = "network_config.enable_private_nodes"
	c := p.cluster
	if written, ok := p.arg(own).Bool(); ok {
		return written, ""
	}
	if privateNodes(c.api, p.api) || c.kept() != nil && privateNodes(c.kept(), p.api) {
		return true, p.whyUnknown(own)
	}
	return false, cmp.Or(p.whyUnknown(own), c.whyUnknown("private_cluster_config.enable_private_nodes"), c.whyOpaque())
}

// whyOpaque says why nothing is known of an external cluster's settings, or returns "".
func (c *cluster) whyOpaque() string {
	if c.want.External && !c.live.Known {
		return cmp.Or(c.live.Why, "the cluster is not declared here")
	}
	return ""
}
