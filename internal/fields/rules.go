package fields

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/tf/model"
)

// The rules that span several arguments.

// literal returns a string that stands where v was written.
func literal(v *model.Value, s string) *model.Value {
	return &model.Value{Range: v.Range, Cty: cty.StringVal(s)}
}

// networking settles the networking mode and the pod range.
func (d *decoder) networking(args *model.Value, c *container.Cluster) {
	block, mode := args.Get("ip_allocation_policy"), written(args, "networking_mode")
	if block.Unknown() || args.Get("networking_mode").Unknown() {
		return
	}
	// A pod range outside ip_allocation_policy is how a routes-based cluster is written.
	impliesRoutes := mode == "" && block == nil && args.Get("cluster_ipv4_cidr") != nil && !d.autopilot
	if mode == "ROUTES" || impliesRoutes {
		policy := orZero(c.IpAllocationPolicy)
		policy.UseIpAliases, policy.UseRoutes, policy.StackType = false, true, cmp.Or(policy.StackType, "IPV4")
		policy.ForceSendFields = []string{"UseIpAliases"}
		c.IpAllocationPolicy = &policy
	} else if c.IpAllocationPolicy != nil {
		c.IpAllocationPolicy.UseIpAliases = true
	}
	rangeBelongsInPolicy := c.IpAllocationPolicy != nil && (block != nil || mode == "VPC_NATIVE")
	if c.ClusterIpv4Cidr != "" && rangeBelongsInPolicy {
		d.movePodRange(args, c)
	}
}

// movePodRange moves cluster_ipv4_cidr into ip_allocation_policy.
func (d *decoder) movePodRange(args *model.Value, c *container.Cluster) {
	const blockPath = "ip_allocation_policy.cluster_ipv4_cidr_block"
	outer, block := args.Get("cluster_ipv4_cidr"), args.Get("ip_allocation_policy")
	inner, named := block.Get("cluster_ipv4_cidr_block"), block.Get("cluster_secondary_range_name")
	switch {
	case differ(outer, inner):
		d.conflict("cluster_ipv4_cidr", outer, blockPath, inner, "They give different pod ranges: keep only the second.")
	case named != nil:
		d.conflict("cluster_ipv4_cidr", outer, "ip_allocation_policy.cluster_secondary_range_name", named,
			"The named range is the pod range: remove cluster_ipv4_cidr.")
	case block != nil:
		d.oldSpelling(outer, "With ip_allocation_policy, the pod range belongs only in %s: "+
			"Terraform refuses cluster_ipv4_cidr beside it.", blockPath)
	}
	// The provider reads the range back from the same field, whichever way it went in.
	c.IpAllocationPolicy.ClusterIpv4CidrBlock = cmp.Or(c.IpAllocationPolicy.ClusterIpv4CidrBlock, c.ClusterIpv4Cidr)
	c.ClusterIpv4Cidr = ""
	if block != nil && inner == nil {
		block.Args["cluster_ipv4_cidr_block"] = outer
	}
	delete(args.Args, "cluster_ipv4_cidr")
}

// services refuses a logging or monitoring service that its config contradicts.
func (d *decoder) services(args *model.Value, c *container.Cluster) {
	for _, pair := range []struct{ name, service string }{{"logging", c.LoggingService}, {"monitoring", c.MonitoringService}} {
		components := args.Get(pair.name+"_config", "enable_components")
		if pair.service == "" || components == nil || components.Unknown() {
			continue
		}
		if serviceOn := pair.service != "none"; serviceOn != isNonZero(components) {
			d.conflict(pair.name+"_service", args.Get(pair.name+"_service"), pair.name+"_config.enable_components", components,
				"One turns "+pair.name+" on and the other off: keep only "+pair.name+"_config.")
		}
	}
}

// fleet takes a fleet block without a project for no fleet, as the provider does.
func (d *decoder) fleet(fleet *model.Value, c *container.Cluster) {
	if v := fleet.Get("membership_type"); isNonZero(v) && whenEmpty(fleet.Get("project")) {
		d.note(NoEffect, v, "Argument has no effect", "fleet.membership_type needs fleet.project beside it.")
		c.Fleet.MembershipType = ""
	}
}

func (d *decoder) maintenance(policy *model.Value) {
	for _, exclusion := range policy.Get("maintenance_exclusion").List() {
		if exclusion.Get("end_time") == nil && exclusion.Get("exclusion_options", "end_time_behavior") == nil {
			d.fail(exclusion, "Missing required argument", "A maintenance_exclusion needs end_time, or exclusion_options.end_time_behavior.")
		}
	}
}

// upgradeStrategy refuses settings that belong to the strategy not chosen.
func (d *decoder) upgradeStrategy(settings *model.Value) {
	strategy := settings.Get("strategy")
	if strategy.Unknown() {
		return
	}
	if written(settings, "strategy") != "BLUE_GREEN" {
		if v := settings.Get("blue_green_settings"); isNonZero(v) {
			d.fail(v, "Conflicting arguments", `blue_green_settings needs strategy = "BLUE_GREEN" beside it.`)
		}
		return
	}
	for _, name := range []string{"max_surge", "max_unavailable"} {
		if v := settings.Get(name); isNonZero(v) {
			d.conflict("upgrade_settings."+name, v, "strategy", strategy, "It is for the SURGE strategy only.")
		}
	}
}

// inlineOnly refuses a description of the default pool beside node_pool blocks.
func (d *decoder) inlineOnly(args *model.Value) {
	for _, name := range []string{"initial_node_count", "node_config"} {
		if v, pools := args.Get(name), args.Get("node_pool"); isNonZero(v) && isNonZero(pools) {
			d.conflict(name, v, "node_pool", pools, "A cluster with node_pool blocks has no default pool: move "+name+" into one of them.")
		}
	}
}
