package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"slipway/internal/base/text"
	"slipway/internal/cause"
)

// This file holds the rules about the secondary ranges that a cluster or pool names.

const (
	podRangeArg      = "ip_allocation_policy.cluster_secondary_range_name"
	servicesRangeArg = "ip_allocation_policy.services_secondary_range_name"
)

func checkSecondaryRanges(c *cluster) {
	policy := c.api.IpAllocationPolicy
	if policy == nil || c.want.External {
		return
	}
	pods, services := policy.ClusterSecondaryRangeName, policy.ServicesSecondaryRangeName
	if c.creating && pods != "" && pods == services {
		c.fail(cause.SecondaryRangeInvalid, servicesRangeArg, fmt.Sprintf("Pods and services both use the range %q, and GKE needs one for each.", pods),
			"Remove "+c.name(servicesRangeArg)+", so that GKE provides that range, or name another.")
		services = ""
	}
	requireRange(c, &c.subject, podRangeArg, pods)
	requireRange(c, &c.subject, servicesRangeArg, services)
	checkRangeUse(c, podRangeArg, pods)
	checkRangeUse(c, servicesRangeArg, services)
}

// checkRangeUse reports a named range that another cluster keeps to itself.
func checkRangeUse(c *cluster, argument, name string) {
	s := c.network().subnet
	if name == "" || !c.creating || !c.live.Absent || c.pass.hindsight || len(c.pass.released) > 0 || s.name == "" || s.project == "" {
		return
	}
	usable := c.local.UsableSubnets(c.id.Project, s.project)
	if others := c.cloud.Clusters(c.id.Project); c.network().shared(c) || others.Known && len(others.Value.Clusters) > 0 {
		read(&c.subject, usable, cause.SecondaryRangeInvalid)
	}
	for _, listed := range usable.Value {
		for _, r := range listed.SecondaryIPRanges {
			if !listed.Is(s.region, s.name) || r.RangeName != name {
				continue
			}
			const fix = "Name a range that this lists as usable:"
			list := gcloud("container", "subnets", "list-usable", "--project="+c.id.Project, "--network-project="+s.project)
			switch {
			case r.Status == "IN_USE_MANAGED_POD":
				c.fail(cause.SecondaryRangeInvalid, argument, fmt.Sprintf("GKE made the range %s for the pods of another cluster, and lets no other use it.", name), fix+list)
			case r.Status == "IN_USE_SERVICE" && argument == podRangeArg:
				c.fail(cause.SecondaryRangeInvalid, argument, fmt.Sprintf("The range %s holds the services of another cluster, so pods cannot use it.", name), fix+list)
			case r.Status == "IN_USE_SHAREABLE_POD" && argument == servicesRangeArg:
				c.fail(cause.SecondaryRangeInvalid, argument, fmt.Sprintf("The range %s holds the pods of another cluster, so services cannot use it.", name), fix+list)
			}
		}
	}
}

func checkPoolRange(p *pool) {
	network := p.api.NetworkConfig
	if network == nil || p.cluster.hasMoreSubnets() {
		return
	}
	if !network.CreatePodRange {
		requireRange(p.cluster, &p.subject, "network_config.pod_range", network.PodRange)
	} else if p.creating {
		claim(p.cluster, &p.subject, "network_config.pod_ipv4_cidr_block", network.PodIpv4CidrBlock, podRange)
	}
}

// hasMoreSubnets reports whether pools may be in subnets other than the cluster's own.
func (c *cluster) hasMoreSubnets() bool {
	if live := c.kept(); live != nil && live.IpAllocationPolicy != nil && len(live.IpAllocationPolicy.AdditionalIpRangesConfigs) > 0 {
		return true
	}
	return c.arg("ip_allocation_policy.additional_ip_ranges_config") != nil
}

// requireRange reports a secondary range that the subnet will not have.
func requireRange(c *cluster, s *subject, argument, name string) {
	if !s.touches(argument) || c.pass.declared.referred(s.arg(argument), subnetType) != nil || !s.knows(cause.SecondaryRangeInvalid, argument) || name == "" {
		return
	}
	v := c.network()
	if _, found := v.subnet.secondary[name]; found || v.subnet.live.Absent && v.subnet.declared == nil || !s.unless(v.subnet.why, cause.SecondaryRangeInvalid) {
		return
	}
	for _, p := range c.pools {
		if network := p.api.NetworkConfig; network != nil && network.CreatePodRange && network.PodRange == name {
			return
		}
	}
	names := slices.Sorted(maps.Keys(v.subnet.secondary))
	has := "It has none."
	if len(names) > 0 {
		has = "It has " + some(names) + "." + text.DidYouMean(name, names)
	}
	fix := "Correct the name, or add the range with addresses that are free:" + gcloud("compute", "networks", "subnets", "update", v.subnet.name,
		"--project="+v.subnet.project, "--region="+v.subnet.region, "--add-secondary-ranges="+name+"=CIDR")
	if v.subnet.declared != nil {
		fix = "Correct the name, or add a secondary_ip_range block to " + v.subnet.declared.Address + ":" + s.setText("secondary_ip_range.range_name", name)
	} else if !s.unless(c.pass.declared.mayCreate(subnetType, "name"), cause.SecondaryRangeInvalid) {
		return
	}
	s.fail(cause.SecondaryRangeInvalid, argument, fmt.Sprintf("Subnet %s has no secondary range %q. %s", cmp.Or(v.subnet.name, v.subnet.key), name, has), fix)
}
