package check

import (
	"fmt"
	"net/netip"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/cause"
)

// This file holds the rules about private clusters and who may reach the control plane.

const (
	privateEndpointArg = "private_cluster_config.enable_private_endpoint"
	endpointSubnetArg  = "private_cluster_config.private_endpoint_subnetwork"
	authorizedArg      = "master_authorized_networks_config"
	ipEndpointsArg     = "control_plane_endpoints_config.ip_endpoints_config.enabled"
	// mostAuthorizedNetworks is GKE's limit for a private cluster. For a public one it is half as many.
	mostAuthorizedNetworks = 100
)

func checkPrivateNodes(c *cluster) {
	if c.want.DeclaredElsewhere || !c.sends("private_cluster_config") {
		return
	}
	private := c.isTrue(clusterPrivateArg)
	if private && c.routesBased() {
		c.fail(cause.PrivateConfigInvalid, clusterPrivateArg,
			"Private nodes need a VPC-native cluster, and this one is routes-based.", c.makeVPCNative())
	}
	if !c.creating {
		return
	}
	namesSubnet := c.text(endpointSubnetArg) != "" || c.pass.declared.referred(c.arg(endpointSubnetArg), subnetType) != nil
	if namesSubnet && rangesOf(c.api).master != "" {
		c.fail(cause.PrivateConfigInvalid, endpointSubnetArg,
			"GKE takes the control plane's addresses from master_ipv4_cidr_block or from private_endpoint_subnetwork, and refuses both.",
			"Remove one of the two.")
	}
	peered := c.writtenVersion().Valid() && c.writtenVersion().Minor() <= lastPeeredMinor && !c.autopilot()
	if private && peered && c.arg(masterBlockArg) == nil && c.arg(endpointSubnetArg) == nil {
		c.warn(cause.PrivateConfigInvalid, "private_cluster_config",
			"Before version 1.29, a private cluster needs a range for its control plane.",
			"Give it a /28 that is free:"+c.setText(masterBlockArg, "172.16.0.0/28"))
	}
}

// checkPrivateEndpoint is for a cluster whose only IP endpoint is the private one.
func checkPrivateEndpoint(c *cluster) {
	const publicRangesArg = authorizedArg + ".gcp_public_cidrs_access_enabled"
	if !c.isTrue(privateEndpointArg) || !c.sends("private_cluster_config", authorizedArg, "control_plane_endpoints_config") {
		return
	}
	if c.isFalse(ipEndpointsArg) || (!c.fromPlan() && !c.canCheckArguments(cause.PrivateConfigInvalid, ipEndpointsArg)) {
		return
	}
	if c.arg(authorizedArg) == nil && !c.keepsAuthorizedNetworks() {
		c.fail(cause.PrivateConfigInvalid, privateEndpointArg,
			"A cluster with only a private endpoint needs authorized networks turned on.",
			"Add the block, with the internal ranges that may reach it:"+c.setText(authorizedArg+".cidr_blocks.cidr_block", "10.0.0.0/8"))
	}
	if c.isTrue(publicRangesArg) {
		c.fail(cause.PrivateConfigInvalid, publicRangesArg,
			"GKE refuses access from Google Cloud's public addresses to a cluster with only a private endpoint.",
			"Turn it off:"+c.set(publicRangesArg, cty.False))
	}
	for _, block := range c.arg(authorizedArg + ".cidr_blocks").List() {
		if prefix := prefixOf(block.Get("cidr_block").TextOrEmpty()); isIPv4(prefix) && !privateBlocks.hold(prefix) {
			c.at(block).fail(cause.PrivateConfigInvalid, "cidr_block",
				fmt.Sprintf("%s is not a private range, so GKE refuses to authorize it on a cluster with only a private endpoint.", prefix),
				"Remove the range, or keep the public endpoint:"+c.set(privateEndpointArg, cty.False))
		}
	}
}

// keepsAuthorizedNetworks reports whether the live cluster has authorized networks that the run leaves alone.
func (c *cluster) keepsAuthorizedNetworks() bool {
	live := c.liveIfKept()
	if live == nil || c.sends(authorizedArg) {
		return false
	}
	return live.MasterAuthorizedNetworksConfig != nil && live.MasterAuthorizedNetworksConfig.Enabled
}

func checkAuthorizedNetworks(c *cluster) {
	const argument = "cidr_block"
	if c.want.DeclaredElsewhere || !c.sends(authorizedArg) {
		return
	}
	blocks := c.arg(authorizedArg + ".cidr_blocks").List()
	for _, block := range blocks {
		network := c.at(block)
		written, known := network.arg(argument).Text()
		switch prefix, err := netip.ParsePrefix(written); {
		case !known:
		case err != nil:
			network.fail(cause.FieldInvalid, argument,
				fmt.Sprintf("%q is not a range in CIDR notation.", written), "Write it as an address and a length. One address has the length /32.")
		case prefix != prefix.Masked():
			network.report(errorIf(c.underTerraform()), cause.FieldInvalid, argument,
				fmt.Sprintf("%s is not the start of its range, which the provider refuses.", written),
				"Write it so:"+network.setText(argument, prefix.Masked().String()))
		}
	}
	if len(blocks) > mostAuthorizedNetworks {
		c.warn(cause.FieldInvalid, authorizedArg,
			fmt.Sprintf("GKE documents a limit of %d authorized networks, and the cluster has %d.", mostAuthorizedNetworks, len(blocks)),
			"Join neighbouring ranges, or use the DNS endpoint.")
	}
}
