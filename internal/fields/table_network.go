package fields

const ipEndpoints = "/controlPlaneEndpointsConfig.ipEndpointsConfig"

// endpointArguments are the three blocks that together say how the control
// plane is reached. One call carries them all.
func endpointArguments() option {
	endpoints := viaUpdate(setEndpoints)
	needsIP := idleIf(func(c *comparison) bool {
		// An undeclared ip_endpoints_config is left as it is.
		deciding := c.haveCluster
		if c.source.Args.Get("control_plane_endpoints_config", "ip_endpoints_config") != nil {
			deciding = c.wantCluster
		}
		return !orZero(orZero(deciding.ControlPlaneEndpointsConfig).IpEndpointsConfig).Enabled
	})
	return group{
		arg("control_plane_endpoints_config", computed, undisruptive, endpoints,
			arg("dns_endpoint_config", computed,
				each([]string{"allow_external_traffic", "enable_k8s_certs_via_dns", "enable_k8s_tokens_via_dns"}, explicit),
				arg("endpoint", output, computed)),
			arg("ip_endpoints_config", computed, atomic, switchedBy("enabled"), arg("enabled", explicit, byDefault("false")))),

		arg("master_authorized_networks_config", computed, at(ipEndpoints+".authorizedNetworksConfig"), switchedBy("enabled"), undisruptive,
			endpoints, needsIP,
			arg("cidr_blocks", arg("cidr_block", required), arg("display_name")),
			arg("gcp_public_cidrs_access_enabled", computed, explicit),
			arg("private_endpoint_enforcement_enabled", computed)),

		arg("private_cluster_config", computed, at("."),
			arg("enable_private_nodes", at("networkConfig.defaultEnablePrivateNodes"), unknownEffect, undisruptiveIf(isStandard), update()),
			arg("enable_private_endpoint", at(ipEndpoints+".enablePublicEndpoint"), inverted, explicit, undisruptive, endpoints, needsIP),
			arg("master_global_access_config", computed, at(ipEndpoints), undisruptive, endpoints, needsIP,
				arg("enabled", required, explicit, at("globalAccess"))),
			arg("master_ipv4_cidr_block", computed, always, at("privateClusterConfig.masterIpv4CidrBlock")),
			arg("private_endpoint_subnetwork", computed, at(ipEndpoints+".privateEndpointSubnetwork"), equalIf(sameResource), needsIP),
			arg("peering_name", output, at("privateClusterConfig.peeringName")),
			arg("private_endpoint", output, at(ipEndpoints+".privateEndpoint")),
			arg("public_endpoint", output, at(ipEndpoints+".publicEndpoint"))),
	}
}

