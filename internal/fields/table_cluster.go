package fields

import (
	"errors"
	"time"

	"google.golang.org/api/container/v1"
)

// clusterArguments is the table of google_container_cluster. Updates are sent
// in its order: the channel decides which versions there are, and the version
// which features.
func clusterArguments() option {
	return group{
		commonArguments("create", "read", "update", "delete"),
		arg("name", required, nonEmpty, uncompared),
		arg("description"),
		arg("deletion_protection", local(aBool)),
		arg("resource_labels", undisruptive, &route{elsewhere: true}),
		arg("enable_autopilot", at("autopilot.enabled")),
		arg("enable_kubernetes_alpha"),
		arg("enable_tpu"),

		arg("release_channel", computed, undisruptive, update(),
			arg("channel", required, oneOf("UNSPECIFIED", "RAPID", "REGULAR", "STABLE", "EXTENDED"))),
		arg("gke_auto_upgrade_config", computed, undisruptive, updateAs("gkeAutoUpgradeConfig"),
			arg("patch_mode", required, oneOf("PATCH_MODE_UNSPECIFIED", "ACCELERATED"))),
		arg("min_master_version", computed, always, at("initialClusterVersion"), equalIf(versionReached), restartsControlPlane,
			viaUpdate(upgradeMaster)),
		arg("enable_k8s_beta_apis", undisruptive, viaUpdate(addBetaAPIs), arg("enabled_apis", required, oneWay)),
		arg("node_locations", formerly("additional_zones"), computed, always, at("locations"), resizes, viaUpdate(moveZones)),

		// These describe pools, and are compared there.
		arg("initial_node_count", uncompared, keepZero),
		arg("node_version", computed, uncompared, at("currentNodeVersion")),
		arg("node_config", computed, uncompared, nodeConfig()),
		arg("node_pool", computed, uncompared, standardOnly, at("nodePools"), poolArguments()),
		arg("remove_default_node_pool", local(aBool), standardOnly),

		endpointArguments(),
		networkArguments(),
		addonArguments(),
		securityArguments(),
		autoscalingArguments(),
		operationsArguments(),

		arg("endpoint", output),
		arg("self_link", output),
		arg("label_fingerprint", output),
		arg("master_version", output, at("currentMasterVersion")),
		arg("services_ipv4_cidr", output),
		arg("tpu_ipv4_cidr_block", output),
		arg("effective_labels", output, uncompared, at("resourceLabels")),
		arg("terraform_labels", output, local(aMap)),

		beta("cluster_telemetry", "managed_machine_learning_diagnostics_config", "managed_opentelemetry_config",
			"protect_config", "tpu_config", "workload_alts_config"),
		retired("pod_security_policy_config", "Pod security policies ended with Kubernetes 1.25: remove it.", whenNotEnabled),
		retired("enable_binary_authorization", "It is now binary_authorization.evaluation_mode.", nil),
	}
}

// commonArguments are those that place and protect either resource.
func commonArguments(timeouts ...string) option {
	limit := cleanedBy(func(s string) (string, error) {
		if d, err := time.ParseDuration(s); err != nil || d < 0 {
			return "", errors.New(`a duration such as "45m"`)
		}
		return s, nil
	})
	return group{
		arg("project", computed, local(aString)),
		arg("location", formerly("zone", "region"), computed, local(aString)),
		arg("deletion_policy", local(aString), oneOf("DELETE", "PREVENT", "ABANDON")),
		arg("timeouts", local(aBlock), each(timeouts, local(aString), limit)),
		arg("id", output, local(aString)),
		arg("operation", output, local(aString)),
	}
}

func addonArguments() option {
	optOut := func(name string, options ...option) *argument {
		return arg(name, computed, group(options), arg("disabled", required))
	}
	return group{
		arg("addons_config", computed, undisruptive, update(),
			optOut("horizontal_pod_autoscaling"),
			optOut("http_load_balancing"),
			optOut("network_policy_config", standardOnly),
			optOut("cloudrun_config", arg("load_balancer_type", blankIs("LOAD_BALANCER_TYPE_EXTERNAL"),
				oneOf("LOAD_BALANCER_TYPE_INTERNAL", "LOAD_BALANCER_TYPE_EXTERNAL"))),
			toggle("config_connector_config", computed),
			toggle("dns_cache_config", computed, standardOnly, recreatesInWindow),
			toggle("gce_persistent_disk_csi_driver_config", computed),
			toggle("gcp_filestore_csi_driver_config", computed),
			toggle("gcs_fuse_csi_driver_config", computed),
			toggle("gke_backup_agent_config", computed),
			toggle("lustre_csi_driver_config", computed, recreatesInWindow, arg("disable_multi_nic"), arg("enable_legacy_lustre_port")),
			toggle("parallelstore_csi_driver_config", computed),
			toggle("pod_snapshot_config", computed),
			toggle("ray_operator_config", computed,
				toggle("ray_cluster_logging_config", computed),
				toggle("ray_cluster_monitoring_config", computed)),
			toggle("slice_controller_config", computed),
			toggle("stateful_ha_config", computed, standardOnly),
			beta("kalm_config"),
			retired("istio_config", "GKE no longer has the Istio add-on: remove it.", whenDisabled),
			retired("kubernetes_dashboard", "GKE no longer has the dashboard add-on: remove it.", whenDisabled)),

		// Enforcement needs the add-on above, so it starts after it and stops before it.
		arg("network_policy", atomic, standardOnly, recreatesInWindow,
			&route{cluster: setNetworkPolicy, rank: func(next *container.Cluster) int { return -early(orZero(next.NetworkPolicy).Enabled) }},
			arg("enabled", required),
			arg("provider", computed, oneOf("PROVIDER_UNSPECIFIED", "CALICO"))),
	}
}
