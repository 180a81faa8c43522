package check

import (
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
	poolRangeArg     = "network_config.pod_range"
)

func checkSecondaryRanges(c *cluster) {
	if c.want.DeclaredElsewhere {
		return
	}
	pods, services := c.allocation().ClusterSecondaryRangeName, c.allocation().ServicesSecondaryRangeName
	if c.creating && pods != "" && pods == services {
		c.fail(cause.SecondaryRangeInvalid, servicesRangeArg,
			fmt.Sprintf("Pods and services both use the range %q, and GKE needs one for each.", pods),
			"Remove "+c.nameOf(servicesRangeArg)+", so that GKE provides that range, or name another.")
		services = ""
	}
	for argument, name := range map[string]string{podRangeArg: pods, servicesRangeArg: services} {
		if c.namesRange(argument, name) {
			c.requireRange(&c.subject, c.network().subnet, argument, name)
		}
		if name != "" && c.creating {
			c.checkRangeShareable(argument, name)
		}
	}
}

func checkPoolRange(p *pool) {
	network := p.api.NetworkConfig
	switch {
	case network == nil || !p.subnetIsCertain():
	case network.CreatePodRange && p.creating:
		p.cluster.claimRange(&p.subject, poolBlockArg, network.PodIpv4CidrBlock, podRange)
	case !network.CreatePodRange && p.namesRange(poolRangeArg, network.PodRange):
		p.cluster.requireRange(&p.subject, p.subnet(), poolRangeArg, network.PodRange)
	}
}

// namesRange reports whether an argument is sent with a name that needs checking.
// A name that is taken from a subnet's own declaration does not.
func (s *subject) namesRange(argument, name string) bool {
	if !s.sends(argument) || s.pass.declared.referred(s.arg(argument), subnetType) != nil {
		return false
	}
	return s.canCheckArguments(cause.SecondaryRangeInvalid, argument) && name != ""
}

// requireRange reports a secondary range that the subnet will not have. s is the cluster or one of its pools.
func (c *cluster) requireRange(s *subject, subnet subnet, argument, name string) {
	if _, found := subnet.secondary[name]; found || subnet.missing() {
		return
	}
	if !s.canCheck(subnet.whyRangesUnknown, cause.SecondaryRangeInvalid) || c.createsRange(name) {
		return
	}
	if subnet.declared == nil && !s.canCheck(c.pass.declared.mayCreate(subnetType, "name"), cause.SecondaryRangeInvalid) {
		return
	}
	has := "It has none."
	if names := slices.Sorted(maps.Keys(subnet.secondary)); len(names) > 0 {
		has = "It has " + text.List(names) + "." + text.DidYouMean(name, names)
	}
	fix := "Correct the name, or add the range with addresses that are free:" + subnet.gcloud("update", "--add-secondary-ranges="+name+"=CIDR")
	if subnet.declared != nil {
		fix = "Correct the name, or add a secondary_ip_range block to " + subnet.declared.Address + ":" +
			s.setText("secondary_ip_range.range_name", name)
	}
	s.fail(cause.SecondaryRangeInvalid, argument, fmt.Sprintf("Subnet %s has no secondary range %q. %s", subnet.displayName(), name, has), fix)
}

// createsRange reports whether one of the cluster's pools has GKE create the named range.
func (c *cluster) createsRange(name string) bool {
	return slices.ContainsFunc(c.pools, func(p *pool) bool {
		network := p.api.NetworkConfig
		return network != nil && network.CreatePodRange && network.PodRange == name
	})
}

// checkRangeShareable reports a named range that another cluster keeps to itself.
func (c *cluster) checkRangeShareable(argument, name string) {
	s := c.network().subnet
	// The cluster that has the range may be this one, or one that is deleted first.
	mayBeFreed := !c.live.Absent || c.pass.afterFailure || c.pass.deletesSomething()
	if mayBeFreed || s.name == "" || s.project == "" {
		return
	}
	var problem string
	switch status := c.rangeStatus(s, name); {
	case status == "IN_USE_MANAGED_POD":
		problem = "GKE made the range %s for the pods of another cluster, and lets no other use it."
	case status == "IN_USE_SERVICE" && argument == podRangeArg:
		problem = "The range %s holds the services of another cluster, so pods cannot use it."
	case status == "IN_USE_SHAREABLE_POD" && argument == servicesRangeArg:
		problem = "The range %s holds the pods of another cluster, so services cannot use it."
	default:
		return
	}
	c.fail(cause.SecondaryRangeInvalid, argument, fmt.Sprintf(problem, name),
		"Name a range that this lists as usable:"+
			gcloud("container subnets list-usable", "--project="+c.id.Project, "--network-project="+s.project))
}

// rangeStatus returns what GKE uses a secondary range for, or "" if that is not known.
func (c *cluster) rangeStatus(s subnet, name string) string {
	usable := c.local.UsableSubnets(c.id.Project, s.project)
	others := c.cloud.Clusters(c.id.Project)
	if c.usesSharedVPC() || (others.Known && len(others.Value.Clusters) > 0) {
		c.noteFailure(usable, cause.SecondaryRangeInvalid)
	}
	for _, candidate := range usable.Value {
		if !candidate.Is(s.region, s.name) {
			continue
		}
		for _, r := range candidate.SecondaryIPRanges {
			if r.RangeName == name {
				return r.Status
			}
		}
	}
	return ""
}
