package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules on whether a cluster's network and subnet exist, and belong together.

func checkNetwork(c *cluster) {
	if !c.creating {
		return
	}
	v := c.network()
	if v.declared == nil && v.live.Absent {
		c.reportMissingNetwork()
		return
	}
	if v.declared == nil {
		c.noteFailure(v.live, cause.NetworkMissing)
	}
	switch {
	case c.allocation().CreateSubnetwork || c.asWritten().arg("ip_allocation_policy.create_subnetwork") != nil:
	case v.subnet.implied:
		c.checkImpliedSubnet()
	default:
		c.checkNamedSubnet()
	}
}

func (c *cluster) reportMissingNetwork() {
	v := c.network()
	if c.mayBeOff(computeAPI) || !c.canCheck(c.pass.declared.mayCreate(networkType, "name"), cause.NetworkMissing) {
		return
	}
	others := v.cloud.Networks(v.project).Value
	if slices.Contains(others, v.name) {
		return
	}
	create := gcloud("compute networks create", v.name, "--project="+v.project, "--subnet-mode=auto")
	fix := "Create it:" + create
	if len(others) > 0 {
		fix = fmt.Sprintf("Name one that it has (%s), with one of its subnets:%s\nOr create it:%s",
			text.List(others), c.setText("network", nearestOrFirst(v.name, others)), create)
	}
	c.fail(cause.NetworkMissing, "network",
		fmt.Sprintf("Project %s has no network named %q.%s", v.project, v.name, text.DidYouMean(v.name, others)), fix)
}

// nearestOrFirst returns the choice that a mistyped name stands for, or else the first.
func nearestOrFirst(name string, choices []string) string {
	return cmp.Or(text.Nearest(name, choices), choices[0])
}

// checkImpliedSubnet is for a cluster that names no subnet, which only an auto-mode network supplies.
func (c *cluster) checkImpliedSubnet() {
	v := c.network()
	if v.customMode() {
		c.fail(cause.NetworkMissing, "network",
			fmt.Sprintf("Network %s is in custom mode, so the cluster must name its subnet with %s.", v.displayName(), c.nameOf("subnetwork")),
			c.chooseSubnet())
		return
	}
	if v.live.Failed() && v.declared == nil && v.subnet.missing() && !c.mayBeOff(computeAPI) {
		c.warn(cause.NetworkMissing, "network",
			fmt.Sprintf("The cluster names no subnet, and %s has none called %s, so that network seems to be missing or in custom mode.",
				c.region(), v.name),
			c.chooseSubnet())
	}
}

func (c *cluster) checkNamedSubnet() {
	s := c.network().subnet
	region := s.region
	if s.declared != nil {
		region = path.Base(cmp.Or(s.declared.Body.Get("region").TextOrEmpty(), region))
	}
	switch {
	case isRegion(region) && isRegion(c.region()) && region != c.region():
		c.fail(cause.NetworkMissing, "subnetwork",
			fmt.Sprintf("Subnet %s is in %s, and the cluster in %s.", s.displayName(), region, c.region()), "Put the two in one region.")
	case s.declared != nil:
		c.checkDeclaredSubnetsNetwork()
	case s.live.Absent:
		c.reportMissingSubnet()
	case c.canCheckFact(s.live, cause.NetworkMissing):
		c.checkLiveSubnetsNetwork()
	}
}

// checkDeclaredSubnetsNetwork is for a cluster that names a declared subnet and forgets that subnet's network.
func (c *cluster) checkDeclaredSubnetsNetwork() {
	v := c.network()
	network := c.pass.declared.referred(v.subnet.declared.Body.Get("network"), networkType)
	if network == nil || network == v.declared || c.arg("network") != nil {
		return
	}
	if name := network.Body.Get("name").TextOrEmpty(); name != "" {
		c.fail(cause.NetworkMissing, "subnetwork",
			fmt.Sprintf(`The subnet belongs to %s, but the cluster names no network and so gets "default".`, network.Address),
			"Name the network too:"+c.setText("network", name))
	}
}

func (c *cluster) checkLiveSubnetsNetwork() {
	v := c.network()
	link := v.subnet.live.Value.Network
	if v.name == "" || link == "" || path.Base(link) == v.name {
		return
	}
	c.fail(cause.NetworkMissing, "subnetwork",
		fmt.Sprintf("Subnet %s belongs to network %s, and the cluster is in %s.", v.subnet.name, path.Base(link), v.name),
		"Name the subnet's own network:"+c.setText("network", facts.Path(link)))
}

func (c *cluster) reportMissingSubnet() {
	v := c.network()
	s, choices := v.subnet, v.subnetsIn(c.region())
	if slices.Contains(choices, s.name) || v.declared != nil || c.mayBeOff(computeAPI) {
		return
	}
	if c.canCheck(c.pass.declared.mayCreate(subnetType, "name"), cause.NetworkMissing) {
		c.fail(cause.NetworkMissing, "subnetwork",
			fmt.Sprintf("Project %s has no subnet %q in %s.%s", s.project, s.name, s.region, text.DidYouMean(s.name, choices)),
			c.chooseSubnet())
	}
}

// chooseSubnet returns the fix for a cluster that has no usable subnet.
func (c *cluster) chooseSubnet() string {
	v := c.network()
	if choices := v.subnetsIn(c.region()); len(choices) > 0 {
		return fmt.Sprintf("Name one of the network's subnets in %s (%s):%s",
			c.region(), text.List(choices), c.setText("subnetwork", nearestOrFirst(v.subnet.name, choices)))
	}
	return "Create one in the cluster's region, and name it:" + gcloud("compute networks subnets create",
		cmp.Or(v.subnet.name, "SUBNET"), "--project="+v.project, "--network="+v.name, "--region="+c.region(), "--range=CIDR")
}
