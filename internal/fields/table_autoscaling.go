package fields

import "strings"

// autoscalingArguments say how a cluster scales, and what the pools that it
// makes or is given look like by default.
func autoscalingArguments() option {
	return group{
		toggle("vertical_pod_autoscaling", computed, undisruptive, update()),
		arg("pod_autoscaling", computed, undisruptive, update(), arg("hpa_profile", required, blankIs("NONE"), oneOf("NONE", "PERFORMANCE"))),

		arg("cluster_autoscaling", computed, at("autoscaling"), undisruptive, updateAs("desiredClusterAutoscaling"),
			arg("enabled", computed, standardOnly, at("enableNodeAutoprovisioning")),
			arg("autoscaling_profile", autopilotDecides, byDefault("BALANCED"), blankIs("BALANCED"), oneOf("BALANCED", "OPTIMIZE_UTILIZATION")),
			arg("auto_provisioning_locations", computed),
			arg("default_compute_class_enabled", at("defaultComputeClassConfig.enabled")),
			arg("resource_limits", computed, standardOnly,
				arg("resource_type", required), arg("minimum"), arg("maximum", required, atLeast(1))),
			arg("auto_provisioning_defaults", computed, at("autoprovisioningNodePoolDefaults"),
				arg("boot_disk_kms_key", fixed),
				arg("disk_size", autopilotDecides, at("diskSizeGb"), byDefault("100"), atLeast(10)),
				arg("disk_type", autopilotDecides, byDefault("pd-standard"), oneOf("pd-standard", "pd-ssd", "pd-balanced", "hyperdisk-balanced")),
				arg("image_type", autopilotDecides, byDefault("COS_CONTAINERD"), imageType()),
				arg("min_cpu_platform", byDefault("automatic"), blankIs("automatic"), equalIf(strings.EqualFold)),
				arg("oauth_scopes", scopes()),
				arg("service_account", byDefault("default"), blankIs("default")),
				shieldedInstance(),
				arg("management", computed,
					each([]string{"auto_repair", "auto_upgrade"}, computed),
					arg("upgrade_options", output, arg("auto_upgrade_start_time"), arg("description"))),
				arg("upgrade_settings", computed,
					arg("strategy", computed, blankIs("SURGE"), oneOf("NODE_POOL_UPDATE_STRATEGY_UNSPECIFIED", "SURGE", "BLUE_GREEN")),
					each([]string{"max_surge", "max_unavailable"}),
					blueGreenSettings()))),

		arg("node_pool_auto_config", computed,
			arg("network_tags", undisruptive, updateAs("desiredNodePoolAutoConfigNetworkTags"), arg("tags")),
			arg("resource_manager_tags", at("resourceManagerTags.tags"), undisruptive,
				updateAs("desiredNodePoolAutoConfigResourceManagerTags.tags")),
			arg("node_kubelet_config", computed, recreatesAutoprovisioned, updateAs("desiredNodePoolAutoConfigKubeletConfig"), readOnlyPort()),
			arg("linux_node_config", unknownEffect, updateAs("desiredNodePoolAutoConfigLinuxNodeConfig"), cgroupMode(), kernelModuleLoading())),

		arg("node_pool_defaults", computed,
			arg("node_config_defaults",
				containerdConfig(recreatesInWindow, update()),
				toggle("gcfs_config", computed, recreatesInWindow, update()),
				// These two reach only pools that are created later.
				loggingVariant(undisruptive, updateAs("desiredNodePoolLoggingConfig.variantConfig.variant")),
				readOnlyPort(undisruptive, at("nodeKubeletConfig.insecureKubeletReadonlyPortEnabled"),
					updateAs("desiredNodeKubeletConfig.insecureKubeletReadonlyPortEnabled")))),
	}
}
