package fields

import (
	"strings"

	"google.golang.org/api/container/v1"
)

// The keys of the taints and labels that GKE adds to a pool by itself.
const (
	gpuTaint    = "nvidia.com/gpu"
	sandboxKey  = "sandbox.gke.io/runtime"
	queuedTaint = "cloud.google.com/gke-queued"
)

// nodeConfig is the content of node_config, in a cluster, in a node_pool block
// and in a pool.
func nodeConfig() option {
	return group{
		nodeMachine(),
		nodeDisks(),
		nodeSystem(),

		arg("labels", computed, undisruptive, updateAs("labels.labels"), serverKeys(func(key string) bool { return key == sandboxKey })),
		arg("resource_labels", recreatesBySurge, updateAs("resourceLabels.labels"),
			serverKeys(func(key string) bool { return strings.HasPrefix(key, "goog-gke") })),
		arg("resource_manager_tags", at("resourceManagerTags.tags"), undisruptive, updateAs("resourceManagerTags.tags")),
		arg("tags", undisruptive, updateAs("tags.tags")),
		arg("taint", at("taints"), keyedBy("key"), undisruptive, updateAs("taints.taints"), taint(required),
			serverKeys(func(key string) bool { return key == gpuTaint || key == sandboxKey || key == queuedTaint })),
		arg("effective_taints", output, uncompared, at("taints"), taint()),
		arg("metadata", computed, always, serverKeys(func(key string) bool { return key == "disable-legacy-endpoints" })),

		arg("service_account", computed, always),
		arg("oauth_scopes", scopes(), keepZero),
		arg("workload_metadata_config", computed, recreates, update(),
			arg("mode", required, formerly("node_metadata"), blankIs("GCE_METADATA"), oneOf("MODE_UNSPECIFIED", "GCE_METADATA", "GKE_METADATA"),
				synonym("GKE_METADATA_SERVER", "GKE_METADATA"), synonym("EXPOSE", "GCE_METADATA"),
				synonym("UNSPECIFIED", "MODE_UNSPECIFIED"), synonym("SECURE", ""))),
		shieldedInstance(computed),
		confidentialNodes(recreatesBySurge, update()),
		arg("sandbox_config", arg("type", required, formerly("sandbox_type"), oneOf("GVISOR"))),
	}
}

func taint(options ...option) option {
	return group{
		each([]string{"key", "value"}, options...),
		arg("effect", group(options), oneOf("NO_SCHEDULE", "PREFER_NO_SCHEDULE", "NO_EXECUTE"),
			synonym("NOSCHEDULE", "NO_SCHEDULE"), synonym("PREFERNOSCHEDULE", "PREFER_NO_SCHEDULE"), synonym("NOEXECUTE", "NO_EXECUTE")),
	}
}

func shieldedInstance(options ...option) option {
	return arg("shielded_instance_config", group(options),
		arg("enable_secure_boot"),
		arg("enable_integrity_monitoring", byDefault("true")))
}

func nodeMachine() option {
	return group{
		arg("machine_type", computed, always, recreates, update(), fixedIf(strandsAccelerators)),
		arg("min_cpu_platform", computed, blankIs("automatic"), equalIf(strings.EqualFold)),
		each([]string{"preemptible", "spot", "node_group"}),
		arg("flex_start", omitZero),
		arg("max_run_duration", duration()),
		toggle("gvnic", recreatesBySurge, update()),
		toggle("fast_socket", recreates, update()),
		arg("guest_accelerator", computed, at("accelerators"), countedBy("count"),
			arg("type", required, at("acceleratorType"), equalIf(sameResource)),
			arg("count", required, at("acceleratorCount")),
			arg("gpu_partition_size"),
			arg("gpu_driver_installation_config", computed,
				arg("gpu_driver_version", required, computed, oneOf("GPU_DRIVER_VERSION_UNSPECIFIED", "INSTALLATION_DISABLED", "DEFAULT", "LATEST"))),
			arg("gpu_sharing_config",
				arg("gpu_sharing_strategy", required, oneOf("GPU_SHARING_STRATEGY_UNSPECIFIED", "TIME_SHARING", "MPS")),
				arg("max_shared_clients_per_gpu", required))),
		arg("advanced_machine_features",
			arg("threads_per_core", required, omitZero),
			arg("enable_nested_virtualization"),
			arg("performance_monitoring_unit", oneOf("ARCHITECTURAL", "STANDARD", "ENHANCED"))),
		arg("reservation_affinity", atomic,
			arg("consume_reservation_type", required,
				oneOf("UNSPECIFIED", "NO_RESERVATION", "ANY_RESERVATION", "SPECIFIC_RESERVATION", "ANY_RESERVATION_THEN_FAIL")),
			arg("key"),
			arg("values")),
		arg("sole_tenant_config",
			arg("min_node_cpus", omitZero),
			arg("node_affinity", required, at("nodeAffinities"),
				arg("key", required), arg("operator", required, oneOf("IN", "NOT_IN")), arg("values", required))),
		arg("host_maintenance_policy", refused("GKE's v1 API has no field for it; the google provider accepts it and sends nothing.")),
	}
}

// strandsAccelerators reports whether the new machine type is of another series
// than the one that the pool's accelerators, which cannot change, belong to.
func strandsAccelerators(c *comparison) bool {
	series := func(pool *container.NodePool) string {
		name, _, _ := strings.Cut(pool.Config.MachineType, "-")
		return strings.Replace(name, "custom", "n1", 1)
	}
	return len(c.havePool.Config.Accelerators) > 0 && series(c.wantPool) != series(c.havePool)
}

func nodeDisks() option {
	return group{
		arg("disk_size_gb", computed, always, atLeast(10), recreates, update()),
		arg("disk_type", computed, always, recreates, update()),
		arg("boot_disk", computed, recreates, update(),
			arg("size_gb", computed, always, atLeast(10)),
			arg("disk_type", computed, always),
			each([]string{"provisioned_iops", "provisioned_throughput"}, computed)),
		arg("storage_pools", recreates, update()),
		arg("boot_disk_kms_key"),
		arg("enable_confidential_storage"),
		arg("secondary_boot_disks", atMost(127), arg("disk_image", required), arg("mode", oneOf("MODE_UNSPECIFIED", "CONTAINER_IMAGE_CACHE"))),
		arg("local_ssd_count", computed, keepZero),
		arg("local_ssd_encryption_mode", oneOf("STANDARD_ENCRYPTION", "EPHEMERAL_KEY_ENCRYPTION")),
		arg("ephemeral_storage_local_ssd_config", arg("local_ssd_count", required), arg("data_cache_count")),
		arg("local_nvme_ssd_block_config", arg("local_ssd_count", required)),
		beta("ephemeral_storage_config"),
	}
}
