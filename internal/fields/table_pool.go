package fields

// separatePoolArguments is the table of google_container_node_pool.
func separatePoolArguments() option {
	return group{
		commonArguments("create", "update", "delete"),
		arg("cluster", required, nonEmpty, local(aString)),
		poolArguments(),
	}
}

// poolArguments are those of a pool, whether it is a resource or a node_pool
// block. Updates are sent in this order, except that a change of size comes last.
func poolArguments() option {
	limits := []string{"min_node_count", "max_node_count", "total_min_node_count", "total_max_node_count"}
	return group{
		arg("name", computed, uncompared, excludes("name_prefix")),
		arg("name_prefix", local(aString)),
		arg("initial_node_count", computed, keepZero, uncompared, excludes("node_count")),
		arg("node_count", computed, keepZero, local(anInteger), resizes, &route{pool: setSize}),

		arg("autoscaling", atomic, switchedBy("enabled"), undisruptive, &route{pool: setAutoscaling},
			each(limits),
			arg("location_policy", computed, always, oneOf("BALANCED", "ANY"))),
		arg("management", computed, undisruptive, &route{pool: setManagement},
			each([]string{"auto_repair", "auto_upgrade"}, explicit, byDefault("true"))),
		arg("upgrade_settings", computed, atomic, undisruptive, update(), idleIf(keepsShortLivedUpgrades),
			arg("strategy", byDefault("SURGE"), blankIs("SURGE"), oneOf("SURGE", "BLUE_GREEN", "SHORT_LIVED")),
			each([]string{"max_surge", "max_unavailable"}, computed, keepZero),
			blueGreenSettings()),
		arg("node_drain_config", computed, undisruptive, update(), arg("respect_pdb_during_node_pool_deletion")),

		arg("version", computed, always, equalIf(versionReached), inherits("master_version", "node_version"), recreates, updateAs("nodeVersion")),
		arg("node_config", computed, at("config"), nodeConfig()),
		arg("network_config", computed, undisruptive, updateAs("nodeNetworkConfig"),
			arg("enable_private_nodes", computed, explicit, recreates),
			arg("network_performance_config", recreatesBySurge, bandwidthTier()),
			arg("create_pod_range", omitZero, uncompared),
			arg("pod_range", fixed, computed, always),
			arg("pod_ipv4_cidr_block", fixed, computed, always, equalIf(sameRange),
				idleIf(func(c *comparison) bool { return !orZero(c.wantPool.NetworkConfig).CreatePodRange })),
			arg("subnetwork", computed, fixed, always, equalIf(sameResource)),
			arg("accelerator_network_profile", fixed),
			podOverprovision(),
			arg("additional_node_network_configs", fixed, leavesWithBlock,
				each([]string{"network", "subnetwork"}, computed, equalIf(sameResource))),
			arg("additional_pod_network_configs", fixed,
				arg("subnetwork", equalIf(sameResource)),
				arg("secondary_pod_range"),
				arg("max_pods_per_node", computed, at("maxPodsPerNode.maxPodsPerNode")))),
		// This needs an update of its own. Other changes in the same one would reach only the new zones.
		arg("node_locations", computed, always, at("locations"), resizes, &route{alone: true}),

		arg("max_pods_per_node", computed, always, at("maxPodsConstraint.maxPodsPerNode")),
		arg("placement_policy", atomic,
			arg("type", required, cleanedBy(upperCase)),
			arg("policy_name", equalIf(sameResource)),
			arg("tpu_topology")),
		toggle("queued_provisioning"),

		arg("instance_group_urls", output),
		arg("managed_instance_group_urls", output, local(aList)),
	}
}

// keepsShortLivedUpgrades reports whether the pool has the strategy that GKE
// gives to flex-start and queued pools, and the file names no other. Surge
// settings have no meaning with it.
func keepsShortLivedUpgrades(c *comparison) bool {
	return orZero(c.havePool.UpgradeSettings).Strategy == "SHORT_LIVED" && c.source.Args.Get("upgrade_settings", "strategy") == nil
}

func blueGreenSettings() option {
	return arg("blue_green_settings", computed,
		arg("node_pool_soak_duration", computed, duration(), blankIs("0s")),
		arg("standard_rollout_policy", computed,
			arg("batch_node_count", computed, excludes("batch_percentage")),
			arg("batch_percentage", computed),
			arg("batch_soak_duration", computed, duration(), blankIs("0s"))),
		beta("autoscaled_rollout_policy"))
}