func networkArguments() option {
	// setting returns an argument that the API keeps in networkConfig.
	setting := func(name string, options ...option) *argument {
		return arg(name, at("networkConfig."+name), group(options))
	}
	rangeNames := excludes("cluster_secondary_range_name", "services_secondary_range_name")
	return group{
		arg("network", always, byDefault("default"), equalIf(sameResource)),
		arg("subnetwork", computed, always, equalIf(sameResource)),
		arg("networking_mode", computed, at("ipAllocationPolicy.useIpAliases"), worded("ROUTES", "VPC_NATIVE")),
		arg("cluster_ipv4_cidr", computed, always, equalIf(sameRange)),
		arg("default_max_pods_per_node", computed, always, standardOnly, at("defaultMaxPodsConstraint.maxPodsPerNode")),

		arg("ip_allocation_policy", computed, switchedBy("useIpAliases"),
			arg("cluster_ipv4_cidr_block", computed, always, equalIf(sameRange), rangeNames),
			arg("services_ipv4_cidr_block", computed, always, equalIf(sameRange), rangeNames),
			arg("cluster_secondary_range_name", computed, always),
			arg("services_secondary_range_name", computed),
			arg("stack_type", byDefault("IPV4"), blankIs("IPV4"), oneOf("IPV4", "IPV4_IPV6"), undisruptive, update()),
			podOverprovision(),
			arg("additional_pod_ranges_config", undisruptive, viaUpdate(changePodRanges), arg("pod_range_names", required)),
			arg("additional_ip_ranges_config", at("additionalIpRangesConfigs"), undisruptive,
				updateAs("desiredAdditionalIpRangesConfig.additionalIpRangesConfigs"),
				arg("subnetwork", required, equalIf(sameResource)),
				arg("pod_ipv4_range_names"),
				arg("status", blankIs("ACTIVE"), oneOf("STATUS_UNSPECIFIED", "ACTIVE", "DRAINING"))),
			toggle("auto_ipam_config", computed, undisruptive, update()),
			arg("network_tier_config", computed, undisruptive, update(),
				arg("network_tier", required, blankIs("NETWORK_TIER_DEFAULT"),
					oneOf("NETWORK_TIER_UNSPECIFIED", "NETWORK_TIER_DEFAULT", "NETWORK_TIER_PREMIUM", "NETWORK_TIER_STANDARD"))),
			retired("use_ip_aliases", "The block itself now turns alias IPs on, and networking_mode says so outright.", nil),
			retired("create_subnetwork", "Create the subnet first, and name it in subnetwork.", whenOff),
			retired("subnetwork_name", "Create the subnet first, and name it in subnetwork.", whenEmpty),
			retired("node_ipv4_cidr_block", "Nodes take their addresses from the subnet named in subnetwork.", whenEmpty)),

		setting("datapath_provider", computed, blankIs("LEGACY_DATAPATH"),
			oneOf("DATAPATH_PROVIDER_UNSPECIFIED", "LEGACY_DATAPATH", "ADVANCED_DATAPATH")),
		setting("default_snat_status", computed, undisruptive, update(), arg("disabled", required)),
		setting("disable_l4_lb_firewall_reconciliation", undisruptive, update()),
		setting("enable_cilium_clusterwide_network_policy", undisruptive, update()),
		setting("enable_fqdn_network_policy", oneWay, undisruptive, update()),
		setting("enable_intranode_visibility", computed, standardOnly, recreatesInWindow, updateAs("desiredIntraNodeVisibilityConfig.enabled")),
		setting("enable_l4_ilb_subsetting", computed, oneWay, undisruptive, updateAs("desiredL4ilbSubsettingConfig.enabled")),
		setting("enable_multi_networking", unknownEffect, update()),
		setting("in_transit_encryption_config", update(), recreatesInWindow, blankIs("IN_TRANSIT_ENCRYPTION_DISABLED"),
			oneOf("IN_TRANSIT_ENCRYPTION_CONFIG_UNSPECIFIED", "IN_TRANSIT_ENCRYPTION_DISABLED", "IN_TRANSIT_ENCRYPTION_INTER_NODE_TRANSPARENT")),
		setting("private_ipv6_google_access", computed, undisruptive, update(), blankIs("PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED"),
			oneOf("PRIVATE_IPV6_GOOGLE_ACCESS_UNSPECIFIED", "PRIVATE_IPV6_GOOGLE_ACCESS_DISABLED",
				"PRIVATE_IPV6_GOOGLE_ACCESS_TO_GOOGLE", "PRIVATE_IPV6_GOOGLE_ACCESS_BIDIRECTIONAL")),
		setting("network_performance_config", undisruptive, update(), bandwidthTier()),
		setting("service_external_ips_config", computed, undisruptive, update(), arg("enabled", required)),
		setting("gateway_api_config", computed, undisruptive, update(),
			arg("channel", required, blankIs("CHANNEL_DISABLED"), oneOf("CHANNEL_DISABLED", "CHANNEL_EXPERIMENTAL", "CHANNEL_STANDARD"))),
		setting("dns_config", undisruptive, update(),
			arg("additive_vpc_scope_dns_domain", fixedIf((*comparison).autopilot)),
			arg("cluster_dns", autopilotDecides, blankIs("PLATFORM_DEFAULT"),
				oneOf("PROVIDER_UNSPECIFIED", "PLATFORM_DEFAULT", "CLOUD_DNS", "KUBE_DNS")),
			arg("cluster_dns_domain", autopilotDecides),
			arg("cluster_dns_scope", autopilotDecides, oneOf("DNS_SCOPE_UNSPECIFIED", "CLUSTER_SCOPE", "VPC_SCOPE"))),
	}
}

func podOverprovision() option {
	return arg("pod_cidr_overprovision_config", computed, fixed, arg("disabled", required, at("disable")))
}

func bandwidthTier() option {
	return arg("total_egress_bandwidth_tier", required, blankIs("TIER_UNSPECIFIED"), oneOf("TIER_UNSPECIFIED", "TIER_1"))
}
